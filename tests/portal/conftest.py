import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from ckptlab.cli.main import app
from ckptlab.paths import root
from support.browser import chromium

sys.path += [str(root() / "portal"), str(root() / "benchmarks")]

# What a user might have set for another Streamlit app. The portal must follow none of it.
USER_CONFIG = """
[server]
baseUrlPath = "elsewhere"
[theme]
font = "Mine:http://127.0.0.1:{port}/user-font.css"
"""
USER_ENVIRONMENT = {
    "STREAMLIT_SERVER_BASE_URL_PATH": "elsewhere",
    "STREAMLIT_CLIENT_TOOLBAR_MODE": "developer",
}


class Portal(NamedTuple):
    pid: int
    port: int
    link: str
    printed: str
    results: Path


def wait_until_listening(process, port):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail("The portal did not start.")


@contextmanager
def running_portal(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / ".streamlit").mkdir()
    (folder / ".streamlit" / "config.toml").write_text(USER_CONFIG.format(port=port))
    results, log = folder / "my results", folder / "portal.log"
    command = [sys.executable, "-m", "ckptlab", "portal", "--results", results.name, "--port", str(port)]
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | USER_ENVIRONMENT, stdout=output)
    try:
        wait_until_listening(process, port)
        printed = log.read_text()
        yield Portal(process.pid, port, re.search(r"http://\S+", printed)[0], printed, results)
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_portal(tmp_path_factory.mktemp("portal")) as running:
        yield running


@pytest.fixture
def portal(server):
    """The running portal, with no results folder yet."""
    shutil.rmtree(server.results, ignore_errors=True)
    return server


@pytest.fixture(scope="session")
def many_sites(tmp_path_factory):
    """Something for every page, at three sites. On the last, `direct` has been slower since an upgrade."""
    from made_up_results import STUDIES, fill

    results = tmp_path_factory.mktemp("many") / "results"
    fill(results, ["gysela-weak-4"] * 14 + list(STUDIES), sites=3, rounds=3, detailed=9)
    simulate = ["simulate", "--jobs=5", "--seeds=1,2", "--no-fit", f"--results={results}"]
    assert CliRunner().invoke(app, simulate).exit_code == 0
    return results


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield chromium(playwright)


@pytest.fixture
def page(browser, portal):
    """A laptop's window. A test fails if its page raised an error or asked for anything but the portal."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    own = f"http://127.0.0.1:{portal.port}/"
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.route(re.compile(f"^(?!{re.escape(own)})"), lambda route: route.abort())
    yield page
    errors = page.get_by_test_id("stException").count() + page.locator(".notice[role=alert]").count()
    page.close()
    assert errors == 0
    assert [url for url in asked if not url.startswith((own, "data:", "blob:")) or "user-font" in url] == []
