"""The interface of a scheduler, with the behavior that most of them share."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ckptlab.errors import UserError
from ckptlab.site.commands import find_program, run_command
from ckptlab.site.site import Partition, Site

# Longer than a supervisor needs to see that its lease is gone, and to stop its kernel.
SUPERVISOR_EXIT_SECONDS = 10


@dataclass(frozen=True)
class JobRequest:
    partition: Partition
    nodes: int
    ranks_per_node: int
    cores_per_rank: int | None
    job_name: str | None = None
    # The options that select the partition.
    access_options: tuple[str, ...] = ()

    @property
    def slots_per_node(self) -> int:
        """The cores to request on each node, from a scheduler that has no notion of ranks."""
        used_cores = self.ranks_per_node * (self.cores_per_rank or 1)
        return max(used_cores, self.partition.cores_per_node) if self.partition.exclusive else used_cores


@dataclass(frozen=True)
class JobResources:
    """The values for ReFrame's test attributes of the same names, and for its `job.options`."""

    options: list[str]
    num_tasks: int
    num_tasks_per_node: int | None = None
    num_cpus_per_task: int | None = None
    exclusive_access: bool = False


@dataclass(frozen=True)
class JobEnd:
    # Set if the scheduler ended the job. It completes the sentence "Job 12 ...".
    cause: str | None = None


class Scheduler:
    submit_program = ""
    cancel_program = "qdel"
    default_launcher = "mpirun"
    job_id_variable = ""
    host_file_variable = ""
    partition_option = "-q {}"
    account_option = "-A {}"
    # False where ReFrame passes the job's directory unquoted.
    allows_spaces_in_paths = True
    # Values of ReFrame's `job.state`. Its own test also waits for output files, which a deleted job never writes.
    final_states: tuple[str, ...] = ("COMPLETED",)

    def is_installed(self) -> bool:
        return find_program(self.submit_program) is not None

    def get_job_id(self) -> str | None:
        """Of the job that this process runs in."""
        return os.environ.get(self.job_id_variable)

    def list_allocated_hosts(self) -> list[str]:
        """Each host once, in the scheduler's order."""
        if not (path := os.environ.get(self.host_file_variable)):
            return []
        return list(dict.fromkeys(line.split()[0] for line in Path(path).read_text().splitlines() if line.strip()))

    def count_allocated_nodes(self) -> int:
        """0 outside an allocation."""
        return (len(self.list_allocated_hosts()) or 1) if self.get_job_id() else 0

    def get_allocated_partition(self) -> str | None:
        return None

    def filter_submit_environment(self, environment: dict[str, str]) -> dict[str, str]:
        """The environment in which to submit a new job."""
        return environment

    def check_submission(self, site: Site, results_directory: Path) -> None:
        """Raises UserError if no job can be submitted to this scheduler."""
        if not self.allows_spaces_in_paths and re.search(r"\s", str(results_directory.resolve())):
            raise UserError(
                f"ReFrame cannot submit a job to scheduler {site.scheduler} from {results_directory.resolve()}, "
                "because that path has a space. Choose another directory with --results."
            )

    def build_resources(self, request: JobRequest) -> JobResources:
        return JobResources(
            self.build_job_options(request),
            # The same count on every node, because ReFrame divides these two to count the nodes.
            num_tasks=request.nodes * request.ranks_per_node,
            num_tasks_per_node=request.ranks_per_node,
            num_cpus_per_task=request.cores_per_rank,
            exclusive_access=request.partition.exclusive,
        )

    def build_job_options(self, request: JobRequest) -> list[str]:
        """What ReFrame's backend does not request by itself."""
        account = request.partition.account
        return [self.account_option.format(account)] if account else []

    def build_step_commands(self) -> list[str]:
        """Shell commands that prepare a job for the launcher. The site's own `environment` follows them."""
        return []

    def poll_job(self, reframe_job: Any) -> JobEnd | None:
        """None unless the job is known to have ended."""
        reframe_job.scheduler.poll(reframe_job)
        return JobEnd() if reframe_job.state in self.final_states or reframe_job.finished() else None

    def cancel_jobs(self, job_name: str, job_ids: Sequence[str]) -> None:
        """`job_ids` lists the submitted jobs that have not been seen to end."""
        if job_ids:
            run_command(self.cancel_program, *job_ids)
            time.sleep(SUPERVISOR_EXIT_SECONDS)
