"""Turns the outcome of reconciliation into the rows to write and the stored rows that they replace."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ckptlab.importers.catalog import Catalog, hash_rows, take_rows
from ckptlab.importers.rows import replace_columns
from ckptlab.importers.sheets.grouping import assign_series
from ckptlab.importers.sheets.roles import is_mostly_distinct


class FamilyRequest(NamedTuple):
    """What the files of one import ask of a family of CSV rows."""

    # From --key and --detail.
    roles: Mapping[str, str]
    # False if the files only repeat stored rows.
    has_changes: bool


class Grouping(NamedTuple):
    roles: dict[str, str]
    has_mostly_single_rows: bool


class Changes(NamedTuple):
    table: pa.Table
    # For each row of `table`, its index in the catalog.
    indices: np.ndarray
    replaced_ids: set[str]
    # Stored rows that move to another series, because a column's role has changed.
    regrouped_count: int
    groupings: dict[str, Grouping]


def compute_changes(catalog: Catalog, is_current: np.ndarray, requests: Mapping[str, FamilyRequest]) -> Changes:
    table, indices, groupings = _group_families(catalog, is_current, requests)
    is_ungrouped = is_current.copy()
    is_ungrouped[indices] = is_ungrouped[: catalog.stored_count] = False
    table = pa.concat_tables([table, catalog.table.filter(is_ungrouped)])
    indices = np.concatenate([indices, np.flatnonzero(is_ungrouped)])

    stored_by_id = {row_id: index for index, row_id in enumerate(catalog.ids[: catalog.stored_count])}
    current_ids = [catalog.ids[index] for index in indices.tolist()]
    stored_indices = np.array([stored_by_id.get(row_id, -1) for row_id in current_ids], dtype="int64")
    is_changed = stored_indices < 0
    if (is_stored := ~is_changed).any():
        names = [name for name in table.column_names if name not in ("id", "source")]
        before, after = (
            take_rows(catalog.table.select(names), stored_indices[is_stored]),
            table.select(names).filter(is_stored),
        )
        names = [name for name in names if not before[name].equals(after[name])]
        is_changed[is_stored] = hash_rows(before.select(names)) != hash_rows(after.select(names)) if names else False
    replaced_ids = {row_id for row_id, index in stored_by_id.items() if not is_current[index]}
    replaced_ids -= {current_ids[position] for position in np.flatnonzero(~is_changed).tolist()}
    regrouped = indices[is_changed & (indices < catalog.stored_count)]
    replaced_ids |= {catalog.ids[index] for index in regrouped.tolist()}
    order = np.flatnonzero(is_changed)[indices[is_changed].argsort()]
    return Changes(table.take(order), indices[order], replaced_ids, len(regrouped), groupings)


def _group_families(
    catalog: Catalog, is_current: np.ndarray, requests: Mapping[str, FamilyRequest]
) -> tuple[pa.Table, np.ndarray, dict[str, Grouping]]:
    members = defaultdict(list)
    if requests:
        families = catalog.ungrouped["series"].to_pylist()
        for index in np.flatnonzero(is_current & catalog.is_csv).tolist():
            if families[index] in requests:
                members[families[index]].append(index)
    parts, indices, groupings = [], list[int](), {}
    for family, member_indices in members.items():
        request, stored_roles = requests[family], _get_stored_roles(catalog, member_indices)
        # Repeating an import changes nothing, even where an earlier version inferred other roles.
        if request.has_changes or not request.roles.items() <= stored_roles.items():
            rows = take_rows(catalog.ungrouped, member_indices)
            columns, roles = assign_series(rows, stored_roles | dict(request.roles))
            groupings[family] = Grouping(roles, is_mostly_distinct(columns["series"].to_pylist()))
            parts.append(columns)
            indices += member_indices
    table = take_rows(catalog.table, indices)
    return replace_columns(table, pa.concat_tables(parts)) if parts else table, np.array(indices, "int64"), groupings


def _get_stored_roles(catalog: Catalog, indices: Sequence[int]) -> dict[str, str]:
    """--key and --detail stay in force for a family until a later import overrides them."""
    provenances = {catalog.provenances[index] for index in indices if index < catalog.stored_count}
    ordered = sorted(provenances, key=attrgetter("created"))
    return {name: role for provenance in ordered for name, role in provenance.roles.items()}
