"""Has I/O got slower, since when, and what changed then?"""

from typing import NamedTuple

import pandas as pd
import streamlit as st

import loading
from choices import any_or_one, choose, filters, wants_raw_samples
from ckptlab.analysis.change_points import LASTING_RUNS
from ckptlab.analysis.observations import single_rounds
from ckptlab.analysis.regressions import NEEDED, STATUSES, changes, observations
from ckptlab.charts import regressions as charts
from ckptlab.results.acceptances import load_acceptances
from ckptlab.results.index import load_columns
from ckptlab.units import counted
from downloads import show_chart
from widgets import heading, link, notice, sentence, small_print, text_table

MOST_CHANGES = 100
_DOWNLOADED = ["series", "run", "time", "quantity", "value", "mean", "unit", "rounds", "failed", "software"]


class History(NamedTuple):
    observed: pd.DataFrame
    # Each with its `label`. The series with the most urgent change come first, and then the longest.
    series: pd.DataFrame
    changes: pd.DataFrame
    problems: list[str]


def show() -> None:
    loading.runs_with(study="regression")
    with st.spinner("Reading every run"):
        observed, series, found, _ = history()
    loading.or_advice(series, "series with a time", "regression")
    with filters():
        series = any_or_one(any_or_one(series, "site"), "study")
        found = found[found["series"].isin(series["series"])]
        chosen = choose("Series", dict(zip(series["series"], series["text"], strict=True)), widest=760)
        raw = wants_raw_samples()
    rounds = _all_rounds(st.session_state["version"]).loc[lambda rows: rows["series"] == chosen] if raw else None
    runs, own = observed[observed["series"] == chosen], found[found["series"] == chosen]

    sentence(charts.change_sentence(_by_weight(own).iloc[0]) if len(own) else _no_change(runs))
    small_print(f"{series.loc[series['series'] == chosen, 'label'].iloc[0]}. {_tally(found, series)}")
    origins = runs["origin"].dropna().unique()
    notice([f"These values are {origin}, not measured by ckptlab." for origin in origins if origin != "measured"])
    chart = charts.history(runs, own, rounds).properties(height=380)
    long = runs["time"].max() - runs["time"].min() > pd.Timedelta(days=8)
    chart = chart.configure_axisTemporal(format="%Y-%m-%d" if long else "%m-%d %H:%M", tickCount=8)
    kind = runs.iloc[-1]
    data = runs[_DOWNLOADED] if rounds is None else rounds.assign(quantity=kind["quantity"], unit=kind["unit"])
    show_chart("history", chart, data.astype(dict.fromkeys(data.select_dtypes("category"), "str")))
    small_print(
        f"A {'grey ' * raw}dot is the median of a run's rounds, and a cross marks a run with failed ones. "
        + "A diamond is the mean of a run's rounds. " * ("mean" in set(own["statistic"]))
        + "A level is the median of its runs. The shade around a change spans the times that it could have."
    )
    if len(found):
        heading("Changes")
        list_changes(found.head(MOST_CHANGES))
        shown = f"These are the first {MOST_CHANGES} of {len(found):,}. " if len(found) > MOST_CHANGES else ""
        small_print(f"{shown}To accept one: " + loading.command('regress --accept ID --note "why"'))


def list_changes(found: pd.DataFrame) -> None:
    rows = found.to_dict("records")
    table = {
        "Id": found["id"],
        "Status": found["status"],
        "Series": found["label"],
        "Since": found["time"].dt.strftime("%Y-%m-%d"),
        "Change [95 %]": [charts.size_text(row) for row in rows],
        "Levels": [charts.levels_text(row) for row in rows],
        "What changed": found["what_changed"].replace("", "nothing recorded"),
        "Reason": found["reason"],
        "Remarks": [charts.format_remarks(row) or None for row in rows],
        "Note": found["note"],
    }
    text_table(pd.DataFrame(table), {"Series": [link("regressions", series=each) for each in found["series"]]})


def _by_weight(found: pd.DataFrame) -> pd.DataFrame:
    """The most urgent status first, and within it the largest change."""
    weights = found.assign(urgency=found["status"].map(STATUSES.index), size=-found["relative_change"].abs())
    return found.loc[weights.sort_values(["urgency", "size"], kind="stable").index]


def _no_change(runs: pd.DataFrame) -> str:
    if (count := runs["value"].count()) < 2 * LASTING_RUNS:
        return (
            f"This series has a value from {counted(count, 'run')}. A lasting change takes {2 * LASTING_RUNS} to show."
        )
    return f"No lasting change shows in this series' {counted(count, 'run')}."


def _tally(found: pd.DataFrame, series: pd.DataFrame) -> str:
    counts = found["status"].value_counts(sort=False)
    changed = ", ".join(f"{count:,} {status}" for status, count in counts.items()) or "no change"
    return f"In {'this one' if len(series) == 1 else f'all {len(series):,}'} series: {changed}."


@st.cache_resource(max_entries=1, show_spinner="Reading every round")
def _all_rounds(version: str) -> pd.DataFrame:
    return single_rounds(load_columns(loading.folder(), NEEDED).table)


def history() -> History:
    found = whole_history(st.session_state["version"])
    loading.name_damage(found.problems)
    return found


@st.cache_resource(max_entries=1, show_spinner=False)
def whole_history(version: str) -> History:
    table, unreadable = load_columns(loading.folder(), NEEDED)
    acceptances, damaged = load_acceptances(loading.folder())
    observed = observations(table)
    found = changes(observed, acceptances).fillna({"site": "unnamed"})
    labels = charts.series_labels(observed)

    series = (
        observed.drop_duplicates("series", keep="last")[["series", "site", "study"]].astype("str").fillna("unnamed")
    )
    urgent = _by_weight(found).drop_duplicates("series").reset_index(drop=True).reset_index().set_index("series")
    series = series.join(urgent[["index", "status"]], on="series").assign(
        label=series["series"].map(labels),
        runs=series["series"].map(observed["series"].value_counts()),
        is_write=(observed["operation"] == "write") & observed["metric"].isna(),
    )
    series["text"] = (series["status"] + ": ").fillna("") + series["label"]
    series = series.sort_values(["index", "runs", "is_write", "label"], ascending=[True, False, False, True])
    return History(observed, series, found.assign(label=found["series"].map(labels)), unreadable + damaged)
