"""What the disk gives to fio: direct I/O into preallocated files, with a final fsync."""

import itertools
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from ckptlab.units import MIB


class Tuning(NamedTuple):
    engine: str
    depth: int
    block_mib: int

    def __str__(self) -> str:
        return f"fio {self.engine} {self.depth}x{self.block_mib}MiB"


TUNINGS = [Tuning("psync", 1, 16), Tuning("psync", 1, 64)] + [
    Tuning(*choice) for choice in itertools.product(("libaio", "io_uring"), (4, 16), (4, 16))
]


def bandwidth(tuning: Tuning, writers: int, bytes_each: int, scratch: Path) -> float | None:
    """None where this machine does not allow the engine."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        os.sync()
        command = ["fio", "--name=limit", "--rw=write", "--direct=1", "--end_fsync=1", "--output-format=json"]
        command += [f"--numjobs={writers}", f"--size={bytes_each}", f"--ioengine={tuning.engine}"]
        command += [f"--iodepth={tuning.depth}", f"--bs={min(tuning.block_mib * MIB, bytes_each)}"]
        # Puts fio's buffers on huge pages.
        environment = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        return None
    return compute_bandwidth([done.stdout], "write")


def compute_bandwidth(outputs: list[str], operation: str) -> float:
    """Of fio processes that ran side by side, from their JSON output."""
    jobs = [job for output in outputs for job in json.loads(output[output.index("{") :])["jobs"]]
    # fio's own total assumes that its jobs start together, which doubles it when they do not. This counts
    # the milliseconds in which any job ran, less the half that fio's rounding up adds on average.
    busy = {tick for job in jobs for tick in range(job["job_start"], job["job_start"] + job[operation]["runtime"])}
    return float(sum(job[operation]["io_bytes"] for job in jobs) / ((len(busy) - 0.5) / 1000))


def best_tunings(writers: int, bytes_each: int, scratch: Path, count: int) -> list[Tuning]:
    trials = [{tuning: bandwidth(tuning, writers, bytes_each, scratch) or 0 for tuning in TUNINGS} for _ in range(3)]
    return sorted(TUNINGS, key=lambda tuning: -median(trial[tuning] for trial in trials))[:count]
