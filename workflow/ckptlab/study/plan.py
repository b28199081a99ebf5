"""A study laid out on a site: its places, and its launches in order."""

import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ckptlab.documents import Model
from ckptlab.site.site import Partition, Site
from ckptlab.study.capacity import spread
from ckptlab.study.loads import Load
from ckptlab.study.points import Point
from ckptlab.study.variants import Variant
from ckptlab.study.workloads import AnyStudy


@dataclass(frozen=True)
class Launch:
    number: int
    partition: Partition
    scratch: Path
    point: Point
    rounds: range

    @property
    def name(self) -> str:
        return f"{self.number:04d}"


@dataclass(frozen=True)
class Trial:
    """One turn in a round: a method, a load, or both. It gives a row for each operation."""

    round: int
    position: int
    # None for a load alone.
    variant: Variant | None
    load: Load | None = None

    @property
    def id(self) -> str:
        return f"{self.round}.{self.position}"

    @property
    def label(self) -> str:
        """Unique within a round."""
        if self.variant is None:
            return f"load {self.load}"
        return self.variant.full_label + (f" under {self.load}" if self.load else "")


class Plan(Model):
    # As it is run, after any fitting.
    study: AnyStudy
    changes: tuple[str, ...]
    # With only the partitions and scratch folders that the run uses.
    site: Site
    rounds_per_launch: int

    def placement(self, point: Point) -> tuple[int, int]:
        """Nodes, and ranks on the fullest of them."""
        return spread(point.rank_count, self.study.ranks_per_node or self.site.most_ranks_per_node)

    def shares_node(self, point: Point) -> bool:
        """Whether the loads run on the checkpoint's own node."""
        nodes = {self.placement(point)[0], *(load.nodes for load in self.study.loads)}
        return self.site.is_one_machine and nodes == {1}

    def with_loads(self, point: Point) -> tuple[int, int]:
        """The placement of one start of the kernel, with ranks for the largest load. Those left over sleep."""
        nodes, ranks = self.placement(point)
        load_nodes = max((load.nodes for load in self.study.loads), default=0)
        load_ranks = max((load.ranks_per_node for load in self.study.loads), default=0)
        return (1, ranks + load_ranks) if self.shares_node(point) else (nodes + load_nodes, max(ranks, load_ranks))

    def allocation(self, point: Point) -> tuple[int, int]:
        """The same, with room for a restart on another decomposition."""
        if point.restarted() is point:
            return self.with_loads(point) if self.study.loads else self.placement(point)
        nodes, ranks = zip(self.with_loads(point), self.with_loads(point.restarted()), strict=True)
        return max(nodes), max(ranks)

    def cores_per_rank(self, partition: Partition) -> int | None:
        """Ranks that stand for multithreaded ones are spread over the node as those would be."""
        if self.study.ranks_per_node is None:
            return None
        ranks = max([self.study.ranks_per_node, *(load.ranks_per_node for load in self.study.loads)])
        return max(1, partition.cores_per_node // ranks)

    @property
    def disturbs_others(self) -> bool:
        return self.site.scheduler != "local" and any(load.operation != "idle" for load in self.study.loads)

    @property
    def round_groups(self) -> list[range]:
        last, step = self.study.rounds, self.rounds_per_launch
        return [range(first, min(first + step, last + 1)) for first in range(1, last + 1, step)]

    @property
    def launch_count(self) -> int:
        site = self.site
        return len(self.round_groups) * len(self.study.points) * len(site.partitions) * len(site.scratch)

    @cached_property
    def launches(self) -> list[Launch]:
        """Every point and place comes up once before any comes up again, so that drift hits all alike."""
        cases = [
            (partition, scratch, point)
            for partition in self.site.partitions
            for scratch in self.site.scratch
            for point in self.study.points
        ]
        shuffler = random.Random(self.study.seed)
        order = [(*case, rounds) for rounds in self.round_groups for case in shuffler.sample(cases, len(cases))]
        return [Launch(number, *case) for number, case in enumerate(order, start=1)]

    def trials(self, launch: Launch) -> list[Trial]:
        turns = self.study.turns
        shuffler = random.Random(f"{self.study.seed}/{launch.number}")
        return [
            Trial(round_number, position, *turn)
            for round_number in launch.rounds
            for position, turn in enumerate(shuffler.sample(turns, len(turns)), start=1)
        ]
