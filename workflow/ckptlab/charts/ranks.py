"""Each rank's times, from `analysis.stragglers`."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ckptlab.charts.style import INK, Style
from ckptlab.charts.wording import with_interval
from ckptlab.units import counted

_TIMES = {"close_seconds": "until close returned", "seconds": "until done"}


def rank_times(ranks: pd.DataFrame, style: Style, samples: pd.DataFrame | None) -> alt.LayerChart:
    """`samples` are rank times as they are stored."""
    small = 140 if len(ranks) <= 64 else 24
    sized = ranks.assign(size=np.where(ranks["lag_low"] > 1, 140, small))
    rows = (
        sized.rename(columns=_TIMES)
        .melt(["rank", "host", "size"], list(_TIMES.values()), "time")
        .dropna(subset="value")
    )
    times = list(rows["time"].unique())
    legend = alt.Legend(title=None, orient="top", labelLimit=0)
    span = alt.Scale(domain=[-0.5, int(ranks["rank"].max()) + 0.5], nice=False)
    place: dict[str, Any] = {
        "x": alt.X("rank:Q", title="Rank", scale=span, axis=alt.Axis(tickMinStep=1, format=",d", grid=False)),
        "y": alt.Y("value:Q", title="Time (s)", axis=alt.Axis(tickCount=5)),
        "tooltip": ["rank:Q", "host:N", alt.Tooltip("value:Q", title="seconds", format=".3g")],
    }
    marks = alt.Chart(rows).mark_point(filled=True, opacity=1)
    means = marks.encode(
        color=alt.Color("time:N", scale=alt.Scale(domain=times, range=[style.colour, INK]), legend=legend),
        shape=alt.Shape("time:N", scale=alt.Scale(domain=times, range=["circle", "triangle-down"]), legend=legend),
        size=alt.Size("size:Q", scale=None, legend=None),
        **place,
    )
    layers = [means]
    if samples is not None:
        dots = samples[["rank", "host"]].assign(value=samples["close_seconds"].fillna(samples["seconds"]))
        layers.insert(0, alt.Chart(dots).mark_circle(size=22, opacity=0.45, color=style.colour).encode(**place))
    return alt.LayerChart(layer=layers, height=320)


def straggler_headline(ranks: pd.DataFrame) -> str:
    rounds = int(ranks["rounds"].max())
    if len(ranks) == 1:
        return "One rank did all the work, so none can straggle."
    if rounds < 2:
        return "One round cannot tell a straggler from chance."
    lagging = ranks[ranks["lag_low"] > 1]
    if lagging.empty:
        return f"Over {counted(rounds, 'round')}, none of the {len(ranks):,} ranks is shown to lag the median rank."
    worst = lagging.sort_values("lag").iloc[-1]
    lag = with_interval(worst[["lag", "lag_low", "lag_high"]], "x")
    count = f" {len(lagging):,} of the {len(ranks):,} ranks lag." if len(lagging) > 1 else ""
    return f"Rank {worst['rank']:,} (on {worst['host']}) takes {lag} as long as the median rank.{count}"
