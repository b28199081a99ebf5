"""Values with their intervals, in lines under each point's heading: as bars, or as ratios."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import altair as alt
import numpy as np
import pandas as pd

from ckptlab.charts.style import INK, Style, colour_scale, sample_dots
from ckptlab.charts.wording import point_heading, with_interval

# A short list has room for taller lines.
LINE_HEIGHTS, SHORT_LIST = (26, 19), 14
LONGEST_LABEL = 330
# Two rounds can give an interval hundreds of times the value, which would flatten every bar.
LONGEST_WHISKER = 2

TOOLTIP = [alt.Tooltip("label:N", title="method"), alt.Tooltip("point:N"), alt.Tooltip("shown:N", title="value [95 %]")]

SAMPLE_TOOLTIP = [alt.Tooltip("label:N", title="method"), alt.Tooltip("round:Q"), alt.Tooltip("value:Q", format=".3g")]


class Quantity(NamedTuple):
    title: str
    column: str
    # What the columns of its interval begin with, if not `column`.
    stem: str | None = None
    unit: float = 1

    def of(self, frame: pd.DataFrame) -> pd.DataFrame:
        columns = [self.column, *(f"{self.stem or self.column}_{end}" for end in ("low", "high"))]
        values = frame.reindex(columns=columns).astype("float64").replace([np.inf, -np.inf], np.nan) / self.unit
        return values.set_axis(["value", "low", "high"], axis="columns")

    def shown(self, frame: pd.DataFrame) -> list[str]:
        return [with_interval(estimate) for estimate in self.of(frame).to_numpy()]


def plotted(frame: pd.DataFrame, quantity: Quantity) -> pd.DataFrame:
    """What the charts below take. `method` gives a row its colour, and `label`, if there is one, its name."""
    rows = frame[["point", "method"]].join(quantity.of(frame))
    rows["label"] = frame.get("label", frame["method"])
    firsts = frame.drop_duplicates("point").reindex(columns=["point", "ranks", "bytes", "kind", "mesh"])
    rows["heading"] = rows["point"].map({row["point"]: point_heading(row) for _, row in firsts.iterrows()})
    rows["shown"] = quantity.shown(frame)
    counts = frame.reindex(columns=["failed", "unavailable"]).fillna(0).to_numpy(dtype="int64")
    rows["note"] = [_note(shown, *count) for shown, count in zip(rows["shown"], counts, strict=True)]
    return rows.reset_index(drop=True)


def sampled(rounds: pd.DataFrame | None, quantity: Quantity) -> pd.DataFrame | None:
    """The dots of single rounds, from `analysis.rounds`, for a quantity that a single round has."""
    if rounds is None or quantity.column not in rounds:
        return None
    names = {"label": rounds.get("label", rounds["method"]), "value": rounds[quantity.column] / quantity.unit}
    return rounds[["point", "method", "round"]].assign(**names).dropna(subset="value")


def _note(shown: str, failed: int, unavailable: int) -> str:
    if not shown:
        return "failed" if failed else "unavailable" if unavailable else "no value"
    return f"{shown}, {failed} failed" if failed else shown


def is_wide(labels: pd.Series[str]) -> bool:
    """Whether these names would leave no room for the marks in half a laptop's page."""
    return bool(labels.str.len().max() > 30)


def bars(
    rows: pd.DataFrame, styles: Mapping[str, Style], title: str, samples: pd.DataFrame | None = None
) -> alt.LayerChart:
    """Horizontal, so that each bar carries its name however many there are. A column `whole` adds a pale bar."""
    rows = _in_lines(rows)
    is_count = rows["low"].isna().all() and (rows["value"].dropna() % 1 == 0).all()
    axis = _top_axis(tickCount=4, **({"tickMinStep": 1, "format": ",d"} if is_count else {}))
    x = alt.X("value:Q", title=title, scale=linear_scale(rows, samples), stack=None, axis=axis)
    base = alt.Chart().encode(y=_lines(rows))
    colour = alt.Color("method:N", scale=colour_scale(rows["method"].unique(), styles), legend=None)
    pale = base.mark_bar(opacity=0.3, orient="horizontal", size=_line_height(rows) - 5).encode(
        x=alt.X("whole:Q", stack=None)
    )
    layers = [pale.encode(color=colour)] if "whole" in rows else []
    layers += [
        base.mark_bar(orient="horizontal", size=_line_height(rows) - 5).encode(x=x, color=colour, tooltip=TOOLTIP),
        base.mark_rule(clip=True, color="white", opacity=0.8, size=3.5).encode(x="low:Q", x2="high:Q"),
        base.mark_rule(clip=True, color="#333333", size=1.5).encode(x="low:Q", x2="high:Q"),
    ]
    if samples is not None:
        dots = alt.Chart(samples.merge(rows[["point", "label", "line"]], on=["point", "label"]))
        layers.append(sample_dots(dots).encode(x="value:Q", y="line:Q", tooltip=SAMPLE_TOOLTIP))
    return _labelled(rows, layers)


