"""One policy and one seed, from the first job to the last."""

import random
from collections.abc import Callable

import simpy

from ckptlab.simulator.file_system import FileSystem
from ckptlab.simulator.job_process import Accounts, JobProcess, Steps
from ckptlab.simulator.policies.policy import Policy, Surroundings
from ckptlab.simulator.scenario import Job, Scenario


def replay(
    scenario: Scenario, make_policy: Callable[[Surroundings], Policy], seed: int, shared: bool = True
) -> Accounts:
    """Unless `shared`, each job gets a file system of its own."""
    env = simpy.Environment()
    file_system = FileSystem(env, scenario.storage)
    policy = make_policy(Surroundings(env, file_system, seed, scenario.period))
    accounts = Accounts()
    free_nodes = simpy.Container(env, init=scenario.machine_nodes)
    # Each job has its own random numbers, so it meets the same failures whatever the policy does.
    job_seeds = random.Random(f"failures {seed}")

    def run_job(number: int, job: Job) -> Steps:
        failures = scenario.failures.times(job, seed, random.Random(job_seeds.getrandbits(64)))
        used = file_system if shared else FileSystem(env, scenario.storage)
        yield from JobProcess(number, job, failures, scenario, used, policy, accounts).run()
        free_nodes.put(job.node_equivalents)

    def start_jobs() -> Steps:
        for number, job in enumerate(scenario.jobs):
            if job.start > env.now:
                yield env.timeout(job.start - env.now)
            # Final checkpoints hold nodes for longer than the trace says, and the jobs behind them start late.
            yield free_nodes.get(job.node_equivalents)
            env.process(run_job(number, job._replace(start=env.now)))
        yield free_nodes.get(scenario.machine_nodes)

    if scenario.load:
        env.process(file_system.carry(scenario.load.steps(seed)))
    env.run(env.process(start_jobs()))
    accounts.busy_fraction = file_system.moved_bytes / scenario.storage.capacity / env.now
    return accounts
