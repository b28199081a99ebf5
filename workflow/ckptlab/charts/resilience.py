"""Charts and sentences on time loops, crash trials and the checkpoint interval."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from ckptlab.charts.estimates import Quantity, bars, plotted, sampled
from ckptlab.charts.matrix import BETTER, EMPTY, WORSE, matrix
from ckptlab.charts.style import INK, Style
from ckptlab.charts.wording import at_point, describe_scope, figure, with_interval
from ckptlab.units import MIB, counted, format_seconds

STALL = Quantity("Stall (s)", "stall_seconds")
LOOP = Quantity("Whole time loop (s)", "loop_seconds")
QUANTITIES = {
    "Stall (s)": STALL,
    "Until written (s)": Quantity("", "durable_seconds"),
    "Loop (s)": LOOP,
    "Lost (s)": Quantity("", "lost_seconds"),
    "Extra memory (MiB)": Quantity("", "extra_memory", unit=MIB),
}
_MODELS = {"young": "Young", "daly": "Daly", "thomine": "Thomine"}


def stalls(costs: pd.DataFrame, styles: Mapping[str, Style], rounds: pd.DataFrame | None) -> alt.LayerChart:
    """From `analysis.resilience.modes`, with a `label` each."""
    rows = plotted(costs, STALL).assign(whole=costs["durable_seconds"].to_numpy())
    rows.loc[(costs["mode"] == "none").to_numpy(), "note"] = ""
    return bars(rows, styles, "Stall (solid), then overlap with computing (pale) (s)", sampled(rounds, STALL))


def loops(costs: pd.DataFrame, styles: Mapping[str, Style], rounds: pd.DataFrame | None) -> alt.LayerChart:
    return bars(plotted(costs, LOOP), styles, LOOP.title, sampled(rounds, LOOP))


def stall_headline(ratios: pd.DataFrame) -> str:
    """From `analysis.stalls.stall_ratios`."""
    if ratios.empty:
        return "No blocking checkpoint before the last gave a time here, so there is no stall to compare with."
    blocking = ratios[ratios["method"] == ratios["baseline"]].iloc[0]
    baseline = (
        f"the best blocking method ({blocking['method'].removesuffix(', blocking')}, {figure(blocking['seconds'])} s)"
    )
    others = ratios[~ratios["blocking"] & ratios["speedup"].notna()]
    if others.empty:
        return f"{at_point(blocking)}, no other mode gave a stall to compare with {baseline}."
    ranked = others.assign(is_shorter=others["speedup_low"] > 1)
    best = ranked.sort_values(["is_shorter", "seconds"], ascending=[False, True]).iloc[0]
    method, _, mode = best["method"].rpartition(", ")
    start = f"{at_point(best)}, {method} in the mode {mode} stalls for {figure(best['seconds'])} s a checkpoint"
    ratio = with_interval(best[["speedup", "speedup_low", "speedup_high"]], "x")
    if best["speedup_low"] > 1:
        return f"{start}: {ratio} shorter than {baseline}{describe_scope(best['speedup_allocations'])}."
    if best["speedup_high"] < 1:
        return f"{start}: longer than {baseline}{describe_scope(best['speedup_allocations'])}."
    return f"{start}, which {counted(best['pairs'], 'round')} cannot tell apart from {baseline}."


def crash_trials(trials: pd.DataFrame) -> alt.LayerChart:
    """From `analysis.resilience.recoveries`, with a `label` each. The points are counted together."""
    named = trials.assign(line=trials["condition"].fillna("unplanned"), column=trials["label"])
    cells = named.groupby(["line", "column"])[["identical", "failed"]].sum().reset_index()
    ran = cells["identical"] + cells["failed"]
    cells["note"] = (cells["identical"].astype("str") + " of " + ran.astype("str")).mask(ran == 0, "unavailable")
    outcomes = {"all ended identical": BETTER, "some did not": WORSE, "unavailable": EMPTY}
    good, bad, absent = outcomes
    cells["outcome"] = pd.Series(good, index=cells.index).mask(cells["failed"] > 0, bad).mask(ran == 0, absent)
    scale = alt.Scale(domain=list(outcomes), range=list(outcomes.values()))
    colour = alt.Color("outcome:N", scale=scale, legend=alt.Legend(title=None, orient="bottom"))
    return matrix(cells, sorted(cells["column"].unique()), ("", "Fault"), colour, room=90)


def crash_headline(trials: pd.DataFrame) -> str:
    identical, failed = trials["identical"].sum(), trials["failed"].sum()
    return f"{identical:,} of {counted(identical + failed, 'crash trial')} ended bit for bit as an uninterrupted run."


def waste(curve: pd.DataFrame, optima: Sequence[Mapping[str, Any]]) -> alt.LayerChart:
    """`curve` has `interval_seconds` and `waste`, as each of the optima does."""
    best = pd.DataFrame(optima)[["model", "interval_seconds", "waste"]]
    best["model"] = best["model"].map(_MODELS)
    unit, length = ("min", 60) if best["interval_seconds"].max() >= 120 else ("s", 1)

    def plotted_in_units(frame: pd.DataFrame) -> alt.Chart:
        x = alt.X("interval:Q", title=f"Computation between two checkpoints ({unit}), log scale")
        rows = frame.assign(interval=frame["interval_seconds"] / length, percent=100 * frame["waste"])
        told = [alt.Tooltip("interval:Q", title=f"interval ({unit})", format=".3g")]
        return alt.Chart(rows).encode(
            x=x.scale(type="log", nice=False).axis(format=",~g"),
            y=alt.Y("percent:Q", title="Expected waste (% of wall time)"),
            tooltip=[*told, alt.Tooltip("percent:Q", title="waste (%)", format=".3g")],
        )

    shape = alt.Shape("model:N", sort=list(best["model"]), legend=alt.Legend(title=None, orient="top"))
    marks = plotted_in_units(best).mark_point(size=160, strokeWidth=2, opacity=1, color="#0072B2").encode(shape=shape)
    return alt.LayerChart(layer=[plotted_in_units(curve).mark_line(color=INK), marks], height=320)


def interval_headline(optima: Sequence[Mapping[str, Any]], mtbf: float) -> str:
    daly = next(row for row in optima if row["model"] == "daly")
    shown = interval_numbers([daly]).iloc[0]
    return (
        f"With a failure every {format_seconds(mtbf)}, checkpoint after every {shown['Interval']} of computation, "
        f"and expect to waste {shown['Waste']} of the time."
    )


def interval_numbers(optima: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    def span(row: Mapping[str, Any]) -> str:
        low, high = row["interval_low"], row["interval_high"]
        ends = "" if low is None else f" [{format_seconds(low)}, {format_seconds(high)}]"
        return format_seconds(row["interval_seconds"]) + ends

    rows = pd.DataFrame(optima)
    shares = Quantity("", "waste", unit=0.01).of(rows).to_numpy()
    return pd.DataFrame(
        {
            "Model": rows["model"].map(_MODELS),
            "Interval": [span(row) for row in optima],
            "Waste": [with_interval(share, " %") for share in shares],
            "Mind": rows["regime"],
        }
    )
