"""The changes in each series' history, and what state each is in. docs/regressions.md defines the columns."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ckptlab.analysis.change_points import DEFAULT_THRESHOLD, LASTING_RUNS
from ckptlab.analysis.differences import (
    NOT_RECORDED,
    RECORDED,
    Facts,
    describe_differences,
    describe_transitions,
    facts_of,
)
from ckptlab.analysis.groups import group_numbers
from ckptlab.analysis.intervals import numbers
from ckptlab.analysis.noise import median, noise_of
from ckptlab.analysis.observations import NAMES, NEEDED, observations
from ckptlab.analysis.step_sizes import Size, relative_change, step_size
from ckptlab.analysis.step_statuses import ClassifiedStep, classify_mean_steps, classify_steps
from ckptlab.analysis.successions import Succession, find_successions
from ckptlab.results.acceptances import Acceptance
from ckptlab.results.columns import COLUMNS, COUNT, REAL, TEXT
from ckptlab.storage import digest

__all__ = ["NEEDED", "changes", "observations"]

# The most urgent first. `changed` is a lasting step of a metric that does not say which way is better.
STATUSES = [
    *("failed", "open", "unconfirmed", "superseded", "changed", "reconfigured"),
    *("accepted", "recovered", "recovery", "improvement"),
]
FINDINGS = ["failed", "open"]
STRICT_FINDINGS = ["unconfirmed", "superseded"]
ACCEPTABLE = [*FINDINGS, *STRICT_FINDINGS, "changed"]

# `what_changed` covers this many runs before and after the range of a step's time. A cause may precede its effect.
LOOKBACK_RUNS = 7
LOOKAHEAD_RUNS = 2
# With fewer rounds, the median already follows every round.
MIN_ROUNDS_FOR_MEAN = 3

_TIME = COLUMNS["time"]
_OF_THE_RUN = ["series", *NAMES, "source", "quantity", "unit", "better", "run"]
# Row indices of the observations, until they are turned into times.
_TIMES = [
    *("time", "time_earliest", "time_latest", "before_from", "before_until", "after_from", "after_until"),
    *("recovered_time", "superseded_time"),
]
CHANGE_COLUMNS = {
    **dict.fromkeys(["id", "status", *_OF_THE_RUN, "statistic", "previous_series"], TEXT),
    **dict.fromkeys(_TIMES, _TIME),
    **dict.fromkeys(Size._fields, REAL),
    **dict.fromkeys(["runs_before", "runs_after"], COUNT),
    **dict.fromkeys(["what_changed", "reason", "note"], TEXT),
}

Change = dict[str, Any]


def changes(
    observed: pd.DataFrame, acceptances: Sequence[Acceptance] = (), threshold: float = DEFAULT_THRESHOLD
) -> pd.DataFrame:
    """A row a change, by status and then newest first. `observed` is what `observations` gives, or whole series of it.

    `relative_change` is (`after` - `before`) / |`before`|, of the medians of `quantity`, whichever way is better.
    The level was `before` from `before_from` to `before_until`, and `after` from `after_from` to `after_until`.
    Failing runs have no levels.
    """
    observed = observed.reset_index(drop=True)
    history = _History(observed)
    accepted: dict[str, list[Acceptance]] = {}
    for acceptance in acceptances:
        accepted.setdefault(acceptance.series, []).append(acceptance)
    firsts = group_numbers(observed, ["series"]).drop_duplicates().index
    kinds = observed.loc[firsts, ["series", "better"]].itertuples(index=False)
    bounds = np.array([*firsts, len(observed)])
    by_series = []
    for (first, end), (series, better) in zip(pairwise(bounds), kinds, strict=True):
        rows = np.arange(first, end)
        direction = {"higher": 1, "lower": -1}.get(better, 0)
        of_series = [*history.find_steps(rows, direction, threshold), *history.find_failure(rows)]
        for acceptance in accepted.get(series, []):
            if change := history.match(acceptance, of_series, rows, threshold):
                change["note"] = acceptance.note
                change["status"] = "accepted" if change["status"] in ACCEPTABLE else change["status"]
        by_series.append(of_series)
    found = [change for of_series in by_series for change in of_series]

    for succession in sorted(set(find_successions(observed, bounds))):
        old, new = np.searchsorted(bounds, succession, "right") - 1
        before = _select_level(bounds[old], bounds[old + 1], by_series[old], succession.last_old_row)
        after = _select_level(succession.first_new_row, bounds[new + 1], by_series[new], succession.first_new_row)
        found.append(history.describe_succession(succession, before, after))
        for change in by_series[old]:
            if change["status"] in ("failed", "open", "unconfirmed"):
                change.update(status="superseded", superseded_time=succession.first_new_row)
    return _frame(found, observed)


def _select_level(first: int, end: int, of_series: list[Change], row: int) -> np.ndarray:
    """The rows of [first, end) that no step of the median separates from `row`."""
    steps = [change["time"] for change in of_series if change["statistic"] == "median" and "before" in change]
    return np.arange(
        max([first, *(step for step in steps if step <= row)]), min([end, *(step for step in steps if step > row)])
    )


def _describe_levels(before: np.ndarray, after: np.ndarray) -> Change:
    """`before` and `after` are row indices. Either may be empty."""
    change: Change = {"runs_before": len(before), "runs_after": len(after)}
    for side, rows in (("before", before), ("after", after)):
        if len(rows):
            change |= {f"{side}_from": rows[0], f"{side}_until": rows[-1]}
    return change


class _History:
    """All observations, as arrays. A series is a range of rows."""

    def __init__(self, observed: pd.DataFrame) -> None:
        self.observed = observed
        self.values = numbers(observed["value"])
        self.means = numbers(observed["mean"].where(observed["rounds"] >= MIN_ROUNDS_FOR_MEAN))
        self.times = observed["time"].to_numpy("datetime64[us]")
        self.failed = observed["failed"].to_numpy() > 0
        self.unavailable = observed["unavailable"].to_numpy() > 0
        self.recorded = group_numbers(observed, RECORDED).to_numpy()
        self._facts: dict[int, Facts] = {}

    def find_steps(self, rows: np.ndarray, direction: int, threshold: float) -> Iterator[Change]:
        rows = rows[~np.isnan(self.values[rows])]
        for classified in classify_steps(self.values[rows], direction, threshold):
            yield self._describe_step(classified, rows, "median")
        rows = rows[~np.isnan(self.means[rows])]
        for classified in classify_mean_steps(self.means[rows], self.values[rows], direction, threshold):
            yield self._describe_step(classified, rows, "mean")

    def _describe_step(self, classified: ClassifiedStep, rows: np.ndarray, statistic: str) -> Change:
        step = classified.step
        first = max(step.start, step.earliest - LOOKBACK_RUNS - 1)
        nearby = [self._get_facts(row) for row in rows[first : min(step.end, step.latest + LOOKAHEAD_RUNS + 1)]]
        return {
            "status": classified.status,
            "statistic": statistic,
            "time": rows[step.at],
            "time_earliest": rows[step.earliest],
            "time_latest": rows[step.latest],
            "recovered_time": None if classified.recovered_at is None else rows[classified.recovered_at],
            **_describe_levels(rows[classified.before], rows[classified.after]),
            **classified.size._asdict(),
            "what_changed": describe_transitions(nearby, step.earliest - first, step.latest - first),
        }

    def find_failure(self, rows: np.ndarray) -> Iterator[Change]:
        """The newest runs, if they have failed rounds, or lack a method that the series once had."""
        measured = ~np.isnan(self.values[rows])
        broken = self.failed[rows] | (self.unavailable[rows] & np.logical_or.accumulate(measured))
        if broken[-1]:
            at = int(np.flatnonzero(~broken).max(initial=-1)) + 1
            first = max(0, at - LOOKBACK_RUNS - 1)
            # Failed rounds record no effective settings, which is no change of them.
            nearby = [facts_of({"software": self.observed["software"].iat[row]}) for row in rows[first : at + 1]]
            yield {
                "status": "failed",
                "statistic": "median",
                **dict.fromkeys(["time", "time_earliest", "time_latest", "after_from"], rows[at]),
                "after_until": rows[-1],
                "runs_before": at,
                "runs_after": len(rows) - at,
                "reason": self.observed["reason"].iat[rows[-1]],
                "what_changed": describe_transitions(nearby, at - first, at - first),
            }

    def describe_succession(self, succession: Succession, before: np.ndarray, after: np.ndarray) -> Change:
        """`before` are the rows of the old series' last level, and `after` those of the new series' first."""
        old, new = (facts_of({"settings": self.observed["settings"].iat[row]}) for row in succession)
        differences = describe_differences(old, new, "default")
        before, after = (rows[~np.isnan(self.values[rows])] for rows in (before, after))
        if len({self.observed["quantity"].iat[row] for row in succession}) > 1:
            before = before[:0]
        levels = {side: self.values[rows] for side, rows in (("before", before), ("after", after)) if len(rows)}
        size = {side: median(values) for side, values in levels.items()}
        if len(levels) == 2:
            size["relative_change"] = relative_change(size["before"], size["after"])
            if len(before) >= LASTING_RUNS:
                dependence = noise_of(levels["before"] / (abs(size["before"]) or 1)).dependence
                is_lasting = len(after) >= LASTING_RUNS
                size = step_size(levels["before"], levels["after"], dependence, lasting=is_lasting)._asdict()
            # What else changed may explain the new level. The effective settings repeat the requested ones.
            old_facts, new_facts = (
                {name: value for name, value in self._get_facts(row).items() if name not in old | new}
                for row in (before[-1], after[0])
            )
            differences += describe_differences(old_facts, new_facts, NOT_RECORDED) if old_facts and new_facts else []
        return {
            "status": "reconfigured",
            "statistic": "median",
            "previous_series": self.observed["series"].iat[succession.last_old_row],
            **dict.fromkeys(["time", "time_earliest", "time_latest"], succession.first_new_row),
            **_describe_levels(before, after),
            **size,
            "what_changed": "; ".join(differences),
        }

    def _get_facts(self, row: int) -> Facts:
        if (key := int(self.recorded[row])) not in self._facts:
            self._facts[key] = facts_of({name: self.observed[name].iat[row] for name in RECORDED})
        return self._facts[key]

    def match(self, acceptance: Acceptance, found: list[Change], rows: np.ndarray, threshold: float) -> Change | None:
        """The change that was accepted, though later runs may have moved its time and size a little."""
        moments = (acceptance.time_earliest, acceptance.time, acceptance.time_latest)
        earliest, at, latest = rows[0] + np.searchsorted(
            self.times[rows], [pd.Timestamp(moment).to_datetime64() for moment in moments]
        )
        # Failures have exact times: a later streak is another one.
        slack = 0 if acceptance.sign == 0 else LASTING_RUNS - 1
        near = [
            change
            for change in found
            if np.sign(change.get("relative_change", 0)) == acceptance.sign
            and change["statistic"] == acceptance.statistic
            and change["time_earliest"] - slack <= latest
            and earliest <= change["time_latest"] + slack
        ]
        change = min(near, key=lambda change: abs(change["time"] - at), default=None)
        if change is None or acceptance.tolerated is None:
            return change
        # What has grown clearly beyond the accepted size is news again.
        mildest = min(acceptance.sign * change[f"relative_change_{end}"] for end in ("low", "high"))
        return None if mildest > acceptance.sign * acceptance.tolerated + threshold else change


def _frame(found: list[Change], observed: pd.DataFrame) -> pd.DataFrame:
    frame = pd.DataFrame(found).reindex(columns=list(CHANGE_COLUMNS))
    frame[_OF_THE_RUN] = observed[_OF_THE_RUN].take(frame["time"].to_numpy("int64")).reset_index(drop=True)
    for name in _TIMES:
        rows = frame[name].astype("float64").fillna(-1).to_numpy("int64")
        frame[name] = observed["time"].reindex(rows).reset_index(drop=True)
    # Tells apart the changes that one series can have at one time.
    types = frame["before"].isna().astype(object).mask(frame["statistic"] == "mean", "mean")
    types = types.mask(frame["status"] == "reconfigured", frame["previous_series"])
    keys = zip(frame["series"], frame["time"], types, strict=True)
    frame["id"] = [digest([series, time.isoformat(), change_type])[:8] for series, time, change_type in keys]
    frame = frame.astype(CHANGE_COLUMNS).assign(urgency=frame["status"].map(STATUSES.index))
    frame = frame.sort_values(["urgency", "time", *NAMES, "id"], ascending=[True, False, *[True] * (len(NAMES) + 1)])
    return frame.drop(columns="urgency").reset_index(drop=True)
