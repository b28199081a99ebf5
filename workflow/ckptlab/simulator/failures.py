"""When a job's nodes fail: by a law of their lifetimes, or as in a log."""

import bisect
import heapq
import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scipy import special

from ckptlab.analysis.checkpoint_interval import Weibull
from ckptlab.simulator.scenario import Job


class Lifetimes(NamedTuple):
    """Nodes of all ages, each replaced by a new one when it fails. Shape 1 gives exponential failures."""

    law: Weibull

    @property
    def node_mtbf(self) -> float:
        return self.law.mtbf(1)

    def times(self, job: Job, seed: int, draws: random.Random) -> Iterator[float]:
        scale, shape = self.law
        replacements: list[float] = []
        hazard = 0.0
        # The nodes that the job began with fail in order; drawing only the next one costs the same at any size.
        for originals in range(job.nodes, -1, -1):
            original = math.inf
            if originals:
                hazard += draws.expovariate(originals)
                # In steady state a node's remaining life, as (t / scale) ** shape, has a gamma distribution.
                remaining = float(special.gammaincinv(1 / shape, -math.expm1(-hazard))) ** (1 / shape)
                original = job.start + scale * remaining
            while replacements and replacements[0] < original:
                yield replacements[0]
                heapq.heapreplace(replacements, replacements[0] + draws.weibullvariate(scale, shape))
            yield original
            heapq.heappush(replacements, original + draws.weibullvariate(scale, shape))


class LoggedFailures(NamedTuple):
    """A machine's failures, over and over. Each strikes a job with the job's share of the nodes as its chance."""

    # Rising, from 0.
    offsets: Sequence[float]
    machine_nodes: int
    # Where in the log the trace begins, if the log covers it. Otherwise each seed picks a place.
    trace_start: float | None = None

    @property
    def cycle(self) -> float:
        """The log's length and one mean gap, after which it repeats."""
        return self.offsets[-1] * len(self.offsets) / (len(self.offsets) - 1)

    @property
    def node_mtbf(self) -> float:
        return self.machine_nodes * self.cycle / len(self.offsets)

    def times(self, job: Job, seed: int, draws: random.Random) -> Iterator[float]:
        shift = random.Random(f"log {seed}").uniform(0, self.cycle) if self.trace_start is None else self.trace_start
        laps, place = divmod(job.start + shift, self.cycle)
        index = int(laps) * len(self.offsets) + bisect.bisect_right(self.offsets, place)
        chance = job.nodes / self.machine_nodes
        while True:
            if chance < 1:
                index += int(draws.expovariate(-math.log1p(-chance)))
            lap, position = divmod(index, len(self.offsets))
            yield lap * self.cycle + self.offsets[position] - shift
            index += 1
