"""Reads some columns and runs of one folder's measurements, as Arrow: from its Parquet file, or else its records."""

import os
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ckptlab.errors import UserError
from ckptlab.results.columns import COLUMNS, COUNT, FLAG, REAL, TEXT
from ckptlab.results.replacements import load_replacements
from ckptlab.results.run_folder import RunFolder, format_read_error, read_versioned, require_known_format

FORMAT_KEY = b"ckptlab_format"
UNREADABLE = (OSError, ValueError, pa.ArrowException)

# Values of the column `run`; None stands for all of them.
type Only = Collection[str | None] | None

_MOST_THREADS = 4
_ARROW_TYPES = {TEXT: pa.large_string(), COUNT: pa.int64(), REAL: pa.float64(), FLAG: pa.bool_()}
_ARROW_TYPES[COLUMNS["time"]] = pa.timestamp("us", "UTC")
_PANDAS_TYPES = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
CATEGORY = pa.dictionary(pa.int32(), pa.string())
_ID_FIELD = pa.field("id", _ARROW_TYPES[TEXT])


def schema_of(columns: Sequence[str], categories: Collection[str] = ()) -> pa.Schema:
    return pa.schema({name: CATEGORY if name in categories else _ARROW_TYPES[COLUMNS[name]] for name in columns})


def as_frame(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas(types_mapper=_PANDAS_TYPES.get, ignore_metadata=True)
    return frame


def joined(tables: list[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables(tables or [schema.empty_table()])


@contextmanager
def open_parquet(path: Path, categories: Collection[str] = ()) -> Iterator[pq.ParquetFile]:
    with pa.OSFile(os.fspath(path)) as source:
        opened = partial(pq.ParquetFile, source, page_checksum_verification=True, pre_buffer=False)
        file = opened()
        require_known_format(int((file.metadata.metadata or {}).get(FORMAT_KEY, 0)), path)
        if categories:
            # Asked for here, they take half the time of text. But each must be in the file.
            stored = [name for name in file.schema.names if name in categories]
            file = opened(metadata=file.metadata, read_dictionary=stored)
        yield file


def read_folders(runs: Sequence[RunFolder], schema: pa.Schema, only: Only) -> tuple[list[pa.Table], list[list[str]]]:
    """Each folder's rows, and a sentence for each of its files that cannot be read."""
    replacements = load_replacements({run.path.parent for run in runs})
    problems = [list(replacements.errors) for _ in runs]

    def read_current_rows(run: RunFolder, errors: list[str]) -> pa.Table:
        if not replacements.min_versions:
            return _read_rows(run, schema, only, errors)
        rows = _read_rows(run, schema if "id" in schema.names else schema.append(_ID_FIELD), only, errors)
        return replacements.drop_replaced_rows(rows, run.path).select(schema.names)

    # Decoding needs no GIL, and a cluster's file system is slow to open each file.
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        return list(pool.map(read_current_rows, runs, problems)), problems


def _read_rows(run: RunFolder, schema: pa.Schema, only: Only, problems: list[str]) -> pa.Table:
    try:
        return joined(list(_stored_parts(run.table_file, schema, only)), schema)
    except FileNotFoundError:
        if run.is_import:
            problems.append(f"{run.table_file} is missing. Delete its directory and import the files again.")
    except UserError as error:
        problems.append(str(error))
    except UNREADABLE as error:
        # Arrow sets errno for a failed system call, and leaves it unset for corrupt data.
        if error_number := getattr(error, "errno", None):
            problems.append(f"Cannot read {run.table_file}: {os.strerror(error_number)}.")
        else:
            problems.append(f"{run.table_file} is damaged: {error}")
    try:
        record_files = run.record_files()
    except OSError as error:
        problems.append(format_read_error(error))
        record_files = []
    parts = []
    for path in record_files:
        try:
            parts.append(_recorded(read_versioned(path)["rows"], schema, only))
        except (UserError, OSError) as error:
            problems.append(format_read_error(error))
        except KeyError:
            problems.append(f"{path} is damaged: it has no rows")
        except (TypeError, AttributeError, OverflowError, *UNREADABLE) as error:
            problems.append(f"{path} is damaged: {error}")
    return joined(parts, schema)


def _stored_parts(path: Path, schema: pa.Schema, only: Only) -> Iterator[pa.Table]:
    with open_parquet(path, {field.name for field in schema if field.type == CATEGORY}) as file:
        for group in range(file.num_row_groups):
            kept = None
            if only is not None:
                runs = _conformed(file.read_row_group(group, ["run"], use_threads=False), schema_of(["run"]))["run"]
                kept = pc.is_in(runs, pa.array(only, runs.type))
                if not pc.any(kept).as_py():
                    continue
            part = _conformed(file.read_row_group(group, schema.names, use_threads=False), schema)
            yield part if kept is None else part.filter(kept)


def _recorded(rows: list[dict[str, Any]], schema: pa.Schema, only: Only) -> pa.Table:
    kept = [row for row in rows if only is None or row.get("run") in only]
    return _conformed(pa.table({name: [row.get(name) for row in kept] for name in schema.names}), schema)


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """With the schema's types. A column that the file is too old to have is empty."""
    if table.schema.equals(schema):
        return table
    stored = dict(zip(table.column_names, table.columns, strict=True))
    columns = [stored[field.name] if field.name in stored else pa.nulls(len(table), field.type) for field in schema]
    return pa.Table.from_arrays(columns, schema=schema)
