"""Finds the lasting steps in one series, and a sharp move in its newest runs. docs/regressions.md has the method."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ckptlab.analysis.bimodality import is_mode_switch
from ckptlab.analysis.intervals import Numbers
from ckptlab.analysis.noise import TO_DEVIATION, Noise, median, noise_of, running_median
from ckptlab.analysis.partition import best_partition, compute_cut_weights, gain_of_cut
from ckptlab.analysis.step_posterior import StepPosterior, compute_step_posterior
from ckptlab.analysis.step_sizes import relative_change

DEFAULT_THRESHOLD = 0.05
# A level has lasted once it has held for this many runs.
LASTING_RUNS = 5
# An excursion that ends sooner is a spell, not two changes. The end of a short good spell is no regression.
BAD_SPELL_RUNS = 10
GOOD_SPELL_RUNS = 20
# The log likelihood ratio that a step must reach. Levels wander and bursts pass, so smaller steps and shorter
# levels than these must reach more.
EVIDENCE = 5.0
CLEAR_STEP = 0.12
SETTLED_RUNS = 20
# A shorter series cannot estimate its own noise density, so a step there must reach this log Bayes factor instead.
SHORT_SERIES_RUNS = 60
MIN_LOG_BAYES_FACTOR = 2.0
# A missed regression costs more than a false alarm, so a series' only step needs less if it is for the worse.
MIN_LOG_BAYES_FACTOR_OF_DROP = -0.3
# The prior already penalises small steps, so this is below CLEAR_STEP.
SHORT_CLEAR_STEP = 0.09
# How far back a sharp move is compared with earlier bad nights.
MEMORY_RUNS = 120

_MOST_LEVELS = 96
# Longer series are searched in overlapping pieces, which keeps time and memory linear.
_PIECE_RUNS = 2000


class Step(NamedTuple):
    """Positions in the series. The levels on either side are those of [start, at) and [at, end)."""

    start: int
    at: int
    end: int
    # The 95 % range of `at`.
    earliest: int
    latest: int
    lasting: bool


class Found(NamedTuple):
    steps: list[Step]
    dependence: float = 1.0


def find_steps(values: Numbers, direction: int, threshold: float = DEFAULT_THRESHOLD) -> Found:
    """`values` are finite and in order of time. `direction` is 1 if higher is better, -1 if lower, 0 if unknown."""
    if len(values) < LASTING_RUNS or values.min() == values.max():
        return Found([])
    series = (_ShortSeries if len(values) < SHORT_SERIES_RUNS else _Series)(values, direction, threshold)
    bounds = series.find_bounds()
    ranges = {}
    for number in range(1, len(bounds) - 1):
        earliest, bounds[number], latest = series.locate(*bounds[number - 1 : number + 2])
        ranges[bounds[number]] = earliest, latest
    bounds = series.pruned(bounds)
    steps = [Step(*three, *ranges[three[1]], True) for three in _threes(bounds)]
    if at := series.sharp_move(bounds):
        steps[-1:] = [step._replace(end=at) for step in steps[-1:]]
        steps.append(Step(bounds[-2], at, len(values), at, at, False))
    return Found(steps, series.noise.dependence)


def _threes(bounds: list[int]) -> Iterator[tuple[int, int, int]]:
    return zip(bounds, bounds[1:], bounds[2:], strict=False)


def _compute_position_quantiles(start: int, weights: Numbers) -> tuple[int, int, int]:
    """`weights` are those of the positions from `start` + 1."""
    cumulative = weights.cumsum()
    earliest, middle, latest = start + 1 + np.searchsorted(cumulative, cumulative[-1] * np.array([0.025, 0.5, 0.975]))
    return int(earliest), int(middle), int(latest)


class _Series:
    def __init__(self, values: Numbers, direction: int, threshold: float) -> None:
        self.values, self.direction, self.threshold = values, direction, threshold
        # Noise grows with the level, so logarithms wherever there are any.
        positive = values.min() > 0
        self.scaled: Numbers = np.log(values) if positive else values / median(abs(values[values != 0]))
        self.noise: Noise = noise_of(self.scaled)
        self._margins: dict[tuple[int, int, int], float] = {}
        self._mode_switches: dict[tuple[int, int, int], bool] = {}

    def _totals(self, start: int, end: int) -> Numbers:
        """The running sum of the log likelihood, from 0, with a row for each level that the stretch may be at."""
        stretch, cell = self.scaled[start:end], self.noise.cell
        levels = np.unique(np.rint(running_median(stretch, min(LASTING_RUNS, len(stretch) - 1 | 1)) / cell)) * cell
        levels = levels[:: len(levels) // _MOST_LEVELS + 1]
        totals = np.zeros((len(levels), len(stretch) + 1))
        np.cumsum(self.noise.log_likelihood(stretch, levels), axis=1, out=totals[:, 1:])
        return totals

    def find_bounds(self) -> list[int]:
        return self.pruned([0, *self.candidates(), len(self.values)])

    def candidates(self) -> list[int]:
        count, margin = len(self.values), _PIECE_RUNS // 10
        found = []
        for first in range(0, count, _PIECE_RUNS):
            start, end = max(0, first - margin), min(count, first + _PIECE_RUNS + margin)
            cuts = (start + cut for cut in best_partition(self._totals(start, end), EVIDENCE))
            found += [cut for cut in cuts if first <= cut < first + _PIECE_RUNS]
        return found

    def pruned(self, bounds: list[int]) -> list[int]:
        """Without the steps that are no lasting change. Each removal changes its neighbours' levels."""
        bounds = list(bounds)
        sizes = [self._size(*three) for three in _threes(bounds)]
        while sizes and (doomed := self._weakest(bounds, np.array(sizes))) is not None:
            del bounds[doomed + 1], sizes[doomed]
            for step in range(max(0, doomed - 1), min(len(sizes), doomed + 1)):
                sizes[step] = self._size(*bounds[step : step + 3])
        return bounds

    def _size(self, start: int, at: int, end: int) -> float:
        return relative_change(median(self.values[start:at]), median(self.values[at:end]))

    def _weakest(self, bounds: list[int], sizes: Numbers) -> int | None:
        if (passing := self._passing(bounds, sizes)) is not None:
            return passing
        if abs(sizes).min() < self.threshold:
            return int(abs(sizes).argmin())
        margins = [self._margin(*three) for three in _threes(bounds)]
        if min(margins) < 1:
            return int(np.argmin(margins))
        by_margin = map(int, np.argsort(margins))
        return next((index for index in by_margin if self._is_mode_switch(*bounds[index : index + 3])), None)

    def _is_mode_switch(self, start: int, at: int, end: int) -> bool:
        if (start, at, end) not in self._mode_switches:
            first, last = max(0, start - _PIECE_RUNS), end + _PIECE_RUNS
            switch = is_mode_switch(self.scaled[first:last], start - first, at - first, end - first)
            self._mode_switches[start, at, end] = switch
        return self._mode_switches[start, at, end]

    def _margin(self, start: int, at: int, end: int) -> float:
        """A step's evidence over what it needs."""
        if (start, at, end) not in self._margins:
            first, last = max(start, at - _PIECE_RUNS), min(end, at + _PIECE_RUNS)
            smallness = max(1, CLEAR_STEP / abs(self._size(start, at, end))) ** 2
            shortness = max(1, min(SETTLED_RUNS, len(self.values) / 6) / min(at - start, end - at))
            evidence = gain_of_cut(self._totals(first, last), at - first)
            self._margins[start, at, end] = evidence / (EVIDENCE * smallness * shortness)
        return self._margins[start, at, end]

    def _passing(self, bounds: list[int], sizes: Numbers) -> int | None:
        """The step that joins the shortest passing level to its nearer neighbour."""
        lengths = np.diff(bounds)
        needed = np.full(len(lengths), LASTING_RUNS)
        returns = np.sign(sizes[:-1]) != np.sign(sizes[1:])
        spell = np.where(np.sign(sizes[:-1]) == self.direction, GOOD_SPELL_RUNS, BAD_SPELL_RUNS)
        needed[1:-1] = np.where(returns, spell, LASTING_RUNS)
        if not len(short := np.flatnonzero(lengths < needed)):
            return None
        level = int(short[lengths[short].argmin()])
        if level in (0, len(sizes)):
            return min(level, len(sizes) - 1)
        medians = [median(self.scaled[start:end]) for start, end in pairwise(bounds[level - 1 : level + 3])]
        distances = abs(np.diff(medians))
        # A spell about as far from both neighbours joins the longer, because it could become the shorter one's median.
        if returns[level - 1] and distances.max() < 2 * distances.min():
            return level - 1 if lengths[level - 1] >= lengths[level + 1] else level
        return level - 1 + int(distances.argmin())

    def locate(self, start: int, at: int, end: int) -> tuple[int, int, int]:
        """The 2.5 %, 50 % and 97.5 % points of the step's position, whatever the two levels."""
        first, last = max(start, at - _PIECE_RUNS), min(end, at + _PIECE_RUNS)
        return _compute_position_quantiles(first, compute_cut_weights(self._totals(first, last)))

    def sharp_move(self, bounds: list[int]) -> int | None:
        """Where the newest runs became worse than the noise explains, and than as many runs in a row have been."""
        count, start = len(self.values), bounds[-2]
        for at in range(max(start + LASTING_RUNS - 1, count - BAD_SPELL_RUNS + 1), count):
            runs, level = count - at, median(self.values[start:at])
            side = -self.direction or int(np.sign(self.values[-1] - level))
            mildest = side * (side * self.values[at:]).min()
            if side * relative_change(level, mildest) < 2 * self.threshold:
                continue
            stretches = (self.scaled[first:last] for first, last in pairwise([*bounds[:-1], at]))
            earlier = side * np.concatenate([stretch - median(stretch) for stretch in stretches])[-MEMORY_RUNS:]
            explained = TO_DEVIATION * median(abs(earlier)) * (2 + 3 / runs) * (1 + 5 / len(earlier))
            record = sliding_window_view(earlier, min(runs, len(earlier))).min(axis=1).max()
            # The record of few runs is easily exceeded by chance.
            record *= np.clip(1 + 30 / len(earlier), 1.25, 2)
            if (side * (self.scaled[at:] - median(self.scaled[start:at]))).min() > max(explained, record):
                return at
        return None


