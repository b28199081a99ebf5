"""Reads from a results folder only the runs that a simulation uses."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ckptlab.errors import UserError, suggestion
from ckptlab.results.index import load_index, load_indexed
from ckptlab.results.selection import newest_runs
from ckptlab.results.table import LoadedTable, load_runs
from ckptlab.simulator.fit import WORKLOADS
from ckptlab.simulator.settings import Settings


def load_measurements(settings: Settings, results: Path, place: Mapping[str, str | None]) -> LoadedTable:
    """`place` may name a site, partition and scratch folder. Only the site applies to imported rows."""
    from_darshan = "darshan" in (settings.size, settings.load)
    if not (settings.fit or from_darshan):
        return load_runs([])
    index, problems = load_index(results)
    for column, wanted in place.items():
        if wanted is not None:
            if wanted not in (known := sorted(index[column].dropna().unique())):
                raise UserError(f"There are no results for {column} '{wanted}'. {suggestion(wanted, known)}")
            index = index[(index[column] == wanted) | ((column != "site") & (index["origin"] == "imported"))]

    fitted = newest_runs(index[(index["origin"] == "measured") & index["workload"].isin(WORKLOADS) & (index["ok"] > 0)])
    # A load's own rows have another workload.
    runs = index[(index["origin"] == "measured") & index["run"].isin(fitted["run"]) & settings.fit]
    table, later = load_indexed(results, pd.concat([runs, index[(index["workload"] == "darshan") & from_darshan]]))
    return LoadedTable(table, list(dict.fromkeys([*problems, *later])))
