"""What do many steps, files and writers cost?"""

import pandas as pd
import streamlit as st

import loading
from choices import any_or_one, filters, narrow, newest_of_study, pick_run, wants_raw_samples
from ckptlab.analysis.advice import advise
from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.metadata import metadata_costs
from ckptlab.analysis.rounds import rounds
from ckptlab.analysis.streams import file_counts, step_curves
from ckptlab.analysis.summary import summarise
from ckptlab.charts import metadata as charts
from ckptlab.charts.estimates import is_wide
from ckptlab.charts.scaling import BANDWIDTH, SPREAD, listed
from ckptlab.charts.style import method_styles
from ckptlab.charts.tables import numbers
from ckptlab.charts.wording import caveats, headline, largest, place_of
from downloads import show_chart
from widgets import NothingToShow, halves, notice, section, sentence, small_print, text_table

MOST_STEPS = 50
MOST_DOTS = 5000
_SURROUNDINGS = [*PLACE, "origin", "options", "mode", "role", "condition"]


def show() -> None:
    index = loading.index()
    runs = loading.or_advice(index[index["workload"] == "gtc"], "runs of the workload gtc", "gtc-metadata")
    row = filters()
    with row:
        runs = any_or_one(runs, "site")
    costs = pd.DataFrame()
    with section():
        with row:
            chosen = pick_run(runs, default=newest_of_study(runs, "gtc-metadata"))
            writes, steps = _writes(chosen, "Place"), loading.details(chosen, "step_times")
            longest = writes["id"].isin(steps.loc[steps["step"] == steps["step"].max(), "id"])
            stream = narrow(writes, "Stream", ["stream"], longest)
            case = narrow(stream, "Point", ["point"], longest)
            raw = wants_raw_samples()
        costs = metadata_costs(stream)
        sentence(charts.growth_headline(costs[costs["point"].isin(case["point"])]))
        _show_steps(writes, case, steps, raw)
    with section("Files"):
        _show_files(runs)
    with section("Writers per node"):
        _show_writers(runs)
    if not costs.empty:
        with section("Metadata at each point"):
            small_print("The time is ADIOS2's own figure: compare it within an engine only.")
            text_table(numbers(costs, charts.QUANTITIES).assign(Point=costs["point"]))


def _writes(chosen: pd.DataFrame, label: str) -> pd.DataFrame:
    rows = loading.measurements(chosen)
    if (writes := rows[rows["operation"] == "write"]).empty:
        raise NothingToShow("This run timed no write.")
    return narrow(writes, label, _SURROUNDINGS)


def _show_steps(writes: pd.DataFrame, case: pd.DataFrame, steps: pd.DataFrame, raw: bool) -> None:
    notice(caveats(summarise(case)))
    if (curves := step_curves(case, steps, MOST_STEPS)).empty:
        small_print("No step was timed here.")
    else:
        samples = steps.merge(case[["id", "method", "round"]], on="id") if raw else None
        dots = None if samples is None else samples.sample(min(len(samples), MOST_DOTS), random_state=0)
        chart = charts.steps(curves, method_styles(writes["method"].unique()), dots)
        show_chart("steps", chart, curves if samples is None else samples)
        small_print(
            f"{place_of(case)} The median over rounds, and over neighbouring steps where there are more than "
            f"{MOST_STEPS}."
        )


def _show_files(runs: pd.DataFrame) -> None:
    with filters():
        writes = _writes(pick_run(runs, "Files run", newest_of_study(runs, "gtc-files")), "Files place")
    if (counts := file_counts(summarise(writes))).empty:
        raise NothingToShow("No method of this run wrote all of its streams.")
    sentence(charts.files_headline(largest(counts)))
    show_chart("files", charts.files(counts, method_styles(writes["method"].unique())), counts)


def _show_writers(runs: pd.DataFrame) -> None:
    with filters():
        writes = _writes(pick_run(runs, "Writers run", newest_of_study(runs, "gtc-writers")), "Writers place")
        swept = writes[writes["settings"].str.contains('"writers_per_node"', regex=False)]
        if not swept.empty:
            case = narrow(swept, "Writers case", ["stream", "point"])
    if swept.empty:
        raise NothingToShow(
            "This run sets no writers_per_node. Choose another, or run:", loading.command("run gtc-writers")
        )
    summary = summarise(case).sort_values("files")
    styles = method_styles(writes["method"].unique())
    samples = rounds(case) if st.query_params.get("raw_samples") == "on" else None
    sentence(headline(advise(case)))
    notice(caveats(summary))
    left, right = halves(is_wide(summary["method"]))
    with left:
        show_chart("writers", listed(summary, styles, BANDWIDTH, samples), summary if samples is None else samples)
    with right:
        show_chart("writers-spread", listed(summary, styles, SPREAD), summary)
