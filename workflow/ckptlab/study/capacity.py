"""What a point needs, against what there is."""

from dataclasses import dataclass

from ckptlab.study.loads import Load
from ckptlab.study.points import Point, divide_up
from ckptlab.study.study import Study
from ckptlab.study.variants import Variant
from ckptlab.units import MIB, counted, format_bytes

# The program, MPI's own buffers, collective buffering, and the slab in which a set is checked.
BASE_MEMORY = 64 * MIB


@dataclass(frozen=True)
class Capacity:
    nodes: int
    ranks_per_node: int
    memory_per_node: int
    scratch_bytes: int
    scratch_files: int
    # There a load shares the node with the checkpoint. Anywhere else it gets nodes of its own.
    is_one_machine: bool = False


def spread(ranks: int, most_per_node: int) -> tuple[int, int]:
    """The nodes that the ranks take, and the ranks on the fullest once they are spread evenly."""
    nodes = divide_up(ranks, most_per_node)
    return nodes, divide_up(ranks, nodes)


class Needs:
    """A study's needs at any point, with what does not depend on the point worked out once."""

    def __init__(self, study: Study) -> None:
        self._study = study
        variants = study.methods
        self._copies = any(
            each.settings.ghosts == "pack" or each.settings.mode == "async" or each.method == "adios2"
            for each in variants
        )
        self._staging = 2 * max(variant.settings.queue_depth * variant.settings.segment_size for variant in variants)
        self._roomiest: Variant = max(variants, key=study.points[0].disk_bytes)
        sets = [study.sets_at_once(variant) for variant in variants]
        self._sets = study.rounds * (1 + len(study.loads)) * sum(sets) if study.keep_checkpoints else max(sets)

    def memory_per_rank(self, point: Point) -> int:
        """The field and the methods' buffers."""
        field = point.block_bytes(self._study.ghost_cells)
        return field * (2 if self._copies else 1) + self._staging + BASE_MEMORY

    def checkpoint_bytes(self, point: Point) -> int:
        return point.disk_bytes(self._roomiest) * self._sets

    def scratch_bytes(self, point: Point) -> int:
        return self.checkpoint_bytes(point) + max((load.disk_bytes for load in self._study.loads), default=0)

    def scratch_files(self, point: Point) -> int:
        return (point.most_files() + 2) * self._sets + max((load.file_count for load in self._study.loads), default=0)

    def shortfall(self, point: Point, capacity: Capacity) -> str | None:
        """Why the point cannot run, or None if it can."""
        if point.restarted() is not point and (shortfall := self.shortfall(point.restarted(), capacity)):
            return f"on restart {shortfall}"
        per_node = self._study.ranks_per_node or capacity.ranks_per_node
        nodes, fullest = spread(point.rank_count, per_node)
        if fullest > capacity.ranks_per_node:
            return f"puts {fullest} ranks on a node, which takes at most {capacity.ranks_per_node}"
        if nodes > capacity.nodes:
            return (
                f"has {point.rank_count:,} ranks, but there is room for {capacity.nodes * per_node:,} "
                f"({counted(capacity.nodes, 'node')} of {per_node})"
            )
        memory = fullest * self.memory_per_rank(point)
        for load in self._study.loads:
            if shortfall := _load_shortfall(load, nodes, fullest, memory, capacity):
                return f"and the load '{load}' need {shortfall}"
        if memory > capacity.memory_per_node:
            return (
                f"needs {format_bytes(memory)} of memory on a node, which has {format_bytes(capacity.memory_per_node)}"
            )
        return scratch_shortfall(self.scratch_bytes(point), self.scratch_files(point), capacity)


def _load_shortfall(load: Load, nodes: int, ranks: int, memory: int, capacity: Capacity) -> str | None:
    """Beside a checkpoint on these nodes, with these ranks and this memory on the fullest."""
    if capacity.is_one_machine and load.nodes == 1:
        nodes = 0
    else:
        ranks = memory = 0
    if (nodes := nodes + load.nodes) > capacity.nodes:
        return f"{nodes} nodes, and there is room for {capacity.nodes}"
    if (ranks := ranks + load.ranks_per_node) > capacity.ranks_per_node:
        return f"{ranks} ranks on a node, which takes at most {capacity.ranks_per_node}"
    if (memory := memory + load.ranks_per_node * (load.transfer_size + BASE_MEMORY)) > capacity.memory_per_node:
        return f"{format_bytes(memory)} of memory on a node, which has {format_bytes(capacity.memory_per_node)}"
    return None


def scratch_shortfall(size: int, files: int, capacity: Capacity) -> str | None:
    if size > capacity.scratch_bytes:
        return f"needs {format_bytes(size)} of scratch space, and there is {format_bytes(capacity.scratch_bytes)}"
    if files > capacity.scratch_files:
        return f"needs up to {files:,} files in scratch, which has room for {capacity.scratch_files:,} (inodes)"
    return None
