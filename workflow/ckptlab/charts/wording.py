"""The plain text that goes with the charts. It holds names from results: escape it before use as markup."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.history import is_pooled_run
from ckptlab.analysis.summary import HEAVY_TAIL_FACTOR
from ckptlab.charts.durability import list_durability_caveats
from ckptlab.units import GIB, counted, format_bytes

type Row = "pd.Series[Any]"

SINGLE_ALLOCATION_CAVEAT = (
    "A figure from one allocation holds only for that allocation, and decides nothing about the cluster."
)


def describe_scope(allocation_count: int) -> str:
    """The clause that limits a finding to its only allocation, or nothing."""
    return ", in this one allocation" if allocation_count == 1 else ""


def with_interval(estimate: Iterable[float], unit: str = "") -> str:
    value, low, high = estimate
    if np.isnan(value):
        return ""
    interval = "" if np.isnan(low) or low == high else f" [{figure(low)}, {figure(high)}]"
    return f"{figure(value)}{unit}{interval}"


def point_heading(row: Row) -> str:
    """The size that the point stands for, then its label."""
    size: list[str] = []
    if pd.notna(row["ranks"]):
        size.append(counted(row["ranks"], "rank"))
    if pd.notna(row["bytes"]):
        size.append(format_bytes(row["bytes"]))
    # A weak or strong sweep has one mesh, which its title names.
    in_title = row.get("kind") in ("weak", "strong")
    label = row["point"].removesuffix(f", {row['mesh']}") if in_title else row["point"]
    size = [part for part in size if not str(label).startswith(part)]
    return f"{', '.join(size)} · {label}" if size else str(label)


def at_point(row: Row) -> str:
    ranks: str = counted(row["ranks"], "rank") if pd.notna(row["ranks"]) else "one point"
    return f"At {row['point']}" if str(row["point"]).startswith(ranks) else f"At {ranks} ({row['point']})"


def largest(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the point with the most ranks, and then the most bytes."""
    ordered = rows.sort_values(["ranks", "bytes"], na_position="first")
    return rows[rows["point"].isin(ordered["point"].tail(1))]


def headline(advice: pd.DataFrame) -> str:
    """One sentence on the largest point, from `analysis.advice` for one run, place and operation."""
    measured = advice[advice["rounds"] > 0]
    if measured.empty:
        return "No measurement here gave a time."
    best = largest(measured).iloc[-1]
    rate = with_interval(best[["bandwidth_bytes_per_s", "bandwidth_low", "bandwidth_high"]] / GIB, " GiB/s")
    rate = rate or with_interval(best[["seconds", "seconds_low", "seconds_high"]], " s")
    rounds = counted(best["rounds"], "round")

    if pd.isna(best["runner_up"]):
        claim = f"only {best['method']} gave a time: {rate} over {rounds}"
    elif best["tied_with"]:
        rivals = some_of(best["tied_with"].split("; "))
        claim = f"{best['method']} reached {rate}, but {rounds} cannot tell it apart from {rivals}"
    else:
        lead = with_interval(best[["speedup", "speedup_low", "speedup_high"]], "x")
        claim = f"{best['method']} is fastest at {rate}: {lead} as fast as {best['runner_up']}, the runner-up"
        claim += describe_scope(best["speedup_allocations"])
    failures = f" It failed in {counted(best['failed'], 'round')}." if best["failed"] else ""
    tail = f" Rare slow rounds count against {some_of(best['heavy_tailed'].split('; '))}." * bool(best["heavy_tailed"])
    return f"{at_point(best)}, {claim}.{failures}{tail}"


def place_of(rows: pd.DataFrame) -> str:
    place = rows[[*PLACE, "filesystem"]].bfill().iloc[0].fillna("unknown")
    return "Site {site}, partition {partition}, scratch {scratch} ({filesystem}).".format_map(dict(place))


