"""What a checkpoint and a load do to each other. docs/interference.md defines each figure."""

import numpy as np
import pandas as pd

from ckptlab.analysis.allocations import compute_log_moments, compute_unit_moments, number_allocations
from ckptlab.analysis.cache_states import classify_cache_states, combine_cached_fractions
from ckptlab.analysis.groups import PLACE, group_numbers
from ckptlab.analysis.intervals import ERROR_RATE, Logs, estimate_duration, geometric_mean, numbers
from ckptlab.analysis.samples import Timing

SCENE = ["run", *PLACE, "origin", "options", "point"]
LOAD = ["load", "load_pattern", "load_nodes", "load_ranks"]
# Checkpoints that can be ranked against each other, and one of them.
_CONTEST = [*SCENE, "stream", "mode"]
_CHECKPOINT = [*_CONTEST, "method"]


def slowdowns(table: pd.DataFrame, timing: Timing = "durable") -> pd.DataFrame:
    """A row for each method and load at each point. Bandwidths are in bytes a second, and ratios paired by round.

    Where `censored` rounds timed out, `slowdown` is a lower bound, and has no `slowdown_high`.
    """
    rounds = _rounds(table, timing)
    pair = group_numbers(rounds, [*_CHECKPOINT, "load"])
    grouped = rounds.groupby(pair)
    result = grouped[[*_CHECKPOINT, *LOAD, "study", "ranks", "nodes", "bytes"]].first()
    rounds["together"] = rounds["bytes"].astype("float64") / rounds["time_taken"]
    rounds["alone"] = rounds["bytes"].astype("float64") / rounds["time_alone"]
    # An on-and-off load is measured alone while it is on, so it is compared while it is on.
    while_on = rounds["load_rate"] / rounds["overlap"]
    load_bytes, load_bytes_alone = (rounds[key].where(rounds["moves_data"]) for key in ("load_rate", "load_rate_alone"))
    samples = {
        "bandwidth_alone": rounds["alone"],
        "bandwidth_together": rounds["together"],
        "slowdown": rounds["time_taken"] / rounds["time_alone"],
        "load_bandwidth_alone": load_bytes_alone,
        "load_bandwidth_together": while_on.where(rounds["moves_data"]),
        "load_slowdown": rounds["load_rate_alone"] / while_on,
        "combined": (rounds["together"] + load_bytes) / np.maximum(rounds["alone"], load_bytes_alone),
    }
    result["overlap"] = rounds["overlap"].where(rounds["status"] == "ok").groupby(pair).mean()
    moments = {}
    for name, values in samples.items():
        moments[name] = compute_log_moments(values, pair, rounds["allocation"], result.index)
        logs = Logs.of(moments[name])
        is_bandwidth = "bandwidth" in name
        estimate = estimate_duration(logs._replace(mean=-logs.mean)).invert() if is_bandwidth else geometric_mean(logs)
        scale = numbers(result["overlap"]) if name == "load_bandwidth_together" else np.ones(len(result))
        result = result.assign(**estimate.times(scale).columns(name))
    result["rounds"] = samples["slowdown"].notna().groupby(pair).sum()
    result["allocations"] = moments["slowdown"]["allocations"]
    is_read = rounds["load_operation"] == "read"
    cached = pd.concat([rounds["load_cached_fraction"], rounds["load_cached_fraction_alone"]])
    fractions = combine_cached_fractions(cached, is_read.loc[cached.index], pair.loc[cached.index])
    result["load_cache_state"] = classify_cache_states(fractions, is_read.groupby(pair).any())
    result["censored"] = grouped["censored"].sum()
    result["failed"] = ((rounds["status"] == "failed") & ~rounds["censored"]).groupby(pair).sum()
    result["unavailable"] = (rounds["status"] == "unavailable").groupby(pair).sum()
    result["reason"] = grouped["reason"].first()
    result = result.join(grouped[["oversubscribed", "emulated"]].max())
    result.loc[result["censored"] > 0, ["slowdown_high", "bandwidth_together_low"]] = np.nan
    return result.sort_values([*_CONTEST, "load_pattern", "load_ranks", "load", "method"], ignore_index=True)


