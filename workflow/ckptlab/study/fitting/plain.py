"""Shrinks a plain study until it fits: first its ranks, and then its blocks, all by one factor."""

from collections.abc import Callable

from ckptlab.study.fitting.ladders import Fits, best_ladder
from ckptlab.study.plain import PlainPoint, PlainStudy
from ckptlab.study.points import ITEM_BYTES, divide_up
from ckptlab.units import format_bytes

ASPECTS: dict[str, Callable[[PlainPoint], object]] = {
    "ranks": lambda point: point.ranks,
    "bytes per rank": lambda point: format_bytes(point.block),
}


def shrunk_points(study: PlainStudy, most_ranks: int, fits: Fits) -> list[tuple[PlainPoint, PlainPoint]]:
    """The points that are kept, each with what becomes of it. Empty if nothing fits."""
    ladder = best_ladder(sorted({point.ranks for point in study.points})[:most_ranks], most_ranks)
    kept = [point for point in study.points if point.ranks in ladder]
    for power in range(max(point.block for point in kept).bit_length()):
        pairs = [
            (
                point,
                PlainPoint(ranks=ladder[point.ranks], block=divide_up(point.block, ITEM_BYTES << power) * ITEM_BYTES),
            )
            for point in kept
        ]
        if all(fits(small) for _, small in pairs):
            return pairs
    return []
