"""What checkpoints cost a time loop in each mode, and how crash trials ended."""

import pandas as pd

from ckptlab.analysis.allocations import compute_log_moments, compute_unit_moments, number_allocations
from ckptlab.analysis.cache_states import classify_cache_states, combine_cached_fractions
from ckptlab.analysis.groups import PLACE, group_numbers
from ckptlab.analysis.interference import quiet
from ckptlab.analysis.intervals import Logs, arithmetic_mean, estimate_duration, geometric_mean

_LOOP = ["run", *PLACE, "origin", "options", "point"]
_VARIANT = [*_LOOP, "method", "mode"]
# Each figure's row, by operation or metric, and its column there.
_FIGURES = {
    "stall_seconds": ("write", "stall_seconds"),
    "copy_seconds": ("write", "copy_seconds"),
    "wait_seconds": ("write", "wait_seconds"),
    "durable_seconds": ("write", "seconds"),
    "final_stall_seconds": ("final_write", "stall_seconds"),
    "restart_seconds": ("read", "seconds"),
    "loop_seconds": ("simulation", "seconds"),
    **{name: (name, "value") for name in ("compute_slowdown", "peak_memory", "extra_memory", "memcpy_seconds")},
}


def modes(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each method and mode at each point, with geometric means and their intervals.

    `lost_seconds` is the loop's time less that of the mode `none` in the same round. It can be negative, so
    its mean is arithmetic.
    """
    table = quiet(table)
    is_loop = (table["operation"] == "simulation") & table["metric"].isna()
    rows = table[table["run"].isin(table.loc[is_loop, "run"]) & table["condition"].isna()]
    rows = rows.assign(variant=group_numbers(rows, _VARIANT), kind=rows["metric"].fillna(rows["operation"]))
    rows["allocation"] = number_allocations(rows)
    loops = rows[rows["kind"] == "simulation"]
    by_variant, ok = loops.groupby("variant"), rows[rows["status"] == "ok"]
    result = by_variant[[*_VARIANT, "ranks", "nodes"]].first().join(by_variant[["oversubscribed", "emulated"]].max())
    for status, name in (("ok", "rounds"), ("failed", "failed"), ("unavailable", "unavailable")):
        result[name] = (loops["status"] == status).groupby(loops["variant"]).sum()
    result["allocations"] = loops["allocation"].where(loops["status"] == "ok").groupby(loops["variant"]).nunique()

    for name, (kind, column) in _FIGURES.items():
        found = ok[ok["kind"] == kind]
        logs = Logs.of(compute_log_moments(found[column], found["variant"], found["allocation"], result.index))
        estimate = estimate_duration(logs) if name.endswith("_seconds") else geometric_mean(logs)
        result = result.assign(**estimate.columns(name))
    cached = combine_cached_fractions(ok["cached_fraction"], ok["kind"] == "read", ok["variant"]).reindex(result.index)
    result["restart_cache_state"] = classify_cache_states(cached, result["restart_seconds"].notna())

    timed = ok[ok["kind"] == "simulation"]
    bare = timed.loc[timed["mode"] == "none", [*_LOOP, "round", "seconds"]]
    pairs = timed[timed["mode"] != "none"].merge(bare, on=[*_LOOP, "round"], suffixes=("", "_bare"))
    lost = compute_unit_moments(
        pairs["seconds"] - pairs["seconds_bare"], pairs["variant"], pairs["allocation"], result.index
    )
    result = result.assign(**arithmetic_mean(Logs.of(lost)).columns("lost_seconds"))
    return result.sort_values(["run", *PLACE, "ranks", "point", "mode", "method"], ignore_index=True)


def recoveries(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each fault, method and mode: how many trials ended bit for bit as an uninterrupted run."""
    rows = table[table["operation"] == "recovery"]
    counts = {status: rows["status"] == status for status in ("ok", "failed", "unavailable")}
    grouped = rows.assign(**counts).groupby([*_LOOP, "condition", "method", "mode"], dropna=False)
    result = grouped[list(counts)].sum().join(grouped["reason"].first())
    return result.rename(columns={"ok": "identical"}).reset_index()
