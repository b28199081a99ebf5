"""`seconds` ends on stable storage."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from ckptlab.checkpoints import find_checkpoints, verify
from support import reference
from support.lab import METHODS, TINY, by_method, launch


@pytest.mark.parametrize("slow", ["rank0001.h5", "-sync"], ids=["one rank's file", "and the folder"])
def test_the_slowest_flush_is_timed_and_close_is_kept_apart(build, fault, tmp_path, slow):
    row = by_method(launch(build, tmp_path, {"methods": ["sync"]}, env=fault("slow_flush", slow)))["sync"]
    flushes = 1 if slow.endswith(".h5") else 2
    assert row["seconds"] - row["close_seconds"] >= 0.29 * flushes
    assert row["stall_seconds"] == row["seconds"]


def after_a_power_cut(build, fault, mount, tmp_path, study):
    image = tmp_path / "disk.img"
    if not shutil.which("mkfs.ext4"):
        pytest.skip("needs mkfs.ext4")
    subprocess.run(["mkfs.ext4", "-q", "-b", "4096", image, "32M"], check=True, capture_output=True)
    disk = mount("disk", "-o", "loop,commit=600", image)
    # The kernel evicts right after the timed part. The fault copies the raw disk there, as a cut would leave it.
    cut = fault("power_cut", "/disk/") | {"FAULT_IMAGE": str(image)}
    launch(build, tmp_path, study, scratch=disk, env=cut)
    return mount("after", "-o", "loop", f"{image}.cut")


@pytest.mark.parametrize("mode", ["blocking", "async", "staged"])
def test_both_sets_survive_a_power_cut_the_moment_the_time_loop_ends(build, fault, mount, tmp_path, mode):
    study = {"methods": [{"method": "direct", "mode": mode}], "simulation": {"steps": 2, "checkpoint_every": 1}}
    after = after_a_power_cut(build, fault, mount, tmp_path, study)
    assert [finding.status for folder in find_checkpoints(after) for finding in verify(folder)] == ["ok", "ok"]


@pytest.mark.parametrize("engine", ["BP3", "BP4", "BP5"])
def test_an_adios2_stream_survives_a_power_cut(build, fault, mount, tmp_path, engine):
    study = {"methods": [{"method": "adios2", "engine": engine, "writers_per_node": 2}], "keep_checkpoints": True}
    after = after_a_power_cut(build, fault, mount, tmp_path, study)

    def contents(disk):
        return {path.relative_to(disk): path.read_bytes() for path in disk.glob("*/restart.bp*/**/*") if path.is_file()}

    assert contents(after) == contents(tmp_path / "disk")
    assert sum(map(len, contents(after).values())) > 8 * 4 * 8 * 16 * 32


@pytest.mark.parametrize("method", METHODS)
def test_a_checkpoint_survives_a_power_cut_the_moment_its_timing_ends(build, fault, mount, tmp_path, method):
    after = after_a_power_cut(build, fault, mount, tmp_path, {"methods": [method]})
    found = reference.assemble(sorted(after.glob("*/*.h5")), (4, 8, 16, 32))
    assert np.array_equal(found, reference.field(TINY["mesh"], 0, 1))


def trace_io(build, fault, tmp_path, study):
    """The timed trials' calls in order, as (event, file name)."""
    trace = tmp_path / "trace"
    record = launch(build, tmp_path, study, env=fault("trace", "/scratch/") | {"FAULT_TRACE": str(trace)})
    assert {row["status"] for row in record["rows"]} == {"ok"}
    calls = [line.split(" ", 1) for line in trace.read_text().splitlines()]
    return [(event, Path(path).name) for event, path in calls if "warm-up" not in path]


@pytest.mark.parametrize("method", [*METHODS, "adios2"])
def test_data_is_flushed_through_the_descriptor_that_wrote_it(build, fault, tmp_path, method):
    calls = trace_io(build, fault, tmp_path, {"methods": [method]})
    events = {event for event, name in calls if name.endswith(".h5") or name.startswith(("data.", "md."))}
    assert events - {"header", "data"} == {"flush"}


@pytest.mark.parametrize("files_per_mu", [1, 2])
def test_direct_flushes_all_data_before_it_writes_a_header(build, fault, tmp_path, files_per_mu):
    calls = trace_io(build, fault, tmp_path, {"methods": [{"method": "direct", "files_per_mu": files_per_mu}]})
    before_header = [event for event, _ in calls[: calls.index(("header", "f_mu0000.h5"))] if event != "header"]
    assert (before_header.count("data"), before_header[-1]) == (2, "flush")
    assert before_header.count("flush") >= 2
    for name in {name for event, name in calls if event == "header"}:
        assert "flush" in [event for event, other in calls[: calls.index(("header", name))] if other == name]
