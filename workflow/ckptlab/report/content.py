"""Gathers what a report shows."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ckptlab.analysis.claims.figures import figure_data
from ckptlab.analysis.claims.verdicts import verdicts
from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.samples import Timing
from ckptlab.charts import claim_wording
from ckptlab.charts.durability import list_durability_caveats
from ckptlab.charts.figures import figure_chart
from ckptlab.errors import UserError
from ckptlab.papers.evidence import load_evidence
from ckptlab.papers.loading import load_papers
from ckptlab.papers.paper import Paper
from ckptlab.report.other_runs import OtherRun, load_other_runs, other_run
from ckptlab.report.pictures import Picture, as_csv
from ckptlab.report.provenance import Provenance, provenance
from ckptlab.results.plain_rows import records
from ckptlab.results.run_folder import RunFolder, run_folders
from ckptlab.site.redaction import redact_text
from ckptlab.storage import digest, slug


class Section(NamedTuple):
    """One paper at one place."""

    paper: Paper
    place: str
    verdicts: list[dict[str, Any]]
    csv: str
    pictures: list[Picture]
    # The titles of the figures that have no measurement here.
    undrawn: list[str]


class Content(NamedTuple):
    sections: list[Section]
    papers_not_run: list[Paper]
    other_runs: list[OtherRun]
    runs_left_out: int
    runs: list[Provenance]
    timing: Timing
    problems: list[str]
    durability_caveats: list[str]

    @property
    def pictures(self) -> list[Picture]:
        return [picture for section in self.sections for picture in section.pictures] + [
            picture for run in self.other_runs for picture in run.pictures
        ]


def gather(results: Path, names: Sequence[str], site: str | None, runs: Sequence[str], timing: Timing) -> Content:
    papers = load_papers(names)
    table, run_records, problems = load_evidence(results, papers, None, runs)
    table = table if site is None else table[table["site"] == site]
    folders = {folder.name: folder for folder in run_folders(results)}
    table = _redact_reasons(table, folders)
    judged = verdicts(table, papers, run_records, timing)
    sections: list[Section] = []
    not_run, used = [], set(judged["run"].dropna())
    for paper in papers:
        own = judged[judged["paper"] == paper.name]
        if own["site"].isna().all() and not names:
            not_run.append(paper)
            continue
        figures = figure_data(table, paper, run_records, timing)
        used |= set(figures["run"].dropna())
        sections += _sections(paper, own, figures)
    tables = [rows for _, rows in table[table["run"].isin(used)].groupby("run")]

    others, left_out = [], 0
    if not names:
        studies = {study.name for paper in papers for study in paper.designs.values()}
        loaded, left_out = load_other_runs(results, studies, site, runs)
        problems = problems + loaded.problems
        for _, rows in _redact_reasons(loaded.table, folders).groupby("run"):
            others.append(other_run(rows, timing))
            tables.append(rows)
    if not tables:
        way_out = f"reproduce {names[0]}" if names else "run quickstart"
        where = "".join([f" of {', '.join(names)}" * bool(names), f" on site '{site}'" * bool(site)])
        raise UserError("\n".join([*problems, f"There are no runs{where} in {results}. Try `ckptlab {way_out}`."]))
    described = [provenance(folders.get(rows["run"].iloc[0]), rows) for rows in tables]
    caveats = list_durability_caveats(name for rows in tables for name in rows["filesystem"].dropna().unique())
    return Content(sections, not_run, others, left_out, described, timing, list(dict.fromkeys(problems)), caveats)


def _redact_reasons(table: pd.DataFrame, folders: dict[str, RunFolder]) -> pd.DataFrame:
    """Earlier releases copied a failed launcher's output into the column `reason` unmasked."""
    failed_runs = table.loc[table["reason"].notna(), "run"].unique()
    if secrets := {secret for run in failed_runs if run in folders for secret in folders[run].read_secrets()}:
        return table.assign(reason=table["reason"].map(lambda text: redact_text(text, secrets), na_action="ignore"))
    return table


def _sections(paper: Paper, judged: pd.DataFrame, figures: pd.DataFrame) -> Iterator[Section]:
    places = judged.groupby(PLACE, dropna=False, sort=False)
    for place, here in places:
        rows = records(here)
        is_here = (figures[PLACE].fillna("") == here[PLACE].fillna("").iloc[0]).all(axis="columns")
        suffix = f"-{slug(str(place[0]))}-{digest(list(map(str, place)))[:4]}" if len(places) > 1 else ""
        pictures, undrawn = [], []
        for figure in paper.figures:
            data = figures[(figures["figure"] == figure.name) & (is_here | (figures["origin"] == "published"))]
            if (data["origin"] == "published").all():
                undrawn.append(f"{figure.title} ({figure.where})")
                continue
            caption = claim_wording.caption(records(data))
            name, title = f"{paper.name}-{figure.name}{suffix}", f"{figure.title} ({figure.where})"
            pictures.append(Picture(name, title, caption, figure_chart(data, figure), data))
        yield Section(paper, claim_wording.place(rows[0]), rows, as_csv(here), pictures, undrawn)
