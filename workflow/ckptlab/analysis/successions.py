"""Finds where a series stopped and another took over that differs from it only in `settings`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ckptlab.analysis.groups import group_numbers
from ckptlab.analysis.observations import NAMES

_SHARED_COLUMNS = [name for name in NAMES if name != "settings"]


class Succession(NamedTuple):
    """Row indices of the observations."""

    last_old_row: int
    first_new_row: int


def find_successions(observed: pd.DataFrame, series_bounds: np.ndarray) -> Iterator[Succession]:
    """Series number `n` has the rows from `series_bounds[n]` up to `series_bounds[n + 1]`, in order of time.

    The successor is a series that ran after the old one's last run, and never between its first and last.
    """
    if observed["settings"].nunique(dropna=False) < 2:
        return
    times = observed["time"].to_numpy("datetime64[us]")
    # Several studies may add runs to one series, so a series is a member of a group for each of them.
    members = observed.loc[group_numbers(observed, ["series", "study"]).drop_duplicates().index]
    members = members.assign(group=group_numbers(members, _SHARED_COLUMNS))
    for _, group in members[members.duplicated("group", keep=False)].groupby("group"):
        series_numbers = np.searchsorted(series_bounds, group.index, "right") - 1
        firsts, ends = series_bounds[series_numbers], series_bounds[series_numbers + 1]
        settings = pd.factorize(group["settings"])[0]
        start_times, end_times = times[firsts], times[ends - 1]
        # Imported runs that each have their own settings are a parameter sweep, not a history.
        is_history = (ends - firsts > 1) | (group["origin"] != "imported").to_numpy()
        for old in np.flatnonzero(is_history):
            candidates = np.flatnonzero((end_times > end_times[old]) & (settings != settings[old]))
            # Each candidate's first run since the old series began. A series that is resumed has earlier ones.
            rows = firsts[candidates]
            for index in np.flatnonzero(start_times[candidates] < start_times[old]):
                rows[index] += np.searchsorted(times[rows[index] : ends[candidates[index]]], start_times[old])
            if len(rows := rows[times[rows] > end_times[old]]):
                yield Succession(int(ends[old] - 1), int(rows[times[rows].argmin()]))
