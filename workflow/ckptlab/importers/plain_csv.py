"""Any CSV with a time, and a bandwidth or a duration."""

import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from itertools import compress
from typing import Any

import pyarrow as pa

from ckptlab.importers.catalog import CSV_ID_PREFIX
from ckptlab.importers.rows import Row, flat, series_columns, table_of, table_of_columns
from ckptlab.importers.sheets.dates import dates
from ckptlab.importers.sheets.grouping import DEFAULT_LABELS
from ckptlab.importers.sheets.mapping import COUNTS, LABELS, REALS, map_columns, recognised
from ckptlab.importers.sheets.numbers import MISSING, counts, decimal_mark, plain_number, reals
from ckptlab.importers.sheets.outcomes import outcomes
from ckptlab.importers.sheets.roles import REMARK, get_chosen_roles, is_software_name
from ckptlab.importers.sheets.sheet import Columns, Header, Sheet, find_header, plain_name, read_sheet
from ckptlab.importers.source import Source
from ckptlab.storage import digest
from ckptlab.units import counted


def recognises(source: Source) -> bool:
    return _header(source) is not None


def _header(source: Source) -> Header | None:
    wanted = {plain_name(name) for text in source.choices.columns.values() for name in (text, text.rpartition(":")[0])}
    says_csv = bool({".csv", ".tsv"} & {suffix.lower() for suffix in source.path.suffixes})

    def score(names: list[str]) -> int:
        known = len(recognised(names)) + sum(plain_name(name) in wanted for name in names if name)
        return 1000 * known + says_csv * len(names)

    return find_header(source, score)


def read(source: Source) -> pa.Table:
    header = _header(source)
    assert header
    choices = source.choices
    mapping = map_columns([name for name in header.names if name], choices.columns)
    sheet = _with_date_and_clock_joined(read_sheet(source, header), mapping["time"].name)
    if not sheet.lines:
        return table_of([])
    mark = choices.decimal or decimal_mark(sheet, [mapping[ours].name for ours in REALS + COUNTS if ours in mapping])
    times = dates(sheet, mapping["time"].name, choices.day_first)
    columns: Columns = {}
    for ours, (name, scale) in mapping.items():
        if ours in REALS:
            columns[ours] = reals(sheet, name, mark, scale or 1)
        elif ours in COUNTS:
            columns[ours] = counts(sheet, name, mark, int(scale or 1))
        elif ours != "time":
            columns[ours] = [cell.strip() or None for cell in sheet.columns[name]]
    names = {ours: column.name for ours, column in mapping.items()}
    columns |= outcomes(sheet, columns, names)

    values = {name: _values(cells, mark) for name, cells in sheet.columns.items() if name != names["time"]}
    source.roles = get_chosen_roles(source.choices, list(sheet.columns), names.get("bytes"))
    extras = {
        # Version 1.10 is not version 1.1.
        plain_name(name): [cell.strip() for cell in sheet.columns[name]]
        if is_software_name(plain_name(name)) and plain_name(name) not in source.roles
        else values[name]
        for name in values
        if name not in names.values()
    }
    labels = {ours: columns.pop(ours) for ours in (*LABELS, "ranks", "nodes") if ours in columns}
    table = _build_families(source, labels, len(times))
    columns |= {
        "id": _build_ids(source, sheet, times, values, table["series"].to_pylist()),
        "time": list(map(cache(choices.in_utc), times)),
        "software": [flat({})] * len(times),
        "effective_settings": _each_row(flat, extras, len(times)),
    }
    columns["run"] = list(map(cache(_run), columns["time"]))
    for name, column in zip(columns, table_of_columns(columns).columns, strict=True):
        table = table.append_column(name, column)
    if empty := table["status"].null_count:
        line = sheet.lines[columns["status"].index(None)]
        source.notes.append(f"Left out {counted(empty, 'row')} with no bandwidth or duration, from line {line} on.")
    return table.filter(table["status"].is_valid())


