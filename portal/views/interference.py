"""What does a neighbour's I/O do to a checkpoint?"""

import pandas as pd

import loading
from choices import any_or_one, choose_if_several, filters, narrow, pick_run, pick_timing, wants_raw_samples
from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.interference import harm, rankings, slowdowns
from ckptlab.analysis.rounds import rounds
from ckptlab.analysis.schedules import schedules
from ckptlab.charts import interference as charts
from ckptlab.charts.durability import list_durability_caveats
from ckptlab.charts.interference_details import schedule_numbers, schedule_sentence, slowdown_numbers, with_rounds
from ckptlab.charts.interference_wording import harm_sentence, interference_caveats, ranking_sentences
from ckptlab.charts.wording import place_of, timing_caveats
from downloads import show_chart
from widgets import NothingToShow, halves, notice, section, sentence, small_print, text_table


def show() -> None:
    runs = loading.runs_with("interference_rows", "interference runs", "interference")
    loops = runs["run"].isin(runs.loc[runs["loop_rows"] > 0, "run"])
    with section():
        _show_slowdowns(runs if loops.all() else runs[~loops])
    if loops.any():
        with section("An adaptive schedule"):
            _show_schedules(runs[loops])


def _show_slowdowns(runs: pd.DataFrame) -> None:
    row = filters()
    with row:
        run = loading.measurements(pick_run(any_or_one(runs, "site")))
        rows = narrow(run, "Place", [*PLACE, "origin", "options"])
        if (loaded := rows[(rows["role"] == "checkpoint") & rows["load"].notna()]).empty:
            raise NothingToShow("No checkpoint of this run has met its load yet.")
        case = narrow(narrow(loaded, "Point", ["point"]), "Configuration", ["stream", "mode"]).iloc[0]
        timing = pick_timing()
    # A load that runs alone has neither a stream nor a mode.
    for key in ("point", "stream", "mode"):
        rows = rows[rows[key].isna() | (rows[key] == case[key])]
    found = slowdowns(rows, timing)
    with row:
        method = choose_if_several("Method", found["method"])
        samples = rounds(rows[rows["method"] == method], timing) if wants_raw_samples() else None

    sentence(harm_sentence(harm(rows, timing)))
    notice(interference_caveats(found) + timing_caveats(timing) + list_durability_caveats(rows["filesystem"].dropna()))
    own = found[found["method"] == method]
    left, right = halves(wide=found["load"].nunique() > 3 or found["method"].nunique() > 4, shares=(2, 3))
    with left:
        small_print(f"{method} and each load, side by side")
        chart = charts.stacked(own) if samples is None else with_rounds(charts.stacked(own), samples)
        show_chart("bandwidths", chart, own if samples is None else samples)
    with right:
        small_print("How many times as long a checkpoint takes as alone")
        show_chart("slowdowns", charts.matrix(found), found)
        for text in ranking_sentences(rankings(rows, timing)):
            small_print(text)
    small_print(
        f"At {case['point']}. {place_of(rows)} Geometric means with 95 % intervals; ratios are paired by round."
    )
    text_table(slowdown_numbers(found))


def _show_schedules(runs: pd.DataFrame) -> None:
    with filters():
        found = schedules(loading.measurements(pick_run(runs, "Schedule run")))
    if found.empty:
        raise NothingToShow("This run sets no adaptive schedule beside a fixed one.", loading.command("run adaptive"))
    sentence(schedule_sentence(found))
    text_table(schedule_numbers(found))
