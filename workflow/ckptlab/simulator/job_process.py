"""One job's life: compute, checkpoint, fail, restart. Every second of it goes into one account."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from math import inf
from typing import Any

import simpy

from ckptlab.simulator.file_system import FileSystem
from ckptlab.simulator.policies.policy import Policy, RunningJob
from ckptlab.simulator.scenario import Job, Pattern, Scenario

Steps = Generator[simpy.Event, Any]

# SimPy cannot cancel a timeout. Waiting a day at a time keeps far-off ones from piling up in its queue.
_LONGEST_TIMEOUT = 86400.0


@dataclass(slots=True)
class Accounts:
    """Node-seconds, then counts. `node_seconds` comes from the clock alone, so it checks the other five."""

    useful: float = 0.0
    writing: float = 0.0
    waiting: float = 0.0
    lost_work: float = 0.0
    restart: float = 0.0
    node_seconds: float = 0.0
    checkpoints: int = 0
    failures: float = 0.0
    busy_fraction: float = 0.0


class _NodeFailedError(Exception):
    pass


class JobProcess:
    def __init__(
        self,
        number: int,
        job: Job,
        failures: Iterator[float],
        scenario: Scenario,
        file_system: FileSystem,
        policy: Policy,
        accounts: Accounts,
    ) -> None:
        self._env, self._file_system, self._policy = policy.env, file_system, policy
        self._scenario, self._accounts = scenario, accounts
        self._end = job.start + job.seconds
        self._failures, self._fails_at = failures, next(failures)
        self._node_share = job.node_share
        self._saved_as: Pattern | None = None
        self._job = RunningJob(
            number,
            job.start,
            job.node_equivalents,
            job.bytes_per_node,
            job.time_limit,
            mtbf=scenario.failures.node_mtbf / job.nodes,
            write_seconds=scenario.storage.seconds_alone(job.node_equivalents, job.bytes_per_node),
            copy_seconds=job.bytes_per_node / scenario.copy_bandwidth,
        )
        # A job that is over sooner than its checkpoint could be written cannot have written one.
        self._final_checkpoint = scenario.final_checkpoint and job.seconds > self._job.write_seconds

    def run(self) -> Steps:
        job, failed = self._job, False
        while self._running or (job.unsaved and self._final_checkpoint):
            try:
                if failed:
                    yield from self._restart()
                    failed = False
                elif self._policy.asynchronous and self._running:
                    yield from self._asynchronous_cycle()
                else:
                    yield from self._blocking_cycle()
            except _NodeFailedError:
                # One node failure interrupts every job on that node, and counts once in total.
                self._accounts.failures += self._node_share
                self._accounts.lost_work += job.nodes * job.unsaved
                job.unsaved, failed, self._fails_at = 0.0, True, next(self._failures)
        self._accounts.useful += job.nodes * job.unsaved
        self._accounts.node_seconds += job.nodes * (self._env.now - job.start)

    @property
    def _running(self) -> bool:
        return self._env.now < self._end

    def _blocking_cycle(self) -> Steps:
        job, policy = self._job, self._policy
        yield from self._compute(self._env.now + policy.interval(job))
        while self._running and (delay := policy.delay(job)):
            yield from self._compute(self._env.now + delay)
        # With a final checkpoint a job holds its nodes past its recorded end, until that is durable.
        deadline = inf if self._final_checkpoint else self._end
        if self._env.now >= deadline:
            return
        turn = policy.ask_turn(job)
        try:
            if turn:
                yield from self._compute(inf, turn)
                yield from self._stand_still("waiting", deadline, turn)
            if self._env.now < deadline:
                yield from self._write(deadline)
        finally:
            policy.end_turn(job)

    def _write(self, deadline: float) -> Steps:
        job, pattern = self._job, self._policy.pattern(self._job)
        transfer = self._file_system.start(job.nodes, job.bytes_per_node, pattern)
        start = self._env.now
        try:
            yield from self._wait(deadline, transfer.done)
        finally:
            elapsed = self._env.now - start
            writing = min(elapsed, self._file_system.stop(transfer) * job.write_seconds / pattern.speed)
            self._accounts.writing += job.nodes * writing
            self._accounts.waiting += job.nodes * (elapsed - writing)
        if transfer.done.triggered:
            self._commit(job.unsaved, pattern)

    def _asynchronous_cycle(self) -> Steps:
        """Until the policy's next checkpoint is durable. The job's end abandons a write that is under way."""
        job = self._job
        # What is unsaved here was computed during the last write, and counts towards the interval.
        yield from self._compute(self._env.now + self._policy.interval(job) - job.unsaved)
        yield from self._stand_still("writing", min(self._end, self._env.now + job.copy_seconds))
        if not self._running:
            return
        copied, pattern = job.unsaved, self._policy.pattern(job)
        transfer = self._file_system.start(job.nodes, job.bytes_per_node, pattern)
        try:
            yield from self._compute(inf, transfer.done)
        finally:
            self._file_system.stop(transfer)
        if transfer.done.triggered:
            self._commit(copied, pattern)

    def _restart(self) -> Steps:
        job = self._job
        yield from self._stand_still("restart", min(self._end, self._env.now + self._scenario.relaunch))
        if self._saved_as is None or not self._running:
            return
        turn, transfer = self._policy.ask_turn(job), None
        try:
            if turn:
                yield from self._stand_still("restart", self._end, turn)
            transfer = self._file_system.start(job.nodes, job.bytes_per_node, self._saved_as)
            yield from self._stand_still("restart", self._end, transfer.done)
        finally:
            if transfer:
                self._file_system.stop(transfer)
            self._policy.end_turn(job)

    def _commit(self, seconds: float, pattern: Pattern) -> None:
        self._accounts.useful += self._job.nodes * seconds
        self._accounts.checkpoints += 1
        self._job.unsaved -= seconds
        self._saved_as = pattern

    def _compute(self, until: float, event: simpy.Event | None = None) -> Steps:
        start = self._job.computing_since = self._env.now
        try:
            yield from self._wait(min(until, self._end), event)
        finally:
            self._job.unsaved += self._env.now - start
            self._job.computing_since = None

    def _stand_still(self, account: str, until: float, event: simpy.Event | None = None) -> Steps:
        start = self._env.now
        try:
            yield from self._wait(until, event)
        finally:
            spent = self._job.nodes * (self._env.now - start)
            setattr(self._accounts, account, getattr(self._accounts, account) + spent)

    def _wait(self, until: float, event: simpy.Event | None) -> Steps:
        """Returns at that time or event, whichever is first, unless a node fails before."""
        env, limit = self._env, min(until, self._fails_at)
        while not (event and event.triggered):
            if env.now >= limit:
                if self._fails_at < until:
                    raise _NodeFailedError
                return
            if event is None:
                yield env.timeout(limit - env.now)
            else:
                yield event | env.timeout(min(limit - env.now, _LONGEST_TIMEOUT))
