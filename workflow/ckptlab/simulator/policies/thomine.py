"""Copy the state and write it in the background, as often as equation 7 of Thomine et al. (2013) says."""

from ckptlab.analysis.checkpoint_interval import Costs, Simulation, thomine_checkpoints
from ckptlab.simulator.policies.policy import Policy, RunningJob

# The equation needs the length of the run. A job knows only its time limit; without one, this is the paper's.
RUN_TIME = 24 * 3600.0


class Thomine(Policy):
    asynchronous = True

    def interval(self, job: RunningJob) -> float:
        run = Simulation(job.time_limit or RUN_TIME)
        costs = Costs(job.copy_seconds, job.copy_seconds + job.write_seconds)
        return run.run_time / thomine_checkpoints(costs, run, run.crash_probability(job.mtbf))
