"""Pools the runs in a time window, so that a history is analysed as a whole."""

from datetime import datetime, timedelta
from typing import NamedTuple

import pandas as pd

from ckptlab.analysis.groups import group_numbers
from ckptlab.errors import UserError

POOLED_RUN_PREFIX = "history "
# Two samples cover the same period if they overlap in at least this fraction of their joint extent.
MIN_PERIOD_OVERLAP = 0.5


class TimeWindow(NamedTuple):
    """From `since`, inclusive, to `until`, exclusive. None leaves that end open."""

    since: pd.Timestamp | None = None
    until: pd.Timestamp | None = None

    @property
    def is_bounded(self) -> bool:
        return self.since is not None or self.until is not None


def parse_time_window(since: str | None, until: str | None) -> TimeWindow:
    """ISO 8601 dates or times, in UTC unless they state an offset. `until` includes its day or its instant."""
    window = TimeWindow(_parse_time("--since", since), _parse_time("--until", until))
    if until and window.until is not None:
        is_date = len(until.strip()) <= len("2026-01-31")
        window = window._replace(until=window.until + (timedelta(days=1) if is_date else timedelta(microseconds=1)))
    if window.since is not None and window.until is not None and window.since >= window.until:
        raise UserError(f"--since {since} is after --until {until}.")
    return window


def _parse_time(option: str, text: str | None) -> pd.Timestamp | None:
    if not text:
        return None
    try:
        return pd.to_datetime(datetime.fromisoformat(text.strip()), utc=True)
    except ValueError, OverflowError:
        raise UserError(
            f"{option} is '{text}', but must be a date or time such as 2026-01-31 or 2026-01-31T14:00."
        ) from None


def filter_time_window(rows: pd.DataFrame, window: TimeWindow) -> pd.DataFrame:
    """Raises UserError if `window` excludes every row."""
    selected = rows
    if window.since is not None:
        selected = selected[selected["time"] >= window.since]
    if window.until is not None:
        selected = selected[selected["time"] < window.until]
    if selected.empty and not rows.empty:
        extent = "have no time" if rows["time"].isna().all() else f"are from {_format_dates(rows)}"
        raise UserError(f"No measurement is between --since and --until. These results {extent}.")
    return selected


def pool_runs(table: pd.DataFrame, window: TimeWindow) -> pd.DataFrame:
    """Gives the pooled rows one `run`, named after their dates: all rows if `window` is bounded, else imported rows.

    Configurations and origins stay apart, since the analyses group by them.
    """
    table = filter_time_window(table, window).reset_index(drop=True)
    is_pooled = (table["origin"] == "imported") | window.is_bounded
    pooled = table[is_pooled]
    if pooled["run"].nunique() < 2:
        return table
    # An imported line is a run of its own, so only measured runs can repeat a round number within an allocation.
    is_renumbered = is_pooled & (table["origin"] == "measured") & table["round"].notna()
    return table.assign(
        allocation=table["allocation"].fillna(table["launch"]).fillna(table["run"]),
        round=table["round"].mask(is_renumbered, group_numbers(table, ["run", "round"]) + 1),
        run=table["run"].mask(is_pooled, POOLED_RUN_PREFIX + _format_dates(pooled)),
    )


def is_pooled_run(run: object) -> bool:
    return str(run).startswith(POOLED_RUN_PREFIX)


def detect_period_mismatch(rows: pd.DataFrame, counterparts: pd.DataFrame) -> pd.Series[bool]:
    """Whether a pooled sample and its counterpart were measured mostly at different times.

    A system changes over a history, so their ratio then also holds that change.
    """
    starts, ends = (pd.concat([rows[key], counterparts[key]], axis="columns") for key in ("time", "last_time"))
    overlap = ends.min(axis="columns") - starts.max(axis="columns")
    extent = ends.max(axis="columns") - starts.min(axis="columns")
    return (overlap < MIN_PERIOD_OVERLAP * extent) & rows["run"].str.startswith(POOLED_RUN_PREFIX, na=False)


def _format_dates(rows: pd.DataFrame) -> str:
    times = rows["time"].dropna()
    return "without dates" if times.empty else f"{times.min():%Y-%m-%d} to {times.max():%Y-%m-%d}"
