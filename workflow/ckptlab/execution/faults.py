"""The accidents of crash trials: when each strikes, and the damage that is done between two starts."""

import os
import random
from pathlib import Path
from typing import Any

from ckptlab.checkpoints import MANIFEST
from ckptlab.documents import Model
from ckptlab.storage import read_json

DAMAGE = ("flip_data", "flip_metadata", "truncate", "delete_file")


class FaultPlan(Model):
    kind: str
    step: int
    rank: int
    fraction: float

    def for_the_kernel(self) -> dict[str, Any]:
        """Damage is done to a whole set while an older one exists, so the kernel dies just after a commit."""
        kind = "kill_after_commit" if self.kind in DAMAGE else self.kind.replace("lose_local", "kill_before_write")
        return self.model_dump() | {"kind": kind}


def plan_fault(kind: str, checkpoint_steps: list[int], ranks: int, seed: str) -> FaultPlan:
    chance = random.Random(seed)
    # From the second checkpoint on, so that there is one to go back to.
    step = chance.choice(checkpoint_steps[1:])
    return FaultPlan(kind=kind, step=step, rank=chance.randrange(ranks), fraction=chance.random())


def damage(fault: FaultPlan, folder: Path) -> str:
    """Damages the set of the fault's step, and says how."""
    chance = random.Random(fault.fraction)
    stored = folder / f"step-{fault.step:04d}"
    files = read_json(stored / MANIFEST)["files"]
    if fault.kind == "flip_metadata":
        files.append({"name": MANIFEST, "bytes": (stored / MANIFEST).stat().st_size, "skipped": [0, 0]})
    file = chance.choice([each for each in files if each["bytes"]])
    path, size, (start, end) = stored / file["name"], file["bytes"], file["skipped"]
    if fault.kind == "delete_file":
        path.unlink()
        return f"deleted {path.name}"
    if fault.kind == "truncate":
        os.truncate(path, length := chance.randrange(size))
        return f"truncated {path.name} to {length} bytes"
    if fault.kind == "flip_data":
        position = chance.randrange(start, end) if start < end else chance.randrange(size)
    else:
        position = chance.randrange(size - (end - start))
        position += end - start if position >= start else 0
    with path.open("r+b") as opened:
        byte = os.pread(opened.fileno(), 1, position)[0] ^ 1 << chance.randrange(8)
        os.pwrite(opened.fileno(), bytes([byte]), position)
        os.fsync(opened.fileno())
    return f"flipped a bit in byte {position} of {path.name}"
