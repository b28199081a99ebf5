"""What a checkpoint and a restart cost, from the measurements of one configuration."""

import math
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ckptlab.analysis.checkpoint_interval import Costs
from ckptlab.analysis.duration_scaling import MAX_SCALE_FACTOR, Scale, scale_duration
from ckptlab.analysis.groups import PLACE, group_numbers
from ckptlab.analysis.interference import quiet
from ckptlab.analysis.intervals import numbers
from ckptlab.analysis.mean_durations import Tail, Time, estimate_mean_duration, summarise_tail
from ckptlab.analysis.samples import KEYS, point_labels
from ckptlab.analysis.summary import summarise
from ckptlab.errors import UserError, suggestion
from ckptlab.site.storage_classes import get_storage_class, is_lost_with_node
from ckptlab.units import counted, format_bytes

_CONFIGURATION = [key for key in KEYS if key not in ("operation", "series", "point")]


class Wanted(NamedTuple):
    partition: str | None = None
    scratch: str | None = None
    mode: str | None = None
    method: str | None = None
    ranks: int | None = None
    size: int | None = None
    nodes: int | None = None


class Target(NamedTuple):
    """The job that is planned for. None where neither the options nor the measurements give the value."""

    nodes: int | None
    size: int | None
    scale: Scale


class Measured(NamedTuple):
    summary: pd.DataFrame
    """The summary's row for the write, then the one for the read if that gave a time."""
    stall: Time
    durable: Time
    restart: Time | None
    """These three are scaled to `target`."""
    target: Target
    tails: dict[str, Tail]
    """Of the unscaled rounds of `checkpoint`, and of `stall` and `restart` where those were timed separately."""
    timeout_count: int

    @property
    def file_system_type(self) -> str | None:
        return next(iter(self.summary["filesystem"].dropna()), None)

    def costs(self, restart: Time) -> Costs:
        return _costs(self.stall.value, self.durable.value, restart.value)

    def extremes(self, restart: Time) -> list[Costs]:
        """The costs at the ends of the 95 % intervals. One round gives none."""
        if self.stall.low is None or self.durable.low is None:
            return []
        # A blocking write has one time, not two that could err in opposite directions.
        pairs = zip if self.stall == self.durable else product
        writes = pairs(self.stall.ends, self.durable.ends)
        return [_costs(stall, durable, read) for stall, durable in writes for read in restart.ends]


def measured_costs(table: pd.DataFrame, wanted: Wanted) -> Measured:
    """The method with the lowest mean write time at the nearest point, blocking unless `wanted.mode` is set."""
    rows = _checkpoint_rows(table, wanted).reset_index(drop=True)
    rows = rows.assign(point=point_labels(rows))
    rows = rows.assign(configuration=group_numbers(rows, _CONFIGURATION))
    is_write = rows["operation"] == "write"
    # Omitting a timeout would drop the slowest rounds from the mean, so it counts with its lower bound.
    is_timed = ((rows["status"] == "ok") | rows["censored"].fillna(False)) & _is_duration(rows["seconds"])
    writes, reads = rows[is_timed & is_write], rows[is_timed & ~is_write]
    if not (writes["status"] == "ok").any():
        reason = next(iter(rows.loc[is_write, "reason"].dropna()), "no duration was recorded")
        raise UserError(f"No such checkpoint gave a time: {reason}")

    points = _average_by_point(writes, "seconds")
    candidates = _select_nearest(points[points["ok_count"] > 0], wanted)
    if (is_blocking := candidates["mode"] == "blocking").any():
        candidates = candidates[is_blocking]
    reference = candidates.sort_values(["mean_seconds", "method"]).iloc[0]
    target = _resolve_target(reference, wanted)

    def select_reference(frame: pd.DataFrame) -> pd.DataFrame:
        return frame[frame["configuration"].eq(reference["configuration"]) & frame["point"].eq(reference["point"])]

    is_local = is_lost_with_node(reference["filesystem"])
    sources = {"checkpoint": (writes, "seconds"), "restart": (reads, "seconds")}
    if not is_blocking.any():
        sources["stall"] = (writes[_is_duration(writes["stall_seconds"])], "stall_seconds")
    times, tails = {}, {}
    for name, (timed, column) in sources.items():
        if len(rounds := select_reference(timed)):
            mean = estimate_mean_duration(rounds[column], rounds["allocation"])
            other_points = _list_other_points(timed, column, reference)
            times[name] = scale_duration(mean, target.scale, other_points, is_local or name == "stall")
            tails[name] = summarise_tail(rounds[column])
    if "stall" in sources and "stall" not in times:
        raise UserError(f"Run {reference['run']} recorded no stall. Type --checkpoint and --stall.")

    summary = summarise(select_reference(rows[is_write | ("restart" in times)]))
    return Measured(
        summary.sort_values("operation", ascending=False, ignore_index=True),
        times.get("stall", times["checkpoint"]),
        times["checkpoint"],
        times.get("restart"),
        target,
        tails,
        int((select_reference(writes)["status"] != "ok").sum()),
    )


