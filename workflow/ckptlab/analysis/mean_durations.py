"""The expected duration of an operation that a job repeats many times, and the tail of its distribution."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ckptlab.analysis.intervals import ERROR_RATE, numbers

# A round is an outlier if it takes more than this multiple of the median.
OUTLIER_FACTOR = 3


class Time(NamedTuple):
    """Seconds, with the 95 % interval where there is one."""

    value: float
    low: float | None = None
    high: float | None = None

    @property
    def ends(self) -> tuple[float, ...]:
        return (self.value,) if self.low is None or self.high is None else (self.low, self.high)


class Tail(NamedTuple):
    median_seconds: float
    max_seconds: float
    outlier_count: int
    round_count: int


def estimate_mean_duration(seconds: pd.Series[float], allocations: pd.Series[str]) -> Time:
    """The arithmetic mean, with a jackknife interval on the log scale that resamples allocations.

    With one allocation the rounds are resampled, so the interval applies only to that allocation.
    """
    mean = float(seconds.mean())
    if len(seconds) < 2:
        return Time(mean)
    allocation_codes, allocation_names = pd.factorize(allocations)
    units = len(allocation_names) + np.arange(len(seconds))
    if len(allocation_names) > 1:
        units = np.where(allocation_codes < 0, units, allocation_codes)
    by_unit = seconds.groupby(units)
    unit_count = by_unit.ngroups
    log_means = np.log((seconds.sum() - numbers(by_unit.sum())) / (len(seconds) - numbers(by_unit.size())))
    margin = float(special.stdtrit(unit_count - 1, 1 - ERROR_RATE / 2) * np.sqrt((unit_count - 1) * log_means.var()))
    # I/O noise is right-skewed: a small sample usually lacks the slow rounds and underestimates the mean.
    upper_margin = margin * (1 + 3 / math.sqrt(unit_count))
    return Time(mean, mean * math.exp(-margin), mean * math.exp(upper_margin))


def summarise_tail(seconds: pd.Series[float]) -> Tail:
    median = float(seconds.median())
    return Tail(median, float(seconds.max()), int((seconds > OUTLIER_FACTOR * median).sum()), len(seconds))
