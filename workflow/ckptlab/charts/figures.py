"""A paper's figure, drawn from our measurements, with the published values beside it."""

import json
import textwrap
from collections.abc import Iterable

import altair as alt
import pandas as pd

from ckptlab.charts.estimates import LONGEST_WHISKER
from ckptlab.charts.style import INK, method_styles, sample_dots
from ckptlab.charts.wording import with_interval
from ckptlab.papers.paper import Figure
from ckptlab.papers.selection import noun

HEIGHT = 220
WIDTH = 450
CHARACTER_WIDTH = 5.6
# The two sides together, and then the same, darker, alone.
STACKED_COLOURS = ["#56B4E9", "#E69F00", "#005A8C", "#A64A00"]
SIGNS = {"about": "≈ ", "at_most": "≤ ", "at_least": "≥ "}
TOOLTIP = [alt.Tooltip("series:N"), alt.Tooltip("group:N", title="at"), alt.Tooltip("shown:N", title="value")]


def figure_chart(rows: pd.DataFrame, figure: Figure) -> alt.HConcatChart:
    """`rows` are those of `figure_data` for this figure: the published ones, and those of at most one place."""
    rows = rows.sort_values("position", kind="stable")
    rounds = rows[rows["round"].notna()] if "round" in rows else rows[:0]
    rows = rows.drop(rounds.index)
    published, measured = (rows[(rows["origin"] == "published") == wanted] for wanted in (True, False))
    present = set(rows["series"])
    series = [name for name in dict.fromkeys([*map(str, figure.of), *rows["series"]]) if name in present]
    # Another machine's seconds or bandwidths would flatten ours, unless both are of one size.
    shared = figure.unit in ("%", "times") or measured["shortfall"].isna().all()
    panels = []
    if not measured.empty:
        top = _top(rows if shared else measured, figure, rounds["value"])
        panels.append(_measured(measured, rounds, figure, series, top))
    if not published.empty:
        top = _top(rows, figure, rounds["value"]) if shared else _top(published, figure)
        panels.append(_published(published, figure, series, top))
    return alt.HConcatChart(hconcat=panels, spacing=36, resolve=alt.Resolve(scale={"xOffset": "independent"}))


def _top(rows: pd.DataFrame, figure: Figure, dots: Iterable[float] = ()) -> float:
    highest = max([*rows["value"], *dots])
    if figure.mark == "stacked":
        return float(max([highest, *rows[~rows["alone"].fillna(True)].groupby("group")["value"].sum()])) * 1.12
    highest = min(max(highest, rows["high"].fillna(0).max()), LONGEST_WHISKER * highest)
    return float(highest) * (3 if figure.unit == "files" else 1.12)


def _width(rows: pd.DataFrame) -> int:
    longest = max((len(word) for group in rows["group"] for word in group.split()), default=0)
    return max(WIDTH, round(rows["group"].nunique() * CHARACTER_WIDTH * (longest + 2)))


def _base(rows: pd.DataFrame, figure: Figure, series: list[str]) -> alt.Chart:
    room = int(_width(rows) / rows["group"].nunique() / CHARACTER_WIDTH) - 1
    lines = {
        group: [line for part in group.split(", ") for line in textwrap.wrap(part, room)] for group in rows["group"]
    }
    rows = rows.assign(lines=rows["group"].map(lambda group: "\n".join(lines[group])))
    axis = alt.Axis(title=None, labelAngle=0, labelLimit=0, labelExpr="split(datum.label, '\\n')")
    gap = 0.55 if figure.mark == "lines" else 0.25
    styles = method_styles(series)
    is_pair = figure.mark == "stacked" and len(series) == len(STACKED_COLOURS)
    colours = alt.Scale(domain=series, range=STACKED_COLOURS if is_pair else [styles[name].colour for name in series])
    legend = alt.Legend(title=None, orient="bottom", columns=4, labelLimit=260, labelFontSize=11)
    drawn = rows[["series", "group", "lines", "value", "low", "high", "shown", "alone"]]
    chart: alt.Chart = alt.Chart(drawn).encode(
        x=alt.X(
            "lines:N",
            sort=list(drawn["lines"].unique()),
            axis=axis,
            scale=alt.Scale(paddingInner=gap, paddingOuter=gap / 2),
        ),
        color=alt.Color("series:N", scale=colours, legend=legend),
        tooltip=TOOLTIP,
    )
    beside = [name for name in series if name in set(rows["series"])]
    return chart if figure.mark == "stacked" else chart.encode(xOffset=alt.XOffset("series:N", sort=beside))


