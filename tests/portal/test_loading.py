import json
import os

import pandas as pd
import pyarrow.parquet as pq
import pytest

from ckptlab.errors import UserError
from ckptlab.results import kept, table
from ckptlab.results.columns import COLUMNS
from ckptlab.results.index import load_columns, load_index, load_indexed
from ckptlab.results.run_folder import RunFolder, run_folders, write_versioned
from ckptlab.results.table import derive_tables, load_details, load_runs, load_table, write_parquet, write_table
from made_up import measurements, together


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.setenv("CKPTLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(kept, "FOLDERS_WORTH_KEEPING", 1)
    return tmp_path / "results"


def stored(results, name, rows):
    folder = RunFolder(results / name)
    write_table(rows, folder.table_file)
    return folder


def recorded(results, name, rows, launch="0001", rank_times=None):
    folder = RunFolder(results / name)
    write_versioned(folder.description_file, {})
    content = {"rows": json.loads(rows.to_json(orient="records", date_format="iso")), "step_times": {}}
    write_versioned(folder.record_file(launch), content | {"rank_times": rank_times or {}})
    return folder


def test_stored_and_recorded_rows_come_back_as_they_were(results):
    rows = measurements({"sync": [1, None], "direct": [2, 4]})
    for folder in (stored(results, "a", rows), recorded(results, "b", rows)):
        pd.testing.assert_frame_equal(load_runs([folder]).table, rows)
    assert load_table(results / "missing").table.dtypes.astype("str").to_dict() == COLUMNS


def test_a_file_from_before_a_column_existed_loads_with_it_empty(results):
    rows = measurements({"sync": [1, 2]})
    write_parquet(rows.drop(columns=["role", "emulated", "files"]), results / "old" / "measurements.parquet")
    loaded, problems = load_table(results)
    assert problems == []
    assert loaded[["role", "emulated", "files"]].isna().all(axis=None)
    assert loaded.dtypes.astype("str").to_dict() == COLUMNS
    assert len(load_runs(run_folders(results), ["role"]).table) == 2


def test_a_column_of_the_wrong_type_spoils_only_its_own_file(results):
    stored(results, "good", measurements({"sync": [1]}))
    write_parquet(measurements({"sync": [1]}).assign(seconds="fast"), results / "bad" / "measurements.parquet")
    recorded(results, "worse", measurements({"sync": [1]}).assign(ranks="many"))
    loaded, problems = load_table(results)
    assert len(loaded) == 1
    assert ["bad" in problems[0], "0001.json" in problems[1]] == [True, True]


def test_categories_hold_the_same_values(results):
    stored(results, "a", measurements({"sync": [1]}))
    recorded(results, "b", measurements({"direct": [1]}))
    loaded = load_runs(run_folders(results), ["method", "role"], categories=["method", "role"]).table
    assert (loaded.dtypes == "category").all()
    assert list(loaded["method"]) == ["sync", "direct"]


def test_the_index_counts_each_run_of_an_import_and_loads_only_what_is_chosen(results, monkeypatch):
    monkeypatch.setattr(table, "_ROWS_PER_GROUP", 2)
    rows = together(
        measurements({"sync": [1, 2, None]}, run="a"),
        measurements({"sync": [3]}, run="a", site=None),
        measurements({"sync": [4]}, run="b", operation="simulation"),
        measurements({"sync": [5]}, run=None, role="load"),
    )
    assert pq.read_metadata(stored(results, "import", rows).table_file).num_row_groups == 3
    found = load_index(results).table
    counts = found[["rows", "ok", "failed", "transfer_rows", "loop_rows", "interference_rows"]].to_numpy().tolist()
    assert counts == [[3, 2, 1, 3, 0, 0], [1, 1, 0, 1, 0, 0], [1, 1, 0, 0, 1, 0], [1, 1, 0, 1, 0, 1]]
    chosen = [list(load_indexed(results, found.iloc[[number]], ["seconds"]).table["seconds"]) for number in (1, 2, 3)]
    assert chosen == [[3], [4], [5]]
    pd.testing.assert_frame_equal(load_indexed(results, found).table, rows)
    assert load_indexed(results, found.iloc[:0]).table.empty


def test_a_row_that_two_folders_hold_counts_once(results):
    rows = measurements({"sync": [1, 2, 3]})
    stored(results, "run-1", rows)
    stored(results, "import", rows.head(2))
    assert sorted(load_indexed(results, load_index(results).table, ["seconds"]).table["seconds"]) == [1, 2, 3]


def test_a_kept_index_spares_the_reading_and_is_never_stale(results, monkeypatch):
    first = stored(results, "a", measurements({"sync": [1]}, run="a", site="x"))
    gone = stored(results, "b", measurements({"sync": [1]}, run="b"))
    recorded(results, "c", measurements({"sync": [1]}, run="c"))
    before = sorted(results.rglob("*"))
    cold = load_index(results).table
    assert sorted(results.rglob("*")) == before

    read, original = [], kept.read_folders
    monkeypatch.setattr(kept, "read_folders", lambda runs, *rest: read.extend(runs) or original(runs, *rest))
    pd.testing.assert_frame_equal(load_index(results).table, cold)
    assert read == []

    status = first.table_file.stat()
    stored(results, "a", measurements({"sync": [1]}, run="a", site="y"))
    os.utime(first.table_file, ns=(status.st_atime_ns, status.st_mtime_ns))
    gone.table_file.unlink()
    recorded(results, "c", measurements({"sync": [1]}, run="c"), launch="0002")
    assert load_index(results).table[["run", "site", "rows"]].to_numpy().tolist() == [["a", "y", 1], ["c", "local", 2]]


def test_kept_columns_are_those_of_the_files_in_the_same_order(results):
    columns = ["run", "method", "role", "time", "ranks", "emulated", "seconds"]
    for name, seconds in (("b", 1), ("c", 2), ("a", 3), ("b", 4)):
        stored(results, name, measurements({name: [seconds, None]}, run=name))
        for _ in range(2):
            loaded = load_columns(results, columns).table
            expected = load_table(results).table[columns]
            pd.testing.assert_frame_equal(loaded.astype(expected.dtypes), expected)
    assert loaded["method"].dtype == "category"
    assert load_columns(results / "missing", columns).table.empty


def test_the_cache_holds_only_its_newest_files(results, tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "MOST_FILES", 2)
    for name in "abc":
        stored(results / name, "run", measurements({"sync": [1]}))
        load_index(results / name)
    assert len(list((tmp_path / "cache" / "derived").iterdir())) == 2


def test_the_cache_is_private_and_evicts_temporary_files(results, tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "MOST_FILES", 1)
    (cache_directory := tmp_path / "cache" / "derived").mkdir(parents=True)
    (temporary_file := cache_directory / ".killed.parquet.0000.tmp").touch()
    os.utime(temporary_file, (0, 0))
    stored(results, "run", measurements({"sync": [1]}))
    load_index(results)
    assert (cache_directory.stat().st_mode & 0o777, temporary_file.exists()) == (0o700, False)


def test_a_damaged_or_unwritable_cache_changes_nothing(results, tmp_path, monkeypatch):
    stored(results, "a", measurements({"sync": [1]}))
    expected = load_index(results).table
    (file,) = (tmp_path / "cache" / "derived").iterdir()
    file.write_text("cut short")
    pd.testing.assert_frame_equal(load_index(results).table, expected)
    monkeypatch.setenv("CKPTLAB_CACHE", str(file))
    pd.testing.assert_frame_equal(load_index(results).table, expected)


def test_a_damaged_table_is_named_each_time_and_its_records_stand_in(results):
    stored(results, "a", measurements({"sync": [1]}))
    recorded(results, "b", measurements({"sync": [1]})).table_file.write_text("cut short")
    for _ in range(2):
        found, (problem,) = load_index(results)
        assert list(found["folder"]) == ["a", "b"]
        assert "measurements.parquet is damaged" in problem


def test_damaged_rank_times_come_from_the_records_or_are_named(results):
    times = {"x": {"host": ["n1", "n2"], "seconds": [1, 2], "close_seconds": [1, 1]}}
    folder = recorded(results, "a", measurements({"sync": [1]}), rank_times=times)
    derive_tables(folder)
    folder.detail_file("rank_times").write_text("cut short")
    assert list(load_details(results, ["a"], "rank_times")["seconds"]) == [1, 2]
    folder.record_file("0001").unlink()
    with pytest.raises(UserError, match=r"rank_times\.parquet is damaged"):
        load_details(results, ["a"], "rank_times")
