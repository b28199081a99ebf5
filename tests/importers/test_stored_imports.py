"""stored/imports-1 has made-up files, the results that commit 80f75e4 imported from them, and its export of those.

corrected.csv was imported twice: first with its last number cut short, and then as it is now.
"""

import json
import shutil
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from ckptlab.importers.importing import import_files
from ckptlab.importers.source import Choices
from ckptlab.results.plain_rows import records
from support.importer import MIB, Importer

STORED = Path(__file__).parents[1] / "stored" / "imports-1"
CHOICES = {
    "plain": Choices(),
    "options.csv": Choices(
        site="lumi",
        scratch="/flash",
        zone=ZoneInfo("Europe/Helsinki"),
        columns={"time": "start", "bandwidth_bytes_per_s": "rate:GiB/s"},
        keys=["host"],
    ),
    "corrected.csv": Choices(site="alps"),
}


@pytest.fixture
def importer(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
    return Importer(Path.cwd())


def test_stored_imports_give_the_rows_that_they_gave_then(importer):
    rows = [{name: value for name, value in row.items() if value is not None} for row in records(importer.table())]
    assert rows == json.loads((STORED / "export.json").read_text())


@pytest.mark.parametrize("name", CHOICES)
@pytest.mark.parametrize("is_moved", [False, True])
def test_importing_the_same_files_again_changes_nothing(importer, name, is_moved):
    path = Path(name).rename("moved") if is_moved else Path(name)
    result = import_files([path], importer.results, CHOICES[name])
    assert result.folder is None
    assert {(outcome.new_rows, outcome.reason) for outcome in result.outcomes} == {(0, None)}


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("plain/sweep.csv", "2026-02-03 03:00,sync,2,2,2.75,hacc,4,4.10,324,ok\n"),
        ("options.csv", "2026-03-03 02:00,1.5,n2\n"),
        ("corrected.csv", "2026-01-04,103\n"),
    ],
)
def test_a_new_line_continues_its_stored_series(importer, name, line):
    before = importer.table()
    Path(name).write_text(Path(name).read_text() + line)
    assert import_files([Path(name)], importer.results, CHOICES[name.partition("/")[0]]).regrouped_count == 0
    after = importer.table()
    assert (len(after), set(after["series"])) == (len(before) + 1, set(before["series"]))


def test_a_history_that_a_counter_had_split_is_joined_when_it_grows(importer):
    assert importer.table().query("site == 'leo'")["series"].nunique() == 2
    path = Path("plain/counter.csv")
    rows = importer.rows(path.read_text() + "2026-01-07,106,leo,0\n", path).query("site == 'leo'")
    assert (len(rows), rows["series"].nunique()) == (7, 1)


def test_replace_repairs_rows_that_were_doubled_or_merged(importer):
    assert "--replace would remove 1 stored row" in importer.outcome(Path("corrected.csv"), site="alps").notes[0]
    for name, choices in CHOICES.items():
        import_files([Path(name)], importer.results, choices, replace=True)
    rows = importer.table()
    assert sorted(rows.query("source == 'corrected.csv'")["bandwidth_bytes_per_s"] / MIB) == [100, 101, 102]
    assert sorted(rows.query("site == 'vega'")["seconds"]) == [2, 2, 3]
    assert rows.query("study == 'reframe'")["source"].tolist() == ["perflog.log"] * 2


def test_a_corrected_zone_conflicts_with_stored_rows(importer):
    outcome = importer.outcome(Path("plain/sweep.csv"), zone=ZoneInfo("Asia/Tokyo"))
    assert "conflicts with 8 stored rows" in outcome.reason
