"""Quotients of quantities, on the log scale: paired by round within a point, and Welch's between points.

The unit is the allocation, as in `analysis.allocations`.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import special

from ckptlab.analysis.allocations import estimate_round_variance
from ckptlab.analysis.claims.reach import Reach
from ckptlab.analysis.claims.runs import Sample
from ckptlab.analysis.intervals import Logs, Numbers, compute_skew_factors, freedom_of_sum
from ckptlab.analysis.samples import Timing
from ckptlab.papers.selection import OF_THE_POINT, Selection

# For the quantities that are I/O times or their inverse: the sign of a slow round's deviation.
_SLOW_SIGNS = {"duration": 1, "duration_before_last": 1, "stall": 1, "bandwidth": -1}


class Term(NamedTuple):
    # 1 above the line, -1 below it.
    sign: int
    cell: Selection


class Contrast(NamedTuple):
    mean: float
    # Of the mean.
    variance: float
    freedom: float
    rounds: int
    allocations: int = 0
    # 1 or -1 for a single duration or bandwidth, whose slow side is wider. In a ratio the skews cancel.
    slow_sign: int = 0

    def plus(self, other: Contrast, sign: int = 1) -> Contrast:
        """For independent ones."""
        variance = self.variance + other.variance
        freedom = float(
            freedom_of_sum(np.array([self.variance, other.variance]), np.array([self.freedom, other.freedom]))
        )
        counts = min(self.rounds, other.rounds), min(self.allocations, other.allocations)
        return Contrast(self.mean + sign * other.mean, variance, freedom, *counts)

    def compute_margins(self, error_rate: float) -> tuple[float, float]:
        """From the mean to the interval's lower end, and to its upper end."""
        margin = float(special.stdtrit(self.freedom, 1 - error_rate / 2)) * math.sqrt(self.variance)
        fast_factor, slow_factor = compute_skew_factors(self.freedom + 1) if self.slow_sign else (1, 1)
        fast_margin, slow_margin = float(fast_factor * margin), float(slow_factor * margin)
        return (slow_margin, fast_margin) if self.slow_sign < 0 else (fast_margin, slow_margin)

    def with_allocations(self, count: int) -> Contrast:
        """What to expect of another run with `count` allocations, each with as many rounds as now."""
        freedom = self.freedom * (count - 1) / (self.allocations - 1)
        return self._replace(variance=self.variance * self.allocations / count, freedom=freedom, allocations=count)


class PointLogs(NamedTuple):
    """One point's part of a quotient."""

    by_round: dict[int, float]
    allocations: list[int]


NOTHING = Contrast(math.nan, math.nan, math.nan, 0)


def terms_of(cell: Selection, sign: int = 1) -> list[Term]:
    """Spells out the quantities that are themselves quotients."""

    def term(sign: int, **changes: object) -> Term:
        return Term(sign, cell.model_copy(update=changes))

    if cell.quantity == "efficiency":
        here = [term(sign, quantity="bandwidth"), term(-sign, quantity="ranks")]
        return [*here, term(-sign, quantity="bandwidth", point=0), term(sign, quantity="ranks", point=0)]
    if cell.quantity == "slowdown":
        return [term(sign, quantity="bandwidth", condition="alone"), term(-sign, quantity="bandwidth")]
    return [Term(sign, cell)]


def mean_of(terms: Sequence[Term], found: Reach, timing: Timing) -> Contrast:
    offset, parts = _logs_by_point(terms, found, timing)
    total = reduce(Contrast.plus, map(_mean, parts)) if parts else NOTHING
    measured = [(sign, cell.quantity or "") for sign, cell in terms if cell.quantity not in OF_THE_POINT]
    slow_sign = measured[0][0] * _SLOW_SIGNS.get(measured[0][1], 0) if len(measured) == 1 else 0
    return total._replace(mean=total.mean + offset, slow_sign=slow_sign)


def rounds_of(terms: Sequence[Term], found: Reach, timing: Timing) -> dict[int, float]:
    """What `mean_of` averages. Rounds of different points do not pair, so any further point enters by its mean."""
    offset, parts = _logs_by_point(terms, found, timing)
    offset += sum(_mean(logs).mean for logs in parts[1:])
    return {number: log + offset for logs in parts[:1] for number, log in logs.by_round.items()}


def _logs_by_point(terms: Sequence[Term], found: Reach, timing: Timing) -> tuple[float, list[PointLogs]]:
    """The part of the quotient that is exact, and each point's part in each round."""
    offset = 0.0
    signed: dict[str, list[tuple[int, Sample]]] = {}
    for sign, cell in terms:
        if cell.quantity in OF_THE_POINT:
            offset += sign * math.log(found.sizes(cell.point or 0)[cell.quantity])
        else:
            point = str(found.points[cell.point or 0])
            signed.setdefault(point, []).append((sign, found.sample(cell, timing)))
    parts = []
    for samples in signed.values():
        shared = sorted(set.intersection(*(set(sample.by_round) for _, sample in samples)))
        logs = np.sum([sign * np.log([sample.by_round[each] for each in shared]) for sign, sample in samples], axis=0)
        allocations = [samples[0][1].allocation_by_round[each] for each in shared]
        parts.append(PointLogs(dict(zip(shared, logs, strict=True)), allocations))
    return offset, parts


def _average_units(logs: Numbers, allocations: Sequence[int]) -> Numbers:
    _, indices, counts = np.unique(allocations, return_inverse=True, return_counts=True)
    return np.bincount(indices, weights=logs) / counts if len(counts) > 1 else logs


def _mean(point: PointLogs) -> Contrast:
    logs = np.array(list(point.by_round.values()))
    if len(logs) < 2:
        return NOTHING._replace(mean=float(logs[0]), rounds=1, allocations=1) if len(logs) else NOTHING
    units = _average_units(logs, point.allocations)
    variance = float(units.var(ddof=1)) / len(units)
    return Contrast(float(units.mean()), variance, len(units) - 1, len(logs), len(set(point.allocations)))


def spread_of(cell: Selection, found: Reach, timing: Timing) -> Contrast:
    """The log of the standard deviation of the logs.

    Its variance follows the sample's kurtosis, as in Bonett's interval: the chi-squared one is far too narrow
    for the long tails of I/O times.
    """
    sample = found.sample(cell, timing)
    logs, allocations = np.log(list(sample.by_round.values())), [sample.allocation_by_round[n] for n in sample.by_round]
    counts = {"rounds": len(logs), "allocations": len(set(allocations))}
    if len(logs) < 2 or logs.std() == 0:
        return NOTHING._replace(**counts)
    total, units = (
        Logs(*np.array([[values.mean()], [values.var(ddof=1)], [len(values)]]))
        for values in (logs, _average_units(logs, allocations))
    )
    _, round_variance, size = (float(part[0]) for part in estimate_round_variance(total, units))
    kurtosis = max(3.0, float(np.mean((logs - np.median(logs)) ** 4) / logs.var() ** 2))
    variance = (kurtosis - (size - 3) / (size - 1)) / (4 * size)
    # The kurtosis is itself uncertain, hence fewer degrees of freedom than the effective sample size.
    return Contrast(math.log(round_variance) / 2, variance, max(1, (size - 1) / 3), **counts)


def expected_range(draws: int) -> float:
    """Of this many normal values, in standard deviations."""
    grid = np.linspace(-8, 8, 801)
    return float(np.trapezoid(1 - special.ndtr(grid) ** draws - special.ndtr(-grid) ** draws, grid))
