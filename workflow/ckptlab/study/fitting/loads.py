"""Shares a site between a checkpoint and its loads, keeping the ratio of their sizes where it can."""

from dataclasses import replace

from ckptlab.study.capacity import BASE_MEMORY, Capacity, Needs, spread
from ckptlab.study.fitting.ladders import ladders_for
from ckptlab.study.loads import Load
from ckptlab.study.study import Study


def share_out(study: Study, capacity: Capacity) -> tuple[Capacity, list[Load]] | None:
    """What the checkpoint may use, and the loads on the rest. Their blocks are still to be shrunk."""
    ranks = max(point.rank_count for point in study.points)
    nodes, per_node = spread(ranks, study.ranks_per_node or capacity.ranks_per_node)
    shared = _by_nodes(study, capacity, nodes, per_node) or _by_ranks(study, capacity, ranks)
    if shared is None:
        return None
    mine, loads = shared
    load_ranks = max(load.ranks for load in loads)
    own = max(map(Needs(study).checkpoint_bytes, study.points)) * min(1, mine.nodes * mine.ranks_per_node / ranks)
    theirs = max(load.disk_bytes for load in loads)
    return replace(
        mine,
        memory_per_node=capacity.memory_per_node - capacity.is_one_machine * load_ranks * BASE_MEMORY,
        scratch_bytes=int(capacity.scratch_bytes * own / (own + theirs)),
        scratch_files=capacity.scratch_files - max(load.file_count for load in loads),
    ), loads


def _by_nodes(study: Study, capacity: Capacity, nodes: int, per_node: int) -> tuple[Capacity, list[Load]] | None:
    most = max(load.nodes for load in study.loads)
    rungs = sorted({nodes, *(load.nodes for load in study.loads)})
    ladders = ladders_for(rungs, capacity.nodes * rungs[-1] // (nodes + most), exact=True)
    if not ladders:
        return None
    loads = [
        load.model_copy(
            update={
                "nodes": ladders[0][load.nodes],
                "ranks_per_node": min(load.ranks_per_node, capacity.ranks_per_node),
            }
        )
        for load in study.loads
    ]
    return replace(capacity, nodes=ladders[0][nodes], ranks_per_node=min(per_node, capacity.ranks_per_node)), loads


def _by_ranks(study: Study, capacity: Capacity, ranks: int) -> tuple[Capacity, list[Load]] | None:
    """With too few nodes for that, each side gets one, and a sweep over nodes becomes one over ranks."""
    most = max(load.ranks for load in study.loads)
    rungs = sorted({ranks, *(load.ranks for load in study.loads)})
    if capacity.is_one_machine:
        room = capacity.ranks_per_node * rungs[-1] // (ranks + most)
    else:
        room = capacity.ranks_per_node if capacity.nodes > 1 else 0
    if room == 0:
        return None
    ladders = ladders_for(rungs, room, exact=True)
    ladder = ladders[0] if ladders else {rung: max(1, rung * min(room, rungs[-1]) // rungs[-1]) for rung in rungs}
    loads = [load.model_copy(update={"nodes": 1, "ranks_per_node": ladder[load.ranks]}) for load in study.loads]
    return replace(capacity, nodes=1, ranks_per_node=ladder[ranks]), loads


def with_smaller_blocks(loads: list[Load], share: float, room: int) -> list[Load]:
    """Blocks shrink to the share that is left of the checkpoint's, and further if they must, to whole transfers."""

    def shrunk(load: Load) -> Load:
        block = max(1, int(load.block * share) // load.transfer_size) * load.transfer_size
        return load.model_copy(update={"block": block}) if load.moves_data else load

    while max(shrunk(load).disk_bytes for load in loads) > room and share > 2**-40:
        share /= 2
    return list(map(shrunk, loads))
