"""What the kernel is told of a trial's load."""

from pathlib import Path
from typing import Any

from ckptlab.execution.scratch import load_folder
from ckptlab.study import cost
from ckptlab.study.loads import STORM_FILES, Load
from ckptlab.study.plan import Launch, Plan, Trial
from ckptlab.study.spans import Span

# The load is at work this long before the checkpoint's clock starts, and after it stops.
MARGIN_S = 0.05
# Only flushed bytes count, so this is also how finely a load's bandwidth is known.
FLUSHES_PER_PASS = 16

_NO_LOAD = Load(operation="idle").model_copy(update={"nodes": 0})


def load_order(plan: Plan, launch: Launch, trial: Trial, folder: Path) -> dict[str, Any] | None:
    if not plan.study.loads:
        return None
    load = trial.load or _NO_LOAD
    # A short window could fall into a pause, so a load alone is always on.
    burst = load.burst if trial.variant else Span()
    return load.model_dump() | {
        "ranks": load.ranks,
        "folder": str(load_folder(folder)),
        "disk_bytes": load.disk_bytes,
        "burst": burst.model_dump(),
        "burst_seconds": burst.seconds,
        # The methods of a round meet the same pattern of bursts, each in units of its own checkpoint.
        "seed": plan.study.seed * 2**20 + trial.round,
        "margin_seconds": MARGIN_S,
        "alone_seconds": cost.alone_seconds(plan, launch.point, load),
        "max_seconds": cost.longest_load_seconds(plan, launch.point, load),
        "flushes_per_pass": FLUSHES_PER_PASS,
        "storm_files": STORM_FILES,
    }
