"""What the portal adds to the interference charts: single rounds, the numbers, and the adaptive schedule."""

import altair as alt
import pandas as pd

from ckptlab.charts.estimates import Quantity
from ckptlab.charts.interference_wording import slowdown_text
from ckptlab.charts.style import sample_dots
from ckptlab.charts.wording import describe_scope, with_interval
from ckptlab.units import GIB, counted


def with_rounds(stacked: alt.LayerChart, rounds: pd.DataFrame) -> alt.LayerChart:
    """Adds a dot for each round of the checkpoint under a load, from `analysis.rounds`."""
    rows = rounds[["load", "round"]].assign(together=rounds["bandwidth_bytes_per_s"] / GIB).dropna()
    dots = sample_dots(alt.Chart(rows), size=30)
    told = [alt.Tooltip("round:Q"), alt.Tooltip("together:Q", title="checkpoint (GiB/s)", format=".3g")]
    return stacked.add_layers(dots.encode(x=stacked.layer[0].encoding.x, y="together:Q", tooltip=told))


def slowdown_numbers(slowdowns: pd.DataFrame) -> pd.DataFrame:
    quantities = [
        Quantity("Alone (GiB/s)", "bandwidth_alone", unit=GIB),
        Quantity("Together (GiB/s)", "bandwidth_together", unit=GIB),
        Quantity("Load's slowdown (x)", "load_slowdown"),
        Quantity("Both over the faster alone (x)", "combined"),
        Quantity("Overlap (%)", "overlap", unit=0.01),
    ]
    shown = slowdowns[["load", "method"]].rename(columns=str.capitalize)
    shown["Slowdown (x)"] = [slowdown_text(dict(row)) for _, row in slowdowns.iterrows()]
    return shown.assign(
        **{each.title: each.shown(slowdowns) for each in quantities},
        Rounds=slowdowns["rounds"],
        Allocations=slowdowns["allocations"],
    )


def schedule_sentence(schedules: pd.DataFrame) -> str:
    """On one row of `analysis.schedules`: one with a significant gain if there is any, else a significant loss."""
    ranked = schedules.assign(is_gain=schedules["removed_low"] > 0, is_loss=schedules["removed_high"] < 0)
    row = ranked.sort_values(["is_gain", "is_loss"], ascending=False, kind="stable").iloc[0]
    name = f"Under '{row['load']}', {row['method']}" if schedules["load"].nunique() > 1 else row["method"]
    scope = describe_scope(row["allocations"])
    share = with_interval(100 * row[["removed", "removed_low", "removed_high"]].astype("float64"), " %")
    if row["removed_low"] > 0:
        risk = with_interval(row[["delay_seconds", "delay_seconds_low", "delay_seconds_high"]], " s")
        return f"{name} removes {share} of the stall that the load adds, for {risk} more time at risk{scope}."
    if row["removed_high"] < 0:
        return f"{name} stalls for longer than a fixed schedule{scope}."
    return f"{counted(row['rounds'], 'round')} cannot tell the stall of {row['method']} from a fixed schedule's."


def schedule_numbers(schedules: pd.DataFrame) -> pd.DataFrame:
    quantities = [
        Quantity("Quiet stall (s)", "quiet_stall"),
        Quantity("Fixed (s)", "fixed_stall"),
        Quantity("Adaptive (s)", "adaptive_stall"),
        Quantity("Extra stall removed (%)", "removed", unit=0.01),
        Quantity("Added time at risk (s)", "delay_seconds"),
    ]
    names = [name for name in ("partition", "scratch", "point", "mode") if schedules[name].nunique() > 1]
    shown = schedules[[*names, "load", "method"]].rename(columns=str.capitalize)
    return shown.assign(**{each.title: each.shown(schedules) for each in quantities}, Rounds=schedules["rounds"])
