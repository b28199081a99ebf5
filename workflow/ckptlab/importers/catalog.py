"""The rows that one import works on, in one table: the stored rows that may be affected, and then each file's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ckptlab.importers.provenance import Provenance, load_provenances
from ckptlab.importers.rows import RESULT_COLUMNS
from ckptlab.importers.sheets.grouping import FAMILY_COLUMNS, ungroup_rows
from ckptlab.results.columns import COLUMNS
from ckptlab.results.reading import as_frame, joined, read_folders, schema_of
from ckptlab.results.run_folder import run_folders

CSV_ID_PREFIX, REFRAME_ID_PREFIX = "csv/", "reframe/"

_SCHEMA = schema_of(list(COLUMNS))
# What pairing and grouping read, whether or not a row has it.
_REQUIRED_COLUMNS = {
    *(*FAMILY_COLUMNS, *RESULT_COLUMNS, "id", "time", "origin", "source", "series", "base_method"),
    *("round", "allocation", "bytes", "settings", "software", "effective_settings"),
}
# Selecting by run skips row groups, but hashes the names once for each of them.
_MAX_SELECTED_RUNS = 1000


@dataclass
class Catalog:
    table: pa.Table
    # One for each row.
    provenances: list[Provenance]
    stored_count: int
    errors: list[str]

    @cached_property
    def ids(self) -> list[str]:
        row_ids: list[str] = self.table["id"].to_pylist()
        return row_ids

    @cached_property
    def is_csv(self) -> np.ndarray:
        mask: np.ndarray = pc.starts_with(self.table["id"], CSV_ID_PREFIX).to_numpy()
        return mask

    @cached_property
    def is_reframe(self) -> np.ndarray:
        mask: np.ndarray = pc.starts_with(self.table["id"], REFRAME_ID_PREFIX).to_numpy()
        return mask

    @cached_property
    def timestamps(self) -> np.ndarray:
        """Unix times in seconds."""
        seconds: np.ndarray = self.table["time"].cast(pa.int64()).fill_null(0).to_numpy() / 1e6
        return seconds

    @cached_property
    def ungrouped(self) -> pa.Table:
        """`table`, with CSV rows in the ungrouped form."""
        table = self.table
        if self.is_csv.any():
            parts = pa.concat_tables([ungroup_rows(table.filter(self.is_csv)), table.filter(~self.is_csv)])
            order = np.concatenate([np.flatnonzero(self.is_csv), np.flatnonzero(~self.is_csv)])
            table = parts if self.is_csv.all() else parts.take(order.argsort())
        return table.combine_chunks()

    @cached_property
    def compared_columns(self) -> list[str]:
        names = [name for name in COLUMNS if name in self.table.column_names and name not in ("id", "source")]
        return [name for name in names if self.ungrouped[name].null_count < len(self.table)]

    @cached_property
    def fingerprints(self) -> np.ndarray:
        return hash_rows(self.ungrouped.select(self.compared_columns))

    def get_rows(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = take_rows(self.ungrouped.select(self.compared_columns), indices).to_pylist()
        return rows


def take_rows(table: pa.Table, indices: Sequence[int] | np.ndarray) -> pa.Table:
    return table.take(np.asarray(indices, dtype="int64"))


def hash_rows(table: pa.Table) -> np.ndarray:
    return pd.util.hash_pandas_object(as_frame(table), index=False).to_numpy()


def load_catalog(results: Path, files: Sequence[tuple[pa.Table, Provenance]]) -> Catalog:
    incoming = pa.concat_tables([table for table, _ in files], promote_options="default").combine_chunks()
    prefixes = [
        prefix
        for prefix in (CSV_ID_PREFIX, REFRAME_ID_PREFIX)
        if pc.any(pc.starts_with(incoming["id"], prefix)).as_py()
    ]

    def select_related(table: pa.Table) -> pa.Table:
        """A CSV or ReFrame row can be stored under another id."""
        is_related = pc.is_in(table["id"], incoming["id"].combine_chunks())
        for prefix in prefixes:
            is_related = pc.or_(is_related, pc.starts_with(table["id"], prefix))
        return table.filter(is_related)

    def read_related(indices: Sequence[int], schema: pa.Schema, runs: set[str] | None) -> pa.Table:
        tables, directory_errors = read_folders([directories[index] for index in indices], schema, runs)
        errors.extend(chain(*directory_errors))
        row_directories = np.repeat(np.asarray(indices, dtype="int64"), [len(table) for table in tables])
        return select_related(joined(tables, schema).append_column("directory", pa.array(row_directories)))

    directories = run_folders(results)
    errors: list[str] = []
    related = read_related(range(len(directories)), schema_of(["id", "run"]), None)
    runs = set(related["run"].unique().to_pylist())
    indices = related["directory"].unique().to_pylist()
    stored = read_related(indices, _SCHEMA, runs if len(runs) <= _MAX_SELECTED_RUNS else None)

    by_directory = {index: load_provenances(directories[index]) for index in indices}
    origins = zip(stored["directory"].to_pylist(), stored["source"].to_pylist(), strict=True)
    provenances = [by_directory[index][source] for index, source in origins]
    for table, provenance in files:
        provenances += [provenance] * len(table)
    # Most of the measurement table's columns are empty in imported rows, and would double the memory.
    names = [name for name in COLUMNS if name in _REQUIRED_COLUMNS or stored[name].null_count < len(stored)]
    table = pa.concat_tables([stored.select(names), incoming], promote_options="default")
    return Catalog(table, provenances, len(stored), list(dict.fromkeys(errors)))
