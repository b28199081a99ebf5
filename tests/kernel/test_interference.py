"""Real loads beside real checkpoints, on one machine."""

import numpy as np
import psutil
import pytest

from support.lab import GTC, effective, launch

MIB = 2**20
PLAIN = {"name": "plain", "workload": "plain", "points": [{"ranks": 2, "block": "1MiB"}], "methods": ["plain"]}
SMALL = {"block": "1MiB", "transfer_size": "64KiB", "alone_time": "50ms"}
LOOP = {"steps": 12, "checkpoint_every": 4, "slack": "1h"}


def rows_of(record, **wanted):
    return [row for row in record["rows"] if wanted.items() <= row.items()]


def test_a_round_has_each_side_alone_and_both_together(build, tmp_path):
    loads = [
        SMALL | {"ranks_per_node": 2, "files": "shared", "access": "strided"},
        SMALL | {"operation": "read", "access": "random"},
        SMALL | {"io": "direct"},
        {"operation": "metadata", "files": ["shared", "per_process"], "alone_time": "50ms"},
        "idle",
    ]
    record = launch(build, tmp_path, PLAIN | {"loads": loads})
    assert {row["status"] for row in record["rows"]} == {"ok"}
    assert len({row["id"] for row in record["rows"]}) == len({row["series"] for row in record["rows"]}) == 18
    alone = rows_of(record, role="checkpoint", condition="alone")
    assert [(row["operation"], row["load"], row["overlap"]) for row in alone] == [
        ("write", None, None),
        ("read", None, None),
    ]
    for checkpoint in rows_of(record, role="checkpoint", condition="together"):
        assert (checkpoint["bytes"], checkpoint["ranks"], checkpoint["operation"]) == (2 * MIB, 2, "write")
        if checkpoint["load_pattern"] == "idle":
            assert checkpoint["overlap"] == 0
            continue
        (beside,) = rows_of(record, role="load", condition="together", load=checkpoint["load"])
        (apart,) = rows_of(record, role="load", condition="alone", load=checkpoint["load"])
        assert 0.9 <= checkpoint["overlap"] == beside["overlap"] <= 1
        assert beside["seconds"] == pytest.approx(checkpoint["seconds"])
        assert (apart["overlap"], apart["method"], apart["ranks"]) == (None, None, checkpoint["load_ranks"])
        assert (apart["bytes"] or apart["value"]) > 0
    assert {effective(row)["io"] for row in rows_of(record, role="load", operation="read")} == {"direct"}
    assert not list((tmp_path / "scratch").iterdir())


def test_a_load_rewrites_its_file_in_a_bounded_space(build, tmp_path, mount):
    scratch = mount("small", "-t", "tmpfs", "-o", "size=6m", "tmpfs")
    record = launch(build, tmp_path, PLAIN | {"loads": SMALL | {"alone_time": "300ms"}}, scratch=scratch)
    (alone,) = rows_of(record, role="load", condition="alone")
    assert alone["bytes"] > 12 * MIB


def test_a_checkpoint_that_outlasts_a_steady_load_is_failed(build, tmp_path):
    record = launch(build, tmp_path, PLAIN | {"loads": SMALL | {"max_time": "1ms"}})
    together = rows_of(record, condition="together")
    assert [(row["role"], row["status"]) for row in together] == [("checkpoint", "failed"), ("load", "failed")]
    assert together[0]["overlap"] < 0.9
    assert "at work for only" in together[0]["reason"]
    assert "seconds" not in together[0]


def test_a_load_that_cannot_flush_gives_no_bytes(build, tmp_path, fault):
    record = launch(build, tmp_path, PLAIN | {"loads": SMALL}, env=fault("fsync_error", ".load/"))
    assert {row["status"] for row in rows_of(record, role="load")} == {"failed"}
    assert {row["status"] for row in rows_of(record, load=None)} == {"ok"}


def test_a_checkpoint_that_times_out_took_at_least_that_long_and_its_load_ends(build, tmp_path, fault):
    # The small warm-up has one short transfer, so only the timed write reaches the fault.
    study = PLAIN | {"loads": SMALL, "timeout": 2, "warm_up": "small"}
    record = launch(build, tmp_path, study, env=fault("hang_if_large", "1x1-x-1MiB/restart"))
    (row,) = rows_of(record, role="checkpoint", condition="together")
    assert (row["status"], row["censored"], row["seconds"]) == ("failed", True, 1.95)
    assert "at least 1.95 s" in row["reason"]
    assert {row["status"] for row in rows_of(record, condition="alone")} == {"ok"}
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if str(tmp_path) in " ".join(each.info["cmdline"] or [])
    ]
    assert not list((tmp_path / "scratch").iterdir())


