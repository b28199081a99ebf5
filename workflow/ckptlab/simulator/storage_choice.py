"""Each figure of the file system is the stated one, or else the fitted one, or else a default."""

from collections.abc import Sequence
from statistics import fmean

import pandas as pd

from ckptlab.analysis.groups import PLACE
from ckptlab.errors import UserError
from ckptlab.results.simulations import Plain
from ckptlab.simulator.congestion import Congestion
from ckptlab.simulator.fit import Fit, fit_storage
from ckptlab.simulator.scenario import Job, Storage
from ckptlab.simulator.settings import MACHINE_DUMP_SECONDS, NODE_BANDWIDTH, Settings
from ckptlab.site.storage_classes import get_storage_class, is_lost_with_node
from ckptlab.units import counted, format_bytes


def choose_storage(
    settings: Settings, jobs: Sequence[Job], machine_nodes: int, node_mtbf: float, table: pd.DataFrame, notes: list[str]
) -> tuple[Storage, float | None, dict[str, Plain]]:
    """Also gives the factor of the contention error and the figures to store, and adds to `notes`."""
    fit = _fit_shared_storage(settings, table, notes) if settings.fit and len(table) else None
    known = fit.storage if fit else Storage(0, NODE_BANDWIDTH)
    node_bandwidth = settings.node_bandwidth or known.node_bandwidth
    congestion = Congestion(jobs, node_bandwidth, node_mtbf, settings.final_checkpoint)

    unstated = settings.capacity is None and settings.congestion is None
    if settings.capacity == "fitted" or (unstated and fit and fit.saturated):
        if fit is None:
            raise UserError("--capacity is fitted, but no blocking write was measured. Try `ckptlab run quickstart`.")
        capacity, source = known.capacity, "fitted"
    elif settings.capacity:
        capacity, source = settings.capacity, "stated"
    elif settings.congestion:
        capacity, source = congestion.capacity_for(settings.congestion), "from --congestion"
    else:
        dump = machine_nodes * fmean(job.bytes_per_node for job in jobs)
        capacity = max(dump / MACHINE_DUMP_SECONDS, node_bandwidth, known.capacity)
        source = "assumed: give --capacity or --congestion"
    storage = Storage(capacity, node_bandwidth).with_patterns(settings.patterns or known.patterns)

    busy = congestion.at(capacity)
    node_source = "stated" if settings.node_bandwidth else "fitted" if fit else "assumed: give --node-bandwidth"
    notes.append(
        f"The file system moves {format_bytes(capacity)}/s ({source}), of which Young/Daly's checkpoints would take "
        f"{100 * busy:.3g} %. A node moves at most {format_bytes(node_bandwidth)}/s ({node_source})."
    )
    patterns = "; ".join(f"{name} {100 * speed:.0f} %, {100 * loss:.0f} %" for name, speed, loss, _ in storage.patterns)
    if not settings.patterns and not (fit and fit.interference_cases):
        notes.append("Sharing it loses no bandwidth (assumed: give --loss, or run the study `interference`).")
    else:
        source = "stated" if settings.patterns else "fitted"
        notes.append(f"Each pattern's speed, and its loss under contention ({source}): {patterns}.")
    if fit:
        notes += _fit_notes(fit)
    error_factor = fit.held_out.error_factor if fit and fit.held_out and not settings.patterns else None
    notes.append(
        f"The intervals include the fit's error: each policy is also replayed with contention {error_factor:.2f} "
        "times as strong and as weak."
        if error_factor
        else "The intervals cover the random failures only: the contention model is untested on this file system."
    )
    return (
        storage,
        error_factor,
        {
            "capacity_bytes_per_s": capacity,
            "node_bytes_per_s": node_bandwidth,
            "congestion": busy,
            "loss": storage.patterns[0].loss,
            "patterns": patterns,
            "fitted_from": fit and fit.place,
            "fitted_filesystem": fit and fit.file_system_type,
            "contention_error_factor": error_factor,
            "held_out_error": fit.held_out.error if fit and fit.held_out else None,
        },
    )


def _fit_shared_storage(settings: Settings, table: pd.DataFrame, notes: list[str]) -> Fit | None:
    """The simulated jobs restart after losing a node, which volatile or node-local storage does not allow."""
    local_types = sorted(filter(is_lost_with_node, table["filesystem"].dropna().unique()))
    is_local = table["filesystem"].isin(local_types)
    # A failed or load row may lack the column, so whole runs at a scratch directory are excluded.
    is_local = is_local.groupby([table[key] for key in ("run", *PLACE)], dropna=False).transform("any")
    fit = fit_storage(table[~is_local])
    if local_types:
        names = " and ".join(f"{name} ({get_storage_class(name).replace('_', '-')})" for name in local_types)
        reason = f"The fit excludes the measurements on {names}, since a checkpoint there is lost with its node."
        if fit is None and settings.capacity == "fitted":
            raise UserError(f"--capacity is fitted, but no shared file system was measured. {reason}")
        notes.append(reason)
    return fit


def _fit_notes(fit: Fit) -> list[str]:
    notes = [
        f"The fit is to the newest runs at {fit.place}{', on emulated nodes' * fit.emulated}; --no-fit ignores them."
    ]
    if not fit.saturated:
        least = format_bytes(fit.storage.capacity)
        notes.append(f"None shows the file system full as nodes are added: its capacity is {least}/s or more.")
    if held := fit.held_out:
        notes.append(
            f"With each load held out in turn, the fit misses the checkpoint's time by {100 * held.error:.0f} % on "
            f"average over {counted(held.cases, 'case')}, and {100 * held.worst:.0f} % at worst. Ignoring the load "
            f"misses it by {100 * held.error_ignoring_load:.0f} %. Predictions inside the measured 95 % interval: "
            f"{held.within}."
        )
    elif fit.interference_cases:
        notes.append("Only one load was measured, so none could be held out to test the fit.")
    if fit.censored:
        notes.append(f"{counted(fit.censored, 'checkpoint')} under a load timed out, so the fitted loss is too low.")
    return notes
