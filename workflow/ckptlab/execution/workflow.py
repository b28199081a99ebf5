"""Has Snakemake carry out a run, and reports how far it is."""

import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from ckptlab.errors import UserError
from ckptlab.execution.lease import MARKER
from ckptlab.execution.run import Run
from ckptlab.execution.steps import ERROR_FILE, RUN_VARIABLE
from ckptlab.paths import root
from ckptlab.processes import python

POLL_S = 0.5


def carry_out(run: Run, on_poll: Callable[[], None]) -> None:
    """On any exception, closing the run ends the processes that are started here."""
    log = run.folder.logs / "snakemake.log"
    command = python("-m", "snakemake", "--snakefile", str(root() / "Snakefile"), "--nocolor")
    with log.open("a") as output:
        snakemake = subprocess.Popen(
            command,
            cwd=run.lease.temporary_folder,
            # A user's own profile could send the steps to a cluster, which is ReFrame's job.
            env={name: value for name, value in os.environ.items() if name != "SNAKEMAKE_PROFILE"}
            | {RUN_VARIABLE: str(run.folder.path), MARKER: run.lease.token},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            # Ctrl-C must reach us first, so that we can end things in order.
            start_new_session=True,
        )
    while snakemake.poll() is None:
        try:
            snakemake.wait(POLL_S)
        except subprocess.TimeoutExpired:
            on_poll()
    on_poll()
    if snakemake.returncode != 0:
        error = run.lease.temporary_folder / ERROR_FILE
        cause = error.read_text() if error.exists() else f"Snakemake stopped: {_extract_error(log)}\nThe log is {log}"
        raise UserError(f"{cause}\nNothing finished is lost: the same command carries on.")


def _extract_error(log: Path) -> str:
    lines = log.read_text(errors="replace").strip().splitlines() or ["it printed nothing"]
    return next((line for line in reversed(lines) if re.match(r"[\w.]*(Error|Exception): ", line)), lines[-1])
