"""Finds a job in both a run report and a perflog, where the two state different times and so give different ids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ckptlab.importers.catalog import Catalog, take_rows
from ckptlab.importers.pairing import Pairing

REPORT_FORMAT, PERFLOG_FORMAT = "ReFrame report", "ReFrame perflog"

_DAY_SECONDS = 86_400
# An old report has the session's start, and a job can wait in the queue. Local job ids are process ids, which recur.
_MAX_SESSION_SECONDS = 14 * _DAY_SECONDS


class Metric(NamedTuple):
    timestamp: float
    allocation: str | None
    method: str
    partition: str | None
    # It holds the programming environment.
    settings: str
    metric: str
    value: float | None


def find_same_jobs(catalog: Catalog, indices: Sequence[int], others: np.ndarray) -> list[tuple[int, int]]:
    """Pairs the rows of one report with `others` from perflogs, or those of one perflog with `others` from reports."""
    other_format = REPORT_FORMAT if catalog.provenances[indices[0]].format == PERFLOG_FORMAT else PERFLOG_FORMAT
    times = catalog.timestamps[indices]
    distances = np.maximum(times.min() - catalog.timestamps[others], catalog.timestamps[others] - times.max())
    others = others[(distances <= _MAX_SESSION_SECONDS) & catalog.is_reframe[others]]
    candidates = [index for index in others.tolist() if catalog.provenances[index].format == other_format]
    if not candidates:
        return []
    pairing = Pairing(_build_metrics(catalog, indices), _build_metrics(catalog, candidates))
    # The key omits the test's name, which ReFrame 3 spells differently in the two formats.
    pairing.apply_rule(
        lambda row: (row.allocation, row.partition, row.settings, row.metric, row.value),
        lambda first, second: first.allocation is not None and _get_distance(first, second) <= _MAX_SESSION_SECONDS,
    )
    # A perflog's format may omit the job id.
    pairing.apply_rule(
        lambda row: (row.method, row.partition, row.settings, row.metric, row.value),
        lambda first, second: (
            None in (first.allocation, second.allocation) and _get_distance(first, second) < _DAY_SECONDS / 2
        ),
    )
    return pairing.pairs


def _get_distance(first: Metric, second: Metric) -> float:
    return abs(first.timestamp - second.timestamp)


def _build_metrics(catalog: Catalog, indices: Sequence[int]) -> dict[int, Metric]:
    rows = take_rows(catalog.ungrouped.select(Metric._fields[1:]), indices).to_pylist()
    return {index: Metric(catalog.timestamps[index], **row) for index, row in zip(indices, rows, strict=True)}
