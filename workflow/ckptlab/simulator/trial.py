"""What a worker process runs. It imports no pandas, and so starts sooner."""

import signal

from ckptlab.simulator.bound import replay_bound
from ckptlab.simulator.job_process import Accounts
from ckptlab.simulator.policies import POLICIES
from ckptlab.simulator.replay import replay
from ckptlab.simulator.scenario import Scenario

# By whether checkpoints are asynchronous.
BOUNDS = {False: "blocking bound", True: "async bound"}


def leave_signals_to_parent() -> None:
    """On Ctrl-C the parent ends its workers. If it was killed, they end quietly when they next report."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def run_trial(scenario: Scenario, trial: tuple[str, int]) -> Accounts:
    name, seed = trial
    if name in POLICIES:
        return replay(scenario, POLICIES[name], seed)
    return replay_bound(scenario, name == BOUNDS[True], seed)
