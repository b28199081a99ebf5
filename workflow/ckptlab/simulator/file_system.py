"""Bandwidth shared in proportion to nodes, up to a cap a node."""

import heapq
import itertools
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import simpy

from ckptlab.simulator.scenario import Pattern, Storage

# Other traffic never shuts checkpoints out altogether.
LARGEST_BACKGROUND = 0.95


@dataclass(slots=True)
class Transfer:
    nodes: float
    loss: float
    # Readings of FileSystem._served.
    first: float
    last: float
    done: simpy.Event
    duty_cycle: float
    # The time outside the file system, which follows the transfer.
    client_seconds: float
    active: bool = True
    end_time: float = 0.0


class FileSystem:
    """Every busy node gets the same rate, so one counter follows all transfers, and a change costs O(log n)."""

    def __init__(self, env: simpy.Environment, storage: Storage) -> None:
        self.storage = storage
        self.busy_nodes = 0.0
        self.background = 0.0
        self.moved_bytes = 0.0
        self.on_change: Callable[[], None] = lambda: None
        self._env = env
        self._squares = 0.0
        self._weighted_loss = 0.0
        # The bytes that a node would have moved had it always been busy, as of `_updated`.
        self._served = self._updated = self._rate = 0.0
        self._finishing: list[tuple[float, int, Transfer]] = []
        self._order = itertools.count()
        self._alarm: simpy.Event | None = None

    @property
    def utilisation(self) -> float:
        return min(1.0, self.background + self.busy_nodes * self.storage.node_bandwidth / self.storage.capacity)

    def rate_on_joining(self, nodes: float, pattern: Pattern) -> float:
        """The bytes per second that each node of one more job would write now: what a probe would show."""
        busy = self.busy_nodes + nodes
        loss = (self._weighted_loss + nodes * pattern.loss) / busy
        rate = self.storage.node_rate(busy, self._squares + nodes**2, loss, self.background)
        client_seconds_per_byte = (1 - pattern.duty_cycle) * self.storage.seconds_alone(nodes, 1)
        return pattern.speed * rate / (pattern.duty_cycle + rate * client_seconds_per_byte)

    def start(self, nodes: float, bytes_per_node: float, pattern: Pattern) -> Transfer:
        self._advance()
        # A slow pattern holds the file system for longer, and so slows the others too.
        last = self._served + pattern.duty_cycle * bytes_per_node / pattern.speed
        client_seconds = (1 - pattern.duty_cycle) * self.storage.seconds_alone(nodes, bytes_per_node) / pattern.speed
        transfer = Transfer(
            nodes, pattern.loss, self._served, last, self._env.event(), pattern.duty_cycle, client_seconds
        )
        heapq.heappush(self._finishing, (last, next(self._order), transfer))
        self._count(transfer, 1)
        self._share()
        return transfer

    def stop(self, transfer: Transfer) -> float:
        """Abandons it if it is unfinished. Returns the share of it that was done."""
        if not transfer.active:
            remaining_seconds = transfer.end_time - self._env.now
            if remaining_seconds <= 0:
                return 1.0
            return 1 - (1 - transfer.duty_cycle) * remaining_seconds / transfer.client_seconds
        self._advance()
        self._count(transfer, -1)
        done = (self._served - transfer.first) / (transfer.last - transfer.first)
        self._share()
        return transfer.duty_cycle * done

    def carry(self, steps: Iterator[tuple[float, float]]) -> Generator[simpy.Event]:
        """The process that plays the background load."""
        for bandwidth, seconds in steps:
            self._advance()
            self.background = min(LARGEST_BACKGROUND, bandwidth / self.storage.capacity)
            self._share()
            yield self._env.timeout(seconds)

    def _count(self, transfer: Transfer, sign: int) -> None:
        transfer.active = sign > 0
        self.busy_nodes += sign * transfer.nodes
        self._squares += sign * transfer.nodes**2
        self._weighted_loss += sign * transfer.nodes * transfer.loss

    def _advance(self) -> None:
        served = self._rate * (self._env.now - self._updated)
        self._served += served
        self.moved_bytes += served * self.busy_nodes
        self._updated = self._env.now

    def _share(self) -> None:
        while self._finishing and not self._finishing[0][2].active:
            heapq.heappop(self._finishing)
        if self._finishing:
            loss = self._weighted_loss / self.busy_nodes
            self._rate = self.storage.node_rate(self.busy_nodes, self._squares, loss, self.background)
            self._alarm = self._env.timeout(max(0.0, self._finishing[0][0] - self._served) / self._rate)
            self._alarm.callbacks.append(self._finish)
        else:
            # Starting afresh keeps rounding errors from growing with the length of the trace.
            self._served = self._rate = self._weighted_loss = self._squares = 0.0
            self._alarm = None
        self.on_change()

    def _finish(self, alarm: simpy.Event) -> None:
        if alarm is self._alarm:
            self._advance()
            transfer = heapq.heappop(self._finishing)[2]
            self._count(transfer, -1)
            transfer.end_time = self._env.now + transfer.client_seconds
            if transfer.client_seconds:
                self._env.timeout(transfer.client_seconds).callbacks.append(transfer.done.trigger)
            else:
                transfer.done.succeed()
            self._share()
