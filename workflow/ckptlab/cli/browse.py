"""`ckptlab studies`, `runs`, `export` and `verify`."""

from enum import StrEnum
from operator import itemgetter
from pathlib import Path
from typing import Annotated

import typer

from ckptlab.cli.options import (
    DEFAULT_RESULTS,
    Format,
    FormatOption,
    ResultsOption,
    RunsArgument,
    SiteFilterOption,
    StudyFilterOption,
)
from ckptlab.cli.output import Columns, exit_on_read_errors, note, print_rows
from ckptlab.errors import UserError
from ckptlab.results.plain_rows import each_record
from ckptlab.units import format_bytes


class ExportFormat(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    parquet = "parquet"


def _plain(*keys: str) -> Columns:
    return {key: itemgetter(key) for key in keys}


def studies(form: FormatOption = Format.table) -> None:
    """List the studies that ship with ckptlab."""
    from ckptlab.study.loading import load_study, shipped_studies

    rows = [
        {
            "name": name,
            "workload": study.workload,
            "points": len(study.points),
            "methods": ", ".join(dict.fromkeys(variant.label for variant in study.methods)),
            "rounds": study.rounds,
            "description": study.description,
            "path": str(path),
        }
        for name, path in shipped_studies().items()
        for study in [load_study(str(path))]
    ]
    print_rows(rows, form, _plain("name", "points", "rounds", "description"))


def runs(results: ResultsOption = DEFAULT_RESULTS, form: FormatOption = Format.table) -> None:
    """List the runs in a results folder."""
    from ckptlab.results.selection import list_runs

    rows, problems = list_runs(results)
    for problem in problems:
        note(problem)
    if not rows and not problems:
        note(f"There are no runs in {results}. Try `ckptlab run quickstart`.")
    columns = {
        **_plain("run", "study", "site", "partitions", "state"),
        "launches": lambda row: f"{row['launches_done']}/{row['launches']}" if row["launches"] else None,
        **_plain("ok", "failed", "unavailable"),
        "directory": lambda row: None if row["directory"] in (row["run"], row["import"]) else row["directory"],
    }
    print_rows(rows, form, columns, keys=["run", "time", "study", "site", "state"])


def export(
    names: RunsArgument = None,
    results: ResultsOption = DEFAULT_RESULTS,
    form: Annotated[
        ExportFormat | None,
        typer.Option("--format", case_sensitive=False, help="Default: by the ending of --output, or else csv."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")] = None,
    site: SiteFilterOption = None,
    study: StudyFilterOption = None,
    rank_times: Annotated[bool, typer.Option("--rank-times", help="Each rank's times, keyed by id.")] = False,
    step_times: Annotated[bool, typer.Option("--step-times", help="Each step's time, keyed by id.")] = False,
) -> None:
    """Write out the measurement table: every run, or those named."""
    import contextlib

    from ckptlab.results.selection import Selection, select
    from ckptlab.results.table import load_details, write_parquet
    from ckptlab.storage import replacing

    ending = output.suffix.lower().lstrip(".") if output else ""
    form = form or ExportFormat(ending if ending in ("json", "parquet") else "csv")
    if form == ExportFormat.parquet and output is None:
        raise UserError("Parquet is no text, so it needs --output FILE.")
    if not results.is_dir():
        raise UserError(f"There is no results folder {results}. Choose one with --results.")
    table, problems = select(Selection(results, names or (), site, study))
    if rank_times and step_times:
        raise UserError("--rank-times and --step-times are two tables. Export one at a time.")
    if rank_times or step_times:
        table = load_details(results, table["run"].unique().tolist(), "rank_times" if rank_times else "step_times")
        shown = _plain(*table.columns)
    else:
        shown = {
            **_plain("run", "point", "method", "operation", "round", "status", "files"),
            "bytes": lambda row: row["bytes"] and format_bytes(row["bytes"]),
            "seconds": lambda row: row["seconds"] and f"{row['seconds']:.4g}",
            **_plain("path", "reason"),
        }
    with contextlib.ExitStack() as stack:
        if form == ExportFormat.parquet and output:
            write_parquet(table, output)
        else:
            if output:
                file = stack.enter_context(stack.enter_context(replacing(output)).open("w", encoding="utf-8"))
                stack.enter_context(contextlib.redirect_stdout(file))
            print_rows(each_record(table), Format(form), shown, keys=table.columns)
    for problem in problems:
        note(problem)
    exit_on_read_errors(problems)


def verify(
    path: Annotated[Path, typer.Argument(help="A kept checkpoint's folder, or a folder with several below it.")],
    form: FormatOption = Format.table,
) -> None:
    """Check kept checkpoints against their checksums."""
    from ckptlab import checkpoints

    findings = [each for folder in checkpoints.find_checkpoints(path) for each in checkpoints.verify(folder)]
    print_rows([each._asdict() for each in findings], form, _plain(*checkpoints.Finding._fields))
    raise typer.Exit(1 if any(each.status != "ok" for each in findings) else 0)
