"""The same command carries on after anything, and neither loses nor repeats a measurement."""

import contextlib
import os
import random
import signal
import time
from datetime import datetime, timedelta

import psutil
import pytest

from ckptlab.execution import heartbeat
from ckptlab.execution.lease import Lease
from ckptlab.execution.lock import Lock
from ckptlab.execution.request import make_request
from ckptlab.execution.session import open_run, plan_ahead
from ckptlab.results import run_folder
from ckptlab.results.run_folder import read_versioned
from ckptlab.study.loading import load_study
from support.lab import METHODS, wait_until

pytestmark = pytest.mark.usefixtures("build")


def finished_so_far(lab):
    """The write time of each finished trial, wherever it is stored at the moment."""
    times = {row["seconds"] for journal in lab.journals() for end in journal.ended.values() for row in end["rows"][:1]}
    for path in lab.folder.glob("results/*/records/*.json"):
        times |= {row["seconds"] for row in read_versioned(path)["rows"] if row["operation"] == "write"}
    return times


def processes_of(lab):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("CKPTLAB_RUN", "").startswith(str(lab.folder)):
                found.append(process)
    return found


def kill_everything(lab, process):
    for each in [psutil.Process(process.pid), *processes_of(lab)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            each.kill()


WAYS = {
    "Ctrl-C": lambda lab, process: os.killpg(process.pid, signal.SIGINT),
    "lost login": lambda lab, process: os.killpg(process.pid, signal.SIGHUP),
    "SIGKILL of the command": lambda lab, process: process.kill(),
    "SIGKILL of everything": kill_everything,
}


def in_flight(lab):
    return [journal.in_flight for journal in lab.journals() if journal.in_flight]


def test_twenty_kills_at_seeded_moments_lose_and_repeat_nothing(lab, fault):
    # Slow flushes widen the trials, so that kills land inside them as well as between them.
    site = lab.site(environment=fault("slow_flush", "f_mu0000.h5"))
    command = ("run", lab.study(methods=METHODS, rounds=8, warm_up="small"), "--site", site)
    chance = random.Random(20)
    seen, cut_short = set(), 0
    for number in range(20):
        before = in_flight(lab)
        process = lab.start(*command, start_new_session=True)
        if number % 2:
            wait_until(lambda before=before: in_flight(lab) not in (before, []))
            time.sleep(chance.uniform(0, 0.7))
        else:
            time.sleep(chance.uniform(0.1, 3.5))
        assert process.poll() is None, process.communicate()
        chance.choice(list(WAYS.values()))(lab, process)
        process.communicate()
        assert seen <= (seen := finished_so_far(lab))
        cut_short += bool(in_flight(lab))
    assert cut_short >= 5

    assert "Resuming" in lab(*command).stderr
    rows = lab.json("export")
    assert len({row["run"] for row in rows}) == 1
    assert sorted((row["round"], row["method"], row["operation"], row["status"]) for row in rows) == sorted(
        (number, method, operation, "ok")
        for number in range(1, 9)
        for method in METHODS
        for operation in ("write", "read")
    )
    assert seen
    assert seen <= {row["seconds"] for row in rows}
    assert not processes_of(lab)
    assert not list((lab.folder / "scratch").iterdir())


def interrupt(lab, *command):
    process = lab.start(*command, start_new_session=True)
    wait_until(lambda: list(lab.folder.glob("results/*/records/*.json")))
    os.killpg(process.pid, signal.SIGINT)
    assert "the same command carries on" in process.communicate()[1]
    assert process.returncode == 130


def test_ctrl_c_leaves_nothing_behind_and_a_changed_study_is_a_new_run(lab):
    interrupt(lab, "run", lab.study(rounds=9))
    assert not processes_of(lab)
    assert not list((lab.folder / "scratch").iterdir())
    lab("run", "study.yaml", "--set", "rounds=1")
    assert [run["state"] for run in lab.json("runs")] == ["unfinished", "finished"]


def test_a_changed_build_is_a_new_run(lab):
    interrupt(lab, "run", lab.study(rounds=2))
    (stored,) = lab.folder.glob("results/*/builds/default.json")
    stored.write_text(stored.read_text().replace('"identity": "', '"identity": "older'))
    assert "build has changed" in lab("run", "study.yaml").stderr
    assert [run["state"] for run in lab.json("runs")] == ["unfinished", "finished"]


def test_a_truncated_record_is_set_aside_and_its_launch_measured_again(lab):
    interrupt(lab, "run", lab.study(rounds=3))
    record = min(lab.folder.glob("results/*/records/*.json"))
    record.write_bytes(record.read_bytes()[:100])
    assert f"{record} is damaged" in lab("run", "study.yaml").stderr
    assert [row["status"] for row in lab.json("export")] == ["ok"] * 12
    assert [path.stat().st_size for path in record.parent.glob(f"{record.name}.damaged-*")] == [100]


def test_a_run_is_resumed_after_the_clock_was_set_back(lab, monkeypatch):
    class FutureDatetime(datetime):
        @classmethod
        def now(cls, zone):
            return super().now(zone) + timedelta(days=1)

    monkeypatch.chdir(lab.folder)
    request, results = make_request(load_study(lab.study()), "local"), lab.folder / "results"
    with monkeypatch.context() as patch:
        patch.setattr(run_folder, "datetime", FutureDatetime)
        with open_run(request, results, print) as finished:
            finished.folder.table_file.touch()
    with open_run(request, results, print) as interrupted:
        assert interrupted.folder.name < finished.folder.name
    assert plan_ahead(request, results)[0] == interrupted.folder


def test_a_read_only_home_does_not_stop_a_run(lab, mount):
    home = mount("home", "-t", "tmpfs", "-o", "ro", "none")
    lab("run", lab.study(), env={"HOME": str(home), "XDG_CACHE_HOME": ""})
    assert [row["status"] for row in lab.json("export")] == ["ok"] * 4


def test_two_runs_on_one_file_system_take_turns_and_a_finished_study_runs_anew(lab):
    study = lab.study(rounds=2)
    processes = [lab.start("run", study, "--scratch", folder) for folder in ("a", "a")]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert sum("is measuring the same file system" in text for text in errors) == 1
    times = {}
    for row in lab.json("export"):
        times.setdefault(row["run"], []).append(datetime.fromisoformat(row["time"]))
    first, second = sorted(times.values(), key=min)
    assert max(first) < min(second)
    assert {row["pairs"] for row in lab.json("compare", "--by", "run")} == {None}


def test_a_lock_from_a_silent_other_machine_is_taken_over_and_cleaned_up_after(tmp_path, monkeypatch):
    monkeypatch.setenv("CKPTLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(heartbeat, "HEARTBEAT_TIMEOUT_SECONDS", 0.5)
    elsewhere = Lease.for_this_process("local").model_copy(update={"process_space": "another login node"})
    with Lock("fs").held(elsewhere, print, print):
        pass
    waited, cleaned = [], []
    with Lock("fs").held(Lease.for_this_process("local"), waited.append, cleaned.append):
        assert waited[:1] == cleaned == [elsewhere]
