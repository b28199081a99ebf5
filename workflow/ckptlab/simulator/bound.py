"""The bound with no contention: every job has the file system to itself, and knows when it will end.

It meets the same failures as the policies, and foresees none. So it bounds their mean waste, not each seed's.
"""

import math
from dataclasses import replace
from functools import partial

from ckptlab.analysis.checkpoint_interval import daly_interval
from ckptlab.simulator.job_process import Accounts
from ckptlab.simulator.policies.policy import Policy, RunningJob, Surroundings
from ckptlab.simulator.replay import replay
from ckptlab.simulator.scenario import Scenario


def replay_bound(scenario: Scenario, asynchronous: bool, seed: int) -> Accounts:
    oracle = partial(_Oracle, scenario=scenario, asynchronous=asynchronous)
    return replay(replace(scenario, load=None), oracle, seed, shared=False)


class _Oracle(Policy):
    """Cuts the time that remains into the number of equal intervals that keeps the most work."""

    def __init__(self, surroundings: Surroundings, scenario: Scenario, asynchronous: bool) -> None:
        super().__init__(surroundings)
        self.asynchronous = asynchronous
        self._scenario = scenario

    def interval(self, job: RunningJob) -> float:
        seconds = self._scenario.jobs[job.number].seconds
        left = job.start + seconds - self.env.now + job.unsaved
        stall = job.copy_seconds if self.asynchronous else job.write_seconds
        background = job.write_seconds if self.asynchronous else 0.0
        if not (self._scenario.final_checkpoint and seconds > job.write_seconds):
            # The last interval is safe as soon as it ends, so it is best that much longer than the others.
            left -= stall + background

        def length(count: int) -> float:
            return (left - (count - 1) * stall) / count

        def kept(count: int) -> float:
            return -count * math.expm1(-length(count) / job.mtbf)

        near = int((left + stall) / (max(daly_interval(stall, job.mtbf), background) + stall))
        counts = [count for count in range(max(2, near - 1), near + 3) if length(count) > background]
        best = max([1, *counts], key=kept) if counts else 1
        return math.inf if best == 1 else length(best)
