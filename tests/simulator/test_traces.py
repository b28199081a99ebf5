import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ckptlab.errors import UserError
from ckptlab.simulator.background import Recorded
from ckptlab.simulator.time_series import read_failure_log, read_load_series
from ckptlab.simulator.traces.reading import read_trace
from ckptlab.simulator.traces.sacct import read_sacct

MARCH = 1772323200  # 2026-03-01T00:00:00Z


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file.txt"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save


def swf(submit=100, wait=5, seconds=60, given=8, asked=8, limit=90, status=1):
    return f"1 {submit} {wait} {seconds} {given} 1.5 -1 {asked} {limit} -1 {status} 1 1 -1 -1 -1 -1 -1\n"


def reasons(trace):
    return {reason: len(lines) for reason, lines in trace.skipped.items()}


def test_swf_jobs_start_after_their_wait_on_whole_nodes(saved):
    path = saved("; MaxNodes: 10\n; MaxProcs: 40\n" + swf(given=9) + swf(wait=-1, given=-1, limit=-1, status=0))
    assert [job[:4] for job in read_trace(path).jobs] == [(105, 60, 3, 90), (100, 60, 2, None)]
    assert [job.nodes for job in read_trace(path, cores_per_node=1).jobs] == [9, 8]


def test_swf_rows_that_cannot_be_used_are_counted_with_their_first_line(saved):
    rows = [swf(), "\n", swf(seconds=-1), swf(seconds=0), swf(given=-1, asked=-1), swf(status=2), swf(submit="nan")]
    trace = read_trace(saved("".join([*rows, swf(given="inf"), swf()[:20]])))
    assert (len(trace.jobs), trace.skipped_rows) == (1, 7)
    assert "no run time (2, first on line 3)" in trace.left_out()


def test_a_packed_file_with_windows_line_ends_reads_the_same(saved):
    packed = gzip.compress(("\ufeff" + swf() * 2).replace("\n", "\r\n").encode())
    assert read_trace(saved(packed, "a.swf.gz")).jobs == read_trace(saved(swf() * 2)).jobs
    with pytest.raises(UserError, match="damaged"):
        read_trace(saved(packed[:-12], "b.swf.gz"))


def test_sacct_steps_repeats_and_jobs_that_never_started_are_counted(saved):
    text = """JobID|Start|End|Elapsed|NNodes|Timelimit|
7|2026-03-01T00:00:00|2026-03-02T03:00:00|1-02:00:00|2K|2-00:00:00|
7.batch|2026-03-01T00:00:00|2026-03-02T03:00:00|1-02:00:00|1||
7|2026-03-01T00:00:00|2026-03-02T03:00:00|1-02:00:00|2K|2-00:00:00|
8_[1-9%2]|Unknown|Unknown|00:00:00|1|10:00|
9_3|2026-03-01T00:01:00|Unknown|05:30|3|UNLIMITED|
10|2026-13-01T00:01:00|Unknown|05:30|3|UNLIMITED|
"""
    trace = read_trace(saved(text))
    assert [job[:4] for job in trace.jobs] == [(MARCH, 93600, 2048, 172800), (MARCH + 60, 330, 3, None)]
    assert reasons(trace) == {"a step of a job": 1, "a repeat": 1, "never started": 1, "an impossible date": 1}


def test_sacct_with_no_header_takes_its_columns_from_the_option(saved):
    path = saved(f"4|{MARCH}|{MARCH + 50}|2\n")
    assert read_trace(path, columns="JobID,Start,End,AllocNodes").jobs[0][:3] == (MARCH, 50, 2)
    with pytest.raises(UserError, match="--columns"):
        read_trace(path)


NAMES = st.text(st.sampled_from('ab1|\n ",:'), max_size=12)


@given(st.lists(st.tuples(NAMES, NAMES), min_size=1, max_size=5), st.integers(0, 4), st.integers(0, 5))
def test_no_name_or_comment_loses_a_job_wherever_it_stands(texts, name_place, comment_place):
    def line(fields, name, comment):
        fields.insert(name_place, name)
        fields.insert(comment_place, comment)
        return "|".join(fields)

    lines = [line(["JobID", "Start", "Elapsed", "NNodes"], "JobName", "Comment")]
    lines += [line([str(n), f"2026-03-01T00:00:0{n}", f"0{n}:00", "77"], *each) for n, each in enumerate(texts, 1)]
    jobs = read_sacct("file", "\n".join(lines).split("\n"), 0, None).jobs
    # Between two columns of free text, a number in a name can pass for the node count.
    assert [job[:2] for job in jobs] == [(MARCH + n, 60 * n) for n in range(1, len(texts) + 1)]


