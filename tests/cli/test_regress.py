import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from ckptlab.cli.main import app
from ckptlab.errors import UserError
from ckptlab.results.run_folder import write_versioned
from ckptlab.study.loading import load_study
from histories import create_successor, levels, night, nights, store
from made_up import measurements

DROP = nights(levels((30, 100e9), (20, 70e9)))
STEADY = nights(levels((30, 100e9)))


@pytest.fixture
def call(tmp_path):
    def invoke(*arguments, code=0, command="regress"):
        done = CliRunner().invoke(app, [command, "--results", str(tmp_path), *arguments], catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done

    return invoke


def statuses(done):
    return [change["status"] for change in json.loads(done.stdout)]


def test_a_regression_is_a_finding_until_it_is_accepted(lab):
    store(lab.folder / "results", DROP)
    (change,) = lab.json("regress", code=1)
    assert (change["site"], change["method"], change["operation"]) == ("here", "sync", "write")
    assert (change["time"][:10], round(change["relative_change"], 1)) == ("2026-01-31", -0.3)
    lab("regress", "--accept", change["id"], "--note", "fewer targets")
    assert "fewer targets" in lab("regress").stdout


def test_acceptances_merge_by_copying_and_the_newest_note_counts(call, tmp_path):
    store(tmp_path, DROP)
    call("--accept", "all", "--note", "first")
    shutil.move(tmp_path / "acceptances", tmp_path / "elsewhere")
    call(code=1)
    call("--accept", "all", "--note", "=second")
    shutil.copytree(tmp_path / "elsewhere", tmp_path / "acceptances", dirs_exist_ok=True)
    assert len(list((tmp_path / "acceptances").iterdir())) == 2
    assert call("--format", "csv").stdout.endswith(",'=second\n")


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1}', b'{"format": 2}', b"\xff\xfe\x00"])
def test_a_damaged_acceptance_is_named_and_accepts_nothing(call, tmp_path, content):
    store(tmp_path, DROP)
    call("--accept", "all", "--note", "fine")
    (path,) = (tmp_path / "acceptances").iterdir()
    path.write_bytes(content)
    assert str(path) in call(code=1).stderr


def test_an_unconfirmed_drop_is_a_finding_only_when_strict(call, tmp_path):
    store(tmp_path, nights(levels((30, 100), (1, 40))))
    assert statuses(call("--format", "json")) == ["unconfirmed"]
    call("--strict", code=1)


def test_a_partial_recovery_is_still_a_finding(call, tmp_path):
    store(tmp_path, nights(levels((60, 100), (14, 10), (60, 80))))
    output = call(code=1).stdout
    assert "-20 %" in output
    assert "partly recovered on 2026-03-16" in output
    assert "Improvements" not in output


def test_a_change_of_settings_is_named_and_a_superseded_regression_is_a_strict_finding(call, tmp_path):
    store(tmp_path, DROP.assign(settings="{}"), create_successor(levels((2, 35e9)), 50))
    assert "files_per_mu: default -> ranks" in call().stdout
    superseded, reconfigured = json.loads(call("--strict", "--format", "json", code=1).stdout)
    assert (superseded["status"], reconfigured["status"]) == ("superseded", "reconfigured")
    assert superseded["superseded_time"] == reconfigured["time"]
    assert reconfigured["relative_change"] == pytest.approx(-0.5, abs=0.02)
    call("--accept", superseded["id"], "--note", "repaired")
    assert statuses(call("--strict", "--format", "json")) == ["reconfigured", "accepted"]


def test_a_failed_newest_run_is_a_finding(call, tmp_path):
    store(tmp_path, nights(levels((30, 100), (1, np.nan))))
    assert "disk full" in call(code=1).stdout


@pytest.mark.parametrize(("created", "named"), [(31, True), (10, False)])
def test_a_newest_run_that_measured_nothing_is_named(call, tmp_path, created, named):
    store(tmp_path, STEADY)
    plan = {"study": {"name": "regression"}, "site": {"name": "here"}}
    write_versioned(tmp_path / "stopped" / "run.json", {"created": night(created).isoformat(), "plan": plan})
    assert ("stopped, the newest run" in call("--strict", code=int(named)).stderr) == named


def test_the_threshold_and_the_filters_narrow_what_is_reported(call, tmp_path):
    store(tmp_path, DROP, STEADY.assign(series="two", site="there"))
    assert statuses(call("--threshold", "40", "--format", "json")) == []
    assert "No open regression in 1 series" in call("--site", "there").stdout
    assert call("--site", "there", "--format", "csv").stdout.startswith("id,status,")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--accept", "all"], "needs a reason"),
        (["--note", "why"], "goes with --accept"),
        (["--accept", "all", "--note", "caf\udce9"], "not UTF-8"),
        (["--accept", "all", "--accept", "f00", "--note", "why"], "no change 'f00'"),
        (["--threshold", "0.1"], "For 10 %, write 10"),
        (["--site", "her"], "Did you mean 'here'"),
        (["--results", "nowhere"], "no history in nowhere"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(call, tmp_path, arguments, message):
    store(tmp_path, DROP)
    with pytest.raises(UserError, match=message):
        call(*arguments)
    assert not (tmp_path / "acceptances").exists()


def test_compare_sets_two_runs_side_by_side_and_says_that_they_differ(call, tmp_path):
    store(tmp_path, measurements({"sync": [1, 2]}, run="old"), name="old")
    store(tmp_path, measurements({"sync": [1, 2]}, run="new", time=night(1), options='{"ghost_cells":2}'), name="new")
    sentence = "The configurations of old and new differ: ghost_cells: not set -> 2."
    assert sentence in call("old", "new", command="compare").stdout
    assert sentence in call("--by", "run", "--format", "json", command="compare").stderr


def test_the_regression_study_is_never_fitted_so_that_its_series_last():
    assert not load_study("regression").fit
