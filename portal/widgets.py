"""Text for every page. Streamlit reads most strings as Markdown; these never do."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from urllib.parse import urlencode

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ckptlab.errors import UserError

MOST_NOTICES = 3
MOST_ROWS = 500
_LONGEST_UNBROKEN = 44


class NothingToShow(Exception):  # noqa: N818
    """Ends a section with the reason, and the command that would fill it."""

    def __init__(self, reason: str, command: str | None = None) -> None:
        super().__init__(reason)
        self.command = command


@contextmanager
def section(title: str | None = None) -> Iterator[None]:
    """Whatever goes wrong inside becomes a message, and the rest of the page still shows."""
    if title:
        heading(title)
    try:
        yield
    except NothingToShow as nothing:
        sentence(str(nothing))
        if nothing.command:
            verbatim(nothing.command)
    except (UserError, OSError) as error:
        notice([str(error)])
    except Exception as error:
        logging.getLogger("ckptlab").exception("A part of a page failed.")
        notice([f"This part cannot be shown ({type(error).__name__}). The portal's terminal has the details."], "alert")


def halves(wide: bool = False, shares: tuple[int, int] = (1, 1)) -> Sequence[DeltaGenerator]:
    """Two places beside each other, or for wide charts one above the other."""
    return [st.container(), st.container()] if wide else st.columns(shares, gap="medium")


def sentence(text: str) -> None:
    st.html(f'<p class="sentence">{escape(text)}</p>')


def heading(text: str) -> None:
    st.html(f'<h2 class="heading">{escape(text)}</h2>')


def small_print(text: str, kind: str = "small") -> None:
    st.html(f'<p class="{kind}">{escape(text)}</p>')


def verbatim(text: str) -> None:
    st.html(f'<pre class="text">{escape(text)}</pre>')


def notice(lines: Sequence[str], role: str = "note") -> None:
    """Past the first few, the lines fold away, so that they cannot push the chart off the screen."""
    if not lines:
        return
    escaped = [escape(line) for line in lines[:MOST_ROWS]]
    shown = len(lines) if len(lines) <= MOST_NOTICES else MOST_NOTICES - 1
    body = "<br>".join(escaped[:shown])
    if folded := escaped[shown:]:
        body += f"<details><summary>{len(lines) - shown:,} more</summary>{'<br>'.join(folded)}</details>"
    st.html(f'<div role="{role}" class="notice">{body}</div>')


def link(page: str, **choices: str) -> str:
    return f"/{page}?{urlencode({'token': st.query_params['token'], **choices})}"


def tile(figure: str, meaning: str, address: str) -> None:
    st.html(f'<a class="tile" href="{escape(address)}"><b>{escape(figure)}</b>{escape(meaning)}</a>')


def text_table(frame: pd.DataFrame, links: Mapping[str, Sequence[str]] | None = None) -> None:
    """Streamlit's own grid sizes columns by their first rows, and cuts off longer numbers below.

    `links` has an address for each cell of some columns. A column with nothing in it is left out.
    """
    cells = frame.head(MOST_ROWS).astype("str").fillna("")
    cells = cells.loc[:, (cells != "").any()]
    # Left to itself, a browser breaks dates and names to make room for a long sentence.
    kinds = ["<td>" if cells[name].str.len().max() > _LONGEST_UNBROKEN else '<td class="whole">' for name in cells]
    cells = cells.map(escape)
    for column, addresses in (links or {}).items():
        cells[column] = [
            f'<a href="{escape(to)}">{text}</a>' for text, to in zip(cells[column], addresses, strict=False)
        ]
    head = "".join(f"<th>{escape(str(name))}</th>" for name in cells)
    body = "".join(f"<tr>{''.join(map('{}{}</td>'.format, kinds, row, strict=False))}</tr>" for row in cells.to_numpy())
    st.html(f'<div class="scrolled"><table class="numbers"><tr>{head}</tr>{body}</table></div>')
    if len(frame) > MOST_ROWS:
        small_print(f"These are the first {MOST_ROWS} of {len(frame):,} rows.")


def facts(values: Mapping[str, object]) -> None:
    known = {name: str(value) for name, value in values.items() if value is not None and value != ""}
    body = "".join(f"<tr><th>{escape(name)}</th><td>{escape(value)}</td></tr>" for name, value in known.items())
    st.html(f'<div class="scrolled"><table class="numbers">{body}</table></div>')
