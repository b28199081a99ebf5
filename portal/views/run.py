"""What exactly was run, where, and what went wrong?"""

from typing import Any

import pandas as pd
import yaml

import loading
from choices import any_or_one, choose, filters, narrow, pick_run, wants_raw_samples
from ckptlab.analysis.groups import CONDITIONS, PLACE
from ckptlab.analysis.overview import failures
from ckptlab.analysis.stragglers import rank_summary, slowest_of_each
from ckptlab.charts import ranks as charts
from ckptlab.charts.style import method_styles
from ckptlab.charts.tables import single_measurements
from ckptlab.results.provenance import log_end, log_names, provenance, without_defaults
from ckptlab.results.run_folder import RunFolder
from ckptlab.results.table import load_runs
from ckptlab.units import counted
from downloads import show_chart
from widgets import facts, halves, notice, section, sentence, small_print, text_table, verbatim

MOST_RANKS = 500
MOST_DOTS = 5000


def show() -> None:
    runs = loading.or_advice(loading.index_with_empty_runs(), "runs", "quickstart")
    with filters():
        chosen = pick_run(any_or_one(any_or_one(runs, "site"), "study"))
    folder = RunFolder(loading.folder() / chosen["folder"].iloc[0])
    rows = loading.measurements(chosen) if chosen["rows"].sum() else load_runs([]).table
    sentence(_state(chosen, folder))
    has_ranks = False
    if not rows.empty:
        with section():
            times = loading.details(chosen, "rank_times")
            if has_ranks := bool(rows["id"].isin(times["id"].unique()).any()):
                _show_ranks(rows, times)
    with section("Failures and logs"):
        _show_failures(rows, folder)
    left, right = halves()
    with left, section("Provenance"):
        facts(provenance(folder, rows))
    with right, section("The study as run"):
        _show_study(folder)
    if not (rows.empty or has_ranks):
        with section("Measurements"):
            small_print("This run holds no times per rank.")
            text_table(single_measurements(rows))


def _state(chosen: pd.DataFrame, folder: RunFolder) -> str:
    counts = chosen[["rows", "ok", "failed", "unavailable"]].sum().astype("int64")
    if not counts["rows"]:
        return "This run has no measurements yet. Its logs are below."
    text = f"{chosen['study'].iloc[0]} on {chosen['site'].iloc[0]}: "
    text += f"{counts['ok']:,} of {counted(counts['rows'], 'measurement')} ok"
    text += "".join(f", {counts[status]:,} {status}" for status in ("failed", "unavailable") if counts[status])
    if not folder.table_file.exists():
        text += f". It is unfinished, after {counted(len(folder.record_files()), 'launch')}"
    return f"{text}."


def _show_ranks(run: pd.DataFrame, times: pd.DataFrame) -> None:
    timed = run[run["id"].isin(times["id"].unique())]
    with filters():
        rows = narrow(narrow(timed, "Place", PLACE), "Point", ["point"])
        rows = narrow(narrow(rows, "Configuration", CONDITIONS), "Method", ["method"])
        rows = narrow(rows, "Operation", ["operation"])
        raw = wants_raw_samples()
    times = times[times["id"].isin(rows["id"])]
    ranks = rank_summary(times)
    sentence(charts.straggler_headline(ranks))
    dots = times.sample(min(len(times), MOST_DOTS), random_state=0) if raw else None
    style = method_styles(run["method"].unique())[rows["method"].iloc[0]]
    show_chart("ranks", charts.rank_times(slowest_of_each(ranks, MOST_RANKS), style, dots), times if raw else ranks)
    small_print(
        "Geometric means over rounds. A write is done when it is flushed, which the ranks reach together, so a lag is "
        f"taken at close. Its interval is widened for the number of ranks. Past {MOST_RANKS:,} ranks, each mark is "
        "the slowest of its neighbours."
    )


def _show_failures(rows: pd.DataFrame, folder: RunFolder) -> None:
    failed = failures(rows, ["point", "method"])
    logs = "launch-" + failed["launch"].str.replace(".*/", "", regex=True) + ".log"
    names = log_names(folder)
    if failed.empty:
        small_print("No measurement failed.")
    else:
        text_table(
            failed.drop(columns="launch").assign(log=logs.where(logs.isin(names))).rename(columns=str.capitalize)
        )
    absent = rows[rows["status"] == "unavailable"].drop_duplicates(["method", "reason"])
    notice([f"{method} was unavailable: {reason}" for method, reason in absent[["method", "reason"]].to_numpy()])
    if not names:
        small_print("This run's folder holds no logs.")
        return
    first = next((name for name in logs if name in names), "" if len(rows) else names[0])
    with filters():
        name = choose("Log", {"": "none"} | {name: name for name in names}, first)
    if name:
        verbatim(log_end(folder, name))


def _show_study(folder: RunFolder) -> None:
    plan: dict[str, Any] = folder.description().get("plan", {}) if folder.description_file.exists() else {}
    if "study" not in plan:
        small_print("These rows come with no study.")
        return
    notice([f"Fitted to the site: {change}" for change in plan.get("changes", [])])
    verbatim(
        yaml.safe_dump(
            without_defaults(plan["study"]), sort_keys=False, default_flow_style=None, allow_unicode=True, width=1000
        )
    )
