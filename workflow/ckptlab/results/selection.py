"""Chooses runs from a results folder, and lists them."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from ckptlab.errors import UserError, suggestion
from ckptlab.results.index import load_index, load_indexed
from ckptlab.results.run_folder import RunFolder, format_read_error, run_folders, scan_results
from ckptlab.results.run_names import full_name, resolve_directory_name
from ckptlab.results.table import LoadedTable, load_runs, load_table

_STATUSES = ["ok", "failed", "unavailable"]


class Selection(NamedTuple):
    results: Path
    names: Sequence[str] = ()
    site: str | None = None
    study: str | None = None
    # Runs that ended before this time need not be read.
    since: pd.Timestamp | None = None


def _load_named(results: Path, names: Sequence[str]) -> LoadedTable:
    """A name is that of a folder, or of a run inside an import's folder."""
    stamps, scan_problems = scan_results(results)
    folders = {folder.name: folder for folder in stamps}
    names = [resolve_directory_name(results, name) for name in names]
    imports = [folder for folder in folders.values() if folder.is_import]
    imported = set(load_runs(imports, ["run"]).table["run"].dropna().unique())
    # Every time that names an import also names a run in it, and then the run is meant.
    runs = {*imported, *(name for name, folder in folders.items() if not folder.is_import)}
    chosen = [full_name(name, runs if any(name in run for run in runs) else folders, scan_problems) for name in names]
    whole = [folders[name] for name in dict.fromkeys(chosen) if name in folders]
    table, problems = load_runs(whole)
    if inside := {name for name in chosen if name not in folders}:
        rows, more = load_runs([folder for folder in imports if folder not in whole], only=inside)
        table, problems = pd.concat([table, rows], ignore_index=True), problems + more
    return LoadedTable(table, problems)


def select(selection: Selection, newest: int | None = None) -> LoadedTable:
    """With `newest` and no names, only that many runs of each study at each place are read."""
    results = selection.results
    if selection.names:
        table, problems = _load_named(results, selection.names)
        table = _narrowed(table, selection)
    elif newest is None and selection.site is None and selection.study is None and selection.since is None:
        table, problems = load_table(results)
    else:
        index, problems = load_index(results)
        index = _narrowed(index, selection)
        if selection.since is not None and (is_recent := index["time"] >= selection.since).any():
            index = index[is_recent]
        table, more = load_indexed(results, index if newest is None else newest_runs(index, newest))
        problems = list(dict.fromkeys(problems + more))
    if any(folder.identity.run_name is None for folder in run_folders(results)):
        # Merged results folders can hold a row twice: in two imports, or in its run and an import of that.
        table = table[~table["id"].duplicated() | table["id"].isna()].reset_index(drop=True)
    return LoadedTable(table, problems)


def _narrowed(table: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    for column, wanted in (("site", selection.site), ("study", selection.study)):
        if wanted is not None:
            known = sorted(table[column].dropna().unique())
            if wanted not in known:
                raise UserError(f"There are no results for {column} '{wanted}'. {suggestion(wanted, known)}")
            table = table[table[column] == wanted]
    return table


def newest_runs(table: pd.DataFrame, count: int = 1) -> pd.DataFrame:
    """The newest runs of each study at each place. Other tools' runs count only where ckptlab has measured none."""
    if (is_measured := table["origin"] == "measured").any():
        table = table[is_measured]
    keys = ["study", "site", "partition", "scratch"]
    runs = table.groupby([*keys, "run"], dropna=False)["time"].transform("max")
    ranks = runs.groupby([table[key] for key in keys], dropna=False).rank(
        method="dense", ascending=False, na_option="bottom"
    )
    return table[ranks <= count]


def list_runs(results: Path) -> tuple[list[dict[str, Any]], list[str]]:
    index, problems = load_index(results)
    counts: dict[Any, Any] = index.groupby("folder")[_STATUSES].sum().to_dict("index")
    folders = run_folders(results)
    imported = _imported_runs(index[index["folder"].isin([run.path.name for run in folders if run.is_import])])
    rows = []
    for folder in folders:
        directory_name = folder.path.name
        if folder.is_import:
            # It has no runs if later imports have replaced all its rows.
            rows += [row | {"directory": directory_name} for row in imported.get(directory_name, [])]
        else:
            status_counts = counts.get(directory_name, dict.fromkeys(_STATUSES, 0))
            rows.append(_own_run(folder, problems) | status_counts | {"directory": directory_name})
    return sorted(rows, key=itemgetter("run")), problems


def _own_run(folder: RunFolder, problems: list[str]) -> dict[str, Any]:
    try:
        description = folder.description()
        study, site = description["plan"]["study"], description["plan"]["site"]
        known = {
            "time": description["created"],
            "study": study["name"],
            "site": site["name"],
            "partitions": ",".join(partition["name"] for partition in site["partitions"]),
            "launches": description["launches"],
        }
    except (UserError, OSError, KeyError) as error:
        missing_key = f"{folder.description_file} does not describe a ckptlab run: {error} is missing."
        problems.append(missing_key if isinstance(error, KeyError) else format_read_error(error))
        known = dict.fromkeys(["time", "study", "site", "partitions", "launches"])
    finished = folder.table_file.exists()
    return (
        {"run": folder.name}
        | known
        | {"launches_done": known["launches"] if finished else len(folder.record_files())}
        | {"state": "finished" if finished else "unfinished", "import": None}
    )


def _imported_runs(index: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """By folder. The index has a row for each of a run's places."""
    summaries = [("first_time", "min"), *((name, "distinct") for name in ("study", "site", "partition"))]
    summaries += [(status, "sum") for status in _STATUSES]
    runs = defaultdict(list)
    for row in pa.Table.from_pandas(index).group_by(["folder", "run"]).aggregate(summaries).to_pylist():
        runs[row["folder"]].append(
            {"run": row["run"] or "", "time": row["first_time_min"] and row["first_time_min"].isoformat()}
            | {"study": _some(row["study_distinct"]), "site": _some(row["site_distinct"])}
            | {"partitions": _some(row["partition_distinct"]), "launches": None, "launches_done": None}
            | {"state": "imported", "import": row["folder"]}
            | {status: row[f"{status}_sum"] for status in _STATUSES}
        )
    return runs


def _some(names: list[str]) -> str | None:
    return f"{min(names)} and {len(names) - 1:,} more" if len(names) > 3 else ",".join(sorted(names)) or None
