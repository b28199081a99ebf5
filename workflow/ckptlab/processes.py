"""Starting ckptlab's own Python programs, and stopping processes."""

import contextlib
import sys
import time
from collections.abc import Sequence

import psutil

GRACE_S = 3


def python(*arguments: str) -> list[str]:
    """A command for this Python that neither a site's modules nor the working folder can redirect."""
    return [sys.executable, "-E", "-P", *(["-s"] if sys.flags.no_user_site else []), *arguments]


def reframe(*arguments: str) -> list[str]:
    # ReFrame leaves a log in the temporary folder at every start. This keeps it in the working folder.
    start = "import os, tempfile; tempfile.tempdir = os.getcwd(); from reframe.frontend.cli import main; main()"
    return python("-c", start, *arguments)


def stop(processes: Sequence[psutil.Process]) -> None:
    """Asks first, so that a launcher can remove its shared memory and end its remote ranks."""
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with contextlib.suppress(psutil.Error):
                end(process)
        # Not psutil.wait_procs, which waits for zombies and takes their exit status from subprocess.
        deadline = time.monotonic() + GRACE_S
        while any(map(_runs, processes)) and time.monotonic() < deadline:
            time.sleep(0.02)


def _runs(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False
