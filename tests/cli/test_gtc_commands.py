import pytest

from support.lab import GTC


def test_a_gtc_run_compares_stream_by_stream_and_shows_metadata(lab, build):
    outputs = {"snapshot": {"variables": 3, "bytes": "3KiB"}, "particles": {"variables": 4, "bytes": "4KiB"}}
    study = lab.write("gtc.yaml", GTC | {"outputs": outputs, "points": [{"ranks": 2, "steps": 40}]})
    assert "Metadata. Growth is" in lab("run", study).stdout
    writes = {(row["stream"], row["method"]): row for row in lab.json("compare") if row["operation"] == "write"}
    assert {key: row["files"] for key, row in writes.items()} == {
        ("snapshot", "posix"): 40,
        ("snapshot", "adios2"): 1,
        ("particles", "posix"): 80,
        ("particles", "adios2"): 1,
    }
    appended, plain = writes["snapshot", "adios2"], writes["snapshot", "posix"]
    assert plain["speedup"] == pytest.approx(appended["seconds"] / plain["seconds"])
    assert len(lab.json("export", "--step-times")) == 2 * 2 * 2 * 40
    assert len({row["id"] for row in lab.json("export")}) == len(lab.json("export"))
