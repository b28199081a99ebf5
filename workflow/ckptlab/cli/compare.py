"""`ckptlab compare`, and the comparison that ends a run."""

from enum import StrEnum
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, cast

import typer

from ckptlab.charts.durability import describe_durability
from ckptlab.cli.interference import print_interference, print_loaded_runs, print_schedules
from ckptlab.cli.options import (
    DEFAULT_RESULTS,
    Format,
    FormatOption,
    ResultsOption,
    RunsArgument,
    SinceOption,
    SiteFilterOption,
    StudyFilterOption,
    Timing,
    TimingOption,
    UntilOption,
)
from ckptlab.cli.output import Columns, interval, note, print_rows, print_table
from ckptlab.errors import UserError
from ckptlab.results.plain_rows import Row, records
from ckptlab.units import GIB, format_bytes

if TYPE_CHECKING:
    import pandas as pd

    from ckptlab.analysis.history import TimeWindow
    from ckptlab.results.selection import Selection


class By(StrEnum):
    method = "method"
    mode = "mode"
    load = "load"
    schedule = "schedule"
    partition = "partition"  # type: ignore[assignment]  # Hides str.partition.
    scratch = "scratch"
    site = "site"
    run = "run"


def compare(
    names: RunsArgument = None,
    by: Annotated[By | None, typer.Option(help="What to set side by side. Default: method, or two RUNs.")] = None,
    baseline: Annotated[str | None, typer.Option(help="What speed-ups are over. Default for methods: sync.")] = None,
    timing: TimingOption = Timing.durable,
    site: SiteFilterOption = None,
    study: StudyFilterOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    results: ResultsOption = DEFAULT_RESULTS,
    form: FormatOption = Format.table,
) -> None:
    """Set methods, modes, loads, schedules, partitions, scratch folders, sites or runs side by side.

    Without RUN: the newest run of each study at each place, or with --by run the newest two.
    Imported runs are pooled as one history, as are all runs between --since and --until.
    """
    from ckptlab.analysis.history import parse_time_window
    from ckptlab.results.selection import Selection

    by = by or (By.run if len(names or ()) == 2 and baseline is None else By.method)
    selection, window = Selection(results, names or (), site, study), parse_time_window(since, until)
    table = _load_separate_runs(selection, window) if by == By.run else load_pooled_runs(selection, window)
    if by == By.run and baseline:
        # A part of a name will do, as for RUN.
        matching = [run for run in table["run"].unique() if baseline in run]
        baseline = matching[0] if len(matching) == 1 else baseline
    print_comparison(table, form, by, baseline, timing)


def load_pooled_runs(selection: Selection, window: TimeWindow) -> pd.DataFrame:
    """The newest runs, or the history in `window`. Imported results are a history even with no window."""
    from ckptlab.analysis.history import pool_runs

    table = chosen_measurements(selection._replace(since=window.since), None if window.is_bounded else 1)
    if not (selection.names or window.is_bounded) and (table["origin"] == "imported").any():
        table = chosen_measurements(selection, None)
    return pool_runs(table, window)


def _load_separate_runs(selection: Selection, window: TimeWindow) -> pd.DataFrame:
    from ckptlab.analysis.history import filter_time_window
    from ckptlab.results.selection import newest_runs

    table = filter_time_window(chosen_measurements(selection, None if window.is_bounded else 2), window)
    return table if selection.names else newest_runs(table, 2)


def chosen_measurements(selection: Selection, newest: int | None = 1) -> pd.DataFrame:
    from ckptlab.results.selection import select

    table, problems = select(selection, newest)
    for problem in problems:
        note(problem)
    if table.empty:
        raise UserError(f"There are no measurements in {selection.results}. Try `ckptlab run quickstart`.")
    return table


def print_comparison(
    table: pd.DataFrame,
    form: Format,
    by: By = By.method,
    baseline: str | None = None,
    timing: Timing = Timing.durable,
) -> None:
    from ckptlab.analysis import comparison, samples
    from ckptlab.cli.resilience import print_resilience

    if by == By.schedule:
        print_schedules(table, form)
        return
    if by == By.load:
        print_interference(table, form, timing)
        return
    if by == By.method and form == Format.table and table["role"].notna().any():
        print_loaded_runs(table, timing)
        if (table := table[table["role"].isna()]).empty:
            return
    # Across modes, or where nothing else was timed, the time loop is the comparison.
    transfers = samples.transfers(table)
    if by == By.mode or transfers.empty:
        print_resilience(table, form)
        return
    frame = comparison.compare(transfers, cast(comparison.By, by.value), baseline, timing.value)
    if not frame["rounds"].any() and (table["origin"] == "imported").all() and (table["status"] == "ok").any():
        raise UserError(
            "These imported rows have no such duration or bandwidth to compare. "
            "`ckptlab regress` and the portal show them."
        )
    _print_transfers(frame, form, by, timing)
    if by == By.run:
        _say_how_runs_differ(transfers, frame, form)
    if form == Format.table:
        _print_metadata(transfers)
    if form == Format.table and len(transfers) < len(table):
        print_resilience(table, form)


