"""Selects the history behind imported runs, each of which is often a single line."""

import pandas as pd

import loading
from choices import typed
from ckptlab.analysis.history import TimeWindow, filter_time_window, parse_time_window, pool_runs


def expand_imported_runs(chosen: pd.DataFrame) -> pd.DataFrame:
    """The index rows in `chosen`, and every imported run of the same study and site as an imported one of them."""
    index, keys = loading.index(), ["study", "site", "origin"]
    imported = pd.MultiIndex.from_frame(chosen.loc[chosen["origin"] == "imported", keys])
    return index[index.index.isin(chosen.index) | pd.MultiIndex.from_frame(index[keys]).isin(imported)]


def load_history(chosen: pd.DataFrame) -> pd.DataFrame:
    """The measurements of `chosen`. An imported history is pooled, and gets the filters Since and Until."""
    if len(history := expand_imported_runs(chosen)) == len(chosen):
        return loading.measurements(chosen)
    window = parse_time_window(typed("Since", "", "YYYY-MM-DD"), typed("Until", "", "YYYY-MM-DD"))
    return pool_runs(filter_time_window(loading.measurements(history), window), TimeWindow())
