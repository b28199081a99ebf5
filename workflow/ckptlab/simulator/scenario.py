"""Everything that a replay takes, apart from the policy and the seed. Values are bytes and seconds."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol


class Job(NamedTuple):
    start: float
    seconds: float
    nodes: int
    # What was asked for at submission, if the trace says.
    time_limit: float | None = None
    # Of a whole node, as are the bandwidths.
    bytes_per_node: float = 0.0
    # The fraction of each of its nodes' cores that the job holds.
    node_share: float = 1.0

    @property
    def node_equivalents(self) -> float:
        """What bytes, bandwidth and node time are proportional to. The failure rate is proportional to `nodes`."""
        return self.nodes * self.node_share


class Pattern(NamedTuple):
    """A way to lay a checkpoint out."""

    name: str
    # Its bandwidth alone, as a share of the fastest pattern's.
    speed: float
    # The share of the capacity that vanishes when two equal jobs use it at once.
    loss: float
    # The fraction of its time alone that it spends in the file system. The rest neither suffers nor causes contention.
    duty_cycle: float = 1.0


class Storage(NamedTuple):
    capacity: float
    node_bandwidth: float
    # The fastest comes first.
    patterns: tuple[Pattern, ...] = (Pattern("default", 1.0, 0.0),)
    # Multiplies the slowdown that contention causes, to replay the limits of the model's error.
    contention_error: float = 1.0

    def with_patterns(self, patterns: Sequence[Pattern]) -> Storage:
        ordered = sorted(patterns, key=lambda pattern: (-pattern.speed, pattern.loss))
        return self._replace(patterns=tuple(each._replace(speed=each.speed / ordered[0].speed) for each in ordered))

    def node_rate(self, nodes: float, squares: float, loss: float, background: float = 0.0) -> float:
        """What each of the `nodes` that are busy gets. `squares` sums the square of each job's nodes.

        `background` is the share of the capacity that other traffic takes first.
        """
        # 0 for one stream and 1 for two equal ones, so that a tiny neighbour costs a large job next to nothing.
        mixing = min(1.0, 2 * (1 - background**2 - (1 - background) ** 2 * squares / nodes**2))
        efficiency = 1 - loss * mixing
        if self.contention_error != 1:
            # No job may be faster than it is alone.
            max_efficiency = nodes / math.sqrt(squares) / (1 - background)
            efficiency = min(efficiency / math.pow(self.contention_error, mixing), max_efficiency)
        return min(self.node_bandwidth, self.capacity * (1 - background) * efficiency / nodes)

    def seconds_alone(self, nodes: float, bytes_per_node: float) -> float:
        return bytes_per_node / min(self.node_bandwidth, self.capacity / nodes)


class Failures(Protocol):
    @property
    def node_mtbf(self) -> float: ...

    def times(self, job: Job, seed: int, draws: random.Random) -> Iterator[float]:
        """The endless rising times at which one of a job's nodes fails. `draws` is the job's own."""


class Load(Protocol):
    @property
    def mean_step(self) -> float: ...

    def steps(self, seed: int) -> Iterator[tuple[float, float]]:
        """The background's bytes per second, and how long each lasts."""


@dataclass(frozen=True)
class Scenario:
    # In order of start, the first at 0.
    jobs: Sequence[Job]
    machine_nodes: int
    storage: Storage
    failures: Failures
    load: Load | None = None
    final_checkpoint: bool = True
    relaunch: float = 0.0
    period: float = 3600.0
    copy_bandwidth: float = 10 * 2**30
    # HeldOut.error_factor of the fit that gave `storage` its patterns, if there is one.
    contention_error_factor: float | None = None


def span(jobs: Sequence[Job]) -> float:
    return max(job.start + job.seconds for job in jobs)


def peak_nodes(jobs: Sequence[Job]) -> int:
    changes = [(job.start, job.node_equivalents) for job in jobs]
    changes += [(job.start + job.seconds, -job.node_equivalents) for job in jobs]
    peak = max(itertools.accumulate(change for _, change in sorted(changes)))
    return max(math.ceil(peak), *(job.nodes for job in jobs))