def _print_transfers(frame: pd.DataFrame, form: Format, by: By, timing: Timing) -> None:
    from ckptlab.analysis.history import is_pooled_run
    from ckptlab.charts.wording import caveats, list_ineffective_settings

    if form != Format.table:
        print_rows(records(frame), form, {})
        for caveat in list_ineffective_settings(frame):
            note(caveat)
        return
    # Where a run has several places, they stand side by side under each point.
    places = [
        key
        for key in ("site", "partition", "scratch", "stream", "mode", "load")
        if frame.groupby("run" if by == By.site else ["run", "site"], dropna=False)[key]
        .nunique(dropna=key != "load")
        .max()
        > 1
    ]
    beside = list(dict.fromkeys([*places, by.value, "method"]))
    heading = ["study", "operation", "options"] if by in (By.run, By.site) else ["run", "site", "origin", "operation"]
    if frame["run"].map(is_pooled_run).any():
        heading = list(dict.fromkeys([*heading, "origin", "workload", "options"]))
    sizes = ["ranks"] if "stream" in places else ["ranks", "bytes"]
    order = list(dict.fromkeys([*sizes, "point", *(["method"] if by != By.method else []), *beside]))
    frame = frame.sort_values(heading + order, ascending=[key != "operation" for key in heading + order])
    for _, group in groupby(records(frame), itemgetter(*heading)):
        rows = list(group)
        print(f"\n{_title(rows[0], by, timing)}")
        print_table(rows, _columns(beside))
    print("\nGeometric means with [95 % intervals]. A speed-up above 1 is faster than the baseline.")
    if by != By.method and frame["speedup"].isna().any():
        print("A row with no speed-up has no counterpart of the same configuration in the baseline.")
    for caveat in caveats(frame):
        print(caveat)


def _say_how_runs_differ(table: pd.DataFrame, frame: pd.DataFrame, form: Format) -> None:
    from ckptlab.analysis.configurations import configuration_differences

    say = print if form == Format.table else note
    for baseline in frame["baseline"].dropna().unique():
        for row in records(configuration_differences(table, baseline)):
            for key, what in (("asked", "The configurations"), ("recorded", "The software or effective settings")):
                if row[key]:
                    say(f"{what} of {baseline} and {row['run']} differ: {row[key]}.")


def _print_metadata(table: pd.DataFrame) -> None:
    from ckptlab.analysis.metadata import metadata_costs

    if (frame := metadata_costs(table)).empty:
        return
    print("\nMetadata. Growth is the time of a step in the last tenth of the stream, over that in the first.")
    columns: Columns = {
        **{key: itemgetter(key) for key in ("run", "partition", "scratch", "stream") if frame[key].nunique() > 1},
        **{key: itemgetter(key) for key in ("point", "method")},
        "seconds": lambda row: interval(row, "metadata_seconds"),
        "size": lambda row: row["metadata_bytes"] and format_bytes(row["metadata_bytes"]),
        "growth": lambda row: interval(row, "step_growth"),
    }
    print_table(records(frame), columns)


def _title(row: Row, by: By, timing: Timing) -> str:
    from ckptlab.analysis.history import is_pooled_run

    subject = f"Study {row['study']}" if by in (By.run, By.site) else f"Run {row['run']} on {row['site']}"
    if is_pooled_run(row["run"]):
        subject = row["run"].capitalize() + (f" of study {row['study']}" if by == By.site else f" on {row['site']}")
    until = f"until {describe_durability(row['filesystem'])}" if timing == Timing.durable else "until close returned"
    if row["origin"] == "imported":
        until = "as the other tool timed them, which may be before they were durable"
    what = row["operation"].replace("_", " ") + ("s" if row["operation"] == "read" else f"s, {until}")
    return f"{subject}: {what}"


def format_history_dates(row: Row) -> str | None:
    from ckptlab.analysis.history import is_pooled_run

    return f"{row['time'][:10]} to {row['last_time'][:10]}" if is_pooled_run(row["run"]) and row["time"] else None


def _speedup(row: Row) -> str | None:
    is_baseline = row["speedup"] == row["speedup_low"] == row["speedup_high"] == 1
    return "baseline" if is_baseline else interval(row, "speedup")


def _columns(beside: list[str]) -> Columns:
    return {
        "point": itemgetter("point"),
        "ranks": itemgetter("ranks"),
        "size": lambda row: row["bytes"] and format_bytes(row["bytes"]),
        **{key: itemgetter(key) for key in beside},
        "files": itemgetter("files"),
        "index files": lambda row: row["index_files"] or None,
        "seconds": lambda row: row["seconds"] and f"{row['seconds']:.3g}",
        "GiB/s": lambda row: interval(row, "bandwidth_bytes_per_s", "bandwidth", GIB),
        "cache": itemgetter("cache_state"),
        "speed-up": _speedup,
        "spread": lambda row: row["spread"] and f"{row['spread']:.2f}",
        "rounds": itemgetter("rounds"),
        "allocations": itemgetter("allocations"),
        "failed": lambda row: row["failed"] or None,
        "dates": format_history_dates,
    }