def harm(table: pd.DataFrame, timing: Timing = "durable") -> pd.DataFrame:
    """A row a load, the most harmful first: `slowdown` over all methods, from the rounds in which all have one.

    `is_significant` and `slowed_methods` say whether the load slows all methods together, and which single ones.
    Both allow for the number of tests at the point. `has_interval_above_one` does not.
    """
    rounds = _rounds(table, timing)
    rounds = rounds[rounds["status"] != "unavailable"]
    keys = [*_CONTEST, "load"]
    rounds = rounds.assign(log=np.log(rounds["time_taken"] / rounds["time_alone"]), group=group_numbers(rounds, keys))
    by_round = rounds.groupby(["group", "round"]).agg(allocation=("allocation", "max"))
    by_round = by_round.assign(log=rounds.groupby(["group", "round"])["log"].mean(skipna=False)).reset_index()
    grouped = rounds.groupby("group")
    result = grouped[[*_CONTEST, *LOAD]].first().assign(censored=grouped["censored"].sum())
    moments = compute_unit_moments(by_round["log"], by_round["group"], by_round["allocation"], result.index)
    result = result.assign(**geometric_mean(Logs.of(moments)).columns("slowdown"))
    result["rounds"] = by_round.groupby("group")["log"].count()
    result["allocations"] = moments["allocations"]
    result["is_significant"] = _test_slowdowns(result, moments)

    pair = group_numbers(rounds, ["group", "method"])
    methods = rounds.groupby(pair)[[*_CHECKPOINT, "group"]].first()
    moments = compute_unit_moments(rounds["log"], pair, rounds["allocation"], methods.index)
    slowed = methods[_test_slowdowns(methods, moments)].fillna({"method": "?"})
    result["slowed_methods"] = slowed.groupby("group")["method"].agg("; ".join).astype("str")
    is_above_one = pd.Series(geometric_mean(Logs.of(moments)).low > 1, index=methods.index)
    result["has_interval_above_one"] = is_above_one.groupby(methods["group"]).any()
    result.loc[result["censored"] > 0, "slowdown_high"] = np.nan
    return result.sort_values([*_CONTEST, "slowdown"], ascending=[True] * len(_CONTEST) + [False], ignore_index=True)


def _test_slowdowns(rows: pd.DataFrame, moments: pd.DataFrame) -> pd.Series[bool]:
    """Whether each row's slowdown is above 1, with Bonferroni's correction over the rows of its point."""
    point = group_numbers(rows, _CONTEST)
    error_rate = ERROR_RATE / numbers(point.groupby(point).transform("size"))
    return pd.Series(geometric_mean(Logs.of(moments), error_rate).low > 1, index=rows.index)


def rankings(table: pd.DataFrame, timing: Timing = "durable") -> pd.DataFrame:
    """A row a load: the methods from fastest to slowest, alone and under it, and whether that `ranking` changes.

    It has `changed` only if some method is surely ahead of another alone and surely behind it under the load;
    `overtaking` names those. That takes more than one allocation. An order that differs without that is `unclear`.
    """
    rounds = _rounds(table, timing)
    rounds = rounds[rounds["time_taken"].notna() & rounds["time_alone"].notna()]
    rounds = rounds.assign(
        group=group_numbers(rounds, [*_CONTEST, "load"]),
        alone=np.log(rounds["time_alone"]),
        together=np.log(rounds["time_taken"]),
    )
    result = rounds.groupby("group")[[*_CONTEST, *LOAD]].first()
    means = rounds.groupby(["group", "method"], as_index=False)[["alone", "together"]].mean()
    for condition in ("alone", "together"):
        result[f"order_{condition}"] = means.sort_values(condition).groupby("group")["method"].agg("; ".join)
    result["overtaking"] = _overtaking(
        rounds[["group", "allocation", "round", "method", "alone", "together", "censored"]]
    )
    result["ranking"] = np.select(
        [result["overtaking"].notna(), result["order_alone"] == result["order_together"]],
        ["changed", "same"],
        "unclear",
    )
    return result[means.groupby("group").size() > 1].sort_values([*_CONTEST, "load"], ignore_index=True)


