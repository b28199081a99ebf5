"""Snakemake and ReFrame work on their own, as their users expect."""

import json
import subprocess

import pytest

from ckptlab.paths import root
from ckptlab.site.default_toolchain import environment_for

pytestmark = pytest.mark.usefixtures("build")


def call(lab, *command, env=None):
    environment = environment_for("default") | (env or {})
    done = subprocess.run(command, cwd=lab.folder, env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_snakemake_runs_launches_in_order_one_at_a_time_and_its_dry_run_is_dry(lab):
    command = ["snakemake", "-s", root() / "Snakefile", "--config", f"study={lab.study(rounds=3)}"]
    code, output = call(lab, *command, "--dry-run")
    assert (code, "launch" in output, (lab.folder / "results").exists()) == (0, True, False)
    code, output = call(lab, *command, "--cores", "4")
    assert code == 0, output
    rounds = [row["round"] for row in sorted(lab.json("export"), key=lambda row: row["time"])]
    assert rounds == [1] * 4 + [2] * 4 + [3] * 4
    assert not list(lab.folder.glob("results/*/work"))


def test_snakemake_names_a_fault_in_the_study(lab):
    code, output = call(lab, "snakemake", "-s", root() / "Snakefile", "--config", "study=quikstart")
    assert (code, "Did you mean 'quickstart'?" in output, "Traceback" in output) == (1, True, False)


def reframe(lab, env=None):
    study = lab.folder / lab.study()
    command = [
        "reframe",
        "-c",
        root() / "reframe_checks",
        "-r",
        "-S",
        f"study={study}",
        "--report-file=report.json",
    ]
    code, output = call(lab, *command, env={"HOME": str(lab.folder)} | (env or {}))
    return code, output, json.loads((lab.folder / "report.json").read_text())["runs"][0]["testcases"][0]


def test_the_reframe_check_reports_each_methods_bandwidth(lab):
    code, output, case = reframe(lab)
    assert code == 0, output
    values = {name.split(":")[-1]: value for name, value in case["perfvalues"].items()}
    assert sorted(values) == ["direct_read", "direct_write", "sync_read", "sync_write"]
    assert all(value[0] > 0 and value[4] == "GiB/s" for value in values.values())


def test_the_reframe_check_fails_when_a_method_does(lab, fault):
    code, _, case = reframe(lab, fault("lose", "-sync/"))
    assert (code, case["fail_phase"]) == (1, "sanity")
    assert "sync: during read: wrong data" in case["fail_reason"]
