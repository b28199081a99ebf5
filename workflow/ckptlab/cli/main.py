"""The list of commands, and the exit code of an error."""

import io
import os
import sys

import typer

from ckptlab.cli import (
    advise,
    browse,
    claims,
    compare,
    importing,
    interval,
    plan,
    portal,
    regress,
    report,
    reproduce,
    run,
    simulate,
    sites,
)
from ckptlab.cli.output import note
from ckptlab.errors import UserError

app = typer.Typer(
    help="Measure how fast, safely and steadily a cluster can checkpoint a large simulation.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    run.run,
    plan.plan,
    sites.init,
    sites.doctor,
    browse.studies,
    browse.runs,
    compare.compare,
    reproduce.reproduce,
    claims.claims,
    report.report,
    advise.advise,
    regress.regress,
    interval.interval,
    simulate.simulate,
    browse.export,
    browse.verify,
    portal.portal,
):
    app.command()(command)
app.command("import")(importing.import_)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding != "utf-8":
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            app(prog_name="ckptlab")
        finally:
            _flush_stdout()
    except UserError as error:
        note(str(error))
        sys.exit(2)
    except OSError as error:
        location = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        note(f"{location}{error.strerror or error}")
        sys.exit(2)


def _flush_stdout() -> None:
    """Otherwise the interpreter flushes it at exit, and reports a full disk as an ignored exception."""
    if sys.stdout is None:
        return
    try:
        sys.stdout.flush()
    except OSError as error:
        path = os.path.realpath("/proc/self/fd/1")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if not isinstance(error, BrokenPipeError):
            raise OSError(error.errno, error.strerror, f"standard output ({path})") from None
