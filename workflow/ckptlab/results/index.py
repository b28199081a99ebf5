"""A small table of what a results folder holds, so that a question reads only the runs that it needs.

Filter it as if it were the measurement table, and pass what remains to `load_indexed`.
"""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import acero

from ckptlab.results.columns import COLUMNS, TEXT
from ckptlab.results.kept import derived
from ckptlab.results.reading import as_frame, schema_of
from ckptlab.results.run_folder import RunFolder
from ckptlab.results.table import LoadedTable, load_runs

KEYS = ["run", "study", "site", "partition", "scratch", "origin", "workload"]

_COUNTED = {
    **{status: pc.field("status") == status for status in ("ok", "failed", "unavailable")},
    "transfer_rows": pc.field("metric").is_null() & ~pc.field("operation").isin(["simulation", "recovery"]),
    "loop_rows": pc.field("operation") == "simulation",
    "recovery_rows": pc.field("operation") == "recovery",
    "interference_rows": pc.field("role").is_valid(),
}
_READ = schema_of([*KEYS, "time", "status", "operation", "metric", "role"])


def load_index(results: Path) -> LoadedTable:
    """A row for each `folder` and combination of KEYS in it. An import's folder holds many runs.

    It has `first_time`, `time` (the last), the number of `rows`, and how many of those are `ok`, `failed`,
    `unavailable`, `transfer_rows`, `loop_rows`, `recovery_rows` and `interference_rows`.
    `stamp` changes with the folder's rows.
    """
    table, problems = derived(results, _READ, _summarise, recipe=["index", str(_COUNTED)])
    index = as_frame(table).astype(dict.fromkeys(["rows", *_COUNTED], "int64"))
    states = index.pop("state").astype("str")
    index = index.assign(
        folder=states.str.replace("/.*", "", regex=True), stamp=states.str.replace(".*/", "", regex=True)
    )
    return LoadedTable(index.sort_values(["folder", "first_time", *KEYS], ignore_index=True), problems)


def load_indexed(
    results: Path, chosen: pd.DataFrame, columns: Sequence[str] = tuple(COLUMNS), categories: Collection[str] = ()
) -> LoadedTable:
    """The measurements that these rows of the index stand for."""
    folders = [RunFolder(results / name) for name in chosen["folder"].unique()]
    runs = {None if pd.isna(run) else run for run in chosen["run"].unique()}
    table, problems = load_runs(folders, list(dict.fromkeys([*columns, *KEYS, "id"])), only=runs, categories=categories)
    if len(table) != chosen["rows"].sum():
        # A run can have several places, of which only some were chosen.
        marked = table[KEYS].astype("str").merge(chosen[KEYS].drop_duplicates(), how="left", indicator=True)
        table = table[marked["_merge"] == "both"].reset_index(drop=True)
    if chosen.duplicated(KEYS).any():
        # Merged results folders can hold a row twice: in two imports, or in its run and an import of that.
        table = table[~table.duplicated(["run", "id"]) | table["id"].isna()].reset_index(drop=True)
    return LoadedTable(table[list(columns)], problems)


def load_columns(results: Path, columns: Sequence[str]) -> LoadedTable:
    """Some columns of every row, in the order of the folders, with text as categoricals."""
    schema = schema_of(columns, [name for name in columns if COLUMNS[name] == TEXT])
    table, problems = derived(results, schema, lambda rows: rows, recipe="rows")
    frame = as_frame(table)
    states = frame.pop("state")
    # What was kept comes first, and the answer must not depend on what that was.
    order = states.cat.reorder_categories(sorted(states.cat.categories)).cat.codes
    if not order.is_monotonic_increasing:
        frame = frame.take(order.to_numpy().argsort(kind="stable")).reset_index(drop=True)
    return LoadedTable(frame, problems)


def _summarise(rows: pa.Table) -> pa.Table:
    keys = ["state", *KEYS]
    projection = acero.ProjectNodeOptions(
        [*map(pc.field, [*keys, "time"]), *_COUNTED.values()], [*keys, "time", *_COUNTED]
    )
    source = acero.Declaration("table_source", acero.TableSourceNodeOptions(rows))
    counted = acero.Declaration("project", projection, [source]).to_table(use_threads=False)
    sums = [(name, "sum", pc.ScalarAggregateOptions(min_count=0)) for name in _COUNTED]
    groups = counted.group_by(keys, use_threads=False).aggregate(
        [("time", "min"), ("time", "max"), ([], "count_all"), *sums]
    )
    return groups.rename_columns([*keys, "first_time", "time", "rows", *_COUNTED])
