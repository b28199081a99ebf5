"""Compares two rows that describe the same measurement."""

import json
import math
from collections.abc import Collection
from typing import Any, NamedTuple

from ckptlab.importers.rows import Row
from ckptlab.importers.sheets.identity import parse_extras
from ckptlab.importers.sheets.roles import is_configuration_cell

# Derived from other columns, whose differences say more.
_DERIVED_COLUMNS = ("run", "series", "base_method")
# The formats of one tool record different details of the same run.
_DETAIL_COLUMNS = ("software", "effective_settings")
# A spreadsheet keeps 15 digits of an export's numbers.
_RELATIVE_TOLERANCE = 1e-12


class Difference(NamedTuple):
    column: str
    incoming: Any
    stored: Any


def find_differences(incoming: Row, stored: Row, ignored_columns: Collection[str] = ()) -> list[Difference]:
    skipped = {*_DERIVED_COLUMNS, *_DETAIL_COLUMNS, *ignored_columns}
    return [
        Difference(name, value, stored[name])
        for name, value in incoming.items()
        if name not in skipped and not _is_equal(value, stored[name])
    ]


def compare_extras(incoming: Row, stored: Row) -> tuple[list[Difference], bool]:
    """For ungrouped CSV rows: the conflicting extra cells, and whether `incoming` has all stored ones and more."""
    new, old = (parse_extras(row["effective_settings"]) for row in (incoming, stored))
    differences = [
        Difference(name, new.get(name), old.get(name))
        for name, value in (old | new).items()
        if (new[name] != old[name] if name in new and name in old else is_configuration_cell(name, value))
    ]
    return differences, new.keys() > old.keys()


def _is_equal(first: Any, second: Any) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=_RELATIVE_TOLERANCE)
    # A CSV export does not distinguish empty text from a missing value, and no text export has NaN or infinity.
    return bool(first == second) or (_is_missing(first) and _is_missing(second))


def _is_missing(value: Any) -> bool:
    return value in (None, "") or (isinstance(value, float) and not math.isfinite(value))


def format_value(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value[:60], ensure_ascii=False)
    if isinstance(value, float):
        return f"{value:,.12g}"
    return "empty" if value is None else f"{value:%Y-%m-%dT%H:%M:%SZ}" if hasattr(value, "tzinfo") else str(value)
