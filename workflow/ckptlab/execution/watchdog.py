"""Runs a launcher once, ends it if the kernel stops making progress, and says why it failed."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import psutil

from ckptlab.execution.journal import append, read_journal
from ckptlab.processes import stop
from ckptlab.site.redaction import redact_text
from ckptlab.units import format_seconds

POLL_SECONDS = 0.25
# A short timeout for measurements must not cut off MPI's own start.
MIN_START_SECONDS = 60
FINALIZE_TIMEOUT_SECONDS = 10
TIMED_OUT = "timed out"
_KERNEL_ERROR = re.compile(r"ckptlab-kernel failed: (.*)")
# A library that aborts the program itself, or whose caller then hangs, names the cause only in its output.
_LIBRARY_ERROR = re.compile(
    r"^.*(?:No such file or directory|Stale file handle|Input/output error|Transport endpoint is not connected"
    r"|No space left on device|quota exceeded|Function not implemented|File locking failed|oom-kill|Out Of Memory).*$",
    re.MULTILINE,
)
# srun exits with the highest status of its tasks, which is that of the SIGTERM with which it ends the survivors.
_SLURM_TASK_END = re.compile(r"srun: error: \S+: tasks? [\d,-]+: (\w[\w ]*\w)")
_SIGNAL_BY_DESCRIPTION = {signal.strsignal(number): int(number) for number in signal.Signals}


def run_watched(
    command: list[str], journal: Path, timeout: float, should_continue: Callable[[], bool], secrets: Iterable[str] = ()
) -> str | None:
    """Returns None if the kernel did all its work. Progress is growth of the journal."""
    # In memory, because the disk may be what is full.
    with tempfile.TemporaryFile("w+", errors="replace", dir="/dev/shm") as output:
        initial_size = _get_size(journal)
        try:
            launcher = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT)
        except OSError as error:
            return f"the launcher {command[0]} cannot be started: {error.strerror}"
        try:
            exceeded_timeout = _wait_for_exit(launcher, journal, initial_size, timeout, should_continue)
        finally:
            if launcher.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process = psutil.Process(launcher.pid)
                    stop([process, *process.children(recursive=True)])
        output.seek(0)
        text = redact_text(output.read(), secrets)
    with contextlib.suppress(OSError):
        print(text, end="", file=sys.stderr, flush=True)
    if kernel_error := _KERNEL_ERROR.search(text):
        return kernel_error[1]
    if exceeded_timeout is None:
        return _describe_exit(launcher.wait(), text)
    if _is_finalizing(journal, initial_size):
        message = (
            f"The kernel hung in MPI_Finalize and was stopped after {format_seconds(exceeded_timeout)}. Its "
            "measurements were complete and are kept. This is a fault of the site's MPI."
        )
        append(journal, {"event": "warning", "message": message})
        return None
    return f"{TIMED_OUT}: no progress for {format_seconds(exceeded_timeout)}{_extract_library_error(text)}"


def _get_size(path: Path) -> int:
    # Opening makes a network file system ask its server; a bare stat may answer from a cache.
    with path.open("rb") as file:
        return file.seek(0, os.SEEK_END)


def _is_finalizing(journal: Path, initial_size: int) -> bool:
    return _get_size(journal) > initial_size and read_journal(journal).is_finalizing


def _wait_for_exit(
    launcher: subprocess.Popen[bytes],
    journal: Path,
    initial_size: int,
    timeout: float,
    should_continue: Callable[[], bool],
) -> float | None:
    """Returns the timeout that was exceeded, if any."""
    size, progress_time, limit = initial_size, time.monotonic(), max(timeout, MIN_START_SECONDS)
    is_finalize_checked = False
    while should_continue():
        with contextlib.suppress(subprocess.TimeoutExpired):
            launcher.wait(POLL_SECONDS)
            return None
        if (latest_size := _get_size(journal)) != size:
            size, progress_time, limit, is_finalize_checked = latest_size, time.monotonic(), timeout, False
        idle_seconds = time.monotonic() - progress_time
        if idle_seconds > limit:
            return limit
        # Once for each pause, because parsing a long journal takes a core from the measurement.
        if idle_seconds > FINALIZE_TIMEOUT_SECONDS and not is_finalize_checked:
            if _is_finalizing(journal, initial_size):
                return FINALIZE_TIMEOUT_SECONDS
            is_finalize_checked = True
    return None


def _extract_library_error(output: str) -> str:
    match = _LIBRARY_ERROR.search(output)
    return f", after: {' '.join(match[0].split())[:300]}" if match else ""


def _describe_exit(code: int, output: str) -> str | None:
    if code == 0:
        return None
    # Launchers pass a rank's signal on as 128 + its number.
    number = -code if code < 0 else code - 128
    if first_task := _SLURM_TASK_END.search(output):
        number = _SIGNAL_BY_DESCRIPTION.get(first_task[1], number)
    if number in list(signal.Signals):
        return f"crashed with {signal.Signals(number).name}{_extract_library_error(output)}"
    message = " ".join(line.strip() for line in output.splitlines() if re.search(r"\w", line))
    return f"ended with exit code {code}: {message[:400]}"
