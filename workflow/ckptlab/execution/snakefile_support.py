"""What the Snakefile needs to know, whether `ckptlab run` or a user started Snakemake."""

import atexit
import contextlib
import os
import secrets
import shlex
import sys
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from ckptlab.documents import as_list
from ckptlab.errors import UserError
from ckptlab.execution.lease import MARKER
from ckptlab.execution.request import make_request
from ckptlab.execution.run import Run, pending_launches
from ckptlab.execution.session import open_run, plan_ahead
from ckptlab.execution.steps import RUN_VARIABLE
from ckptlab.processes import python
from ckptlab.study.loading import load_study

_KEYS = ("study", "site", "partition", "scratch", "results", "set", "max_nodes", "max_scratch", "yes")


def _texts(config: dict[str, Any], key: str) -> list[str]:
    return [str(value) for value in as_list(config.get(key, []))]


class Work:
    """The launches that are still to do. Making one changes nothing, so that a dry run is dry."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.step_command = shlex.join(python("-m", "ckptlab.execution.steps"))
        # Snakemake deletes a failed job's outputs, so they are only markers. The records say what is done.
        self.markers = f".snakemake/ckptlab/{secrets.token_hex(4)}"
        self._stack = contextlib.ExitStack()
        try:
            self._plan_from(config)
        except UserError as error:
            raise WorkflowError(str(error)) from None

    def _plan_from(self, config: dict[str, Any]) -> None:
        self._request = None
        if RUN_VARIABLE in os.environ:
            run = Run.join(Path(os.environ[RUN_VARIABLE]), os.environ[MARKER])
            plan, pending = run.plan, run.pending()
        else:
            if unknown := set(config) - set(_KEYS):
                raise UserError(f"--config has no key {min(unknown)}. Choose from: {', '.join(_KEYS)}.")
            self._results = Path(str(config.get("results", "results")))
            self._request = make_request(
                load_study(str(config.get("study", "quickstart")), _texts(config, "set")),
                str(config.get("site", "local")),
                _texts(config, "partition"),
                [Path(folder) for folder in _texts(config, "scratch")],
                int(config["max_nodes"]) if "max_nodes" in config else None,
                str(config["max_scratch"]) if "max_scratch" in config else None,
            )
            folder, plan = plan_ahead(self._request, self._results)
            if plan.disturbs_others and str(config.get("yes")).lower() != "true":
                raise UserError(
                    "The load will slow down other people's jobs. See `ckptlab plan`, and agree with yes=true."
                )
            pending = pending_launches(plan, folder)
        self.partitions = range(len(plan.site.partitions))
        self.launches = [launch.number for launch in pending]

    def begin(self) -> None:
        """Opens the run, unless `ckptlab run` has."""
        if self._request is None:
            return
        atexit.register(self._stack.close)
        try:
            run = self._stack.enter_context(open_run(self._request, self._results, _notify))
        except UserError as error:
            raise WorkflowError(str(error)) from None
        if [launch.number for launch in run.pending()] != self.launches:
            raise WorkflowError(f"What is left to do has changed, in run {run.folder.name}. Start Snakemake again.")
        os.environ.update({RUN_VARIABLE: str(run.folder.path), MARKER: run.lease.token})
        _notify(f"Results go to {run.folder.path}. Afterwards, see `ckptlab compare`.")


def _notify(message: str) -> None:
    print(message, file=sys.stderr)
