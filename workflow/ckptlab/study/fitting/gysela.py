"""Shrinks a GYSELA study until it fits.

It keeps the scaling law first: a weak sweep stays weak, a strong one strong, and the ratios between the
points' rank counts stay if they can. Then come, in this order, the row length, the bytes per rank and the
ranks per file. So the search gives those up in the opposite order.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import gcd

from ckptlab.study.fitting.ladders import Fits, Ladder, ladders_for
from ckptlab.study.gysela import Grid, GyselaPoint, GyselaStudy, Mesh
from ckptlab.study.points import divide_up
from ckptlab.units import format_bytes

Divisors = tuple[int, int]


@dataclass(frozen=True)
class Shrinking:
    # From each original value of mu to its new one.
    ladder: Ladder
    # What ranks_r and ranks_theta are divided by. The mesh follows, so that blocks keep their shape.
    grid: Divisors
    # What the mesh is further divided by, along r, theta, phi and vpar.
    mesh: tuple[int, ...]

    def apply(self, point: GyselaPoint) -> GyselaPoint:
        ranks_r, ranks_theta = point.ranks_r // self.grid[0], point.ranks_theta // self.grid[1]
        old = point.mesh
        mesh = Mesh(
            r=max(ranks_r, divide_up(old.r, self.grid[0] * self.mesh[0])),
            theta=max(ranks_theta, divide_up(old.theta, self.grid[1] * self.mesh[1])),
            phi=divide_up(old.phi, self.mesh[2]),
            vpar=divide_up(old.vpar, self.mesh[3]),
        )
        restart = point.restart and Grid(
            ranks_r=min(mesh.r, divide_up(point.restart.ranks_r, self.grid[0])),
            ranks_theta=min(mesh.theta, divide_up(point.restart.ranks_theta, self.grid[1])),
        )
        return GyselaPoint(
            mu=self.ladder[point.mu], ranks_r=ranks_r, ranks_theta=ranks_theta, mesh=mesh, restart=restart
        )


def shrunk_points(study: GyselaStudy, most_ranks: int, fits: Fits) -> list[tuple[GyselaPoint, GyselaPoint]]:
    """The points that are kept, each with what becomes of it. Empty if nothing fits."""
    fewest_ranks_per_mu = max(variant.settings.file_count(1) for variant in study.methods)

    for points, grids, exact in _concessions(study.points):
        # Largest first, so that a shrinking that fails does so at once.
        ordered = sorted(points, key=lambda point: (-point.rank_count, -point.bytes))
        mus = sorted({point.mu for point in points})
        widest = max(point.ranks_per_mu for point in points)
        narrowest = min(point.ranks_per_mu for point in points)
        roomy = [
            (grid, ladders)
            for grid in grids
            if narrowest // (grid[0] * grid[1]) >= fewest_ranks_per_mu
            if (ladders := ladders_for(mus, most_ranks * grid[0] * grid[1] // widest, exact))
        ]
        for mesh in _mesh_divisors(points) if roomy else ():
            for grid, ladders in roomy:
                for ladder in ladders:
                    shrinking = Shrinking(ladder, grid, mesh)
                    if all(fits(shrinking.apply(point)) for point in ordered):
                        return [(point, shrinking.apply(point)) for point in points]
    return []


def _concessions(points: Sequence[GyselaPoint]) -> Iterator[tuple[Sequence[GyselaPoint], list[Divisors], bool]]:
    """The points to keep, the grids to try and whether mu keeps its ratios, from best to worst."""
    # With one rank along r, `para` writes no rows; with one along theta, `par_r` is `pacnt`.
    for floor in ((2, 2), (2, 1)):
        grids = _grid_divisors(points, floor)
        yield points, grids, True
        yield points, grids[-1:], False
    sizes = sorted({point.rank_count for point in points})
    for floor, fewest in (((2, 1), 2), ((1, 1), 1)):
        kept = len(sizes)
        while kept >= fewest:
            smallest = [point for point in points if point.rank_count <= sizes[kept - 1]]
            yield smallest, _grid_divisors(smallest, floor)[-1:], False
            kept -= max(1, kept // 4)


def _grid_divisors(points: Sequence[GyselaPoint], floor: Divisors) -> list[Divisors]:
    def divisors(counts: list[int], least: int) -> list[int]:
        common, smallest = gcd(*counts), min(counts)
        return [d for d in range(1, common + 1) if common % d == 0 and (d == 1 or smallest // d >= least)]

    along_r = divisors([point.ranks_r for point in points], floor[0])
    along_theta = divisors([point.ranks_theta for point in points], floor[1])
    # Theta goes first, since ranks_r is also the ranks per file of `par_r`.
    return [(1, d) for d in along_theta] + [(d, along_theta[-1]) for d in along_r[1:]]


def _mesh_divisors(points: Sequence[GyselaPoint]) -> Iterator[tuple[int, ...]]:
    """Halves phi and vpar in turn, then theta, and the rows along r only when nothing else is left."""
    lengths = [
        min(point.mesh.r // point.ranks_r for point in points),
        min(point.mesh.theta // point.ranks_theta for point in points),
        min(point.mesh.phi for point in points),
        min(point.mesh.vpar for point in points),
    ]
    divisors = [1, 1, 1, 1]
    yield tuple(divisors)
    for axes in ((3, 2), (1,), (0,)):
        while lengths[axis := max(axes, key=lambda axis: lengths[axis] / divisors[axis])] >= 2 * divisors[axis]:
            divisors[axis] *= 2
            yield tuple(divisors)


ASPECTS: dict[str, Callable[[GyselaPoint], object]] = {
    "mu": lambda point: point.mu,
    "ranks per mu (ranks_r x ranks_theta)": lambda point: f"{point.ranks_r}x{point.ranks_theta}",
    "mesh": lambda point: point.mesh,
    "bytes per rank": lambda point: format_bytes(point.block_bytes()),
    "row length": lambda point: format_bytes(point.row_bytes),
}
