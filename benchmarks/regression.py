"""How many planted slowdowns `regress` misses, how many false alarms it raises, and how long it takes.

Real noise is series/tokio_cori_tidy.csv in the folder that CKPTLAB_TEST_SAMPLES names. To score Apache Otava on the
same cases, name a Python that has it in CKPTLAB_TEST_OTAVA.
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from io import StringIO
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import signal

from ckptlab.analysis.intervals import Numbers
from ckptlab.processes import python
from ckptlab.results.table import typed, write_parquet, write_table
from ckptlab.storage import canonical

CASES, RUNS, NEAR_ENOUGH = 600, 120, 5
# The margin to the target is small on short histories, so they get more cases.
SHORT_CASES, SHORT_RUNS = 2000, 30
SCENARIO_CASES, ROUNDS_PER_RUN = 300, 5
FACTORS = (0.85, 0.75, 0.6)
LARGE, ROUNDS = 1000, 3
START = pd.Timestamp("2024-01-01", tz="UTC")
RANDOM = np.random.default_rng(2026)

OTAVA = """
import json, sys
from otava.analysis import compute_change_points
def drops(values):
    return [int(each.index) for each in compute_change_points(values)[0] if each.stats.mean_2 < each.stats.mean_1]
print(json.dumps([drops(values) for values in json.load(sys.stdin)]))
"""

# Gives the logarithms of so many runs.
Noise = Callable[[int], Numbers]


class Cases(NamedTuple):
    values: Numbers
    # The first slow run of each case, or -1.
    planted: list[int]


def bursty(runs: int) -> Numbers:
    """A burst every 25 runs, 3 runs long and a third deep on average."""
    logs = RANDOM.normal(0, 0.04, runs)
    for start in np.flatnonzero(RANDOM.random(runs) < 1 / 25):
        burst = logs[start : start + RANDOM.geometric(1 / 3)]
        burst -= RANDOM.exponential(0.4) * RANDOM.uniform(0.6, 1.4, len(burst))
    return logs


def wandering(runs: int) -> Numbers:
    return np.asarray(signal.lfilter([1], [1, -0.8], RANDOM.normal(0, 0.03, runs)) + RANDOM.normal(0, 0.03, runs))


def real_noise(path: Path) -> Noise:
    """Stretches of real series, less a running median that takes their own steps away."""
    table = pd.read_csv(path).query("mib_per_s > 0").sort_values("start_utc")
    logs = (
        table["mib_per_s"].transform(np.log).groupby([table[key] for key in ("system", "app", "layout", "operation")])
    )
    flat = [(each - each.rolling(41, min_periods=1, center=True).median()).to_numpy() for _, each in logs]
    return lambda runs: RANDOM.choice(np.lib.stride_tricks.sliding_window_view(flat[RANDOM.integers(len(flat))], runs))


def plant(noise: Noise, count: int, runs: int) -> Cases:
    values = 1e10 * np.exp([noise(runs) for _ in range(count)])
    planted = [int(RANDOM.integers(runs // 4, runs - runs // 8)) if number % 2 else -1 for number in range(count)]
    for case, first in zip(values[1::2], planted[1::2], strict=True):
        case[first:] *= RANDOM.choice(FACTORS)
    return Cases(values, planted)


def table_of(values: Numbers) -> pd.DataFrame:
    """As an import has it: a run for each row."""
    case, run = np.indices(values.shape).reshape(2, -1)
    rows = pd.DataFrame({"series": case, "site": case, "run": np.arange(values.size)}).astype("str")
    rows = rows.assign(time=START + pd.to_timedelta(run, "D"), bandwidth_bytes_per_s=values.ravel())
    return rows.assign(method="sync", operation="write", status="ok")


def store_nightly(values: Numbers, results: Path) -> None:
    """As ckptlab's own runs have it: a folder for each run, with the software and settings on every row."""
    facts = canonical({f"fact {number}": "some version" for number in range(7)})
    first = typed(table_of(values[:, :1]).assign(software=facts, effective_settings=facts, study="regression"))
    for run, night in enumerate(values.T):
        rows = first.assign(run=f"{run:04d}", time=START + pd.Timedelta(days=run), bandwidth_bytes_per_s=night)
        write_parquet(rows, results / f"{run:04d}" / "measurements.parquet")


