import json
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

CLEAN = """time,site,method,operation,bandwidth_bytes_per_s
2026-01-02T03:00:00Z,alps,sync,write,1250000.5
2026-01-14T15:30:00Z,alps,sync,write,980000
"""


def daily(header, *cells, days=12):
    return f"time,{header}\n" + "".join(
        f"2026-01-{day:02},{row.format(day=day)}\n" for day in range(1, days + 1) for row in cells
    )


def test_our_own_column_names_need_no_option_and_nothing_is_made_up(importer):
    rows = importer.rows(CLEAN)
    assert rows["bandwidth_bytes_per_s"].tolist() == [1250000.5, 980000]
    assert (rows["series"].nunique(), rows["run"].nunique(), set(rows["site"])) == (1, 2, {"alps"})
    assert rows[["seconds", "bytes", "ranks"]].isna().all(axis=None)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffNightly I/O;;\r\n\r\nTime;Site;Method;Operation;bandwidth_bytes_per_s\r\n"
        "02.01.2026 03:00;alps;sync;write;1.250.000,5\r\n;;;;\r\n14.01.2026 15:30;alps;sync;write;980.000\r\n",
        "bandwidth_bytes_per_s, operation, method, site, time\n"
        '"1,250,000.50", write, sync, alps, 1/2/26 3:00 AM\n9.8E+05, write, sync, alps, 1/14/26 3:30 PM',
        "date\ttime\tsite\tmethod\toperation\tbandwidth_bytes_per_s\n"
        "2 Jan 2026\t04:00 GMT+1\talps\tsync\twrite\t1250000.5\nJanuary 14, 2026\t15:30\talps\tsync\twrite\t980 000\n",
        CLEAN.replace("2026-01-02T03:00:00Z", "1767322800") + CLEAN,
    ],
)
def test_a_sheet_as_people_save_it_gives_the_same_rows(importer, saved):
    clean = importer.rows(CLEAN)
    importer.folder /= "again"
    pd.testing.assert_frame_equal(importer.rows(saved), clean)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("time,seconds\n01/02/2026,1\n", "Line 2: time is '01/02/2026', where the day may be first or second"),
        ("time;seconds\n2026-01-02;1,234\n", "Line 2: seconds is '1,234', where the mark may be"),
        ("time;seconds\n2026-01-02;1,5\n2026-01-03;2.5\n", "Line 3: seconds is '2.5', which is no number"),
        ("time,seconds\n2026-01-02,1,5\n", "Line 2 has 3 cells, but the header has 2"),
        ("time,seconds\n2026-01-02,-1\n", "negative"),
        ("time,seconds\n12:30,1\n", "no full date"),
        ("time,seconds\n46024.5,1\n", "no full date"),
        ("time,seconds\n2026-01-02 10:00 CST,1\n", "a zone with no offset"),
        ("time,seconds,status\n2026-01-02,1,fine\n", "must be ok, failed or unavailable"),
        ("time,seconds,seconds\n2026-01-02,1,2\n", "twice"),
        ("time,bandwidth\n2026-01-02,1\n", "states no unit"),
        ("time,bandwidth (Gb/s)\n2026-01-02,1\n", "no bandwidth or duration"),
        ("start,seconds\n2026-01-02,1\n", "--column time=NAME"),
        ("time,seconds\n", "no results"),
        ("time,seconds,site\n2026-01-02,1,Jülich\n".encode("cp1252"), "Line 2 is not UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_the_cause(importer, content, cause):
    assert cause in importer.outcome(content).reason
    assert not importer.results.exists()


def test_options_settle_what_is_ambiguous(importer):
    choices = {"decimal": ",", "day_first": True, "zone": ZoneInfo("Asia/Tokyo")}
    rows = importer.rows("time;seconds\n01/02/2026 09:00;1,234\n", **choices)
    assert rows[["time", "seconds"]].values.tolist() == [[pd.Timestamp("2026-02-01T00:00Z"), 1.234]]


@pytest.mark.parametrize(
    ("name", "columns", "ours", "value"),
    [
        ("Bandwidth (MiB/s)", {}, "bandwidth_bytes_per_s", 2 * 2**20),
        ("throughput_gb_s", {}, "bandwidth_bytes_per_s", 2e9),
        ("duration_ms", {}, "seconds", 0.002),
        ("gib_per_s", {"bandwidth_bytes_per_s": "gib_per_s"}, "bandwidth_bytes_per_s", 2 * 2**30),
        ("rate", {"bandwidth_bytes_per_s": "rate:MB/s"}, "bandwidth_bytes_per_s", 2e6),
        ("took", {"seconds": "took:min"}, "seconds", 120),
    ],
)
def test_units_come_from_the_header_or_the_mapping(importer, name, columns, ours, value):
    assert importer.rows(f"time,{name}\n2026-01-02,2\n", columns=columns)[ours].tolist() == [value]


def test_a_size_and_a_duration_give_the_bandwidth(importer):
    assert importer.rows("time,bytes,seconds\n2026-01-02,1000,4\n")["bandwidth_bytes_per_s"].tolist() == [250]


def test_failed_rows_have_no_figures_and_empty_rows_are_named(importer):
    outcome = importer.outcome(
        "time,seconds,status\n2026-01-01,2,FAIL\n2026-01-02,0,\n2026-01-03,n/a,\n2026-01-04,3,\n"
    )
    assert outcome.notes == ["Left out 1 row with no bandwidth or duration, from line 4 on."]
    assert importer.table()["status"].tolist() == ["failed", "failed", "ok"]
    assert importer.table()["seconds"].dropna().tolist() == [3]


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [("app", "hacc", "vpic"), ("nprocs", 512, 4096), ("osts", 4, 8), ("bytes", 10, 20), ("series", "a", "b")],
)
def test_another_column_tells_series_apart(importer, name, one, other):
    rows = importer.rows(daily(f"seconds,{name}", f"1,{one}", f"2,{other}"))
    assert rows.groupby("series")["seconds"].nunique().tolist() == [1, 1]
    assert len(rows[["settings", "point"]].drop_duplicates()) == 2


