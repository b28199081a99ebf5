"""Traffic other than checkpoints, in bytes per second."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple, Self


class Steady(NamedTuple):
    mean: float

    @property
    def mean_step(self) -> float:
        return math.inf

    def steps(self, seed: int) -> Iterator[tuple[float, float]]:
        yield self.mean, 0.0


class Bursts(NamedTuple):
    """On half of the time, at twice the mean. Bursts and pauses have exponential lengths."""

    mean: float
    mean_step: float

    def steps(self, seed: int) -> Iterator[tuple[float, float]]:
        draws = random.Random(f"load {seed}")
        return ((rate, draws.expovariate(1 / self.mean_step)) for rate in itertools.cycle([0.0, 2 * self.mean]))


class Recorded(NamedTuple):
    """Begins with the trace, and repeats."""

    rates: Sequence[float]
    lengths: Sequence[float]

    @classmethod
    def from_samples(cls, times: Sequence[float], rates: Sequence[float]) -> Self:
        """Each rate holds until the next time, and the last for a typical step. Rates at one time add up."""
        totals: dict[float, float] = defaultdict(float)
        for time, rate in zip(times, rates, strict=True):
            totals[time] += rate
        lengths = [later - earlier for earlier, later in itertools.pairwise(totals)]
        return cls(list(totals.values()), [*lengths, median(lengths)])

    @classmethod
    def from_transfers(cls, transfers: Iterable[tuple[float, float, float]]) -> Self:
        """The sum of transfers, each a start, seconds and bytes."""
        changes: dict[float, float] = defaultdict(float)
        for start, seconds, size in transfers:
            changes[start] += size / seconds
            changes[start + seconds] -= size / seconds
        times = sorted(changes)
        rates = [max(0.0, rate) for rate in itertools.accumulate(changes[time] for time in times[:-1])]
        return cls(rates, [later - earlier for earlier, later in itertools.pairwise(times)])

    @property
    def mean(self) -> float:
        return sum(rate * length for rate, length in zip(self.rates, self.lengths, strict=True)) / sum(self.lengths)

    @property
    def mean_step(self) -> float:
        return sum(self.lengths) / len(self.lengths)

    def steps(self, seed: int) -> Iterator[tuple[float, float]]:
        return itertools.cycle(zip(self.rates, self.lengths, strict=True))
