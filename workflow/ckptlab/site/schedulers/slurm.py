"""Slurm: requests, job states and cancellation."""

import getpass
import os
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ckptlab.errors import UserError
from ckptlab.site.commands import find_option_value, find_program, read_output, run_command
from ckptlab.site.schedulers.base import JobEnd, JobRequest, JobResources, Scheduler

CANCEL_TIMEOUT_SECONDS = 300
# Without it, --cpus-per-task counts hardware threads where Slurm schedules those.
ONE_THREAD_PER_CORE = "--threads-per-core=1"

_FINAL_STATES = {
    "COMPLETED": None,
    "FAILED": None,
    "TIMEOUT": "reached its time limit",
    "DEADLINE": "reached its deadline",
    "NODE_FAIL": "ended on a node failure",
    "BOOT_FAIL": "ended on a node's boot failure",
    "CANCELLED": "was cancelled",
    "PREEMPTED": "was preempted",
    "OUT_OF_MEMORY": "ran out of memory",
}
# These configure Slurm's commands. Inside a job, the other SLURM_* variables describe that job.
_CLIENT_VARIABLES = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT", "SLURM_MPI_TYPE")


def has_accounting() -> bool:
    return run_command("sacct", "--noheader", "--starttime=now").returncode == 0


class Slurm(Scheduler):
    submit_program = "sbatch"
    job_id_variable = "SLURM_JOB_ID"
    partition_option = "--partition={}"
    account_option = "--account={}"

    def is_installed(self) -> bool:
        """Its commands alone do not count, as on a workstation where they were never configured."""
        return find_program("sinfo") is not None and "configuration source" not in run_command("sinfo").stderr

    def list_allocated_hosts(self) -> list[str]:
        node_list = os.environ.get("SLURM_JOB_NODELIST")
        return read_output("scontrol", "show", "hostnames", node_list).split() if node_list else []

    def count_allocated_nodes(self) -> int:
        return int(os.environ.get("SLURM_JOB_NUM_NODES") or 1) if self.get_job_id() else 0

    def get_allocated_partition(self) -> str | None:
        return os.environ.get("SLURM_JOB_PARTITION")

    def filter_submit_environment(self, environment: dict[str, str]) -> dict[str, str]:
        """sbatch exports the outer job's variables, and srun in the new job would read them as options."""
        if not self.get_job_id():
            return environment
        return {
            name: value
            for name, value in environment.items()
            if name in _CLIENT_VARIABLES or not name.startswith(("SLURM_", "SRUN_"))
        }

    def build_step_commands(self) -> list[str]:
        # srun would apply the job's count to a step of another size.
        commands = ["unset SLURM_NTASKS_PER_NODE"]
        if "SLURM_STEP_ID" in os.environ:
            # Inside `srun --pty`, the shell's own step holds the CPUs. As a variable, this also reaches mpirun's srun.
            commands += ["export SLURM_OVERLAP=1", "unset SLURM_DISTRIBUTION ${!SLURM_CPU_BIND*}"]
        return commands

    def build_job_options(self, request: JobRequest) -> list[str]:
        options = [*super().build_job_options(request), f"--nodes={request.nodes}"]
        options += [f"--job-name={request.job_name}"] if request.job_name else []
        # With whole nodes and no cores_per_rank, the option would only bind each rank to a single thread.
        counts_cpus = request.cores_per_rank is not None or not request.partition.exclusive
        is_oversubscribed = request.ranks_per_node > request.partition.cores_per_node
        return options + ([ONE_THREAD_PER_CORE] if counts_cpus and not is_oversubscribed else [])

    def build_resources(self, request: JobRequest) -> JobResources:
        resources = super().build_resources(request)
        return replace(resources, options=[*resources.options, "--no-requeue"])

    def poll_job(self, reframe_job: Any) -> JobEnd | None:
        """Not ReFrame's poll, which cancels a job that waits for a reservation and never sees a preemption as final.

        It also gives up after four failures of sacct, and takes a failure of squeue for the job's end.
        """
        job_id = reframe_job.jobid
        clusters = find_option_value([*reframe_job.sched_access, *reframe_job.options], "-M", "--clusters")
        selection = ["--noheader", f"--jobs={job_id}", *([f"--clusters={clusters}"] if clusters else [])]
        result = run_command("squeue", *selection, "--states=all", "--format=state=%T")
        if match := re.search(r"state=(\w+)", result.stdout):
            state = match[1]
            if state not in _FINAL_STATES:
                return None
        elif result.returncode == 0 or "Invalid job id" in result.stderr:
            # The controller forgets a job MinJobAge after its end.
            state = read_output("sacct", *selection, "--allocations", "--parsable2", "--format=State").strip()
            state = state.partition(" ")[0]
        else:
            return None
        cause = _FINAL_STATES.get(state)
        return JobEnd(cause and f"{cause} (Slurm state {state})")

    def cancel_jobs(self, job_name: str, job_ids: Sequence[str]) -> None:
        """By name, which also finds a job whose submission was interrupted before its id was known."""
        selection = [f"--name={job_name}", f"--user={getpass.getuser()}"]
        deadline = time.monotonic() + CANCEL_TIMEOUT_SECONDS
        while True:
            result = run_command("squeue", "--noheader", "--format=%i", *selection)
            if result.returncode == 0:
                job_ids = result.stdout.split()
            # If squeue fails, a job whose id was never known still ends by itself, because its lease is gone.
            if not job_ids:
                return
            if time.monotonic() > deadline:
                detail = (
                    f"squeue fails: {' '.join(result.stderr.split())}" if result.returncode else "it is still listed"
                )
                raise UserError(
                    f"Slurm job {job_ids[0]} could not be cancelled within {CANCEL_TIMEOUT_SECONDS} s ({detail}). "
                    "Give the same command again later."
                )
            run_command("scancel", *selection)
            time.sleep(0.5)
