"""A run is identified by its run.json, so copying or renaming its directory changes no result."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ckptlab.cli.main import app
from ckptlab.cli.portal import example_results
from ckptlab.errors import UserError
from ckptlab.execution.repeating import find_run, stored_study
from ckptlab.results.index import load_columns, load_index
from ckptlab.results.run_folder import RunFolder, run_folders
from ckptlab.results.table import load_table, write_table

STORED_RESULTS = Path(__file__).parents[1] / "stored" / "results-1"
RUN = "20270102-120347-layouts-16ba84"
IMPORT = "20260124-000000-import-1930b93a51"
COMMANDS = [["export"], ["export", "--rank-times"], ["export", "layouts"], ["compare"], ["regress"], ["runs"]]


@pytest.fixture
def results(tmp_path):
    return shutil.copytree(STORED_RESULTS, tmp_path / "results")


def invoke(results, *arguments, exit_code=0):
    result = CliRunner().invoke(app, [*map(str, arguments), "--results", str(results)], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def read_rows(results, *arguments):
    rows = json.loads(invoke(results, *arguments, "--format", "json").stdout)
    return sorted((row | {"directory": None, "import": None} for row in rows), key=str)


@pytest.mark.parametrize("operation", [shutil.copytree, shutil.move])
@pytest.mark.parametrize(
    ("name", "new_name"), [(RUN, "0 backup"), (RUN, "20270102-120347-baseline-16ba84"), (IMPORT, "history")]
)
def test_copying_or_renaming_a_directory_changes_no_output(results, operation, name, new_name):
    def read_outputs():
        row_counts = [load_index(results).table["rows"].sum(), len(load_columns(results, ["seconds"]).table)]
        return [*row_counts, *(read_rows(results, *command) for command in COMMANDS)]

    expected = read_outputs()
    operation(results / name, results / new_name)
    assert read_outputs() == expected


@pytest.mark.parametrize("operation", [shutil.copytree, shutil.move])
def test_copying_or_renaming_a_run_changes_no_verdict(tmp_path, operation):
    (original,) = example_results().glob("*gtc-files*")
    directory = shutil.copytree(original, tmp_path / original.name)
    expected = read_rows(tmp_path, "claims", "wan2019")
    assert {row["run"] for row in expected} == {original.name, None}
    operation(directory, tmp_path / "baseline")
    assert read_rows(tmp_path, "claims", "wan2019") == expected
    assert read_rows(tmp_path, "claims", "wan2019", "--run", "baseline") == expected


def test_renamed_run_is_found_by_either_name(results, tmp_path):
    (results / RUN).rename(results / "baseline")
    assert "baseline" in invoke(results, "runs").stdout
    for name in (RUN, "baseline"):
        assert {row["run"] for row in read_rows(results, "export", name)} == {RUN}
        assert stored_study(find_run(results, name)).name == "layouts"
        invoke(results, "report", "--run", name, "-o", tmp_path / "report.html")
        assert f"ckptlab run --from {RUN}" in (tmp_path / "report.html").read_text()


def test_finished_copy_takes_precedence_over_unfinished_original(results):
    expected = read_rows(results, "export")
    shutil.copytree(results / RUN, results / "copy")
    (results / RUN / "measurements.parquet").unlink()
    shutil.rmtree(results / RUN / "records")
    assert read_rows(results, "export") == expected


def test_copy_with_different_rows_is_reported(results):
    copy = RunFolder(shutil.copytree(results / RUN, results / "edited"))
    write_table(load_table(results).table.head(1), copy.table_file)
    assert f"{copy.path} is left out" in invoke(results, "regress", exit_code=1).stderr


def test_run_name_that_is_a_path_is_ignored(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "run.json").write_text('{"format": 1, "run": "../b"}')
    assert [run.name for run in run_folders(tmp_path)] == ["a"]


@pytest.mark.parametrize(
    "content",
    [
        [],
        {"name": "another tool"},
        {"format": 1, "plan": []},
        {"format": 1, "created": "", "plan": {"study": "a", "site": "b"}},
        {"format": 1, "created": "", "plan": {"study": {"name": "a"}, "site": {"name": "b", "partitions": 3}}},
        {"format": 1, "created": "", "plan": {"study": {"name": "a", "workload": []}, "site": {"name": "b"}}},
    ],
    ids=range(6),
)
def test_foreign_run_json_is_named_by_every_command(results, tmp_path, content):
    (results / RUN / "run.json").write_text(json.dumps(content))
    path = str(results / RUN / "run.json")
    assert path in invoke(results, "runs").stderr
    assert path in invoke(results, "claims", "wan2019", exit_code=1).stderr
    assert path in invoke(results, "report", "--run", RUN, "-o", tmp_path / "report.html").stderr
    with pytest.raises(UserError, match=r"run\.json"):
        invoke(results, "run", "--from", RUN)


def test_stored_study_with_unknown_method_is_rejected(results):
    path = results / RUN / "run.json"
    path.write_text(path.read_text().replace('"method": "para"', '"method": "future"'))
    with pytest.raises(UserError, match=r"methods\[1\].method is 'future'"):
        stored_study(find_run(results, RUN))
