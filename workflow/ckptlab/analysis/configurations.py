"""How the configurations of runs differ, for those who set them side by side."""

import pandas as pd

from ckptlab.analysis.differences import RECORDED, facts_of
from ckptlab.analysis.groups import PLACE

_ASKED = [*PLACE, "origin", "workload", "point", "method", "mode", "options", "settings"]
_MOST_LISTED = 4


def configuration_differences(table: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """A row for each `run` but the baseline: what differs in what was `asked`, and in what was `recorded`."""
    base = table[table["run"] == baseline]
    rows = []
    for run, own in table[table["run"] != baseline].groupby("run"):
        # What one method records says nothing of another, and failed rounds record little.
        alike = [
            side[side["method"].isin(other["method"]) & (side["status"] == "ok")]
            for side, other in ((base, own), (own, base))
        ]
        recorded = "" if any(side.empty for side in alike) else _differences(alike[0][RECORDED], alike[1][RECORDED])
        rows.append((run, _differences(base[_ASKED], own[_ASKED]), recorded))
    return pd.DataFrame(rows, columns=["run", "asked", "recorded"], dtype="str")


def _differences(first: pd.DataFrame, second: pd.DataFrame) -> str:
    old, new = _values(first), _values(second)
    pairs = {name: (old.get(name, set()), new.get(name, set())) for name in old | new}
    return "; ".join(
        f"{name}: {_listed(one, two)} -> {_listed(two, one)}" for name, (one, two) in pairs.items() if one != two
    )


def _values(rows: pd.DataFrame) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for row in rows.drop_duplicates().to_dict("records"):
        for name, value in facts_of(row).items():
            values.setdefault(name, set()).add(value)
    return values


def _listed(values: set[str], others: set[str]) -> str:
    """What the other side lacks comes first, so that it is never what a long list loses."""
    ordered = sorted(values, key=lambda value: (value in others, value))
    more = [f"{len(ordered) - _MOST_LISTED} more"] if len(ordered) > _MOST_LISTED else []
    return " | ".join(ordered[:_MOST_LISTED] + more) or "not set"
