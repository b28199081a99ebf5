"""Jobs take turns, after Herault et al. (2018). The next is the one whose transfer costs the others least.

A job whose checkpoint is due computes on until its turn. One that has ended or must restart stands still.
"""

from itertools import islice

import simpy

from ckptlab.simulator.policies.policy import RunningJob, Surroundings
from ckptlab.simulator.policies.young_daly import YoungDaly

# Only the longest waiting are weighed, so that an overloaded system does not take quadratic time.
CANDIDATES = 64


class LeastWaste(YoungDaly):
    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self._waiting: dict[RunningJob, simpy.Event] = {}
        self._admitted_nodes = 0.0

    def ask_turn(self, job: RunningJob) -> simpy.Event | None:
        if not self._waiting and self._has_room():
            self._admitted_nodes += job.nodes
            return None
        self._waiting[job] = self.env.event()
        return self._waiting[job]

    def end_turn(self, job: RunningJob) -> None:
        if self._waiting.pop(job, None) is None:
            self._admitted_nodes -= job.nodes
        while self._waiting and self._has_room():
            chosen = self._least_wasteful()
            self._admitted_nodes += chosen.nodes
            self._waiting.pop(chosen).succeed()

    def _has_room(self) -> bool:
        """One job at a time would leave bandwidth idle wherever its nodes cannot fill the file system."""
        storage = self.file_system.storage
        return self._admitted_nodes * storage.node_bandwidth < storage.capacity * (1 - self.file_system.background)

    def _least_wasteful(self) -> RunningJob:
        rates = {job: self._waste_rate(job) for job in islice(self._waiting, CANDIDATES)}
        total = sum(rates.values())
        return min(rates, key=lambda job: job.write_seconds * (total - rates[job]))

    def _waste_rate(self, job: RunningJob) -> float:
        """The node-seconds that each second of this job's wait is expected to cost."""
        if job.computing_since is None:
            return job.nodes
        at_risk = job.unsaved + self.env.now - job.computing_since
        return job.nodes * min(1.0, (job.write_seconds + at_risk) / job.mtbf)
