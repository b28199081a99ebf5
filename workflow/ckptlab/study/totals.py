"""What a whole plan will cost, in all and row by row."""

from collections.abc import Iterator
from operator import mul
from typing import Any, NamedTuple

from ckptlab.study.capacity import Needs
from ckptlab.study.cost import (
    launch_overhead_seconds,
    load_bytes,
    load_seconds,
    longest_load_seconds,
    round_seconds,
    turn_bytes,
    turn_seconds,
)
from ckptlab.study.loads import Load, load_columns
from ckptlab.study.plan import Plan
from ckptlab.study.points import Point
from ckptlab.study.variants import Variant


def peak_scratch(plan: Plan) -> tuple[int, int]:
    """The most bytes and files that one scratch folder holds at any time."""
    needs, points = Needs(plan.study), plan.study.points
    sizes, files = map(needs.scratch_bytes, points), map(needs.scratch_files, points)
    if plan.study.keep_checkpoints:
        return sum(sizes) * len(plan.site.partitions), sum(files) * len(plan.site.partitions)
    return max(sizes), max(files)


class Totals(NamedTuple):
    bytes_written: int
    bytes_read: int
    peak_scratch: int
    most_nodes: int
    seconds: float
    node_hours: float


def totals(plan: Plan) -> Totals:
    study, places = plan.study, len(plan.site.partitions) * len(plan.site.scratch)
    trials = places * study.rounds
    overhead = len(plan.round_groups) * launch_overhead_seconds(plan)
    moved = [turn_bytes(plan, point, *turn) for point in study.points for turn in study.turns]
    nodes = [plan.allocation(point)[0] for point in study.points]
    seconds = [places * (overhead + study.rounds * round_seconds(plan, point)) for point in study.points]
    return Totals(
        bytes_written=trials * sum(written for written, _ in moved),
        bytes_read=trials * sum(read for _, read in moved),
        peak_scratch=peak_scratch(plan)[0],
        most_nodes=max(nodes),
        seconds=sum(seconds),
        node_hours=sum(map(mul, nodes, seconds, strict=False)) / 3600,
    )


class LoadTotals(NamedTuple):
    bytes_written: int
    bytes_read: int
    seconds: float
    # Of one turn.
    longest_seconds: float
    most_bytes: int


def load_totals(plan: Plan) -> LoadTotals:
    """What the loads alone will do to the file systems."""
    study = plan.study
    trials = len(plan.site.partitions) * len(plan.site.scratch) * study.rounds
    turns = [(point, variant, load) for point in study.points for variant, load in study.turns if load]
    seconds = [load_seconds(plan, *turn) * (turn[2].operation != "idle") for turn in turns]
    moved = [load_bytes(plan, load, time) for (_, _, load), time in zip(turns, seconds, strict=True)]
    return LoadTotals(
        bytes_written=trials * sum(written for written, _ in moved),
        bytes_read=trials * sum(read for _, read in moved),
        seconds=trials * sum(seconds),
        longest_seconds=max(longest_load_seconds(plan, point, load) for point, _, load in turns),
        most_bytes=max(load.disk_bytes for load in study.loads),
    )


def plan_rows(plan: Plan) -> Iterator[dict[str, Any]]:
    """A row for each place, point and turn. Its costs cover all rounds; launches are shared by the turns."""
    study, launches, turns = plan.study, len(plan.round_groups), plan.study.turns
    overhead = launches * launch_overhead_seconds(plan) / len(turns)
    fitted = "; ".join(plan.changes)
    for partition in plan.site.partitions:
        for scratch in map(str, plan.site.scratch):
            for point in study.points:
                nodes, allocated = plan.placement(point)[0], plan.allocation(point)[0]
                shared = {
                    "ranks": point.rank_count,
                    "nodes": nodes if study.loads else allocated,
                    "bytes": point.bytes,
                    "study": study.name,
                    "site": plan.site.name,
                    "partition": partition.name,
                    "scratch": scratch,
                    "point": str(point),
                    **point.columns(),
                    "bytes_per_rank": point.block_bytes(),
                    "rounds": study.rounds,
                    "launches": launches,
                    "fitted": fitted,
                }
                for variant, load in turns:
                    seconds = overhead + study.rounds * turn_seconds(plan, point, variant, load)
                    written, read = turn_bytes(plan, point, variant, load)
                    streams = point.streams(variant, nodes) if variant else []
                    kept = point.disk_bytes(variant) * study.sets_at_once(variant) if variant else 0
                    yield {
                        "method": variant and variant.label,
                        "files": sum(each.files for each in streams),
                        "index_files": sum(each.index_files for each in streams),
                        **shared,
                        "mode": variant and variant.settings.mode,
                        "condition": study.condition(variant, load),
                        **(_load_columns(plan, point, variant, load) if study.loads else {}),
                        "bytes_written": written * study.rounds,
                        "bytes_read": read * study.rounds,
                        "scratch_bytes": kept + (load.disk_bytes if load else 0),
                        "estimated_seconds": seconds,
                        "node_hours": seconds * allocated / 3600,
                    }


def _load_columns(plan: Plan, point: Point, variant: Variant | None, load: Load | None) -> dict[str, Any]:
    seconds = load_seconds(plan, point, variant, load) if load else 0
    columns = load_columns(load) | {
        "load_bytes": plan.study.rounds * sum(load_bytes(plan, load, seconds)) if load else 0,
        "load_seconds": plan.study.rounds * seconds,
    }
    if load and not variant:
        # With no checkpoint, the row's sizes are the load's.
        columns |= {"ranks": load.ranks, "nodes": load.nodes, "bytes": load.disk_bytes, "files": load.file_count}
        columns["bytes_per_rank"] = load.disk_bytes // load.ranks
    return columns
