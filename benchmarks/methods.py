"""Every method and mode, writing and reading, on sizes that nothing was tuned to. Medians of interleaved rounds."""

import argparse
import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ckptlab.execution.request import make_request
from ckptlab.execution.session import open_run
from ckptlab.results.table import load_runs
from ckptlab.study.loading import parse_study
from ckptlab.units import GIB, MIB

METHODS = ["sync", "para", "pacnt", "par_r", "adios2", "direct"]
MESH = {"r": 191, "theta": 131, "phi": 23, "vpar": 47}
POINTS = [
    {"mesh": {"r": 61, "theta": 67, "phi": 7, "vpar": 5}},
    {"ranks_r": 3, "mesh": {"vpar": 5}},
    {"ranks_r": 3},
    {"ranks_theta": 5, "mesh": {"vpar": 151}},
    {"mu": 2, "ranks_r": 4, "ranks_theta": 2, "mesh": {"vpar": 113}},
]
OUTPUTS = {"snapshot": {"variables": 37, "bytes": "300kB"}, "restart": {"variables": 11, "bytes": "70MB", "every": 100}}
LOOP = {"simulation": {"steps": 4, "checkpoint_every": 2}, "settings": {"mode": ["blocking", "async", "staged"]}}
EVERYWHERE: list[dict[str, Any]] = [{"mesh": MESH, "points": POINTS, "methods": METHODS}]
ON_THE_FIRST: list[dict[str, Any]] = [
    {"mesh": MESH, "points": [{"ranks_r": 3, "mesh": {"vpar": 470}}, {"mesh": {"vpar": 701}}], "methods": METHODS},
    {"mesh": MESH, "points": [{"ranks_r": 3}], "methods": ["sync", "direct"], **LOOP},
    {"workload": "gtc", "outputs": OUTPUTS, "points": [{"ranks": 3, "steps": 100}], "methods": ["posix", "adios2"]},
    {"workload": "plain", "points": [{"ranks": 3, "block": "70MB"}], "methods": ["plain"]},
]
ROUNDS = 3


@contextlib.contextmanager
def xfs_image(folder: Path) -> Iterator[Path]:
    """With direct I/O to the image, so that a flush reaches the disk and no second cache answers reads."""
    with tempfile.TemporaryDirectory(dir=folder) as name, contextlib.ExitStack() as undo:
        image, point = Path(name, "image"), Path(name, "xfs")
        point.mkdir()
        subprocess.run(["fallocate", f"--length={3 * GIB}", image], check=True)
        subprocess.run(["mkfs.xfs", "-q", "-K", image], check=True)
        device = subprocess.check_output(["losetup", "--find", "--show", "--direct-io=on", image], text=True).strip()
        undo.callback(subprocess.check_call, ["losetup", "--detach", device])
        subprocess.run(["mount", device, point], check=True)
        undo.callback(subprocess.check_call, ["umount", str(point)])
        yield point


def measure(document: dict[str, Any], scratch: Path) -> pd.DataFrame:
    shared = {"name": "methods", "rounds": ROUNDS, "rounds_per_launch": ROUNDS, "warm_up": "small"}
    request = make_request(parse_study(shared | document, "methods"), "local", scratch=[scratch])
    with tempfile.TemporaryDirectory() as results, open_run(request, Path(results), print) as run:
        for launch in run.pending():
            run.launch(launch)
        return load_runs([run.folder]).table


def report(table: pd.DataFrame) -> None:
    if not (failed := table[table["status"] != "ok"]).empty:
        print(failed[["point", "method", "status", "reason"]].drop_duplicates().to_string(index=False))
    rows = table[table["operation"].isin(["write", "read"]) & table["metric"].isna()]
    rows = rows.assign(
        mib_a_rank=(rows["bytes"] / rows["ranks"] / MIB).round(), rate=rows["bandwidth_bytes_per_s"] / MIB
    )
    keys = ["filesystem", "operation", "stream", "mode", "ranks", "mib_a_rank"]
    rates = rows.pivot_table("rate", keys, "method", "median").round()
    if "direct" in rates:
        rates["direct over the next"] = (rates["direct"] / rates.drop(columns="direct").max(axis="columns")).round(2)
    print(f"\nMiB/s\n{rates.to_string()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, default=Path("scratch"), help="a folder on a disk")
    disk = parser.parse_args().scratch.resolve()
    disk.mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:
        folders = [disk, Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))]
        if os.geteuid() == 0 and shutil.which("mkfs.xfs"):
            folders.append(stack.enter_context(xfs_image(disk)))
        else:
            print("xfs is left out: it needs root and mkfs.xfs.")
        for folder in folders:
            for document in EVERYWHERE + (ON_THE_FIRST if folder == disk else []):
                report(measure(document, folder))


if __name__ == "__main__":
    main()
