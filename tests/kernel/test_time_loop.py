"""Modes, sets and restarts, checked with h5py against a NumPy run of the stencil."""

from pathlib import Path

import numpy as np
import pytest

from ckptlab.checkpoints import verify
from support import reference
from support.lab import METHODS, by_method, effective, launch

MESH = {"r": 37, "theta": 29, "phi": 5, "vpar": 3}
SHAPE = (3, 5, 29, 37)
LOOP = {"steps": 7, "checkpoint_every": 2, "sweeps": 2}
MODES = {
    "blocking": {"method": "pacnt", "sets": "all"},
    "async": {"method": "para", "mode": "async"},
    "packed": {"method": "direct", "mode": "async", "files_per_mu": "ranks", "segment_size": "4KiB"},
    "staged": {"method": "par_r", "mode": "staged"},
    "portable": {"method": "sync", "mode": "staged", "portable_last": True},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("loop")


@pytest.fixture(scope="module")
def record(build, folder):
    point = {"mu": 1, "ranks_r": 2, "ranks_theta": 2, "restart": {"ranks_r": 3, "ranks_theta": 2}}
    methods = ["none", *(entry | {"label": label} for label, entry in MODES.items())]
    study = {"mesh": MESH, "points": [point], "methods": methods, "simulation": LOOP, "keep_checkpoints": True}
    return launch(build, folder, study)


def sets_of(record, label):
    return sorted(Path(by_method(record)[label]["path"]).glob("step-*"))


@pytest.mark.parametrize("label", MODES)
def test_each_set_holds_the_state_of_its_step(record, label):
    steps = [int(folder.name.removeprefix("step-")) for folder in sets_of(record, label)]
    assert steps == ([2, 4, 6, 7] if label == "blocking" else [6, 7])
    for step, folder in zip(steps, sets_of(record, label), strict=True):
        expected = reference.advance(reference.field(MESH, 0, 0), 2 * step)
        assert np.array_equal(reference.assemble(folder.glob("*.h5"), SHAPE), expected)
        assert [finding.status for finding in verify(folder)] == ["ok"]


def test_every_method_restarts_on_another_decomposition_and_rank_count(record):
    assert {row["status"] for row in record["rows"]} == {"ok"}
    reads = by_method(record, "read").values()
    assert {(row["base_method"], row["ranks"], row["ranks_r"]) for row in reads} == {(name, 6, 3) for name in METHODS}


def test_rows_say_what_the_computation_waited_for(record, folder):
    writes, finals = by_method(record), by_method(record, "final_write")
    assert writes["blocking"]["stall_seconds"] == writes["blocking"]["seconds"]
    for label in ("async", "packed", "staged", "portable"):
        assert writes[label]["wait_seconds"] + writes[label]["copy_seconds"] <= writes[label]["stall_seconds"]
        assert writes[label]["stall_seconds"] < writes[label]["seconds"]
        assert (finals[label]["stall_seconds"] == finals[label]["seconds"]) == (label != "staged")
    for loop in by_method(record, "simulation").values():
        steps = record["step_times"][loop["id"]]["seconds"]
        assert len(steps) == 7
        assert loop["seconds"] == pytest.approx(sum(steps) + loop["stall_seconds"])
    assert "none" not in writes
    metrics = {row["metric"] for row in record["rows"] if row["method"] == "packed"}
    assert metrics == {None, "compute_slowdown", "peak_memory", "extra_memory", "memcpy_seconds"}
    assert not list(folder.glob("ckptlab-local-*"))


def test_a_slow_disk_shows_as_a_wait_for_the_previous_write(build, fault, tmp_path):
    study = {"methods": [{"method": "sync", "mode": "async"}], "simulation": {"steps": 2, "checkpoint_every": 1}}
    record = launch(build, tmp_path, study, env=fault("slow_flush", "step-0001/f_"))
    first, last = by_method(record)["sync"], by_method(record, "final_write")["sync"]
    assert first["seconds"] >= 0.3 > first["stall_seconds"]
    assert last["stall_seconds"] > last["wait_seconds"] > 0.1


def test_async_direct_needs_one_copy_of_the_field_and_at_most_64_mib_more(build, tmp_path):
    mesh = {"r": 256, "theta": 128, "phi": 16, "vpar": 32}
    study = {
        "mesh": mesh,
        "methods": [{"method": "direct", "mode": "async"}],
        "simulation": {"steps": 3, "checkpoint_every": 1},
    }
    (extra,) = [row["value"] for row in launch(build, tmp_path, study)["rows"] if row["metric"] == "extra_memory"]
    assert 64 * 2**20 <= extra <= 128 * 2**20


def test_without_full_thread_support_background_modes_are_unavailable(build, fault, tmp_path):
    study = {"methods": [{"method": "para", "mode": ["blocking", "async", "staged"]}], "simulation": {"steps": 1}}
    rows = launch(build, tmp_path, study, env=fault("one_mpi_thread", ""))["rows"]
    lacking = "this MPI lacks MPI_THREAD_MULTIPLE"
    assert {(row["mode"], row["status"], row["reason"]) for row in rows} == {
        ("blocking", "ok", None),
        ("async", "unavailable", lacking),
        ("staged", "unavailable", lacking),
    }


def test_verify_names_the_block_in_a_set_whose_file_checksum_skips_the_blocks(record):
    folder = sets_of(record, "portable")[0]
    path = folder / "f_mu0000_rank0002.h5"
    whole = path.read_bytes()
    path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    findings = verify(folder)
    path.write_bytes(whole)
    assert [(finding.file, finding.block) for finding in findings] == [(path.name, 2)]


def test_a_silently_lost_write_never_replaces_the_last_good_set(build, fault, tmp_path):
    study = {"methods": ["sync"], "simulation": {"steps": 3, "checkpoint_every": 1, "relaunches": 1}}
    rows = by_method(launch(build, tmp_path, study, env=fault("lose", "step-0002")), "simulation")
    assert rows["sync"]["status"] == "failed"
    assert "wrong data read back from the set of step 2" in rows["sync"]["reason"]
    assert "after 1 crash" in rows["sync"]["reason"]


def crash_once(fault, tmp_path, path):
    return fault("crash_once", path) | {"FAULT_MARK": str(tmp_path / "crashed")}


def test_an_unplanned_crash_is_relaunched_and_gives_no_timing(build, fault, tmp_path):
    study = {"methods": ["sync"], "simulation": {"steps": 3, "checkpoint_every": 1}}
    rows = launch(build, tmp_path, study, env=crash_once(fault, tmp_path, "step-0003/"))["rows"]
    (recovery,) = [row for row in rows if row["status"] == "ok"]
    assert effective(recovery)["restarts"] == [
        {"step": 2, "level": "shared", "skipped": ["step 3: it was never finished"]}
    ]
    assert all("relaunched from step 2" in row["reason"] for row in rows if row is not recovery)


def test_with_no_whole_set_it_stops_and_never_starts_from_zero(build, fault, tmp_path):
    study = {"methods": ["sync"], "simulation": {"steps": 3, "checkpoint_every": 1}}
    for row in launch(build, tmp_path, study, env=crash_once(fault, tmp_path, "step-0001/"))["rows"]:
        assert row["status"] == "failed"
        assert "no whole checkpoint to restart from; step 1: it was never finished" in row["reason"]


def test_a_disk_that_really_fills_stops_the_loop_with_the_reason(build, mount, tmp_path):
    small = mount("small", "-t", "tmpfs", "-o", "size=600k", "none")
    study = {
        "methods": [{"method": "sync", "sets": "all"}],
        "simulation": {"steps": 9, "checkpoint_every": 1, "relaunches": 1},
    }
    for row in launch(build, tmp_path, study, scratch=small)["rows"]:
        assert (row["status"], "No space left on device" in row["reason"]) == ("failed", True)
