"""What a stream's metadata costs."""

import pandas as pd

from ckptlab.analysis.allocations import compute_log_moments, number_allocations
from ckptlab.analysis.groups import PLACE, group_numbers
from ckptlab.analysis.intervals import Logs, geometric_mean

METRICS = ["metadata_seconds", "metadata_bytes", "step_growth"]
_KEYS = ["run", *PLACE, "origin", "options", "point", "stream", "method"]


def metadata_costs(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each stream and method at each point, with each metric's geometric mean and interval."""
    rows = table[table["metric"].isin(METRICS) & (table["status"] == "ok") & (table["value"] > 0)]
    rows = rows[rows["load"].isna()]
    groups = group_numbers(rows, _KEYS)
    result = rows.groupby(groups)[[*_KEYS, "ranks"]].first()
    allocations = number_allocations(rows)
    result["allocations"] = allocations.groupby(groups).nunique()
    for metric in METRICS:
        logs = compute_log_moments(rows["value"].where(rows["metric"] == metric), groups, allocations, result.index)
        result = result.assign(**geometric_mean(Logs.of(logs)).columns(metric))
    return result.sort_values(
        ["run", *PLACE, "stream", "method", "ranks", "metadata_bytes", "point"], ignore_index=True
    )