def _y(figure: Figure, top: float) -> alt.Y:
    name = noun(figure.quantity, figure.operation)
    if figure.against:
        rival = figure.against[0]
        name += f" over {rival}" if str(rival) else f" over {noun(rival.quantity, None)}"
    title = name[0].upper() + name[1:] + ("" if figure.unit in ("times", "files") else f" ({figure.unit})")
    if figure.unit == "files":
        # Counts go from one to tens of thousands.
        ticks = [0, *(10**power for power in range(len(str(int(top)))))]
        scale, axis = alt.Scale(type="symlog", domain=[0, top], nice=False), alt.Axis(values=ticks)
    else:
        scale, axis = alt.Scale(domain=[0, top], nice=False), alt.Axis(tickCount=5)
    return alt.Y("value:Q", title=title, scale=scale, stack=None, axis=axis)


def _measured(
    rows: pd.DataFrame, rounds: pd.DataFrame, figure: Figure, series: list[str], top: float
) -> alt.LayerChart:
    shown = [with_interval(estimate) for estimate in rows[["value", "low", "high"]].to_numpy()]
    rows = rows.assign(shown=shown, high=rows["high"].clip(upper=top))
    base, y = _base(rows, figure, series), _y(figure, top)
    whiskers = base.mark_rule(size=1.5, opacity=0.6).encode(y="low:Q", y2="high:Q")
    if figure.mark == "stacked":
        stacked = base.transform_calculate(layer=_number_of(series))
        layers = [
            stacked.transform_filter("!datum.alone").mark_bar().encode(y=y.stack("zero"), order="layer:Q"),
            base.transform_filter("datum.alone").mark_line(point=True, strokeDash=[5, 3]).encode(y=y),
        ]
    elif figure.mark == "lines":
        layers = [base.mark_line().encode(y=y), whiskers, base.mark_point(filled=True, size=55, opacity=1).encode(y=y)]
    else:
        layers = [base.mark_bar().encode(y=y), whiskers.encode(color=alt.value("#333333"))]
    if not rounds.empty:
        named = [f"{each.value:.3g} in round {each.round}" for each in rounds.itertuples()]
        dots = sample_dots(_base(rounds.assign(shown=named), figure, series)).encode(y=y)
        if figure.mark == "stacked":
            # Its series share one bar, so only their colours can tell their dots apart.
            dots = dots.mark_circle(size=30, opacity=1, stroke="#333333", strokeWidth=0.7)
        layers.append(dots)
    if figure.unit == "files":
        counts = alt.Text("value:Q", format=",.0f")
        layers.append(base.mark_text(dy=-7, fontSize=10).encode(y=y, text=counts, color=alt.value(INK)))
    first = rows.iloc[0]
    marks = [key for key in ("oversubscribed", "emulated") if rows[key].fillna(False).any()]
    marks += ["not the published configuration"] * int(rows["shortfall"].notna().any())
    marks += ["with time-outs"] * int(rows["censored"].fillna(False).any())
    marks += ["timed until close"] * (first["timing"] == "close")
    return _panel(layers, f"{str(first['origin']).capitalize()} on {first['site']}", marks, _width(rows))


def _published(rows: pd.DataFrame, figure: Figure, series: list[str], top: float) -> alt.LayerChart:
    numbers = rows["value"].map(lambda value: f"{value:,.6g}")
    rows = rows.assign(shown=rows["precision"].map(SIGNS).fillna("") + numbers + (" " + rows["label"]).fillna(""))
    base, y = _base(rows, figure, series), _y(figure, top)
    layers = [
        base.mark_point(shape="diamond", size=70, strokeWidth=2, opacity=1).encode(y=y),
        # Neighbouring series often have nearly the same value.
        *(
            base.transform_filter(f"({_number_of(series)} % 2 == 1 && datum.value > {top / 8}) == {int(below)}")
            .mark_text(dy=12 if below else -11, fontSize=10)
            .encode(y=y, text="shown:N", color=alt.value(INK))
            for below in (False, True)
        ),
    ]
    return _panel(layers, "Published", ["only values given in the text or tables"], _width(rows))


def _number_of(series: list[str]) -> str:
    return f"indexof({json.dumps(series)}, datum.series)"


def _panel(layers: list[alt.Chart], title: str, remarks: list[str], width: int) -> alt.LayerChart:
    heading = alt.Title(title, subtitle=", ".join(remarks) or " ", anchor="start", color=INK, subtitleColor=INK)
    return alt.LayerChart(layer=layers, title=heading, width=width, height=HEIGHT)
