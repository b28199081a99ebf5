"""Charts of one sweep, from the rows that `analysis.scaling` gives for it."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from ckptlab.charts.curves import curves
from ckptlab.charts.estimates import Quantity, bars, plotted, sampled
from ckptlab.charts.style import Style
from ckptlab.units import GIB

DURATION = Quantity("Duration (s)", "seconds")
BANDWIDTH = Quantity("Bandwidth (GiB/s)", "bandwidth_bytes_per_s", "bandwidth", GIB)
EFFICIENCY = Quantity("Relative efficiency (%)", "efficiency", unit=0.01)
SPREAD = Quantity("Spread of the rounds (x)", "spread")
FILES = Quantity("Data files", "files")

# More lines than this cannot be told apart.
MOST_CURVES = 8


def bandwidth(sweep: pd.DataFrame, styles: Mapping[str, Style]) -> alt.LayerChart:
    return listed(sweep, styles, BANDWIDTH)


def is_curve(sweep: pd.DataFrame, beside_published: bool = False) -> bool:
    growing = (
        sweep["ranks"].nunique() + beside_published > 1 and sweep["ranks"].nunique() + 1 >= sweep["point"].nunique()
    )
    return bool(growing and sweep["ranks"].notna().all() and sweep["method"].nunique() <= MOST_CURVES)


def as_published(values: pd.DataFrame) -> list[str]:
    words = values["precision"].map({"about": "about ", "at_most": "at most ", "at_least": "at least "}).fillna("")
    return [
        f"{word}{row['number']:g} {row['unit']} ({row['label'] and row['label'] + ', '}{row['where']})"
        for word, row in zip(words, values.to_dict("records"), strict=True)
    ]


def listed(
    summary: pd.DataFrame, styles: Mapping[str, Style], quantity: Quantity, rounds: pd.DataFrame | None = None
) -> alt.LayerChart:
    rows = plotted(summary, quantity)
    if quantity == FILES:
        rows["note"] = rows["value"].map("{:,.0f}".format, na_action="ignore").fillna(rows["note"])
    return bars(rows, styles, quantity.title, sampled(rounds, quantity))


def over_ranks(
    sweep: pd.DataFrame,
    styles: Mapping[str, Style],
    quantity: Quantity,
    rounds: pd.DataFrame | None = None,
    published: pd.DataFrame | None = None,
) -> alt.LayerChart:
    """`published` has the rows of `analysis.published` for this quantity."""
    rows = plotted(sweep, quantity).assign(ranks=sweep["ranks"].to_numpy("float64", na_value=0), published=False)
    if published is not None and not (placed := published.dropna(subset="ranks")).empty:
        theirs = placed[["method", "ranks"]].assign(value=placed["value"] / quantity.unit, shown=as_published(placed))
        rows = pd.concat([rows, theirs.assign(label=theirs["method"], published=True)], ignore_index=True)
    rows["tick"] = rows["ranks"].map("{:,.0f}".format)
    # Two points may have the same number of ranks.
    shared = (rows.groupby("ranks")["point"].transform("nunique") > 1) & ~rows["published"]
    rows.loc[shared, "tick"] = rows.loc[shared, "heading"]
    rows = rows.sort_values("ranks", kind="stable")
    ideal, least = 100 if quantity == EFFICIENCY else None, 1 if quantity == SPREAD else 0
    return curves(rows, styles, ("Ranks", quantity.title), sampled(rounds, quantity), ideal, least)
