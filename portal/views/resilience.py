"""What do checkpoints cost a running simulation, does it survive crashes, and how often should it checkpoint?"""

import pandas as pd

import loading
from choices import any_or_one, filters, narrow, pick_run, wants_raw_samples
from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.resilience import modes, recoveries
from ckptlab.analysis.stalls import labelled, stall_ratios
from ckptlab.analysis.summary import summarise
from ckptlab.charts import resilience as charts
from ckptlab.charts.estimates import is_wide
from ckptlab.charts.style import method_styles
from ckptlab.charts.tables import numbers
from ckptlab.charts.wording import caveats, place_of
from downloads import show_chart
from views import interval
from widgets import NothingToShow, halves, notice, section, sentence, small_print, text_table

_ORDER = {"none": 0, "blocking": 1, "async": 2, "staged": 3}


def show() -> None:
    with section():
        _show_modes()
    with section("Crash trials"):
        _show_crashes()
    with section("How often to checkpoint"):
        interval.show()


def _show_modes() -> None:
    runs = loading.runs_with("loop_rows", "time loops", "async-restart")
    with filters():
        runs = any_or_one(runs, "site")
        quiet = runs[runs["interference_rows"] == 0]
        run = loading.measurements(pick_run(quiet if len(quiet) else runs))
        rows = narrow(narrow(run, "Place", [*PLACE, "origin", "options"]), "Point", ["point"])
        raw = wants_raw_samples()
    if (costs := modes(rows)).empty:
        raise NothingToShow("This run timed no undisturbed loop here.")
    costs = labelled(costs).sort_values("mode", key=lambda mode: mode.map(_ORDER), kind="stable")
    timings = rows[rows["metric"].isna() & rows["condition"].isna()]
    sentence(charts.stall_headline(stall_ratios(rows)))
    notice(caveats(summarise(timings)))

    styles = method_styles(run["method"].unique())
    left, right = halves(is_wide(costs["label"]))
    with left:
        writes = _rounds(timings, "write") if raw else None
        show_chart("stall", charts.stalls(costs, styles, writes), costs if writes is None else writes)
    with right:
        loops = _rounds(timings, "simulation") if raw else None
        show_chart("loop", charts.loops(costs, styles, loops), costs if loops is None else loops)
    small_print(
        f"{place_of(rows)} Geometric means with 95 % intervals. A stall is how long the computation stands still for "
        "one checkpoint before the last; the pale bar ends when that is flushed. Lost is against no checkpoints."
    )
    text_table(numbers(costs, charts.QUANTITIES).drop(columns="Point"))


def _rounds(timings: pd.DataFrame, operation: str) -> pd.DataFrame:
    rows = labelled(timings[(timings["operation"] == operation) & (timings["status"] == "ok")])
    rows = rows[["run", "point", "method", "mode", "label", "round", "seconds", "stall_seconds"]]
    return rows.assign(loop_seconds=rows["seconds"]) if operation == "simulation" else rows


def _show_crashes() -> None:
    runs = loading.runs_with("recovery_rows", "crash trials", "crash-recovery")
    with filters():
        run = loading.measurements(pick_run(runs, "Crash run"))
    trials = labelled(recoveries(run))
    sentence(charts.crash_headline(trials))
    bad = trials[trials["reason"].notna()]
    notice(
        [
            f"{row['label']} after {row['condition']}: {row['reason']}"
            for _, row in bad.fillna({"condition": "a crash"}).iterrows()
        ]
    )
    show_chart("crash-trials", charts.crash_trials(trials), trials)
