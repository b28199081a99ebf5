"""Some columns of every run, for questions about time."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ckptlab.errors import UserError, suggestion
from ckptlab.results.index import load_columns
from ckptlab.results.run_folder import run_folders
from ckptlab.results.table import LoadedTable


def load_history(results: Path, columns: Sequence[str], **wanted: str | None) -> LoadedTable:
    """The rows whose columns have the `wanted` values, where those are given. Text comes as categoricals."""
    table, problems = load_columns(results, columns)
    for column, value in wanted.items():
        if value is not None:
            if not (chosen := table[column] == value).any():
                known = sorted(table[column].dropna().unique())
                message = f"{results} has no history of {column} '{value}'. {suggestion(value, known)}"
                raise UserError("\n".join([*problems, message]))
            table = table[chosen]
    return LoadedTable(table, problems)


def unfinished_newest_runs(results: Path, history: pd.DataFrame) -> list[str]:
    """A sentence for each study and site of `history` whose newest run has not ended, and so may have no rows."""
    sentences = {}
    for folder in run_folders(results):
        if folder.table_file.exists():
            continue
        try:
            description = folder.description()
            study, site = (description["plan"][key]["name"] for key in ("study", "site"))
            created = pd.to_datetime(description["created"], utc=True)
        except UserError, OSError, KeyError, TypeError, ValueError:
            sentences[folder.name, ""] = f"{folder.path} is unfinished, and its run.json cannot be read."
            continue
        others = (history["study"] == study) & (history["site"] == site) & (history["run"] != folder.name)
        if history.loc[others, "time"].max() < created:
            sentences[study, site] = (
                f"{folder.name}, the newest run of {study} on {site}, is unfinished: it is still going, or was "
                f"stopped. See {folder.logs}."
            )
    return list(sentences.values())