@pytest.mark.parametrize("name", ["a|b", "a\nb", "x|3|y\n\n5|z", '"quoted', "\n"])
def test_a_name_with_the_separator_or_a_line_break_changes_no_job(saved, name):
    text = "JobID|JobName|NNodes|Start|Elapsed\n" + "".join(f"{n}|{name}|{n}|{MARCH}|01:00\n" for n in (1, 2))
    assert [job[:3] for job in read_trace(saved(text)).jobs] == [(MARCH, 60, 1), (MARCH, 60, 2)]


def test_a_row_that_was_cut_short_does_not_swallow_the_next(saved):
    trace = read_trace(saved(f"JobID|JobName|NNodes|Start|Elapsed\n1|cut\n2|whole|5|{MARCH}|01:00\n"))
    assert ([job.nodes for job in trace.jobs], trace.skipped_rows) == ([5], 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no jobs"),
        ("JobID    JobName  Partition\n------ ------ ------\n12  a  b\n", "--parsable2"),
        ("JobID|State|Elapsed\n1|FAILED|01:00\n", "no column Start, and no NNodes"),
        ("JobID|Start|Elapsed|NNodes\n1|1/3/2026 0:00|01:00|2\n", "Start is not as sacct writes it"),
        (f"JobID|Start|Elapsed|NNodes\n1|{MARCH}|01:00|1.200\n", "NNodes is not as sacct writes it"),
        (swf(seconds=-1), "no job can be used. Left out 1 row"),
        (swf().encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_with_no_jobs_is_refused_with_the_cause(saved, text, message):
    with pytest.raises(UserError, match=message):
        read_trace(saved(text))


def test_real_traces_give_the_jobs_that_they_hold(samples):
    # Counted with awk: rows, and those with a run time that are not steps.
    expected = {"theta_2023.swf": (5000, 0), "hpc2n_seth.swf": (3145, 25)}
    expected |= {"sacct_xdmod_phillips.log": (4024, 261), "sacct_aalto_steps.txt": (2, 3)}
    traces = {name: read_trace(samples / name) for name in expected}
    assert {name: (len(trace.jobs), trace.skipped_rows) for name, trace in traces.items()} == expected
    assert len(read_failure_log(samples / "lanl_failures_1996-2005.csv.gz", "20").times) == 2478


def test_a_failure_log_is_sorted_and_limited_to_one_system(saved):
    path = saved("Outages\nSystem;Prob Started\n1;3/13/2026 0:00\n2;3/2/2026 0:00\n1;3/1/2026 0:01\n1;\n")
    log = read_failure_log(path, "1")
    assert log.times == [MARCH + 60, MARCH + 12 * 86400]
    assert "1 row with an empty cell, first on line 6" in log.notes[0]
    with pytest.raises(UserError, match="--failure-system: 1, 2"):
        read_failure_log(path, None)


def test_a_load_series_takes_its_unit_from_the_header_and_its_zone_from_each_time(saved):
    series = read_load_series(saved("Time,MiB/s\n2026-03-01T01:00:00+01:00,1.5\n2026-03-01T00:00:10Z,0\n"))
    assert (series.times, series.values) == ([MARCH, MARCH + 10], [1.5 * 2**20, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,GB_per_s\n1/2/2026 0:00,1\n1/3/2026 0:00,2\n", "Line 2: .* the day may be first or second. Write it"),
        ("time;GB_per_s\n0;1,234\n5;2\n", "Line 2: .* thousands mark. Write it"),
        ("time,GB_per_s\n0,1,5\n5,2\n", "Line 2 has 3 cells"),
        ("time,GB_per_s\n0,1\n5,-2\n", "Line 3: .* negative"),
        ("time,GB_per_s\n2026-03-01,1\nsoon,2\n", r"Line 3: .*00Z\.$"),
        ("time,GB_per_s\n46082,1\n46095.5,2\n", "count of days"),
        ("time,Gb/s\n0,1\n5,2\n", "bits"),
        ("time,load\n0,1\n5,2\n", "bytes_per_s"),
        ("time,bytes_per_s\n", "two different times"),
        ("0,1\n5,2\n", "no header"),
    ],
)
def test_an_unclear_series_is_refused(saved, text, message):
    with pytest.raises(UserError, match=message):
        read_load_series(saved(text))


def test_samples_at_one_time_and_transfers_that_overlap_add_up():
    assert Recorded.from_samples([0, 0, 10, 40], [1, 2, 5, 7]) == ([3, 5, 7], [10, 30, 20])
    assert Recorded.from_transfers([(0, 10, 100), (5, 10, 20)]) == ([10, 12, 2], [5, 5, 5])
