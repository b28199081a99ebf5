"""Runs inside a launch's job: `supervisor JOB_FILE LAUNCHER RESTART_LAUNCHER`.

It starts the kernel on the trials that the journal lacks. When the kernel crashes or hangs, it records
that trial as failed and starts the kernel again for the rest.
"""

import contextlib
import itertools
import shlex
import sys
import time
from pathlib import Path

from ckptlab.execution.job import Job, JobTrial
from ckptlab.execution.journal import Entry, append
from ckptlab.execution.kernel_starts import CannotLaunchError, CutOffError, Kernel
from ckptlab.execution.relaunching import run_time_loop
from ckptlab.execution.scratch import clean_trial
from ckptlab.execution.watchdog import TIMED_OUT
from ckptlab.units import format_seconds

# Allows for the barriers between the journal's entry and the start of a write.
_BEFORE_THE_CLOCK_S = 0.05


def supervise(kernel: Kernel) -> bool:
    """True once every trial has ended."""
    job = kernel.job
    if not kernel.may_go_on():
        return False
    append(job.journal, {"event": "supervising"})
    deadline, initial_count = time.monotonic() + job.time_limit, len(_remaining(kernel))
    try:
        if not job.scratch.is_dir():
            raise CannotLaunchError(f"the scratch folder is not shared: the job's node does not see {job.scratch}")
        with contextlib.suppress(CutOffError):
            while (remaining := _remaining(kernel)) and kernel.may_go_on():
                if len(remaining) < initial_count and not _has_time_for(job, len(remaining), deadline):
                    append(job.journal, {"event": "needs_new_job"})
                    break
                if job.simulation is None:
                    _, alike = next(itertools.groupby(remaining, lambda trial: trial.kernel_options))
                    _run_trials(kernel, list(alike))
                else:
                    run_time_loop(kernel, remaining[0], job.simulation)
    except CannotLaunchError as error:
        append(job.journal, {"event": "gave_up", "reason": str(error)})
    return not _remaining(kernel)


def _has_time_for(job: Job, trial_count: int, deadline: float) -> bool:
    """Whether the job's time limit allows the trials and one timeout. Only a run that queues its jobs has one."""
    is_queued = job.lease is not None and job.lease.scheduler != "local"
    return not is_queued or time.monotonic() + trial_count * job.trial_seconds + job.timeout < deadline


def _remaining(kernel: Kernel) -> list[JobTrial]:
    ended = kernel.journal().ended
    return [trial for trial in kernel.job.trials if trial.id not in ended]


def _run_trials(kernel: Kernel, trials: list[JobTrial]) -> None:
    before = len(kernel.journal().ended)
    try:
        ready = [trial for trial in trials if kernel.prepare(trial)]
        failure = kernel.start(ready, kernel.job.first) if ready else None
    finally:
        # Before anything is journalled, since the journal may be on the disk that is full.
        for trial in trials:
            clean_trial(trial.folder)
    journal = kernel.journal()
    if journal.in_flight:
        reason = failure or "the kernel ended early"
        kernel.end(journal.in_flight["trial"], "failed", reason, _censored(kernel.job, journal.in_flight, reason))
    elif len(journal.ended) == before:
        raise CannotLaunchError("the kernel ended before its first trial")


def _censored(job: Job, phase: Entry, reason: str) -> list[Entry]:
    """In an interference study, a write that timed out is a result: it took at least this long."""
    seconds = job.timeout - _BEFORE_THE_CLOCK_S
    # Only there does the kernel name the stream, which it does just before its clock starts.
    if "stream" not in phase or not reason.startswith(f"during write: {TIMED_OUT}") or seconds <= 0:
        return []
    row = {"operation": "write", "stream": phase["stream"], "seconds": seconds, "censored": True, "status": "failed"}
    return [row | {"reason": f"{TIMED_OUT}: it took at least {format_seconds(seconds)}"}]


if __name__ == "__main__":
    job_file, *launchers = sys.argv[1:]
    sys.exit(0 if supervise(Kernel(Job.read(Path(job_file)), *map(shlex.split, launchers))) else 1)
