"""Streamlit's own command line, less the user's configuration files and any look-up of our address."""

import contextlib
import gc
import threading
import time

from streamlit import config, net_util, runtime
from streamlit.web import cli

# A page that is already waiting gets the processor before the reading of every run does.
FIRST_PAGE_SECONDS = 1.5


def prepare() -> None:
    """Does the slow first steps while the user is still copying the link."""
    import frame  # noqa: F401
    import judging
    import loading
    from views import regressions

    # Or every collection would walk through all these libraries, in the middle of a click.
    gc.freeze()
    # The first page names whatever is wrong with the folder.
    with contextlib.suppress(OSError):
        loading.whole_index(version := loading.version())
        time.sleep(FIRST_PAGE_SECONDS)
        regressions.whole_history(version)
        judging.verdicts_in(judging.state(version), "durable")


def _once_started() -> None:
    while not runtime.exists():
        time.sleep(0.05)
    prepare()


if __name__ == "__main__":
    # No option turns these off. Streamlit asks an outside service for this machine's address whenever a
    # page of another origin connects, and a configuration file can add web fonts or remote themes.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    net_util.get_internal_ip = lambda: None
    config.get_config_files = lambda file_name: []
    threading.Thread(target=_once_started, daemon=True).start()
    cli.main(prog_name="streamlit")
