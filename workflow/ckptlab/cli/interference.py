"""The tables of an interference study, and the question before one starts."""

import sys
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING

from ckptlab.charts.durability import list_durability_caveats
from ckptlab.cli.options import Format, Timing
from ckptlab.cli.output import Columns, interval, note, print_rows, print_table
from ckptlab.errors import UserError
from ckptlab.results.plain_rows import Row, records
from ckptlab.units import GIB, format_bytes, format_seconds

if TYPE_CHECKING:
    import pandas as pd

    from ckptlab.study.plan import Plan


def describe_load(plan: Plan) -> str:
    from ckptlab.study.totals import load_totals

    cost = load_totals(plan)
    return (
        f"Of that, the load writes about {format_bytes(cost.bytes_written)} and reads {format_bytes(cost.bytes_read)} "
        f"in about {format_seconds(cost.seconds)}. It holds at most {format_bytes(cost.most_bytes)}, and stops by "
        f"itself after at most {format_seconds(cost.longest_seconds)} a turn."
    )


def confirm_load(plans: Sequence[Plan], yes: bool) -> None:
    """Asks once, however many of the plans would disturb a shared cluster."""
    from ckptlab.cli.plan import describe

    disturbing = [plan for plan in plans if plan.disturbs_others]
    if yes or not disturbing:
        return
    note("\n".join(map(describe, disturbing)))
    print(
        "The load will slow down other people's jobs on this file system. Start? [y/N] ",
        end="",
        file=sys.stderr,
        flush=True,
    )
    if (sys.stdin.readline() if sys.stdin else "").strip().lower() not in ("y", "yes"):
        raise UserError("\nNothing was started. In a script, agree with --yes.")


def print_loaded_runs(table: pd.DataFrame, timing: Timing) -> None:
    from ckptlab.analysis.interference import slowdowns
    from ckptlab.analysis.schedules import schedules

    if not (frame := slowdowns(table, timing.value)).empty:
        _print_slowdowns(frame, table, timing)
    if not (frame := schedules(table)).empty:
        _print_schedules(frame, Format.table)


def print_interference(table: pd.DataFrame, form: Format, timing: Timing) -> None:
    from ckptlab.analysis.interference import slowdowns

    if (frame := slowdowns(table, timing.value)).empty:
        raise UserError("These runs have no load, so no slowdowns. Try `ckptlab run interference`.")
    if form == Format.table:
        _print_slowdowns(frame, table, timing)
    else:
        print_rows(records(frame), form, {})


def _print_slowdowns(frame: pd.DataFrame, table: pd.DataFrame, timing: Timing) -> None:
    from ckptlab.analysis.interference import harm, rankings
    from ckptlab.charts.interference_wording import (
        harm_sentence,
        interference_caveats,
        ranking_sentences,
        slowdown_text,
    )

    columns: Columns = {
        **{key: itemgetter(key) for key in ("load", "method")},
        "GiB/s alone": _rate("bandwidth_alone"),
        "together": _rate("bandwidth_together"),
        "slowdown": slowdown_text,
        "load alone": _rate("load_bandwidth_alone"),
        "load together": _rate("load_bandwidth_together"),
        "its slowdown": lambda row: interval(row, "load_slowdown"),
        "combined": lambda row: interval(row, "combined"),
        "overlap": lambda row: None if row["overlap"] is None else f"{row['overlap']:.2f}",
        **{key: itemgetter(key) for key in ("rounds", "allocations")},
    }
    keys = ["run", "site", "partition", "scratch", "point", "stream", "mode"]
    harms, orders = harm(table, timing.value), rankings(table, timing.value)
    for _, rows in frame.groupby(keys, dropna=False):
        here = rows[keys].head(1)
        varying = [str(rows[key].iloc[0]) for key in keys[2:] if key == "point" or frame[key].nunique() > 1]
        print(f"\nRun {rows['run'].iloc[0]} on {rows['site'].iloc[0]}: writes under load at {', '.join(varying)}")
        print_table(records(rows), columns)
        print(harm_sentence(harms.merge(here)), *ranking_sentences(orders.merge(here)), sep="\n")
    print("\nGeometric means with [95 % intervals]. Combined is both sides together over the faster one alone.")
    for caveat in interference_caveats(frame) + list_durability_caveats(table["filesystem"].dropna().unique()):
        print(caveat)


def print_schedules(table: pd.DataFrame, form: Format) -> None:
    from ckptlab.analysis.schedules import schedules

    if (frame := schedules(table)).empty:
        raise UserError(
            "These runs set no adaptive schedule beside a fixed one under load. Try `ckptlab run adaptive`."
        )
    _print_schedules(frame, form)


def _print_schedules(frame: pd.DataFrame, form: Format) -> None:
    from ckptlab.charts.wording import SINGLE_ALLOCATION_CAVEAT

    if form == Format.table:
        print("\nAn adaptive schedule against a fixed one. Mean seconds for one checkpoint, with [95 % intervals].")
    columns: Columns = {
        **{
            key: itemgetter(key) for key in ("run", "partition", "scratch", "point", "mode") if frame[key].nunique() > 1
        },
        **{key: itemgetter(key) for key in ("load", "method")},
        "quiet stall": lambda row: f"{row['quiet_stall']:.3g}",
        "fixed": lambda row: f"{row['fixed_stall']:.3g}",
        "adaptive": lambda row: f"{row['adaptive_stall']:.3g}",
        "of it probes": lambda row: f"{row['probe_seconds']:.3g}",
        "extra stall removed (%)": lambda row: interval(row, "removed", scale=0.01),
        "added time at risk": lambda row: interval(row, "delay_seconds"),
        **{key: itemgetter(key) for key in ("rounds", "allocations")},
    }
    print_rows(records(frame), form, columns)
    if form == Format.table and frame["removed_low"].isna().any():
        print("A share with no interval proves nothing: those rounds do not show that the load adds any stall.")
    if form == Format.table and (frame["allocations"] == 1).any():
        print(SINGLE_ALLOCATION_CAVEAT)


def _rate(key: str) -> Callable[[Row], str | None]:
    return lambda row: None if row[key] is None else f"{row[key] / GIB:.3g}"
