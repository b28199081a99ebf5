"""A frame as plain rows, and those as CSV or JSON."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    import pandas as pd

Row = Mapping[str, Any]

_BATCH_ROWS = 10_000
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Plain values, with None for what is missing and times as ISO 8601 text."""
    import pyarrow as pa
    import pyarrow.compute as pc

    table = pa.Table.from_pandas(frame, preserve_index=False)
    for number, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if pa.types.is_timestamp(column.type):
            table = table.set_column(number, name, pc.strftime(column, "%Y-%m-%dT%H:%M:%SZ"))
        elif pa.types.is_floating(column.type):
            table = table.set_column(number, name, pc.if_else(pc.is_finite(column), column, None))
    rows: list[dict[str, Any]] = table.to_pylist()
    return rows


def each_record(frame: pd.DataFrame) -> Iterator[Row]:
    """The same, a few at a time: a million at once would take gigabytes."""
    for first in range(0, len(frame), _BATCH_ROWS):
        yield from records(frame.iloc[first : first + _BATCH_ROWS])


def write_json(rows: Iterable[Row], file: TextIO) -> None:
    encode = json.JSONEncoder(allow_nan=False).encode
    file.write("[")
    file.writelines(", " * (number > 0) + encode(row) for number, row in enumerate(rows))
    file.write("]\n")


def write_csv(rows: Iterable[Row], file: TextIO, keys: Iterable[str] = ()) -> None:
    writer = csv.writer(file, lineterminator="\n")
    first = next(rows := iter(rows), None)
    writer.writerow(keys if first is None else first)
    rows = () if first is None else chain([first], rows)
    writer.writerows([_as_text_in_a_spreadsheet(value) for value in row.values()] for row in rows)


def _as_text_in_a_spreadsheet(value: object) -> object:
    # Text that already starts with apostrophes gets one too, so that dropping one always undoes this.
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
