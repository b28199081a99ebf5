import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import psutil
from playwright.sync_api import expect

from ckptlab.results.run_folder import RunFolder, write_versioned
from ckptlab.results.table import write_table
from frame import PAGES
from made_up import measurements, together

TIMES = {"sync": [1.0, 1.01, 0.99], "direct": [0.5, 0.51, 0.49]}


def save(portal, table, run="run-1"):
    (portal.results / run).mkdir(parents=True, exist_ok=True)
    write_table(table.assign(run=run, id=run + table["id"]), portal.results / run / "measurements.parquet")


def at(portal, path):
    return portal.link.replace("/?", f"/{path}?")


def charts(page):
    return page.get_by_test_id("stVegaLiteChart")


def pick(page, label, option):
    page.get_by_role("combobox", name=re.compile(label)).click()
    page.get_by_role("option", name=option).click()


def settled(page):
    expect(page.locator(".sentence").first).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def visit(page, title):
    page.locator(".st-key-menu").get_by_role("link", name=title, exact=True).click()
    expect(page).to_have_title(f"{title} · ckptlab")
    settled(page)


def test_every_page_draws_all_its_charts_within_a_laptop_window(portal, page, many_sites):
    shutil.copytree(many_sites, portal.results)
    before = {path: path.stat().st_mtime_ns for path in portal.results.rglob("*")}
    page.goto(portal.link)
    for title in PAGES:
        visit(page, title)
        expect(charts(page).first).to_be_in_viewport(ratio=0.2)
        for chart in charts(page).all():
            expect(chart.locator("svg .role-mark > *").first).to_be_attached()
            box = chart.locator("svg.marks").bounding_box()
            assert box["x"] + box["width"] <= 1366, title
        expect(page.locator(".notice[role=alert]")).to_have_count(0)
    assert {path: path.stat().st_mtime_ns for path in portal.results.rglob("*")} == before


def test_bars_are_as_long_as_their_values_and_keep_their_colour_in_the_dark(portal, page):
    save(portal, together(measurements(TIMES), measurements(TIMES, mu=2)))
    page.emulate_media(color_scheme="dark")
    page.goto(at(portal, "compare"))
    bars = charts(page).last.locator(".mark-rect.role-mark path[fill='#0072B2']")
    expect(bars).to_have_count(2)
    large, small = (bar.bounding_box()["width"] for bar in bars.all())
    assert 1.97 < large / small < 2.03
    expect(charts(page).last.locator(".role-mark text").first).to_have_css("fill", re.compile(r"rgb\(2\d\d, 2"))
    expect(page.get_by_text("Deploy")).to_have_count(0)


def test_a_chart_gives_its_data_and_its_picture(portal, page):
    save(portal, measurements({"=1+1": [0.5, 0.5]}))
    page.goto(at(portal, "scaling"))

    def download(ending):
        settled(page)
        # Streamlit loads its buttons lazily, so a later chart's can be the first to appear.
        with page.expect_download() as started:
            page.locator(".st-key-downloads-bandwidth").get_by_role("button", name=ending).click()
        assert started.value.suggested_filename == f"bandwidth.{ending}"
        return started.value.path()

    assert pd.read_csv(download("csv"))[["method", "bandwidth_bytes_per_s"]].to_numpy().tolist() == [["'=1+1", 2**31]]
    assert "Bandwidth (GiB/s)" in download("svg").read_text()
    assert download("png").read_bytes().startswith(b"\x89PNG")
    page.get_by_text("Raw samples").click()
    expect(charts(page).first.locator(".mark-symbol.role-mark path")).to_have_count(2)
    assert list(pd.read_csv(download("csv"))["round"]) == [1, 2]


def test_the_newest_run_comes_first_and_a_link_reproduces_a_selection(portal, page):
    save(portal, measurements({"para": [1]}, time=pd.Timestamp("2026-02-01", tz="UTC")), "newer")
    places = together(measurements({"sync": [9]}), measurements({"sync": [0.25]}, partition="genoa"))
    save(portal, places, "older")
    page.goto(at(portal, "scaling"))
    expect(page.get_by_text("only para gave a time")).to_be_visible()
    pick(page, "Run", "older")
    pick(page, "Place", "genoa")
    expect(page.get_by_text("4.00 GiB/s")).to_be_visible()
    pick(page, "Timing", "close only")
    expect(page.get_by_text("8.00 GiB/s")).to_be_visible()
    expect(page).to_have_url(re.compile("timing=close"))
    page.goto(page.url)
    expect(page.get_by_text("8.00 GiB/s")).to_be_visible()
    expect(page.get_by_text("is not in these results")).to_have_count(0)
    visit(page, "Run")
    page.go_back()
    expect(page.get_by_text("8.00 GiB/s")).to_be_visible()


def test_a_missing_folder_shows_the_command_and_results_appear_by_themselves(portal, page):
    page.goto(portal.link)
    expect(page.get_by_text(f"ckptlab run quickstart --results '{portal.results}'")).to_be_visible()
    run = RunFolder(portal.results / "run-1")
    rows = json.loads(measurements({"sync": [1]}).to_json(orient="records", date_format="iso"))
    write_versioned(run.description_file, {})
    write_versioned(run.record_file("0001"), {"rows": rows})
    expect(page.get_by_text("1.00 GiB/s over 1 round")).to_be_visible()


def test_without_the_right_token_nothing_is_shown(portal, page):
    save(portal, measurements(TIMES))
    for query in ("", "?token=wr%C3%B6ng"):
        page.goto(f"http://127.0.0.1:{portal.port}/{query}")
        expect(page.get_by_text("Open the link that")).to_be_visible()
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        assert "run-1" not in page.content()
        expect(charts(page)).to_have_count(0)


def test_names_from_results_stay_text(portal, page):
    name = "<img src=x> ![a](y) **b** {c} '\""
    names = {"site": name, "mesh": name, "reason": name}
    save(portal, together(*(measurements({name: [1, 2, None]}, mu=mu, **names) for mu in (1, 2))))
    page.goto(at(portal, "scaling"))
    expect(page.get_by_text(f"only {name} gave a time")).to_be_visible()
    expect(page.get_by_role("note")).to_contain_text(f"points: {name}")
    expect(charts(page).last).to_contain_text(name)
    charts(page).first.locator(".mark-symbol.role-mark path").first.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(name)
    expect(page.locator("table.numbers")).to_contain_text(name)
    for title in ("Overview", "Compare", "Regressions", "Run"):
        expect(page.locator("img, strong")).to_have_count(0)
        visit(page, title)
        expect(page.locator(".st-key-page")).to_contain_text(name)
    expect(page.locator("img, strong")).to_have_count(0)


def test_the_server_listens_on_loopback_only_and_keeps_the_token_off_its_command_line(portal):
    process = psutil.Process(portal.pid)
    listening = [tuple(one.laddr) for one in process.net_connections() if one.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", portal.port)]
    assert portal.link.partition("token=")[2] not in " ".join(process.cmdline())
    assert f"ssh -N -L {portal.port}:127.0.0.1:{portal.port} " in portal.printed


def test_a_busy_port_is_one_message_and_exit_code_2(portal):
    command = [sys.executable, "-m", "ckptlab", "portal", "--port", str(portal.port)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode == 2
    assert f"Cannot listen on port {portal.port}" in result.stderr
    assert "Traceback" not in result.stderr
