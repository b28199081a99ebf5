import csv
import signal

import pytest
from playwright.sync_api import sync_playwright

from ckptlab.papers.evidence import load_evidence
from papers.making import STUDY, document, judge, paper_of, run_of, store
from support.browser import chromium
from support.lab import TINY, wait_until

RATIO = {"kind": "ratio", "of": "para", "against": "sync", "at": 0, "expect": {"at_least": 4}}
FILES = {"kind": "count", "quantity": "files", "of": "sync", "expect": {"equals": "ranks"}}
MARKUP = '<img src="x" onerror="document.title=1">'


def slow_para(turn):
    return 5 if turn["method"] == "para" else 1


def test_only_the_newest_of_repeated_runs_is_read_and_the_others_still_count_as_looks(tmp_path):
    paper = paper_of(tmp_path, RATIO)
    study = paper.designs["sweep"]
    for day in (1, 2, 3):
        folder = store(tmp_path, run_of(study, slow_para, run=f"{day}-sweep", day=day), study)
    damaged = store(tmp_path, run_of(study, run="4-sweep", day=4), study)
    damaged.description_file.write_text("{")
    table, records, problems = load_evidence(tmp_path, [paper])
    (row,) = judge(table, paper, records)
    assert (set(table["run"]), row["look"], row["verdict"]) == ({folder.name}, 3, "holds")
    assert [str(damaged.description_file) in problem for problem in problems] == [True]
    table, records, _ = load_evidence(tmp_path, [paper], names=["1-sw"])
    assert [(row["run"], row["look"]) for row in judge(table, paper, records)] == [("1-sweep", 1)]


def test_reproduce_refuses_before_it_runs_anything(lab):
    huge = STUDY | {"points": [{"mu": 10**6}]}
    claims = document(FILES, FILES | {"study": "huge"}, studies={"sweep": TINY, "huge": huge})
    assert "huge does not fit" in lab("reproduce", lab.write("mine.yaml", claims), code=2).stderr
    assert not (lab.folder / "results").exists()


def test_reproduce_carries_on_after_an_interruption_and_ends_with_the_verdicts(lab, build):
    studies = {name: TINY | {"name": name, "methods": ["sync"]} for name in ("first", "second")}
    name = lab.write("mine.yaml", document(*(FILES | {"study": each} for each in studies), studies=studies))
    process = lab.start("reproduce", name)
    wait_until(lambda: list(lab.folder.glob("results/*second*/run.json")) or process.poll() is not None, 120)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode == 130
    rows = lab.json("reproduce", name)
    assert [(row["verdict"], row["measured"]) for row in rows] == [("holds", 2), ("holds", 2)]
    assert {row["run"] for row in rows} == {folder.name for folder in (lab.folder / "results").iterdir()}


def test_the_report_shows_everything_offline_and_exports_its_figures(lab):
    figure = {"name": "speed", "title": MARKUP, "where": "Figure 1", "study": "sweep", "quantity": "bandwidth"}
    figure["of"] = ["sync", {"method": "para", "label": "=" + MARKUP}]
    value = {"what": MARKUP, "value": 1.25, "unit": "TB/s", "precision": "about", "where": "Table 1"}
    value |= {"figure": "speed", "of": "sync", "at": 1}
    (lab.folder / "papers").mkdir()
    paper = paper_of(lab.folder / "papers", RATIO | {"says": MARKUP}, figures=[figure], values=[value])
    asked = paper.designs["sweep"]
    fitted = asked.model_copy(update={"points": tuple(each.model_copy(update={"ranks_r": 1}) for each in asked.points)})
    table = run_of(fitted, slow_para, run="1-sweep", noise=0, oversubscribed=True, software='{"hdf5":"1.14.6"}')
    store(lab.folder / "results", table, fitted, asked, ["ranks: 4 -> 2"])
    other = asked.model_copy(update={"name": "layouts"})
    store(lab.folder / "results", run_of(other, slow_para, run="2-layouts"), other)

    assert "So far agrees: the duration of para over sync at 2 ranks is 5.00" in lab("claims", "mine").stdout
    lab("report", "--figures", "figures")
    with sync_playwright() as playwright:
        page = chromium(playwright).new_page(offline=True)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((lab.folder / "report.html").as_uri())
        text = page.inner_text("body")
        assert (len(requests), page.locator("img, script").count()) == (1, 0)
        assert "≈ 1,250" in page.locator("svg").first.text_content()
    expected = [MARKUP, "out of range", "oversubscribed", "1.14.6", "ranks: 4 → 2", "ckptlab run --from 1-sweep"]
    assert [each for each in [*expected, "Study layouts"] if each not in text] == []

    files = {path.suffix: path for path in (lab.folder / "figures").glob("mine-speed.*")}
    starts = {".svg": b"<svg", ".pdf": b"%PDF", ".png": b"\x89PNG", ".csv": b"pape"}
    assert {ending: path.read_bytes()[:4] for ending, path in files.items()} == starts
    values = {(row["series"], row["group"]): float(row["value"]) for row in csv.DictReader(files[".csv"].open())}
    assert values["sync", "16 ranks"] == 1250
    assert values["'=" + MARKUP, "2 ranks"] == pytest.approx(fitted.points[0].bytes / 5e9)
