import csv
import io
import math
import subprocess

import pytest

from ckptlab.processes import python
from ckptlab.results.table import write_table
from made_up import measurements, together


@pytest.fixture
def measured(lab):
    point = {"mu": 4, "nodes": 4, "oversubscribed": True, "emulated": True}
    table = together(
        measurements({"sync": [5, 6], "direct": [2, 3]}),
        measurements({"sync": [200, 210, 190], "direct": [80, 100, 125]}, **point),
        measurements({"sync": [70, 70, 70], "direct": [30, 30, 30]}, operation="read", **point),
        measurements({"direct": [400, 400, 400]}, mode="async", stall_seconds=2.0, **point),
    )
    path = lab.folder / "results" / "run-1" / "measurements.parquet"
    path.parent.mkdir(parents=True)
    write_table(table, path)
    return lab


def test_typed_values_give_a_row_for_each_model(lab):
    words = "interval --checkpoint 120s --run-time 24h --runs 3 --crash-probability 0.5"
    young, daly, thomine = lab.json(*words.split())
    assert [row["model"] for row in (young, daly, thomine)] == ["young", "daly", "thomine"]
    assert young["interval_seconds"] == pytest.approx(math.sqrt(2 * 120 * 3 * 86400 / math.log(2)))
    assert thomine["checkpoints_per_run"] == pytest.approx(7.44, abs=0.005)
    assert daly["waste"] < young["waste"] < thomine["waste"]


def test_nodes_fail_in_steady_state_and_the_assumed_law_is_named(lab):
    done = lab("interval", "--checkpoint", "2min", "--nodes", 100_000, "--format", "csv")
    assert float(next(csv.DictReader(io.StringIO(done.stdout)))["mtbf_seconds"]) == pytest.approx(1457, abs=0.5)
    assert "Thomine's figures" in done.stderr


def test_a_typed_law_and_stall_are_used(lab):
    words = "interval --checkpoint 100s --alpha 0.02 --restart 1min --nodes 24 --node-lifetime 10d --shape 1"
    young = lab.json(*words.split())[0]
    assert (young["mtbf_seconds"], young["stall_seconds"], young["restart_seconds"]) == (36000, 2, 60)


def test_equation_5_is_given_on_request(lab):
    [row] = lab.json("interval", "--nodes", 100_000, "--equation-5", 0.9)
    assert row["equation_5_seconds"] == pytest.approx(143, abs=0.5)


def test_typed_values_do_not_wait_for_pandas():
    command = python("-X", "importtime", "-m", "ckptlab", "interval", "--checkpoint", "2min", "--mtbf", "1d")
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "typer" in done.stderr
    assert "pandas" not in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--checkpoint 0s --mtbf 1d", "--checkpoint is 0s, but must be greater than 0"),
        ("--checkpoint 1s --mtbf 1d --restart -1s", "--restart is -1s"),
        ("--checkpoint 5m --mtbf 1d", "Write it like"),
        ("--checkpoint 1s --mtbf 1e99y", "--mtbf is 1e99y"),
        ("--checkpoint 2h --mtbf 1h", "would never finish"),
        ("--checkpoint 1s --stall 2s --mtbf 1d", "a part of --checkpoint"),
        ("--checkpoint 1s --alpha nan --mtbf 1d", "--alpha is nan"),
        ("--checkpoint 1s --nodes 4 --shape 0", "--shape is 0"),
        ("--checkpoint 1s --run-time 1d --crash-probability 1", "below 1"),
        ("--checkpoint 1s --crash-probability 0.5", "needs --run-time"),
        ("--checkpoint 1s --mtbf 1d --nodes 4", "both set the failure rate"),
        ("--checkpoint 1s --mtbf 1d --method sync", "either typed or measured"),
        ("--checkpoint 1s --nodes 4 --equation-5 0.1", "advice never uses it"),
        ("--checkpoint 1s", "Give --mtbf or --nodes"),
        ("--mtbf 1d", "Type --checkpoint"),
    ],
)
def test_bad_input_gets_one_line_and_no_number(lab, words, message):
    done = lab("interval", *words.split(), code=2)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_measurements_give_the_times_and_their_source(measured):
    young = measured.json("interval")[0]
    assert (young["method"], young["mode"], young["rounds"], young["nodes"]) == ("direct", "blocking", 3, 4)
    assert [young["checkpoint_seconds"], young["restart_seconds"]] == pytest.approx([305 / 3, 30])
    assert young["interval_low"] == pytest.approx(math.sqrt(2 * young["stall_low"] * young["mtbf_seconds"]))
    assert young["extrapolated"] is False


def test_the_table_states_the_extrapolation_the_regime_and_the_caveats(measured):
    text = measured("interval", "run-1", "--mode", "async", "--nodes", 40, "--mtbf", "2h").stdout
    for phrase in (
        "3 rounds of direct (async) on 4 nodes",
        "Scaled from 4 GiB on 4 nodes to 40 GiB on 40 nodes",
        "limited by the duration of the write",
        "No read was timed",
        "Oversubscribed",
        "Emulated",
    ):
        assert phrase in text


def test_a_typed_restart_replaces_the_measured_one(measured):
    young = measured.json("interval", "--method", "sync", "--mtbf", "1d", "--restart", "10min")[0]
    assert (young["method"], young["restart_seconds"], young["restart_rounds"]) == ("sync", 600, None)


def test_an_unknown_method_gets_a_suggestion(measured):
    assert "Did you mean 'direct'?" in measured("interval", "--method", "drect", code=2).stderr


def test_a_heavy_tail_is_planned_with_its_mean_and_shown(lab):
    write_table(measurements({"sync": [60] * 8 + [600] * 2}), lab.folder / "results/run-1/measurements.parquet")
    text = lab("interval").stdout
    assert "durable after 2.8 min" in text
    assert "in 2 of 10 rounds, and up to 10 min" in text
