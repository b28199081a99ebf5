"""Shrinks a GTC study until it fits: first its ranks, then its sizes, all by one factor, and last its steps."""

from collections.abc import Callable

from ckptlab.study.fitting.ladders import Fits, best_ladder
from ckptlab.study.gtc import GtcPoint, GtcStudy, Output
from ckptlab.units import format_bytes

# Below this a variable is all metadata, so steps go before sizes shrink further.
SMALLEST_VARIABLE = 256

ASPECTS: dict[str, Callable[[GtcPoint], object]] = {
    "ranks": lambda point: point.ranks,
    "bytes per rank": lambda point: format_bytes(point.block_bytes()),
    "steps": lambda point: point.steps,
}


def shrunk_points(study: GtcStudy, nodes: int, per_node: int, fits: Fits) -> list[tuple[GtcPoint, GtcPoint]]:
    """The points that are kept, each with what becomes of it. Empty if nothing fits."""
    counts = sorted({point.ranks for point in study.points})
    # Whole nodes, if there are enough for the sweep, so that writers per node keep their meaning.
    unit = per_node if nodes >= len(counts) and all(count % per_node == 0 for count in counts) else 1
    room = nodes * per_node // unit
    rungs = [count // unit for count in counts][:room]
    ladder = best_ladder(rungs, room)
    kept = [point for point in study.points if point.ranks // unit in ladder]
    largest = max(output.bytes for point in kept for output in point.outputs.values())
    longest = max(point.steps for point in kept)
    size_divisors = [2**power for power in range(largest.bit_length())]
    step_divisors = [2**power for power in range(longest.bit_length())]
    for sizes, steps in [(each, 1) for each in size_divisors] + [(size_divisors[-1], each) for each in step_divisors]:
        pairs = [(point, _shrunk(point, ladder[point.ranks // unit] * unit, sizes, steps)) for point in kept]
        if all(fits(small) for _, small in pairs):
            return pairs
    return []


def _shrunk(point: GtcPoint, ranks: int, size_divisor: int, step_divisor: int) -> GtcPoint:
    steps = max(1, point.steps // step_divisor)

    def smaller(output: Output) -> Output:
        size = max(output.bytes // size_divisor, min(output.bytes, SMALLEST_VARIABLE * output.variables))
        # The rare outputs keep their count, so that there are still two restart sets.
        count = max(min(2, point.steps // output.every), point.steps // output.every // step_divisor)
        every = output.every if step_divisor == 1 else max(1, steps // count)
        return output.model_copy(update={"bytes": size, "every": every, "planes": min(output.planes, ranks)})

    return GtcPoint(ranks=ranks, steps=steps, outputs={name: smaller(each) for name, each in point.outputs.items()})
