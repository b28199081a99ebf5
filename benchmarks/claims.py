"""How often noise gives a verdict at a claim's threshold, and how long `claims` takes on a million rows."""

import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ckptlab.analysis.claims.verdicts import verdicts
from ckptlab.papers.loading import load_papers
from ckptlab.paths import root
from ckptlab.processes import python
from ckptlab.results.run_folder import RunFolder

# The made-up runs are those of the tests.
sys.path.insert(0, str(root() / "tests"))
making, noise = (importlib.import_module(f"papers.{name}") for name in ("making", "noise"))

TRIALS, LOOKS = 1000, 4
# Allocations that hold 30 rounds, and the deviation of their effects: none, half of the variance, or 98 % of it.
ALLOCATION_CASES = ((3, 0), (3, 0.15), (3, 0.21), (10, 0.21))
ALLOCATION_TRIALS = 400
RUNS, ROWS_A_RUN, SITES = 2000, 500, 3


def wrong_verdicts(folder: Path) -> None:
    paper = noise.threshold_paper(folder)
    rates = {}
    for name, rounds, long_tails in (("3 rounds", 3, False), ("20 rounds", 20, False), ("20, long tails", 20, True)):
        table = noise.noisy_sites(paper, TRIALS, rounds, seed=rounds + long_tails, long_tails=long_tails)
        rates[name] = noise.is_wrong(verdicts(table, [paper])).groupby("claim").mean()
    paper = noise.threshold_paper(folder, ["ratio", "trend"])
    runs = [noise.noisy_sites(paper, TRIALS, 3, seed=100 + day, run=f"run-{day}", day=day + 1) for day in range(LOOKS)]
    looks = [noise.is_wrong(verdicts(pd.concat(runs[: count + 1]), [paper])) for count in range(LOOKS)]
    rates[f"any of {LOOKS} runs of 3"] = pd.concat(looks, axis="columns").any(axis="columns").groupby("claim").mean()
    print(f"Wrong verdicts in % of {TRIALS:,} trials\n{100 * pd.DataFrame(rates)}")


def print_allocation_error_rates(directory: Path) -> None:
    paper = noise.threshold_paper(directory)
    rates = {}
    for allocation_count, allocation_sd in ALLOCATION_CASES:
        layout = (30, 30 // allocation_count)
        table = noise.simulate_allocated_sites(paper, ALLOCATION_TRIALS, layout, allocation_sd, seed=30)
        rates[allocation_count, allocation_sd] = noise.is_wrong(verdicts(table, [paper])).groupby("claim").mean()
    print(f"Wrong verdicts in % of {ALLOCATION_TRIALS} trials, by allocations and the deviation of their effects")
    print(100 * pd.DataFrame(rates))


def fill(results: Path) -> int:
    """Every run is of a paper's study, at its published size, so that none can be passed over by its name."""
    studies = [study for paper in load_papers() for study in paper.designs.values()]
    cases = [(study, f"site-{number}") for study in studies for number in range(SITES)]
    total = 0
    for case, (study, site) in enumerate(cases):
        rounds = -(-ROWS_A_RUN // len(making.run_of(study, rounds=1)))
        first = making.store(results, making.run_of(study, rounds=rounds, site=site, run=f"{case}-{study.name}"), study)
        table, description = pq.read_table(first.table_file), first.description()
        total += len(table)
        for number in range(case + len(cases), RUNS, len(cases)):
            run = RunFolder(results / f"{number}-{study.name}")
            run.path.mkdir()
            names = pa.repeat(run.name, len(table)).cast(table["run"].type)
            pq.write_table(table.set_column(table.column_names.index("run"), "run", names), run.table_file)
            run.description_file.write_text(json.dumps(description))
            total += len(table)
    return total


def speed(results: Path) -> None:
    rows = fill(results)
    seconds, before = [], os.times()
    for _ in range(5):
        began = time.perf_counter()
        subprocess.run(python("-m", "ckptlab", "claims", "--results", str(results)), check=True, capture_output=True)
        seconds.append(time.perf_counter() - began)
    print(f"claims on {rows:,} rows in {RUNS:,} runs at {SITES} sites: {statistics.median(seconds):.2f} s")
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"Of CPU: {used / len(seconds):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        speed(Path(name) / "results")
        wrong_verdicts(Path(name))
        print_allocation_error_rates(Path(name))
