"""The single measurements behind a summary."""

import pandas as pd

from ckptlab.analysis.samples import KEYS, Timing, collect


def rounds(table: pd.DataFrame, timing: Timing = "durable") -> pd.DataFrame:
    """A row for each time that `summarise` counts, with its sample's keys."""
    described, timings = collect(table, timing)
    rows = timings.join(described[[*KEYS, "ranks", "bytes", "cost_bytes"]], on="sample")
    rows["bandwidth_bytes_per_s"] = rows["cost_bytes"] / rows["cost"]
    return rows[[*KEYS, "ranks", "bytes", "round", "seconds", "bandwidth_bytes_per_s"]].reset_index(drop=True)
