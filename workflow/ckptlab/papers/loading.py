"""Finds a paper by name or path, loads its studies, and checks that it names only what they have."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ckptlab.documents import read_mapping, validate
from ckptlab.errors import UserError, collect_errors, raise_errors, suggestion
from ckptlab.papers.claim import Check
from ckptlab.papers.paper import Figure, Paper, PaperFile
from ckptlab.papers.selection import Selection
from ckptlab.paths import root
from ckptlab.study.loading import apply_overrides, load_study, parse_study, shipped_studies
from ckptlab.study.workloads import AnyStudy
from ckptlab.units import counted

OWN_PAPERS = Path("papers")
# Of one claim or figure: of x against x at.
MAX_COMPARISON_COUNT = 10_000


def known_papers() -> dict[str, Path]:
    """The shipped ones, and those in papers/ of the working folder."""
    folders = (root() / "data" / "papers", OWN_PAPERS)
    paths = [path for folder in folders for path in sorted(folder.glob("[!.]*"))]
    return {path.stem: path for path in paths if path.suffix.lower() in (".yaml", ".yml")}


def load_papers(names_or_paths: Sequence[str] = ()) -> list[Paper]:
    """Default: every known one."""
    papers = [load_paper(each) for each in dict.fromkeys(names_or_paths or known_papers())]
    names = [paper.name for paper in papers]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UserError(f"Two papers have the name '{twice}'. Change the key name in one of them.")
    return papers


def load_paper(name_or_path: str, overrides: Sequence[str] = ()) -> Paper:
    """`overrides` are those of --set, for each of its studies. Such a paper is only good for running them."""
    known = known_papers()
    path = Path(name_or_path) if Path(name_or_path).is_file() else known.get(name_or_path)
    if path is None:
        raise UserError(f"'{name_or_path}' is no file and no known paper. {suggestion(name_or_path, known)}")
    written = validate(PaperFile, {"name": path.stem} | read_mapping(path), path.name)
    designs: dict[str, AnyStudy] = {}
    commands = {}
    named = [claim.study for claim in written.claims] + [figure.study for figure in written.figures]
    errors: list[str] = []
    for study in dict.fromkeys(filter(None, named)):
        with collect_errors(errors):
            designs[study], commands[study] = _load_named_study(study, written, path, name_or_path, overrides)
    paper = Paper.model_construct(**dict(written), designs=designs, commands=commands)
    if not overrides:
        errors += [f"{path.name}: {location} {message}" for location, message in _faults(paper)]
    raise_errors(errors)
    return paper


def _load_named_study(
    name: str, paper: PaperFile, paper_path: Path, paper_argument: str, overrides: Sequence[str]
) -> tuple[AnyStudy, str]:
    """The study, and the command that runs it."""
    if name in paper.studies:
        study = _own_study(name, paper.studies[name], paper_path, overrides)
        return study, shlex.join(["ckptlab", "reproduce", paper_argument, "--study", study.name])
    if (study_path := paper_path.parent / name).is_file():
        return load_study(str(study_path), overrides), shlex.join(["ckptlab", "run", str(study_path)])
    if name in (shipped := shipped_studies()):
        return load_study(str(shipped[name]), overrides), f"ckptlab run {name}"
    raise UserError(
        f"{paper_path.name}: the study '{name}' is not under studies, no file beside the paper, and not shipped. "
        + suggestion(name, [*paper.studies, *shipped])
    )


def _own_study(name: str, written: dict[str, Any], paper: Path, overrides: Sequence[str]) -> AnyStudy:
    document = {"name": name} | written
    apply_overrides(overrides, document)
    study = parse_study(document, f"{paper.name}, studies.{name}")
    if any(variant.settings.tree for variant in study.methods):
        raise UserError(f"{paper.name}: studies.{name} has a PDI tree. Put that study in a file beside the paper.")
    return study


def _faults(paper: Paper) -> Iterator[tuple[str, str]]:
    subjects: list[tuple[str, str, Check | Figure]] = [
        (f"claims[{number}]", claim.study, check)
        for number, claim in enumerate(paper.claims)
        if claim.study
        for check in (*claim.checks, *claim.given)
    ]
    subjects += [(f"figures[{number}]", figure.study, figure) for number, figure in enumerate(paper.figures)]
    for place, study, subject in subjects:
        if study not in paper.designs:
            continue
        places = paper.places(study, subject)
        if isinstance(subject, Check) and (subject.kind == "trend" or subject.best_varies) and len(places) < 2:
            yield place, "needs two or more in at."
        if (comparison_count := len(subject.of) * len(places) * max(1, len(subject.against))) > MAX_COMPARISON_COUNT:
            yield place, f"has {comparison_count:,} comparisons, but the limit is {MAX_COMPARISON_COUNT:,}."
            continue
        cells = [subject.cell(each, at) for each in subject.of for at in places]
        if isinstance(subject, Check) and any(
            rival.within(cell) == cell.within(cell) for cell in cells for rival in subject.against
        ):
            yield place, "compares something with itself."
        for cell in cells + [rival.within(cell) for cell in cells for rival in subject.against]:
            if fault := _unknown(cell, paper.designs[study]):
                yield place, fault
    studies = {figure.name: paper.designs[figure.study] for figure in paper.figures if figure.study in paper.designs}
    for number, value in enumerate(paper.values):
        for at in value.at if value.figure in studies else ():
            if fault := _unknown_place(at, studies[value.figure or ""]):
                yield f"values[{number}]", fault


def _unknown_place(cell: Selection, study: AnyStudy) -> str | None:
    if (cell.point or 0) >= len(study.points):
        return f"is at point {cell.point}, but those of {study.name} are 0 to {len(study.points) - 1}."
    if cell.load is not None and cell.load >= len(study.loads):
        return f"has load {cell.load}, but {study.name} has {counted(len(study.loads), 'load')}, counted from 0."
    return None


def _unknown(cell: Selection, study: AnyStudy) -> str | None:
    if fault := _unknown_place(cell, study):
        return fault
    if cell.load is None and (cell.role == "load" or cell.quantity == "slowdown" or cell.condition == "together"):
        return "is about a load, so it needs load: its position in the study's loads."
    labels = list(dict.fromkeys(variant.label for variant in study.methods))
    if cell.method not in labels and (cell.method or len(labels) > 1) and cell.role != "load":
        return f"names {f'the method {cell.method!r}' if cell.method else 'no method'} of {study.name}. " + suggestion(
            cell.method or "", labels
        )
    modes = {variant.settings.mode for variant in study.methods if cell.method in (None, variant.label)}
    if cell.mode not in modes and (cell.mode or len(modes) > 1):
        return f"needs a mode of {cell.method} in {study.name}. Choose from: {', '.join(sorted(modes))}."
    return None
