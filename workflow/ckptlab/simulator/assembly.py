"""Turns settings, files and measurements into a scenario, and says in sentences what was assumed."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ckptlab.errors import UserError
from ckptlab.results.simulations import Plain
from ckptlab.simulator import darshan
from ckptlab.simulator.background import Bursts, Recorded, Steady
from ckptlab.simulator.failures import Lifetimes, LoggedFailures
from ckptlab.simulator.file_system import LARGEST_BACKGROUND
from ckptlab.simulator.scenario import Failures, Job, Scenario, peak_nodes, span
from ckptlab.simulator.settings import BUILT_IN_JOBS, Settings, Share
from ckptlab.simulator.storage_choice import choose_storage
from ckptlab.simulator.time_series import read_failure_log, read_load_series
from ckptlab.simulator.traces.built_in import built_in_trace
from ckptlab.simulator.traces.reading import read_trace
from ckptlab.units import counted, format_bytes, format_seconds


class Assembled(NamedTuple):
    scenario: Scenario
    parameters: dict[str, Plain]
    notes: list[str]


def assemble(settings: Settings, table: pd.DataFrame) -> Assembled:
    if settings.trace:
        trace = read_trace(settings.trace, settings.cores_per_node, settings.columns)
    else:
        trace = built_in_trace(settings.jobs or BUILT_IN_JOBS, seed=1)
    jobs = sorted(trace.jobs, key=lambda job: (job.start, job.seconds, job.nodes))[: settings.jobs]
    first = jobs[0].start
    size = 0.0 if settings.size == "darshan" else settings.size
    jobs = [job._replace(start=job.start - first, bytes_per_node=size) for job in jobs]
    nodes = settings.machine_nodes or peak_nodes(jobs)
    if nodes < (largest := max(job.nodes for job in jobs)):
        raise UserError(f"--machine-nodes is {nodes:,}, but a job has {largest:,} nodes. Give at least that.")
    extent = f"{counted(len(jobs), 'job')} over {span(jobs) / 86400:,.4g} days on {counted(nodes, 'node')}"
    notes = [f"{trace.name}: {extent}. {trace.left_out()}".strip()]
    notes += trace.notes
    if partial_job_count := sum(job.node_share < 1 for job in jobs):
        notes.append(
            f"Jobs that hold only a part of their nodes' cores: {partial_job_count:,}. Their bytes, bandwidth and "
            "node time are that part of a node's."
        )

    sizes = f"{format_bytes(size)} a node (--size)"
    if settings.size == "darshan":
        jobs = darshan.with_logged_sizes(jobs, darshan.darshan_transfers(table), settings.ranks_per_node)
        least, most = (format_bytes(pick(job.bytes_per_node for job in jobs)) for pick in (min, max))
        sizes = f"{least} to {most} a node, all that a Darshan log of the nearest size wrote"
    ending = "Jobs end with one" if settings.final_checkpoint else "A job's end saves its work for free"
    notes.append(f"A checkpoint is {sizes}. {ending}.")

    failures = _failures(settings, jobs, nodes, None if trace.epoch is None else trace.epoch + first, notes)
    storage, error_factor, figures = choose_storage(settings, jobs, nodes, failures.node_mtbf, table, notes)
    load = _load(settings, storage.capacity, table, notes)
    scenario = Scenario(
        jobs,
        nodes,
        storage,
        failures,
        load,
        settings.final_checkpoint,
        settings.relaunch,
        settings.period,
        settings.copy_bandwidth,
        error_factor,
    )
    parameters: dict[str, Plain] = {
        "trace": trace.name,
        "jobs": len(jobs),
        "machine_nodes": nodes,
        "user_count": trace.user_count,
        "skipped_rows": trace.skipped_rows,
        "span_seconds": span(jobs),
        "bytes_per_node": size or None,
        "final_checkpoint": settings.final_checkpoint,
        "failure_log": settings.failures.name if isinstance(settings.failures, Path) else None,
        "weibull_shape": None if isinstance(settings.failures, Path) else settings.failures.shape,
        "node_mtbf_seconds": failures.node_mtbf,
        "relaunch_seconds": settings.relaunch,
        "load_bytes_per_s": load.mean if load else 0.0,
        "load_burst_seconds": settings.load_bursts,
        "period_seconds": settings.period,
        "copy_bytes_per_s": settings.copy_bandwidth,
    }
    return Assembled(scenario, parameters | figures, notes)


def _failures(settings: Settings, jobs: Sequence[Job], nodes: int, began: float | None, notes: list[str]) -> Failures:
    if not isinstance(law := settings.failures, Path):
        kind = "exponential" if law.shape == 1 else f"Weibull of shape {law.shape:g}, in steady state"
        notes.append(f"A node fails every {law.mtbf(1) / 86400:,.5g} days on average (--node-lifetime): {kind}.")
        return Lifetimes(law)
    log = read_failure_log(law, settings.failure_system)
    covered = began is not None and log.times[0] <= began + span(jobs) and began <= log.times[-1] and began > 1e8
    start = began - log.times[0] if began is not None and covered else None
    failures = LoggedFailures([time - log.times[0] for time in log.times], nodes, start)
    notes.append(
        f"{law.name}: {counted(len(log.times), 'failure')}, one every {format_seconds(failures.node_mtbf / nodes)}, "
        f"spread over the machine and replayed "
        f"{'at their own dates' if covered else 'from a place that the seed picks'}."
    )
    notes += log.notes
    return failures


def _load(
    settings: Settings, capacity: float, table: pd.DataFrame, notes: list[str]
) -> Steady | Bursts | Recorded | None:
    load: Steady | Bursts | Recorded
    if settings.load is None:
        return None
    if settings.load == "darshan":
        load = darshan.logged_load(darshan.darshan_transfers(table))
        peak, source = max(load.rates), "from the Darshan logs, repeated"
    elif isinstance(settings.load, Path):
        series = read_load_series(settings.load)
        load = Recorded.from_samples(series.times, series.values)
        peak, source = max(load.rates), f"from {settings.load.name}, repeated"
        notes += series.notes
    else:
        peak = settings.load.of_capacity * capacity if isinstance(settings.load, Share) else settings.load
        load, source = Steady(peak), "steady"
        if settings.load_bursts:
            load = Bursts(peak / 2, settings.load_bursts)
            source = f"on half of the time, in bursts of about {format_seconds(settings.load_bursts)}"
    notes.append(f"Other traffic averages {format_bytes(load.mean)}/s: {source}.")
    if peak > LARGEST_BACKGROUND * capacity:
        notes.append(f"Its peak of {format_bytes(peak)}/s is cut to {100 * LARGEST_BACKGROUND:g} % of the capacity.")
    return load
