"""Each job takes Daly's interval for its own size, and ignores the others."""

from ckptlab.analysis.checkpoint_interval import daly_interval
from ckptlab.simulator.policies.policy import Policy, RunningJob


class YoungDaly(Policy):
    def interval(self, job: RunningJob) -> float:
        return daly_interval(job.write_seconds, job.mtbf)
