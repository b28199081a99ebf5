"""Which measurements belong together. Rows that differ in one of these columns are never pooled."""

from collections.abc import Sequence

import pandas as pd

PLACE = ["site", "partition", "scratch"]
CONDITIONS = ["origin", "workload", "stream", "mode", "role", "condition", "load", "options"]
METHOD = ["method", "base_method", "settings"]

# Points are compared within a context, and methods within a case.
CONTEXT = ["run", *PLACE, *CONDITIONS, "operation"]
CASE = [*CONTEXT, "point"]


def group_numbers(frame: pd.DataFrame, keys: Sequence[str]) -> pd.Series[int]:
    """One integer for each combination of keys, counted from 0. A null is a value like any other."""
    return frame.groupby(list(keys), dropna=False, sort=False).ngroup()


def first_match(frame: pd.DataFrame, candidates: pd.DataFrame, keys: Sequence[str]) -> pd.Series[int]:
    """For each row, the index of the first candidate with the same keys, or -1."""
    firsts = candidates[list(keys)].drop_duplicates()
    matches = frame[list(keys)].merge(firsts.assign(match=firsts.index), how="left", on=list(keys))
    return matches["match"].fillna(-1).astype("int64").set_axis(frame.index)


def rows_at(frame: pd.DataFrame, matches: pd.Series[int]) -> pd.DataFrame:
    """The rows that `first_match` found, lined up with the rows that asked; empty where there was none."""
    return frame.reindex(matches.to_numpy()).set_axis(matches.index)
