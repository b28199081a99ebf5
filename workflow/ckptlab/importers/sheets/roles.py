"""The role of each extra column of a CSV: a key that separates series, a software version, or a detail of one run.

Roles are inferred from the set of all of a family's rows, stored or new, and never from one file or its line order.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from statistics import median
from typing import Any

from ckptlab.importers.sheets.mapping import column_named
from ckptlab.importers.sheets.sheet import Columns, plain_name
from ckptlab.importers.source import Choices

KEY, SOFTWARE, DETAIL = "key", "software", "detail"
# Stands for the column `bytes` among the extra columns. No result of plain_name has a colon.
SIZE = ":bytes"

REMARK = re.compile(r"(^|_)(note|comment|remark)s?$")
_SOFTWARE = re.compile(r"version|(^|_)(ver|commit|release|revision|software|firmware|sha|modules?)($|_)")
_VERSION = re.compile(r"v?\d+\.\d+\.\d+\S*")
_OF_ONE_RUN = re.compile(
    r"(^|_)(date|time|timestamp|utc|start|end|iter|iteration|rep|repetition|trial|uuid|hosts?|hostname)($|_)"
    r"|(^|_)(job|run)_?(id|no|number)?$|node_?list|^(id|launch|position|user|log|file|file_?name|node)$"
    r"|^(day|week|month|year|effective_settings)$"
)
_SETTING = re.compile(r"proc|rank|task|node|thread|core|ppn|client|stripe|block|xfer|transfer|segment|size|aggregator")
_RESULT = re.compile(r"time|elapsed|latency|iops|error|warning|retries|temp|load|_(s|ms|sec|seconds)$")
_MAX_SETTING_VALUES = 16
_MIN_ROWS_FOR_DISTINCTNESS = 20
_MIN_SWITCHES = 12
_MIN_CONSISTENT_FRACTION = 0.9


def get_chosen_roles(choices: Choices, names: Sequence[str], size_name: str | None) -> dict[str, str]:
    roles = {column_named(name, names): KEY for name in choices.keys}
    roles |= {column_named(name, names): DETAIL for name in choices.details}
    return {SIZE if name == size_name else plain_name(name): role for name, role in roles.items()}


@cache
def is_software_name(name: str) -> bool:
    return not _is_run_name(name) and bool(_SOFTWARE.search(name))


@cache
def _is_run_name(name: str) -> bool:
    return bool(_OF_ONE_RUN.search(name) or REMARK.search(name))


def is_configuration_cell(name: str, value: Any) -> bool:
    """Whether this cell alone suggests a key, whatever other rows hold."""
    if _is_run_name(name) or is_software_name(name):
        return False
    if isinstance(value, str):
        return not _VERSION.fullmatch(value)
    return isinstance(value, int) and not _RESULT.search(name) and bool(_SETTING.search(name))


def infer_roles(
    columns: Columns, times: Sequence[int], results: Sequence[float | None], chosen_roles: Mapping[str, str]
) -> dict[str, str]:
    """`columns` holds None for an empty cell, and `results` each row's bandwidth, duration or value."""
    roles = {name: chosen_roles.get(name) or _infer_role(name, values) for name, values in columns.items()}
    keys = [columns[name] for name, role in roles.items() if role == KEY]
    groups: Sequence[Hashable] = list(zip(*keys, strict=True)) if keys and None in roles.values() else [()] * len(times)
    return {
        name: role or (KEY if _behaves_like_setting(groups, times, columns[name], results) else DETAIL)
        for name, role in roles.items()
    }


def _infer_role(name: str, cells: Sequence[Any]) -> str | None:
    """None for a few integers under an unknown name, which may be a setting or a counter."""
    values = set(cells) - {None}
    texts = [value for value in values if isinstance(value, str)]
    if name == SIZE:
        # A size that differs in most rows is a result, as in a test that runs for a fixed time.
        return DETAIL if is_mostly_distinct(cells) else KEY
    if _is_run_name(name):
        return DETAIL
    if is_software_name(name) or (texts and all(map(_VERSION.fullmatch, texts))):
        return SOFTWARE
    if texts:
        return KEY
    if _RESULT.search(name):
        return DETAIL
    has_only_integers = all(isinstance(value, int) for value in values)
    if _SETTING.search(name):
        return DETAIL if is_mostly_distinct(cells) and not has_only_integers else KEY
    return None if has_only_integers and 1 < len(values) <= min(_MAX_SETTING_VALUES, len(cells) // 2) else DETAIL


def _behaves_like_setting(
    groups: Sequence[Hashable], times: Sequence[int], values: Sequence[Any], results: Sequence[float | None]
) -> bool:
    """True for a sweep, with several values at most times, and for values that alternate together with the result.

    A value that changes once is no key: the series continues, and `regress` lists the column as what changed.
    """
    samples: dict[Hashable, dict[tuple[int, int], list[float]]] = defaultdict(lambda: defaultdict(list))
    for group, time, value, result in zip(groups, times, values, results, strict=True):
        if value is not None and result is not None:
            samples[group][time, value].append(result)
    value_counts = Counter((group, time) for group, points in samples.items() for time, _ in points)
    if 2 * sum(count > 1 for count in value_counts.values()) > len(value_counts):
        return True
    # For each pair of values and each switch between them: whether the higher value had the higher or lower result.
    signs = defaultdict(list)
    for group, points in samples.items():
        medians = [(value, median(points[time, value])) for time, value in sorted(points)]
        for low, high in map(sorted, pairwise(medians)):
            if low[0] != high[0]:
                signs[group, low[0], high[0]].append((high[1] > low[1]) - (high[1] < low[1]))
    return any(
        len(switches) >= _MIN_SWITCHES
        and max(switches.count(1), switches.count(-1)) >= _MIN_CONSISTENT_FRACTION * len(switches)
        for switches in signs.values()
    )


def is_mostly_distinct(cells: Sequence[object]) -> bool:
    return len(cells) >= _MIN_ROWS_FOR_DISTINCTNESS and len(set(cells)) > len(cells) / 2
