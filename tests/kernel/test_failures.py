"""A failure costs its own row, says why, and never gives a number."""

from pathlib import Path

import psutil
import pytest

from ckptlab.execution.journal import append, read_journal
from ckptlab.execution.lease import Lease
from ckptlab.execution.watchdog import run_watched
from support.lab import METHODS, launch


def assert_only_failure(record, method, *phrases):
    for row in record["rows"]:
        if row["method"] == method:
            assert row["status"] == "failed"
            assert all(phrase in row["reason"] for phrase in phrases), row["reason"]
            assert "seconds" not in row
            assert "bandwidth_bytes_per_s" not in row
        else:
            assert row["status"] == "ok"


def test_a_crash_costs_only_its_own_row(build, fault, tmp_path):
    record = launch(build, tmp_path, {"methods": METHODS}, env=fault("crash", "-pacnt/"))
    assert len(record["rows"]) == 10
    assert_only_failure(record, "pacnt", "crashed with SIGSEGV")
    assert not list((tmp_path / "scratch").iterdir())


def test_a_hang_is_timed_out_and_leaves_no_process(build, fault, tmp_path):
    record = launch(build, tmp_path, {"methods": METHODS, "timeout": "2s"}, env=fault("hang", "-par_r/"))
    assert_only_failure(record, "par_r", "timed out")
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if str(tmp_path) in " ".join(each.info["cmdline"] or [])
    ]


@pytest.mark.parametrize("method", ["sync", "pacnt", "direct"])
@pytest.mark.parametrize("check", ["full", "sample"])
def test_a_write_that_reports_success_and_stores_nothing_is_caught(build, fault, tmp_path, method, check):
    record = launch(build, tmp_path, {"methods": [method], "check": check}, env=fault("lose", f"-{method}/"))
    assert_only_failure(record, method, "during read", "wrong data read back")


@pytest.mark.parametrize("method", ["sync", "direct"])
def test_an_exceeded_quota_is_named(build, fault, tmp_path, method):
    assert_only_failure(launch(build, tmp_path, {}, env=fault("quota", f"-{method}/")), method, "quota exceeded")


LARGER_THAN_THE_DISK = {
    "mesh": {"r": 128, "theta": 64, "phi": 16, "vpar": 8},
    "methods": METHODS,
    "timeout": "5s",
}


def test_a_full_disk_is_found_before_writing(build, mount, tmp_path):
    small = mount("small", "-t", "tmpfs", "-o", "size=4m", "none")
    for row in launch(build, tmp_path, LARGER_THAN_THE_DISK, scratch=small)["rows"]:
        assert (row["status"], "during set-up: No space left on device" in row["reason"]) == ("failed", True)


def test_a_disk_that_fills_during_the_write_fails_every_method_with_the_reason(build, mount, tmp_path):
    def skip_the_check(job):
        trials = tuple(each.model_copy(update={"disk_bytes": 0}) for each in job.trials)
        return job.model_copy(update={"trials": trials})

    small = mount("small", "-t", "tmpfs", "-o", "size=4m", "none")
    for row in launch(build, tmp_path, LARGER_THAN_THE_DISK, scratch=small, change_job=skip_the_check)["rows"]:
        assert row["status"] == "failed"
        assert "No space left" in row["reason"] or "file system is full" in row["reason"], row["reason"]
    assert not list(small.iterdir())


def test_a_launcher_that_starts_one_rank_programs_measures_nothing(build, tmp_path):
    with pytest.raises(AssertionError, match="the launcher started 2 one-rank programs"):
        launch(build, tmp_path, {}, launcher="mpirun -np 1")


def test_a_launch_that_is_not_placed_as_requested_measures_nothing(build, tmp_path):
    with pytest.raises(AssertionError, match="nodes=2 and ranks_per_node=1 were requested, and it gave nodes=1"):
        launch(build, tmp_path, {"ranks_per_node": 1})


