"""Finds the stored row that a CSV line restates, when a cell, a column or an option has changed its id.

An id is `csv/CELLS/LAYOUT/TIMESTAMP[/REPETITION]`: a hash of the cells, a hash of the family and the column names, and
the time as written, before --timezone applies. Ids that earlier versions stored end after CELLS.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ckptlab.importers.catalog import Catalog, take_rows
from ckptlab.importers.pairing import Pairing
from ckptlab.importers.rows import get_results
from ckptlab.importers.sheets.grouping import DEFAULT_LABELS, FAMILY_COLUMNS
from ckptlab.importers.sheets.roles import REMARK, is_configuration_cell

# Above the largest difference between two time zones.
_ZONE_MARGIN_SECONDS = 27 * 3600
_LOCATION_COLUMNS = ("site", "scratch")

type Cells = frozenset[tuple[str, Any]]


class Line(NamedTuple):
    cells_hash: str
    has_legacy_id: bool
    written_time: int
    utc_time: int
    location: tuple[str, str]
    family: str
    result: float | None
    labels: Cells
    # The extra cells that describe the configuration.
    configuration: Cells
    # All extra cells but remarks, with `round`, `allocation` and `bytes`.
    cells: dict[str, Any]


def parse_extras(text: str | None) -> dict[str, Any]:
    return {name: value for name, value in json.loads(text or "{}").items() if not REMARK.search(name)}


def find_restated_rows(
    catalog: Catalog, file_indices: Sequence[int], unknown: Sequence[int], known: Sequence[int], others: np.ndarray
) -> list[tuple[int, int]]:
    """Pairs the file's `unknown` rows with `others`: the current rows, apart from the `known` ones that it has too."""
    times = catalog.timestamps[file_indices]
    others = _select_near(catalog, others, times)
    if not len(unknown) or not len(others):
        return []
    pairing = Pairing(_build_lines(catalog, unknown), _build_lines(catalog, others))
    _pair_by_content(pairing)
    # Earlier versions stored equal lines as one row, which stands for all of them.
    legacy = {(line.cells_hash, line.location): index for index, line in pairing.stored.items() if line.has_legacy_id}
    paired = dict(pairing.pairs)
    for index, line in pairing.incoming.items():
        if index not in paired and (line.cells_hash, line.location) in legacy:
            pairing.pairs.append((index, legacy[line.cells_hash, line.location]))
    if len(pairing.pairs) < len(unknown):
        _pair_within_earlier_version(catalog, pairing, file_indices, known)
    return pairing.pairs


def find_outdated_rows(catalog: Catalog, file_indices: Sequence[int], others: np.ndarray) -> list[int]:
    """Rows from the same path that are stored beside the row of their current line, as after a merge."""
    paths = catalog.provenances[file_indices[0]].paths
    others = _select_near(catalog, others, catalog.timestamps[file_indices])
    candidates = [index for index in others.tolist() if paths & catalog.provenances[index].paths]
    if not candidates:
        return []
    pairing = Pairing(_build_lines(catalog, file_indices), _build_lines(catalog, candidates))
    _pair_by_content(pairing)
    return [index for _, index in pairing.pairs]


def _select_near(catalog: Catalog, indices: np.ndarray, times: np.ndarray) -> np.ndarray:
    candidates = catalog.timestamps[indices]
    is_near = (candidates >= times.min() - _ZONE_MARGIN_SECONDS) & (candidates <= times.max() + _ZONE_MARGIN_SECONDS)
    selected: np.ndarray = indices[is_near & catalog.is_csv[indices]]
    return selected


def _apply_at_equal_times(
    pairing: Pairing[Line],
    get_key: Callable[[Line], Hashable],
    is_match: Callable[[Line, Line], bool] = lambda incoming, stored: True,
    stored_indices: Iterable[int] | None = None,
) -> None:
    pairing.apply_rule(lambda line: (line.utc_time, get_key(line)), is_match, stored_indices)
    # The same clock reading, under another --timezone.
    pairing.apply_rule(lambda line: (line.written_time, get_key(line)), is_match, stored_indices)


def _pair_by_content(pairing: Pairing[Line]) -> None:
    # The same line, with other options or column names.
    pairing.apply_rule(lambda line: (line.location, line.cells_hash))
    # The same configuration and time. Among repetitions, those with equal results are paired first.
    _apply_at_equal_times(pairing, lambda line: (line.family, line.configuration, line.result), _cells_agree)
    _apply_at_equal_times(pairing, lambda line: (line.family, line.configuration), _cells_agree)
    _apply_at_equal_times(pairing, lambda line: (line.location, line.result), _differ_by_added_columns)


