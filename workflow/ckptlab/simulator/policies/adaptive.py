"""Each job, on its own, puts a checkpoint off while the expected saving exceeds the added risk."""

from ckptlab.simulator.policies.forecast import Forecast
from ckptlab.simulator.policies.policy import RunningJob, Surroundings
from ckptlab.simulator.policies.young_daly import YoungDaly
from ckptlab.simulator.scenario import Pattern

# A job that waits looks at the load this many times in a busy spell, but not more than 200 times an interval.
LOOKS_PER_SPELL = 10
SHORTEST_DELAY = 1 / 200


class Adaptive(YoungDaly):
    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self._forecast = Forecast()
        self.file_system.on_change = lambda: self._forecast.observe(self.env.now, self.file_system.utilisation)

    def delay(self, job: RunningJob) -> float:
        wait = self._forecast.busy_for(self.env.now)
        if not wait:
            return 0.0
        # Writing now is slow until the spell or the checkpoint ends.
        now = job.bytes_per_node / self.file_system.rate_on_joining(job.nodes, self.pattern(job))
        quiet = self.file_system.storage._replace(
            capacity=self.file_system.storage.capacity * (1 - self._forecast.quiet_level)
        ).seconds_alone(job.nodes, job.bytes_per_node)
        saving = min(wait, now) * (1 - quiet / now)
        # Up to the best interval, the work at risk is paid for by rarer checkpoints. Only the rest is added.
        interval = self.interval(job)
        risk = wait * (job.unsaved - interval + wait / 2) / job.mtbf
        return max(min(wait, now) / LOOKS_PER_SPELL, interval * SHORTEST_DELAY) if saving > risk else 0.0

    def pattern(self, job: RunningJob) -> Pattern:
        patterns = self.file_system.storage.patterns
        return max(patterns, key=lambda pattern: self.file_system.rate_on_joining(job.nodes, pattern))
