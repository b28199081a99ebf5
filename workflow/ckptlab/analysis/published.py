"""Which figure shows a claim, and which published values stand beside a sweep."""

from collections.abc import Sequence

import pandas as pd

from ckptlab.papers.claim import Claim
from ckptlab.papers.paper import UNIT_SIZES, Figure, Paper
from ckptlab.papers.selection import Selection, Subject

# The quantity and operation of a figure that can stand for another quantity. None keeps the operation.
_SHOWN_BY: dict[str | None, tuple[str, str | None]] = {
    "bandwidth": ("duration", None),
    "slowdown": ("duration", None),
    "step_growth": ("metadata_seconds", None),
    "duration_before_last": ("duration", "simulation"),
}
_COLUMNS = ["paper", "quantity", "method", "ranks", "value", "number", "unit", "precision", "label", "where"]


def figure_of(claim: Claim, paper: Paper) -> Figure | None:
    """Of its study's figures of the same quantity, the one that has most of its points and methods."""
    if claim.study is None:
        return None
    said = _traits(claim, paper, claim.study)
    given = {value.figure for value in paper.values}
    likeness = {}
    for figure in (each for each in paper.figures if each.study == claim.study):
        pairs = zip(_traits(figure, paper, figure.study), said, strict=True)
        points, quantities, methods = (len(own & other) / len(own | other) for own, other in pairs)
        if quantities:
            likeness[figure] = (points * quantities, methods, figure.name in given)
    return max(likeness, key=likeness.__getitem__, default=None)


def _traits(subject: Subject, paper: Paper, study: str) -> list[set[object]]:
    cells = [subject.cell(each, at) for each in subject.of for at in paper.places(study, subject)]
    cells += [rival.within(cell) for cell in cells for rival in subject.against]
    return [
        {cell.point for cell in cells},
        {_shown_by(cell) for cell in cells},
        {(cell.method, cell.mode) for cell in cells},
    ]


def _shown_by(cell: Selection) -> tuple[str | None, str | None]:
    quantity, operation = _SHOWN_BY.get(cell.quantity, (cell.quantity, None))
    return quantity, operation or cell.operation


def published_values(papers: Sequence[Paper], study: str, operation: str, mode: str) -> pd.DataFrame:
    """What papers give for this study. `value` is in stored units, and `ranks` is empty if they name no point."""
    rows = []
    for paper in papers:
        figures = {each.name: each for each in paper.figures if paper.designs[each.study].name == study}
        for value in paper.values:
            figure = figures.get(value.figure or "")
            if figure is None or figure.against or value.of is None:
                continue
            points = paper.designs[figure.study].points
            for at, number in zip(value.at, value.value * len(value.at), strict=False):
                cell = figure.cell(value.of, at)
                if cell.method and cell.operation == operation and cell.mode in (None, mode) and not cell.stream:
                    ranks = None if at.point is None and len(points) > 1 else points[cell.point or 0].rank_count
                    given = [number * UNIT_SIZES[value.unit], number, value.unit, value.precision, value.label]
                    # In a figure whose places are methods, `of` only names the series.
                    rows.append([paper.name, cell.quantity, at.method or cell.method, ranks, *given, value.where])
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"ranks": "float64", "value": "float64"})
