"""The method with the lowest mean time in each case, and whether the measurements can tell it from the others."""

import numpy as np
import pandas as pd

from ckptlab.analysis.allocations import jackknife_mean_ratio
from ckptlab.analysis.cache_states import classify_cache_states, combine_cached_fractions
from ckptlab.analysis.effective_settings import describe_ineffective_settings, merge_equivalent_variants
from ckptlab.analysis.groups import CASE, CONDITIONS, METHOD, PLACE, first_match, rows_at
from ckptlab.analysis.history import detect_period_mismatch
from ckptlab.analysis.intervals import ERROR_RATE, geometric_mean, numbers
from ckptlab.analysis.samples import CAVEATS, Timing, collect, compute_paired_moments, compute_size_ratio, point_labels
from ckptlab.analysis.summary import HEAVY_TAIL_FACTOR, estimates, finished

# A measured point decides for ranks and sizes that differ from its own by at most this factor.
MAX_EXTRAPOLATION_FACTOR = 2


def advise(table: pd.DataFrame, timing: Timing = "durable") -> pd.DataFrame:
    """A row a run, place, configuration, point and operation: the summary of the leading method, and its lead.

    Checkpoint times add up, so the leader has the lowest arithmetic mean, and `speedup` is the mean of `runner_up`
    over its own. The leader was picked after the fact, so this interval and those behind `tied_with` are widened
    to `confidence`. `decided` means that it beat every other measured method, over the same period and in more than
    one allocation, that it never failed, and that no read was warm. `not_measured` lists the methods with no ok round,
    and `heavy_tailed` those with a heavy tail. Variants with equal effective settings are one method; `variants` lists
    the leader's.
    """
    table = table.reset_index(drop=True)
    table = merge_equivalent_variants(table.assign(point=point_labels(table)))
    samples = collect(table, timing)
    summary = _rank_methods(estimates(samples))
    case, measured = summary["case"], summary["rounds"] > 0
    partners = first_match(summary, summary[measured], ["case"])
    is_rival = measured & (partners != partners.index)

    # Bonferroni. With two-sided tests it bounds a false lone winner among k equals by k / (2k - 2) x 5 %.
    error_rate = ERROR_RATE / np.maximum(numbers(is_rival.groupby(case).transform("sum")), 1)
    ratios, allocation_counts = jackknife_mean_ratio(samples.timings, partners.where(is_rival, -1))
    leaders = rows_at(summary, partners)
    lead = geometric_mean(ratios, error_rate).times(compute_size_ratio(leaders, summary))
    rivals = summary[["case", "method"]].assign(
        **lead.columns("speedup"),
        speedup_allocations=pd.Series(allocation_counts, index=summary.index).astype("Int64"),
        confidence=1 - error_rate,
        pairs=compute_paired_moments(samples, partners)["pairs"].astype("Int64"),
    )[is_rival]

    advice = summary.drop_duplicates("case")
    runner_up = rows_at(rivals, first_match(advice, rivals, ["case"]))
    advice = advice.join(runner_up.drop(columns="case").rename(columns={"method": "runner_up"}))
    advice["tied_with"] = _listed(rivals[~(rivals["speedup_low"] > 1)], advice["case"])
    advice["not_measured"] = _listed(summary[~measured], advice["case"])
    advice["heavy_tailed"] = _listed(summary[summary["max_over_median"] > HEAVY_TAIL_FACTOR], advice["case"])
    advice.loc[advice["rounds"] == 0, [*METHOD, "series", "files"]] = None

    # The verdict rests on every method of the case, so a caveat on any of them applies.
    worst = [*CAVEATS, "max_over_median"]
    advice[worst] = summary[worst].groupby(case).transform("max").loc[advice.index]
    advice["speedup_allocations"] = advice["case"].map(rivals.groupby("case")["speedup_allocations"].min())
    advice["cached_fraction"] = advice["case"].map(combine_cached_fractions(summary["cached_fraction"], measured, case))
    advice["cache_state"] = classify_cache_states(advice["cached_fraction"], advice["cache_state"].notna())
    advice["has_period_mismatch"] = advice["case"].isin(case[is_rival & detect_period_mismatch(summary, leaders)])
    advice["decided"] = (
        (numbers(advice["speedup_allocations"]) > 1)
        & (advice["tied_with"] == "")
        & (advice["failed"] == 0)
        & (advice["cache_state"] != "warm")
        & ~advice["has_period_mismatch"]
    )
    advice["variants"] = _list_variants(table, advice)
    advice["ineffective_settings"] = _list_ineffective_settings(table, advice)
    return finished(advice.loc[samples.described.index.intersection(advice.index, sort=False)])


