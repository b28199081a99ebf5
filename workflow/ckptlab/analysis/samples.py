"""Sorts the measurement table into samples: the rounds of one method in one case."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ckptlab.analysis.allocations import compute_unit_moments, number_allocations
from ckptlab.analysis.cache_states import classify_cache_states, combine_cached_fractions
from ckptlab.analysis.effective_settings import describe_ineffective_settings
from ckptlab.analysis.groups import CASE, CONTEXT, METHOD, group_numbers
from ckptlab.analysis.intervals import Numbers, numbers

Timing = Literal["durable", "close"]

KEYS = [*CASE, *METHOD, "series"]
# Failed rows may lack these, so they describe a sample but do not identify it.
NAMES = ["study", "filesystem", "mesh"]
SIZES = ["mu", "ranks_r", "ranks_theta", "ranks", "nodes", "bytes", "files", "index_files"]
CAVEATS = ["oversubscribed", "emulated"]


class Samples(NamedTuple):
    described: pd.DataFrame
    """A row a sample, indexed by its number: its keys, sizes, caveats, counts and the log moments of `cost`."""
    timings: pd.DataFrame
    """A row a usable measurement: `sample`, `allocation`, `round`, `seconds`, `cost` and its `log`.

    `cost` is the time for the sample's `cost_bytes`. It equals `seconds`, unless the sample `is_rate`: its rows lack
    a size or differ in size, so `cost` is the inverse of the bandwidth and `cost_bytes` is 1.
    """


def transfers(table: pd.DataFrame) -> pd.DataFrame:
    """Without the rows that describe a whole time loop, or a load."""
    return table[~table["operation"].isin(["simulation", "recovery"]) & (table["role"] != "load")]


def collect(table: pd.DataFrame, timing: Timing) -> Samples:
    # A load's bytes differ from round to round, so its seconds are no sample of anything.
    is_timing = table["metric"].isna() & (table["role"] != "load")
    rows = table if is_timing.all() else table[is_timing]
    rows = rows.reset_index(drop=True)
    rows = rows.assign(point=point_labels(rows))
    sample = group_numbers(rows, KEYS)

    seconds = rows["seconds"]
    if timing == "close":
        seconds = seconds.where(rows["operation"] == "read", rows["close_seconds"])
    is_ok = rows["status"] == "ok"
    seconds = _keep_positive(seconds.where(is_ok))
    sizes = _keep_positive(rows["bytes"].astype("float64").where(is_ok))
    # An imported bandwidth says nothing about the time until close.
    has_bandwidth = is_ok & sizes.isna() & ((rows["operation"] == "read") | (timing != "close"))
    stated_bandwidth = _keep_positive(rows["bandwidth_bytes_per_s"].where(has_bandwidth))
    size_varies = sizes.groupby(sample).max() > sizes.groupby(sample).min()
    is_rate = size_varies | stated_bandwidth.notna().groupby(sample).any()
    cost = seconds.mask(is_rate.to_numpy()[sample], (seconds / sizes).fillna(1 / stated_bandwidth))
    usable = cost.notna()
    timings = rows[["round"]].assign(sample=sample, allocation=number_allocations(rows), seconds=seconds, cost=cost)
    timings = timings[usable].assign(log=lambda used: np.log(used["cost"]))

    described = _describe(rows, sample, usable).assign(is_rate=is_rate)
    described["bytes"] = described["bytes"].mask(size_varies)
    described["cost_bytes"] = described["bytes"].astype("float64").mask(is_rate, 1)
    moments = compute_unit_moments(timings["log"], timings["sample"], timings["allocation"], described.index)
    described.insert(list(described).index("rounds") + 1, "allocations", moments.pop("allocations"))
    described = described.join(moments)
    described["case"] = group_numbers(described, CASE)
    order = [*CONTEXT, "ranks", "bytes", "point", "method"]
    return Samples(described.sort_values(order), timings)


def _keep_positive(values: pd.Series[float]) -> pd.Series[float]:
    return values.where((values > 0) & np.isfinite(values))


def compute_paired_moments(samples: Samples, partners: pd.Series[int]) -> pd.DataFrame:
    """Unit moments of the log of the partner's cost over each sample's own, from the `pairs` of shared rounds."""
    keys = ["allocation", "round"]
    # A repeated round counts once. The rows of an allocation that have no round number form one round.
    by_round = samples.timings.fillna({"round": 0}).groupby(["sample", *keys], sort=False)["log"].mean().reset_index()
    pairs = by_round.assign(partner=by_round["sample"].map(partners)).merge(
        by_round.rename(columns={"sample": "partner", "log": "partner_log"}), on=["partner", *keys]
    )
    logs = pairs["partner_log"] - pairs["log"]
    moments = compute_unit_moments(logs, pairs["sample"], pairs["allocation"], partners.index)
    return moments.assign(pairs=pairs.groupby("sample").size().reindex(partners.index, fill_value=0))


def compute_size_ratio(rows: pd.DataFrame, partners: pd.DataFrame) -> Numbers:
    """The factor that turns the partner's cost over a row's into a speed-up. NaN for a bandwidth against a duration."""
    ratio = numbers(rows["cost_bytes"]) / numbers(partners["cost_bytes"])
    are_durations = (numbers(rows["is_rate"]) == 0) & (numbers(partners["is_rate"]) == 0)
    return np.where(np.isnan(ratio) & are_durations, 1.0, ratio)


def point_labels(rows: pd.DataFrame) -> pd.Series[str]:
    """Another tool's rows may name no point. Their sizes stay apart, unless the size varies within a series."""
    unnamed = rows.loc[rows["point"].isna(), ["ranks", "nodes", "bytes", "series"]]
    if unnamed.empty:
        return rows["point"]
    size_varies = unnamed.groupby("series")["bytes"].transform("nunique") > 1
    sizes = unnamed.drop(columns="series").assign(bytes=unnamed["bytes"].mask(size_varies))
    texts = sizes.astype("str").fillna("?")
    labels = texts["ranks"] + " ranks, " + texts["nodes"] + " nodes, " + texts["bytes"] + " bytes"
    return rows["point"].fillna(labels.mask(sizes.isna().all(axis="columns"), "unspecified size"))


def _describe(rows: pd.DataFrame, sample: pd.Series[int], usable: pd.Series[bool]) -> pd.DataFrame:
    def first_known(column: pd.Series[str]) -> pd.Series[str]:
        firsts = sample[column.notna()].drop_duplicates()
        return column[firsts.index].set_axis(firsts.to_numpy())

    firsts = sample.drop_duplicates()
    described = rows.loc[firsts.index, KEYS].set_axis(firsts.to_numpy())
    for name in NAMES:
        described[name] = first_known(rows[name])
    described["time"] = rows["time"].groupby(sample).min()
    described["last_time"] = rows["time"].groupby(sample).max()
    described = described.join(rows[SIZES + CAVEATS].groupby(sample).max())

    described["rounds"] = usable.groupby(sample).sum()
    for status in ("failed", "unavailable"):
        described[status] = (rows["status"] == status).groupby(sample).sum()
    reasons = rows["reason"].mask(rows["status"] == "ok", "no such time was recorded")
    described["reason"] = first_known(reasons.mask(usable))

    described["cached_fraction"] = combine_cached_fractions(rows["cached_fraction"], usable, sample)
    is_read = (described["operation"] == "read") & (described["rounds"] > 0)
    described["cache_state"] = classify_cache_states(described["cached_fraction"], is_read)
    effective = first_known(rows["effective_settings"].where(usable))
    described["ineffective_settings"] = describe_ineffective_settings(described.assign(effective_settings=effective))
    return described
