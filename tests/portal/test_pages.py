"""Each page's words and filters, without a browser."""

import html
import json
import re

import altair as alt
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

import frame
import loading
from ckptlab.cli.main import app
from ckptlab.cli.portal import RESULTS_VARIABLE, TOKEN_VARIABLE
from ckptlab.paths import root
from ckptlab.results.run_folder import RunFolder, write_versioned
from ckptlab.results.simulations import store_simulation
from ckptlab.results.table import write_table
from histories import create_successor, levels, nights, store
from made_up import measurements, together
from views import scaling

PAGES = dict(frame.PAGES)
TIMES = {"sync": [1.0, 1.01, 0.99], "direct": [0.5, 0.51, 0.49]}


class Shown:
    def __init__(self, test):
        self.test = test
        self.markup = "\n".join(each.proto.body for each in test.get("html") if "<style>" not in each.proto.body)
        self.text = html.unescape(re.sub(r"<[^>]*>", " ", self.markup))
        self.sentences = [html.unescape(each) for each in re.findall('class="sentence">(.*?)</p>', self.markup)]
        self.charts = [each.proto.spec for each in test.get("vega_lite_chart")]


@pytest.fixture
def show(monkeypatch, tmp_path):
    monkeypatch.setenv(TOKEN_VARIABLE, "secret")
    monkeypatch.setenv("CKPTLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)

    def show(title, results=tmp_path / "results", fails=False, **choices):
        monkeypatch.setenv(RESULTS_VARIABLE, str(results))
        monkeypatch.setattr(frame, "PAGES", {title: PAGES[title]})
        test = AppTest.from_file(str(root() / "portal" / "app.py"), default_timeout=60)
        test.query_params.update(token="secret", **choices)
        shown = Shown(test.run())
        assert not test.exception
        assert ('role="alert"' in shown.markup) == fails
        return shown

    yield show
    # The portal turns this check off for its process, and other tests want it.
    alt.utils.schemapi.enable_debug_mode()


@pytest.fixture
def save(tmp_path):
    def save(table, run="run-1"):
        folder = RunFolder(tmp_path / "results" / run)
        write_table(table.assign(run=run), folder.table_file)
        return folder

    return save


@pytest.mark.parametrize("title", PAGES)
def test_with_no_results_a_page_names_the_command_to_run(show, title):
    assert re.search(r"ckptlab (run \S+|simulate|reproduce \S+)\s", show(title).text)


def test_an_imported_history_is_shown_as_a_whole_or_within_a_window(show, save):
    for day in range(1, 5):
        for site, factor in (("a", 1), ("b", 2 if day < 4 else 0.5)):
            seconds = {"sync": [factor * 4 * (1 + day / 1000)], "direct": [factor * (1 + day / 500)]}
            columns = {"origin": "imported", "allocation": None, "time": pd.Timestamp(2026, 1, day, tz="UTC")}
            save(measurements(seconds, site=site, run=f"{site}-{day}", **columns), f"{site}-{day}")
    assert "history 2026-01-01 to 2026-01-04" in show("Compare", compare="site").text
    assert "is only 0.500x" in show("Compare", compare="site", until="2026-01-03").sentences[0]
    for title in ("Scaling", "Overview"):
        assert re.search(r"direct is fastest .* 3\.99x \[.* the runner-up\.", show(title, site="a").sentences[0])
    assert "must be a date" in show("Scaling", since="soon").text


UNKNOWN = ["point", "mesh", "ranks", "nodes", "bytes", "files", "round", "site", "partition", "scratch", "study"]
UNKNOWN += ["mode", "workload", "settings", "options", "base_method", "allocation", "oversubscribed", "time"]
ODD_RUNS = {
    "one round": measurements({"sync": [1]}),
    "all failed": together(*(measurements({"sync": [None], "para": [None]}, mu=mu, workload="gtc") for mu in (1, 2))),
    "many nulls": measurements({"ior": [2, 2]}, origin="imported", **dict.fromkeys(UNKNOWN)),
    "metrics only": measurements({"osu": [1]}, metric="latency", value=3, method=None, operation=None),
    "failed loops": together(
        *(measurements({"sync": [None]}, operation=name, mode="async") for name in ("write", "simulation", "recovery"))
    ),
    "failed load": measurements({"sync": [None]}, role="checkpoint", condition="together", load="write"),
}


@pytest.mark.parametrize("name", ODD_RUNS)
def test_an_odd_run_breaks_no_page(show, save, name):
    save(ODD_RUNS[name])
    for title in PAGES:
        assert show(title, raw_samples="on").sentences, title


@pytest.mark.parametrize(
    ("title", "choices", "expected"),
    [
        ("Overview", {}, r"On site-3, at 12,288 ranks .* direct (is fastest at|reached) 6\d\.\d GiB/s"),
        ("Overview", {"site": "site-1"}, r"On site-1, at 12,288 ranks .* direct is fastest at (9\d|10\d)"),
        ("Compare", {"site": "site-1", "baseline": "para"}, r"direct is [89]\.\d\dx \[.*\] as fast as para\."),
        ("Compare", {"compare": "site"}, r"direct on site-3 is only 0\.[67]\d\dx \[.*\] as fast as on site-1"),
        ("Compare", {"compare": "run", "site": "site-1"}, r"in this run .* in the baseline run"),
        ("Compare", {"compare": "partition"}, "No study here has run on two partitions"),
        (
            "Compare",
            {"compare": "settings", "study": "tuning"},
            r"direct\[files_per_mu=32,queue_depth=\d\d\] is [3-4]\.",
        ),
        ("Compare", {"compare": "settings"}, "This run has no method with several settings"),
        ("Papers", {}, r"On site-1, of the \d+ claims of \w+: "),
        ("Interference", {}, r"Under '16 nodes, write 8MiB' a checkpoint takes [23]\.\d\dx"),
        ("Resilience", {}, r"direct in the mode async stalls for .* s a checkpoint: (9|10)\.\d+x \[.*\] shorter"),
        ("Metadata", {}, r"With adios2\[engine=BP3.*\], the last tenth of the steps take [23]\.\d\dx"),
        ("Regressions", {}, r"The bandwidth fell on 2025-01-13: -3\d % .* Open MPI v5\.0\.9 -> Open MPI v5\.0\.10"),
        ("Regressions", {"site": "site-1"}, "No lasting change shows"),
        ("Simulator", {}, "Simulated over 2 seeds"),
        ("Run", {}, r"gysela-weak-4 on site-3: 150 of 150 measurements ok\. Rank 3 \(on node-0\) takes [12]\.\d\dx"),
    ],
)
def test_a_page_says_what_was_planted(show, many_sites, title, choices, expected):
    assert re.search(expected, " ".join(show(title, many_sites, raw_samples="on", **choices).sentences))


@pytest.mark.parametrize("title", ["Papers", "Regressions", "Simulator"])
def test_raw_samples_add_dots(show, many_sites, title):
    plain, raw = (show(title, many_sites, raw_samples=switch).charts[0].count('"circle"') for switch in ("off", "on"))
    assert raw == plain + 1


def test_the_regressions_page_names_a_change_of_settings(show, tmp_path):
    old = nights(levels((10, 100), noise=0), settings="{}")
    store(tmp_path / "results", old, create_successor(levels((2, 50), noise=0), 10))
    sentence = show("Regressions").sentences[0]
    assert re.search(r"settings changed on 2026-01-11.* 100 B/s -> 50 B/s.* files_per_mu: default -> ranks", sentence)


def printed(*arguments):
    return json.loads(CliRunner().invoke(app, [*map(str, arguments), "--format=json"]).stdout)


def test_the_overview_counts_as_the_commands_do(show, many_sites):
    text = " ".join(show("Overview", many_sites).text.split())
    still_open = [row for row in printed("regress", "--results", many_sites) if row["status"] == "open"]
    not_run = [row for row in printed("claims", "--results", many_sites) if row["verdict"] == "not_run"]
    assert f" {len(still_open)} open regressions" in text
    assert f" {len(not_run)} not run" in text
    assert "60 runs" in text
    assert "para no space left on device 10" in text


def test_the_calculator_agrees_with_the_command_and_names_a_bad_field(show, save, tmp_path):
    save(measurements({"sync": [50, 50]}))
    assert printed("interval", "--mtbf=10h")[1]["interval_seconds"] == pytest.approx(31.1 * 60, rel=0.01)
    assert "checkpoint after every 31.1 min" in show("Resilience", job_mtbf="10h").sentences[-1]
    assert "Job MTBF is 'soon'" in show("Resilience", job_mtbf="soon").text
    assert "Nodes is '-1'" in show("Resilience", nodes="-1").text
    assert "to 8 GiB on 8 nodes" in show("Resilience", nodes="8").text
    assert "scaled by at most 10" in show("Resilience", nodes="1000").text


def test_a_stored_simulation_that_was_fitted_to_volatile_storage_is_marked(show, save, tmp_path):
    save(measurements({"sync": [50, 50]}, filesystem="tmpfs"))
    parameters = {"trace": "built-in", "fitted_from": "local, default, /scratch"}
    rows = printed("simulate", "--jobs=5", "--seeds=1", "--no-fit")
    assert "volatile" not in show("Simulator").text
    store_simulation(tmp_path / "results", parameters, [], rows, [])
    assert "tmpfs is volatile memory" in show("Simulator").text


def test_the_portal_marks_volatile_storage_and_does_not_plan_against_node_loss(show, save):
    save(measurements({"sync": [50, 50]}, filesystem="tmpfs"))
    assert "tmpfs is volatile memory" in show("Compare").text
    assert "does not protect against node loss" in show("Resilience").text
    assert "lost with its node" in show("Resilience", job_mtbf=" ").text


@pytest.mark.parametrize(
    ("stalls", "expected"), [([2, 2.1, 1.9], "removes 75.0 % ["), ([1, 9, 4], "3 rounds cannot tell the stall")]
)
def test_an_adaptive_schedule_is_credited_only_beyond_the_noise(show, save, stalls, expected):
    quiet = {"role": "checkpoint", "condition": "alone"}
    busy = {"role": "checkpoint", "condition": "together", "load": "write", "overlap": 0.5}
    adaptive = busy | {"settings": '{"schedule":"adaptive"}', "base_method": "direct"}
    fixed, delayed = {"direct": [1, 1, 1]}, {"delayed": [1, 1, 1]}
    table = together(
        measurements(fixed, stall_seconds=1, **quiet),
        measurements(fixed, operation="simulation", **quiet),
        measurements(fixed, stall_seconds=[5, 5.1, 4.9], **busy),
        measurements(delayed, stall_seconds=stalls, **adaptive),
        *(measurements(delayed, metric=name, value=1, **adaptive) for name in ("delay_seconds", "probe_seconds")),
    )
    save(table)
    assert expected in show("Interference").sentences[-1]
    assert show("Resilience").charts


def test_published_values_stand_beside_their_own_study_only(show, save):
    save(together(measurements(TIMES), measurements(TIMES, mu=2)).assign(study="gysela-weak-4"))
    assert "published in trochon2025" in show("Scaling").text
    assert "1,024" in show("Scaling").charts[0]
    assert "1,024" not in show("Scaling", published="hidden").charts[0]
    save(together(measurements(TIMES), measurements(TIMES, mu=2)))
    assert "published" not in show("Scaling").text


def test_damaged_files_and_a_stale_link_are_named_and_the_rest_shows(show, save, tmp_path):
    save(measurements(TIMES))
    save(measurements(TIMES), "broken").table_file.write_text("cut short")
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers" / "mine.yaml").write_text("title: [")
    shown = show("Scaling", run="gone")
    assert "broken/measurements.parquet is damaged" in shown.text
    assert "mine.yaml" in shown.text
    assert "The link's run 'gone' is not in these results." in shown.text
    assert "direct is fastest" in shown.sentences[0]


def test_a_failure_comes_with_its_log_but_never_with_a_file_outside_the_run(show, save, tmp_path):
    folder = save(measurements({"sync": [1, None]}, launch="run-1/0002"))
    folder.logs.mkdir()
    (folder.logs / "launch-0001.log").write_text("all well")
    (folder.logs / "launch-0002.log").write_bytes(b"x" * 100_000 + b"\xff <b>quota exceeded</b>")
    (tmp_path / "private").write_text("not for the page")
    (folder.logs / "linked.log").symlink_to(tmp_path / "private")
    assert "<b>quota exceeded</b>" in show("Run").text
    for name in ("linked.log", "../../../private"):
        assert "not for the page" not in show("Run", log=name).text


def test_a_run_that_has_measured_nothing_shows_its_log(show, save, tmp_path):
    folder = RunFolder(tmp_path / "results" / "run-1")
    write_versioned(folder.description_file, {})
    folder.logs.mkdir()
    (folder.logs / "build-default.log").write_text("no compiler")
    assert "no compiler" in show("Run").text
    save(measurements({"sync": [1, None]}), "run-2")
    assert show("Run").sentences[0] == "layouts on local: 1 of 2 measurements ok, 1 failed."


def test_a_fault_of_the_portal_is_one_line_and_no_traceback(show, save, monkeypatch):
    save(measurements(TIMES))
    monkeypatch.setattr(scaling, "advise", lambda *_: 1 / 0)
    shown = show("Scaling", fails=True)
    assert "This part cannot be shown (ZeroDivisionError)" in shown.text
    assert ".py" not in shown.text


@pytest.mark.parametrize("title", PAGES)
def test_every_page_of_the_example_says_whose_results_they_are(show, save, monkeypatch, tmp_path, title):
    example = save(measurements(TIMES)).path.parent
    assert "developed on" not in show(title).text
    monkeypatch.setattr(loading, "example_results", lambda: example)
    shown = show(title)
    assert "real results from the machine that ckptlab was developed on" in shown.text
    assert "--results" not in shown.text
