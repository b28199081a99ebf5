"""Synthetic runs in which each allocation has its own effect on each method."""

import numpy as np
import pandas as pd

from made_up import measurements, together

CONFIGURATION = ["run", "site", "partition", "point", "allocation"]


def assign_allocations(table, rounds_per_allocation):
    """Lays out each point's rounds in allocations of its own, as a queue does."""
    index = (table["round"] - 1) // rounds_per_allocation
    return table.assign(allocation=table["point"] + "/" + index.astype("str"))


def simulate_runs(table, run_count, *, seed, round_sd, allocation_sd, key="run", is_skewed=False):
    """`run_count` copies of `table`, told apart by `key`, with noise of mean zero on the log of each time.

    An allocation has one effect on all of its rows and one on each method and load, both of `allocation_sd`.
    """
    rng = np.random.default_rng(seed)
    copies = table.iloc[np.tile(np.arange(len(table)), run_count)].reset_index(drop=True)
    copies[key] = pd.Series(np.repeat(np.arange(run_count), len(table))).astype("str")

    def draw_noise(size):
        return rng.exponential(size=size) - 1 if is_skewed else rng.normal(size=size)

    logs = round_sd * draw_noise(len(copies))
    for keys in (CONFIGURATION, [*CONFIGURATION, "method", "load"]):
        groups = copies.groupby(keys, dropna=False).ngroup().to_numpy()
        logs += allocation_sd * draw_noise(groups.max() + 1)[groups]
    seconds = copies["seconds"] * np.exp(logs)
    return copies.assign(seconds=seconds, close_seconds=seconds)


def build_loaded_rounds(methods, loads, round_count):
    """Equal times for `methods`, alone and under each of `loads`."""
    seconds = dict.fromkeys(methods, np.ones(round_count))
    loaded = [
        measurements(seconds, role="checkpoint", condition="together", load=load, load_pattern=load, overlap=1.0)
        for load in loads
    ]
    return together(measurements(seconds, role="checkpoint", condition="alone"), *loaded)


def measure_coverage(rows, name, truth):
    return float(((rows[f"{name}_low"] <= truth) & (truth <= rows[f"{name}_high"])).mean())
