"""The size of a step between two levels, with its interval."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ckptlab.analysis.intervals import ERROR_RATE, Numbers
from ckptlab.analysis.noise import median


class Size(NamedTuple):
    before: float
    after: float
    relative_change: float
    relative_change_low: float
    relative_change_high: float

    @property
    def excludes_zero(self) -> bool:
        """Also true without an interval, as for a step away from 0."""
        return not self.relative_change_low <= 0 <= self.relative_change_high


def relative_change(before: float, after: float) -> float:
    """-0.2 is 20 % less, for negative values too. Any move away from zero is infinite."""
    if before == 0:
        return 0.0 if after == 0 else float(np.copysign(np.inf, after))
    return (after - before) / abs(before)


def step_size(before: Numbers, after: Numbers, dependence: float, *, lasting: bool) -> Size:
    """From one median to the other, with Price and Bonett's interval, widened for runs that are not independent."""
    old, new = median(before), median(after)
    change = relative_change(old, new)
    if old == 0:
        return Size(old, new, change, np.nan, np.nan)
    positive = min(before.min(), after.min()) > 0
    first, second = (np.log(side) if positive else side / abs(old) for side in (before, after))
    variance = _variance_of_median(first)
    # A few new runs cannot show their own noise, so they are given that of the old ones.
    other = _variance_of_median(second) if lasting else variance * len(first) / len(second)
    weight = 1 if positive else (new / old) ** 2
    margin = special.ndtri(1 - ERROR_RATE / 2) * np.sqrt(dependence * (weight * variance + other))
    if positive:
        return Size(old, new, change, new / old * np.exp(-margin) - 1, new / old * np.exp(margin) - 1)
    return Size(old, new, change, change - margin, change + margin)


def _variance_of_median(values: Numbers) -> float:
    count, ordered = len(values), np.sort(values)
    rank = max(1, round((count + 1) / 2 - count**0.5))
    deviations = -special.ndtri(special.bdtr(rank - 1, count, 0.5))
    return float((ordered[-rank] - ordered[rank - 1]) / (2 * deviations)) ** 2