def some_of(names: Sequence[str], most: int = 4) -> str:
    return (
        ", ".join(names) if len(names) <= most else f"{', '.join(names[: most - 1])} and {len(names) - most + 1} more"
    )


def timing_caveats(timing: str) -> list[str]:
    return ["These times end when close returned, so the data may still have been in a cache."] * (timing == "close")


def caveats(summary: pd.DataFrame) -> list[str]:
    """What a reader must know before quoting these rows."""

    def points(affected: pd.Series[bool]) -> str:
        names = summary.loc[affected, "point"].unique()
        return "every point" if len(names) == summary["point"].nunique() else "; ".join(names)

    origins = summary["origin"].dropna().unique()
    notes = [f"These values are {origin}, not measured by ckptlab." for origin in origins if origin != "measured"]
    notes += list_durability_caveats(summary["filesystem"].dropna().unique())
    notes += [f"The figures pool all runs in the {run}." for run in summary["run"].unique() if is_pooled_run(run)]
    if (crowded := summary["oversubscribed"].fillna(False)).any():
        notes.append(f"Oversubscribed (more ranks than cores) at {points(crowded)}.")
    if (emulated := summary["emulated"].fillna(False)).any():
        notes.append(f"Emulated nodes at {points(emulated)}.")
    if (warm := summary["cache_state"] == "warm").any():
        share = 100 * summary.loc[warm, "cached_fraction"].max()
        notes.append(f"Reads were not cold at {points(warm)}: up to {share:.0f} % was still in the cache.")
    if (unknown := summary["cache_state"] == "unknown").any():
        notes.append(f"The cache state of reads is unknown at {points(unknown)}: they may have come from a cache.")
    if (mismatched := summary.get("has_period_mismatch")) is not None and mismatched.any():
        notes.append(
            f"The two sides of a ratio were measured in different periods at {points(mismatched)}, so it also holds "
            "any change of the system. Narrow the window to a period that both cover."
        )
    if (summary.filter(like="allocations") == 1).any(axis=None):
        notes.append(SINGLE_ALLOCATION_CAVEAT)
    for status, verb in (("failed", "failed"), ("unavailable", "was unavailable")):
        for method, rows in summary[summary[status] > 0].groupby("method", dropna=False):
            reason = next(iter(rows["reason"].dropna()), "no reason recorded")
            # One round gives a row for each operation.
            rounds = rows.groupby(["point", "operation"])[status].sum().groupby("point").max()
            extent = f"{counted(rounds.sum(), 'round')} at {counted(len(rounds), 'point')}"
            notes.append(f"{method} {verb} in {extent}: {reason}")
    return notes + list_ineffective_settings(summary) + _list_heavy_tails(summary)


def list_ineffective_settings(summary: pd.DataFrame) -> list[str]:
    # A row of advice stands for all the methods of its case.
    notes = []
    for text, rows in summary.groupby("ineffective_settings"):
        subject = "" if "variants" in summary else f" for {some_of(list(rows['method'].fillna('?').unique()))}"
        notes.append(f"Settings did not take effect as requested{subject}: {text}.")
    return notes


def _list_heavy_tails(summary: pd.DataFrame) -> list[str]:
    if (rows := summary[summary["max_over_median"] > HEAVY_TAIL_FACTOR]).empty:
        return []
    names = rows["heavy_tailed"].str.split("; ").explode() if "heavy_tailed" in rows else rows["method"].fillna("?")
    factor = figure(rows["max_over_median"].max())
    return [f"Heavy tail: single rounds of {some_of(list(names.unique()))} took up to {factor} times their median."]


def figure(number: float) -> str:
    """Three significant figures, with trailing zeros and no exponent."""
    if not 1e-6 < abs(number) < 1e6:
        return f"{number:.3g}"
    decimals = 2 - int(np.floor(np.log10(abs(float(f"{number:.3g}")))))
    return f"{number:.{max(decimals, 0)}f}"
