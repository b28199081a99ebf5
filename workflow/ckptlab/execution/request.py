"""Makes a request from what a user types, on the command line or in Snakemake's --config."""

from collections.abc import Sequence
from pathlib import Path

from ckptlab.errors import UserError
from ckptlab.site.allocation import Allocation, current_allocation
from ckptlab.site.loading import load_site, narrow
from ckptlab.site.site import Site
from ckptlab.study.planning import Request
from ckptlab.study.workloads import AnyStudy
from ckptlab.units import size_option


def make_request(
    study: AnyStudy,
    site: str,
    partitions: Sequence[str] = (),
    scratch: Sequence[Path] = (),
    max_nodes: int | None = None,
    max_scratch: str | None = None,
    *,
    use_allocation: bool = True,
) -> Request:
    chosen, allocation = choose_places(load_site(site), partitions, scratch, use_allocation=use_allocation)
    return Request(study, chosen, max_nodes, size_option("--max-scratch", max_scratch), allocation)


def choose_places(
    site: Site, partitions: Sequence[str], scratch: Sequence[Path], *, use_allocation: bool = True
) -> tuple[Site, Allocation | None]:
    allocation = current_allocation(site.scheduler) if use_allocation else None
    # In a site's own ReFrame configuration, partitions need not have the scheduler's names.
    if allocation and allocation.partition and not site.reframe:
        if set(partitions) - {allocation.partition}:
            raise UserError(
                f"This allocation is in partition {allocation.partition} alone. "
                "Add --queue to submit jobs to others from here."
            )
        partitions = [allocation.partition]
    elif allocation and len(set(partitions)) > 1:
        raise UserError("An allocation is in one partition. Add --queue to submit jobs to several from here.")
    return narrow(site, partitions, scratch), allocation
