"""Reduces the measurement table to one value for each series and run."""

import numpy as np
import pandas as pd

from ckptlab.analysis.differences import RECORDED
from ckptlab.analysis.groups import PLACE, group_numbers
from ckptlab.analysis.intervals import numbers

BANDWIDTH = "bandwidth_bytes_per_s"

# What tells people one series from another.
NAMES = [
    *(*PLACE, "origin", "study", "workload", "stream", "point", "method", "mode", "operation", "metric"),
    *("condition", "load", "options", "settings"),
]
_BROKEN = ("failed", "unavailable")
_KEPT = ["series", *NAMES, "run", "source", *RECORDED]

# What to load for `observations`. Text may come as categoricals.
NEEDED = [*_KEPT, "time", "status", "reason", "role", BANDWIDTH, "seconds", "value", "unit", "better"]


def observations(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each series and run, with each series' rows together and in order of `time`.

    `value` is the median of the run's `rounds` good rounds, or empty. `quantity` says what it is: the series'
    metric, `bandwidth_bytes_per_s` or `seconds`, in `unit`. `better` is `higher`, `lower` or empty. `failed` and
    `unavailable` count the other rounds, and `reason` is the first one's. NAMES and RECORDED describe the run.
    `mean` is the mean of the same rounds, harmonic where higher is better, or empty unless all are positive.
    """
    rows = _tracked(table)
    series = group_numbers(rows, ["series"]).to_numpy()
    values, kinds = _values(rows, series)
    states = {state: (rows["status"] == state).to_numpy() for state in _BROKEN}
    broken = states["failed"] | states["unavailable"]

    runs = pd.DataFrame({"time": rows["time"], "series": series, "value": values, **states})
    # Durations add up, so a rate is averaged as its reciprocal.
    exponents = np.where(kinds["better"] == "higher", -1.0, 1.0)
    with np.errstate(divide="ignore", over="ignore"):
        runs["cost"] = np.where(values <= 0, np.inf, np.where(exponents[series] < 0, 1 / values, values))
    runs["run"] = group_numbers(rows, ["run"])
    # A table that names no runs has one for each moment.
    runs["run"] = runs["run"].mask(rows["run"].isna(), -1 - pd.factorize(rows["time"])[0])
    # A failed row may lack the recorded facts, so a good one describes the run.
    runs["good"] = np.where(np.isnan(values), np.nan, rows.index)
    runs["broken"] = np.where(broken, rows.index, np.nan)
    runs["any"] = rows.index
    found = (
        runs.groupby(["series", "run"], sort=False)
        .agg(
            time=("time", "min"),
            value=("value", "median"),
            cost=("cost", "mean"),
            rounds=("value", "count"),
            **{state: (state, "sum") for state in states},
            **{name: (name, "first") for name in ("good", "broken", "any")},
        )
        .reset_index()
        .sort_values(["series", "time"], kind="stable", ignore_index=True)
    )
    found["mean"] = (found["cost"] ** exponents[found["series"]]).where(np.isfinite(found["cost"]))
    described = rows[_KEPT].take(found["good"].fillna(found["any"]).to_numpy("int64")).reset_index(drop=True)
    return pd.concat(
        [
            described,
            found[["time", "value", "mean", "rounds", *states]],
            kinds.astype("category").take(found["series"].to_numpy()).reset_index(drop=True),
            rows["reason"].reindex(found["broken"].fillna(-1).to_numpy("int64")).reset_index(drop=True),
        ],
        axis="columns",
    )


def single_rounds(table: pd.DataFrame) -> pd.DataFrame:
    """The good rounds that `observations` takes its medians of."""
    rows = _tracked(table)
    values, _ = _values(rows, group_numbers(rows, ["series"]).to_numpy())
    return rows[["series", "run", "time"]].assign(value=values)[~np.isnan(values)]


def _tracked(table: pd.DataFrame) -> pd.DataFrame:
    crash_trial = table["condition"].notna() & table["role"].isna()
    tracked = ~crash_trial & (table["role"] != "load") & table["time"].notna()
    rows = (table if tracked.all() else table[tracked]).reset_index(drop=True)
    if rows["series"].isna().any():
        rows["series"] = rows["series"].astype("str").fillna(_identities(rows))
    return rows


def _identities(rows: pd.DataFrame) -> pd.Series[str]:
    names = [name for name in NAMES if name != "study"]
    hashes = pd.util.hash_pandas_object(rows.loc[rows["series"].isna(), names].astype("str"), index=False)
    return hashes.astype("str")


def _values(rows: pd.DataFrame, series: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
    """Each good row's value, and for each series the one quantity that all its values are of."""
    columns = ["value", BANDWIDTH, "seconds"]
    counts = rows[columns].mask(rows["status"] == "failed", axis="index").groupby(series).count()
    stated = rows[["metric", "unit", "better"]].groupby(series).last().astype("str")
    # A metric is its value. A timing is its bandwidth, unless most of the series has only a duration.
    is_metric = (counts["value"] > 0) | stated["metric"].notna()
    choice = np.select([is_metric, 2 * counts[BANDWIDTH] >= counts["seconds"]], [0, 1], 2)
    kinds = pd.DataFrame(
        {
            "quantity": np.choose(choice, [stated["metric"].fillna("value").to_numpy(object), *columns[1:]]),
            "unit": np.choose(choice, [stated["unit"].to_numpy(object), "bytes/s", "s"]),
            "better": np.choose(choice, [stated["better"].to_numpy(object), "higher", "lower"]),
        },
        dtype="str",
    )
    values = np.choose(choice[series], [numbers(rows[name]) for name in columns])
    return np.where(rows["status"].isin(_BROKEN) | ~np.isfinite(values), np.nan, values), kinds
