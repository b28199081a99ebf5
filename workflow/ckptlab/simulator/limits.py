"""Refuses at once a simulation that would take hours, which a slip in a unit easily asks for."""

from collections.abc import Sequence

from ckptlab.analysis.checkpoint_interval import daly_interval
from ckptlab.errors import UserError
from ckptlab.simulator.scenario import Scenario, span

# Each of these takes some minutes.
MOST_EVENTS = 20_000_000


def require_feasible(scenario: Scenario, policies: Sequence[str]) -> None:
    jobs, storage, node_mtbf = scenario.jobs, scenario.storage, scenario.failures.node_mtbf
    writes = [storage.seconds_alone(job.node_equivalents, job.bytes_per_node) for job in jobs]
    stalls = writes
    if "thomine" in policies:
        stalls = [
            min(write, job.bytes_per_node / scenario.copy_bandwidth) for job, write in zip(jobs, writes, strict=True)
        ]
    checkpoints = sum(
        job.seconds / max(write, daly_interval(stall, node_mtbf / job.nodes))
        for job, write, stall in zip(jobs, writes, stalls, strict=True)
    )
    fixed = sum(job.seconds / (scenario.period + write) for job, write in zip(jobs, writes, strict=True))
    # Final checkpoints can queue far beyond the trace's end, and the load goes on until they are done.
    backlog = sum(job.node_equivalents * job.bytes_per_node for job in jobs) / storage.capacity
    counts = {
        "failures. Check --node-lifetime or the log": sum(job.nodes * job.seconds for job in jobs) / node_mtbf,
        "checkpoints. Check --size and the failure rate": checkpoints,
        "checkpoints. Check --period": fixed if "fixed" in policies else 0,
        "changes of load. Use a coarser --load": (span(jobs) + backlog) / scenario.load.mean_step
        if scenario.load
        else 0,
    }
    for what, count in counts.items():
        if count > MOST_EVENTS:
            raise UserError(
                f"One replay would have about {count:.2g} {what}, or take fewer --jobs. The limit is {MOST_EVENTS:,}."
            )
