"""Speed-up over a baseline: the baseline's time divided by the row's, so that above 1 is faster."""

from typing import Literal

import numpy as np
import pandas as pd

from ckptlab.analysis.groups import CASE, METHOD, PLACE, first_match, rows_at
from ckptlab.analysis.history import detect_period_mismatch
from ckptlab.analysis.intervals import Estimate, Logs, geometric_mean, numbers, unpaired_ratio
from ckptlab.analysis.samples import Samples, Timing, collect, compute_paired_moments, compute_size_ratio
from ckptlab.analysis.summary import estimates, finished
from ckptlab.errors import UserError, suggestion

By = Literal["method", "partition", "scratch", "site", "run"]

PAPER_BASELINE = "sync"
# Two methods are paired if at least this fraction of the smaller sample's rounds has a partner.
MIN_PAIRED_FRACTION = 0.5

# What a row's counterpart may differ in, besides the compared column itself.
MAY_DIFFER = {
    "run": [],
    "partition": ["run"],
    "scratch": ["run"],
    "site": ["run", "partition", "scratch"],
}


def compare(
    table: pd.DataFrame, by: By = "method", baseline: str | None = None, timing: Timing = "durable"
) -> pd.DataFrame:
    """The summary plus `baseline`, `speedup`, `speedup_low`, `speedup_high`, `speedup_allocations` and `pairs`.

    Methods are paired by round; `pairs` is 0 where they share too few rounds, and the ratio is unpaired. Places and
    runs share no rounds, so there `pairs` is empty, and `baseline_run`, `baseline_site`, `baseline_partition` and
    `baseline_scratch` name the counterpart. A ratio with one of `speedup_allocations` holds only for that allocation.
    """
    samples = collect(table, timing)
    known = sorted(samples.described[by].dropna().unique())
    if baseline is not None and baseline not in known:
        raise UserError(f"The baseline '{baseline}' is no {by} in these results. {suggestion(baseline, known)}")
    if by == "method":
        return finished(_between_methods(samples, baseline))
    return finished(_across(estimates(samples), by, baseline))


def _between_methods(samples: Samples, baseline: str | None) -> pd.DataFrame:
    summary = estimates(samples)
    measured = summary.loc[summary["rounds"] > 0, ["case", "method"]]
    if baseline is None:
        candidates = pd.concat([measured[measured["method"] == PAPER_BASELINE], measured.sort_values("method")])
    else:
        candidates = measured[measured["method"] == baseline]
    partners = first_match(summary, candidates, ["case"])
    counterparts = rows_at(summary, partners)
    paired = compute_paired_moments(samples, partners)
    is_paired = paired["pairs"] >= MIN_PAIRED_FRACTION * np.minimum(summary["rounds"], counterparts["rounds"])
    unpaired = unpaired_ratio(Logs.of(counterparts), Logs.of(summary))
    speedup = Estimate(*np.where(is_paired, geometric_mean(Logs.of(paired)), unpaired))
    speedup = speedup.times(compute_size_ratio(summary, counterparts))
    return summary.assign(
        baseline=counterparts["method"] if baseline is None else baseline,
        **speedup.one_where(partners == partners.index).columns("speedup"),
        speedup_allocations=count_ratio_allocations(summary, counterparts).mask(is_paired, paired["allocations"]),
        has_period_mismatch=detect_period_mismatch(summary, counterparts) & ~is_paired,
        pairs=paired["pairs"].where(is_paired, 0).astype("Int64"),
    )


def count_ratio_allocations(rows: pd.DataFrame, counterparts: pd.DataFrame) -> pd.Series[int]:
    """The allocation count of the side that has fewer, for an unpaired ratio."""
    counts = np.minimum(numbers(rows["allocations"]), numbers(counterparts["allocations"]))
    return pd.Series(counts, index=rows.index).astype("Int64")


def _across(summary: pd.DataFrame, by: By, baseline: str | None) -> pd.DataFrame:
    measured = summary[summary["rounds"] > 0]
    if baseline is None:
        names = measured.sort_values(["time", "run"] if by == "run" else [by])[by].dropna()
        baseline = next(iter(names), None)
    newest_first = measured[measured[by] == baseline].sort_values(["time", "run"], ascending=False)

    # Of several counterparts, take the one that differs least, and then the newest.
    keys = [key for key in [*CASE, *METHOD] if key != by]
    partners = first_match(summary, newest_first, keys)
    for free in MAY_DIFFER[by]:
        keys.remove(free)
        partners = partners.where(partners >= 0, first_match(summary, newest_first, keys))

    counterparts = rows_at(summary, partners)
    speedup = unpaired_ratio(Logs.of(counterparts), Logs.of(summary)).times(compute_size_ratio(summary, counterparts))
    return summary.assign(
        baseline=pd.Series(baseline, index=summary.index, dtype="str"),
        **speedup.one_where(partners == partners.index).columns("speedup"),
        speedup_allocations=count_ratio_allocations(summary, counterparts),
        has_period_mismatch=detect_period_mismatch(summary, counterparts),
        pairs=pd.Series(pd.NA, index=summary.index, dtype="Int64"),
        **{f"baseline_{column}": counterparts[column] for column in ["run", *PLACE]},
    )
