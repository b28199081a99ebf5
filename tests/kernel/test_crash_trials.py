"""A short, seeded crash-recovery: each fault once, and where it must restart from."""

import errno

import pytest

from ckptlab.checkpoints import verify
from support.lab import effective, launch

# With two checkpoints, at steps 1 and 2, a fault strikes at the second.
STUDY = {"mesh": {"r": 37, "theta": 29, "phi": 8, "vpar": 8}, "simulation": {"steps": 2, "checkpoint_every": 1}}
REGRIDDED = [{"mu": 2, "ranks_r": 2, "restart": {"ranks_theta": 3}}]


def recover(build, tmp_path, fault, method, mode, **study):
    (row,) = launch(build, tmp_path, STUDY | study | {"methods": [{"method": method, "mode": mode, "fault": fault}]})[
        "rows"
    ]
    assert (row["status"], row["reason"], row["operation"], row["condition"], row["value"]) == (
        "ok",
        None,
        "recovery",
        fault,
        1,
    )
    assert not list((tmp_path / "scratch").iterdir())
    (restart,) = effective(row)["restarts"]
    return restart


@pytest.mark.parametrize(
    ("fault", "method", "mode", "why"),
    [
        ("kill_in_write", "direct", "async", "it was never finished"),
        ("full_disk", "para", "async", "it was never finished"),
        ("flip_data", "direct", "blocking", "fails its checksum"),
        ("flip_data", "sync", "async", "fails its checksum"),
        ("flip_metadata", "pacnt", "blocking", "fails its checksum"),
        ("truncate", "par_r", "async", "bytes, not"),
        ("delete_file", "sync", "staged", "is missing"),
    ],
)
def test_restart_skips_a_damaged_set_and_says_why(build, tmp_path, fault, method, mode, why):
    restart = recover(build, tmp_path, fault, method, mode, points=REGRIDDED)
    assert (restart["step"], restart["level"]) == (1, "shared")
    (skipped,) = restart["skipped"]
    assert skipped.startswith("step 2: ")
    assert why in skipped


@pytest.mark.parametrize("fault", ["kill", "kill_in_commit"])
def test_a_kill_leaves_the_old_set_or_the_new_one(build, tmp_path, fault):
    assert recover(build, tmp_path, fault, "para", "blocking")["step"] in (1, 2)


def test_a_lost_local_folder_is_restored_from_the_partner(build, tmp_path):
    restart = recover(build, tmp_path, "lose_local", "direct", "staged")
    assert (restart["step"], restart["level"]) == (2, "node-local")


def test_a_lone_rank_that_loses_its_local_folder_goes_back_to_the_shared_set(build, tmp_path):
    restart = recover(build, tmp_path, "lose_local", "sync", "staged", points=[{}])
    assert (restart["step"], restart["level"]) == (1, "shared")


def restart_with_read_errors(build, fault, tmp_path, path, error_number, count):
    """The crash leaves one valid set, of step 1."""
    errors = {"FAULT_ERRNO": str(error_number), "FAULT_COUNT": str(count)}
    errors |= {"FAULT_INPUT": str(tmp_path / "work" / "kernel-input.json")}
    study = STUDY | {"methods": [{"method": "sync", "fault": "kill_in_write"}]}
    (row,) = launch(build, tmp_path, study, env=fault("read_error", path) | errors)["rows"]
    return row


@pytest.mark.parametrize(
    ("path", "error_number"),
    [("step-0001/checksums", errno.EACCES), ("step-0001/f_mu", errno.EIO), ("step-0001/f_mu", errno.ESTALE)],
)
def test_a_transient_read_error_at_restart_is_retried(build, fault, tmp_path, path, error_number):
    row = restart_with_read_errors(build, fault, tmp_path, path, error_number, count=1)
    assert (row["status"], row["value"], effective(row)["restarts"][0]["step"]) == ("ok", 1, 1)


def test_a_lasting_read_error_at_restart_stops_with_its_cause_and_deletes_nothing(build, fault, tmp_path):
    row = restart_with_read_errors(build, fault, tmp_path, "step-0001/f_mu", errno.EIO, count=1000)
    assert row["status"] == "failed"
    assert "could not read the set" in row["reason"]
    assert "Input/output error" in row["reason"]
    (kept,) = tmp_path.glob("scratch/*/step-0001")
    assert [finding.status for finding in verify(kept)] == ["ok"]


def test_a_damaged_set_stays_until_a_newer_one_has_been_checked(build, fault, tmp_path):
    def list_sets(directory, env):
        study = STUDY | {"methods": [{"method": "sync", "fault": "flip_data"}], "keep_checkpoints": True}
        launch(build, directory, study, env=env)
        return sorted(path.name for path in directory.glob("scratch/*/step-*"))

    assert list_sets(tmp_path / "checked", {}) == ["step-0001", "step-0002-2"]
    # The replacement is written, and then cannot be read back.
    errors = {"FAULT_ERRNO": str(errno.EIO), "FAULT_COUNT": "1000"}
    errors |= {"FAULT_INPUT": str(tmp_path / "unchecked" / "work" / "kernel-input.json")}
    unchecked = list_sets(tmp_path / "unchecked", fault("read_error", "step-0002-2/checksums") | errors)
    assert unchecked == ["step-0001", "step-0002", "step-0002-2"]
