"""The portal on a million made-up measurements in 2,000 runs, timed in Chromium.

python benchmarks/portal.py [RESULTS]
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from ckptlab.processes import python
from made_up_results import STUDIES, fill

SITES, DAYS, ROUNDS, RANKS = 4, 500, 10, 1024
# Each page, and a filter on it that leads to rows that have not been read yet.
FILTERS = {
    "": "Site",
    "scaling": "Run",
    "compare": "Run",
    "papers": "Place",
    "interference": "Run",
    "resilience": "Run",
    "metadata": "Run",
    "regressions": "Series",
    "simulator": "Simulation",
    "run": "Run",
}
CHANGES = 3
# Streamlit draws a chart of many rows on a canvas.
CHART = "[data-testid=stVegaLiteChart] :is(svg .role-mark > *, canvas)"
# The page's clock starts when it is asked for.
WATCH = f"""
new MutationObserver(changes => {{
    window.firstChart ??= document.querySelector("{CHART}") ? performance.now() : undefined;
    if (changes.some(change => change.target.closest?.(".st-key-page"))) window.lastChange = performance.now();
}}).observe(document, {{childList: true, subtree: true}});
addEventListener("pointerdown", () => window.clicked = performance.now(), true);
"""
SETTLED = """document.querySelector("[data-test-script-state=notRunning]") && window.firstChart
    && window.lastChange > (window.clicked ?? 0) && performance.now() - window.lastChange > 400"""


@contextmanager
def portal(results: Path, cache: Path) -> Iterator[tuple[str, int]]:
    """Its link, as soon as it answers, and its process id."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = python("-m", "ckptlab", "portal", f"--results={results}", f"--port={port}")
    environment = os.environ | {"CKPTLAB_CACHE": str(cache)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert process.stdout
            link = process.stdout.readline().split()[1]
            while process.poll() is None and not answers(port):
                time.sleep(0.02)
            yield link, process.pid
        finally:
            process.kill()


def answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def opened(browser: Browser, link: str, name: str) -> Iterator[Page]:
    """In a window with nothing in its cache."""
    with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
        page.set_default_timeout(60_000)
        page.add_init_script(WATCH)
        page.goto(link.replace("/?", f"/{name}?"))
        page.wait_for_function(SETTLED, polling=100)
        yield page
        if page.get_by_role("alert").count():
            sys.exit(f"The page '{name}' showed an error.")


def change(page: Page, label: str, number: int) -> float:
    """From the click until nothing on the page changes any more."""
    before = page.url
    page.get_by_role("combobox", name=re.compile(f"(^|\\. ){label}$")).click()
    page.get_by_role("option", selected=False).nth(number).click()
    page.wait_for_function("before => location.href != before", arg=before, polling=100)
    page.wait_for_function(SETTLED, polling=100)
    return float(page.evaluate("window.lastChange - window.clicked")) / 1000


def first_chart(page: Page) -> float:
    return float(page.evaluate("window.firstChart")) / 1000


def peak_gibibytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 2**20


def make(results: Path) -> None:
    *others, nightly = STUDIES
    studies = [others[day // 10 % len(others)] if day % 10 == 5 else nightly for day in range(DAYS - len(STUDIES))]
    rows = fill(results, [*studies, *others, nightly], SITES, ROUNDS, RANKS)
    for seed in range(1, CHANGES + 2):
        simulate = ["simulate", "--jobs=10", f"--seeds={seed},9", "--no-fit", f"--results={results}"]
        subprocess.run(python("-m", "ckptlab", *simulate), check=True, capture_output=True)
    print(f"{rows:,} measurements in {SITES * DAYS:,} runs")


def main() -> None:
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        cache, results = Path(name) / "cache", Path(sys.argv[1]) if sys.argv[1:] else Path(name) / "results"
        if not results.exists():
            make(results)
        browser = playwright.chromium.launch(executable_path=program)
        peaks = []
        with portal(results, cache) as (link, pid), opened(browser, link, "") as page:
            whole = page.evaluate("window.lastChange") / 1000
            print(f"Opened as it starts, with no cache: first chart {first_chart(page):.2f} s, all of it {whole:.2f} s")
            peaks.append(peak_gibibytes(pid))
        with portal(results, cache) as (link, pid):
            with opened(browser, link, "") as page:
                print(f"Opened as it starts, with its cache: first chart {first_chart(page):.2f} s")
            print("page          first chart (target 3 s)  changed filter (target 1 s)")
            for path, label in FILTERS.items():
                with opened(browser, link, path) as page:
                    changed = median(change(page, label, number) for number in range(CHANGES))
                    print(f"{path or 'overview':12}  {first_chart(page):24.2f}  {changed:27.2f}", flush=True)
            peaks.append(peak_gibibytes(pid))
    print(f"The server's peak memory: {max(peaks):.2f} GiB (target 2 GiB)")


if __name__ == "__main__":
    main()
