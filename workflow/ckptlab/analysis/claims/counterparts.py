"""What became of a study's points and loads in a run. Each answer comes with why it is only a stand-in, if it is."""

from collections.abc import Sequence

from ckptlab.analysis.claims.runs import Run
from ckptlab.study.loads import Load
from ckptlab.study.points import Point
from ckptlab.study.workloads import AnyStudy


def find_points(run: Run, study: AnyStudy, wanted: list[int]) -> tuple[dict[int, Point], str | None]:
    published: dict[int, Point] = {number: study.points[number] for number in wanted}
    # A fitted sweep may hold a published point in another position.
    if {str(point) for point in published.values()} <= {kind.point for kind in run.kinds}:
        return published, None
    other = "The run's points are not the study's."
    if run.record is None:
        return {}, "The run has other points, and no run.json to say what they stand for."
    asked: Sequence[Point] = run.record.asked.points
    ran: Sequence[Point] = run.record.ran.points
    labels = [str(point) for point in asked]
    is_as_published = all(str(point) in labels for point in published.values())
    if not is_as_published and len(asked) != len(study.points):
        return {}, other
    positions = {number: labels.index(str(point)) if is_as_published else number for number, point in published.items()}
    # Fitting keeps the order, and drops the largest. If it made two points one, which is which is lost.
    if len(ran) < len(asked) and f"points: only the smallest {len(ran)} of {len(asked)}" not in run.record.changes:
        return {}, "Fitting merged some of the run's points."
    kept = sorted(sorted(range(len(asked)), key=lambda number: asked[number].rank_count)[: len(ran)])
    fitted, largest = dict(zip(kept, ran, strict=True)), max(ran, key=lambda point: point.rank_count)
    dropped = None if fitted.keys() >= set(positions.values()) else "Fitting dropped the largest points."
    points = {number: fitted.get(position, largest) for number, position in positions.items()}
    return points, dropped if is_as_published else other


def find_loads(
    run: Run, study: AnyStudy, wanted: set[int], *, may_shrink: bool
) -> tuple[dict[int, str] | None, str | None]:
    published = {number: str(study.loads[number]) for number in wanted}
    if set(published.values()) <= {kind.load for kind in run.kinds}:
        return published, None
    other = "The run's loads are not the study's."
    if run.record is None:
        return None, other

    def alike(loads: Sequence[Load], number: int) -> list[str]:
        return [str(load) for load in loads if load.pattern == study.loads[number].pattern]

    # Fitting keeps each load's pattern and their order, but may make one of two that differ only in size.
    found = {}
    for number, label in published.items():
        if not (ran := alike(run.record.ran.loads, number)):
            return None, other
        found[number] = ran[min(alike(study.loads, number).index(label), len(ran) - 1)]
    is_whole = run.record.asked.loads == study.loads and len(run.record.ran.loads) == len(study.loads)
    return found, None if may_shrink and is_whole else other