def _with_date_and_clock_joined(sheet: Sheet, time: str) -> Sheet:
    date = next((name for name in sheet.columns if plain_name(name) == "date" and name != time), None)
    if not date or not all(re.match(r"\s*\d\d?:\d\d", cell) for cell in sheet.columns[time]):
        return sheet
    joined = [f"{day.strip()} {clock}" for day, clock in zip(sheet.columns[date], sheet.columns[time], strict=True)]
    return replace(
        sheet, columns={name: sheet.columns[name] for name in sheet.columns if name != date} | {time: joined}
    )


def _values(cells: Sequence[str], mark: str) -> list[Any]:
    """The same for a cell however a spreadsheet has spelled it."""

    @cache
    def value(cell: str) -> str | float | None:
        if (plain := plain_number(cell, mark)) and math.isfinite(number := float(plain)) and abs(number) < 2**53:
            return int(number) if number.is_integer() else number
        return None if cell.strip().lower() in MISSING - {"none"} else cell.strip()

    return list(map(value, cells))


def _each_row(function: Callable[[Row], Any], columns: Columns, count: int) -> list[Any]:
    """Calls the function once for each distinct row."""
    once = cache(lambda *values: function(dict(zip(columns, values, strict=True))))
    return list(map(once, *columns.values(), strict=False)) if columns else [function({})] * count


def _build_families(source: Source, labels: Columns, row_count: int) -> pa.Table:
    """The label columns. `series` holds the family's id until `grouping.assign_series` splits the family."""
    families: list[Row] = []

    def add_family(row: Row) -> int:
        row |= {"base_method": row.get("method"), "study": row.get("study") or DEFAULT_LABELS["study"]}
        row |= {"operation": (row.get("operation") or DEFAULT_LABELS["operation"]).lower()}
        families.append(series_columns(source, options={}, settings={}, **row))
        return len(families) - 1

    indices = _each_row(add_family, labels, row_count)
    return table_of(families).take(indices)


def _build_ids(source: Source, sheet: Sheet, times: list[datetime], values: Columns, families: list[str]) -> list[str]:
    """sheets/identity.py describes their form. The order of columns and their remarks do not affect them."""
    get_timestamp = cache(lambda time: (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp())
    names = [name for name in sorted(values, key=plain_name) if not REMARK.search(plain_name(name))]
    hash_layout = cache(lambda family, is_set: digest([family, list(map(plain_name, compress(names, is_set)))])[:10])
    rows = zip(map(get_timestamp, times), *(values[name] for name in names), strict=True)
    counts: Counter[tuple[str, int]] = Counter()
    ids, duplicate_lines = [], []
    for row, family, time, line in zip(rows, families, times, sheet.lines, strict=True):
        is_set = tuple([value is not None for value in row])
        cells_hash = sha256("\0".join(map(str, compress(row, is_set))).encode()).hexdigest()[:20]
        row_id = f"{CSV_ID_PREFIX}{cells_hash}/{hash_layout(family, is_set[1:])}/{row[0]:.0f}"
        # Concatenated files count separately, as they would if they were imported one by one.
        key = (row_id, bisect(sheet.header_lines, line))
        counts[key] += 1
        if counts[key] > 1 and (time.hour or time.minute or time.second):
            duplicate_lines.append(line)
        elif counts[key] > 1:
            # A date alone does not identify a measurement, so an equal line is a repetition with an equal result.
            row_id += f"/{counts[key]}"
        ids.append(row_id)
    if duplicate_lines:
        source.notes.append(
            f"Left out {counted(len(duplicate_lines), 'duplicate line')}, from line {duplicate_lines[0]} on. "
            "If they are repetitions, number them in a column `round`."
        )
    return ids


def _run(time: datetime) -> str:
    return f"{time:%Y%m%d-%H%M%S}{f'.{time:%f}' if time.microsecond else ''}-csv"
