"""Builds the history of a series, one run a night, from values that a test chooses."""

import numpy as np
import pandas as pd

from ckptlab.analysis.regressions import changes, observations
from ckptlab.results.table import typed, write_table

FIRST_NIGHT = pd.Timestamp("2026-01-01", tz="UTC")


def night(number):
    return FIRST_NIGHT + pd.Timedelta(days=number)


def levels(*stretches, noise=0.02, seed=0):
    """Values from pairs of a number of runs and their level."""
    values = np.concatenate([np.full(runs, float(level)) for runs, level in stretches])
    return values * np.exp(np.random.default_rng(seed).normal(0, noise, len(values)))


def nights(values, column="bandwidth_bytes_per_s", **columns):
    """A row a night. NaN is a failed one. Keywords set any column."""
    failed = np.isnan(values)
    rows = {
        "time": night(0) + pd.to_timedelta(np.arange(len(values)), "D"),
        "run": [f"night-{number:04d}" for number in range(len(values))],
        "series": "one",
        "site": "here",
        "study": "regression",
        "method": "sync",
        "operation": "write",
        "status": np.where(failed, "failed", "ok"),
        "reason": np.where(failed, "disk full", None),
        column: values,
    }
    return typed(pd.DataFrame(rows | columns))


def create_successor(values, first_night, **columns):
    """A second series from `first_night`, as after a change of the default of `files_per_mu`."""
    table = nights(values, **{"series": "two", "settings": '{"files_per_mu":"ranks"}'} | columns)
    return table.assign(time=table["time"] + pd.Timedelta(days=first_night), run="new-" + table["run"])


def changes_in(*tables, **options):
    return changes(observations(pd.concat(tables, ignore_index=True)), **options)


def store(results, *tables, name="history"):
    write_table(pd.concat(tables, ignore_index=True), results / name / "measurements.parquet")