def _cells_agree(first: Line, second: Line) -> bool:
    return all(second.cells.get(name, value) == value for name, value in first.cells.items())


def _differ_by_added_columns(first: Line, second: Line) -> bool:
    smaller, larger = sorted((line.labels | line.configuration for line in (first, second)), key=len)
    return smaller <= larger and _cells_agree(first, second)


def _pair_within_earlier_version(
    catalog: Catalog, pairing: Pairing[Line], file_indices: Sequence[int], known: Sequence[int]
) -> None:
    """A row with another site, key or time is the same row only if it came from an earlier version of this file."""
    paths = catalog.provenances[file_indices[0]].paths
    same_path = [index for index in [*known, *pairing.stored] if paths & catalog.provenances[index].paths]
    if pairing.stored.keys().isdisjoint(same_path):
        return
    file_lines = list(_build_lines(catalog, file_indices).values())
    hashes, locations = {line.cells_hash for line in file_lines}, {line.location for line in file_lines}
    results = {(time, line.result) for line in file_lines for time in (line.utc_time, line.written_time)}
    first_time, last_time = min(time for time, _ in results), max(time for time, _ in results)

    # For each location and each of its stored rows in the file's time range, whether the file still has its result.
    recurrences: dict[tuple[str, str], dict[int, bool]] = defaultdict(dict)
    for index, line in _build_lines(catalog, same_path).items():
        is_recurring = line.cells_hash in hashes or (line.written_time, line.result) in results
        if is_recurring or first_time <= line.written_time <= last_time:
            recurrences[line.location][index] = is_recurring
    candidates = []
    for location, rows in recurrences.items():
        # Two sites that log rounded results agree in many rows, so under another location every row must recur.
        min_count = len(rows) // 2 + 1 if location in locations else len(rows)
        if sum(rows.values()) >= min_count:
            candidates += [index for index in rows if index in pairing.stored]
    pairing.apply_rule(lambda line: line.cells_hash, stored_indices=candidates)
    _apply_at_equal_times(
        pairing, lambda line: (line.configuration, line.labels, line.result), stored_indices=candidates
    )
    _apply_at_equal_times(pairing, lambda line: (line.family, line.configuration), stored_indices=candidates)
    _apply_at_equal_times(pairing, lambda line: line.result, stored_indices=candidates)
    pairing.apply_rule(lambda line: (line.family, line.configuration, line.result), _cells_agree, candidates)


def _build_lines(catalog: Catalog, indices: Sequence[int] | np.ndarray) -> dict[int, Line]:
    table = take_rows(catalog.ungrouped, indices)
    label_names = [name for name in FAMILY_COLUMNS if name not in _LOCATION_COLUMNS]
    families = table["series"].to_pylist()
    family_rows = {family: position for position, family in enumerate(families)}
    labels = {
        family: frozenset((f":{name}", value) for name, value in row.items() if value != DEFAULT_LABELS.get(name))
        for family, row in zip(
            family_rows, take_rows(table.select(label_names), list(family_rows.values())).to_pylist(), strict=True
        )
    }

    @cache
    def parse_cells(text: str, *identifiers: Any) -> tuple[Cells, dict[str, Any]]:
        cells = parse_extras(text)
        configuration = frozenset(cell for cell in cells.items() if is_configuration_cell(*cell))
        named = zip((":round", ":allocation", ":bytes"), identifiers, strict=True)
        return configuration, cells | {name: value for name, value in named if value is not None}

    names = ("id", *_LOCATION_COLUMNS, "effective_settings", "round", "allocation", "bytes")
    rows = zip(*(table[name].to_pylist() for name in names), strict=True)
    utc_times = catalog.timestamps[indices].round().astype("int64").tolist()
    lines = {}
    for index, row, family, utc_time, result in zip(
        indices, rows, families, utc_times, get_results(table), strict=True
    ):
        row_id, site, scratch, *cells = row
        _, cells_hash, *parts = row_id.split("/")
        written_time = int(parts[1]) if len(parts) > 1 and parts[1].isdecimal() else utc_time
        lines[int(index)] = Line(
            cells_hash,
            not parts,
            written_time,
            utc_time,
            (site, scratch),
            family,
            result,
            labels[family],
            *parse_cells(*cells),
        )
    return lines