def test_a_wrong_byte_count_is_a_failure(build, tmp_path):
    def expect_one_byte(job):
        return job.model_copy(update={"expected_bytes": {"restart": 1}})

    record = launch(build, tmp_path, {"methods": ["sync"]}, change_job=expect_one_byte)
    assert_only_failure(record, "sync", "wrong number of bytes")


def test_a_hang_in_mpi_finalize_is_ended_early_and_named(build, fault, tmp_path):
    record = launch(build, tmp_path, {"timeout": "1h"}, env=fault("hang_in_finalize", ""))
    assert {row["status"] for row in record["rows"]} == {"ok"}
    assert ["hung in MPI_Finalize" in warning for warning in record["warnings"]] == [True]


def test_a_kill_by_the_launcher_names_the_error_that_a_library_printed(tmp_path):
    (journal := tmp_path / "journal").touch()
    command = ["sh", "-c", "echo 'ADIOI_Set_lock:: No such file or directory'; exit 137"]
    reason = run_watched(command, journal, 60, lambda: True)
    assert reason == "crashed with SIGKILL, after: ADIOI_Set_lock:: No such file or directory"


def test_under_srun_the_signal_is_that_of_the_first_rank_that_died(tmp_path):
    (journal := tmp_path / "journal").touch()
    output = "srun: error: n2: task 3: Segmentation fault (core dumped)\nsrun: error: n1: tasks 0-1: Terminated"
    assert run_watched(["sh", "-c", f"echo '{output}'; exit 143"], journal, 60, lambda: True) == "crashed with SIGSEGV"


def test_a_step_that_slurm_refuses_at_the_time_limit_is_no_failure_of_a_method(build, tmp_path):
    refusal = "srun: error: Unable to create step for job 7: Job/step already completing or completed"
    with pytest.raises(AssertionError):
        launch(build, tmp_path, {}, launcher=f"sh -c 'echo {refusal}; exit 1'")
    journal = read_journal(tmp_path / "work" / "journal.jsonl")
    assert (journal.supervisors, journal.gave_up, journal.ended) == (1, None, {})


@pytest.mark.parametrize(
    ("size", "memory_per_node", "phrase"), [("64k", 2**34, "No space left on device"), ("1g", 1, "is in memory")]
)
def test_staged_checks_the_capacity_of_node_local_first(build, mount, tmp_path, size, memory_per_node, phrase):
    node_local = mount("local", "-t", "tmpfs", "-o", f"size={size}", "none")

    def use_small_node(job):
        trials = tuple(each.model_copy(update={"local_folder": node_local / "run"}) for each in job.trials)
        partition = job.partition.model_copy(update={"memory_per_node": memory_per_node})
        return job.model_copy(update={"trials": trials, "partition": partition})

    study = {"methods": [{"method": "sync", "mode": "staged"}], "simulation": {}}
    assert_only_failure(launch(build, tmp_path, study, change_job=use_small_node), "sync", "during set-up", phrase)


def test_a_job_with_no_time_for_another_timeout_leaves_the_remaining_trials_to_a_new_job(build, fault, tmp_path):
    def queue_with_time_limit(job):
        lease = Lease.for_this_process("slurm").model_copy(update={"work": job.work})
        lease.write(job.work / "lease.json")
        return job.model_copy(update={"lease": lease, "time_limit": 3})

    with pytest.raises(AssertionError):
        launch(build, tmp_path, {"timeout": "2s"}, env=fault("hang", "/scratch/"), change_job=queue_with_time_limit)
    journal = read_journal(tmp_path / "work" / "journal.jsonl")
    assert ([end["status"] for end in journal.ended.values()], journal.needs_new_job) == (["failed"], True)


def test_a_full_disk_names_the_journal():
    with pytest.raises(OSError, match="No space left on device: '/dev/full'"):
        append(Path("/dev/full"), {"event": "supervising"})
