"""CSV files with a column of times: failure logs, and series of the background load."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from ckptlab.errors import UserError, suggestion
from ckptlab.importers.sheets.dates import dates
from ckptlab.importers.sheets.mapping import BANDWIDTH, map_columns
from ckptlab.importers.sheets.numbers import decimal_mark, plain_number, reals
from ckptlab.importers.sheets.sheet import Header, Sheet, find_header, plain_name, read_sheet
from ckptlab.importers.source import Choices, Source, read_content
from ckptlab.units import counted

# In order of preference. `prob_started` is from Los Alamos's public log.
_TIME_COLUMNS = ["time", "timestamp", "prob_started", "start", "timestart", "datetime", "date", "seconds"]
# The readers' messages end by naming options of `ckptlab import`, which `simulate` does not have.
_OTHER_ADVICE = {
    r", or name another column.*": ".",
    r"Give --dates.*": "Write it like 2026-01-31T14:00:00.",
    r"Give --decimal.*": "Write it like 1234.5.",
}


class Series(NamedTuple):
    # Rising, in seconds.
    times: list[float]
    values: list[float]
    notes: list[str]


def read_failure_log(path: Path, system: str | None) -> Series:
    with _opened(path) as (sheet, time):
        cells = next(([cell.strip() for cell in sheet.columns[name]] for name in _named(sheet, ["system"])), [])
        systems = sorted(set(cells) - {""}, key=lambda name: (len(name), name))
        if system is not None:
            if system not in systems:
                raise UserError(f"It has no '{system}' in a column `system`. {suggestion(system, systems)}")
            kept = [cell == system for cell in cells]
            columns: dict[str, Sequence[str]] = {time: list(compress(sheet.columns[time], kept))}
            sheet = replace(sheet, columns=columns, lines=list(compress(sheet.lines, kept)))
        elif len(systems) > 1:
            raise UserError(f"It mixes {len(systems)} systems. Give --failure-system: {', '.join(systems[:30])}.")
        return _series(path, sheet, time, [1.0] * len(sheet.lines))


def read_load_series(path: Path) -> Series:
    with _opened(path) as (sheet, time):
        scales = {name: scale for name in sheet.columns if (scale := _rate_unit(name, time))}
        if len(scales) != 1:
            raise UserError("It needs one column for the load, named like bytes_per_s or 'load (GB/s)': not bits.")
        ((name, scale),) = scales.items()
        rates = reals(sheet, name, decimal_mark(sheet, [name]), scale)
        for cell, rate in zip(sheet.columns[name], rates, strict=True):
            if rate is not None and not 0 <= rate < 1e18:
                raise sheet.fault(name, cell, "which is negative or too large.")
        return _series(path, sheet, time, rates)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Sheet, str]]:
    """Gives the sheet and its column of times, and names the file in any error."""
    try:
        source = Source(path, read_content(path), Choices())
        header = find_header(source, lambda names: sum(plain_name(name) in _TIME_COLUMNS for name in names))
        # A log of failures may have no other column.
        lines = enumerate(line.strip(' "') for line in source.text[:10_000].splitlines())
        header = header or next(
            (Header([line], ",", row) for row, line in lines if plain_name(line) in _TIME_COLUMNS), None
        )
        if header is None:
            raise UserError("It has no header with a column `time`, or is not CSV in UTF-8.")
        sheet = read_sheet(source, header)
        yield sheet, _named(sheet, _TIME_COLUMNS)[0]
    except UserError as error:
        message = str(error)
        for theirs, ours in _OTHER_ADVICE.items():
            message = re.sub(theirs, ours, message)
        raise UserError(f"{path}: {message}") from None


def _named(sheet: Sheet, names: Sequence[str]) -> list[str]:
    return [column for name in names for column in sheet.columns if plain_name(column) == name]


def _rate_unit(name: str, time: str) -> float | None:
    try:
        return None if name == time else map_columns([time, name], {"time": time, BANDWIDTH: name})[BANDWIDTH].scale
    except UserError:
        return None


def _seconds(sheet: Sheet, name: str) -> list[float | None]:
    cells = [cell for cell in sheet.columns[name] if cell]
    # Small numbers count from the file's own start. Large ones, in seconds or milliseconds, count from 1970.
    if all(plain_number(cell, ".") or plain_number(cell, ",") for cell in cells):
        numbers = reals(sheet, name, decimal_mark(sheet, [name]))
        if (
            cells
            and plain_name(name) != "seconds"
            and all(35_000 < number < 60_000 for number in numbers if number is not None)
        ):
            advice = "Write it like 2026-01-31T14:00:00, or name the column `seconds`."
            raise sheet.fault(name, cells[0], f"which may be a spreadsheet's count of days. {advice}")
        if all(abs(number or 0) < 1e10 for number in numbers):
            return numbers
    return [time and Choices().in_utc(time).timestamp() for time in dates(sheet, name, None, may_be_empty=True)]


def _series(path: Path, sheet: Sheet, time: str, values: Sequence[float | None]) -> Series:
    rows, empty = [], []
    for line, seconds, value in zip(sheet.lines, _seconds(sheet, time), values, strict=True):
        if seconds is None or value is None:
            empty.append(line)
        else:
            rows.append((seconds, value))
    rows.sort()
    if not rows or math.isclose(rows[0][0], rows[-1][0], rel_tol=0, abs_tol=1e-3):
        raise UserError("It needs rows at two different times at least.")
    notes = [
        f"{path.name}: left out {counted(len(empty), 'row')} with an empty cell, first on line {line}."
        for line in empty[:1]
    ]
    return Series([row[0] for row in rows], [row[1] for row in rows], notes)
