"""Volatile and node-local storage is marked, and never planned with against node loss."""

import json

import pytest
from typer.testing import CliRunner

from ckptlab.cli.main import app
from ckptlab.errors import UserError
from ckptlab.results.table import write_table
from made_up import measurements


@pytest.fixture(params=[("tmpfs", "volatile"), ("ext4", "node-local")])
def label(request, tmp_path, monkeypatch):
    file_system_type, label = request.param
    monkeypatch.chdir(tmp_path)
    table = measurements({"sync": [1, 2, 3]}, filesystem=file_system_type)
    write_table(table, tmp_path / "results/run-1/measurements.parquet")
    return label


def run_command(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


@pytest.mark.parametrize("options", ["", "--nodes 2", "--node-lifetime 1y"])
def test_interval_refuses_to_plan_against_node_failures(label, options):
    with pytest.raises(UserError, match=f"is {label} .* lost with its node"):
        run_command(f"interval {options}")


def test_interval_with_a_typed_mtbf_excludes_node_loss(label):
    text = run_command("interval --mtbf 1d").stdout
    assert "does not protect against node loss" in text
    assert label in text
    assert "durable after" not in text
    row = json.loads(run_command("interval --mtbf 1d --format json").stdout)[0]
    assert row["storage_class"] == label.replace("-", "_")


def test_the_heading_of_compare_names_the_storage_class(label):
    heading = run_command("compare").stdout.strip().splitlines()[0]
    assert label in heading
    assert ("durable" in heading) == (label == "node-local")


def test_the_report_names_the_storage_class(label, tmp_path):
    run_command("report -o report.html")
    page = (tmp_path / "report.html").read_text()
    assert f"is {label}" in page
    assert "stable storage" not in page
