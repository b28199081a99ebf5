"""The file system's figures from one place's measurements, and how well they predict runs that they did not see."""

from typing import NamedTuple

import pandas as pd

from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.intervals import numbers
from ckptlab.analysis.summary import summarise
from ckptlab.results.selection import newest_runs
from ckptlab.simulator.contention_fit import HeldOut, cross_validate, fit_patterns, select_cases
from ckptlab.simulator.scenario import Storage

# Their writes are checkpoints.
WORKLOADS = ["gysela", "plain"]
# A file system counts as filled once a node gets less than this share of what one gets at a smaller point.
_SATURATED = 0.8


class Fit(NamedTuple):
    place: str
    file_system_type: str | None
    storage: Storage
    # False if no run filled the file system, so that its capacity is only a lower limit.
    saturated: bool
    emulated: bool
    interference_cases: int
    censored: int
    held_out: HeldOut | None


def fit_storage(table: pd.DataFrame) -> Fit | None:
    """From the newest run of each study at the place that was measured last."""
    table = table[table["origin"] == "measured"]
    writes = table[table["workload"].isin(WORKLOADS) & (table["operation"] == "write") & (table["mode"] == "blocking")]
    writes = writes[writes["load"].isna() & (writes["bandwidth_bytes_per_s"] > 0) & (writes["status"] == "ok")]
    if (writes := writes.dropna(subset="nodes")).empty:
        return None
    place = writes.sort_values("time").iloc[-1][PLACE].fillna("")

    def here(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[(rows[PLACE].fillna("") == place).all(axis="columns")]

    writes = newest_runs(here(writes))
    summary = summarise(writes)
    # Checkpoint times add up, so the bandwidth is that of the arithmetic mean time.
    by_nodes = (summary["bytes"] / summary["mean_seconds"]).groupby(summary["nodes"]).max()
    per_node = numbers(by_nodes) / by_nodes.index.to_numpy("float64")
    scaling = Storage(float(by_nodes.max()), float(per_node.max()))
    cases = select_cases(here(table[table["run"].isin(writes["run"].unique()) & table["role"].notna()]))
    return Fit(
        place=", ".join(filter(None, place)),
        file_system_type=next(iter(writes["filesystem"].dropna()), None),
        storage=fit_patterns(scaling, cases),
        saturated=bool(per_node[-1] < _SATURATED * per_node.max()),
        emulated=bool(writes["emulated"].any()),
        interference_cases=len(cases),
        censored=int(cases["censored"].sum()),
        held_out=cross_validate(scaling, cases),
    )
