"""Which columns separate the series of a CSV, and which rows are distinct."""

import json
import random

import pytest

from support.importer import (
    MIB,
    Importer,
    build_nightly_csv,
    build_reframe_perflog,
    build_reframe_report,
    get_first_lines,
)


def generate_rates(get_level, day_count=60):
    rng = random.Random(1)
    return [round(get_level(day) * rng.uniform(0.96, 1.04), 1) for day in range(day_count)]


@pytest.mark.parametrize(
    ("name", "get_value"),
    [
        ("stalls", lambda day: int(day == 39)),
        ("stalls", lambda day: int(day >= 40)),
        ("stalls", lambda day: day * day % 7 % 3),
        ("bytes", lambda day: 2**30 + day),
    ],
)
def test_a_column_that_starts_to_vary_does_not_split_a_growing_history(importer, name, get_value):
    content = build_nightly_csv(
        generate_rates(lambda day: 1000 if day < 40 else 500), f",{name}", lambda day: f",{get_value(day)}"
    )
    for row_count in (10, 39, 60):
        rows = importer.rows(get_first_lines(content, row_count))
    assert (len(rows), rows["series"].nunique()) == (60, 1)


def test_regress_finds_the_drop_in_a_history_that_was_imported_in_parts(lab):
    content = build_nightly_csv(
        generate_rates(lambda day: 1000 if day < 40 else 500), ",stalls", lambda day: f",{int(day == 39)}"
    )
    for row_count in (39, 60):
        Importer(lab.folder).rows(get_first_lines(content, row_count))
    [change] = lab.json("regress", code=1)
    assert change["relative_change"] == pytest.approx(-0.5, abs=0.03)


def test_a_setting_that_alternates_with_the_result_regroups_the_stored_rows(importer):
    content = build_nightly_csv(
        generate_rates(lambda day: 500 + day % 2 * 500, 20), ",osts", lambda day: f",{4 + day % 2 * 4}"
    )
    header, *lines = content.splitlines(keepends=True)
    assert importer.rows(header + "".join(lines[:10]), "first")["series"].nunique() == 1
    rows = importer.rows(header + "".join(lines[10:]), "second")
    medians = rows.groupby("method")["bandwidth_bytes_per_s"].median() / MIB
    assert (len(rows), medians.to_dict()) == (20, pytest.approx({"osts=4": 500, "osts=8": 1000}, rel=0.04))


def test_key_applies_to_stored_rows_and_to_later_imports(importer):
    content = build_nightly_csv([1, 2, 3], ",host", lambda day: f",n{day % 2}")
    importer.rows(get_first_lines(content, 2))
    assert sorted(importer.rows(get_first_lines(content, 2), keys=["host"])["method"]) == ["n0", "n1"]
    assert sorted(importer.rows(content)["method"]) == ["n0", "n0", "n1"]
    assert importer.rows(content, details=["host"])["series"].nunique() == 1
    assert importer.rows(content + "2026-01-04,4,n1\n")["series"].nunique() == 1


@pytest.mark.parametrize("option", ["site", "scratch"])
@pytest.mark.parametrize(
    ("second_name", "second_rates"), [("b/log.csv", [12, 12, 13, 12]), ("a/log.csv", [12, 12, 13, 11])]
)
def test_a_second_location_keeps_the_rows_that_equal_those_of_the_first(importer, option, second_name, second_rates):
    importer.rows(build_nightly_csv([12, 12, 13, 12]), "a/log.csv", **{option: "a"})
    rows = importer.rows(build_nightly_csv(second_rates), second_name, **{option: "b"})
    assert rows[option].value_counts().to_dict() == {"a": 4, "b": 4}


def test_equal_lines_are_repetitions_if_they_have_only_a_date(importer):
    content = "date,seconds\n2026-01-01,2\n2026-01-01,2\n2026-01-01,3\n"
    importer.rows(get_first_lines(content, 1))
    assert sorted(importer.rows(content + content)["seconds"]) == [2, 2, 3]


def test_equal_lines_with_a_time_of_day_are_one_row(importer):
    outcome = importer.outcome("time,seconds\n2026-01-01 10:00,2\n2026-01-01 10:00,2\n")
    assert (outcome.new_rows, outcome.notes[0][:38]) == (1, "Left out 1 duplicate line, from line 3")


def test_two_jobs_with_the_same_date_and_result_are_two_rows(importer):
    for job_id in (1, 2):
        rows = importer.rows(f"date,seconds,jobid\n2026-01-01,2,{job_id}\n", f"{job_id}.csv")
    assert len(rows) == 2


@pytest.mark.parametrize("step", [1, -1])
def test_an_added_detail_column_completes_the_stored_rows(importer, step):
    versions = [build_nightly_csv([1, 2]), build_nightly_csv([1, 2], ",jobid", lambda day: f",{day}")]
    for content in versions[::step]:
        rows = importer.rows(content)
    assert [json.loads(text) for text in rows["effective_settings"]] == [{"jobid": 0}, {"jobid": 1}]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "perflog",
    [build_reframe_perflog(2), build_reframe_perflog(2).replace("jobid=2", "tag=x").replace("Io_1", "Io %n=1")],
)
def test_an_old_report_and_the_perflog_of_its_job_give_one_row(importer, step, perflog):
    for name, content in [("report", build_reframe_report(2)), ("perflog", perflog)][::step]:
        rows = importer.rows(content, name)
    assert rows[["source", "value"]].values.tolist() == [["perflog", 12.5]]


@pytest.mark.parametrize("perflog", [build_reframe_perflog(2, job_id=9), build_reframe_perflog(28, job_id=2)])
def test_another_job_with_an_equal_value_is_another_row(importer, perflog):
    importer.rows(build_reframe_report(2), "report")
    assert len(importer.rows(perflog, "perflog")) == 2
