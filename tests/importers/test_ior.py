import json
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from ckptlab.analysis.groups import CASE, METHOD
from ckptlab.analysis.summary import summarise
from support.importer import MIB, ior_text

JSON = """{
  "Version": "3.3.0",
  "Began": "Mon Mar  2 11:00:00 2026",
  "Command line": "ior -t 1m -b 64m -e -o /scratch/lab/file -O summaryFormat=JSON",
  "Machine": "Linux n2",
  "tests": [
    {
    "TestID": 0,
    "StartTime": "Mon Mar  2 11:00:00 2026"    , "Used Inodes" : "-nan%"
,
    "Options": {
      "api": "posix", "test filename": "/scratch/lab/file", "access": "single-shared-file", "type": "independent",
      "segments": 1, "nodes": 2, "tasks": 4, "clients per node": 2, "xfersize": "1 MiB", "blocksize": "64 MiB"
    }
,
    "Results": [
hints returned from opened file {
\tcb_nodes = 2
}
      [ { "access": "write", "bwMiB": 128.0000, "blockKiB": 65536.0000, "xferKiB": 1024.0000, "totalTime": 2.0000 } ]
[n2:123] a launcher's "warning" {
    , [ { "access": "write", "bwMiB": 160.0000, "blockKiB": 65536.0000, "xferKiB": 1024.0000, "totalTime": 1.6000 } ]
"""
CSV = """access,bw(MiB/s),IOPS,Latency,block(KiB),xfer(KiB),open(s),wr/rd(s),close(s),total(s),numTasks,iter
write,128.0000,1.0,0.1,32768.0000,1024.0000,0.0,0.0,0.0,2.0000,4,0
"""
SUMMARY = """Summary of all tests:
Operation   Max(MiB)   Min(MiB)  Mean(MiB)     StdDev   Max(OPs)   Min(OPs)  Mean(OPs)   StdDev  Mean(s) Test# #Tasks
write       200.00     200.00     200.00       0.00     200.00     200.00     200.00     0.00    1.28000     0      4
"""


def test_each_iteration_and_operation_is_a_row_with_its_own_figures(importer):
    rows = importer.rows(ior_text([("write", 200), ("read", 400), ("write", 128), ("read", 512)]), "night.txt")
    assert rows[["operation", "round", "seconds"]].values.tolist() == [
        *(["write", 1, 1.28], ["read", 1, 0.64], ["write", 2, 2.0], ["read", 2, 0.5])
    ]
    assert (rows["bandwidth_bytes_per_s"] / MIB).tolist() == [200, 400, 128, 512]
    same = rows[["origin", "source", "scratch", "method", "ranks", "nodes", "bytes", "files", "time"]].drop_duplicates()
    time = pd.Timestamp("2026-03-02T10:00Z")
    assert same.values.tolist() == [["imported", "night.txt", "/scratch/lab", "POSIX", 4, 2, 256 * MIB, 1, time]]
    assert rows["run"].nunique() == 1


def test_a_duration_that_ior_rounded_gets_its_digits_from_the_bandwidth(importer):
    assert importer.rows(ior_text([("write", 244.88)]))["seconds"][0] == pytest.approx(256 / 244.88, rel=1e-12)


def test_a_time_is_in_the_zone_that_was_given(importer):
    assert importer.rows(ior_text(), zone=ZoneInfo("Europe/Paris"))["time"][0] == pd.Timestamp("2026-03-02T09:00Z")


def test_versions_hosts_dates_and_per_run_names_keep_the_series(importer):
    nights = [
        ior_text(file="/scratch/lab/2026.03.02-10.00/a", flags="-e -G 17 -vv -i 1"),
        ior_text(file="/scratch/lab/job.991/b", flags="-k -O fsync=1", began="Tue Mar  3 10:00:00 2026", host="n9"),
        ior_text(file="/scratch/lab/ior.Xq3tZ9/c", flags="-ew -r", began="Wed Mar  4 10:00:00 2026", version="3.3.0"),
    ]
    importer.rows("".join(nights))
    writes = importer.rows(JSON).query("operation == 'write'")
    assert (writes["run"].nunique(), writes["series"].nunique()) == (4, 1)
    assert {json.loads(text)["ior"] for text in writes["software"]} == {"3.3.0", "4.0.0"}


def test_runs_with_different_options_or_places_are_never_pooled(importer):
    flags = ["", "-e", "-F", "--posix.odirect", "-O lustreStripeCount=4", "-O lustreStripeCount=8", "-Y", "-z"]
    runs = [ior_text([("write", 200)], flags=each) for each in flags]
    runs += [ior_text([("write", 200)], flags="", file="/flash/lab/file")]
    runs += [ior_text(["hints passed to MPI_File_open() {\n\tstriping_factor = 2\n}", ("write", 100)], flags="")]
    rows = importer.rows("".join(runs))
    assert rows["series"].nunique() == len(runs)
    assert len(rows[[key for key in CASE + METHOD if key != "run"]].drop_duplicates()) == len(runs)


