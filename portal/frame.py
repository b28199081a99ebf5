"""What every page has: the token, the menu, the address, and new results as they come."""

import os
import secrets
from pathlib import Path

import streamlit as st

import loading
from choices import address_of_choices
from ckptlab.cli.portal import TOKEN_VARIABLE
from views import compare, interference, metadata, overview, papers, regressions, resilience, run, scaling, simulator
from widgets import section, small_print

PAGES = {
    "Overview": overview.show,
    "Scaling": scaling.show,
    "Compare": compare.show,
    "Papers": papers.show,
    "Interference": interference.show,
    "Resilience": resilience.show,
    "Metadata": metadata.show,
    "Regressions": regressions.show,
    "Simulator": simulator.show,
    "Run": run.show,
}
REFRESH_SECONDS = 4
EXAMPLE = "Example: real results from the machine that ckptlab was developed on. They say nothing about your cluster."
STYLE = f"<style>{Path(__file__).with_name('style.css').read_text()}</style>"

# Streamlit adds a step to the browser's history whenever the address changes. Back would then lead to the
# page before its choices were filled in, and so forward again.
ONE_STEP_A_PAGE = """<script>
history.pushState = (state, title, address) => {
    const stays = new URL(address, location).pathname == location.pathname;
    History.prototype[stays ? "replaceState" : "pushState"].call(history, state, title, address);
};
</script>"""


def show_portal() -> None:
    pages = [st.Page(show, title=title, url_path=title.lower()) for title, show in PAGES.items()]
    page = st.navigation(pages, position="hidden")
    st.set_page_config(page_title=f"{page.title} · ckptlab", layout="wide")
    st.html(STYLE)
    with st.container(key="script"):
        st.html(ONE_STEP_A_PAGE, unsafe_allow_javascript=True)
    if (token := _admitted()) is None:
        st.info("Open the link that `ckptlab portal` printed. It holds a token that changes at every start.")
        return
    st.session_state["menu"] = st.container(horizontal=True, vertical_alignment="center", gap=None, key="menu")
    with st.session_state["menu"]:
        for each in pages:
            with st.container(width="content", key="current" if each is page else None):
                st.page_link(each, query_params={"token": token})
    if loading.is_example():
        small_print(EXAMPLE, kind="example")
    seen = loading.version()
    with address_of_choices(token), st.container(key="page"), section():
        loading.look(seen)
        page.run()
    st.session_state["just looked"] = True
    _follow(seen)


def _admitted() -> str | None:
    expected = os.environ.get(TOKEN_VARIABLE, "")
    offered = st.query_params.get("token", "")
    return offered if expected and secrets.compare_digest(offered.encode(), expected.encode()) else None


@st.fragment(run_every=REFRESH_SECONDS)
def _follow(seen: str) -> None:
    # The page itself has just looked. Starting it again at once could go on for as long as a run does.
    if not st.session_state.pop("just looked", False) and loading.version() != seen:
        st.rerun()
