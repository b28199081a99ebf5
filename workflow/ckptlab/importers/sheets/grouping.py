"""Splits CSV rows into series, and merges them back.

A family is all CSV rows with the same labels (site, method, operation, ranks, ...). In the ungrouped form, `series` is
the family's id and `effective_settings` holds all extra columns. Rows are compared in that form, because the roles of
the extra columns can change as the family grows.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ckptlab.importers.rows import Row, compute_series_id, flat, get_results, replace_columns, table_of_columns
from ckptlab.importers.sheets.mapping import LABELS
from ckptlab.importers.sheets.roles import DETAIL, KEY, SIZE, SOFTWARE, infer_roles
from ckptlab.results.reading import as_frame
from ckptlab.units import format_bytes

DEFAULT_LABELS = {"study": "csv", "operation": "transfer"}
FAMILY_COLUMNS = (*LABELS, "ranks", "nodes", "options")

_EMPTY = flat({})
_JSON_COLUMNS = ("settings", "software", "effective_settings")


def ungroup_rows(table: pa.Table) -> pa.Table:
    # Only a point that was derived from the size needs the size to be recognised.
    sizes = pc.if_else(pc.is_valid(table["point"]), table["bytes"], None)
    inputs = table.select([*FAMILY_COLUMNS, "base_method", "settings"]).append_column("bytes", sizes)
    labels = _map_distinct_rows(inputs, _restore_family)
    return replace_columns(
        replace_columns(table, labels), _map_distinct_rows(table.select(_JSON_COLUMNS), _merge_extras)
    )


def _restore_family(row: Row) -> Row:
    settings, size, method = row.pop("settings"), row.pop("bytes"), row["base_method"]
    if settings != _EMPTY and method == row["method"]:
        method = None
    point = None if row["point"] in (_format_point(row, None), _format_point(row, size)) else row["point"]
    labels = {"method": method, "base_method": method, "point": point, "settings": _EMPTY}
    return labels | {"series": compute_series_id(row | labels)}


def _merge_extras(row: Row) -> Row:
    texts = [text for text in row.values() if text and text != _EMPTY] or [_EMPTY]
    merged = texts[0] if len(texts) == 1 else flat({k: v for text in texts for k, v in json.loads(text).items()})
    return {"software": _EMPTY, "effective_settings": merged}


def _map_distinct_rows(table: pa.Table, function: Callable[[Row], Row]) -> pa.Table:
    names = [name for name in table.column_names if table[name].null_count < len(table)] or table.column_names
    codes = as_frame(table.select(names)).groupby(names, dropna=False, sort=False).ngroup().to_numpy()
    _, first_indices, codes = np.unique(codes, return_index=True, return_inverse=True)
    rows = list(map(function, table.take(first_indices).to_pylist()))
    return table_of_columns({name: [row[name] for row in rows] for name in rows[0]}).take(codes)


def assign_series(family: pa.Table, chosen_roles: Mapping[str, str]) -> tuple[pa.Table, dict[str, str]]:
    """Takes all ungrouped rows of one family. Returns the columns that grouping changes, and the roles."""
    [labels] = family.select(FAMILY_COLUMNS).slice(0, 1).to_pylist()
    texts, sizes = family["effective_settings"].to_pylist(), family["bytes"].to_pylist()
    extras: dict[str, Row] = {text: json.loads(text) for text in set(texts)}
    names = sorted({name for cells in extras.values() for name in cells})
    columns = {name: [extras[text].get(name) for text in texts] for name in names}
    columns |= {SIZE: sizes} if family["bytes"].null_count < len(sizes) else {}
    roles = infer_roles(columns, family["time"].cast(pa.int64()).to_pylist(), get_results(family), chosen_roles)

    def format_cells(role: str) -> Sequence[str]:
        selected = [name for name in names if roles[name] == role]
        if len(selected) in (0, len(names)):
            return texts if selected else [_EMPTY] * len(texts)
        encode = cache(lambda *values: flat(dict(zip(selected, values, strict=True))))
        return list(map(encode, *(columns[name] for name in selected), strict=True))

    describe = cache(lambda settings, size: _describe_series(labels, settings, size))
    series = list(
        map(describe, format_cells(KEY), sizes if roles.get(SIZE) == KEY else [None] * len(sizes), strict=True)
    )
    grouped: dict[str, Any] = {name: [row[name] for row in series] for name in series[0]}
    grouped |= {"software": format_cells(SOFTWARE), "effective_settings": format_cells(DETAIL)}
    return table_of_columns(grouped), roles


def _describe_series(labels: Row, settings: str, size: int | None) -> Row:
    words = [value if isinstance(value, str) else f"{name}={value}" for name, value in json.loads(settings).items()]
    base = labels["method"]
    method = f"{base}[{','.join(words)}]" if base and words else base or " ".join(words) or None
    row = {"method": method, "base_method": base or method, "settings": settings}
    row["point"] = labels["point"] or _format_point(labels, size)
    return row | {"series": compute_series_id(labels | row | {"bytes": size})}


def _format_point(labels: Row, size: int | None) -> str | None:
    parts = [f"{labels[name]} {name}" for name in ("ranks", "nodes") if labels[name]]
    return ", ".join([*parts, format_bytes(size)] if size else parts) or None
