"""`ckptlab import`."""

from collections import defaultdict
from enum import StrEnum
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ckptlab.cli.options import DEFAULT_RESULTS, Format, FormatOption, ResultsOption, name_of_site
from ckptlab.cli.output import note, print_rows
from ckptlab.errors import UserError
from ckptlab.units import counted

if TYPE_CHECKING:
    from datetime import tzinfo

    from ckptlab.importers.importing import Import

_MOST_FILES_LISTED = 40


class Decimal(StrEnum):
    point = "point"
    comma = "comma"


class Dates(StrEnum):
    day_first = "day-first"
    month_first = "month-first"


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, gzipped or not, and folders.")],
    site: Annotated[
        str | None, typer.Option(help="Where they ran. Default: what the file says, or else 'imported'.")
    ] = None,
    scratch: Annotated[
        str | None, typer.Option(metavar="DIR", help="Where they wrote. Default: what the file says.")
    ] = None,
    timezone: Annotated[
        str, typer.Option(metavar="ZONE", help="Of times that state none, such as Europe/Paris or +02:00.")
    ] = "UTC",
    time: Annotated[
        str | None, typer.Option(metavar="WHEN", help="For IOR's CSV, which has no date: a time, or 'modified'.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=NAME[:UNIT]", help="CSV: maps a column, as in bandwidth=rate:MiB/s. Repeat it."),
    ] = None,
    key: Annotated[list[str] | None, typer.Option(metavar="NAME", help="CSV: this column tells series apart.")] = None,
    detail: Annotated[list[str] | None, typer.Option(metavar="NAME", help="CSV: this column does not.")] = None,
    decimal: Annotated[Decimal | None, typer.Option(help="CSV: the decimal mark, if in doubt.")] = None,
    dates: Annotated[Dates | None, typer.Option(help="CSV: the order in 01/02/2026, if in doubt.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Where a file conflicts with stored rows, keep the file's.")
    ] = False,
    results: ResultsOption = DEFAULT_RESULTS,
    form: FormatOption = Format.table,
) -> None:
    """Take in results of IOR, ReFrame or Darshan, a CSV, or an export.

    Rows that the results folder already has are left out. A file that cannot be read, or that conflicts with
    stored rows, is named, with exit code 2, and the others still go in.
    """
    from ckptlab.importers.importing import import_files
    from ckptlab.importers.source import Choices, printable

    choices = Choices(
        site=printable(name_of_site(site) or site) if site else None,
        scratch=printable(scratch) if scratch else None,
        zone=_zone(timezone),
        time=_checked_time(time),
        columns=dict(map(_mapping, column or [])),
        keys=key or (),
        details=detail or (),
        decimal={Decimal.point: ".", Decimal.comma: ",", None: None}[decimal],
        day_first=None if dates is None else dates == Dates.day_first,
    )
    done = import_files(paths, results, choices, replace)
    _report(done, form)
    raise typer.Exit(2 if any(outcome.reason for outcome in done.outcomes) else 0)


def _zone(name: str) -> tzinfo:
    from datetime import UTC, datetime
    from zoneinfo import ZoneInfo

    try:
        if name.startswith(("+", "-")):
            return datetime.strptime(name, "%z").tzinfo or UTC
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except ValueError, KeyError, OSError:
        raise UserError(f"--timezone is '{name}'. Write it like Europe/Paris, UTC or +02:00.") from None


def _checked_time(text: str | None) -> str | None:
    from datetime import datetime

    try:
        if text not in (None, "modified"):
            datetime.fromisoformat(str(text))
    except ValueError:
        raise UserError(f"--time is '{text}'. Write it like 2026-01-31T14:00, or as 'modified'.") from None
    return text


def _mapping(text: str) -> tuple[str, str]:
    from ckptlab.importers.sheets.mapping import our_name

    ours, _, theirs = text.partition("=")
    if not theirs:
        raise UserError(f"--column is '{text}'. Write it like time=start or bandwidth=rate:MiB/s.")
    return our_name(ours), theirs


def _report(done: Import, form: Format) -> None:
    names = ("file", "format", "rows", "new_rows", "reason", "replaced_rows")
    rows: list[dict[str, Any]] = [{name: getattr(outcome, name) for name in names} for outcome in done.outcomes]
    read = [row for row in rows if row["rows"]]
    if form != Format.table or 0 < len(read) <= _MOST_FILES_LISTED:
        hidden = {"reason"} if any(row["replaced_rows"] for row in rows) else {"reason", "replaced_rows"}
        columns = {name.replace("_", " "): itemgetter(name) for name in names if name not in hidden}
        print_rows(read if form == Format.table else rows, form, columns)

    files_by_note = defaultdict(list)
    for outcome in done.outcomes:
        for text in dict.fromkeys(outcome.notes) if outcome.rows else ():
            files_by_note[text].append(outcome.file)
    for text, (first, *others) in files_by_note.items():
        note(f"{first}{f' and {len(others):,} more' if others else ''}: {text}")
    for problem in [*done.problems, *(f"{row['file']}: {row['reason']}" for row in rows if row["reason"])]:
        note(problem)
    note(_summarize_import(done))


def _summarize_import(done: Import) -> str:
    accepted = [outcome for outcome in done.outcomes if outcome.rows and not outcome.has_conflict]
    new_count, replaced_count = sum(each.new_rows for each in accepted), sum(each.replaced_rows for each in accepted)
    counts = {
        "Replaced {}.": (replaced_count, "row"),
        "Regrouped {}, because the role of a column changed.": (done.regrouped_count, "stored row"),
        "Left out {} already there.": (sum(each.rows for each in accepted) - new_count - replaced_count, "row"),
        "Imported nothing from {} with conflicts.": (sum(each.has_conflict for each in done.outcomes), "file"),
        "Could not read {}.": (sum(not each.rows for each in done.outcomes), "file"),
    }
    sentences = [template.format(counted(count, noun)) for template, (count, noun) in counts.items() if count]
    if done.folder and new_count:
        files = counted(sum(each.new_rows > 0 for each in accepted), "file")
        sentences.insert(0, f"Imported {counted(new_count, 'row')} from {files} into {done.folder.path}.")
    elif done.folder:
        sentences.append(f"The change is stored in {done.folder.path}.")
    return " ".join(sentences)
