"""Interval formulas, applied to whole columns. Inputs are on the log scale; results are not."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

type Numbers = NDArray[np.float64]

ERROR_RATE = 0.05
# I/O times are right-skewed, and a small sample usually lacks the slow tail. For n units, the margins of a duration
# grow by these coefficients over sqrt(n). Below MIN_SKEW_SIZE units they grow no further.
FAST_SIDE_SKEW, SLOW_SIDE_SKEW = 0.3, 3
MIN_SKEW_SIZE = 5


class Logs(NamedTuple):
    """Mean, sample variance and size of many samples of logarithms."""

    mean: Numbers
    variance: Numbers
    size: Numbers

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Logs:
        return cls(numbers(frame["log_mean"]), numbers(frame["log_variance"]), numbers(frame["log_count"]))

    @property
    def freedom(self) -> Numbers:
        return np.where(self.size > 1, self.size - 1, np.nan)

    @property
    def variance_of_mean(self) -> Numbers:
        return self.variance / (self.freedom + 1)


class Estimate(NamedTuple):
    value: Numbers
    low: Numbers
    high: Numbers

    def columns(self, name: str) -> dict[str, Numbers]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def times(self, factor: Numbers) -> Estimate:
        return Estimate(*(part * factor for part in self))

    def invert(self) -> Estimate:
        with np.errstate(divide="ignore", over="ignore"):
            return Estimate(1 / self.value, 1 / self.high, 1 / self.low)

    def one_where(self, is_reference: pd.Series[bool]) -> Estimate:
        """A measurement divided by itself is 1, with no uncertainty."""
        exact = is_reference.to_numpy(dtype=bool) & ~np.isnan(self.value)
        return Estimate(*(np.where(exact, 1.0, part) for part in self))


def numbers(column: pd.Series[Any]) -> Numbers:
    return column.to_numpy(dtype="float64", na_value=np.nan)


def log_moments(logs: pd.Series[float], groups: pd.Series[int]) -> pd.DataFrame:
    """A row for each group, in the form that `Logs.of` reads."""
    grouped = logs.groupby(groups)
    return pd.DataFrame({"log_mean": grouped.mean(), "log_variance": grouped.var(), "log_count": grouped.count()})


def geometric_mean(logs: Logs, error_rate: float | Numbers = ERROR_RATE) -> Estimate:
    """Student's t interval."""
    return _t_interval(logs.mean, logs.variance_of_mean, logs.freedom, error_rate)


def compute_skew_factors(size: Numbers | float) -> tuple[Numbers, Numbers]:
    """The factors on the fast and on the slow margin of a duration's t interval, for `size` units."""
    scale = 1 / np.sqrt(np.maximum(size, MIN_SKEW_SIZE))
    return 1 + FAST_SIDE_SKEW * scale, 1 + SLOW_SIDE_SKEW * scale


def estimate_duration(logs: Logs) -> Estimate:
    """The geometric mean of durations: Student's t interval, widened for skew. Invert it for a bandwidth."""
    margin = _t_margin(logs.variance_of_mean, logs.freedom, ERROR_RATE)
    fast_factor, slow_factor = compute_skew_factors(logs.size)
    with np.errstate(over="ignore"):
        return Estimate(*np.exp([logs.mean, logs.mean - fast_factor * margin, logs.mean + slow_factor * margin]))


def arithmetic_mean(moments: Logs) -> Estimate:
    """Student's t interval, for moments of plain values, such as differences."""
    margin = _t_margin(moments.variance_of_mean, moments.freedom, ERROR_RATE)
    return Estimate(moments.mean, moments.mean - margin, moments.mean + margin)


def unpaired_ratio(above: Logs, below: Logs) -> Estimate:
    """Welch's interval, which does not assume that both samples are equally noisy."""
    variances = np.array([above.variance_of_mean, below.variance_of_mean])
    freedom = freedom_of_sum(variances, np.array([above.freedom, below.freedom]))
    return _t_interval(above.mean - below.mean, variances.sum(axis=0), freedom, ERROR_RATE)


def freedom_of_sum(variances: Numbers, freedoms: Numbers) -> Numbers:
    """Satterthwaite's degrees of freedom, for independent terms along the first axis."""
    shares = (variances**2 / freedoms).sum(axis=0)
    # With no variance an interval has no width, whatever the degrees of freedom.
    return np.asarray(np.divide(variances.sum(axis=0) ** 2, shares, out=np.ones_like(shares), where=shares > 0))


def ratio_of_means(above: pd.Series[float], below: pd.Series[float], groups: pd.Series[int]) -> Estimate:
    """Fieller's interval, for paired plain values. There is none unless the mean below is surely positive."""
    top, bottom, total = (Logs.of(log_moments(values, groups)) for values in (above, below, above + below))
    covariance = (total.variance_of_mean - top.variance_of_mean - bottom.variance_of_mean) / 2
    t_squared = special.stdtrit(top.freedom, 1 - ERROR_RATE / 2) ** 2
    a = bottom.mean**2 - t_squared * bottom.variance_of_mean
    b = top.mean * bottom.mean - t_squared * covariance
    c = top.mean**2 - t_squared * top.variance_of_mean
    a = np.where((a > 0) & (bottom.mean > 0), a, np.nan)
    margin = np.sqrt(np.maximum(b**2 - a * c, 0))
    return Estimate(top.mean / np.where(bottom.mean > 0, bottom.mean, np.nan), (b - margin) / a, (b + margin) / a)


def geometric_spread(logs: Logs) -> Estimate:
    """The geometric standard deviation, with the chi-squared interval."""
    squares = logs.variance * logs.freedom
    # Sample sizes repeat, and the quantile is slow to compute.
    freedoms, places = np.unique(logs.freedom, return_inverse=True)
    low = squares / special.chdtri(freedoms, ERROR_RATE / 2)[places]
    high = squares / special.chdtri(freedoms, 1 - ERROR_RATE / 2)[places]
    return Estimate(*(np.exp(np.sqrt(variance)) for variance in (logs.variance, low, high)))


def _t_margin(variance: Numbers, freedom: Numbers, error_rate: float | Numbers) -> Numbers:
    margin: Numbers = special.stdtrit(freedom, 1 - error_rate / 2) * np.sqrt(variance)
    return margin


def _t_interval(mean: Numbers, variance: Numbers, freedom: Numbers, error_rate: float | Numbers) -> Estimate:
    margin = _t_margin(variance, freedom, error_rate)
    with np.errstate(over="ignore"):
        return Estimate(np.exp(mean), np.exp(mean - margin), np.exp(mean + margin))
