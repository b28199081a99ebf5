"""Cells in lines and columns, each with its text."""

import altair as alt
import numpy as np
import pandas as pd

from ckptlab.charts.estimates import LONGEST_LABEL

# Orange to blue, and light throughout, so that black text is readable in both themes.
WORSE, NEUTRAL, BETTER, EMPTY = "#EE9A55", "#F2F2F2", "#6FB1E0", "#BBBBBB"
_CELL_HEIGHT = 32


def ratio_matrix(cells: pd.DataFrame, columns: list[str], titles: tuple[str, str, str]) -> alt.LayerChart:
    """`cells` have `line`, `column`, `note`, and a `value` that is better above 1. The titles are x, y and colour."""
    end = float(np.exp(np.abs(np.log([1.5, *cells["value"].dropna()])).max()))
    scale = alt.Scale(type="log", domain=[1 / end, 1, end], range=[WORSE, NEUTRAL, BETTER], interpolate="rgb")
    legend = alt.Legend(orient="bottom", values=[1 / end, 1, end], format=".2~g", titleLimit=0, gradientLength=200)
    colour = alt.Color("value:Q", scale=scale, legend=legend, title=titles[2])
    return matrix(cells, columns, titles[:2], colour, room=170)


def matrix(
    cells: pd.DataFrame, columns: list[str], titles: tuple[str, str], colour: alt.Color, room: int
) -> alt.LayerChart:
    """`room` is the height of all but the cells."""
    lines = list(cells["line"].unique())
    x = alt.X("column:N", scale=alt.Scale(domain=columns), title=titles[0] or None)
    y = alt.Y("line:N", scale=alt.Scale(domain=lines), title=titles[1] or None)
    base = alt.Chart(cells).encode(
        x=x.axis(orient="top", labelAngle=0, labelLimit=LONGEST_LABEL, labelOverlap=False),
        y=y.axis(labelLimit=LONGEST_LABEL, labelOverlap=False),
        tooltip=[
            alt.Tooltip(f"{name}:N", title=" " * number) for number, name in enumerate(["line", "column", "note"], 1)
        ],
    )
    layers = [
        base.mark_rect(color=EMPTY),
        base.mark_rect(stroke="#88888855", strokeWidth=1).encode(color=colour),
        base.mark_text(color="black", fontSize=12).encode(text="note:N"),
    ]
    return alt.LayerChart(layer=layers, height=_CELL_HEIGHT * len(lines) + room)
