"""Finds a claim's points in a run, and says why the run does not test the claim, if it does not."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ckptlab.analysis.claims.counterparts import find_loads, find_points
from ckptlab.analysis.claims.runs import Kind, Run, Sample
from ckptlab.analysis.samples import Timing
from ckptlab.papers.claim import Scale
from ckptlab.papers.selection import COUNTED, OF_THE_POINT, Selection
from ckptlab.study.capacity import spread
from ckptlab.study.effective_defaults import list_row_settings
from ckptlab.study.points import Point
from ckptlab.study.workloads import AnyStudy
from ckptlab.units import counted, format_bytes

# Nodes are checked on their own, and how a checkpoint is checked is outside every timing.
_FREE_OPTIONS = ("ranks_per_node", "check")


class Reach(NamedTuple):
    run: Run
    # The run's point for each position in the study. Empty if they cannot be told.
    points: dict[int, Point]
    # The same for the labels of loads.
    loads: dict[int, str]
    kinds: list[Kind]
    # Each is a sentence, or None: what it did not measure, and why what it measured is something else.
    missing: str | None
    shortfall: str | None

    def sizes(self, position: int) -> dict[str, int]:
        point = self.points[position]
        label = str(point)
        there = [kind for kind in self.run.kinds if kind.point == label and kind.role != "load"]
        return sizes_of(point, self.run.largest("nodes", [kind for kind in there if kind.operation != "read"]))

    def where(self, cell: Selection) -> tuple[str, str]:
        """The labels of its point and load."""
        return str(self.points[cell.point or 0]), "" if cell.load is None else self.loads[cell.load]

    def sample(self, cell: Selection, timing: Timing) -> Sample:
        if cell.quantity != "duration_before_last":
            return self.run.sample(cell, *self.where(cell), self.points[cell.point or 0].bytes, timing)
        loop = self.sample(cell.model_copy(update={"quantity": "duration", "operation": "simulation"}), timing)
        last = self.sample(cell.model_copy(update={"quantity": "stall", "operation": "final_write"}), timing)
        if not last.trials:
            return loop
        rest = {
            number: loop.by_round[number] - stall for number, stall in last.by_round.items() if number in loop.by_round
        }
        rest = {number: seconds for number, seconds in rest.items() if seconds > 0}
        return loop._replace(by_round=rest, lost=loop.lost + len(loop.by_round) - len(rest))

    def name(self, cell: Selection) -> str:
        return cell.named(self.where(cell)[1])

    def heading(self, position: int) -> str:
        return headings(self.points)[position]


def headings(points: Mapping[int, Point]) -> dict[int, str]:
    """Their ranks, or their whole labels where ranks do not tell them apart."""
    by_ranks = len({point.rank_count for point in points.values()}) == len({str(point) for point in points.values()})
    return {number: counted(each.rank_count, "rank") if by_ranks else str(each) for number, each in points.items()}


def sizes_of(point: Point, nodes: int) -> dict[str, int]:
    own = {key: value for key, value in point if isinstance(value, int)}
    per_node = point.rank_count // max(1, nodes)
    shared = {"ranks": point.rank_count, "nodes": nodes, "ranks_per_node": per_node}
    return {"steps": 1} | own | shared | {"bytes_per_rank": point.block_bytes()}


def needs(study: AnyStudy, cells: Sequence[Selection], scale: Scale | None) -> str:
    if scale is not None:
        least = [_spelt(key, value) for key, value in scale if value > 1]
        return f"at least {', '.join(least)}" if least else "any scale"
    largest = max((study.points[cell.point or 0] for cell in cells), key=_size)
    return _described(largest, _nodes(study, largest))


def reach(
    run: Run, study: AnyStudy, cells: Sequence[Selection], scale: Scale | None, may_change: Sequence[str] = ()
) -> Reach:
    wanted = sorted({cell.point or 0 for cell in cells})
    points, altered = find_points(run, study, wanted)
    named_loads = {cell.load for cell in cells if cell.load is not None}
    loads, other_loads = find_loads(run, study, named_loads, may_shrink=scale is not None)
    if not points or loads is None:
        return Reach(run, {}, {}, [], None, altered or other_loads)
    found = Reach(run, points, loads, [], None, None)
    measured = [cell for cell in cells if cell.quantity not in OF_THE_POINT]
    selected = {cell: run.select(cell, *found.where(cell)) for cell in measured}
    kinds = list(dict.fromkeys(kind for each in selected.values() for kind in each))
    missing = next(filter(None, (_missing(run, study, cell, each) for cell, each in selected.items())), None)
    found = found._replace(kinds=kinds, missing=missing)
    changed = altered or _changed(found, study, may_change)
    return found._replace(shortfall=changed or _too_small(found, study, scale) or other_loads)


def _missing(run: Run, study: AnyStudy, cell: Selection, kinds: list[Kind]) -> str | None:
    if not kinds:
        # A trial that gave no result has no metric rows, only its operation's.
        trials = [kind for kind in run.kinds if kind.method == cell.method]
        return _unavailable(run, trials) or f"The run has no {cell.quantity} of {cell}."
    if cell.quantity == "unrecovered":
        variants = [each for each in study.methods if cell.method in (None, each.label)]
        faults = {each.condition for each in variants if each.condition and cell.mode in (None, each.settings.mode)}
        if untried := faults - {kind.condition for kind in kinds}:
            return f"The run has no trial of the fault {min(untried)}."
    elif cell.quantity not in COUNTED and len(kinds) > 1:
        return f"{cell} selects {len(kinds)} rows a round, so the claim must name a stream or a method."
    return _unavailable(run, kinds)


def _unavailable(run: Run, kinds: list[Kind]) -> str | None:
    for kind in kinds:
        if (run.text("status")[run.kinds[kind]] == "unavailable").all():
            return f"{kind.method} was unavailable: {run.reason(run.kinds[kind])}"
    return None


def _changed(found: Reach, study: AnyStudy, may_change: Sequence[str]) -> str | None:
    published = _flat(study.options())
    for options in map(_flat, found.run.options):
        for key in sorted((options.keys() | published.keys()) - {*_FREE_OPTIONS, *may_change}):
            if options.get(key) != published.get(key):
                return f"The run's {key} is not the study's."
    variants = {(each.label, each.method, text) for each in study.methods for text in list_row_settings(each)}
    for kind in found.kinds:
        is_own = kind.role != "load" and kind.mode != "none"
        if is_own and (kind.method, kind.base_method, kind.settings) not in variants:
            return f"The run's settings of {kind.method} are not the study's."
    return None


def _flat(options: dict[str, Any]) -> dict[str, Any]:
    loop = {f"simulation.{key}": value for key, value in options.get("simulation", {}).items()}
    return {key: value for key, value in options.items() if key != "simulation"} | loop


def _too_small(found: Reach, study: AnyStudy, scale: Scale | None) -> str | None:
    sizes = {number: found.sizes(number) for number in found.points}
    pretends = found.run.largest("emulated", found.kinds) > 0
    if scale is not None:
        for key, least in scale:
            if (most := max(each[key] for each in sizes.values())) < least:
                return f"The run reaches {_spelt(key, most)}."
        return "The run's nodes are emulated." if pretends and scale.nodes > 1 else None
    for number in sorted(sizes, key=lambda number: _size(study.points[number]), reverse=True):
        published, nodes = study.points[number], _nodes(study, study.points[number])
        if str(found.points[number]) != str(published) or nodes not in (None, sizes[number]["nodes"]):
            return f"The run has {_described(found.points[number], sizes[number]['nodes'])}."
        if (nodes or 1) > 1 and (pretends or found.run.largest("oversubscribed", found.kinds)):
            return "The run's nodes are emulated or oversubscribed."
    return None


def _size(point: Point) -> tuple[int, int]:
    return point.rank_count, point.bytes


def _nodes(study: AnyStudy, point: Point) -> int | None:
    return spread(point.rank_count, study.ranks_per_node)[0] if study.ranks_per_node else None


def _described(point: Point, nodes: int | None) -> str:
    ranks = f"{counted(point.rank_count, 'rank')}" + (f" on {counted(nodes, 'node')}" if nodes else "")
    return f"{ranks}, writing {format_bytes(point.bytes)}"


def _spelt(key: str, value: int) -> str:
    if key == "bytes_per_rank":
        return f"{format_bytes(value)} a rank"
    return f"{counted(value, 'rank')} a node" if key == "ranks_per_node" else counted(value, key.removesuffix("s"))
