"""Scenarios whose every figure a test can choose."""

import itertools
import math
from typing import NamedTuple

from ckptlab.analysis.checkpoint_interval import THOMINE_NODES
from ckptlab.simulator.failures import Lifetimes
from ckptlab.simulator.scenario import Scenario, Storage, peak_nodes
from ckptlab.simulator.traces.built_in import built_in_trace

GIB = 2**30


class Scripted(NamedTuple):
    """Every running job fails at these times."""

    at: list
    node_mtbf: float = 1e12

    def times(self, job, seed, draws):
        return itertools.chain((time for time in self.at if time > job.start), [math.inf])


NEVER = Scripted([])


def small(jobs, **changes):
    """One or two nodes write 100 bytes each in 10 s."""
    defaults = {"machine_nodes": peak_nodes(jobs), "storage": Storage(20, 10), "failures": NEVER, "period": 100}
    return Scenario(jobs, **(defaults | changes))


def busy_cluster(count, capacity=40, **changes):
    jobs = [job._replace(bytes_per_node=96 * GIB) for job in built_in_trace(count, seed=5).jobs]
    defaults = {"storage": Storage(capacity * GIB, GIB), "failures": Lifetimes(THOMINE_NODES)}
    return Scenario(jobs, 4096, **(defaults | changes))
