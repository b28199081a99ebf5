"""One run at one place, from which a selection takes a value for each round."""

import json
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ckptlab.analysis.allocations import number_allocations
from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.intervals import Numbers, numbers
from ckptlab.analysis.samples import Timing
from ckptlab.papers.run_record import RunRecord
from ckptlab.papers.selection import Selection

Place = tuple[str | None, ...]
type Positions = NDArray[np.int64]

_COLUMN_OF = {"stall": "stall_seconds", "copy": "copy_seconds", "files": "files"}
_TIMED = ("duration", "bandwidth")


class Kind(NamedTuple):
    """What tells the rows of one round apart."""

    point: str
    method: str
    mode: str
    operation: str
    stream: str
    metric: str
    role: str
    condition: str
    load: str
    base_method: str
    settings: str


class Sample(NamedTuple):
    by_round: dict[int, float]
    allocation_by_round: dict[int, int]
    # Rounds that were tried and gave no value, and why the first did not.
    lost: int
    reason: str | None
    # 1 if a time-out makes some value too low, -1 if too high.
    censored: int
    trials: int


class Run:
    def __init__(self, rows: pd.DataFrame, record: RunRecord | None, repeats: int) -> None:
        self.rows, self.record, self.repeats = rows.reset_index(drop=True), record, repeats
        self.name = str(self.rows["run"].iloc[0])
        self.finished = record is None or record.finished
        # A paper's claims and figures ask for the same values many times.
        self.column, self.text, self.sample = cache(self._column), cache(self._text), cache(self._sample)

    @cached_property
    def kinds(self) -> dict[Kind, Positions]:
        groups: dict[tuple[str, ...], list[int]] = {}
        for position, key in enumerate(zip(*map(self.text, Kind._fields), strict=True)):
            groups.setdefault(key, []).append(position)
        return {Kind(*key): np.array(positions) for key, positions in groups.items()}

    @cached_property
    def options(self) -> list[dict[str, Any]]:
        return [json.loads(text or "{}") for text in dict.fromkeys(self.text("options"))]

    @cached_property
    def allocation_numbers(self) -> Positions:
        return self.rows["allocation_number"].to_numpy()

    def _column(self, name: str) -> Numbers:
        return numbers(self.rows[name])

    def _text(self, name: str) -> NDArray[Any]:
        return self.rows[name].to_numpy(dtype=object, na_value="")

    def positions(self, kinds: Iterable[Kind]) -> Positions:
        return np.concatenate([np.zeros(0, dtype=int), *(self.kinds[kind] for kind in kinds)])

    def largest(self, column: str, kinds: Iterable[Kind]) -> int:
        return int(np.fmax.reduce(self.column(column)[self.positions(kinds)], initial=0))

    def allocations(self, kind: Kind) -> int:
        """Of the rows that gave a result. A trial that never started records its launch instead of a job."""
        positions = self.kinds[kind]
        has_result = (self.text("status")[positions] == "ok") | (self.column("censored")[positions] == 1)
        return len(set(self.allocation_numbers[positions[has_result] if has_result.any() else positions]))

    def reason(self, positions: Positions) -> str | None:
        return next(filter(None, self.text("reason")[positions]), None)

    def select(self, cell: Selection, point: str, load: str) -> list[Kind]:
        return [kind for kind in self.kinds if kind.point == point and _matches(kind, cell, load)]

    def _sample(self, cell: Selection, point: str, load: str, size: int, timing: Timing) -> Sample:
        """`size` is the point's bytes. Only counts add up over several streams or faults, and only in whole rounds."""
        kinds = self.select(cell, point, load)
        positions = self.positions(kinds)
        positions = positions[
            ~np.isnan(self.column("round")[positions]) & (self.text("status")[positions] != "unavailable")
        ]
        ok, cut_off = self.text("status")[positions] == "ok", self.column("censored")[positions] == 1
        if cell.quantity == "unrecovered":
            values = (~ok).astype(float)
        else:
            values = self._values(cell, size, positions, timing)
            values = np.where((ok | cut_off) & np.isfinite(values) & (values > 0), values, np.nan)
        rounds, firsts, slots, sizes = np.unique(
            self.column("round")[positions], return_index=True, return_inverse=True, return_counts=True
        )
        sums = np.bincount(slots, weights=values, minlength=len(rounds))
        whole = ~np.isnan(sums) & (sizes == len(kinds))
        round_numbers, allocations = rounds[whole].astype(int).tolist(), self.allocation_numbers[positions[firsts]]
        return Sample(
            by_round=dict(zip(round_numbers, sums[whole].tolist(), strict=True)),
            allocation_by_round=dict(zip(round_numbers, allocations[whole].tolist(), strict=True)),
            lost=int((~whole).sum()),
            reason=self.reason(positions[~ok]),
            censored=int(cut_off.any()) * (-1 if cell.quantity == "bandwidth" else 1),
            trials=len(positions),
        )

    def _values(self, cell: Selection, size: int, positions: Positions, timing: Timing) -> Numbers:
        if cell.quantity not in _TIMED:
            values: Numbers = self.column(_COLUMN_OF.get(cell.quantity or "", "value"))[positions]
            return values
        closes = timing == "close" and cell.operation in ("write", "final_write") and cell.role != "load"
        seconds: Numbers = self.column("close_seconds" if closes else "seconds")[positions]
        # A time loop's row has no bytes: its work is the field.
        moved = size if cell.operation == "simulation" else self.column("bytes")[positions]
        with np.errstate(divide="ignore", invalid="ignore"):
            bandwidth: Numbers = moved / seconds
        return seconds if cell.quantity == "duration" else bandwidth