def timed(command: list[str], given: str = "") -> tuple[str, float]:
    start = time.perf_counter()
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=False)
    if not done.stdout:
        raise SystemExit(done.stderr)
    return done.stdout, time.perf_counter() - start


def run_regress(results: Path) -> tuple[pd.DataFrame, float]:
    """The changes that the command lists, where `site` is the case's index, and its seconds."""
    output, seconds = timed(python("-m", "ckptlab", "regress", "--results", str(results), "--format", "csv"))
    return pd.read_csv(StringIO(output)), seconds


def list_drops(changes: pd.DataFrame, case_count: int) -> list[list[int]]:
    """Every drop counts, be it open, recovered or unconfirmed."""
    drops: list[list[int]] = [[] for _ in range(case_count)]
    for change in changes.query("relative_change < 0").to_dict("records"):
        drops[change["site"]].append((pd.Timestamp(change["time"]) - START).days)
    return drops


def analyze_table(table: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    with tempfile.TemporaryDirectory() as results:
        write_table(table, Path(results) / "cases" / "measurements.parquet")
        return run_regress(Path(results))


def format_score(cases: Cases, drops: list[list[int]]) -> str:
    pairs = zip(cases.planted, drops, strict=True)
    hits = sum(first >= 0 and any(abs(run - first) <= NEAR_ENOUGH for run in runs) for first, runs in pairs)
    planted = len(cases.planted) // 2
    return f"{planted - hits:3} of {planted} missed, {sum(map(len, drops)) - hits:4} false alarms"


def create_noises() -> dict[str, Noise]:
    noises: dict[str, Noise] = {
        "calm": lambda runs: RANDOM.normal(0, 0.03, runs),
        "heavy-tailed": lambda runs: 0.07 * RANDOM.standard_t(2, runs),
        "bursty": bursty,
        "wandering": wandering,
    }
    if samples := os.environ.get("CKPTLAB_TEST_SAMPLES"):
        real = real_noise(Path(samples) / "series" / "tokio_cori_tidy.csv")
        noises |= {"Cori": real, "Cori, a third as noisy": lambda runs: real(runs) / 3}
    return noises


def measure_accuracy(noises: dict[str, Noise], case_count: int, run_count: int, target: str) -> None:
    print(f"{case_count:,} series of {run_count} runs (target: {target})")
    undecided_count = 0
    for name, noise in noises.items():
        cases = plant(noise, case_count, run_count)
        changes, seconds = analyze_table(table_of(cases.values))
        still_open = changes.query("status == 'open'")
        undecided_count += len(still_open.query("relative_change_high >= 0"))
        line = f"  {name:24} regress: {format_score(cases, list_drops(changes, case_count))}, {seconds:4.1f} s"
        line += f"   only open: {format_score(cases, list_drops(still_open, case_count))}"
        if interpreter := os.environ.get("CKPTLAB_TEST_OTAVA"):
            output, seconds = timed([interpreter, "-c", OTAVA], json.dumps(cases.values.tolist()))
            line += f"   Otava: {format_score(cases, json.loads(output))}, {seconds:4.1f} s"
        print(line, flush=True)
    print(f"  Open with an interval that includes 0: {undecided_count} (target: 0)")


def generate_values(noise: Noise, levels: Numbers) -> Numbers:
    """A row for each scenario case. `levels` has a factor for each run, or for each case and run."""
    return np.asarray(1e10 * levels * np.exp([noise(levels.shape[-1]) for _ in range(SCENARIO_CASES)]))


def format_share(changes: pd.DataFrame, condition: str) -> str:
    """The percentage of the scenario cases with a change that meets `condition`."""
    return f"{100 * changes.query(condition)['site'].nunique() / SCENARIO_CASES:5.1f} %"


def measure_recoveries(noises: dict[str, Noise]) -> None:
    for final_level in (0.8, 1):
        print(f"60 runs at 100 %, 14 at 10 %, then 60 at {100 * final_level:.0f} %")
        for name, noise in noises.items():
            values = generate_values(noise, np.repeat([1, 0.1, final_level], [60, 14, 60]))
            changes = analyze_table(table_of(values))[0]
            outages = changes[(pd.to_datetime(changes["time"], utc=True) - START).dt.days.between(55, 65)]
            statuses = ("open", "unconfirmed", "recovered")
            print(f"  {name:24}", *(f"{format_share(outages, f'status == {each!r}')} {each}" for each in statuses))


def measure_slow_rounds(noises: dict[str, Noise]) -> None:
    print(f"Open, with 2 of {ROUNDS_PER_RUN} rounds ten times slower in the last 40 of {RUNS} runs, and with none")
    for name, noise in noises.items():
        shares = []
        for factor in (0.1, 1):
            slow, steady = np.repeat([1, factor], [RUNS - 40, 40]), np.ones(RUNS)
            rounds = [generate_values(noise, slow if index < 2 else steady) for index in range(ROUNDS_PER_RUN)]
            changes, _ = analyze_table(pd.concat(map(table_of, rounds), ignore_index=True))
            shares.append(format_share(changes, "status == 'open'"))
        print(f"  {name:24}", *shares, flush=True)


def measure_mode_switches(noise: Noise) -> None:
    print("Open, in a series that switches at random between 100 % and 60 % (target: at most 3 %)")
    for run_count in (SHORT_RUNS, RUNS):
        # With a mean dwell time of 2 runs, each run's mode is independent of the last.
        for dwell_runs in (2, 5, 10):
            switches = RANDOM.random((SCENARIO_CASES, run_count)) < 1 / dwell_runs
            modes = (switches.cumsum(axis=1) + RANDOM.integers(2, size=(SCENARIO_CASES, 1))) % 2
            changes, _ = analyze_table(table_of(generate_values(noise, np.where(modes, 0.6, 1))))
            share = format_share(changes, "status == 'open'")
            print(f"  {run_count:3} runs, mean dwell time {dwell_runs:2} runs: {share}", flush=True)


def measure_attribution(noises: dict[str, Noise]) -> None:
    print("Drops of 40 % that name a version which changed two runs earlier")
    for name, noise in noises.items():
        table = table_of(generate_values(noise, np.repeat([1, 0.6], RUNS // 2)))
        is_upgraded = table["time"] >= START + pd.Timedelta(days=RUNS // 2 - 2)
        table["software"] = np.where(is_upgraded, canonical({"mpi": "5.0"}), canonical({"mpi": "4.1"}))
        changes, _ = analyze_table(table)
        named = changes[changes["what_changed"].astype("str").str.contains("mpi: 4.1 -> 5.0", regex=False)]
        print(f"  {name:24}", format_share(named, "relative_change < 0"), flush=True)


def speed(folder: Path) -> None:
    cases = plant(lambda runs: 0.07 * RANDOM.standard_t(2, runs), LARGE, LARGE)
    write_table(table_of(cases.values), folder / "one import" / "cases" / "measurements.parquet")
    store_nightly(cases.values, folder / "a folder a run")
    rounds = [{name: run_regress(folder / name) for name in ("one import", "a folder a run")} for _ in range(ROUNDS)]
    for name, (changes, _) in rounds[0].items():
        seconds = median(each[name][1] for each in rounds)
        outcome = f"{format_score(cases, list_drops(changes, LARGE))}, {seconds:4.1f} s"
        print(f"{LARGE:,} series of {LARGE:,} heavy-tailed runs, {name}: {outcome} (target: under 10 s)")


def main() -> None:
    noises = create_noises()
    measure_accuracy(noises, CASES, RUNS, "half of Otava's misses and a fifth of its false alarms")
    measure_accuracy(noises, SHORT_CASES, SHORT_RUNS, "half of Otava's misses and no more false alarms")
    measure_recoveries(noises)
    measure_slow_rounds(noises)
    measure_mode_switches(noises["calm"])
    measure_attribution(noises)
    with tempfile.TemporaryDirectory() as temporary:
        speed(Path(temporary))


if __name__ == "__main__":
    main()
