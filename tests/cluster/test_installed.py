"""ckptlab in a fresh virtual environment outside the checkout, with the machine's own MPI and HDF5."""

import os
import re
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from ckptlab.paths import root
from support.browser import chromium, needs_chromium
from support.debian import needs_debian_toolchain
from support.lab import wait_until

pytestmark = [
    needs_debian_toolchain,
    needs_chromium,
    pytest.mark.skipif(
        not os.environ.get("CKPTLAB_TEST_INSTALL"), reason="downloads packages; set CKPTLAB_TEST_INSTALL=1"
    ),
]


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Shared, since the dependencies take a minute to install. Each test installs ckptlab itself anew."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder


def from_carried_wheels(pip, folder):
    """As docs/clusters.md says for a cluster with no internet."""
    subprocess.run([pip, "wheel", "--quiet", "--wheel-dir", folder / "wheels", root()], check=True)
    return ["--no-index", "--find-links", folder / "wheels", next((folder / "wheels").glob("ckptlab-*.whl"))]


def from_git(pip, folder):
    return [f"git+file://{root()}"]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("source", [from_carried_wheels, from_git])
def test_quickstart_and_the_portal_work_once_installed(tmp_path, venv, mpich_path, source):
    pip, ckptlab, environment = venv / "bin/pip", venv / "bin/ckptlab", os.environ | {"PATH": mpich_path}
    subprocess.run([pip, "uninstall", "--quiet", "--yes", "ckptlab"], check=True)
    assert not ckptlab.exists()
    subprocess.run([pip, "install", "--quiet", "--no-compile", *source(pip, tmp_path)], check=True)
    shorter = ["--set", "rounds=1", "--set", "mesh.vpar=1"]
    done = subprocess.run(
        [ckptlab, "run", "quickstart", *shorter],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "MPICH" in next(tmp_path.glob("results/*/builds/default.json")).read_text()

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(
        [ckptlab, "portal", "--port", str(port)], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as portal:
        try:
            link = re.search(r"http\S+", portal.stdout.readline())[0]
            wait_until(lambda: listens(port))
            with sync_playwright() as playwright:
                page = chromium(playwright).new_page()
                page.goto(link)
                page.get_by_role("link", name="Scaling").click(timeout=60_000)
                expect(page.get_by_text("Weak scaling").first).to_be_visible(timeout=60_000)
        finally:
            portal.terminate()
