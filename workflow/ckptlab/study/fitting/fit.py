"""Fits a study of any workload, and says what changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ckptlab.study.capacity import Capacity, Needs
from ckptlab.study.fitting import gtc, gysela, plain
from ckptlab.study.fitting.loads import share_out, with_smaller_blocks
from ckptlab.study.gtc import GtcStudy
from ckptlab.study.gysela import GyselaStudy
from ckptlab.study.loads import Load
from ckptlab.study.points import Point
from ckptlab.study.workloads import AnyStudy
from ckptlab.units import format_bytes

T = TypeVar("T")
P = TypeVar("P", bound=Point)

_LOAD_ASPECTS: dict[str, Callable[[Load], object]] = {
    "the load's nodes x ranks per node": lambda load: f"{load.nodes}x{load.ranks_per_node}",
    "the load's bytes per rank": lambda load: format_bytes(load.block * load.moves_data),
}


def fit(study: AnyStudy, capacity: Capacity) -> tuple[AnyStudy, list[str]] | None:
    """The study that fits and a sentence for each change, or None if not even the least of it does."""
    if not study.loads:
        return _fit_checkpoint(study, capacity)
    if (shared := share_out(study, capacity)) is None:
        return None
    if (fitted := _fit_checkpoint(study.model_copy(update={"loads": ()}), shared[0])) is None:
        return None
    small, changes = fitted
    before, after = (max(point.block_bytes() for point in each.points) for each in (study, small))
    room = capacity.scratch_bytes - shared[0].scratch_bytes
    loads = with_smaller_blocks(shared[1], min(1, after / before), room)
    if max(load.disk_bytes for load in loads) > room:
        return None
    changes += _differences(list(zip(study.loads, loads, strict=True)), _LOAD_ASPECTS)
    return small.model_copy(update={"loads": _distinct(loads)}), changes


def _fit_checkpoint(study: AnyStudy, capacity: Capacity) -> tuple[AnyStudy, list[str]] | None:
    per_node = study.ranks_per_node and min(study.ranks_per_node, capacity.ranks_per_node)
    # On one node, a low count would leave no room for a sweep. GTC's writers per node depend on it, though.
    per_node = per_node if capacity.nodes > 1 or isinstance(study, GtcStudy) else None
    placed = study.model_copy(update={"ranks_per_node": per_node})
    needs, share = Needs(placed), len(study.points) if study.keep_checkpoints else 1
    room = replace(
        capacity, scratch_bytes=capacity.scratch_bytes // share, scratch_files=capacity.scratch_files // share
    )

    def fits(point: Point) -> bool:
        return needs.shortfall(point, room) is None

    on_each = per_node or capacity.ranks_per_node
    # The shared sizes are spelt out in each point, and would no longer be true.
    if isinstance(study, GtcStudy):
        points, changes = _outcome(gtc.shrunk_points(study, capacity.nodes, on_each, fits), gtc.ASPECTS, study)
        placed = placed.model_copy(update={"outputs": None})
    elif isinstance(study, GyselaStudy):
        points, changes = _outcome(gysela.shrunk_points(study, capacity.nodes * on_each, fits), gysela.ASPECTS, study)
        placed = placed.model_copy(update={"mesh": None})
    else:
        points, changes = _outcome(plain.shrunk_points(study, capacity.nodes * on_each, fits), plain.ASPECTS, study)
    if per_node != study.ranks_per_node:
        changes.append(f"ranks per node: {study.ranks_per_node} -> {per_node or 'all on one'}")
    return (placed.model_copy(update={"points": points}), changes) if points else None


def _outcome[P: Point](
    pairs: Sequence[tuple[P, P]], aspects: Mapping[str, Callable[[P], object]], study: AnyStudy
) -> tuple[tuple[Point, ...], list[str]]:
    changes = [f"points: only the smallest {len(pairs)} of {len(study.points)}"] * (len(pairs) < len(study.points))
    return _distinct([point for _, point in pairs]), changes + _differences(pairs, aspects)


def _distinct[T](shrunk: Sequence[T]) -> tuple[T, ...]:
    """Those that differed only in what was shrunk away are now one."""
    return tuple({str(each): each for each in shrunk}.values())


def _differences[T](pairs: Sequence[tuple[T, T]], aspects: Mapping[str, Callable[[T], object]]) -> list[str]:
    changes = []
    for name, aspect in aspects.items():
        before, after = (_listed([aspect(pair[side]) for pair in pairs]) for side in (0, 1))
        if before != after:
            changes.append(f"{name}: {before} -> {after}")
    return changes


def _listed(values: list[object]) -> str:
    distinct = list(dict.fromkeys(map(str, values)))
    return ", ".join(distinct if len(distinct) <= 8 else [*distinct[:3], "...", distinct[-1]])
