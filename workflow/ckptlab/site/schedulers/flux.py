"""Flux. ckptlab runs inside a user's own instance, and submits no jobs."""

import os
from pathlib import Path

from ckptlab.errors import UserError
from ckptlab.site.commands import read_output
from ckptlab.site.schedulers.base import Scheduler
from ckptlab.site.site import Site


def _get_attribute(name: str) -> str:
    return read_output("flux", "getattr", name).strip()


class Flux(Scheduler):
    submit_program = "flux"
    default_launcher = "flux"

    def get_job_id(self) -> str | None:
        # FLUX_JOB_ID is not set for the script of `flux batch` or the shell of `flux alloc`.
        return _get_attribute("jobid") or None

    def list_allocated_hosts(self) -> list[str]:
        # The system instance, which a login node reaches, belongs to another user.
        if _get_attribute("security.owner") != str(os.getuid()):
            return []
        return read_output("flux", "hostlist", "--expand", "instance").split()

    def count_allocated_nodes(self) -> int:
        return len(self.list_allocated_hosts())

    def check_submission(self, site: Site, results_directory: Path) -> None:
        raise UserError(
            f"Site {site.name} has scheduler flux, to which ckptlab cannot submit jobs: ReFrame requests one task "
            "from Flux, with no node count, queue or time limit. Run the command inside your own allocation and "
            f"without --queue, as in `flux alloc --nodes=2 ckptlab run STUDY --site {site.name}`."
        )
