"""A line for each method over evenly spaced points, with intervals."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from ckptlab.charts.estimates import LONGEST_LABEL, LONGEST_WHISKER, SAMPLE_TOOLTIP, TOOLTIP, linear_scale
from ckptlab.charts.style import INK, Style, colour_scale

# Values further apart than this get a logarithmic axis.
WIDEST_LINEAR_RANGE = 60
# Letters of a legend that fit beside each other above half a laptop's page.
_LEGEND_LETTERS = 72


def curves(
    rows: pd.DataFrame,
    styles: Mapping[str, Style],
    titles: tuple[str, str],
    samples: pd.DataFrame | None = None,
    ideal: float | None = None,
    least: float = 0,
) -> alt.LayerChart:
    """`rows` come from `estimates.plotted`, in order, with each one's `tick`; " · " breaks its line.

    Those marked in a column `published` are hollow, and stand apart from the lines.
    """
    is_published = rows.get("published", pd.Series(False, index=rows.index))
    methods = [method for method in styles if method in set(rows["method"])]
    legend = method_legend(methods)
    shapes = alt.Scale(domain=methods, range=[styles[method].shape for method in methods])
    axis = alt.Axis(title=titles[0], labelAngle=0, labelLimit=0, labelExpr="split(datum.label, ' · ')")
    spacing = alt.Scale(domain=list(rows["tick"].unique()), paddingInner=0.7, paddingOuter=0.2)
    place: dict[str, Any] = {
        "x": alt.X("tick:N", axis=axis, scale=spacing),
        "xOffset": alt.XOffset("method:N", scale=alt.Scale(domain=methods)),
        "color": alt.Color("method:N", scale=colour_scale(methods, styles), legend=legend),
    }
    y = value_axis(rows, titles[1], samples, least)
    shape = alt.Shape("method:N", scale=shapes, legend=legend)
    base = alt.Chart().encode(**place)
    layers = [
        base.mark_line(invalid="break-paths-show-domains").encode(y=y),
        base.mark_rule(clip=True, size=1.5).encode(y="low:Q", y2="high:Q"),
        base.mark_point(filled=True, size=90, opacity=1).encode(y=y, shape=shape, tooltip=TOOLTIP),
    ]
    if ideal is not None:
        layers.insert(
            0, alt.Chart(pd.DataFrame({"value": [ideal]})).mark_rule(color=INK, strokeDash=[4, 4]).encode(y=y)
        )
    if samples is not None:
        dots = samples.merge(rows.loc[~is_published, ["point", "label", "tick"]], on=["point", "label"])
        marks = alt.Chart(dots).mark_circle(size=16, opacity=0.9, stroke="white", strokeWidth=0.8)
        layers.append(marks.encode(y=y, tooltip=SAMPLE_TOOLTIP, **place))
    if is_published.any():
        marks = alt.Chart(rows[is_published]).mark_point(filled=False, size=110, strokeWidth=2, opacity=1)
        told = [TOOLTIP[0], alt.Tooltip("shown:N", title="published")]
        layers.append(marks.encode(y=y, shape=shape, tooltip=told, **place))
    return alt.LayerChart(
        data=rows[~is_published], layer=layers, height=340 + 18 * -(-len(methods) // _legend_columns(methods))
    )


def value_axis(rows: pd.DataFrame, title: str, samples: pd.DataFrame | None = None, least: float = 0) -> alt.Y:
    values = pd.concat([rows["value"], *([] if samples is None else [samples["value"]])])
    if not 0 < WIDEST_LINEAR_RANGE * values.min() < values.max():
        return alt.Y("value:Q", title=title, scale=linear_scale(rows, samples, least), axis=alt.Axis(tickCount=5))
    scale = alt.Scale(type="log", domain=[values.min() / LONGEST_WHISKER, values.max() * LONGEST_WHISKER], nice=False)
    axis = alt.Axis(values=[10.0**power for power in range(-9, 16)], format=",~g")
    return alt.Y("value:Q", title=f"{title}, log scale", scale=scale, axis=axis)


def method_legend(methods: list[str], halves: int = 1) -> alt.Legend:
    return alt.Legend(
        title=None,
        orient="top",
        columns=halves * _legend_columns(methods),
        labelLimit=LONGEST_LABEL,
        labelFontSize=13,
        symbolLimit=0,
        symbolOpacity=1,
        offset=6,
    )


def _legend_columns(methods: list[str]) -> int:
    return max(1, _LEGEND_LETTERS // (max(map(len, methods), default=0) + 5))