def require_node_loss_tolerance(measured: Measured, remedy: str) -> None:
    """Call before deriving a failure rate from node lifetimes."""
    if is_lost_with_node(measured.file_system_type):
        storage_class = get_storage_class(measured.file_system_type).replace("_", "-")
        raise UserError(
            f"Scratch {measured.summary['scratch'].iloc[0]} is {storage_class} ({measured.file_system_type}), so a "
            f"checkpoint there is lost with its node and no interval protects against node failures. Measure on a "
            f"shared file system, or {remedy} for failures that leave the nodes running."
        )


def _checkpoint_rows(table: pd.DataFrame, wanted: Wanted) -> pd.DataFrame:
    # Other tools' rows may name neither a mode nor a stream.
    rows = quiet(table).fillna({"mode": "blocking"})
    rows = rows[rows["metric"].isna() & rows["condition"].isna()]
    rows = rows[rows["stream"].fillna("restart").isin(["restart", "restart1"])]
    writes = rows[rows["operation"] == "write"]
    if writes.empty:
        raise UserError("These runs timed no checkpoints. Choose other runs, or type --checkpoint.")
    for column in ("partition", "scratch", "mode", "method"):
        if (name := getattr(wanted, column)) is not None:
            known = sorted(writes[column].dropna().unique())
            if name not in known:
                raise UserError(f"These runs have no checkpoint with {column} '{name}'. {suggestion(name, known)}")
            writes = writes[writes[column] == name]
    for column in PLACE:
        if len(places := sorted(writes[column].fillna("?").unique())) > 1:
            raise UserError(f"These runs differ in {column}: {', '.join(places)}. Choose one with --{column}.")
    return pd.concat([writes, rows[rows["operation"] == "read"]])


def _is_duration(seconds: pd.Series[float]) -> pd.Series[bool]:
    return (seconds > 0) & (seconds < math.inf)


def _average_by_point(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    grouped = rows.assign(is_ok=rows["status"] == "ok").groupby(["configuration", "point"], as_index=False)
    return grouped.agg(
        mean_seconds=(column, "mean"),
        ok_count=("is_ok", "sum"),
        **{key: (key, "first") for key in ("run", "mode", "method", "filesystem")},
        **{key: (key, "max") for key in ("ranks", "bytes", "nodes")},
    )


def _select_nearest(points: pd.DataFrame, wanted: Wanted) -> pd.DataFrame:
    distance = np.zeros(len(points))
    for column, requested, option in (
        ("ranks", wanted.ranks, "--ranks"),
        ("bytes", wanted.size, "--size"),
        ("nodes", wanted.nodes, "--nodes"),
    ):
        if requested:
            distance += np.abs(np.log(numbers(points[column].where(points[column] > 0)) / requested))
            if np.isnan(distance).all():
                raise UserError(f"These runs do not record their {column}, so they cannot be scaled to {option}.")
    points = points[np.isclose(distance, np.nanmin(distance))]
    # Otherwise the fastest write would merely be the smallest.
    for column in ("ranks", "bytes", "nodes"):
        sizes = points[column].fillna(0)
        points = points[sizes == sizes.max()]
    return points


def _resolve_target(reference: pd.Series[Any], wanted: Wanted) -> Target:
    """Unless stated, the bytes per node (or per rank, with only `wanted.ranks`) are those of `reference`."""
    nodes, size = (int(value) if pd.notna(value) and value else None for value in reference[["nodes", "bytes"]])
    node_ratio = size_ratio = wanted.ranks / int(reference["ranks"]) if wanted.ranks else 1.0
    target_nodes = wanted.nodes or (nodes and math.ceil(round(nodes * node_ratio, 6)))
    if nodes and target_nodes:
        node_ratio = target_nodes / nodes
    if wanted.size and size:
        size_ratio = wanted.size / size
    elif wanted.nodes:
        size_ratio = node_ratio
    target = Target(target_nodes, size and round(size * size_ratio), Scale(size_ratio, node_ratio))
    if target.scale.max_factor > MAX_SCALE_FACTOR:
        raise UserError(
            f"The nearest measurement is {format_extent(size, nodes)}, and {format_extent(target.size, target.nodes)} "
            f"differs from it by a factor of {target.scale.max_factor:,.1f}. Times are scaled by at most "
            f"{MAX_SCALE_FACTOR} in bytes, nodes and bytes per node. Measure a nearer point, or type --checkpoint."
        )
    return target


def format_extent(size: int | None, nodes: int | None) -> str:
    return (format_bytes(size) if size else "a checkpoint") + (f" on {counted(nodes, 'node')}" if nodes else "")


def _list_other_points(rows: pd.DataFrame, column: str, reference: pd.Series[Any]) -> list[tuple[Scale, float]]:
    points = _average_by_point(rows[rows["configuration"] == reference["configuration"]], column)
    points = points[points["point"] != reference["point"]]
    sizes, nodes = (numbers(points[key] / reference[key]) for key in ("bytes", "nodes"))
    return [
        (Scale(size, node_ratio), seconds)
        for size, node_ratio, seconds in zip(sizes, nodes, points["mean_seconds"], strict=True)
        if 0 < size * node_ratio < math.inf
    ]


def _costs(stall: float, durable: float, restart: float) -> Costs:
    # The two are estimated apart, so their intervals can overlap.
    return Costs(stall, max(stall, durable), restart)
