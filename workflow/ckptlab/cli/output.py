"""Prints rows as a table for people, or as CSV or JSON for programs."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence

import typer

from ckptlab.cli.options import Format
from ckptlab.results.plain_rows import Row, write_csv, write_json
from ckptlab.units import counted

# From a table's headings to what each shows of a row.
Columns = Mapping[str, Callable[[Row], object]]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def note(message: str) -> None:
    """Anything that is not data goes to stderr."""
    print(_CONTROL.sub(" ", message), file=sys.stderr, flush=True)


def exit_on_read_errors(problems: Iterable[str]) -> None:
    """A check that could not read all of its input does not pass."""
    from ckptlab.results.run_folder import count_read_errors

    if error_count := count_read_errors(problems):
        note(f"This result is incomplete: {counted(error_count, 'input')} could not be read.")
        raise typer.Exit(1)


def interval(row: Row, value: str, stem: str | None = None, scale: float = 1) -> str | None:
    from ckptlab.charts.wording import with_interval

    if row[value] is None:
        return None
    keys = (value, f"{stem or value}_low", f"{stem or value}_high")
    middle, low, high = (float("nan") if row[key] is None else row[key] / scale for key in keys)
    return with_interval((middle, low, high))


def print_rows(rows: Iterable[Row], form: Format, columns: Columns, keys: Iterable[str] = ()) -> None:
    """`keys` gives CSV its header when there are no rows."""
    if form == Format.json:
        write_json(rows, sys.stdout)
    elif form == Format.csv:
        write_csv(rows, sys.stdout, keys)
    else:
        print_table(list(rows), columns)


def print_table(rows: Sequence[Row], columns: Columns) -> None:
    """Plain text: it is never cut to the terminal's width, and a name is never read as markup."""
    cells = [[heading, *(_cell(show(row)) for row in rows)] for heading, show in columns.items()]
    cells = [column for column in cells if any(column[1:]) or not rows]
    padded = [[cell.ljust(width) for cell in column] for column in cells for width in [max(map(len, column))]]
    print(_CONTROL.sub(" ", "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))))


def _cell(value: object) -> str:
    return "" if value is None else str(value).replace("\n", " ")
