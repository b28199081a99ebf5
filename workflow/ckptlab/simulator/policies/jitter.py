"""Daly's interval, stretched or shrunk at random, so that jobs that start together drift apart."""

import random

from ckptlab.simulator.policies.policy import RunningJob, Surroundings
from ckptlab.simulator.policies.young_daly import YoungDaly

# Costs a job that is alone about 1 % more waste.
SPREAD = 0.25


class Jitter(YoungDaly):
    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self._random = random.Random(f"jitter {self.seed}")

    def interval(self, job: RunningJob) -> float:
        return super().interval(job) * self._random.uniform(1 - SPREAD, 1 + SPREAD)
