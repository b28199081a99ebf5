"""GTC's outputs through POSIX and ADIOS2, and GYSELA through ADIOS2."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from ckptlab.checkpoints import verify
from ckptlab.site.default_toolchain import environment_for
from ckptlab.study.loading import parse_study
from support import reference
from support.lab import GTC, by_method, effective, launch

METHODS = [
    "posix",
    {"method": "adios2", "engine": ["BP3", "BP4", "BP5"]},
    {"method": "adios2", "engine": ["BP3", "BP4", "BP5"], "writers_per_node": 3},
]
STREAMS = ["equilibrium", "history", "snapshot", "field", "particles", "restart1", "restart2"]


@pytest.fixture(scope="module")
def record(build, tmp_path_factory):
    return launch(build, tmp_path_factory.mktemp("gtc"), GTC | {"methods": METHODS, "keep_checkpoints": True})


def transfers(record, label, operation="write"):
    rows = [
        row for row in record["rows"] if (row["method"], row["operation"], row["metric"]) == (label, operation, None)
    ]
    return {row["stream"]: row for row in rows}


@pytest.fixture(scope="module")
def read_bp(tmp_path_factory):
    """Reads a whole variable with ADIOS2 alone. Gives its number of steps, and its values at one."""
    program = tmp_path_factory.mktemp("bp") / "bp_dump"
    source = Path(reference.__file__).with_name("bp_dump.cpp")
    subprocess.run(["mpicxx", source, "-ladios2_c", "-o", program], env=environment_for("default"), check=True)

    def read(stream, variable, step):
        header, _, content = subprocess.check_output([program, stream, variable, str(step)]).partition(b"\n")
        kind, steps, *shape = header.decode().split()
        return int(steps), np.frombuffer(content, kind).reshape([int(length) for length in shape])

    return read


@pytest.mark.parametrize("variant", parse_study(GTC | {"methods": METHODS}, "").methods, ids=lambda each: each.label)
def test_a_real_run_makes_the_files_and_bytes_that_the_plan_predicts(record, variant):
    (point,) = parse_study(GTC, "").points
    writes, reads = transfers(record, variant.label), transfers(record, variant.label, "read")
    assert list(writes) == list(reads) == STREAMS
    for stream in point.streams(variant, nodes=1):
        row = writes[stream.name]
        assert (row["status"], row["reason"]) == ("ok", None)
        assert (row["bytes"], row["files"], row["index_files"]) == (stream.bytes, stream.files, stream.index_files)
        assert reads[stream.name]["bytes"] == stream.bytes
    folder = Path(row["path"])
    on_disk = [path for path in folder.rglob("*") if path.is_file() and path.name != "checksums.json"]
    assert len(on_disk) == sum(row["files"] + row["index_files"] for row in writes.values())
    assert [finding.status for finding in verify(folder)] == ["ok"]


def test_posix_makes_a_file_for_each_step_and_ranks_hold_different_counts_of_particles(record):
    writes = transfers(record, "posix")
    assert [writes[stream]["files"] for stream in STREAMS] == [1, 1, 6, 3 * 2, 6 * 5, 5, 5]
    sizes = [path.stat().st_size for path in Path(writes["restart1"]["path"]).glob("restart1_rank*.out")]
    assert len(set(sizes)) > 2
    assert sum(sizes) == writes["restart1"]["bytes"]


def test_steps_are_appended_with_mixed_types_and_the_values_of_posix(record, read_bp):
    appended, plain = (Path(transfers(record, label)["particles"]["path"]) for label in ("adios2[engine=BP4]", "posix"))
    found = [read_bp(appended / "snapshot.bp", f"v{number}", 4) for number in range(3)]
    assert [(steps, values.dtype.name) for steps, values in found] == [(6, "float64"), (6, "float32"), (6, "int32")]
    assert b"".join(values.tobytes() for _, values in found) == (plain / "snapshot_step0004.out").read_bytes()

    # The ranks' unequal shares join into one array.
    shares = [path.read_bytes() for path in sorted(plain.glob("particles_step0002_rank*"))]
    assert read_bp(appended / "particles.bp", "v0", 2)[1].tobytes() == b"".join(
        each[: len(each) // 4] for each in shares
    )


def test_every_steps_time_is_kept_and_adds_up(record):
    row = transfers(record, "adios2[engine=BP5]")["particles"]
    steps = record["step_times"][row["id"]]["seconds"]
    assert len(steps) == 6
    assert sum(steps) <= row["close_seconds"] <= row["seconds"]
    assert effective(row)["engine"] == "BP5Writer"


@pytest.mark.parametrize("engine", ["BP3", "BP4", "BP5"])
def test_metadata_has_a_time_and_a_size(record, engine):
    rows = [
        row for row in record["rows"] if (row["method"], row["stream"]) == (f"adios2[engine={engine}]", "particles")
    ]
    (write,) = [row for row in rows if row["operation"] == "write" and not row["metric"]]
    metrics = {row["metric"]: row["value"] for row in rows if row["metric"]}
    index = list(Path(write["path"]).glob("particles.bp/m*")) or [Path(write["path"]) / "particles.bp"]
    assert metrics["metadata_bytes"] == sum(path.stat().st_size for path in index)
    assert 0 < metrics["metadata_seconds"] < write["seconds"]


@pytest.mark.parametrize("method", ["posix", "adios2"])
def test_a_lost_write_fails_every_stream_of_the_trial(build, fault, tmp_path, method):
    study = GTC | {
        "methods": [{"method": method, "label": "m"}],
        "outputs": {"restart": {"variables": 2, "bytes": "1MiB", "every": 3}},
    }
    rows = launch(build, tmp_path, study, env=fault("lose", "/restart2"))["rows"]
    assert [(row["stream"], row["status"]) for row in rows] == [(f"restart{n}", "failed") for n in (1, 1, 2, 2)]
    assert "during read" in rows[0]["reason"]


@pytest.mark.parametrize(("ghost_cells", "check"), [(0, "full"), (2, "full"), (2, "sample")])
def test_adios2_writes_gyselas_field(build, read_bp, tmp_path, ghost_cells, check):
    mesh = {"r": 7, "theta": 5, "phi": 2, "vpar": 3}
    methods = [{"method": "adios2", "engine": ["BP3", "BP4", "BP5"]}]
    study = {"mesh": mesh, "points": [{"mu": 2, "ranks_r": 2}], "methods": methods, "keep_checkpoints": True}
    rows = by_method(launch(build, tmp_path, study | {"ghost_cells": ghost_cells, "check": check}))
    assert [(row["status"], row["reason"]) for row in rows.values()] == [("ok", None)] * 3
    for row in rows.values():
        _, values = read_bp(Path(row["path"]) / "restart.bp", "f", 0)
        assert np.array_equal(values, [reference.field(mesh, mu, 1) for mu in range(2)])
