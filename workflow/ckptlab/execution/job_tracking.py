"""Follows a submitted job to its end, and keeps its id and its end in the launch's work directory."""

import contextlib
import time
from pathlib import Path
from typing import Any

from ckptlab.site.schedulers.base import Scheduler

# Exists from the submission until the job is seen to end, so that a later run can cancel the job.
JOB_ID_FILE = "job-id"
_TERMINATION_FILE = "job-termination"
MIN_POLL_SECONDS = 0.5
MAX_POLL_SECONDS = 5


def wait_for_job(scheduler: Scheduler, reframe_job: Any, work_directory: Path) -> None:
    """A failed query says nothing about the job, which outlives a restart of the scheduler's server."""
    from reframe.core.exceptions import JobSchedulerError, SpawnedProcessError

    (work_directory / JOB_ID_FILE).write_text(str(reframe_job.jobid))
    start_time, job_end = time.monotonic(), None
    while job_end is None:
        time.sleep(min(MIN_POLL_SECONDS + (time.monotonic() - start_time) / 20, MAX_POLL_SECONDS))
        with contextlib.suppress(JobSchedulerError, SpawnedProcessError):
            job_end = scheduler.poll_job(reframe_job)
    if job_end.cause:
        (work_directory / _TERMINATION_FILE).write_text(f"job {reframe_job.jobid} {job_end.cause}")
    (work_directory / JOB_ID_FILE).unlink()


def pop_termination_cause(work_directory: Path) -> str | None:
    """Why the scheduler ended the launch's last job, if it did."""
    path = work_directory / _TERMINATION_FILE
    cause = path.read_text() if path.exists() else None
    path.unlink(missing_ok=True)
    return cause
