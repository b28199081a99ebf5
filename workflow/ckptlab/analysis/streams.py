"""The steps and files of streams."""

import numpy as np
import pandas as pd


def step_curves(table: pd.DataFrame, steps: pd.DataFrame, most: int) -> pd.DataFrame:
    """For the rows of one case, each method's median time at each step, or in each of `most` stretches of steps."""
    times = steps.merge(table.loc[table["status"] == "ok", ["id", "method"]], on="id")
    width = max(1, int(np.ceil(times["step"].max() / most))) if len(times) else 1
    grouped = times.assign(step=(times["step"] - 1) // width * width + 1).groupby(["method", "step"])
    return grouped.agg(seconds=("seconds", "median"), rounds=("id", "nunique")).reset_index()


def file_counts(summary: pd.DataFrame) -> pd.DataFrame:
    """The files of all streams together, for each point and method of one run and place that wrote them all."""
    writes = summary[summary["operation"] == "write"]
    whole = writes[writes["rounds"].groupby([writes["point"], writes["method"]]).transform("min") > 0]
    grouped = whole.groupby(["point", "method"], sort=False)
    counts = grouped[["files", "index_files", "bytes"]].sum().astype("int64")
    return counts.join(grouped["ranks"].max()).reset_index()