def ratios(rows: pd.DataFrame, styles: Mapping[str, Style], title: str) -> alt.LayerChart:
    """On a logarithmic axis, so that twice and half are equally far from 1."""
    rows = _in_lines(rows)
    rows = rows.assign(above=rows["line"] - 0.5, below=rows["line"] + 0.5)
    values = [1, *rows["value"].dropna()]
    start = max(rows["low"].clip(upper=min(values)).fillna(min(values)).min(), min(values) / LONGEST_WHISKER) / 1.1
    end = min(rows["high"].clip(lower=max(values)).fillna(max(values)).max(), max(values) * LONGEST_WHISKER) * 1.1
    axis = _top_axis(values=_ratio_ticks(start, end), format="~g", labelExpr="datum.label + 'x'")
    x = alt.X("value:Q", title=title, scale=alt.Scale(type="log", domain=[start, end], nice=False), axis=axis)
    colour = alt.Color("method:N", scale=colour_scale(rows["method"].unique(), styles), legend=None)
    base = alt.Chart().encode(y=_lines(rows))
    layers = [
        base.mark_rule(color=INK, size=1.5, strokeDash=[3, 2]).encode(
            x=alt.datum(1), y=_lines(rows, "above"), y2="below:Q"
        ),
        base.mark_rule(clip=True, size=3).encode(x="low:Q", x2="high:Q", color=colour),
        base.mark_circle(size=110, opacity=1).encode(x=x, color=colour, tooltip=TOOLTIP),
    ]
    return _labelled(rows, layers)


def _ratio_ticks(start: float, end: float) -> list[float]:
    steps = [1.0] if end / start > 300 else [1, 2, 5] if end / start > 4 else [1, 1.2, 1.5, 2, 3, 5, 6, 7, 8, 9]
    return [tick for power in range(-9, 10) for step in steps if start <= (tick := step * 10.0**power) <= end]


def _top_axis(**settings: object) -> alt.Axis:
    """On top, where it is in view however long the list is."""
    return alt.Axis.from_dict({"orient": "top", "grid": True, "titleLimit": 600, **settings}, validate=False)


def _in_lines(rows: pd.DataFrame) -> pd.DataFrame:
    points = pd.factorize(rows["point"])[0]
    order = np.argsort(points, kind="stable")
    return rows.iloc[order].assign(line=np.arange(len(rows)) + 1 + 1.4 * points[order])


def _line_height(rows: pd.DataFrame) -> int:
    return LINE_HEIGHTS[0] if rows["line"].max() <= SHORT_LIST else LINE_HEIGHTS[1]


def _lines(rows: pd.DataFrame, field: str = "line") -> alt.Y:
    return alt.Y(
        f"{field}:Q", axis=None, scale=alt.Scale(domain=[rows["line"].max() + 0.7, -0.7], nice=False, padding=0)
    )


def _labelled(rows: pd.DataFrame, layers: Sequence[alt.Chart]) -> alt.LayerChart:
    base = alt.Chart().encode(y="line:Q")
    headings = alt.Chart(rows.drop_duplicates("point")[["heading", "line"]].assign(line=lambda row: row["line"] - 1))
    texts = [
        base.mark_text(align="right", dx=-6, color=INK, fontSize=12, limit=LONGEST_LABEL).encode(
            x=alt.value(0), text="label:N", tooltip=TOOLTIP
        ),
        base.mark_text(align="left", dx=6, color=INK, fontSize=12).encode(x=alt.value("width"), text="note:N"),
        headings.mark_text(align="left", color=INK, fontSize=12, fontWeight="bold").encode(
            x=alt.value(0), y="line:Q", text="heading:N"
        ),
    ]
    return alt.LayerChart(
        data=rows, layer=[*layers, *texts], height=round((rows["line"].max() + 1.4) * _line_height(rows)) + 70
    )


def linear_scale(rows: pd.DataFrame, samples: pd.DataFrame | None, least: float = 0) -> alt.Scale:
    if not rows["value"].max() > 0:
        return alt.Scale(domain=[least, least + 1])
    ends = [min(rows[["value", "high"]].max().max(), LONGEST_WHISKER * rows["value"].max())]
    ends += [rows["whole"].max()] if "whole" in rows else []
    ends += [] if samples is None else [samples["value"].max()]
    return alt.Scale(domain=[least, float(np.nanmax(ends)) * 1.04], nice=False)