def _matches(kind: Kind, cell: Selection, load: str) -> bool:
    alone = cell.condition == "alone" or not load
    is_load = cell.role == "load"
    named = {"method": None if is_load and alone else cell.method, "mode": cell.mode, "stream": cell.stream}
    if any(wanted not in (None, getattr(kind, key)) for key, wanted in named.items()):
        return False
    if cell.quantity == "unrecovered":
        return kind.operation == "recovery" and bool(kind.condition)
    if (kind.role == "load") != is_load or kind.condition not in (("", "alone") if alone else ("together",)):
        return False
    if kind.load != (load if is_load or not alone else ""):
        return False
    if cell.quantity == "duration_before_last":
        return not kind.metric and kind.operation == "simulation"
    if cell.quantity in _TIMED or cell.quantity in _COLUMN_OF:
        return not kind.metric and (is_load or kind.operation == cell.operation)
    return kind.metric == cell.quantity


def runs_by_place(
    table: pd.DataFrame, studies: set[str], records: Mapping[str, RunRecord]
) -> dict[Place, dict[str, list[Run]]]:
    """Each study's runs, newest first. Of those that measured the same in as many rounds, the newest stands for all."""
    rows = table[table["study"].isin(studies) & (table["origin"] != "simulated")]
    rows = rows.assign(visit=rows.groupby(["study", *PLACE, "run"], dropna=False).ngroup())
    rows["allocation_number"] = number_allocations(rows)
    design = ["point", "nodes", "method", "mode", "condition", "load", "settings", "options"]
    distinct = rows.drop_duplicates(["visit", *design])
    visits = distinct.drop_duplicates("visit").set_index("visit")[["study", *PLACE, "run"]]
    visits["design"] = pd.util.hash_pandas_object(distinct[design], index=False).groupby(distinct["visit"]).sum()
    visits = visits.join(rows.groupby("visit")[["time", "round"]].max()).sort_values(["time", "run"], ascending=False)
    # A recorded run may differ in what its rows do not show, so it never stands for another here.
    visits["recorded"] = visits["run"].where(visits["run"].isin(list(records)))
    visits["allocations"] = rows.groupby("visit")["allocation_number"].nunique()
    positions = rows.groupby("visit").indices
    places: dict[Place, dict[str, list[Run]]] = {}
    for _, alike in visits.groupby(
        ["study", *PLACE, "design", "round", "allocations", "recorded"], dropna=False, sort=False
    ):
        newest = alike.iloc[0]
        record = records.get(newest["run"])
        run = Run(rows.iloc[positions[alike.index[0]]], record, record.repeats if record else len(alike))
        place = tuple(None if pd.isna(newest[key]) else str(newest[key]) for key in PLACE)
        places.setdefault(place, {}).setdefault(newest["study"], []).append(run)
    return dict(sorted(places.items(), key=lambda item: str(item[0])))
