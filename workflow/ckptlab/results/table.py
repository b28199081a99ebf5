"""The measurement table: Parquet for finished runs, and the records themselves for the others."""

from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ckptlab.errors import UserError
from ckptlab.results.columns import COLUMNS
from ckptlab.results.reading import (
    FORMAT_KEY,
    UNREADABLE,
    Only,
    as_frame,
    joined,
    open_parquet,
    read_folders,
    schema_of,
)
from ckptlab.results.run_folder import FORMAT, RunFolder, read_versioned, run_folders, scan_results
from ckptlab.storage import digest, replacing

# One run can be taken from a large import without decoding the rest.
_ROWS_PER_GROUP = 16_384

# The tables of times that belong to a row of the main table: each one's counter, its first value, and its columns.
Detail = Literal["rank_times", "step_times"]
_DETAILS: dict[Detail, tuple[str, int, dict[str, str]]] = {
    "rank_times": ("rank", 0, {"host": "str", "seconds": "float64", "close_seconds": "float64"}),
    "step_times": ("step", 1, {"seconds": "float64"}),
}


class LoadedTable(NamedTuple):
    table: pd.DataFrame
    # A sentence for each file that could not be read.
    problems: list[str]


def typed(frame: pd.DataFrame) -> pd.DataFrame:
    """Exactly the table's columns, with their types."""
    full = frame.reindex(columns=list(COLUMNS))
    full["time"] = pd.to_datetime(full["time"], utc=True, format="ISO8601")
    return full.astype(COLUMNS)


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    write_arrow(pa.Table.from_pandas(frame, preserve_index=False), path, _ROWS_PER_GROUP)


def write_arrow(table: pa.Table, path: Path, rows_per_group: int) -> None:
    table = table.replace_schema_metadata((table.schema.metadata or {}) | {FORMAT_KEY: str(FORMAT).encode()})
    # Given a relative path with a colon, Arrow would parse it as a URI.
    with replacing(path) as temporary, temporary.open("wb") as file:
        pq.write_table(table, file, rows_per_group, compression="zstd", write_page_checksum=True)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    write_parquet(typed(frame), path)


def _details(records: list[dict[str, Any]], detail: Detail) -> pd.DataFrame:
    counter, first, columns = _DETAILS[detail]
    types = {"id": "str", counter: "int64"} | columns
    frames = [
        pd.DataFrame({"id": row, counter: range(first, first + len(times["seconds"]))} | times).astype(types)
        for record in records
        for row, times in record[detail].items()
    ]
    return pd.concat(frames) if frames else pd.DataFrame(columns=list(types)).astype(types)


def derive_tables(run: RunFolder) -> None:
    records = [read_versioned(path) for path in run.record_files()]
    for detail in _DETAILS:
        write_parquet(_details(records, detail), run.detail_file(detail))
    write_table(pd.DataFrame([row for record in records for row in record["rows"]]), run.table_file)


def load_details(results: Path, runs: Sequence[str], detail: Detail) -> pd.DataFrame:
    """`runs` are names of runs or of their directories."""
    names = set(runs)
    frames = [_read_details(run, detail) for run in run_folders(results) if names & {run.name, run.path.name}]
    return pd.concat(frames or [_details([], detail)], ignore_index=True)


def _read_details(run: RunFolder, detail: Detail) -> pd.DataFrame:
    path = run.detail_file(detail)
    try:
        with open_parquet(path) as file:
            frame: pd.DataFrame = file.read().to_pandas()
            return frame
    except UNREADABLE as error:
        if path.exists() and not run.record_files():
            raise UserError(f"{path} is damaged: {error}") from None
        return _details([read_versioned(record) for record in run.record_files()], detail)


def load_runs(
    runs: Sequence[RunFolder],
    columns: Sequence[str] = tuple(COLUMNS),
    *,
    only: Only = None,
    categories: Collection[str] = (),
) -> LoadedTable:
    """The rows of these folders, or with `only` just those whose `run` is one of its names.

    The text columns in `categories` come as categoricals, which saves most of their memory.
    """
    schema = schema_of(columns, categories)
    tables, problems = read_folders(runs, schema, only)
    return LoadedTable(as_frame(joined(tables, schema)), list(dict.fromkeys(chain(*problems))))


def load_table(results: Path) -> LoadedTable:
    stamps, scan_problems = scan_results(results)
    table, problems = load_runs(list(stamps))
    return LoadedTable(table, scan_problems + problems)


def results_version(results: Path) -> str:
    """Changes whenever load_table would give something else."""
    stamps, problems = scan_results(results)
    return digest([{run.path.name: stamp for run, stamp in stamps.items()}, problems])
