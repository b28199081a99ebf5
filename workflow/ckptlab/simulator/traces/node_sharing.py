"""The fraction of its nodes that a job holds, where several jobs can run on one node."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, islice, pairwise
from statistics import fmean, median
from typing import NamedTuple

from ckptlab.simulator.scenario import Job

# Shares are multiples of 2**-20, so that the replay adds and subtracts them without rounding errors.
_SHARE_RESOLUTION = 2**20
# A sample of each job's hosts keeps the cost independent of the job's size.
_MAX_HOSTS_PER_JOB = 16
# Jobs can appear to overlap when the clocks change or one is suspended, so a host's peak overstates its cores.
_BUSY_TIME_QUANTILE = 0.95


class Placement(NamedTuple):
    cores_per_node: float
    """The cores that the job holds on each of its nodes."""
    node_list: str
    """In Slurm's hostlist syntax. Empty if unknown."""


def compute_node_share(job_cores: float, node_cores: float) -> float:
    return max(1, math.floor(min(1.0, job_cores / node_cores) * _SHARE_RESOLUTION)) / _SHARE_RESOLUTION


def infer_node_cores(jobs: Sequence[Job], placements: Sequence[Placement]) -> list[float]:
    """For each job, the mean core count of its hosts, from the cores that jobs held there concurrently."""
    sample_hosts = cache(lambda node_list: list(islice(_expand_node_list(node_list), _MAX_HOSTS_PER_JOB)))
    usage: dict[str, list[tuple[Job, float]]] = defaultdict(list)
    for job, placement in zip(jobs, placements, strict=True):
        for host in sample_hosts(placement.node_list):
            usage[host].append((job, placement.cores_per_node))
    host_cores = {host: _estimate_host_cores(host_usage) for host, host_usage in usage.items()}
    typical_cores = median(host_cores.values() or [0])
    # Such a host was never full during the trace.
    host_cores |= {host: typical_cores for host, cores in host_cores.items() if cores < typical_cores / 4}
    max_cores = max([*host_cores.values(), *(placement.cores_per_node for placement in placements)])
    return [
        fmean([host_cores[host] for host in sample_hosts(placement.node_list)] or [max_cores])
        for placement in placements
    ]


def _estimate_host_cores(usage: Sequence[tuple[Job, float]]) -> float:
    changes = sorted(
        change for job, cores in usage for change in ((job.start, cores), (job.start + job.seconds, -cores))
    )
    seconds_by_level: dict[float, float] = defaultdict(float)
    level = 0.0
    for (time, change), (next_time, _) in pairwise(changes):
        level += change
        if level > 0.5:
            seconds_by_level[round(level, 3)] += next_time - time
    levels = sorted(seconds_by_level)
    cumulative_seconds = list(accumulate(seconds_by_level[level] for level in levels))
    sustained_cores = levels[bisect_left(cumulative_seconds, _BUSY_TIME_QUANTILE * cumulative_seconds[-1])]
    return max(sustained_cores, *(cores for _, cores in usage))


def _expand_node_list(node_list: str) -> Iterator[str]:
    """Lazily, so that a damaged range costs nothing: "a[1-2,5],b" gives a1, a2, a5 and b."""
    for expression in re.findall(r"(?:[^,\[]|\[[^\]\[]*\]){1,200}", node_list):
        yield from _expand_ranges(expression)


def _expand_ranges(expression: str) -> Iterator[str]:
    if not (match := re.search(r"\[([\d,-]+)\]", expression)):
        yield expression
        return
    for first, last in re.findall(r"(\d{1,18})(?:-(\d{1,18}))?", match[1]):
        for number in range(int(first), max(int(first), int(last or first)) + 1):
            for suffix in _expand_ranges(expression[match.end() :]):
                yield f"{expression[: match.start()]}{number:0{len(first)}}{suffix}"
