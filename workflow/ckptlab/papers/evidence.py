"""Loads the runs that bear on some papers, without opening the tables of the others."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from ckptlab.errors import UserError, suggestion
from ckptlab.papers.paper import Paper
from ckptlab.papers.run_record import RunRecord
from ckptlab.results.columns import COLUMNS
from ckptlab.results.run_folder import RunFolder, format_read_error, scan_results
from ckptlab.results.run_names import full_name, resolve_directory_name
from ckptlab.results.table import load_runs
from ckptlab.storage import canonical, slug
from ckptlab.study.workloads import AnyStudy

_STUDY: TypeAdapter[AnyStudy] = TypeAdapter(AnyStudy)


class Evidence(NamedTuple):
    table: pd.DataFrame
    records: dict[str, RunRecord]
    # A sentence for each file that could not be read.
    problems: list[str]


def load_evidence(
    results: Path,
    papers: Sequence[Paper],
    site: str | None = None,
    names: Sequence[str] = (),
    columns: Sequence[str] = tuple(COLUMNS),
) -> Evidence:
    """Of runs that repeat one plan at one place, only the newest finished and the newest unfinished one.

    `site` and `names`, which may be parts of runs' names, narrow the choice.
    """
    studies = {study.name for paper in papers for study in paper.designs.values()}
    stamps, scan_problems = scan_results(results)
    folders = list(stamps)
    if names:
        run_names = [folder.name for folder in folders]
        chosen = {full_name(resolve_directory_name(results, name), run_names, scan_problems) for name in names}
        folders, scan_problems = [folder for folder in folders if folder.name in chosen], []
    # A measured run is named after its study. Any other directory may hold any study.
    parts = {slug(study) for study in studies}
    folders = [run for run in folders if not run.identity.run_name or any(part in run.name for part in parts)]
    records, unplanned, problems = _records(folders)
    problems = scan_problems + problems
    listed, unlisted = load_runs(unplanned, ["run", "study"], categories=["run", "study"])
    planned = {folder.name for folder in set(folders) - set(unplanned)}
    imported = set(listed.loc[listed["study"].isin(studies), "run"].dropna()) - planned
    table, unreadable = load_runs([folder for folder in folders if folder.name in records], columns)
    if imported:
        table = pd.concat([table, load_runs(unplanned, columns, only=imported).table], ignore_index=True)
    if site is not None:
        if site not in (known := sorted(table["site"].dropna().unique())):
            message = f"There are no runs of these papers' studies on site '{site}'. {suggestion(site, known)}"
            raise UserError("\n".join([*problems, *unlisted, *unreadable, message]))
        table = table[table["site"] == site]
    return Evidence(table, records, problems + unlisted + unreadable)


def _records(folders: list[RunFolder]) -> tuple[dict[str, RunRecord], list[RunFolder], list[str]]:
    """The records of the runs to read, the folders that have no plan, and the problems."""
    repeats: dict[str, list[tuple[RunFolder, dict[str, Any]]]] = {}
    records, unplanned, problems = {}, [], []
    for folder in folders:
        try:
            description = folder.description()
            repeats.setdefault(_design(description, folder), []).append((folder, description))
        except FileNotFoundError, KeyError, TypeError:
            unplanned.append(folder)
        except (UserError, OSError) as error:
            problems.append(format_read_error(error))
    for runs in repeats.values():
        folder, description = max(runs, key=lambda run: (str(run[1].get("created")), run[0].name))
        try:
            records[folder.name] = _record(description, folder, len(runs))
        except ValidationError, KeyError, TypeError, AttributeError:
            problems.append(f"{folder.description_file} holds a study that this ckptlab cannot read.")
    return records, unplanned, problems


def _design(description: dict[str, Any], folder: RunFolder) -> str:
    plan = description["plan"]
    site = plan["site"]
    places = [site["name"], site["scratch"], [partition["name"] for partition in site["partitions"]]]
    return canonical([plan["study"] | {"seed": 0}, description["study_as_asked"], places, folder.table_file.exists()])


def _record(description: dict[str, Any], folder: RunFolder, repeats: int) -> RunRecord:
    plan = description["plan"]
    return RunRecord(
        asked=_STUDY.validate_python(description["study_as_asked"] or plan["study"]),
        ran=_STUDY.validate_python(plan["study"]),
        changes=tuple(plan["changes"]),
        finished=folder.table_file.exists(),
        repeats=repeats,
    )
