"""`ckptlab run`."""

import shlex
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ckptlab.cli.compare import print_comparison
from ckptlab.cli.interference import confirm_load
from ckptlab.cli.options import (
    DEFAULT_RESULTS,
    Format,
    FormatOption,
    MaxNodesOption,
    MaxScratchOption,
    PartitionOption,
    QueueOption,
    ResultsOption,
    ScratchOption,
    SetOption,
    SiteOption,
    YesOption,
)
from ckptlab.cli.output import note
from ckptlab.cli.plan import describe
from ckptlab.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from ckptlab.study.planning import Request

INTERRUPTED = 130


def run(
    study: Annotated[
        str | None, typer.Argument(metavar="STUDY", help="A shipped study's name, or a YAML file.")
    ] = None,
    repeated: Annotated[
        str | None, typer.Option("--from", metavar="RUN", help="Instead of STUDY: a stored run's, exactly as it ran.")
    ] = None,
    site: SiteOption = "local",
    partition: PartitionOption = None,
    scratch: ScratchOption = None,
    overrides: SetOption = None,
    max_nodes: MaxNodesOption = None,
    max_scratch: MaxScratchOption = None,
    new: Annotated[bool, typer.Option("--new", help="Begin a new run, even if one could be resumed.")] = False,
    submit: Annotated[bool, typer.Option("--submit", help="Run inside one Slurm job, and return now.")] = False,
    queue: QueueOption = False,
    yes: YesOption = False,
    results: ResultsOption = DEFAULT_RESULTS,
    form: FormatOption = Format.table,
) -> None:
    """Build the kernel, run or resume a study, and print the comparison."""
    from ckptlab.execution.repeating import find_run, repeating, stored_study
    from ckptlab.execution.request import make_request
    from ckptlab.execution.session import plan_ahead
    from ckptlab.study.loading import load_study

    if (study is None) == (repeated is None):
        raise UserError("Give either STUDY or --from RUN. `ckptlab studies` and `ckptlab runs` list them.")
    if repeated is not None and overrides:
        raise UserError("--set cannot go with --from, which repeats a study exactly. Run the study's file instead.")
    original = None if repeated is None else find_run(results, repeated)
    loaded = stored_study(original) if original else load_study(str(study), overrides or ())
    request = make_request(
        loaded,
        site,
        partition or (),
        scratch or (),
        max_nodes,
        max_scratch,
        use_allocation=not (queue or submit),
    )
    request = repeating(request, original) if original else request
    if loaded.loads:
        confirm_load([plan_ahead(request, results, resume=not new)[1]], yes)
    if submit:
        from ckptlab.execution.submission import submit_run

        arguments = [argument for argument in sys.argv[1:] if argument not in ("--submit", "--queue")]
        plan, job, log = submit_run(request, results, [*arguments, "--yes"], resume=not new)
        note(f"{describe(plan)}\nSubmitted job {job}. Its output goes to {log}")
        return
    table = measure(request, results, resume=not new)
    print_comparison(table, form)
    where = "" if results == DEFAULT_RESULTS else f" --results {shlex.quote(str(results))}"
    note(f"\nFor the charts, open the portal with: {_program()} portal{where}")
    raise typer.Exit(1 if (table["status"] == "failed").any() else 0)


def _program() -> str:
    from ckptlab.paths import root

    launcher = root() / "bin" / "ckptlab"
    if not launcher.exists():
        return "ckptlab"
    return "bin/ckptlab" if Path.cwd() == root() else shlex.quote(str(launcher))


def measure(request: Request, results: Path, *, resume: bool = True) -> pd.DataFrame:
    """Carries out a run with its progress shown, and returns its measurements."""
    from ckptlab.cli.progress import showing_progress
    from ckptlab.execution.session import open_run
    from ckptlab.execution.workflow import carry_out

    _end_in_order_on_signals()
    try:
        with open_run(request, results, note, resume=resume) as opened:
            note(f"{describe(opened.plan)}\nResults and logs: {opened.folder.path}")
            with showing_progress(opened) as refresh:
                carry_out(opened, refresh)
    except KeyboardInterrupt:
        note("\nStopped. Nothing finished is lost: the same command carries on.")
        raise typer.Exit(INTERRUPTED) from None

    from ckptlab.results.run_folder import read_versioned
    from ckptlab.results.table import load_runs

    stored = map(read_versioned, opened.folder.record_files())
    for warning in dict.fromkeys(warning for record in stored for warning in record.get("warnings", ())):
        note(warning)
    return load_runs([opened.folder]).table


def _end_in_order_on_signals() -> None:
    # A signal that is ignored, as under nohup, stays ignored.
    numbers = [
        each for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) != signal.SIG_IGN
    ]

    def interrupt(*_: object) -> None:
        # A second Ctrl-C would cut the clean-up short.
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, interrupt)
