"""What a turn and a launch will cost. Time-outs and wall-time requests come from the same estimate."""

import math

from ckptlab.study.loads import Load
from ckptlab.study.plan import Launch, Plan
from ckptlab.study.points import Point
from ckptlab.study.variants import Variant
from ckptlab.units import GIB

MEMORY_BYTES_PER_S = 2 * GIB
TRIAL_OVERHEAD_S = 0.1
KERNEL_START_S = 0.5
SECONDS_PER_FILE = 0.001
SECONDS_PER_STEP = 0.002
# A shared file system has been seen 30 times slower from one checkpoint to the next.
TIMEOUT_FACTOR = 30
SHORTEST_TIMEOUT_S = 120
WALL_TIME_FACTOR = 3
# What a load is expected to make of a checkpoint's time.
LOADED_FACTOR = 2
SHORTEST_LOAD_ALONE_S = 0.3


def launch_overhead_seconds(plan: Plan) -> float:
    return 2 if plan.site.scheduler == "local" else 20


def bytes_moved(plan: Plan, point: Point, variant: Variant) -> tuple[int, int]:
    """Bytes written to scratch and read from it in one trial."""
    study, size = plan.study, point.bytes
    if not (checkpoints := study.checkpoints(variant)):
        return 0, 0
    written = checkpoints * size + point.warm_up_bytes(small=study.warm_up == "small")
    if study.simulation:
        # Each set is checked, and the last one is checked again and then loaded.
        return written, (checkpoints + 2) * size
    read = size + point.count_reread_bytes() if study.check == "full" else point.sampled_bytes()
    return written, read + (size if study.keep_checkpoints else 0)


def _computing_seconds(plan: Plan, point: Point) -> float:
    """Filling the field, any time loop, and doing both again for the check."""
    loop = plan.study.simulation
    passes = 1 + (loop.steps * loop.sweeps if loop else 0)
    return 2 * passes * point.block_bytes() / MEMORY_BYTES_PER_S


def _bandwidth(plan: Plan, nodes: int, variant: Variant) -> float:
    return min(nodes * plan.site.bandwidth_per_node, plan.site.bandwidth) / variant.traits.slowness


def _seconds_for_files(point: Point, variant: Variant, nodes: int) -> float:
    return sum(each.files * SECONDS_PER_FILE + each.steps * SECONDS_PER_STEP for each in point.streams(variant, nodes))


def _checkpoint_seconds(plan: Plan, point: Point, variant: Variant) -> float:
    """What a load has to outlast, were there none: one write, or one whole time loop."""
    nodes, _ = plan.placement(point)
    writing = plan.study.checkpoints(variant) * point.bytes / _bandwidth(plan, nodes, variant)
    computing = _computing_seconds(plan, point) / 2 if plan.study.simulation else 0
    return writing + computing + _seconds_for_files(point, variant, nodes)


def alone_seconds(plan: Plan, point: Point, load: Load) -> float:
    """A load alone is watched about as long as beside the fastest method."""
    beside = LOADED_FACTOR * min(_checkpoint_seconds(plan, point, variant) for variant in plan.study.methods)
    return min(load.alone_time or max(SHORTEST_LOAD_ALONE_S, beside), longest_load_seconds(plan, point, load) / 2)


def longest_load_seconds(plan: Plan, point: Point, load: Load) -> float:
    """After this a load stops by itself. By then the watchdog has ended the checkpoint."""
    return min(load.max_time or math.inf, timeout_seconds(plan, point) + 1)


def load_seconds(plan: Plan, point: Point, variant: Variant | None, load: Load) -> float:
    if variant is None:
        return alone_seconds(plan, point, load)
    return min(LOADED_FACTOR * _checkpoint_seconds(plan, point, variant), longest_load_seconds(plan, point, load))


def load_bytes(plan: Plan, load: Load, seconds: float) -> tuple[int, int]:
    """Written and read, if the load has the bandwidth to itself."""
    rate = min(load.nodes * plan.site.bandwidth_per_node, plan.site.bandwidth)
    moved = round(rate * seconds * (load.duty if load.burst else 1))
    return {"write": (moved, 0), "read": (load.disk_bytes, moved)}.get(load.operation, (0, 0))


def turn_bytes(plan: Plan, point: Point, variant: Variant | None, load: Load | None) -> tuple[int, int]:
    written, read = bytes_moved(plan, point, variant) if variant else (0, 0)
    more = load_bytes(plan, load, load_seconds(plan, point, variant, load)) if load else (0, 0)
    return written + more[0], read + more[1]


def turn_seconds(plan: Plan, point: Point, variant: Variant | None, load: Load | None) -> float:
    seconds = _trial_seconds(plan, point, variant) if variant else TRIAL_OVERHEAD_S
    if load is None:
        return seconds
    filling = load.disk_bytes / plan.site.bandwidth_per_node / load.nodes if load.operation == "read" else 0
    return seconds + filling + load_seconds(plan, point, variant, load)


def _trial_seconds(plan: Plan, point: Point, variant: Variant) -> float:
    nodes, _ = plan.placement(point)
    transfer = sum(bytes_moved(plan, point, variant)) / _bandwidth(plan, nodes, variant)
    # A time loop starts the kernel to run, to be checked, and once more after a fault.
    starts = (3 if variant.condition else 2) if plan.study.simulation else 0
    overhead = TRIAL_OVERHEAD_S + starts * KERNEL_START_S + _seconds_for_files(point, variant, nodes)
    return overhead + _computing_seconds(plan, point) + transfer


def round_seconds(plan: Plan, point: Point) -> float:
    return sum(turn_seconds(plan, point, *turn) for turn in plan.study.turns)


def launch_seconds(plan: Plan, launch: Launch) -> float:
    return launch_overhead_seconds(plan) + len(launch.rounds) * round_seconds(plan, launch.point)


def timeout_seconds(plan: Plan, point: Point) -> float:
    """How long one write, one read or one whole time loop may take before it counts as hung."""
    nodes, _ = plan.placement(point)
    slowest = min(_bandwidth(plan, nodes, variant) for variant in plan.study.methods)
    checkpoints = max(map(plan.study.checkpoints, plan.study.methods))
    files = max(_seconds_for_files(point, variant, nodes) for variant in plan.study.methods)
    expected = checkpoints * point.bytes / slowest + files + _computing_seconds(plan, point)
    asked = [2 * load.alone_time for load in plan.study.loads if load.alone_time]
    return plan.study.timeout or max(SHORTEST_TIMEOUT_S, TIMEOUT_FACTOR * expected, *asked)


def wall_seconds(plan: Plan, launch: Launch) -> float:
    """Enough for a slow day and one hung trial, before any cap of the partition's. After that, a new job goes on."""
    loop = plan.study.simulation
    # A time loop can hang again each time that it is relaunched.
    timeout_count = 1 + (loop.relaunches if loop else 0)
    return WALL_TIME_FACTOR * launch_seconds(plan, launch) + timeout_count * timeout_seconds(plan, launch.point)
