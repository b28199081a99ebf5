"""Do a paper's results hold here?"""

from html import escape

import pandas as pd
import streamlit as st

import judging
import loading
from choices import choose, choose_if_several, filters, pick_timing, wants_raw_samples
from ckptlab.analysis.claims.verdicts import VERDICTS
from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.published import figure_of
from ckptlab.charts import claim_wording as wording
from ckptlab.charts.figures import figure_chart
from ckptlab.charts.wording import timing_caveats
from ckptlab.papers.paper import Figure, Paper
from ckptlab.results.plain_rows import Row, records
from ckptlab.units import counted
from downloads import show_chart
from widgets import heading, link, notice, sentence, small_print, text_table, verbatim

_WORDS = {verdict: verdict.replace("_", " ") for verdict in VERDICTS}


def show() -> None:
    papers = {paper.name: paper for paper in judging.papers()}
    with st.spinner("Weighing the claims"):
        most_run = _most_measured(judging.all_verdicts(), "paper")
    row = filters()
    with row:
        paper = papers[choose("Paper", list(papers), most_run)]
        timing, raw = pick_timing(), wants_raw_samples()
        verdicts = judging.all_verdicts(timing).loc[lambda rows: rows["paper"] == paper.name]
        places = verdicts[PLACE].fillna("").agg(", ".join, axis="columns")
        verdicts = verdicts[places == choose_if_several("Place", places)]
        studies = verdicts["study"].dropna().unique()
        study = choose("Study", studies, _most_measured(verdicts, "study")) if len(studies) else None
    rows = records(verdicts)

    where = f"On {rows[0]['site']}" if rows[0]["site"] else "With no run yet"
    sentence(f"{where}, of the {counted(len(rows), 'claim')} of {paper.name}: {tally(verdicts)}.")
    small_print(f"{paper.citation}.")
    notice(timing_caveats(timing))
    if not rows[0]["site"]:
        verbatim(loading.command(f"reproduce {paper.name}"))
    data = judging.figures_in(judging.state(), paper.name, timing, raw)
    here = (data[PLACE].fillna("") == verdicts[PLACE].fillna("").iloc[0]).all(axis="columns")
    _show_study(paper, study, rows, data[here | (data["origin"] == "published")])

    heading("All claims")
    table = {
        "Claim": verdicts["claim"],
        "Verdict": verdicts["verdict"].map(_WORDS),
        "The paper says": verdicts["says"] + (" " + verdicts["detail"]).where(verdicts["study"].isna(), ""),
        "Measured": [wording.measured(each) for each in rows],
        "Published": [wording.expected(each) for each in rows],
        "So far": verdicts["so_far"],
    }
    chosen = {key: value for key, value in st.session_state["choices"].items() if key != "token"}
    text_table(
        pd.DataFrame(table),
        {"Claim": [link("papers", **chosen | {"study": each["study"] or study or ""}) for each in rows]},
    )
    small_print(
        "A verdict's interval is 97.5 % or wider, to allow for a claim's other comparisons and for earlier runs. "
        "A trend so far, like a figure, has a 95 % interval, and neither confirms nor refutes."
    )
    heading("The paper's machine")
    for text in (paper.machine, *paper.inconsistencies):
        small_print(text)


def _most_measured(verdicts: pd.DataFrame, column: str) -> str:
    """Or of equals, the one with the most claims."""
    counts = verdicts.groupby(column)["measured"].agg(["count", "size"])
    return str(counts.sort_values(["count", "size"]).index[-1])


def tally(verdicts: pd.DataFrame) -> str:
    counts = verdicts["verdict"].value_counts()
    words = _WORDS | ({"holds": "hold"} if counts.get("holds", 0) > 1 else {})
    return ", ".join(f"{counts[verdict]} {words[verdict]}" for verdict in VERDICTS if verdict in counts)


def _show_study(paper: Paper, study: str | None, rows: list[dict[str, object]], data: pd.DataFrame) -> None:
    claims = {claim.name: claim for claim in paper.claims}
    beside: dict[Figure | None, list[Row]] = {}
    for row in rows:
        if row["study"] == study:
            beside.setdefault(figure_of(claims[str(row["claim"])], paper), []).append(row)
    figures = [each for each in paper.figures if paper.designs[each.study].name == study]
    # Those that have something to show come first, and of those the ones that a claim is about.
    drawn = set(data["figure"])
    for figure in sorted(figures, key=lambda each: (each.name not in drawn, each not in beside)):
        if figure.name not in drawn and figure not in beside:
            continue
        heading(f"{figure.title} ({figure.where})")
        values = data[data["figure"] == figure.name]
        left, right = st.columns([2, 5] if values["origin"].nunique() > 1 else 2, gap="small")
        with left:
            _show_claims(beside.get(figure, []))
        with right:
            if values.empty:
                small_print("Nothing is measured for this figure yet, and the paper's text gives no value of it.")
            else:
                show_chart(figure.name, figure_chart(values, figure), values)
    if None in beside:
        heading("With no figure")
        _show_claims(beside[None])


def _show_claims(rows: list[Row]) -> None:
    for row in rows:
        said = " ".join(filter(None, [wording.finding(row), row["detail"], row["note"]]))
        command = (
            f"<code>{escape(loading.command(row['command'].removeprefix('ckptlab ')))}</code>" if row["command"] else ""
        )
        badge = f'<b class="verdict {row["verdict"]}">{_WORDS[row["verdict"]]}</b>'
        opened = " open" if len(rows) == 1 else ""
        trend = f" <i>So far: {row['so_far']}.</i>" if row["so_far"] else ""
        summary = f"<summary>{badge} {escape(row['says'])}{trend}</summary>"
        st.html(f'<details class="claim"{opened}>{summary}{escape(said)} {command}</details>')
