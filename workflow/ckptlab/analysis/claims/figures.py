"""The numbers of a paper's figures: ours at each place, and the published ones."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ckptlab.analysis.claims.comparisons import quotient
from ckptlab.analysis.claims.contrasts import mean_of, rounds_of
from ckptlab.analysis.claims.reach import headings, reach
from ckptlab.analysis.claims.runs import Run, runs_by_place
from ckptlab.analysis.claims.verdicts import standing, surroundings
from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.intervals import ERROR_RATE
from ckptlab.analysis.samples import Timing
from ckptlab.papers.paper import UNIT_SIZES, Figure, Paper
from ckptlab.papers.run_record import RunRecord
from ckptlab.papers.selection import OF_THE_POINT, Selection

COLUMNS = {
    **dict.fromkeys(["paper", "figure", "origin", "series", "group"], "str"),
    "position": "Int64",
    **dict.fromkeys(["value", "low", "high"], "float64"),
    **dict.fromkeys(
        ["unit", "precision", "label", "where", *PLACE, "run", "timing", "shortfall", "cache_state"], "str"
    ),
    **dict.fromkeys(["round", "rounds", "allocations"], "Int64"),
    **dict.fromkeys(["alone", "censored", "oversubscribed", "emulated"], "boolean"),
}

Row = dict[str, Any]


def figure_data(
    table: pd.DataFrame,
    paper: Paper,
    records: Mapping[str, RunRecord] | None = None,
    timing: Timing = "durable",
    *,
    raw: bool = False,
) -> pd.DataFrame:
    """A row for each value of each figure, in its `unit`. Published rows have that `origin`, and no place.

    Measured ones are geometric means with 95 % intervals, from one run at each place.
    `raw` adds a row for each `round` of those.
    """
    places = runs_by_place(table, {study.name for study in paper.designs.values()}, records or {})
    rows = []
    for figure in paper.figures:
        known = {"paper": paper.name, "figure": figure.name, "unit": figure.unit}
        for place, runs in places.items():
            there = known | dict(zip(PLACE, place, strict=True))
            own = runs.get(paper.designs[figure.study].name, [])
            rows += [there | row for row in _measured(figure, paper, own, timing, raw)]
        rows += [known | row for row in _published(figure, paper)]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS).drop(columns=[] if raw else "round")


def _group(at: Selection, point_headings: Mapping[int, str], loads: Mapping[int, str]) -> str:
    return str(at) or (point_headings[at.point or 0] if at.load is None else loads[at.load])


def _measured(figure: Figure, paper: Paper, runs: Sequence[Run], timing: Timing, raw: bool) -> Iterator[Row]:
    places = paper.places(figure.study, figure)
    rival = figure.against[0] if figure.against else None
    terms = {(one, at): quotient(figure.cell(one, at), rival) for one in figure.of for at in places}
    cells = list(dict.fromkeys(cell for each in terms.values() for _, cell in each))
    reaches = [reach(run, paper.designs[figure.study], cells, None) for run in runs]
    # A figure is worth drawing without the series that a run lacks.
    reaches = [each for each in reaches if each.kinds]
    if not reaches:
        return
    found = max(reaches, key=lambda each: (not each.shortfall, *standing(each, 1)))
    shared = surroundings(found) | {"timing": timing, "shortfall": found.shortfall}
    point_headings, drawn = headings(found.points), set()
    for (one, at), each in terms.items():
        contrast = mean_of(each, found, timing)
        low_margin, high_margin = contrast.compute_margins(ERROR_RATE)
        with np.errstate(over="ignore"):
            value, low, high = np.exp(contrast.mean + np.array([0, -low_margin, high_margin])) / UNIT_SIZES[figure.unit]
        name = {"series": str(one), "group": _group(at, point_headings, found.loads)}
        if not math.isnan(value) and tuple(name.values()) not in drawn:
            drawn.add(tuple(name.values()))
            numbers = {"value": value, "low": low, "high": high, "rounds": contrast.rounds}
            numbers["allocations"] = contrast.allocations
            timed = [cell for _, cell in each if cell.quantity not in OF_THE_POINT]
            numbers["censored"] = any(found.sample(cell, timing).censored for cell in timed)
            known = shared | name | {"position": places.index(at), "alone": one.condition == "alone"}
            yield known | numbers
            for number, log in rounds_of(each, found, timing).items() if raw else ():
                yield known | {"round": number, "value": math.exp(log) / UNIT_SIZES[figure.unit]}


def _published(figure: Figure, paper: Paper) -> Iterator[Row]:
    places = list(paper.places(figure.study, figure))
    values = [value for value in paper.values if value.figure == figure.name]
    places += [at for value in values for at in value.at if at not in places]
    study = paper.designs[figure.study]
    point_headings = headings({at.point or 0: study.points[at.point or 0] for at in places})
    for value in values:
        numbers = value.value * len(value.at) if len(value.value) == 1 else value.value
        for at, number in zip(value.at, numbers, strict=True):
            yield {
                "origin": "published",
                "series": str(value.of),
                "group": _group(at, point_headings, dict(enumerate(map(str, study.loads)))),
                "position": places.index(at),
                "value": number * (UNIT_SIZES[value.unit] / UNIT_SIZES[figure.unit]),
                "precision": value.precision,
                "label": value.label or None,
                "where": value.where,
            }
