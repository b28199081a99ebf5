"""A file that contradicts stored rows is named, and --replace stores its rows without changing any stored file."""

import os
import shutil
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from ckptlab.importers.importing import import_files
from ckptlab.importers.source import Choices
from ckptlab.results import kept
from ckptlab.results.index import load_columns
from ckptlab.results.run_folder import run_folders
from ckptlab.results.selection import Selection, list_runs, select
from ckptlab.results.table import load_table
from support.importer import MIB, Importer, build_nightly_csv, build_reframe_perflog, ior_text

RATES = [100, 101, 102, 103, 104]
PLAIN = build_nightly_csv(RATES)
CORRECTED = PLAIN.replace(",102", ",202")
WITH_CELLS = build_nightly_csv(RATES, ",app,jobid", lambda day: f",hacc,{700 + day}")
UNNAMED_RATE = PLAIN.replace("Bandwidth (MiB/s)", "rate")
TOKYO = {"zone": ZoneInfo("Asia/Tokyo")}

# The first content and options, the second content and options, and the text that names the difference.
CORRECTIONS = {
    "result": (PLAIN, {}, CORRECTED, {}, "bandwidth_bytes_per_s is 211,812,352 instead of 106,954,752"),
    "cut_number": (PLAIN[:-2], {}, PLAIN + "2026-01-06,105\n", {}, "at 2026-01-05T00:00:00Z"),
    "cut_job_id": (WITH_CELLS[:-2], {}, WITH_CELLS, {}, "jobid is 704 instead of 70"),
    "key_cell": (WITH_CELLS.replace("hacc,702", "hac,702"), {}, WITH_CELLS, {}, 'app is "hacc" instead of "hac"'),
    "date_cell": (PLAIN.replace("01-03", "01-02"), {}, PLAIN, {}, "time is 2026-01-03T00:00:00Z instead of"),
    "added_key": (PLAIN, {}, WITH_CELLS, {}, 'app is "hacc" instead of empty'),
    "removed_key": (WITH_CELLS, {}, PLAIN, {}, 'app is empty instead of "hacc"'),
    "renamed_key": (WITH_CELLS, {}, WITH_CELLS.replace("app", "code"), {}, 'code is "hacc"'),
    "added_label": (PLAIN, {}, build_nightly_csv(RATES, ",ranks", lambda day: ",8"), {}, "ranks is 8 instead of empty"),
    "added_size": (PLAIN, {}, build_nightly_csv(RATES, ",bytes", lambda day: ",8"), {}, "bytes is 8 instead of empty"),
    "added_site": (PLAIN, {}, build_nightly_csv(RATES, ",site", lambda day: ",alps"), {}, 'site is "alps"'),
    "unit_in_header": (PLAIN, {}, PLAIN.replace("MiB", "GiB"), {}, "conflicts with 5 stored rows"),
    "unit_option": (
        UNNAMED_RATE,
        {"columns": {"bandwidth_bytes_per_s": "rate:MB/s"}},
        UNNAMED_RATE,
        {"columns": {"bandwidth_bytes_per_s": "rate:MiB/s"}},
        "104,857,600 instead of 100,000,000",
    ),
    "mapping": (WITH_CELLS, {}, WITH_CELLS, {"columns": {"site": "app"}}, 'site is "hacc"'),
    "zone": (PLAIN, {}, PLAIN, TOKYO, "time is 2025-12-31T15:00:00Z instead of 2026-01-01T00:00:00Z"),
    "zone_and_result": (PLAIN, {}, CORRECTED, TOKYO, "conflicts with 5 stored rows"),
    "site": (PLAIN, {"site": "alsp"}, PLAIN + "2026-01-06,105\n", {"site": "alps"}, 'site is "alps" instead of "alsp"'),
    "ior_site": (ior_text(), {}, ior_text(), {"site": "alps"}, 'site is "alps" instead of "imported"'),
    "ior_zone": (ior_text(), {}, ior_text(), TOKYO, "time is 2026-03-02T01:00:00Z"),
    "perflog_cut_unit": (build_reframe_perflog(2)[:-3], {}, build_reframe_perflog(2), {}, 'unit is "GB/s"'),
}


def get_rates(importer):
    return (importer.table().sort_values("time")["bandwidth_bytes_per_s"] / MIB).tolist()


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_a_correction_is_named_and_replace_gives_the_rows_of_a_fresh_import(importer, correction):
    first, first_options, second, options, expected_text = CORRECTIONS[correction]
    importer.rows(first, **first_options)
    stored_files = read_files(importer.results)
    reason = importer.outcome(second, **options).reason
    assert expected_text in reason
    assert "--replace" in reason
    assert read_files(importer.results) == stored_files

    replaced = importer.rows(second, replace=True, **options).sort_values("id", ignore_index=True)
    fresh = Importer(importer.folder / "fresh").rows(second, **options).sort_values("id", ignore_index=True)
    pd.testing.assert_frame_equal(replaced, fresh)
    assert stored_files.items() <= read_files(importer.results).items()
    for replace in (False, True):
        outcome = importer.outcome(second, replace=replace, **options)
        assert (outcome.reason, outcome.replaced_rows, len(run_folders(importer.results))) == (None, 0, 2)


