"""Keeps what was derived from each run folder in one file of the cache, since opening thousands of files is slow.

A folder's part counts only while its stamp is the same. The file can be deleted, damaged or unwritable at any time.
"""

import contextlib
import os
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ckptlab.errors import UserError
from ckptlab.paths import cache_folder
from ckptlab.results.reading import CATEGORY, UNREADABLE, joined, open_parquet, read_folders
from ckptlab.results.run_folder import RunFolder, scan_results
from ckptlab.results.table import write_arrow
from ckptlab.storage import digest

# Fewer are read again in a moment, and leave nothing behind.
FOLDERS_WORTH_KEEPING = 40
MOST_FILES = 16
_ROWS_PER_GROUP = 2**18

Derive = Callable[[pa.Table], pa.Table]


def derived(results: Path, schema: pa.Schema, derive: Derive, recipe: object) -> tuple[pa.Table, list[str]]:
    """What `derive` makes of the rows of all folders, and a sentence for each file that could not be read.

    Its input and its output have the column `state`: the folder's name, a slash, and its stamp.
    `recipe` must change whenever `derive` does.
    """
    # Stamps come first, so that a file that changes meanwhile is read again the next time.
    stamps, scan_problems = scan_results(results)
    folders = {f"{run.path.name}/{stamp}": run for run, stamp in stamps.items()}
    path = cache_folder() / "derived" / f"{digest([str(results.resolve()), str(schema), recipe])}.parquet"
    kept = _still_true(path, list(folders))
    for state in chain(*(pc.unique(table["state"]).to_pylist() for table in kept)):
        del folders[state]

    rows, problems = _read(folders, schema)
    whole = pa.concat_tables([*kept, derive(rows).combine_chunks()])
    # A folder with a problem is read each time, so that the problem is named each time.
    damaged = [state for state, found in zip(folders, problems, strict=True) if found]
    if len(set(pc.unique(rows["state"]).to_pylist()) - set(damaged)) >= FOLDERS_WORTH_KEEPING:
        with contextlib.suppress(OSError):
            # Private, since the results directory may be.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.parent.chmod(0o700)
            write_arrow(whole.filter(pc.invert(_among(whole, damaged))), path, _ROWS_PER_GROUP)
            # A results folder that has moved or gone would leave its files here for good, as would a killed writer.
            for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-MOST_FILES]:
                old.unlink()
    # Or the rows that were read would count as this process's memory for good.
    del rows
    pa.default_memory_pool().release_unused()
    return whole, list(dict.fromkeys(chain(scan_problems, *problems)))


def _read(folders: dict[str, RunFolder], schema: pa.Schema) -> tuple[pa.Table, list[list[str]]]:
    tables, problems = read_folders(list(folders.values()), schema, None)
    numbers = np.repeat(np.arange(len(tables), dtype="int32"), [len(table) for table in tables])
    states = pa.DictionaryArray.from_arrays(numbers, pa.array(folders, CATEGORY.value_type))
    return joined(tables, schema).append_column("state", states), problems


def _still_true(path: Path, states: Sequence[str]) -> list[pa.Table]:
    try:
        with open_parquet(path) as file:
            table = file.read().replace_schema_metadata()
    except (UserError, *UNREADABLE):
        return []
    current = _among(table, states)
    return [table if pc.all(current).as_py() else table.filter(current)]


def _among(table: pa.Table, states: Sequence[str]) -> pa.ChunkedArray:
    return pc.is_in(table["state"], pa.array(states, CATEGORY.value_type))