class _ShortSeries(_Series):
    """Weighs and locates steps with `compute_step_posterior`."""

    def __init__(self, values: Numbers, direction: int, threshold: float) -> None:
        super().__init__(values, direction, threshold)
        self._posteriors: dict[tuple[int, int], StepPosterior] = {}

    def _get_posterior(self, start: int, end: int) -> StepPosterior:
        if (start, end) not in self._posteriors:
            oriented = (self.direction or 1) * self.scaled[start:end]
            self._posteriors[start, end] = compute_step_posterior(oriented, self.noise.scale)
        return self._posteriors[start, end]

    def _estimate_position(self, start: int, end: int) -> int:
        return _compute_position_quantiles(start, self._get_posterior(start, end).position_weights)[1]

    def find_bounds(self) -> list[int]:
        """The segmentation misses weak steps, so each of its segments is tested for one more."""
        bounds = super().find_bounds()
        segments = [(start, end) for start, end in pairwise(bounds) if end - start >= 2 * LASTING_RUNS]
        cuts = [(start, self._estimate_position(start, end), end) for start, end in segments]
        return self.pruned(sorted([*bounds, *(cut[1] for cut in cuts if self._margin(*cut) >= 1)]))

    def _margin(self, start: int, at: int, end: int) -> float:
        size = self._size(start, at, end)
        smallness = max(1, SHORT_CLEAR_STEP / max(1e-9, abs(size))) ** 2
        is_only_drop = self.direction * size < 0 and end - start == len(self.values)
        minimum = MIN_LOG_BAYES_FACTOR_OF_DROP if is_only_drop else MIN_LOG_BAYES_FACTOR
        evidence = self._get_posterior(start, end).log_bayes_factor - minimum
        return (EVIDENCE + evidence) / (EVIDENCE * smallness)

    def locate(self, start: int, at: int, end: int) -> tuple[int, int, int]:
        return _compute_position_quantiles(start, self._get_posterior(start, end).position_weights)

    def sharp_move(self, bounds: list[int]) -> int | None:
        """Also a step for the worse that has the evidence, but not yet LASTING_RUNS."""
        start, end = bounds[-2:]
        if (at := super().sharp_move(bounds)) or end - start < 2 * LASTING_RUNS:
            return at
        at = self._estimate_position(start, end)
        size = self._size(start, at, end)
        is_worse = abs(size) >= 2 * self.threshold and self.direction * size <= 0
        return (
            at
            if is_worse and LASTING_RUNS / 2 < end - at < LASTING_RUNS and self._margin(start, at, end) >= 1
            else None
        )
