import json
import subprocess

import pandas as pd
import pytest

from ckptlab.processes import reframe

OLD = "2021-05-0{day}T10:00:00+02:00|reframe 3.{day}|Io on alps:gpu using {environ}|jobid={day}|{rest}\n".format
CHECK = """
import reframe as rfm

@rfm.simple_test
class Io(rfm.RunOnlyRegressionTest):
    valid_systems = valid_prog_environs = ["*"]
    executable = "true"
    rate = parameter([50, 200, 0])
    reference = {"*": {"write": (100, -0.1, None, "MB/s")}}

    @sanity_function
    def ran(self):
        return self.rate > 0

    @performance_function("MB/s")
    def write(self):
        return self.rate
"""


def test_the_installed_reframes_perflog_and_report_give_the_same_rows_once(importer):
    importer.write("check.py", CHECK)
    command = reframe("-c", "check.py", "-r", "--report-file=report.json")
    subprocess.run(command, cwd=importer.folder, capture_output=True, check=False)
    rows = importer.rows(next(importer.folder.glob("perflogs/*/*/*.log"))).set_index("method").sort_index()
    # 50 missed its reference, and is a measurement all the same.
    assert rows["value"].dropna().to_dict() == {"Io %rate=200": 200, "Io %rate=50": 50}
    assert rows["status"].tolist() == ["failed", "ok", "ok"]
    assert rows[["metric", "unit", "better"]].drop_duplicates().values.tolist() == [["write", "MB/s", "higher"]]
    assert json.loads(rows["effective_settings"].iloc[0]).keys() == {"exclusive_access", "host", "rate"}
    assert importer.outcome(importer.folder / "report.json").new_rows == 0

    report, importer.folder = importer.folder / "report.json", importer.folder / "again"
    columns = ["id", "run", "series", "time", "value", "status"]
    pd.testing.assert_frame_equal(importer.rows(report).set_index("method").sort_index()[columns], rows[columns])


@pytest.mark.parametrize(
    "rest",
    [
        "write rate=12.5|ref=0 (l=null, u=null)|GB/s",
        "write rate=12.5|GB/s|ref=0 (l=None, u=None)|tag,other",
        "num_tasks=null|write rate=12.5|ref=0 (l=null, u=null)|GB/s",
    ],
)
def test_an_old_perflog_is_read_wherever_its_unit_stands(importer, rest):
    rows = importer.rows(OLD(day=1, environ="gnu", rest=rest))
    columns = ["site", "partition", "method", "metric", "value", "unit", "time"]
    assert rows[columns].values.tolist() == [
        ["alps", "gpu", "Io", "write rate", 12.5, "GB/s", pd.Timestamp("2021-05-01T08:00Z")]
    ]


def test_a_job_is_a_run_and_each_metric_and_environment_a_series(importer):
    lines = [
        OLD(day=day, environ=environ, rest=f"{metric}=1|ref=0 (l=null, u=null)|s")
        for day in (1, 2)
        for environ in ("gnu", "cray")
        for metric in ("a", "b")
    ]
    rows = importer.rows("".join(lines))
    assert (len(rows), rows["run"].nunique(), rows["series"].nunique()) == (8, 4, 4)


def test_which_way_is_better_comes_from_the_reference_or_the_unit(importer):
    expected = {
        "ref=1 (l=null, u=0.1)|iterations": "lower",
        "ref=1 (l=-0.1, u=null)|score": "higher",
        "ref=1 (l=-0.1, u=0.1)|MiB/s": "higher",
        "ref=0 (l=null, u=null)|us": "lower",
        "ref=0 (l=null, u=null)|s/step": "lower",
        "ref=0 (l=null, u=null)|ns/day": "higher",
        "ref=0 (l=null, u=null)|iterations": "",
    }
    rows = importer.rows("".join(OLD(day=1, environ="gnu", rest=f"m{n}=1|{rest}") for n, rest in enumerate(expected)))
    assert rows["better"].fillna("").tolist() == list(expected.values())


def test_a_damaged_line_is_named_and_the_others_go_in(importer):
    outcome = importer.outcome(
        "job_completion_time,display_name,system,t_value,t_unit\n"
        "2026-01-01T10:00:00,Io,alps,1.5,s\n2026-01-02T10:00:00,Io,alps,2\n2026-01-03T10:00:00,Io,alps,2.5,s\n"
    )
    assert outcome.reason.startswith("Line 3 cannot be read: it has 4 fields")
    assert importer.table()["value"].tolist() == [1.5, 2.5]


def test_an_old_report_takes_its_time_from_the_session(importer):
    metric = {"name": "t", "value": 2.5, "unit": "s"}
    case = {"name": "Io", "system": "alps:gpu", "environment": "gnu", "perfvars": [metric]}
    report = {"session_info": {"time_start": "2022-01-02T10:00:00+0100"}, "runs": [{"testcases": [case]}]}
    rows = importer.rows(json.dumps(report))
    assert rows[["partition", "value", "time"]].values.tolist() == [["gpu", 2.5, pd.Timestamp("2022-01-02T09:00Z")]]
    assert "no valid JSON" in importer.outcome(json.dumps(report)[:-9]).reason
