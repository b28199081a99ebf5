"""The same interval for every job."""

from ckptlab.simulator.policies.policy import Policy, RunningJob


class Fixed(Policy):
    def interval(self, job: RunningJob) -> float:
        return self.period
