"""A seeded workload, for when there is no trace."""

import heapq
import math
import random

from ckptlab.simulator.scenario import Job
from ckptlab.simulator.traces.trace import Trace

MACHINE_NODES = 4096
SIZES = [16, 32, 64, 128, 256, 512, 1024]
SHORTEST, LONGEST = 1800, 24 * 3600


def built_in_trace(count: int, seed: int) -> Trace:
    """A queue that never empties: each job starts, in order, as soon as enough nodes are free."""
    draws = random.Random(f"workload {seed}")
    trace = Trace("built-in")
    trace.notes.append("The built-in workload stands for no real site.")
    now, free = 0.0, MACHINE_NODES
    running: list[tuple[float, int]] = []
    for _ in range(count):
        nodes = draws.choice(SIZES)
        seconds = SHORTEST * (LONGEST / SHORTEST) ** draws.random()
        while free < nodes:
            now, released = heapq.heappop(running)
            free += released
        free -= nodes
        heapq.heappush(running, (now + seconds, nodes))
        trace.jobs.append(Job(now, seconds, nodes, time_limit=3600.0 * math.ceil(seconds / 3600)))
    return trace
