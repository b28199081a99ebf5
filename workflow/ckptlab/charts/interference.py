"""Charts and sentences for one point of an interference run, from the rows of `analysis.interference`."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ckptlab.charts.interference_wording import slowdown_text
from ckptlab.charts.style import INK
from ckptlab.units import GIB

# The slides have the checkpoint blue below and the load orange above.
SIDES = alt.Scale(domain=["checkpoint", "load"], range=["#0072B2", "#E69F00"])
ROW_HEIGHT = 32


def stacked(slowdowns: pd.DataFrame) -> alt.LayerChart:
    """One method's rows: both bandwidths together as a bar for each load, and each one's alone as a line."""
    sides = {"checkpoint": "bandwidth", "load": "load_bandwidth"}
    rows = pd.concat(
        slowdowns[["load", "rounds"]].assign(
            side=side, together=slowdowns[f"{stem}_together"] / GIB, alone=slowdowns[f"{stem}_alone"] / GIB
        )
        for side, stem in sides.items()
    )
    axis = alt.Axis(
        title=None,
        labelAngle=0,
        labelLimit=0,
        labelExpr="split(replace(datum.label, ', ', ' | '), / \\| | (?=\\w\\w+ \\d+.iB)/)",
    )
    rates = [alt.Tooltip(f"{key}:Q", title=f"{key} (GiB/s)", format=".3g") for key in ("together", "alone")]
    base = alt.Chart(rows).encode(
        x=alt.X("load:N", sort=list(slowdowns["load"]), axis=axis, scale=alt.Scale(paddingInner=0.35)),
        color=alt.Color(
            "side:N", scale=SIDES, legend=alt.Legend(title="Bars: together. Lines: alone.", orient="top", titleLimit=0)
        ),
        tooltip=["side:N", "load:N", *rates, "rounds:Q"],
    )
    layers = [
        base.mark_bar(opacity=0.7).encode(y=alt.Y("together:Q", title="Bandwidth (GiB/s)"), order="side:O"),
        base.mark_tick(thickness=4, opacity=1, stroke=INK, strokeWidth=1).encode(y="alone:Q"),
    ]
    return alt.LayerChart(layer=layers, height=350)


def matrix(slowdowns: pd.DataFrame) -> alt.LayerChart:
    """How many times slower each method is under each load."""
    rows = slowdowns[["method", "load", "slowdown", "rounds"]].assign(
        shown=[_cell(row) for _, row in slowdowns.iterrows()]
    )
    worst = float(np.nanmax([2, *rows["slowdown"]]))
    base = alt.Chart(rows).encode(
        x=alt.X("method:N", title=None, axis=alt.Axis(orient="top", labelAngle=0, labelLimit=240)),
        y=alt.Y("load:N", title=None, sort=list(slowdowns["load"].unique()), axis=alt.Axis(labelLimit=420)),
        tooltip=["method:N", "load:N", alt.Tooltip("shown:N", title="slowdown [95 %]"), "rounds:Q"],
    )
    # Light enough at both ends for dark text, in either theme.
    scale = alt.Scale(type="log", domain=[1, worst], range=["#F4F1EA", "#EE8866"], clamp=True)
    layers = [
        base.mark_rect(stroke="white").encode(color=alt.Color("slowdown:Q", scale=scale, legend=None)),
        base.mark_text(fontSize=12).encode(
            text="shown:N", color=alt.when("isValid(datum.slowdown)").then(alt.value("#222")).otherwise(alt.value(INK))
        ),
    ]
    return alt.LayerChart(layer=layers, height=ROW_HEIGHT * rows["load"].nunique() + 40)


def _cell(row: pd.Series[Any]) -> str:
    return slowdown_text(dict(row), "x") or ("unavailable" if row["unavailable"] else "failed")
