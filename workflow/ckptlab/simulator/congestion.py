"""Congestion: the share of the capacity that Young/Daly's checkpoints would take, with no contention or failure."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ckptlab.analysis.checkpoint_interval import daly_interval
from ckptlab.errors import UserError
from ckptlab.simulator.scenario import Job, Storage, span


class Congestion:
    def __init__(self, jobs: Sequence[Job], node_bandwidth: float, node_mtbf: float, final_checkpoint: bool) -> None:
        kinds: dict[tuple[float, float, int], int] = {}
        keys = ((job.node_equivalents, job.bytes_per_node, job.nodes) for job in jobs)
        self._kind = np.array([kinds.setdefault(key, len(kinds)) for key in keys])
        self._kinds = list(kinds)
        self._seconds = np.array([job.seconds for job in jobs])
        self._bytes = np.array([job.node_equivalents * job.bytes_per_node for job in jobs])
        self._span = span(jobs)
        self._node_bandwidth, self._node_mtbf, self._final = node_bandwidth, node_mtbf, final_checkpoint

    def at(self, capacity: float) -> float:
        storage = Storage(capacity, self._node_bandwidth)
        writes = [storage.seconds_alone(*kind[:2]) for kind in self._kinds]
        intervals = [
            daly_interval(write, self._node_mtbf / nodes)
            for write, (*_, nodes) in zip(writes, self._kinds, strict=True)
        ]
        write, interval = np.array(writes)[self._kind], np.array(intervals)[self._kind]
        whole, rest = np.divmod(self._seconds, interval + write)
        last = np.where(self._final & (self._seconds > write), rest > 0, np.maximum(0, rest - interval) / write)
        return float(((whole + last) * self._bytes).sum() / capacity / self._span)

    def capacity_for(self, wanted: float) -> float:
        """The largest capacity that is this congested."""
        # Below the answer congestion can fall again, as checkpoints get rarer than jobs are long. So come from above.
        high = float(self._bytes.sum()) / self._span / wanted
        high = max(high, float((self._bytes / self._seconds).max()))
        while self.at(high) >= wanted / 4:
            high *= 4
        most = 0.0
        for _ in range(200):
            most = max(most, self.at(high / 1.2))
            if most >= wanted:
                return _bisect(lambda capacity: self.at(capacity) >= wanted, high / 1.2, high)
            high /= 1.2
        raise UserError(
            f"--congestion is {100 * wanted:g} %, but at any capacity these jobs' checkpoints take at most "
            f"{100 * most:.3g} %: most jobs end before their first. Ask for less, or give --capacity."
        )


def _bisect(congested: Callable[[float], bool], low: float, high: float) -> float:
    for _ in range(20):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if congested(middle) else (low, middle)
    return low
