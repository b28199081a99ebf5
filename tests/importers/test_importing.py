import gzip
import json
import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

from ckptlab.cli.main import app
from ckptlab.errors import UserError
from ckptlab.importers import source
from ckptlab.importers.importing import import_files
from ckptlab.importers.source import LARGEST_FILE, Choices
from ckptlab.results.run_folder import RunFolder, run_folders
from ckptlab.results.selection import Selection, list_runs, newest_runs, select
from ckptlab.results.table import write_table
from made_up import measurements
from support.importer import Importer, build_nightly_csv, ior_text

NIGHTS = [ior_text([("write", 100 * day)] * 2, began=f"Mon Mar  {day} 10:00:00 2026") for day in (1, 2, 3)]
OWN_RUN = "20260101-000000-layouts-abc123"


def ckptlab(*arguments):
    result = CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def own_results(tmp_path):
    texts = ["=1+1", "'=quoted", "''@two", "-x", "'plain", ' spaced, "and" quoted ', "two\nlines\r", "NA", "007", "é;ü"]
    table = measurements({"sync": [1 / 3] * len(texts), "para": [None] * len(texts)}, run=OWN_RUN, series="s")
    table = table.assign(reason=texts * 2, bytes=2**60 + 1, time=pd.Timestamp("2026-01-01T00:00:00.123456Z"))
    write_table(table, RunFolder(tmp_path / "own" / "results" / OWN_RUN).table_file)
    return Importer(tmp_path / "own")


def test_good_files_go_into_one_folder_and_bad_ones_are_named(lab):
    files = Importer(lab.folder)
    for name, content in {
        "in/a.txt": NIGHTS[0],
        "in/deep/b.txt.gz": gzip.compress(NIGHTS[1].encode()),
        "in/cut.gz": gzip.compress(NIGHTS[2].encode())[:-20],
        "in/empty.txt": "",
        "in/letter.txt": "Dear all\n",
        "in/.hidden": "",
    }.items():
        files.write(name, content)
    done = lab("import", "in", "missing.txt", "--site", "alps", "--format", "json", code=2)
    report = {row["file"]: row for row in json.loads(done.stdout)}
    assert {name: row["new_rows"] for name, row in report.items() if not row["reason"]} == {
        "in/a.txt": 2,
        "in/deep/b.txt.gz": 2,
    }
    for cause in (
        "cut.gz: The gzip",
        "empty.txt: It is empty",
        "letter.txt: It is of an unknown",
        "missing.txt: No such",
    ):
        assert cause in done.stderr
    [folder] = files.results.iterdir()
    described = RunFolder(folder).description()["imported"]
    assert [each["file"] for each in described["files"]] == ["in/a.txt", "in/deep/b.txt.gz"]
    assert set(files.table()["site"]) == {"alps"}


def test_a_renamed_gzipped_or_grown_file_adds_only_what_is_new(importer):
    assert importer.outcome(NIGHTS[0], "log").new_rows == 2
    assert len(importer.rows(gzip.compress(NIGHTS[0].encode()), "other.gz")) == 2
    assert len(run_folders(importer.results)) == 1
    assert importer.outcome("".join(NIGHTS), "log").new_rows == 4
    assert len(importer.table()) == 6


def test_importing_a_folder_passes_over_the_results_inside_it(importer):
    importer.rows(NIGHTS[0], "log")
    assert len(import_files([importer.folder], importer.results, Choices()).outcomes) == 1


def test_a_file_past_the_limit_is_refused_whether_packed_or_not(importer, monkeypatch):
    with (sparse := importer.folder / "sparse").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    assert "limit of 256 MiB" in importer.outcome(sparse).reason
    monkeypatch.setattr(source, "LARGEST_FILE", 2**20)
    assert "limit of 1 MiB" in importer.outcome(gzip.compress(b"x" * 2**21)).reason


@pytest.mark.parametrize("form", ["csv", "json", "parquet"])
def test_our_own_export_comes_back_as_it_was_and_only_once(importer, own_results, form):
    own_results.rows(NIGHTS[0])
    exported = importer.folder / f"export.{form}"
    ckptlab("export", "--results", own_results.results, "--output", exported)
    pd.testing.assert_frame_equal(importer.rows(exported), own_results.table(), check_exact=True)
    assert own_results.outcome(exported).new_rows == 0


def test_parquet_is_exported_into_a_relative_directory_with_a_colon(importer, own_results, monkeypatch):
    monkeypatch.chdir(importer.folder)
    ckptlab("export", "--results", own_results.results, "--output", "run-10:00/export.parquet")
    assert len(importer.rows(importer.folder / "run-10:00" / "export.parquet")) == len(own_results.table())


def test_an_edited_export_never_replaces_a_measured_row(own_results):
    rows = json.loads(ckptlab("export", "--results", own_results.results, "--format", "json"))
    rows[0]["seconds"] = 99.0
    assert "--replace does not apply" in own_results.outcome(json.dumps(rows), replace=True).reason
    assert 99.0 not in own_results.table()["seconds"].tolist()


@pytest.mark.parametrize("form", ["csv", "json", "parquet"])
def test_a_csv_adds_nothing_to_an_imported_export_of_its_rows(importer, own_results, form):
    content = build_nightly_csv([1, 2], ",app,jobid,ranks", lambda day: f",hacc,{day},8")
    own_results.rows(content)
    ckptlab("export", "--results", own_results.results, "--output", importer.folder / f"export.{form}")
    exported = importer.rows(importer.folder / f"export.{form}")
    pd.testing.assert_frame_equal(importer.rows(content), exported)


def test_merged_results_folders_give_each_row_once(importer, own_results):
    ckptlab("export", "--results", own_results.results, "--output", importer.folder / "export.csv")
    rows = importer.rows(importer.folder / "export.csv")
    shutil.copytree(own_results.results, importer.results, dirs_exist_ok=True)
    assert len(select(Selection(importer.results)).table) == len(rows)


def test_imported_runs_are_listed_and_named_like_any_other(importer):
    importer.rows("".join(NIGHTS))
    runs, problems = list_runs(importer.results)
    assert ([(run["time"][:10], run["state"], run["ok"]) for run in runs], problems) == (
        [(f"2026-03-0{day}", "imported", 2) for day in (1, 2, 3)],
        [],
    )
    for name, rows in ((runs[0]["run"], 2), ("20260303", 2), (runs[0]["import"], 6), ("import", 6)):
        assert len(select(Selection(importer.results, [name])).table) == rows
    with pytest.raises(UserError, match="part of 3 runs"):
        select(Selection(importer.results, ["ior"]))
    compared = ckptlab("compare", "20260301", "20260303", "--by=run", "--format=json", "--results", importer.results)
    assert sorted(row["speedup"] for row in json.loads(compared)) == pytest.approx([1, 3])


def test_an_import_does_not_displace_measured_runs_as_the_newest(importer, own_results):
    assert newest_runs(importer.rows("".join(NIGHTS)))["run"].str[:8].unique().tolist() == ["20260303"]
    assert set(newest_runs(own_results.rows("".join(NIGHTS)))["run"]) == {OWN_RUN}


@pytest.mark.parametrize(
    "option", ["--timezone=Mars/Base", "--timezone=../x", "--time=noon", "--column=rate", "--column=speed=rate"]
)
def test_a_bad_option_is_refused_before_anything_is_read(importer, option):
    with pytest.raises(UserError, match=option.partition("=")[0]):
        ckptlab("import", importer.write("log", NIGHTS[0]), option, "--results", importer.results)
    assert not importer.results.exists()
