"""What a policy may know, and what it decides."""

from dataclasses import dataclass
from typing import NamedTuple

import simpy

from ckptlab.simulator.file_system import FileSystem
from ckptlab.simulator.scenario import Pattern


@dataclass(slots=True, eq=False)
class RunningJob:
    """What a job knows of itself: neither when it will end nor when it will fail."""

    number: int
    start: float
    # Job.node_equivalents.
    nodes: float
    bytes_per_node: float
    time_limit: float | None
    mtbf: float
    # To write a checkpoint with the file system to itself, and to copy one in memory.
    write_seconds: float
    copy_seconds: float
    # Computation that a failure would lose, as of `computing_since` while the job computes.
    unsaved: float = 0.0
    computing_since: float | None = None


class Surroundings(NamedTuple):
    env: simpy.Environment
    file_system: FileSystem
    seed: int
    period: float


class Policy:
    """One instance serves all the jobs of a replay."""

    asynchronous = False

    def __init__(self, surroundings: Surroundings) -> None:
        self.env, self.file_system, self.seed, self.period = surroundings

    def interval(self, job: RunningJob) -> float:
        """The computation until the next checkpoint is due."""
        raise NotImplementedError

    def delay(self, job: RunningJob) -> float:
        """How long to compute on, once a checkpoint is due, before being asked again. 0 writes it."""
        return 0.0

    def pattern(self, job: RunningJob) -> Pattern:
        return self.file_system.storage.patterns[0]

    def ask_turn(self, job: RunningJob) -> simpy.Event | None:
        """An event to wait for before using the file system, or None to go at once."""
        return None

    def end_turn(self, job: RunningJob) -> None:
        """The job no longer uses the file system, or no longer waits for it."""
