"""What `async` costs the time loop, and restart on another decomposition. Medians of interleaved rounds."""

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from ckptlab.execution.request import make_request
from ckptlab.execution.session import open_run
from ckptlab.results.table import load_runs
from ckptlab.study.loading import parse_study
from ckptlab.units import MIB

CORES = len(os.sched_getaffinity(0))


def measure(document: dict[str, Any], scratch: Path) -> pd.DataFrame:
    request = make_request(parse_study(document | {"name": "resilience"}, "resilience"), "local", scratch=[scratch])
    with tempfile.TemporaryDirectory() as results, open_run(request, Path(results), print) as run:
        for launch in run.pending():
            run.launch(launch)
        table = load_runs([run.folder]).table
    for row in table[table["status"] == "failed"].itertuples():
        raise SystemExit(f"{row.method} failed {row.reason}")
    return table


def median(table: pd.DataFrame, method: str, mode: str, kind: str, column: str = "value") -> float:
    chosen = (
        (table["method"] == method) & (table["mode"] == mode) & (table["metric"].fillna(table["operation"]) == kind)
    )
    return float(table.loc[chosen, column].median())


def overlap(mib: int, rounds: int, scratch: Path) -> None:
    """A rank on every core, so that the background write has no core of its own."""
    methods = [
        "none",
        {"method": "sync", "ghosts": ["hyperslab", "pack"]},
        {"method": "sync", "mode": "async"},
        {"method": "direct", "mode": "async"},
    ]
    mesh = {"r": 128 * CORES, "theta": 128, "phi": 8, "vpar": mib}
    loop = {"steps": 10, "checkpoint_every": 5, "sweeps": 1}
    study = {"mesh": mesh, "points": [{"ranks_r": CORES}], "methods": methods, "rounds": rounds, "simulation": loop}
    table = measure(study, scratch)
    # The paper's baseline, with whichever way of leaving out the ghost cells is faster.
    baselines = ["sync", "sync[ghosts=pack]"]
    blocking_stall = min(median(table, name, "blocking", "write", "stall_seconds") for name in baselines)
    bare = median(table, "none", "none", "simulation", "seconds")
    blocking_loss = min(median(table, name, "blocking", "simulation", "seconds") for name in baselines) - bare
    print(
        f"\n{CORES} ranks x {mib} MiB: the loop takes {bare:.3f} s;"
        f" blocking sync stalls {blocking_stall:.3f} s, loses {blocking_loss:.3f} s"
    )
    for method in ("sync", "direct"):
        stall = median(table, method, "async", "write", "stall_seconds")
        loss = median(table, method, "async", "simulation", "seconds") - bare
        own = table[(table["method"] == method) & (table["mode"] == "async")].set_index("round")
        stalls, copies = own[own["operation"] == "write"], own[own["metric"] == "memcpy_seconds"]
        over_memcpy = (stalls["stall_seconds"] / copies["value"]).median()
        extra = median(table, method, "async", "extra_memory") / MIB - mib
        print(
            f"  async {method:6}  stall {over_memcpy:.2f}x memcpy (at most 1.2),"
            f" {stall / blocking_stall:.2f}x blocking (0.33); loss {loss / blocking_loss:.2f}x (direct: 0.5);"
            f" memory one copy + {extra:.0f} MiB (direct: 64)"
        )


def regridding(rounds: int, scratch: Path) -> None:
    grids = [((2, 1), (1, 2)), ((2, 2), (3, 1)), ((1, 2), (2, 2))]
    points = [
        {"ranks_r": r, "ranks_theta": theta, "restart": {"ranks_r": new_r, "ranks_theta": new_theta}}
        for (r, theta), (new_r, new_theta) in grids
    ]
    methods = ["direct", {"method": "para", "mpi_io": ["ompio", "romio"]}]
    mesh = {"r": 128, "theta": 128, "phi": 32, "vpar": 64}
    study = {"mesh": mesh, "points": points, "methods": methods, "rounds": rounds, "warm_up": "small"}
    table = measure(study | {"simulation": {"steps": 1}}, scratch)
    print("\nCold restart of 256 MiB on another decomposition (target: 2x)")
    for point, rows in table[table["operation"] == "read"].groupby("point"):
        speeds = rows.groupby("method")["bandwidth_bytes_per_s"].median() / MIB
        direct, para = speeds["direct"], speeds.drop("direct")
        print(
            f"  {direct / para.max():.2f}x  {point}: direct {direct:.0f} MiB/s, {para.idxmax()} {para.max():.0f} MiB/s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, default=Path("scratch"))
    parser.add_argument("--mib", type=int, nargs="*", default=[128, 512], help="a rank")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for mib in arguments.mib:
        overlap(mib, arguments.rounds, arguments.scratch)
    regridding(arguments.rounds, arguments.scratch)


if __name__ == "__main__":
    main()
