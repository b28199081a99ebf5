"""Builds measurement tables from times that a test chooses."""

import numpy as np
import pandas as pd

from ckptlab.results.columns import COLUMNS

GIB = 2**30


def measurements(seconds, *, mu=1, grid=(2, 1), mesh="128x128x32x32", **columns):
    """Rounds at one point, 1 GiB per mu. `seconds` maps each method to its times; None is a failed round.

    Close times are half the durable ones. Keywords set any column.
    """
    rows = pd.DataFrame(
        [
            {
                "method": method,
                "base_method": method.partition("[")[0],
                "round": number,
                "allocation": f"job-{number}",
                "seconds": np.nan if time is None else time,
                "status": "failed" if time is None else "ok",
                "reason": "disk full" if time is None else None,
            }
            for method, times in seconds.items()
            for number, time in enumerate(times, start=1)
        ]
    )
    ranks = mu * grid[0] * grid[1]
    defaults = {
        "run": "run-1",
        "time": pd.Timestamp("2026-01-01", tz="UTC"),
        "origin": "measured",
        "site": "local",
        "partition": "default",
        "scratch": "/scratch",
        "filesystem": "lustre",
        "study": "layouts",
        "workload": "gysela",
        "mode": "blocking",
        "operation": "write",
        "point": f"mu {mu}, {grid[0]}x{grid[1]}, {mesh}",
        "mesh": mesh,
        "mu": mu,
        "ranks_r": grid[0],
        "ranks_theta": grid[1],
        "ranks": ranks,
        "nodes": 1,
        "bytes": mu * GIB,
        "files": np.where(rows["base_method"] == "sync", ranks, mu),
        "close_seconds": rows["seconds"] / 2,
        "oversubscribed": False,
        "emulated": False,
        "options": "{}",
        "settings": "{}",
    }
    rows = rows.assign(**(defaults | columns))
    rows["bandwidth_bytes_per_s"] = rows["bytes"].astype("float64") / rows["seconds"]
    identity = rows[["run", "site", "partition", "scratch", "options", "point", "operation", "method", "round"]]
    identity = identity.assign(mode=rows["mode"])
    rows["id"] = pd.util.hash_pandas_object(identity, index=False).astype("str")
    return pd.DataFrame(
        {name: rows.get(name, pd.Series(None, index=rows.index, dtype=kind)) for name, kind in COLUMNS.items()}
    ).astype(COLUMNS)


def together(*tables):
    return pd.concat(tables, ignore_index=True)


def many_runs(table, runs, *, seed, noise, drift=0.0):
    """Copies of a table, each a run, with log-normal noise on each time and `drift` on each whole round."""
    random = np.random.default_rng(seed)
    copies = table.loc[np.tile(table.index, runs)].reset_index(drop=True)
    copies["run"] = pd.Series(np.repeat(np.arange(runs), len(table))).astype("str")
    rounds = copies.groupby(["run", "point", "round"]).ngroup().to_numpy()
    logs = random.normal(0, noise, len(copies)) + random.normal(0, drift, rounds.max() + 1)[rounds]
    copies["seconds"] *= np.exp(logs)
    return copies
