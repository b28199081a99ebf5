"""The papers, and their verdicts on the results folder."""

from typing import NamedTuple

import pandas as pd
import streamlit as st

import loading
from ckptlab.analysis.claims.figures import figure_data
from ckptlab.analysis.claims.verdicts import verdicts
from ckptlab.analysis.samples import Timing
from ckptlab.errors import UserError
from ckptlab.papers.evidence import Evidence, load_evidence
from ckptlab.papers.loading import known_papers, load_paper
from ckptlab.papers.paper import Paper
from ckptlab.results.columns import COLUMNS

# No verdict needs these, and they are half of the table's memory.
_JUDGED = [
    name
    for name in COLUMNS
    if name
    not in (
        "id",
        "launch",
        "series",
        "software",
        "effective_settings",
        "path",
        "source",
        "mesh",
        "filesystem",
        "workload",
    )
]


class State(NamedTuple):
    """Changes with the results, and with the papers' files."""

    results: str
    papers: tuple[tuple[str, int], ...]


def state(results: str | None = None) -> State:
    files = tuple((name, path.stat().st_ctime_ns) for name, path in known_papers().items())
    return State(results or st.session_state["version"], files)


def papers() -> list[Paper]:
    found, problems = _papers(state().papers)
    loading.name_damage(problems)
    return found


def all_verdicts(timing: Timing = "durable") -> pd.DataFrame:
    now = state()
    loading.name_damage(_papers(now.papers)[1] + _evidence(now).problems)
    return verdicts_in(now, timing)


@st.cache_resource(max_entries=1, show_spinner=False)
def _papers(files: tuple[tuple[str, int], ...]) -> tuple[list[Paper], list[str]]:
    found: dict[str, Paper] = {}
    problems = []
    for name, _ in files:
        try:
            if found.setdefault((paper := load_paper(name)).name, paper) is not paper:
                problems.append(f"Two papers have the name '{paper.name}'. Change the key name in {name}.")
        except (UserError, OSError) as error:
            problems.append(str(error))
    return list(found.values()), problems


@st.cache_resource(max_entries=1, show_spinner=False)
def _evidence(now: State) -> Evidence:
    return load_evidence(loading.folder(), _papers(now.papers)[0], columns=_JUDGED)


@st.cache_resource(max_entries=2, show_spinner=False)
def verdicts_in(now: State, timing: Timing) -> pd.DataFrame:
    table, records, _ = _evidence(now)
    return verdicts(table, _papers(now.papers)[0], records, timing)


@st.cache_resource(max_entries=16, show_spinner=False)
def figures_in(now: State, name: str, timing: Timing, raw: bool) -> pd.DataFrame:
    table, records, _ = _evidence(now)
    paper = next(each for each in _papers(now.papers)[0] if each.name == name)
    return figure_data(table, paper, records, timing, raw=raw)