@pytest.mark.parametrize("second", [CORRECTED, WITH_CELLS])
def test_a_conflict_is_found_in_a_renamed_file(importer, second):
    importer.rows(PLAIN, "old.csv")
    assert "--replace" in importer.outcome(second, "new.csv").reason


def test_the_command_exits_with_2_on_a_conflict_and_reports_what_replace_did(lab):
    importer = Importer(lab.folder)
    importer.rows(PLAIN, "log.csv")
    importer.write("log.csv", CORRECTED)
    assert "Imported nothing from 1 file with conflicts." in lab("import", "log.csv", code=2).stderr
    [row] = lab.json("import", "log.csv", "--replace")
    assert (row["rows"], row["new_rows"], row["replaced_rows"]) == (5, 0, 1)


def test_replace_keeps_the_stored_rows_that_the_file_does_not_mention(importer):
    importer.rows(PLAIN)
    importer.rows("date,Bandwidth (MiB/s)\n2026-01-03,202\n", replace=True)
    assert get_rates(importer) == [100, 101, 202, 103, 104]


def test_a_replacement_can_be_reverted_by_another_or_by_deleting_its_directory(importer):
    for content in (PLAIN, CORRECTED, PLAIN, CORRECTED):
        directory = import_files([importer.write("log", content)], importer.results, Choices(), replace=True).folder
        assert get_rates(importer)[2] == (102 if content == PLAIN else 202)
    shutil.rmtree(directory.path)
    assert get_rates(importer) == RATES


def test_replacements_from_two_copies_of_a_results_directory_merge(importer):
    importer.rows(PLAIN)
    other = Importer(shutil.copytree(importer.folder, importer.folder / "other", ignore=lambda *_: ["other"]))
    importer.rows(CORRECTED, replace=True)
    other.rows(PLAIN.replace(",104", ",204"), replace=True)
    shutil.copytree(other.results, importer.results, dirs_exist_ok=True)
    assert get_rates(importer) == [100, 101, 202, 103, 204]


def test_every_reader_omits_replaced_rows_although_they_are_cached(importer, monkeypatch):
    monkeypatch.setenv("CKPTLAB_CACHE", str(importer.folder / "cache"))
    monkeypatch.setattr(kept, "FOLDERS_WORTH_KEEPING", 1)
    for site in ("alsp", "alps"):
        importer.rows(PLAIN, site=site, replace=True)
        runs, errors = list_runs(importer.results)
        assert ([run["site"] for run in runs], errors) == ([site] * 5, [])
        assert load_columns(importer.results, ["site"]).table["site"].tolist() == [site] * 5
        assert select(Selection(importer.results, ["20260103-000000-csv"])).table["site"].tolist() == [site]


def test_a_damaged_list_of_replacements_is_named(importer):
    importer.rows(PLAIN)
    importer.rows(CORRECTED, replace=True)
    [path] = importer.results.glob("*/replacements.json")
    path.write_text("{")
    [error] = load_table(importer.results).problems
    assert str(path) in error


@pytest.mark.parametrize("replace", [False, True])
def test_two_files_of_one_import_that_conflict_are_both_left_out(importer, replace):
    paths = [importer.write(name, content) for name, content in [("a", PLAIN), ("b", CORRECTED), ("c", ior_text())]]
    first, second, third = import_files(paths, importer.results, Choices(), replace).outcomes
    assert (str(paths[1]) in first.reason, str(paths[0]) in second.reason, third.reason) == (True, True, None)
    assert set(importer.table()["study"]) == {"ior"}


def test_a_new_modification_time_is_no_conflict(importer):
    header = "access,bw(MiB/s),IOPS,Latency,block(KiB),xfer(KiB),open(s),wr/rd(s),close(s),total(s),numTasks,iter\n"
    path = importer.write("ior.csv", header + "write,128.0000,1.0,0.1,32768.0000,1024.0000,0.0,0.0,0.0,2.0000,4,0\n")
    importer.rows(path, time="modified")
    os.utime(path, (1e9, 1e9))
    assert len(importer.rows(path, time="modified")) == 1


def test_a_file_that_states_one_measurement_with_two_values_is_refused(importer):
    reason = importer.outcome(build_reframe_perflog(2, value=1) + build_reframe_perflog(2, value=2)).reason
    assert "states one measurement twice" in reason
    assert not importer.results.exists()