def _rank_methods(summary: pd.DataFrame) -> pd.DataFrame:
    """Sorts each case's measured methods by mean time: per byte, if all of them have a size or a bandwidth."""
    is_unmeasured = summary["rounds"] == 0
    per_byte = summary["mean_cost"] / summary["cost_bytes"]
    has_sizes = (per_byte.notna() | is_unmeasured).groupby(summary["case"]).transform("all")
    keys = summary[["case"]].assign(
        is_unmeasured=is_unmeasured, mean=per_byte.where(has_sizes, summary["mean_seconds"]), method=summary["method"]
    )
    return summary.loc[keys.sort_values(["case", "is_unmeasured", "mean", "method"]).index]


def _list_variants(table: pd.DataFrame, advice: pd.DataFrame) -> pd.Series[str]:
    """The labels under which each leader was requested."""
    variants = table[[*CASE, "method", "requested_method"]].drop_duplicates().sort_values("requested_method")
    leaders = first_match(variants, advice, [*CASE, "method"])
    return _listed(pd.DataFrame({"case": leaders, "method": variants["requested_method"]}), advice.index.to_series())


def _list_ineffective_settings(table: pd.DataFrame, advice: pd.DataFrame) -> pd.Series[str]:
    """What did not take effect as requested, for any method of each case."""
    rows = table.loc[table["status"] == "ok", [*CASE, "requested_settings", "effective_settings"]]
    rows = rows.drop_duplicates([*CASE, "requested_settings"]).rename(columns={"requested_settings": "settings"})
    phrases = rows.assign(method=describe_ineffective_settings(rows).astype(object).str.split("; ")).dropna(
        subset="method"
    )
    phrases = phrases.assign(case=first_match(phrases, advice, CASE))[["case", "method"]].explode("method")
    listed = _listed(phrases.drop_duplicates().sort_values("method"), advice.index.to_series())
    return listed.where(listed != "")


def mark_extrapolation(advice: pd.DataFrame, ranks: int | None, size: int | None) -> pd.DataFrame:
    """Adds `extrapolation_factor`, the larger ratio between a row's point and `ranks` or `size`.

    Above MAX_EXTRAPOLATION_FACTOR the row `is_extrapolated`, and is not `decided`.
    """
    factor = np.ones(len(advice))
    for column, requested in (("ranks", ranks), ("bytes", size)):
        if requested is not None:
            ratio = numbers(advice[column]) / requested
            factor = np.maximum(factor, np.maximum(ratio, 1 / ratio))
    is_extrapolated = factor > MAX_EXTRAPOLATION_FACTOR
    return advice.assign(
        extrapolation_factor=factor, is_extrapolated=is_extrapolated, decided=advice["decided"] & ~is_extrapolated
    )


def nearest(advice: pd.DataFrame, ranks: int | None, size: int | None) -> pd.DataFrame:
    """At each place, the rows whose point is nearest, by ratio, to these ranks and bytes."""
    distance = pd.Series(0.0, index=advice.index)
    for column, wanted in (("ranks", ranks), ("bytes", size)):
        if wanted is not None:
            distance += np.abs(np.log(numbers(advice[column]) / wanted))
    return advice[distance == distance.groupby([advice[key] for key in PLACE], dropna=False).transform("min")]


def confirmed(advice: pd.DataFrame, fresh: pd.DataFrame, timing: Timing = "durable") -> pd.DataFrame:
    """Adds what fresh rounds say. Their column `confirms` names the run whose advice they test.

    Only the fresh rounds count: the earlier ones chose the winner, so they flatter it.
    """
    tested = fresh.drop_duplicates("run").set_index("run")["confirms"]
    again = advise(fresh, timing)
    again["run"] = again["run"].map(tested)
    shown = ["method", "runner_up", "speedup", "speedup_low", "speedup_high", "speedup_allocations", "decided"]
    found = rows_at(again[shown], first_match(advice, again, ["run", *PLACE, *CONDITIONS, "operation", "point"]))
    decided = found.pop("decided").astype("boolean")
    is_near = ~advice.get("is_extrapolated", pd.Series(False, index=advice.index))
    return advice.join(found.add_prefix("fresh_")).assign(
        confirmed=(decided & (found["method"] == advice["method"]) & is_near).mask(decided.isna())
    )


def _listed(rows: pd.DataFrame, cases: pd.Series[int]) -> pd.Series[str]:
    """Each case's method names as one text, so that the result stays flat for CSV and JSON."""
    names = (rows["method"].fillna("?") + "; ").astype(object).groupby(rows["case"]).sum()
    return cases.map(names).astype("str").fillna("").str.removesuffix("; ")
