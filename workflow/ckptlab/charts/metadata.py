"""Charts and sentences on streams: the time of each step, their files, and the writers on a node."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from ckptlab.charts.curves import method_legend, value_axis
from ckptlab.charts.estimates import Quantity, bars
from ckptlab.charts.style import Style, colour_scale
from ckptlab.charts.wording import describe_scope, some_of, with_interval
from ckptlab.units import KIB, counted

QUANTITIES = {
    "Metadata time (s)": Quantity("", "metadata_seconds"),
    "Metadata size (KiB)": Quantity("", "metadata_bytes", unit=KIB),
    "Last steps over first (x)": Quantity("", "step_growth"),
}
_DASHES = [[1, 0], [7, 3], [2, 2], [9, 3, 2, 3]]


def steps(curves: pd.DataFrame, styles: Mapping[str, Style], samples: pd.DataFrame | None) -> alt.LayerChart:
    """From `analysis.streams.step_curves`. `samples` has `method`, `step` and `seconds` too."""
    rows = curves.assign(value=1000 * curves["seconds"], high=float("nan"))
    dots = None if samples is None else samples[["method", "step"]].assign(value=1000 * samples["seconds"])
    methods = sorted(rows["method"].unique())
    legend = method_legend(methods, halves=2)
    legend.symbolType, legend.symbolSize, legend.symbolStrokeWidth = "stroke", 500, 3
    place: dict[str, Any] = {
        "x": alt.X(
            "step:Q", title="Step", scale=alt.Scale(nice=False), axis=alt.Axis(tickMinStep=1, format=",d", tickCount=10)
        ),
        "y": value_axis(rows, "Time of a step (ms)", dots),
        "color": alt.Color("method:N", scale=colour_scale(methods, styles), legend=legend),
        "tooltip": ["method:N", "step:Q", alt.Tooltip("value:Q", title="ms", format=".3g")],
    }
    dashes = alt.StrokeDash("method:N", scale=alt.Scale(domain=methods, range=_DASHES), legend=legend)
    layers = [alt.Chart(rows).mark_line(size=2).encode(strokeDash=dashes, **place)]
    if dots is not None:
        layers.insert(0, alt.Chart(dots).mark_circle(size=12, opacity=0.35).encode(**place))
    return alt.LayerChart(layer=layers, height=380)


def growth_headline(costs: pd.DataFrame) -> str:
    """From `analysis.metadata.metadata_costs` for one point and stream."""
    known = costs[costs["step_growth"].notna()].sort_values("step_growth", ascending=False)
    if known.empty:
        return "This stream has too few steps to tell whether they get slower."
    growing = known[known["step_growth_low"] > 1]
    if growing.empty:
        return f"These rounds do not show that later steps are slower with {some_of(list(known['method']))}."
    worst = growing.iloc[0]
    ratio = with_interval(worst[["step_growth", "step_growth_low", "step_growth_high"]], "x")
    sentence = f"With {worst['method']}, the last tenth of the steps take {ratio} as long as the first"
    sentence += f"{describe_scope(worst['allocations'])}."
    if len(growing) > 1:
        sentence += f" They also get slower with {some_of(list(growing['method'][1:]), most=2)}."
    if len(growing) < len(known):
        sentence += f" No growth is shown for {some_of(list(known['method'].drop(growing.index)), most=2)}."
    return sentence


def files(counts: pd.DataFrame, styles: Mapping[str, Style]) -> alt.LayerChart:
    """From `analysis.streams.file_counts`."""
    notes = [_files(data, index) for data, index in counts[["files", "index_files"]].to_numpy()]
    rows = counts[["point", "method"]].assign(label=counts["method"], heading=counts["point"], shown=notes, note=notes)
    whole = counts["files"] + counts["index_files"]
    rows = rows.assign(value=counts["files"], whole=whole, low=float("nan"), high=float("nan"))
    return bars(rows, styles, "Data files (solid) and index files (pale), of all streams")


def files_headline(counts: pd.DataFrame) -> str:
    """For one point. A count is exact, so it has no interval."""
    ordered = counts.sort_values("files")
    fewest, most = ordered.iloc[0], ordered.iloc[-1]
    if fewest["files"] == most["files"]:
        return f"At {most['point']}, {some_of(list(counts['method']))}: {counted(most['files'], 'data file')} each."
    made = f"{most['method']} makes {counted(most['files'], 'data file')}"
    return f"At {most['point']}, {made}, and {fewest['method']} makes {fewest['files']:,}."


def _files(data: int, index: int) -> str:
    return f"{data:,} + {index:,} index" if index else f"{data:,}"
