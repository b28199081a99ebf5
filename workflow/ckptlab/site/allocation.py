"""The scheduler allocation that this process runs in, if any."""

from dataclasses import dataclass

from ckptlab.site.schedulers import get_scheduler


@dataclass(frozen=True)
class Allocation:
    nodes: int
    partition: str | None


def job_id(scheduler: str) -> str | None:
    return get_scheduler(scheduler).get_job_id()


def current_allocation(scheduler_name: str) -> Allocation | None:
    scheduler = get_scheduler(scheduler_name)
    node_count = scheduler.count_allocated_nodes()
    return Allocation(node_count, scheduler.get_allocated_partition()) if node_count else None
