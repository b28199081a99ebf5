"""Measures one comparison in one run, and says on which side of the paper's range it falls."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ckptlab.analysis.claims.comparisons import Comparison, Group
from ckptlab.analysis.claims.contrasts import NOTHING, Contrast, expected_range, mean_of, spread_of
from ckptlab.analysis.claims.reach import Reach
from ckptlab.analysis.samples import Timing
from ckptlab.papers.selection import OF_THE_POINT

MOST_ROUNDS = 10_000
# The rounds that fail may be the slow ones, so the others alone give no verdict past this share.
MOST_LOST = 0.1
# Asking for this much more than a bare margin gives the next run four chances in five.
POWER_QUANTILE = 0.84
# Closer than this, on the log scale, is equal but for rounding.
ROUNDING = 1e-9


class Outcome(NamedTuple):
    comparison: Comparison
    measured: float
    low: float
    high: float
    published: float | None
    # How far the value is inside the accepted range, in half-widths of its interval.
    # Above 1 it holds, and below -1 it is contradicted.
    clearance: float
    rounds: int
    contrast: Contrast = NOTHING
    # The same distance, on the scale of the contrast.
    distance: float = math.nan
    # Whether the value is below the nearest end of the accepted range, so that its upper margin decides.
    is_below_bound: bool = False
    # What keeps it from a verdict, apart from noise.
    obstacle: str | None = None
    remark: str | None = None

    @property
    def verdict(self) -> str:
        return "holds" if self.clearance > 1 else "contradicted" if self.clearance < -1 else "inconclusive"

    def count_allocations_to_settle(self, error_rate: float) -> int | None:
        """For a new run with as many rounds in each allocation, if the value and the noise stay as measured."""
        if self.contrast.allocations < 2 or math.isnan(self.distance):
            return None

        def settles(count: int) -> bool:
            next_run = self.contrast.with_allocations(count)
            margin = next_run.compute_margins(error_rate)[self.is_below_bound]
            return margin + POWER_QUANTILE * math.sqrt(next_run.variance) < abs(self.distance)

        max_count = MOST_ROUNDS * self.contrast.allocations // self.rounds
        candidates = range(self.contrast.allocations + 1, max_count + 1)
        return next(iter(candidates[bisect_left(candidates, True, key=settles) :]), None)

    def withhold_single_allocation(self) -> Outcome:
        """One allocation decides nothing about the cluster, so its clearance stays short of a verdict."""
        return self._replace(clearance=max(-1, min(1, self.clearance))) if self.contrast.allocations == 1 else self


def deciding(group: Group, outcome_of: Callable[[Comparison], Outcome]) -> Outcome:
    """The weakest of those that must all hold, and the strongest where one is enough."""
    outcomes = [deciding(each, outcome_of) if isinstance(each, Group) else outcome_of(each) for each in group.members]
    return (min if group.needs_all else max)(outcomes, key=lambda outcome: outcome.clearance)


def outcome(comparison: Comparison, found: Reach, timing: Timing, error_rate: float) -> Outcome:
    samples = [
        (sign, cell, found.sample(cell, timing)) for sign, cell in comparison.terms if cell.quantity not in OF_THE_POINT
    ]
    if comparison.check.kind == "count":
        result = _counted(comparison, found, list(samples[0][2].by_round.values()))
        if comparison.subject.quantity == "unrecovered":
            reason = samples[0][2].reason
            remark = f"{samples[0][2].trials:,} crash trials." + (f" The first that failed: {reason}" if reason else "")
            result = result._replace(remark=remark)
    else:
        biases = {sign * sample.censored for sign, _, sample in samples} - {0}
        result = _estimated(comparison, found, timing, error_rate, biases)
    for _, cell, sample in samples:
        tried = sample.lost + len(sample.by_round)
        loss = f"{found.name(cell)} gave no {cell.quantity} in {sample.lost} of {tried} rounds"
        loss += f": {sample.reason}" if sample.reason else "."
        if sample.lost > MOST_LOST * tried:
            return result._replace(clearance=0, obstacle=loss)
        if sample.lost:
            result = result._replace(remark=loss)
    return result


def _counted(comparison: Comparison, found: Reach, counts: list[float]) -> Outcome:
    sizes = found.sizes(comparison.subject.point or 0)
    factors = comparison.expect.equals or ()
    expected = math.prod(int(each) if each.isdecimal() else sizes.get(each, math.nan) for each in factors)
    if not counts or math.isnan(expected):
        obstacle = f"This workload has no {comparison.expect}." if counts else None
        return Outcome(comparison, math.nan, math.nan, math.nan, None, 0, len(counts), obstacle=obstacle)
    worst = max(counts, key=lambda count: abs(count - expected))
    clearance = math.inf if worst == expected else -math.inf
    return Outcome(comparison, worst, min(counts), max(counts), expected, clearance, len(counts))


def _estimated(comparison: Comparison, found: Reach, timing: Timing, error_rate: float, biases: set[int]) -> Outcome:
    is_spread = comparison.check.kind == "spread"
    contrast = spread_of(comparison.subject, found, timing) if is_spread else mean_of(comparison.terms, found, timing)
    if is_spread and comparison.rival:
        contrast = contrast.plus(spread_of(comparison.rival, found, timing), -1)
    low_margin, high_margin = contrast.compute_margins(error_rate)
    with np.errstate(divide="ignore", over="ignore"):
        shown = np.exp([contrast.mean, contrast.mean - low_margin, contrast.mean + high_margin])
        bounds = np.log(comparison.expect.accepted)
        if is_spread and not comparison.rival:
            width = expected_range(comparison.check.among)
            shown, bounds = np.exp(width * shown), np.log(np.maximum(bounds, 0) / width)
    measured, low, high = shown.tolist()
    floor, ceiling = bounds.tolist()
    # For each end of the range: the distance inside it, and whether the value is below it.
    ends = [(contrast.mean - floor, contrast.mean < floor), (ceiling - contrast.mean, contrast.mean < ceiling)]
    distance, is_below_bound = min(ends, key=lambda end: end[0] / max(high_margin if end[1] else low_margin, ROUNDING))
    margin = high_margin if is_below_bound else low_margin
    if abs(distance) < ROUNDING:
        distance = 0
    # A time-out leaves one end of the interval open, and a spread says nothing at all.
    biases = {-1, 1} if biases and is_spread else biases
    low, high = (0 if -1 in biases else low), (math.inf if 1 in biases else high)
    clearance = 0 if math.isnan(margin) else distance / max(margin, ROUNDING)
    accepted = comparison.expect.accepted
    inside, outside = accepted[0] <= low and high <= accepted[1], high < accepted[0] or low > accepted[1]
    result = Outcome(
        comparison,
        measured,
        low,
        high,
        comparison.expect.published,
        clearance,
        contrast.rounds,
        contrast,
        distance,
        is_below_bound,
    )
    if biases and abs(clearance) > 1 and not (inside or outside):
        return result._replace(clearance=0, obstacle="A checkpoint timed out, so its time is only a bound.")
    return result
