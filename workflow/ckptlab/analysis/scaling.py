"""Weak and strong sweeps, found from the points that a run holds, and their relative efficiency."""

import pandas as pd

from ckptlab.analysis.comparison import count_ratio_allocations
from ckptlab.analysis.groups import CONTEXT, METHOD, first_match, group_numbers, rows_at
from ckptlab.analysis.intervals import Logs, numbers, unpaired_ratio
from ckptlab.analysis.samples import Timing, collect
from ckptlab.analysis.summary import estimates, finished


def scaling(table: pd.DataFrame, timing: Timing = "durable") -> pd.DataFrame:
    """The summary, once for each sweep that a point is in, plus `sweep`, `kind` and `efficiency`.

    Efficiency is bandwidth per rank over the same method's at `reference_point`, the sweep's smallest.
    It is empty for a method with no ok round there: another reference would change what it means.
    """
    rows = _in_sweeps(estimates(collect(table, timing)))
    rows["sweep_number"] = group_numbers(rows, ["context", "sweep"])
    rows = rows.sort_values(["context", "sweep_number", "ranks", "bytes", "point", "method"], ignore_index=True)

    smallest = rows_at(rows[["point", "ranks"]], first_match(rows, rows, ["sweep_number"]))
    at_smallest = rows["point"] == smallest["point"]
    partners = first_match(rows, rows[at_smallest], ["sweep_number", *METHOD])
    reference = rows_at(rows, partners)
    load = numbers(rows["cost_bytes"] / rows["ranks"]) / numbers(reference["cost_bytes"] / reference["ranks"])
    efficiency = unpaired_ratio(Logs.of(reference), Logs.of(rows)).times(load)
    rows = rows.assign(
        reference_point=smallest["point"],
        reference_ranks=smallest["ranks"],
        **efficiency.one_where(partners == partners.index).columns("efficiency"),
        efficiency_allocations=count_ratio_allocations(rows, reference),
    )
    return finished(rows.drop(columns=["context", "sweep_number"]))


def _in_sweeps(summary: pd.DataFrame) -> pd.DataFrame:
    shape = ["mesh", "mu", "ranks_r", "ranks_theta", "ranks"]
    rows = summary.assign(context=group_numbers(summary, CONTEXT))
    # A method that never started may not know the shape of its point, but the others there do.
    rows[shape] = rows[shape].groupby(rows["case"]).transform("first")

    def varies(column: str, fixed: list[str]) -> pd.Series[bool]:
        values = rows.groupby(["context", *fixed], dropna=False)[column].transform("nunique")
        return (values > 1) & rows[[column, *fixed]].notna().all(axis="columns")

    weak = varies("mu", fixed=["mesh", "ranks_r", "ranks_theta"])
    strong = varies("ranks", fixed=["mesh", "mu"])
    text = rows[shape].astype("str")
    grid = text["ranks_r"] + "x" + text["ranks_theta"]
    weak_label = "Weak scaling: " + grid + " ranks per mu, mesh " + text["mesh"]
    strong_label = "Strong scaling: mu " + text["mu"] + ", mesh " + text["mesh"]
    return pd.concat(
        [
            rows.assign(sweep=weak_label, kind="weak")[weak],
            rows.assign(sweep=strong_label, kind="strong")[strong],
            rows.assign(sweep="Points in no weak or strong sweep", kind="mixed")[~weak & ~strong],
        ],
        ignore_index=True,
    )
