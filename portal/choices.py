"""The filters. The address holds each under its label, and is the only place that does."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st

from ckptlab.analysis.groups import CONDITIONS, PLACE, group_numbers
from ckptlab.analysis.samples import Timing
from widgets import notice

ALL = "all"
# A longer list is slow to send. The other filters, or a link, reach the rest.
MOST_OPTIONS = 2500
TIMINGS = {"durable": "flushed", "close": "close only"}
_LETTER_WIDTH = 7


@contextmanager
def address_of_choices(token: str) -> Iterator[None]:
    """Afterwards the address names the choices that were made inside, also by default, and no other."""
    st.session_state["choices"] = made = {"token": token}
    yield
    if st.query_params.to_dict() != made:
        st.query_params.from_dict(made)
    st.session_state["last choices"] = made


def parameter_of(label: str) -> str:
    return label.lower().replace(" ", "_")


def _bound(label: str, value: object, unsaid: object, as_text: Callable[[Any], str] = str) -> dict[str, Any]:
    """A widget's arguments that tie it to the address. That leaves out `unsaid`, a default that no new run changes."""
    parameter = parameter_of(label)
    st.session_state[key := f"choice {parameter}"] = value
    if value != unsaid:
        st.session_state["choices"][parameter] = as_text(value)
    return {"key": key, "on_change": lambda: st.query_params.update({parameter: as_text(st.session_state[key])})}


def choose(
    label: str, options: Mapping[str, str] | Iterable[str], default: str | None = None, widest: int = 380
) -> str:
    """One of the options, by default the first. A mapping gives the text for each."""
    texts = dict(options) if isinstance(options, Mapping) else {option: option for option in options}
    parameter = parameter_of(label)
    linked = st.query_params.get(parameter)
    # What another filter has just ruled out is no fault of the link.
    if linked not in (None, st.session_state.get("last choices", {}).get(parameter)) and linked not in texts:
        notice([f"The link's {label.lower()} '{linked}' is not in these results."])
    chosen = next(option for option in (linked, default, *texts) if option is not None and option in texts)
    offered = list(dict.fromkeys([*list(texts)[:MOST_OPTIONS], chosen]))
    width = min(widest, 64 + _LETTER_WIDTH * max(len(label) - 4, *(len(texts[option]) for option in offered)))
    st.selectbox(
        label, offered, format_func=texts.__getitem__, width=width, **_bound(label, chosen, None if default else "")
    )
    return chosen


def choose_if_several(label: str, options: Iterable[str], default: str | None = None) -> str:
    first, *others = dict.fromkeys(options)
    return choose(label, [first, *others], default) if others else first


def wants_raw_samples() -> bool:
    """Puts the switch beside the menu. Ask once a page."""
    is_on = st.query_params.get("raw_samples") == "on"
    with st.session_state["menu"]:
        st.space("stretch")
        return st.toggle("Raw samples", **_bound("Raw samples", is_on, False, lambda value: "on" if value else "off"))


def typed(label: str, default: str, placeholder: str | None = None) -> str:
    text = st.query_params.get(parameter_of(label), default)
    st.text_input(label, placeholder=placeholder, width=160, **_bound(label, text, default))
    return text.strip()


def filters() -> Any:
    return st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")


def narrow(
    rows: pd.DataFrame, label: str, columns: list[str], preferred: pd.Series[bool] | None = None
) -> pd.DataFrame:
    """The rows with one combination of `columns`, by default the largest that worked. Asks if there are more."""
    groups = group_numbers(rows, columns)
    combinations = rows.loc[~groups.duplicated(), columns].astype("str").fillna("-")
    if len(combinations) == 1:
        return rows
    differing = combinations.loc[:, combinations.nunique() > 1]
    names = [", ".join(value for value in values if value != "-") or "none" for values in differing.to_numpy()]
    merits = rows[["ranks", "bytes"]].assign(worked=rows["status"] == "ok", preferred=preferred)
    best = groups[
        merits.sort_values(["preferred", "worked", "ranks", "bytes"], ascending=False, kind="stable").index[0]
    ]
    return rows[groups == names.index(choose(label, sorted(names, key=by_numbers), names[best]))]


def by_numbers(name: str) -> str:
    """A key that sorts 16 after 4."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def any_or_one(index: pd.DataFrame, column: str) -> pd.DataFrame:
    """The index's rows of one site or study, or of all."""
    if len(names := sorted(index[column].unique())) < 2:
        return index
    chosen = choose(column.capitalize(), {"": ALL} | {name: name for name in names})
    return index[index[column] == chosen] if chosen else index


def pick_run(index: pd.DataFrame, label: str = "Run", default: str | None = None) -> pd.DataFrame:
    """The index's rows of one run, by default the newest."""
    newest_first = index.sort_values("time", ascending=False).drop_duplicates("run")
    texts = newest_first["run"] + (", " + newest_first["site"] if newest_first["site"].nunique() > 1 else "")
    return index[
        index["run"] == choose(label, dict(zip(newest_first["run"].tolist(), texts.tolist(), strict=True)), default)
    ]


def pick_quiet_run(index: pd.DataFrame) -> pd.DataFrame:
    """By default the newest run with no load, since those with one have a page of their own."""
    quiet = index[index["interference_rows"] == 0].sort_values("time", ascending=False)
    return pick_run(index, default=next(iter(quiet["run"]), None))


def newest_of_study(index: pd.DataFrame, study: str) -> str | None:
    return next(iter(index[index["study"] == study].sort_values("time", ascending=False)["run"]), None)


def pick_configuration(rows: pd.DataFrame) -> pd.DataFrame:
    return narrow(narrow(rows, "Place", PLACE), "Configuration", CONDITIONS)


def pick_operation(rows: pd.DataFrame) -> tuple[pd.DataFrame, Timing]:
    operation = choose("Operation", sorted(rows["operation"].unique(), key=lambda name: (name != "write", name)))
    return rows[rows["operation"] == operation], "durable" if operation == "read" else pick_timing(rows)


def pick_timing(rows: pd.DataFrame | None = None) -> Timing:
    # Another tool's time may or may not include a flush.
    is_foreign = rows is not None and (rows["origin"] != "measured").all()
    texts = TIMINGS | ({"durable": "as recorded"} if is_foreign else {})
    return "close" if choose("Timing", texts) == "close" else "durable"
