"""What differs between the recorded software and settings of two runs."""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import pandas as pd

from ckptlab.units import counted

# The first two hold JSON objects.
RECORDED = ["software", "effective_settings", "filesystem", "nodes"]
NOT_RECORDED = "not recorded"

Facts = dict[str, str]


def facts_of(columns: Mapping[Any, Any]) -> Facts:
    """One flat entry for each thing that these cells record, such as `mpi` or `hints.cb_nodes`."""
    facts: Facts = {}
    for name, cell in columns.items():
        if not pd.isna(cell):
            content = _parsed(cell)
            facts |= _flat(content, "") if isinstance(content, dict) else {name: str(cell)}
    return facts


def describe_transitions(runs: Sequence[Facts], earliest: int, latest: int) -> str | None:
    """The entries that took a new value during `runs`, in which a step has an index from `earliest` to `latest`.

    An entry that changes in most runs, or returns to an earlier value, is left out. None if one side records nothing.
    """
    if not any(runs[:latest]) or not any(runs[earliest:]):
        return None
    indices = [index for index, facts in enumerate(runs) if facts]
    descriptions = []
    for name in sorted(set().union(*runs)):
        groups = groupby(indices, lambda index: runs[index].get(name, NOT_RECORDED))  # noqa: B023
        values, starts = zip(*((value, next(group)) for value, group in groups), strict=True)
        if len(set(values)) == len(values) and 1 <= len(values) - 1 <= max(1, len(indices) / 3):
            offset = min((start - min(max(start, earliest), latest) for start in starts[1:]), key=abs)
            suffix = f" ({counted(abs(offset), 'run')} {'earlier' if offset < 0 else 'later'})" if offset else ""
            descriptions.append(f"{name}: {' -> '.join(values)}{suffix}")
    return "; ".join(descriptions)


def describe_differences(before: Facts, after: Facts, absent: str) -> list[str]:
    """An item for each entry that differs. `absent` stands for the value of an entry that one side lacks."""
    names = sorted(name for name in before | after if before.get(name) != after.get(name))
    return [f"{name}: {before.get(name, absent)} -> {after.get(name, absent)}" for name in names]


def _parsed(cell: Any) -> Any:
    try:
        return json.loads(cell)
    except TypeError, ValueError, RecursionError:
        # An imported table may hold any text.
        return cell


def _flat(content: dict[str, Any], prefix: str) -> Facts:
    facts: Facts = {}
    for key, value in content.items():
        if isinstance(value, dict):
            facts |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            facts[prefix + key] = value if isinstance(value, str) else json.dumps(value)
    return facts
