"""Where do things stand?"""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import judging
import loading
from choices import any_or_one, filters, wants_raw_samples
from ckptlab.analysis.advice import advise
from ckptlab.analysis.change_points import LASTING_RUNS
from ckptlab.analysis.history import TimeWindow, pool_runs
from ckptlab.analysis.overview import failures, main_writes, totals
from ckptlab.analysis.regressions import FINDINGS
from ckptlab.analysis.rounds import rounds
from ckptlab.analysis.summary import summarise
from ckptlab.charts import overview as charts
from ckptlab.charts.style import method_styles
from ckptlab.charts.wording import caveats, headline
from ckptlab.units import counted
from downloads import show_chart
from history import expand_imported_runs
from views import papers, regressions
from widgets import halves, heading, link, notice, section, sentence, small_print, text_table, tile

LATEST_RUNS = 10
MOST_SITES = 8
TILE_WIDTH = 236
MOST_REGRESSIONS = 5


def show() -> None:
    index = loading.runs_with()
    with filters():
        index = any_or_one(index, "site")
        raw = wants_raw_samples()
        tiles = [*(st.container(width=TILE_WIDTH) for _ in range(3)), st.container()]
    runs, sites = totals(index, "run"), totals(index, "site")
    with tiles[0]:
        measured = counted(runs["rows"].sum(), "measurement")
        tile(counted(len(runs), "run"), f"{measured} at {counted(len(sites), 'site')}", link("run"))
    with tiles[1]:
        failing = list(runs.loc[runs["failed"] > 0, "run"])
        address = link("run", run=failing[0]) if failing else link("run")
        tile(
            f"{runs['failed'].sum():,} failed",
            f"measurements in {counted(len(failing), 'run')}" if failing else "measurements",
            address,
        )
    with section():
        _show_best(index, sites, raw)
    regressions_place = st.container()
    with section("Latest runs"):
        _show_runs(index, runs.head(LATEST_RUNS))
    if runs["failed"].any():
        with section("Latest failures"):
            _show_failures(index, runs[runs["failed"] > 0].head(LATEST_RUNS))
    # These read every run, so they come last.
    tile_places = [each.empty() for each in tiles[2:]]
    for place, meaning, page in zip(
        tile_places, ("regressions", "the papers' claims"), ("regressions", "papers"), strict=True
    ):
        with place:
            tile("…", meaning, link(page))
    with regressions_place, section():
        _show_regressions(set(index["site"]), tile_places[0])
    with section():
        _show_verdicts(set(index["site"]), tile_places[1])


def _show_regressions(sites: set[str], place: DeltaGenerator) -> None:
    with place:
        history = regressions.history()
        found = history.changes[history.changes["site"].isin(sites) & history.changes["status"].isin(FINDINGS)]
        failing = (found["status"] == "failed").sum()
        long = history.series["site"].isin(sites) & (history.series["runs"] >= 2 * LASTING_RUNS)
        also = f"in {long.sum():,} series of {2 * LASTING_RUNS} or more runs"
        if failing or not long.any():
            also = f"and {failing:,} series failing" if failing else f"but no series has {2 * LASTING_RUNS} runs yet"
        tile(counted(len(found) - failing, "open regression"), also, link("regressions"))
    if len(found):
        heading("Open regressions")
        regressions.list_changes(found.head(MOST_REGRESSIONS))


def _show_verdicts(sites: set[str], place: DeltaGenerator) -> None:
    found = judging.all_verdicts()
    found = found[found["site"].isin(sites) | found["site"].isna()]
    settled = found["verdict"].isin(["holds", "contradicted"])
    with place:
        tile(f"Claims: {papers.tally(found[settled]) or 'none settled'}", papers.tally(found[~settled]), link("papers"))


def _rows_of(index: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    return loading.measurements(index[index["run"].isin(runs["run"])])


def _load_main_writes(newest: pd.DataFrame) -> pd.DataFrame:
    """The main writes of each site's newest run, or of its whole history if that run is imported."""
    table = loading.measurements(expand_imported_runs(newest))
    return pd.concat(main_writes(pool_runs(rows, TimeWindow())) for _, rows in table.groupby("site"))


def _show_best(index: pd.DataFrame, sites: pd.DataFrame, raw: bool) -> None:
    timed = index[(index["transfer_rows"] > 0) & (index["ok"] > 0)]
    # A plain checkpoint study says more about the best method than a newer one on something else.
    plain = (timed["workload"] == "gysela") & (timed[["loop_rows", "interference_rows"]].sum(axis="columns") == 0)
    newest = timed.assign(plain=plain).sort_values(["plain", "time"], ascending=False).drop_duplicates("site")
    writes = _load_main_writes(newest.head(MOST_SITES)) if len(newest) else pd.DataFrame()
    advice = advise(writes).sort_values("time", ascending=False) if len(writes) else pd.DataFrame(columns=["site"])
    if len(advice):
        sentence(f"On {advice['site'].iloc[0]}, a{headline(advice.head(1))[1:]}")
    else:
        sentence("No run here has timed a write, so there is no best method to name.")
    left, right = halves()
    if len(advice):
        summary, samples = summarise(writes), rounds(writes) if raw else None
        with left:
            chart = charts.fastest(summary, method_styles(writes["method"].unique()), samples)
            show_chart("fastest", chart, summary if samples is None else samples)
    with right:
        best = {row["site"]: charts.best_method(row) for _, row in advice.iterrows()}
        shown = {
            "Site": sites["site"],
            "Runs": sites["runs"],
            "Latest": sites["time"].dt.strftime("%Y-%m-%d"),
            "Best method": sites["site"].map(best),
        }
        text_table(pd.DataFrame(shown), {"Site": [link("run", site=site) for site in sites["site"]]})
        if len(advice):
            notice([f"{site}: {note}" for site, rows in summary.groupby("site") for note in caveats(rows)])
            small_print(
                "The best method writes fastest at the largest point of the site's newest run, one with no time "
                "loop or load if there is any. What ckptlab measured is timed until flushed."
            )


def _show_runs(index: pd.DataFrame, runs: pd.DataFrame) -> None:
    writes = main_writes(_rows_of(index, runs))
    best = {row["run"]: charts.best_method(row) for _, row in advise(writes).iterrows()} if len(writes) else {}
    shown = runs[["run", "site", "origin"]].assign(time=runs["time"].dt.strftime("%Y-%m-%d %H:%M"))
    shown = shown.join(runs[["ok", "failed"]]).rename(columns=str.capitalize).rename(columns={"Time": "Time (UTC)"})
    shown["Best method at the largest point"] = runs["run"].map(best)
    text_table(shown, {"Run": [link("run", run=run) for run in runs["run"]]})


def _show_failures(index: pd.DataFrame, runs: pd.DataFrame) -> None:
    failed = failures(_rows_of(index, runs), ["run", "method"]).drop(columns="launch").iloc[::-1].head(2 * LATEST_RUNS)
    text_table(failed.rename(columns=str.capitalize), {"Run": [link("run", run=run) for run in failed["run"]]})
