"""Finds the table in a CSV file: its separator, its header under any title rows, and its cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ckptlab.errors import UserError
from ckptlab.importers.source import Source, require_row_count

Columns = dict[str, list[Any]]

_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50
_START = 64 * 1024

MAX_CELL_LENGTH = 1_000_000

csv.field_size_limit(MAX_CELL_LENGTH)


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    # Counted in rows, from 0.
    row: int


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, Sequence[str]]
    lines: list[int]
    separator: str
    # Line numbers at which concatenated files repeat the header.
    header_lines: Sequence[int] = ()

    def fault(self, name: str, cell: str, cause: str) -> UserError:
        line = self.lines[self.columns[name].index(cell)]
        return UserError(f"Line {line}: {name} is '{cell.strip()[:60]}', {cause}")


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def find_header(source: Source, score: Callable[[list[str]], int]) -> Header | None:
    """The first of the top rows with the highest score, if any is above 0."""
    start = source.content[:_START].decode("utf-8-sig", errors="replace")
    if "\0" in start[:100]:
        return None
    candidates = [
        Header(names, separator, number)
        for separator in _SEPARATORS
        if separator in start
        for number, row in enumerate(islice(_reader(start, separator), _MOST_TITLE_ROWS))
        if sum(map(bool, names := [cell.strip() for cell in row])) > 1
    ]
    best = max(candidates, key=lambda header: (score(header.names), -header.row), default=None)
    return best if best and score(best.names) > 0 else None


def _reader(text: str, separator: str, exact: bool = False) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=not exact)


def _iterate_rows(reader: Any) -> Iterator[list[str]]:
    try:
        yield from reader
    except csv.Error:
        raise UserError(
            f"Line {reader.line_num} has a cell above the limit of {MAX_CELL_LENGTH:,} characters. "
            "Shorten the cell, or close an open quote before it."
        ) from None


def read_sheet(source: Source, header: Header, exact: bool = False) -> Sheet:
    """`exact` keeps the spaces that follow a separator, and the way in which accents are composed."""
    require_row_count(max(source.content.count(b"\n"), source.content.count(b"\r")) - header.row - 1)
    try:
        text = source.content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = source.content.count(b"\n", 0, error.start) + 1
        raise UserError(f"Line {line} is not UTF-8 text. Save the sheet as 'CSV UTF-8'.") from None
    named = [plain_name(name) for name in header.names if name]
    if repeated := [name for name in named if named.count(name) > 1]:
        raise UserError(f"The header has the column '{repeated[0]}' twice. Rename one.")
    width, rows, lines, header_lines = len(header.names), [], [], []
    reader = _reader(text if exact else unicodedata.normalize("NFC", text), header.separator, exact)
    for row in islice(_iterate_rows(reader), header.row + 1, None):
        if row == header.names:
            header_lines.append(reader.line_num)
            continue
        if not "".join(row).strip() or row[0].startswith("# "):
            continue
        if len(row) != width:
            if "".join(row[width:]).strip() or any(header.names[len(row) :]):
                raise UserError(
                    f"Line {reader.line_num} has {len(row)} cells, but the header has {width}. Complete or "
                    f"remove the line, and put quotes around any cell that holds '{header.separator}'."
                )
            row = (row + [""] * width)[:width]
        rows.append(tuple(row))
        lines.append(reader.line_num)
    columns: dict[str, Sequence[str]] = {
        name: [row[number] for row in rows] for number, name in enumerate(header.names) if name
    }
    return Sheet(columns, lines, header.separator, header_lines)
