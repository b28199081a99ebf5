"""Starting the kernel inside a launch's job, and telling a method's failure from the job's own end."""

import contextlib
import errno
import re
import shutil
import signal
import sys
import time
from typing import Any

from ckptlab.documents import as_list
from ckptlab.execution.job import Job, JobTrial, Shape
from ckptlab.execution.journal import Entry, Journal, append, read_journal
from ckptlab.execution.kernel_input import build_kernel_input
from ckptlab.execution.scratch import load_folder
from ckptlab.execution.watchdog import MIN_START_SECONDS, run_watched
from ckptlab.site.file_systems import free_space
from ckptlab.site.redaction import find_secrets
from ckptlab.site.storage_targets import get_max_file_bytes
from ckptlab.site.striping import StripingRefusedError, apply_striping
from ckptlab.storage import write_json
from ckptlab.units import MIB, format_bytes

# A scheduler or a user signals the kernel and the supervisor at about the same time.
SIGNAL_GRACE_SECONDS = 1
NEARLY_FULL = 4 * MIB
# Slurm's answers to a new step when the job has reached its time limit or was cancelled.
_JOB_ENDING = re.compile(r"already completing or completed|[Jj]ob \d+ has expired|Invalid job id|DUE TO TIME LIMIT")


class CannotLaunchError(Exception):
    """Nothing was measured, and starting again would not help."""


class CutOffError(Exception):
    """The job is being ended from outside."""


class Kernel:
    def __init__(self, job: Job, first_launcher: list[str], restart_launcher: list[str]) -> None:
        self.job = job
        self._launchers = {job.restart.ranks: restart_launcher, job.first.ranks: first_launcher}
        self._striping: dict[str, dict[str, Any]] = {}
        self._secrets = find_secrets(job.partition.model_dump(mode="json"))
        self._signalled = False
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGXCPU):
            signal.signal(number, self._note_signal)

    def _note_signal(self, *_: object) -> None:
        self._signalled = True

    def may_go_on(self) -> bool:
        return not self._signalled and (self.job.lease is None or self.job.lease.is_in_force())

    def journal(self) -> Journal:
        return read_journal(self.job.journal)

    def end(self, trial: str, status: str, reason: str | None, rows: list[Entry] | None = None) -> None:
        entry = {"event": "end", "trial": trial, "status": status, "reason": reason, "time": time.time()}
        append(self.job.journal, entry | {"rows": rows or []})

    def prepare(self, trial: JobTrial) -> bool:
        """Gives the trial an empty folder with its striping. False if the trial has ended here."""
        for folder in (trial.folder, load_folder(trial.folder)):
            with contextlib.suppress(FileNotFoundError):
                shutil.rmtree(folder)
        try:
            trial.folder.mkdir()
            asked = trial.settings
            self._striping[trial.id] = apply_striping(trial.folder, asked["stripe_count"], asked["stripe_size"])
            _require_target_space(trial, self._striping[trial.id])
        except StripingRefusedError as refusal:
            self.end(trial.id, "unavailable", str(refusal))
            return False
        except OSError as error:
            self.end(trial.id, "failed", f"during set-up: cannot prepare {trial.folder}: {error.strerror}")
            return False
        return True

    def start(self, trials: list[JobTrial], shape: Shape, **task: Any) -> str | None:
        """Returns why the trial in flight failed, or None. Raises CutOffError if the job itself is the cause."""
        job, start_count = self.job, len(self.journal().starts)
        path = job.work / "kernel-input.json"
        write_json(path, build_kernel_input(job, shape, trials, self._striping) | task)
        command = [*self._launchers[shape.ranks], str(job.kernel), *trials[0].kernel_options, str(path)]
        failure = run_watched(command, job.journal, job.timeout, self.may_go_on, self._secrets)
        # A fault that the trial injects needs no other explanation.
        if failure and not task.get("fault"):
            start_time = time.monotonic()
            self._require_live_allocation(shape, failure, has_started=len(self.journal().starts) > start_count)
            time.sleep(max(0, SIGNAL_GRACE_SECONDS - (time.monotonic() - start_time)))
        if not self.may_go_on():
            raise CutOffError
        journal = self.journal()
        if len(journal.starts) == start_count:
            raise CannotLaunchError(failure or "the launcher ended without starting the kernel")
        if failure is None or journal.in_flight is None:
            return None
        space = free_space(job.scratch).bytes
        full = f"; the scratch file system is full ({format_bytes(space)} free)" if space < NEARLY_FULL else ""
        return f"during {journal.in_flight['phase']}: {failure}{full}"

    def run_on_all_ranks(self, shape: Shape, *command: str) -> str | None:
        """Returns why the launcher failed, or None. It also runs after the lease has ended, so that it can clean up."""
        # The command's status is ignored. Open MPI 5's mpirun can hang if its ranks exit at once.
        launch = [*self._launchers[shape.ranks], "sh", "-c", '"$@"; sleep 0.3', "sh", *command]
        return run_watched(launch, self.job.journal, MIN_START_SECONDS, lambda: not self._signalled, self._secrets)

    def _require_live_allocation(self, shape: Shape, failure: str, *, has_started: bool) -> None:
        """A lost node looks like a hang or a crash of the method, long before the scheduler notices it."""
        if _JOB_ENDING.search(failure):
            raise CutOffError
        if has_started and shape.nodes > 1 and self.may_go_on() and (cause := self.run_on_all_ranks(shape, "true")):
            print(f"After the kernel's failure, the job's nodes do not all respond: {cause}", file=sys.stderr)
            raise CutOffError


def _require_target_space(trial: JobTrial, striping: dict[str, Any]) -> None:
    if striping["striping"] != "lustre":
        return
    # Of a progressive layout, the last component holds most of a large file.
    stripe_count = as_list(striping["stripe_count"])[-1]
    if (limit := get_max_file_bytes(trial.folder, stripe_count)) is not None and trial.file_bytes > limit:
        raise OSError(
            errno.ENOSPC,
            f"a file of {format_bytes(trial.file_bytes)} does not fit stripe_count={stripe_count}, whose targets hold "
            f"at most {format_bytes(limit)}. Raise stripe_count",
        )
