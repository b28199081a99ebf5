"""What a time loop loses to its checkpoints: the stall against a blocking one, and the waste at each interval."""

import numpy as np
import pandas as pd

from ckptlab.analysis.checkpoint_interval import Costs, expected_waste
from ckptlab.analysis.comparison import compare


def labelled(rows: pd.DataFrame) -> pd.DataFrame:
    """With `label`: the method, and its mode."""
    named = rows["method"] + ", " + rows["mode"].fillna("blocking")
    return rows.assign(label=named.mask(rows["mode"] == "none", "no checkpoints"))


def stall_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """`compare` for the stalls at one point of one run, against the blocking method that stalls least.

    `method` holds the label. Empty without a blocking checkpoint.
    """
    rows = labelled(table[(table["operation"] == "write") & table["metric"].isna() & table["condition"].isna()])
    is_blocking = rows["mode"] == "blocking"
    rows = rows.assign(method=rows["label"], seconds=rows["stall_seconds"], mode="any")
    stalls = compare(rows)
    blocking = stalls[stalls["method"].isin(rows.loc[is_blocking, "label"]) & (stalls["rounds"] > 0)]
    if blocking.empty:
        return blocking
    ratios = compare(rows, baseline=blocking.sort_values("seconds")["method"].iloc[0])
    return ratios.assign(blocking=ratios["method"].isin(blocking["method"]))


def waste_curve(costs: Costs, mtbf: float, around: float) -> pd.DataFrame:
    """The expected waste at intervals from a tenth of `around` to ten times it, where they are possible."""
    intervals = np.geomspace(max(around / 10, costs.background), around * 10, 80).clip(min=costs.background)
    return pd.DataFrame(
        {"interval_seconds": intervals, "waste": [expected_waste(each, costs, mtbf) for each in intervals]}
    )
