"""Speed-ups over a baseline, from the rows of `analysis.comparison` with a `label` each."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from ckptlab.analysis.tuning import DEFAULT
from ckptlab.charts.estimates import Quantity, plotted, ratios
from ckptlab.charts.matrix import ratio_matrix
from ckptlab.charts.style import Style
from ckptlab.charts.wording import at_point, describe_scope, largest, with_interval
from ckptlab.units import counted

SPEEDUP = Quantity("Speed-up (x)", "speedup")


def speedups(compared: pd.DataFrame, styles: Mapping[str, Style], baseline: str) -> alt.LayerChart:
    rows = plotted(compared, SPEEDUP)
    rows["note"] = (
        rows["note"].replace("no value", "no counterpart").mask(_is_baseline(compared).to_numpy(), "baseline")
    )
    return ratios(rows, styles, f"Speed-up over {baseline}; right is faster")


def tuning(compared: pd.DataFrame, swept: pd.DataFrame, across: str, baseline: str) -> alt.LayerChart:
    """A column for each value of the setting `across`, and a line for each combination of the rest, or each point."""
    cells = plotted(compared, SPEEDUP).join(swept.reset_index(drop=True).add_prefix("set "))
    others = [f"set {name}" for name in swept if name != across]
    cells["column"] = cells[f"set {across}"]
    cells["line"] = cells["heading"]
    if others:
        cells = cells.sort_values(others, key=_by_size)
        cells["line"] = [", ".join(values) for values in cells[others].to_numpy()]
    columns = list(cells["column"].drop_duplicates().sort_values(key=_by_size))
    titles = (across, ", ".join(swept.columns.drop(across)), f"Speed-up over {baseline}")
    return ratio_matrix(cells[["line", "column", "value", "note"]], columns, titles)


def _by_size(values: pd.Series[str]) -> pd.Series[str]:
    """The default first, and 16 after 4."""
    return values.str.zfill(24).mask(values == DEFAULT, "")


def _is_baseline(compared: pd.DataFrame) -> pd.Series[bool]:
    return (compared[["speedup", "speedup_low", "speedup_high"]] == 1).all(axis="columns")


def headline(compared: pd.DataFrame, baseline: str, seeks_best: bool = True) -> str:
    """The best ratio at the largest point, or else the one furthest from 1; a proven one first. Then a count of all."""
    rivals = compared[compared["speedup"].notna() & ~_is_baseline(compared)]
    if rivals.empty:
        return "Nothing else was measured in the same configuration as the baseline, so there is no ratio."
    rivals = rivals.assign(faster=rivals["speedup_low"] > 1, slower=rivals["speedup_high"] < 1)
    proven = rivals["faster"] if seeks_best else rivals["faster"] | rivals["slower"]
    size = rivals["speedup"] if seeks_best else rivals["speedup"].transform("log").abs()
    row = largest(rivals.assign(proven=proven, size=size)).sort_values(["proven", "size"]).iloc[-1]
    ratio = with_interval(row[["speedup", "speedup_low", "speedup_high"]], "x")
    if row["faster"] or row["slower"]:
        claim = f"is {'' if row['faster'] else 'only '}{ratio} as fast as {baseline}"
        claim += describe_scope(row["speedup_allocations"])
    elif pd.isna(row["speedup_low"]):
        claim = f"cannot be told apart from {baseline}: one round gives no interval"
    else:
        claim = f"cannot be told apart from {baseline}: {ratio}"
    sentence = f"{at_point(row)}, {row['label']} {claim}."
    if len(rivals) == 1:
        return sentence
    faster, slower = rivals["faster"].sum(), rivals["slower"].sum()
    counts = f"{faster} faster, {slower} slower, {len(rivals) - faster - slower} undecided"
    return f"{sentence} Of {counted(len(rivals), 'ratio')}: {counts}."