def quiet(table: pd.DataFrame) -> pd.DataFrame:
    """The checkpoints that ran with no load beside them, as rows of any other study."""
    rows = table[table["load"].isna()]
    return rows.assign(
        condition=rows["condition"].where(rows["role"].isna()), role=rows["role"].where(rows["role"].isna())
    )


def busy(table: pd.DataFrame) -> pd.DataFrame:
    """Those that ran under a load. One that timed out is a failure, and counts with its lower bound as well."""
    rows = table[table["load"].notna() & (table["role"] == "checkpoint") & (table["load_pattern"] != "idle")]
    return pd.concat([rows, rows[rows["censored"].fillna(False)].assign(status="ok")], ignore_index=True)


def _rounds(table: pd.DataFrame, timing: Timing) -> pd.DataFrame:
    """A row for each checkpoint under a load, with what the same round measured alone, and of the load."""
    writes = table[(table["role"] == "checkpoint") & (table["operation"] == "write") & table["metric"].isna()]
    writes = writes.assign(
        censored=writes["censored"].fillna(False).astype(bool), allocation=number_allocations(writes)
    )
    seconds = writes["seconds" if timing == "durable" else "close_seconds"]
    # A time-out alone would make the slowdown an upper bound, so that round gives none.
    writes["time_taken"] = seconds.where((writes["status"] == "ok") | (writes["censored"] & writes["load"].notna()))
    alone = writes[writes["load"].isna()].assign(time_alone=lambda rows: rows["time_taken"])

    loads = table[(table["role"] == "load") & (table["status"] == "ok")]
    loads = loads.assign(load_rate=loads["bandwidth_bytes_per_s"].fillna(loads["value"]))
    beside = loads[loads["condition"] == "together"]
    beside = beside.assign(load_operation=beside["operation"], load_cached_fraction=beside["cached_fraction"])
    apart = loads[loads["condition"] == "alone"]
    apart = apart.assign(
        load_rate_alone=apart["load_rate"],
        moves_data=apart["metric"].isna(),
        load_cached_fraction_alone=apart["cached_fraction"],
    )

    rounds = writes[writes["load"].notna()]
    for others, keys, columns in (
        (alone, [*_CHECKPOINT, "round"], ["time_alone"]),
        (beside, [*_CHECKPOINT, "load", "round"], ["load_rate", "load_operation", "load_cached_fraction"]),
        (apart, [*SCENE, "load", "round"], ["load_rate_alone", "moves_data", "load_cached_fraction_alone"]),
    ):
        rounds = rounds.merge(others[keys + columns].drop_duplicates(keys), how="left", on=keys)
    return rounds.assign(moves_data=rounds["moves_data"].astype("boolean").fillna(False).astype(bool))


def _overtaking(rounds: pd.DataFrame) -> pd.Series[str]:
    pairs = rounds.merge(rounds, on=["group", "allocation", "round"], suffixes=("", "_other"))
    pairs = pairs[pairs["method"] != pairs["method_other"]]
    duel = group_numbers(pairs, ["group", "method", "method_other"])
    duels = pairs.groupby(duel).agg({"group": "first", "method": "first", "method_other": "first", "censored": "any"})
    # Bonferroni over the pairs of methods, each of which stands here twice.
    error_rate = 2 * ERROR_RATE / numbers(duels.groupby("group")["method"].transform("size"))
    alone, together = (
        compute_unit_moments(pairs[key] - pairs[f"{key}_other"], duel, pairs["allocation"], duels.index)
        for key in ("alone", "together")
    )
    is_behind = geometric_mean(Logs.of(alone), error_rate).low > 1
    is_ahead = geometric_mean(Logs.of(together), error_rate).high < 1
    found = duels[is_behind & is_ahead & (alone["allocations"] > 1) & ~duels["censored"].to_numpy(dtype=bool)]
    phrases: pd.Series[str] = found["method"] + " overtakes " + found["method_other"]
    return phrases.groupby(found["group"]).agg("; ".join).astype("str")
