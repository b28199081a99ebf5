"""The tables of a study with a time loop."""

from collections.abc import Callable
from operator import itemgetter
from typing import TYPE_CHECKING

from ckptlab.charts.durability import list_durability_caveats
from ckptlab.cli.options import Format
from ckptlab.cli.output import Columns, interval, print_rows, print_table
from ckptlab.errors import UserError
from ckptlab.results.plain_rows import Row, records
from ckptlab.units import format_bytes

if TYPE_CHECKING:
    import pandas as pd


def print_resilience(table: pd.DataFrame, form: Format) -> None:
    from ckptlab.analysis.resilience import modes, recoveries

    costs, trials = modes(table), recoveries(table)
    if costs.empty and trials.empty:
        raise UserError("These runs have no time loop, so no modes to compare. Try `ckptlab run async-restart`.")
    if form != Format.table:
        print_rows(records(trials if costs.empty else costs), form, {})
        return
    if not costs.empty:
        print("\nThe time loop, by mode. Times are seconds, with [95 % intervals].")
        print_table(records(costs), {**_places(costs), **_COSTS})
        print("stall and written are for one checkpoint before the last; lost is against the mode none.")
        for caveat in list_durability_caveats(table["filesystem"].dropna().unique()):
            print(caveat)
    if not trials.empty:
        print("\nCrash trials that ended bit for bit as an uninterrupted run")
        print_table(records(trials), {**_places(trials), **_TRIALS})
        print(f"In all: {trials['identical'].sum()} of {trials['identical'].sum() + trials['failed'].sum()}.")


def _places(frame: pd.DataFrame) -> Columns:
    return {key: itemgetter(key) for key in ("run", "site", "partition", "scratch") if frame[key].nunique() > 1}


def _rounded(key: str) -> Callable[[Row], str | None]:
    return lambda row: None if row[key] is None else f"{row[key]:.3g}"


_COSTS: Columns = {
    **{key: itemgetter(key) for key in ("point", "mode", "method")},
    "stall": lambda row: interval(row, "stall_seconds"),
    "copy": _rounded("copy_seconds"),
    "written": _rounded("durable_seconds"),
    "loop": _rounded("loop_seconds"),
    "lost": lambda row: interval(row, "lost_seconds"),
    "slowdown": _rounded("compute_slowdown"),
    "extra memory": lambda row: row["extra_memory"] and format_bytes(row["extra_memory"]),
    **{key: itemgetter(key) for key in ("rounds", "allocations")},
    "failed": lambda row: row["failed"] or None,
    "unavailable": lambda row: row["unavailable"] or None,
}
_TRIALS: Columns = {
    "point": itemgetter("point"),
    "fault": lambda row: row["condition"] or "unplanned",
    **{key: itemgetter(key) for key in ("mode", "method")},
    "identical": lambda row: f"{row['identical']} of {row['identical'] + row['failed']}",
    "reason": itemgetter("reason"),
}
