"""What `ckptlab export` wrote. Every column stays as it was."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ckptlab.errors import UserError
from ckptlab.importers.rows import TYPES, table_of_columns
from ckptlab.importers.sheets.dates import dates
from ckptlab.importers.sheets.numbers import counts, decimal_mark, reals
from ckptlab.importers.sheets.sheet import Header, Sheet, find_header, plain_name, read_sheet
from ckptlab.importers.source import Source, require_row_count
from ckptlab.results.columns import COLUMNS, COUNT, FLAG, REAL, TEXT

_REQUIRED = ("id", "run", "origin", "status")
_ALLOWED = {"status": ("ok", "failed", "unavailable"), "origin": ("measured", "imported", "simulated", "published")}
_SIGNS = {*_REQUIRED, "series", "time"}
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*(?:\{|\])")
# The apostrophe that keeps a spreadsheet from running a text.
_GUARD = re.compile(r"'(?='*[=+\-@\t\r])")
_FLAGS = {"true": True, "false": False, "": None}


def is_parquet(source: Source) -> bool:
    return source.content.startswith(b"PAR1")


def is_json(source: Source) -> bool:
    start = source.content[:65536]
    return bool(_JSON_START.match(start)) and all(f'"{name}"'.encode() in start for name in _SIGNS)


def is_csv(source: Source) -> bool:
    return b"origin" in source.content[:65536].lower() and _header(source) is not None


def _header(source: Source) -> Header | None:
    return find_header(source, lambda names: set(map(plain_name, names)) >= _SIGNS)


def read_parquet(source: Source) -> pa.Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(source.content), page_checksum_verification=True)
        _require_our_columns(file.schema_arrow.names)
        require_row_count(file.metadata.num_rows)
        table = file.read()
        table = table.cast(pa.schema({name: TYPES[name] for name in table.column_names}))
        table.validate(full=True)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise UserError(f"The Parquet file is damaged ({error}). Export it again.") from None
    return _checked(table, source)


def read_json(source: Source) -> pa.Table:
    try:
        rows = json.loads(source.content)
        names = dict.fromkeys(name for row in rows for name in row)
        _require_our_columns(names)
        columns = {name: [row.get(name) for row in rows] for name in names}
        columns["time"] = [source.choices.in_utc(datetime.fromisoformat(t)) if t else None for t in columns["time"]]
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise UserError(f"The export is damaged ({error}). Export it again.") from None
    return _checked(table_of_columns(columns), source)


def read_csv(source: Source) -> pa.Table:
    header = _header(source)
    assert header
    _require_our_columns(plain_name(name) for name in header.names if name)
    sheet = read_sheet(source, header, exact=True)
    numeric = [name for name in sheet.columns if COLUMNS[plain_name(name)] in (REAL, COUNT)]
    mark = source.choices.decimal or decimal_mark(sheet, numeric)
    columns = {plain_name(name): _column(source, sheet, name, mark) for name in sheet.columns}
    return _checked(table_of_columns(columns), source)


def _column(source: Source, sheet: Sheet, name: str, mark: str) -> list[Any]:
    kind, cells = COLUMNS[plain_name(name)], sheet.columns[name]
    if kind == TEXT:
        return [(cell[1:] if cell[0] == "'" and _GUARD.match(cell) else cell) if cell else None for cell in cells]
    if kind in (REAL, COUNT):
        return reals(sheet, name, mark) if kind == REAL else counts(sheet, name, mark)
    if kind == FLAG:
        if wrong := next((cell for cell in cells if cell.strip().lower() not in _FLAGS), None):
            raise sheet.fault(name, wrong, "but must be True or False.")
        return [_FLAGS[cell.strip().lower()] for cell in cells]
    times = dates(sheet, name, source.choices.day_first, may_be_empty=True)
    return [time and source.choices.in_utc(time) for time in times]


def _require_our_columns(names: Iterable[str]) -> None:
    present = set(names)
    if missing := sorted(_SIGNS - present):
        raise UserError(f"It is no export of the measurement table: it has no column `{missing[0]}`.")
    if unknown := sorted(present - set(COLUMNS)):
        raise UserError(f"The column '{unknown[0]}' would be lost. Remove it or, if ckptlab wrote it, upgrade.")


def _checked(table: pa.Table, source: Source) -> pa.Table:
    for name in _REQUIRED:
        if table[name].null_count:
            raise UserError(f"Row {table[name].to_pylist().index(None) + 1} has no `{name}`. Export it again.")
    for name, allowed in _ALLOWED.items():
        if wrong := sorted(set(table[name].unique().to_pylist()) - set(allowed)):
            raise UserError(f"A row's {name} is '{wrong[0]}', but must be one of {', '.join(allowed)}.")
    if source.choices.site or source.choices.scratch:
        source.notes.append("An export keeps its own site and scratch folder.")
    return table
