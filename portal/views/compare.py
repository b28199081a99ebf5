"""How much faster is one method, setting, place or run than another?"""

from typing import cast

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import loading
from choices import (
    any_or_one,
    by_numbers,
    choose,
    choose_if_several,
    filters,
    narrow,
    pick_configuration,
    pick_operation,
    pick_quiet_run,
    pick_run,
    wants_raw_samples,
)
from ckptlab.analysis.comparison import PAPER_BASELINE, By, compare
from ckptlab.analysis.groups import CONDITIONS
from ckptlab.analysis.rounds import rounds
from ckptlab.analysis.samples import transfers
from ckptlab.analysis.tuning import swept_settings
from ckptlab.charts import comparison as charts
from ckptlab.charts.estimates import is_wide
from ckptlab.charts.scaling import BANDWIDTH, DURATION, listed
from ckptlab.charts.style import method_styles
from ckptlab.charts.tables import numbers
from ckptlab.charts.wording import caveats, largest, timing_caveats
from ckptlab.results.selection import newest_runs
from downloads import show_chart
from history import load_history
from widgets import NothingToShow, halves, notice, sentence, small_print, text_table

SUBJECTS = {
    "method": "methods",
    "settings": "settings",
    "partition": "partitions",
    "scratch": "scratch folders",
    "site": "sites",
    "run": "runs",
}


def show() -> None:
    runs = loading.runs_with("transfer_rows", "timed writes or reads")
    row, page = filters(), st.container()
    with row:
        subject = choose("Compare", SUBJECTS)
    by = cast(By, "method" if subject == "settings" else subject)
    with row:
        table, baseline = _chosen(runs, subject)
        rows = pick_configuration(table) if by == "method" else narrow(table, "Configuration", CONDITIONS)
        rows, timing = pick_operation(_tuned(rows) if subject == "settings" else rows)
        baseline = baseline or _pick_baseline(rows, by)
        samples = _labelled(rounds(rows, timing), by, baseline) if wants_raw_samples() else None
    if baseline not in set(rows[by]):
        raise NothingToShow("The baseline run has no measurement of this configuration and operation.")
    compared = _labelled(compare(rows, by, baseline, timing), by, baseline)
    compared = compared.sort_values(
        ["ranks", "bytes", "point", "method", "label"], ascending=[False, False, True, True, True]
    )
    name = "the baseline run" if by == "run" else baseline
    styles = method_styles(table["method"].unique())

    with page:
        if subject == "settings":
            _show_tuning(compared, name, row)
        else:
            against = name if by == "method" else f"{'in' if by == 'run' else 'on'} {name}"
            sentence(charts.headline(compared, against, seeks_best=by == "method"))
            notice(caveats(compared))
        notice(timing_caveats(timing))
        left, right = halves(is_wide(compared["label"]))
        with left:
            show_chart("speed-up", charts.speedups(compared, styles, name), compared)
        with right:
            quantity = BANDWIDTH if compared["bandwidth_bytes_per_s"].notna().any() else DURATION
            show_chart("values", listed(compared, styles, quantity, samples), compared if samples is None else samples)
        pairing = (
            "paired by round where they share rounds"
            if by == "method"
            else "of the same method and configuration, from separate rounds"
        )
        small_print(f"Ratios of times, {pairing}. Each has its own 95 % interval: of many, one in twenty misses.")
        quantities = {"Speed-up (x)": charts.SPEEDUP, "Duration (s)": DURATION, "Bandwidth (GiB/s)": BANDWIDTH}
        text_table(numbers(compared, quantities))


def _chosen(runs: pd.DataFrame, subject: str) -> tuple[pd.DataFrame, str | None]:
    """The measurements, and the baseline if choosing them has settled it."""
    baseline = None
    if subject != "site":
        runs = any_or_one(runs, "site")
    if subject in ("method", "settings"):
        chosen = pick_quiet_run(any_or_one(runs, "study"))
    elif subject == "run":
        run = pick_run(any_or_one(runs, "study"))
        if (others := runs[runs["run"] != run["run"].iloc[0]]).empty:
            raise NothingToShow("There is only one run here, so none to compare it with.")
        other = pick_run(others, "Baseline run", _run_before(run, others))
        chosen, baseline = pd.concat([run, other]), other["run"].iloc[0]
    else:
        together = ["study"] if subject == "site" else ["study", "site"]
        several = runs[runs.groupby(together)[subject].transform("nunique") > 1]
        if several.empty:
            raise NothingToShow(f"No study here has run on two {SUBJECTS[subject]}, so there are none to compare.")
        study = choose("Study", several.sort_values("time", ascending=False)["study"].unique())
        chosen = newest_runs(several[several["study"] == study])
    measurements = loading.measurements(chosen) if subject == "run" else load_history(chosen)
    table = transfers(measurements).fillna({"partition": "unnamed", "scratch": "unnamed"})
    return table[table["metric"].isna()], baseline


def _run_before(run: pd.DataFrame, others: pd.DataFrame) -> str:
    this = run.iloc[0]
    likeness = others.assign(
        study=others["study"] == this["study"],
        site=others["site"] == this["site"],
        earlier=others["time"] <= this["time"],
    )
    return str(likeness.sort_values(["study", "site", "earlier", "time"])["run"].iloc[-1])


def _tuned(rows: pd.DataFrame) -> pd.DataFrame:
    variants = rows.groupby("base_method")["settings"].nunique().sort_values(ascending=False)
    if (tuned := variants[variants > 1]).empty:
        example = loading.command("run quickstart --set methods=direct --set 'settings.queue_depth=[1, 4, 16]'")
        raise NothingToShow(
            "This run has no method with several settings. Choose another, or run a sweep such as:", example
        )
    return rows[rows["base_method"] == choose("Method", tuned.index)]


def _pick_baseline(rows: pd.DataFrame, by: By) -> str:
    worked = sorted(rows.loc[rows["status"] == "ok", by].unique(), key=by_numbers)
    if not worked:
        notice(caveats(compare(rows)))
        raise NothingToShow("No measurement here gave a time.")
    return choose("Baseline", worked, PAPER_BASELINE)


def _labelled(rows: pd.DataFrame, by: By, baseline: str) -> pd.DataFrame:
    """With `label`: the method, and whatever else tells the rows of a point apart."""
    if by == "method":
        return rows.assign(label=rows["method"])
    sides = rows.assign(run=(rows["run"] == baseline).map({True: "the baseline", False: "this run"}))
    label = rows["method"] + (" in " if by == "run" else " on ") + sides[by]
    for column in ("site", "partition", "scratch"):
        if rows[column].groupby(sides[by]).nunique().max() > 1:
            label += ", " + rows[column]
    return rows.assign(label=label)


def _show_tuning(compared: pd.DataFrame, baseline: str, row: DeltaGenerator) -> None:
    swept = swept_settings(compared["settings"])
    if len(swept.columns) > 1:
        with row:
            point = choose_if_several("Point", compared["point"], largest(compared)["point"].iloc[0])
        compared = compared[compared["point"] == point]
    sentence(charts.headline(compared, baseline))
    notice(caveats(compared))
    if not swept.columns.empty:
        with row:
            across = choose_if_several("Columns", swept.columns)
        show_chart("tuning", charts.tuning(compared, swept.loc[compared.index], across, baseline), compared)