def test_every_output_of_gtc_meets_the_load(build, tmp_path):
    outputs = {name: GTC["outputs"][name] for name in ("snapshot", "restart")}
    study = GTC | {"outputs": outputs, "points": [{"ranks": 2, "steps": 3}], "loads": SMALL}
    rows = rows_of(launch(build, tmp_path, study), condition="together", metric=None, status="ok")
    assert len({(row["role"], row["stream"], row["method"]) for row in rows}) == 2 * 2 * 2


def test_plain_files_hold_the_blocks_where_each_pattern_says(build, tmp_path):
    methods = {"method": "plain", "files": ["per_process", "shared"], "access": ["contiguous", "strided", "random"]}
    study = PLAIN | {"points": [{"ranks": 3, "block": 45064}], "methods": [methods | {"transfer_size": "4KiB"}]}
    rows = rows_of(launch(build, tmp_path, study | {"keep_checkpoints": True}), operation="write", status="ok")
    assert len(rows) == 6
    content = {
        row["method"]: [np.fromfile(path, "u1") for path in sorted(tmp_path.joinpath(row["path"]).glob("*.out"))]
        for row in rows
    }
    blocks = content["plain[transfer_size=4KiB]"]
    interleaved = [block[start : start + 4096] for start in range(0, 45064, 4096) for block in blocks]
    for method, files in content.items():
        spread = "shared" in method and "access" in method
        assert len(files) == (1 if "shared" in method else 3)
        assert np.array_equal(np.concatenate(files), np.concatenate(interleaved if spread else blocks)), method


def adaptive_loop(build, tmp_path, command, **loop):
    def with_command(job):
        first = job.first.model_copy(update={"kernel_input": job.first.kernel_input | {"busy_command": command}})
        return job.model_copy(update={"first": first})

    method = {"method": "sync", "schedule": "adaptive", "sensor": "command", "sets": "all"}
    study = {"simulation": LOOP | loop, "methods": [method], "keep_checkpoints": True}
    record = launch(build, tmp_path, study, change_job=with_command)
    return record, sorted(int(path.name[5:]) for path in tmp_path.glob("scratch/*/step-*"))


@pytest.mark.parametrize(
    ("command", "loop", "steps"),
    [
        ("exit 0", {}, [4, 8, 12]),
        ("exit 1", {}, [7, 11, 12]),
        ("exit 1", {"slack": "1e-9s"}, [4, 8, 12]),
        ("! mkdir {}/asked || exit 1", {}, [5, 8, 12]),
    ],
)
def test_an_adaptive_schedule_waits_while_busy_within_its_slack(build, tmp_path, command, loop, steps):
    record, taken = adaptive_loop(build, tmp_path, command.format(tmp_path), **loop)
    assert taken == steps
    assert {row["status"] for row in record["rows"]} == {"ok"}
    delay, probes = (rows_of(record, metric=name)[0]["value"] for name in ("delay_seconds", "probe_seconds"))
    assert (delay > 0) == (steps[0] > 4)
    (write,) = rows_of(record, operation="write")
    assert write["stall_seconds"] == pytest.approx(write["seconds"] + probes)


def test_a_broken_busy_command_fails_the_trial(build, tmp_path):
    record, _ = adaptive_loop(build, tmp_path, "no-such-command", relaunches=0)
    assert all("busy_command" in row["reason"] for row in record["rows"])


def test_the_probe_finds_a_slow_file_system_busy_though_two_writes_were_quick(build, tmp_path, fault):
    study = {"simulation": LOOP, "methods": [{"method": "sync", "schedule": "adaptive", "sets": "all"}]}
    record = launch(build, tmp_path, study | {"keep_checkpoints": True}, env=fault("slow_after_eleven", "/probe"))
    assert sorted(path.name for path in tmp_path.glob("scratch/*/*")) == ["kept", "step-0007", "step-0011", "step-0012"]
    assert {row["status"] for row in record["rows"]} == {"ok"}


def test_a_time_loop_runs_under_bursts_measured_in_checkpoints(build, tmp_path):
    study = {"simulation": LOOP, "methods": ["direct"], "loads": SMALL | {"burst": "3 checkpoints"}}
    (write,) = rows_of(launch(build, tmp_path, study), operation="write", condition="together")
    scene = effective(write)
    assert scene["burst_seconds"] == pytest.approx(3 * scene["quiet_checkpoint_seconds"])
    assert (write["status"], 0 <= write["overlap"] <= 1) == ("ok", True)
