"""The results folder that the portal was started on. What is read is shared by all visitors, until it changes."""

import os
import shlex
from pathlib import Path

import pandas as pd
import streamlit as st

from ckptlab.analysis.samples import point_labels
from ckptlab.cli.options import DEFAULT_RESULTS
from ckptlab.cli.portal import RESULTS_VARIABLE, example_results
from ckptlab.results import acceptances
from ckptlab.results.index import KEYS, load_index, load_indexed
from ckptlab.results.run_folder import run_folders
from ckptlab.results.simulations import simulations_version
from ckptlab.results.table import Detail, LoadedTable, load_details, results_version
from ckptlab.storage import digest
from widgets import NothingToShow, notice

# Another tool's rows may lack these, and a filter needs a name to offer.
_NAMED = dict.fromkeys(["run", "site", "study", "method", "operation"], "unnamed")
# Two pages of the same few runs are common. Many large imports at once would fill the memory.
_KEPT = 12


def folder() -> Path:
    return Path(os.environ[RESULTS_VARIABLE])


def is_example() -> bool:
    return folder() == example_results().resolve()


def version() -> str:
    try:
        accepted = sorted(path.name for path in (folder() / acceptances.FOLDER).glob("*"))
        return digest([results_version(folder()), simulations_version(folder()), accepted])
    except OSError as error:
        return str(error)


def look(seen: str) -> None:
    """Fixes the state of the folder that this page shows, and names the damaged files."""
    st.session_state["version"] = seen
    st.session_state["problems"] = set()
    st.session_state["damage"] = st.empty()
    name_damage(whole_index(seen).problems)


def name_damage(problems: list[str]) -> None:
    if problems:
        st.session_state["problems"].update(problems)
        with st.session_state["damage"]:
            notice([f"Left out: {problem}" for problem in sorted(st.session_state["problems"])])


def command(words: str) -> str:
    """A command that puts its results where the portal shows them."""
    is_usual = is_example() or folder() == DEFAULT_RESULTS.resolve()
    return f"ckptlab {words}" + ("" if is_usual else f" --results {shlex.quote(str(folder()))}")


def index() -> pd.DataFrame:
    """`results.index`, with a name for every run, site and study."""
    return whole_index(st.session_state["version"]).table


def index_with_empty_runs() -> pd.DataFrame:
    """With a row for each run that has no measurement yet, as after a failed build. It has no time, so comes last."""
    indexed = set(index()["folder"].tolist())
    names = [run.path.name for run in run_folders(folder()) if run.path.name not in indexed and not run.is_import]
    empty = pd.DataFrame({"folder": names, "run": names, "site": "unnamed", "study": "unnamed", "rows": 0})
    return pd.concat([index(), empty], ignore_index=True) if names else index()


def runs_with(counted: str = "rows", lacking: str = "measurements", study: str = "quickstart") -> pd.DataFrame:
    """The index's rows that count something. Without any, ends the section with the study to run."""
    return or_advice(index().loc[lambda rows: rows[counted] > 0], lacking, study)


def or_advice(found: pd.DataFrame, lacking: str, study: str) -> pd.DataFrame:
    if found.empty:
        raise none_yet(lacking, f"run {study}")
    return found


def none_yet(lacking: str, words: str) -> NothingToShow:
    if is_example():
        return NothingToShow(f"The example has no {lacking}. For your own, run:", command(words))
    return NothingToShow(
        f"There are no {lacking} in {folder()} yet. Run this, and they will appear here:", command(words)
    )


def measurements(chosen: pd.DataFrame) -> pd.DataFrame:
    """The rows that these rows of the index stand for."""
    table, problems = _measurements(state_of(chosen), chosen)
    name_damage(problems)
    if table.empty:
        raise NothingToShow("None of these measurements could be read.")
    return table


def details(chosen: pd.DataFrame, detail: Detail) -> pd.DataFrame:
    return _details(state_of(chosen), list(chosen["folder"].unique()), detail)


def state_of(chosen: pd.DataFrame) -> str:
    """A key for whatever is computed from these rows of the index."""
    return digest(int(pd.util.hash_pandas_object(chosen[["folder", "stamp", *KEYS]], index=False).sum()))


def as_stored(chosen: pd.DataFrame) -> pd.DataFrame:
    return chosen.assign(**{name: chosen[f"stored {name}"] for name in ("run", "site", "study")})


# A resource is shared, where cached data would be copied for every click. Names with _ are no part of the key.
@st.cache_resource(max_entries=2, show_spinner=False)
def whole_index(seen: str) -> LoadedTable:
    rows, problems = load_index(folder())
    # A run and an import of it are one run, and the folder with the logs stands for both.
    is_import = rows["folder"].map({run.path.name: run.name for run in run_folders(folder())}) != rows["run"]
    rows = rows.loc[is_import.sort_values(kind="stable").index].drop_duplicates([*KEYS, "first_time", "time", "rows"])
    stored = rows[["run", "site", "study"]].add_prefix("stored ")
    return LoadedTable(rows.fillna(_NAMED).join(stored), problems)


@st.cache_resource(max_entries=_KEPT, show_spinner=False)
def _measurements(state: str, _chosen: pd.DataFrame) -> LoadedTable:
    table, problems = load_indexed(folder(), as_stored(_chosen))
    return LoadedTable(table.fillna(_NAMED).assign(point=point_labels(table)), problems)


@st.cache_resource(max_entries=2, show_spinner=False)
def _details(state: str, folders: list[str], detail: Detail) -> pd.DataFrame:
    return load_details(folder(), folders, detail)
