"""Reads files, and stores what they add to or change in a results directory as one new directory in it."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from ckptlab.errors import UserError
from ckptlab.importers.catalog import hash_rows, load_catalog
from ckptlab.importers.changes import Changes, FamilyRequest, Grouping, compute_changes
from ckptlab.importers.formats import PLAIN_CSV_FORMAT, format_of
from ckptlab.importers.provenance import Provenance, describe_sources, resolve_path
from ckptlab.importers.reconciliation import IncomingFile, Plan, reconcile_files
from ckptlab.importers.rows import RESULT_COLUMNS
from ckptlab.importers.sheets.roles import KEY, SIZE
from ckptlab.importers.source import Choices, Source, files_in, printable, read_content
from ckptlab.importers.staging import create_staging_directory, remove_abandoned_staging_directories
from ckptlab.results.reading import as_frame
from ckptlab.results.replacements import load_replacements, write_replacements
from ckptlab.results.run_folder import RunFolder, write_versioned
from ckptlab.results.table import write_table
from ckptlab.storage import digest
from ckptlab.units import counted


@dataclass
class Outcome:
    file: str
    format: str | None = None
    sha256: str | None = None
    rows: int = 0
    new_rows: int = 0
    replaced_rows: int = 0
    # The file was read, but none of it was imported, because it contradicts other rows.
    has_conflict: bool = False
    # Why the file, or a part of it, was not imported.
    reason: str | None = None
    notes: list[str] = field(default_factory=list)


class Import(NamedTuple):
    outcomes: list[Outcome]
    # None if nothing changed.
    folder: RunFolder | None
    # A message for each file of the results directory that could not be read.
    problems: list[str]
    regrouped_count: int = 0


class _ParsedFile(NamedTuple):
    outcome: Outcome
    table: pa.Table
    provenance: Provenance
    uses_modification_time: bool


def import_files(paths: Sequence[Path], results: Path, choices: Choices, replace: bool = False) -> Import:
    if results.exists() and not results.is_dir():
        raise UserError(f"{results} is no folder. Choose another with --results.")
    remove_abandoned_staging_directories(results)
    outcomes, parsed_files = _parse_files(paths, results, choices)
    if not parsed_files:
        return Import(outcomes, None, [])
    catalog = load_catalog(results, [(file.table, file.provenance) for file in parsed_files])
    files, start = [], catalog.stored_count
    for file in parsed_files:
        files.append(
            IncomingFile(file.outcome.file, range(start, start := start + len(file.table)), file.uses_modification_time)
        )
    plans, is_current = reconcile_files(catalog, files, replace)

    requests: dict[str, FamilyRequest] = {}
    csv_files = []
    for parsed, incoming, plan in zip(parsed_files, files, plans, strict=True):
        _record_plan(parsed.outcome, plan, replace)
        if parsed.outcome.format == PLAIN_CSV_FORMAT and not plan.error:
            families = catalog.ungrouped["series"][incoming.indices.start : incoming.indices.stop].unique().to_pylist()
            csv_files.append((parsed.outcome, families))
            for family in families:
                roles, has_changes = requests.get(family, ({}, replace))
                has_changes |= bool(plan.added or plan.replaced)
                requests[family] = FamilyRequest({**roles, **parsed.provenance.roles}, has_changes)
    changes = compute_changes(catalog, is_current, requests)
    if not len(changes.table) and not changes.replaced_ids:
        for outcome in outcomes:
            outcome.replaced_rows = 0
        return Import(outcomes, None, catalog.errors)
    for outcome, families in csv_files:
        outcome.notes += _describe_groupings(
            [changes.groupings[name] for name in families if name in changes.groupings]
        )
    sources = zip(
        changes.table["source"].to_pylist(),
        (catalog.provenances[index] for index in changes.indices.tolist()),
        strict=True,
    )
    chosen_roles = {name: role for request in requests.values() for name, role in request.roles.items()}
    description = {
        "created": datetime.now(UTC).isoformat(),
        "choices": vars(choices) | {"zone": str(choices.zone)},
        "files": [asdict(outcome) for outcome in outcomes if outcome.new_rows or outcome.replaced_rows],
        "sources": describe_sources(dict.fromkeys(sources), chosen_roles),
    }
    return Import(outcomes, _store_changes(changes, description, results), catalog.errors, changes.regrouped_count)


def _parse_files(paths: Sequence[Path], results: Path, choices: Choices) -> tuple[list[Outcome], list[_ParsedFile]]:
    outcomes, files = [], []
    for path in files_in(paths, results):
        outcomes.append(outcome := Outcome(printable(path)))
        try:
            files.append(_parse_file(path, choices, outcome))
        except UserError as error:
            outcome.reason = str(error)
        except OSError as error:
            outcome.reason = f"{error.strerror or error}."
    if not outcomes:
        raise UserError(f"There are no files in {', '.join(map(printable, paths))}.")
    return outcomes, [file for file in files if len(file.table)]


def _parse_file(path: Path, choices: Choices, outcome: Outcome) -> _ParsedFile:
    source = Source(path, read_content(path), choices, outcome.notes)
    outcome.sha256 = hashlib.sha256(source.content).hexdigest()
    form = format_of(source)
    outcome.format = form.name
    table = form.read(source)
    if source.faults:
        more = f" So were {len(source.faults) - 1:,} more." if len(source.faults) > 1 else ""
        outcome.reason = f"{source.faults[0]} It was left out.{more}"
    elif not table.num_rows:
        raise UserError(f"It has no results ({form.name}).")
    outcome.rows = table.num_rows
    provenance = Provenance(frozenset([resolve_path(path)]), form.name, source.roles)
    return _ParsedFile(outcome, table, provenance, source.uses_modification_time)


def _record_plan(outcome: Outcome, plan: Plan, replace: bool) -> None:
    outcome.new_rows, outcome.replaced_rows = len(plan.added), len(plan.replaced)
    if plan.error:
        outcome.has_conflict, outcome.reason = True, " ".join(filter(None, [plan.error, outcome.reason]))
    if plan.outdated:
        rows = f"{counted(len(plan.outdated), 'stored row')} that this file now states in another form"
        outcome.notes.append(f"Removed {rows}." if replace else f"--replace would remove {rows}.")


def _describe_groupings(groupings: Sequence[Grouping]) -> list[str]:
    roles = {(name, role == KEY) for grouping in groupings for name, role in grouping.roles.items()}
    keys, others = (
        ", ".join(sorted(name for name, is_key in roles if is_key == expected and name != SIZE))
        for expected in (True, False)
    )
    notes = []
    if keys or others:
        notes.append(
            f"Other columns that separate series: {keys or 'none'}. That do not: {others or 'none'}. "
            "--key and --detail change this."
        )
    if (SIZE, False) in roles:
        notes.append("The size is a detail of each row, so it does not separate series. --key changes this.")
    if any(grouping.has_mostly_single_rows for grouping in groupings):
        notes.append("Most rows are alone in their series. If a column only names the run, give it as --detail.")
    return notes


def _store_changes(changes: Changes, description: dict[str, Any], results: Path) -> RunFolder:
    frame, row_ids = as_frame(changes.table), changes.table["id"].to_pylist()
    replacements = load_replacements([results])
    # A row whose id was replaced earlier needs a higher revision to be current again.
    replaced_ids = changes.replaced_ids | (replacements.min_versions.keys() & row_ids)
    revision = replacements.get_next_revision() if replaced_ids else 0
    # The name follows from the content, so that the same import made in two results directories merges into one.
    content = hashlib.sha256(hash_rows(changes.table.select(["series", "time", *RESULT_COLUMNS])).tobytes()).hexdigest()
    newest = frame["time"].max()
    stamp = "00000000-000000" if pd.isna(newest) else f"{newest:%Y%m%d-%H%M%S}"
    directory = RunFolder(results / f"{stamp}-import-{digest([row_ids, content, revision, sorted(replaced_ids)])[:10]}")
    # One level down, where no reader looks, until it is complete.
    with create_staging_directory(results) as staging_directory:
        draft = RunFolder(staging_directory / directory.name)
        write_table(frame, draft.table_file)
        write_versioned(draft.description_file, {"imported": description})
        if replaced_ids:
            write_replacements(draft.path, revision, replaced_ids)
        try:
            draft.path.rename(directory.path)
        except OSError:
            if not directory.path.exists():
                raise
            raise UserError(
                f"{directory.path} has the same rows: it is damaged, or another import has just made it. "
                "If it is damaged, delete it and import again."
            ) from None
    return directory