def test_jobs_versions_and_results_do_not_tell_series_apart(importer):
    rows = importer.rows(daily("seconds,jobid,mpi_version,walltime_s,host", "1,{day},4.{day},{day},n{day}"))
    assert rows["series"].nunique() == 1
    assert json.loads(rows["software"][9]) == {"mpi_version": "4.10"}
    assert json.loads(rows["effective_settings"][9]) == {"jobid": 10, "walltime_s": 10, "host": "n10"}


def test_the_user_can_say_which_columns_tell_series_apart(importer):
    rows = importer.rows(daily("seconds,host,label", "1,a,x{day}", "2,b,y{day}"), keys=["host"], details=["label"])
    assert rows.groupby("series")["seconds"].nunique().tolist() == [1, 1]


def test_one_site_name_does_not_pool_two_systems(importer):
    rows = importer.rows(daily("seconds,site", "1,alps", "2,lumi"), site="ours")
    assert (set(rows["site"]), rows["series"].nunique()) == ({"ours"}, 2)


def test_a_cell_above_the_limit_is_refused(importer):
    content = "time,seconds,note\n2026-01-02,1,{}\n".format
    assert "Line 2 has a cell above the limit of 1,000,000" in importer.outcome(content("x" * 1_000_001)).reason
    assert len(importer.rows(content("x" * 1_000_000))) == 1


def test_a_new_remark_is_neither_a_new_row_nor_a_conflict(importer):
    importer.rows("time,seconds,system,note\n2026-01-02,1,alps,\n")
    assert len(importer.rows("time,seconds,system,note\n2026-01-02,1,alps,slow\n")) == 1
