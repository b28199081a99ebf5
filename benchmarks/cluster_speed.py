"""`direct` against fio, `sync` and `para` on two hosts of the test cluster, as medians of interleaved rounds."""

import argparse
import json
import secrets
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

import yaml

import fio
from ckptlab.units import MIB
from support.cluster.cluster import Cluster, get_unavailable_reason, start_cluster

# The faster one for each operation is the limit.
FIO_TUNINGS = {
    "fio buffered": ["--ioengine=psync", "--bs=4M"],
    "fio direct": ["--ioengine=libaio", "--direct=1", "--iodepth=4", "--bs=4M"],
}
HANG_TRIAL_COUNT = 100

type Samples = dict[tuple[str, str], list[float]]


def run_study(cluster: Cluster, scratch: Path, mib: int, **study: Any) -> list[dict[str, Any]]:
    """Runs it on n1 and n2, with `mib` MiB on each, and returns its rows."""
    study = {
        "mesh": {"r": 128, "theta": 64, "phi": 32, "vpar": mib},
        "points": [{"ranks_r": 2}],
        "ranks_per_node": 1,
        "timeout": "30s",
    } | study
    with tempfile.TemporaryDirectory(dir=cluster.directory) as name:
        directory = Path(name)
        (directory / "speed.yaml").write_text(yaml.safe_dump(study))
        command = ["ckptlab", "run", "speed.yaml", "--site", str(cluster.site_file), "--scratch", str(scratch)]
        process = cluster.login.start(command, directory, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        error = process.communicate()[1]
        # Exit code 1 is a failed row, which is counted.
        if process.returncode not in (0, 1):
            sys.exit(error)
        records = [json.loads(path.read_bytes()) for path in directory.glob("results/*/records/*.json")]
    return [row for record in records for row in record["rows"]]


def measure_fio(cluster: Cluster, scratch: Path, mib: int, options: list[str]) -> dict[str, float]:
    """As the kernel does: each host writes a new file and flushes it, and then reads the other host's."""
    hosts, bandwidths = cluster.nodes[:2], {}
    paths = [scratch / f"fio-{secrets.token_hex(4)}" for _ in hosts]
    for operation, own_paths in (("write", paths), ("read", paths[::-1])):
        command = ["fio", "--name=limit", f"--rw={operation}", f"--size={mib}M", "--output-format=json", *options]
        command += ["--end_fsync=1", "--fallocate=none"] if operation == "write" else []
        processes = [
            host.start([*command, f"--filename={path}"], scratch, stdout=subprocess.PIPE)
            for host, path in zip(hosts, own_paths, strict=True)
        ]
        bandwidths[operation] = fio.compute_bandwidth([process.communicate()[0] for process in processes], operation)
    cluster.login.run("rm", *paths)
    return bandwidths


def measure_speeds(cluster: Cluster, scratch: Path, mib: int, methods: list[str], round_count: int) -> Samples:
    samples: Samples = defaultdict(list)
    for seed in range(round_count):
        for row in run_study(cluster, scratch, mib, methods=methods, rounds=1, seed=seed):
            if row["status"] == "ok":
                samples[row["operation"], row["method"]].append(row["bandwidth_bytes_per_s"])
            else:
                print(f"  {row['method']} failed {row['reason']}")
        for label, options in FIO_TUNINGS.items():
            for operation, bandwidth in measure_fio(cluster, scratch, mib, options).items():
                samples[operation, label].append(bandwidth)
    return samples


def print_ratios(case: str, samples: Samples) -> None:
    for operation in ("write", "read"):
        speeds = {label: median(values) for (kind, label), values in samples.items() if kind == operation}
        direct = speeds.pop("direct")
        speeds["fio"] = max(speeds.pop(label) for label in FIO_TUNINGS)
        ratios = ", ".join(f"{direct / speed:.2f}x {label}" for label, speed in sorted(speeds.items()))
        print(f"{case}, {operation}: direct {direct / MIB:.0f} MiB/s, {ratios}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=64, help="on each host")
    parser.add_argument("--mbit", type=int, default=200, help="a limited link's rate")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if reason := get_unavailable_reason():
        print(f"Skipped: {reason}.")
        return
    print("Emulated hosts. Targets: with limited links 0.9x fio and 1x sync; with unlimited links 2x para; no hang.")
    with start_cluster() as cluster:
        for name, file_system in cluster.file_systems.items():
            for mbit, methods in ((arguments.mbit, ["direct", "sync"]), (None, ["direct", "sync", "para"])):
                with cluster.limit_links(mbit and mbit * 10**6):
                    samples = measure_speeds(cluster, file_system.scratch, arguments.mib, methods, arguments.rounds)
                print_ratios(f"{name}, {f'{mbit} Mbit/s' if mbit else 'unlimited'}", samples)
            trials = {"rounds": HANG_TRIAL_COUNT, "rounds_per_launch": HANG_TRIAL_COUNT}
            two_per_host = {"points": [{"ranks_r": 2, "ranks_theta": 2}], "ranks_per_node": 2}
            rows = run_study(cluster, file_system.scratch, 16, methods=["direct"], **trials, **two_per_host)
            statuses = [row["status"] for row in rows if row["operation"] == "write"]
            print(f"{name}: direct completed {statuses.count('ok')} of {len(statuses)} trials", flush=True)


if __name__ == "__main__":
    main()