@pytest.mark.parametrize(
    ("flags", "message", "flushed"),
    [("-e", "", True), ("", "", False), ("-f plan", "", "unknown"), ("-e", "fsync() only available in POSIX.", False)],
)
def test_a_write_says_whether_it_was_flushed(importer, flags, message, flushed):
    [row] = importer.rows(ior_text([("write", 200)], flags=flags, facts=message)).to_dict("records")
    assert (json.loads(row["effective_settings"])["flushed"], row["seconds"]) == (flushed, 1.28)
    assert (row["close_seconds"] == 1.28) == (flushed is False)


@pytest.mark.parametrize(
    "noisy",
    [
        lambda text: "nodes: 99\nsrun: warning\n" + text.replace("\n", "\n[n1:7] read 5 bytes\nread 7 of 9\n"),
        lambda text: "".join(f" 0: {line}" for line in text.splitlines(keepends=True)),
        lambda text: text.replace("\nread ", "\nWARNING: no newlineread ").replace("\nOperation", "\nnoiseOperation"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    ],
)
def test_launcher_noise_changes_nothing(importer, noisy):
    clean = importer.rows(ior_text() + SUMMARY)
    importer.folder /= "again"
    pd.testing.assert_frame_equal(importer.rows(noisy(ior_text() + SUMMARY)), clean)


def test_a_killed_run_keeps_its_finished_phases_and_names_a_cut_line(importer):
    outcome = importer.outcome(ior_text()[:-15])
    assert "cut short" in outcome.reason
    assert importer.table()["operation"].tolist() == ["write"]
    assert importer.outcome(ior_text() + SUMMARY).new_rows == 1
    assert importer.table()["run"].nunique() == 1


def test_stonewalled_iterations_have_the_bytes_that_moved(importer):
    results = [
        *("stonewalling pairs accessed min: 10 max: 25 -- min data: 0.0 GiB", ("write", 100, 1)),
        *(f"WARNING: Using actual aggregate bytes moved = {50 * MIB}", ("write", 50, 1)),
    ]
    rows = importer.rows(ior_text(results, flags="-D 1", facts="stonewallingTime    : 1"))
    assert (rows["bytes"].tolist(), rows["series"].nunique()) == ([100 * MIB, 50 * MIB], 1)
    assert sorted(summarise(rows)["bandwidth_bytes_per_s"] / MIB) == pytest.approx([50, 100])


def test_a_size_that_the_figures_leave_open_stays_empty(importer):
    rows = importer.rows(ior_text([("write", 1000, 0.03)], flags="-D 1"))
    assert rows["bytes"].isna().all()


def test_a_phase_with_incorrect_data_does_not_count(importer):
    check = "WARNING: Incorrect data on {} (8 errors found).".format
    rows = importer.rows(ior_text([("write", 200), check("write"), ("write", 200), check("read"), ("read", 400)]))
    assert rows["status"].tolist() == ["failed", "ok", "failed"]
    assert rows["seconds"].notna().tolist() == [False, True, False]


def test_json_is_read_although_ior_left_it_invalid(importer):
    rows = importer.rows(JSON)
    assert rows[["round", "seconds"]].values.tolist() == [[1, 2.0], [2, 1.6]]
    assert json.loads(rows["effective_settings"][0])["hint.cb_nodes"] == "2"


def test_json_that_ends_inside_a_number_does_not_give_its_first_digits(importer):
    assert importer.rows(JSON[: JSON.rindex("6000")])["seconds"].tolist() == [2.0]


def test_csv_has_a_time_only_if_one_is_given(importer):
    assert any("--time" in note for note in importer.outcome(CSV).notes)
    assert importer.table()["time"].isna().all()
    importer.folder /= "again"
    [row] = importer.rows(CSV, time="2026-03-02T10:00").to_dict("records")
    assert (row["time"], row["bytes"], row["ranks"]) == (pd.Timestamp("2026-03-02T10:00Z"), 256 * MIB, 4)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ior_text([]), "no write or read finished"),
        (ior_text(facts="dryRun              : 1"), "dry run"),
        (ior_text(version="2.10.3"), "Only IOR 3"),
        (ior_text(began="Mon Mar 42 10:00:00 2026"), "damaged date"),
        (ior_text().replace("\n", "\n12:00:01 "), "text in front"),
        ("access,rank,runtime-with-openclose\nwrite,0,3.2\n", "each rank's share"),
        ("3.3.0POSIX/scratch/fsingle-shared-fileindependent2sequential", "IOR 3 prints no results"),
    ],
)
def test_output_without_results_is_refused_with_the_cause(importer, content, cause):
    assert cause in importer.outcome(content).reason
    assert not importer.results.exists()
