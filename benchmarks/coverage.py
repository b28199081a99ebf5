"""How often the 95 % intervals of a run of 5 rounds, each in its own allocation, hold the true value.

    python benchmarks/coverage.py [SERIES.csv [--since DATE]]

Always on log-normal noise. With a CSV of daily benchmark results, also on that real noise; the CSV needs
the columns start_utc, system, file_system, app, layout, operation, total_gib and mib_per_s.
"""

import argparse
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from ckptlab.analysis.comparison import compare
from ckptlab.analysis.intervals import Numbers
from ckptlab.analysis.scaling import scaling
from ckptlab.analysis.summary import summarise
from ckptlab.results.columns import COLUMNS

ROUNDS = 5
SIMULATED_RUNS = 20_000
DRAWS_PER_SERIES = 1_000
SERIES = ["system", "file_system", "operation", "app", "layout"]

# From the days on which there is a value to their positions: a row a run, a column a round.
Draw = Callable[[pd.Index], NDArray[np.intp]]
Coverage = dict[str, float]

random = np.random.default_rng(2025)


def runs_of(logs: Numbers, **columns: object) -> pd.DataFrame:
    """A measurement table with a run for each row of log durations. Each rank writes one byte."""
    runs, rounds = np.indices(logs.shape)
    same: dict[str, object] = {"status": "ok", "method": "sync", "partition": "a", "point": "a", "ranks": 1, "bytes": 1}
    same["allocation"] = rounds.ravel()
    given = pd.DataFrame(
        {"run": runs.ravel(), "round": rounds.ravel() + 1, "seconds": np.exp(logs.ravel()), **same, **columns}
    )
    empty = {name: pd.Series(index=given.index, dtype=kind) for name, kind in COLUMNS.items()}
    return pd.DataFrame(empty | dict(given.items())).astype(COLUMNS)


def covered(rows: pd.DataFrame, name: str, log_truth: float) -> float:
    truth = np.exp(log_truth)
    return float(((rows[f"{name}_low"] <= truth) & (truth <= rows[f"{name}_high"])).mean())


def bonett_covered(logs: Numbers, deviation: float) -> float:
    """Bonett's interval for a standard deviation, the usual one for long tails, as a yardstick."""
    z = special.ndtri(0.975)
    # His trimmed mean is the median at 5 rounds.
    fourth = ((logs - np.median(logs, axis=1, keepdims=True)) ** 4).sum(axis=1)
    variance = logs.var(axis=1, ddof=1)
    kurtosis = ROUNDS * fourth / ((ROUNDS - 1) * variance) ** 2
    factor = ROUNDS / (ROUNDS - z)
    error = factor * np.sqrt((kurtosis - (ROUNDS - 3) / ROUNDS) / (ROUNDS - 1))
    return float((np.abs(np.log(factor * variance / deviation**2)) <= z * error).mean())


def of_one_method(logs: Numbers, mean: float, deviation: float) -> Coverage:
    summary = summarise(runs_of(logs))
    t_margins = special.stdtrit(ROUNDS - 1, 0.975) * logs.std(axis=1, ddof=1) / np.sqrt(ROUNDS)
    widths = np.log(summary["seconds_high"] / summary["seconds_low"])
    return {
        "duration": covered(summary, "seconds", mean),
        "(duration by plain t, not used)": float((np.abs(logs.mean(axis=1) - mean) <= t_margins).mean()),
        "(log width, % of plain t)": float(widths.sum() / (2 * t_margins.sum())),
        "bandwidth": covered(summary, "bandwidth", -mean),
        "spread": covered(summary, "spread", deviation),
        "(spread by Bonett, not used)": bonett_covered(logs, deviation),
    }


def of_ratios(base: Numbers, same_rounds: Numbers, other_rounds: Numbers, difference: float) -> Coverage:
    def beside_base(logs: Numbers, **columns: object) -> pd.DataFrame:
        return pd.concat([runs_of(base), runs_of(logs, **columns)])

    methods = compare(beside_base(same_rounds, method="other"))
    places = compare(beside_base(other_rounds, partition="b"), by="partition")
    points = scaling(beside_base(other_rounds, point="b", ranks=2, bytes=2))
    return {
        "paired speed-up": covered(methods[methods["method"] == "other"], "speedup", difference),
        "unpaired ratio": covered(places[places["partition"] == "b"], "speedup", difference),
        "efficiency": covered(points[points["point"] == "b"], "efficiency", difference),
    }


def on_log_normal_noise() -> Coverage:
    def noise(deviation: float) -> Numbers:
        return random.normal(0, deviation, (SIMULATED_RUNS, ROUNDS))

    drift = noise(0.3)
    base = drift + noise(0.4)
    return of_one_method(base, 0, 0.5) | of_ratios(base, drift + noise(0.1) - 1, noise(0.2) - 1, 1)


def random_days(days: pd.Index) -> NDArray[np.intp]:
    return random.integers(len(days), size=(DRAWS_PER_SERIES, ROUNDS), dtype=np.intp)


def consecutive_days(days: pd.Index) -> NDArray[np.intp]:
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(len(days)), ROUNDS)
    spans = days[windows[:, -1]] - days[windows[:, 0]]
    return windows[np.asarray(spans == pd.Timedelta(days=ROUNDS - 1))]


def daily_log_durations(path: Path) -> pd.DataFrame:
    """A row a day and a column a series: log seconds per MiB of the first job of the usual size."""
    jobs = pd.read_csv(path, parse_dates=["start_utc"]).sort_values("start_utc")
    usual_size = jobs.groupby(SERIES)["total_gib"].transform("median")
    jobs = jobs[np.isclose(jobs["total_gib"], usual_size, rtol=0.05)]
    jobs = jobs.assign(day=jobs["start_utc"].dt.floor("D"), log=-np.log(jobs["mib_per_s"]))
    return jobs.pivot_table(index="day", columns=SERIES, values="log", aggfunc="first")


def on_real_noise(daily: pd.DataFrame, draw: Draw) -> pd.DataFrame:
    """A row a series or pair of series. The truth is the value over all of its days."""
    rows = []
    for name in daily:
        series = daily[name].dropna()
        logs = series.to_numpy()
        rows.append(of_one_method(logs[draw(series.index)], logs.mean(), logs.std()))
    for first, second in combinations(daily.columns, 2):
        if first[:3] == second[:3]:
            both = daily[[first, second]].dropna()
            base, other = both.to_numpy().T
            days, other_days = draw(both.index), draw(both.index)
            rows.append(of_ratios(base[days], other[days], other[other_days], (base - other).mean()))
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("series", nargs="?", type=Path)
    parser.add_argument("--since", help="leave out the days before this one, e.g. 2017-08-11")
    arguments = parser.parse_args()

    report = pd.DataFrame({"log-normal": on_log_normal_noise()})
    if arguments.series:
        daily = daily_log_durations(arguments.series).loc[arguments.since :]
        print(f"{daily.shape[1]} series over {len(daily)} days. The truth is the value over all days.")
        for name, draw in {"random days": random_days, "consecutive days": consecutive_days}.items():
            coverage = on_real_noise(daily, draw)
            report[name] = coverage.mean()
            report[f"{name}, worst"] = coverage.min()
    print(f"Coverage in % of 95 % intervals, {ROUNDS} rounds")
    print((100 * report).round(1).to_string())


if __name__ == "__main__":
    main()
