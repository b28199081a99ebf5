"""What all foreign rows share: their series, the name of their run, and their form as a table."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ckptlab.errors import UserError
from ckptlab.importers.source import Source
from ckptlab.results.columns import COLUMNS
from ckptlab.results.reading import schema_of
from ckptlab.storage import canonical, digest

Row = dict[str, Any]

UNNAMED_SITE = "imported"
RESULT_COLUMNS = ("value", "bandwidth_bytes_per_s", "seconds")
TYPES = {field.name: field.type for field in schema_of(list(COLUMNS))}


def series_columns(source: Source, *, options: Row, settings: Row, **requested: Any) -> Row:
    """The columns that are the same all through a series, and `series` itself. Give only what was requested."""
    stated, chosen = requested.get("site"), source.choices.site
    if stated and chosen and stated != chosen:
        # Renaming two systems to one site must not pool them.
        options = options | {"system": stated}
    requested |= {
        "site": chosen or stated or UNNAMED_SITE,
        "scratch": source.choices.scratch or requested.get("scratch"),
        "options": flat(options),
        "settings": flat(settings),
    }
    return requested | {"series": compute_series_id(requested), "origin": "imported", "source": source.name}


def compute_series_id(requested: Mapping[str, Any]) -> str:
    return digest({name: value for name, value in requested.items() if value is not None})


def flat(facts: Mapping[str, Any]) -> str:
    return canonical({name: value for name, value in facts.items() if value not in (None, "")})


def run_name(time: datetime | None, tool: str, identity: object) -> str:
    return f"{f'{time:%Y%m%d-%H%M%S}' if time else 'undated'}-{tool}-{digest(identity)[:8]}"


def table_of(rows: Sequence[Row]) -> pa.Table:
    names = {name for row in rows for name in row}
    return table_of_columns({name: [row.get(name) for row in rows] for name in names})


def table_of_columns(columns: Mapping[str, Any]) -> pa.Table:
    arrays = {}
    for name, values in columns.items():
        try:
            arrays[name] = pa.array(values, TYPES[name])
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            raise UserError(f"A value for `{name}` is out of range or of the wrong kind ({error}).") from None
    return pa.table(arrays)


def replace_columns(table: pa.Table, columns: pa.Table) -> pa.Table:
    for name in columns.column_names:
        table = table.set_column(table.column_names.index(name), name, columns[name])
    return table


def get_results(table: pa.Table) -> list[float | None]:
    """Each row's main number: its metric's value, or else its bandwidth, or else its duration."""
    results: list[float | None] = pc.coalesce(*(table[name] for name in RESULT_COLUMNS)).to_pylist()
    return results
