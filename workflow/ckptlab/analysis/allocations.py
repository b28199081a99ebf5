"""Reduces rounds to independent units.

Rounds in one allocation share its nodes and its time, so the unit is the allocation. A group with a single
allocation has its rounds as units, and its intervals then apply only to that allocation.
"""

import numpy as np
import pandas as pd
from scipy import special

from ckptlab.analysis.intervals import Logs, Numbers, log_moments, numbers

# The intraclass correlation behind an effective sample size is an upper bound at this confidence.
CORRELATION_CONFIDENCE = 0.9


def number_allocations(rows: pd.DataFrame) -> pd.Series[int]:
    """An integer for each row's allocation. An imported run that names no allocation counts as one.

    Job ids of different sites can be equal, so compare these integers only within a site.
    """
    names = rows["allocation"]
    if names.hasnans:
        names = names.fillna(rows["launch"]).fillna(rows["run"])
    return pd.Series(pd.factorize(names, use_na_sentinel=False)[0], index=rows.index)


def average_units(values: pd.DataFrame, groups: pd.Series[int], allocations: pd.Series[int]) -> pd.DataFrame:
    """A row for each unit: the means of the complete rows of `values`, its `group`, and the group's `allocations`."""
    rounds = values.assign(group=groups, allocation=allocations).dropna()
    means = rounds.groupby(["group", "allocation"], sort=False, as_index=False).mean()
    means["allocations"] = means.groupby("group")["allocation"].transform("size")
    is_single = means["allocations"] == 1
    single_rounds = rounds[rounds["group"].isin(means.loc[is_single, "group"])].assign(allocations=1)
    return pd.concat([means[~is_single], single_rounds], ignore_index=True).drop(columns="allocation")


def compute_unit_moments(
    values: pd.Series[float], groups: pd.Series[int], allocations: pd.Series[int], index: pd.Index[int]
) -> pd.DataFrame:
    """For each group in `index`: the moments of its units, as `Logs.of` reads them, and its count of `allocations`."""
    units = average_units(values.astype("float64").to_frame("value"), groups, allocations)
    moments = log_moments(units["value"], units["group"]).join(units.groupby("group")["allocations"].first())
    return moments.reindex(index).fillna({"log_count": 0, "allocations": 0}).astype({"allocations": "int64"})


def compute_log_moments(
    values: pd.Series[float], groups: pd.Series[int], allocations: pd.Series[int], index: pd.Index[int]
) -> pd.DataFrame:
    """`compute_unit_moments` of the logarithms of the positive, finite `values`."""
    positive = values.astype("float64").where((values > 0) & np.isfinite(values))
    return compute_unit_moments(positive.transform(np.log), groups, allocations, index)


def estimate_round_variance(total: Logs, units: Logs) -> Logs:
    """The variance of a single round, with the effective sample size for its interval.

    `total` has the moments of all rounds, and `units` those of the same rounds' units.
    """
    variance, size = total.variance.copy(), total.size.copy()
    nested = total.size > units.size
    round_count, unit_count, unit_variance = total.size[nested], units.size[nested], units.variance[nested]
    rounds_per_unit = round_count / unit_count
    between_squares = rounds_per_unit * (unit_count - 1) * unit_variance
    within_variance = np.maximum((round_count - 1) * variance[nested] - between_squares, 0) / (round_count - unit_count)
    variance[nested] = unit_variance + (1 - 1 / rounds_per_unit) * within_variance

    quantile = special.fdtri(unit_count - 1, round_count - unit_count, 1 - CORRELATION_CONFIDENCE)
    max_between = rounds_per_unit * unit_variance / quantile
    with np.errstate(invalid="ignore"):
        correlation = (max_between - within_variance) / (max_between + (rounds_per_unit - 1) * within_variance)
    # The design effect of a variance has the square of the correlation, where that of a mean has the correlation.
    size[nested] = np.round(round_count / (1 + (rounds_per_unit - 1) * np.fmax(correlation, 0) ** 2))
    return Logs(total.mean, variance, size)


def jackknife_mean_ratio(rounds: pd.DataFrame, partners: pd.Series[int]) -> tuple[Logs, Numbers]:
    """The log of each sample's arithmetic mean over its partner's, and the smaller of their allocation counts.

    `rounds` has `sample`, `allocation`, `round` and `cost`. The jackknife deletes one unit from both samples at
    once, so the effect of a shared unit cancels, and a unit of only one sample still counts.
    """
    rounds = rounds[["sample", "allocation", "round", "cost"]]
    by_allocation = _compute_influences(rounds.assign(unit=rounds["allocation"]))
    counts = by_allocation.groupby("sample").size().reindex(partners.index, fill_value=0)
    allocation_counts = np.minimum(counts, counts.reindex(partners, fill_value=0).to_numpy())
    moments = _combine_influences(by_allocation, partners[allocation_counts > 1])

    single = partners[allocation_counts == 1]
    rounds = rounds[rounds["sample"].isin([*single.index, *single])]
    repeat = rounds.groupby(["sample", "allocation", "round"], dropna=False).cumcount()
    units = rounds.groupby(["allocation", "round", repeat], dropna=False).ngroup()
    by_round = _combine_influences(_compute_influences(rounds.assign(unit=units)), single)
    return Logs.of(pd.concat([moments, by_round]).reindex(partners.index)), numbers(allocation_counts)


def _compute_influences(rounds: pd.DataFrame) -> pd.DataFrame:
    """A row for each sample and unit. The squares of a sample's `influence` sum to the variance of its `log_mean`."""
    units = rounds.groupby(["sample", "unit"], sort=False)["cost"].agg(["sum", "size"]).reset_index()
    by_sample = units.groupby("sample")
    total, round_count = by_sample["sum"].transform("sum"), by_sample["size"].transform("sum")
    unit_count = by_sample["unit"].transform("size")
    remaining = (total - units["sum"]) / (round_count - units["size"])
    logs = remaining.where(remaining > 0).transform(np.log)
    influence = (logs - logs.groupby(units["sample"]).transform("mean")) * np.sqrt(1 - 1 / unit_count)
    totals = {"log_mean": np.log(total / round_count), "count": unit_count}
    return units[["sample", "unit"]].assign(influence=influence, weight=units["sum"] / total, **totals)


def _combine_influences(influences: pd.DataFrame, partners: pd.Series[int]) -> pd.DataFrame:
    own = influences[influences["sample"].isin(partners.index)]
    links = pd.DataFrame({"owner": partners.index, "sample": partners.to_numpy()})
    other = links.merge(influences, on="sample").drop(columns="sample").rename(columns={"owner": "sample"})
    other[["influence", "log_mean"]] *= -1
    units = pd.concat([own, other]).groupby(["sample", "unit"])[["influence", "weight"]].sum()
    squares = (units**2).groupby("sample").sum()
    sides = pd.concat([own.drop_duplicates("sample"), other.drop_duplicates("sample")]).groupby("sample")
    # Slow units dominate an arithmetic mean, so the degrees of freedom follow Kish's effective count. Weights sum to 2.
    size = np.minimum(sides["count"].min(), np.maximum(2**2 / squares["weight"], 2))
    return pd.DataFrame(
        {"log_mean": sides["log_mean"].sum(), "log_variance": squares["influence"] * size, "log_count": size}
    )
