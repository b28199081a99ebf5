"""What grows with the ranks, at the largest published point: `direct`'s metadata and a launch's record."""

import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd

from ckptlab.execution.build import cmake_command
from ckptlab.execution.request import make_request
from ckptlab.execution.session import open_run
from ckptlab.paths import cache_folder, root
from ckptlab.results.run_folder import read_versioned, write_versioned
from ckptlab.results.table import derive_tables
from ckptlab.site.local import local_site
from ckptlab.study.loading import parse_study
from ckptlab.units import format_bytes

RANKS = 12_288
RANKS_PER_NODE = 32
REPEATS = 3
MESH = {"r": 16, "theta": 16, "phi": 2, "vpar": 2}


def metadata() -> None:
    folder = cache_folder() / "scale-benchmark"
    configure = cmake_command(local_site())
    for command in (
        [*configure, "-G", "Ninja", "-DCKPTLAB_TESTS=ON", "-S", str(root() / "kernels"), "-B", str(folder)],
        [configure[0], "--build", str(folder), "--target", "unit-tests"],
    ):
        subprocess.run(command, check=True, capture_output=True)
    printed = "".join(subprocess.check_output([folder / "unit-tests", "[scale]"], text=True) for _ in range(REPEATS))
    rows = pd.DataFrame([json.loads(line) for line in printed.splitlines() if line.startswith("{")])
    print(rows.groupby("blocks").median().to_string())


def record() -> None:
    """A real round of the paper's four methods, with its times for each rank widened to all ranks."""
    document = {"name": "scale", "mesh": MESH, "points": [{"ranks_r": 2}], "rounds": 1}
    study = parse_study(document | {"methods": ["sync", "para", "pacnt", "par_r"]}, "scale")
    with (
        tempfile.TemporaryDirectory() as name,
        open_run(make_request(study, "local", scratch=[Path(name)]), Path(name), print) as run,
    ):
        (launch,) = run.pending()
        run.launch(launch)
        content = read_versioned(path := run.folder.record_file(launch.name))
        hosts = [f"node{rank // RANKS_PER_NODE:04d}.cluster" for rank in range(RANKS)]
        (start,) = content["starts"]
        start["hosts"] = dict.fromkeys(hosts, next(iter(start["hosts"].values())))
        for times in content["rank_times"].values():
            times["host"] = hosts
            for key in ("seconds", "close_seconds"):
                times[key] = [times[key][0] and round(random.uniform(10, 60), 9) for _ in hosts]
        write_versioned(path, content)
        began = time.perf_counter()
        derive_tables(run.folder)
        seconds = time.perf_counter() - began
        table = run.folder.detail_file("rank_times").stat().st_size
        print(
            f"The record of {len(content['rows'])} rows on {RANKS:,} ranks has {format_bytes(path.stat().st_size)}. "
            f"Its table of times per rank has {format_bytes(table)}, and takes {seconds:.2f} s to make."
        )


if __name__ == "__main__":
    metadata()
    record()
