"""`direct` against the other methods and against fio, as medians of interleaved rounds."""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

import fio
from ckptlab.execution.request import make_request
from ckptlab.execution.session import open_run
from ckptlab.results.run_folder import read_versioned
from ckptlab.study.loading import parse_study
from ckptlab.units import MIB

GRIDS = {2: (2, 1), 8: (4, 2)}
GHOST_CELLS = 2
LAYERS = ["ompio", "romio"]
ADIOS2_TUNINGS = [
    {"StatsLevel": 0},
    {"StatsLevel": 0, "AggregationType": "EveryoneWrites"},
    {"StatsLevel": 0, "AggregationType": "EveryoneWrites", "DirectIO": True, "DirectIOAlignOffset": 4096},
]
FIO_TUNINGS_KEPT = 3
# A short pilot of all baselines picks the few that are measured at every size.
PILOT_MIB = 32
PILOT_ROUNDS = 3
BASELINES_KEPT = 2
# Above this many MiB in all, a case has three rounds, and no ADIOS2, whose copies might not fit in memory.
LARGE_MIB = 2048


Method = dict[str, Any]


def all_methods(ranks: int, ghost_cells: int) -> list[Method]:
    ghosts = {"ghosts": ["hyperslab", "pack"] if ghost_cells else ["hyperslab"]}
    transfers = {"mpi_io": LAYERS, "transfer": ["collective", "independent"], **ghosts}
    return [
        {"method": "direct"},
        {"method": "sync", **ghosts},
        {"method": "para", "mpi_io": LAYERS},
        {"method": "para", "chunked": True, **transfers},
        {"method": "pacnt", **transfers},
        {"method": "par_r", **transfers},
        {"method": "adios2"},
        {"method": "adios2", "engine": "BP4", "writers_per_node": ranks, "parameters": {"StatsLevel": 0}},
        {"method": "adios2", "writers_per_node": [1, ranks], "parameters": ADIOS2_TUNINGS},
    ]


def measure(
    methods: list[Method], tunings: list[fio.Tuning], ranks: int, mib: int, ghost_cells: int, rounds: int, scratch: Path
) -> tuple[dict[str, float], dict[str, Method]]:
    """The median bandwidth of each method and fio tuning, and each method's entry, by label."""
    ranks_r, ranks_theta = GRIDS[ranks]
    # Rows of 512 bytes, as in the paper.
    mesh = {"r": 64 * ranks_r, "theta": 64 * ranks_theta, "phi": 32, "vpar": mib}
    point = {"ranks_r": ranks_r, "ranks_theta": ranks_theta}
    document = {"name": "speed", "mesh": mesh, "points": [point], "methods": methods, "rounds": rounds}
    study = parse_study(document | {"ghost_cells": ghost_cells, "check": "sample"}, "write_speed")
    samples = defaultdict(list)
    request = make_request(study, "local", scratch=[scratch])
    with tempfile.TemporaryDirectory() as results, open_run(request, Path(results), print) as run:
        for launch in run.pending():
            run.launch(launch)
            for row in read_versioned(run.folder.record_file(launch.name))["rows"]:
                if row["status"] == "failed":
                    sys.exit(f"{row['method']} failed {row['reason']}")
                if row["status"] == "ok" and not row["metric"]:
                    samples[row["method"]].append(row["bandwidth_bytes_per_s"])
            for tuning in tunings:
                samples[str(tuning)].append(fio.bandwidth(tuning, ranks, mib * MIB, scratch) or 0)
    entries = {each.label: {"method": each.method, **each.settings.changed()} for each in study.methods}
    return {label: median(values) for label, values in samples.items()}, entries


def fastest(speeds: dict[str, float], labels: list[str]) -> str:
    return max((label for label in labels if label in speeds), key=speeds.__getitem__)


def groups(speeds: dict[str, float], entries: dict[str, Method]) -> dict[str, list[str]]:
    def plain_para(entry: Method) -> bool:
        return entry["method"] == "para" and "chunked" not in entry

    return {
        "other HDF5": [label for label, entry in entries.items() if entry["method"] not in ("direct", "adios2")],
        "para": [label for label, entry in entries.items() if plain_para(entry)],
        "ADIOS2": ["adios2"],
        "best ADIOS2": [label for label, entry in entries.items() if entry["method"] == "adios2"],
        "fio": [label for label in speeds if label not in entries],
    }


def contenders(ranks: int, ghost_cells: int, scratch: Path) -> list[Method]:
    speeds, entries = measure(all_methods(ranks, ghost_cells), [], ranks, PILOT_MIB, ghost_cells, PILOT_ROUNDS, scratch)
    rivals = groups(speeds, entries)
    best = [fastest(speeds, rivals[group]) for group in ("para", "ADIOS2", "best ADIOS2")]
    ranked = sorted(rivals["other HDF5"], key=lambda label: -speeds.get(label, 0))
    return [entries[each] for each in dict.fromkeys(["direct", *ranked[:BASELINES_KEPT], *best])]


def report(case: str, speeds: dict[str, float], rivals: dict[str, list[str]]) -> None:
    print(f"\n{case}: direct {speeds['direct'] / MIB:.0f} MiB/s")
    for group, labels in rivals.items():
        if not speeds.keys() & labels:
            continue
        best = fastest(speeds, labels)
        ratio = speeds["direct"] / speeds[best]
        print(f"  {ratio:5.2f}x {group:11}  {speeds[best] / MIB:5.0f} MiB/s  {best}", flush=True)
    headroom = speeds[fastest(speeds, rivals["fio"])] / speeds[fastest(speeds, rivals["other HDF5"])]
    print(f"  the disk allows {headroom:.2f}x the other HDF5 methods")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, default=Path("scratch"))
    parser.add_argument("--ranks", type=int, nargs="+", default=list(GRIDS), choices=list(GRIDS))
    parser.add_argument("--mib", type=int, nargs="+", default=[64, 256, 1024], help="a rank")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    print("Targets: 2x other HDF5, 2x ADIOS2 and 4x para where the disk allows it, and 0.9x fio.")
    for ranks in arguments.ranks:
        tunings = fio.best_tunings(ranks, 128 * MIB, arguments.scratch, FIO_TUNINGS_KEPT)
        for ghost_cells in (0, GHOST_CELLS):
            methods = contenders(ranks, ghost_cells, arguments.scratch)
            for mib in arguments.mib:
                large = ranks * mib > LARGE_MIB
                rounds = 3 if large else arguments.rounds
                fitting = [each for each in methods if not (large and each["method"] == "adios2")]
                speeds, entries = measure(fitting, tunings, ranks, mib, ghost_cells, rounds, arguments.scratch)
                report(f"{ranks} ranks x {mib} MiB, {ghost_cells} ghost cells", speeds, groups(speeds, entries))


if __name__ == "__main__":
    main()
