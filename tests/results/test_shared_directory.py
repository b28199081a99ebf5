"""A results directory that several users share. Root can read anything, so the commands run as other users."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from ckptlab.processes import python
from ckptlab.storage import make_directory
from histories import levels, nights, store
from support.lab import Lab

FIRST_UID, SECOND_UID, TEAM_GID = 61001, 61002, 61000
DROP = nights(levels((30, 100e9), (20, 70e9)))
STEADY = nights(levels((30, 100e9)), series="steady")
# Leaves what a killed `ckptlab run` leaves, and prints the run's name. It needs no kernel.
OPEN_RUN = """
from pathlib import Path
from ckptlab.execution.request import make_request
from ckptlab.execution.session import open_run
from ckptlab.study.loading import load_study

with open_run(make_request(load_study("study.yaml"), "here", (), ()), Path("results"), lambda message: None) as run:
    print(run.folder.name)
"""


@pytest.fixture
def team():
    if os.geteuid() != 0:
        pytest.skip("switching users needs root")
    # Other users cannot enter pytest's tmp_path.
    with tempfile.TemporaryDirectory() as directory:
        os.chown(directory, 0, TEAM_GID)
        Path(directory).chmod(0o2775)
        yield Lab(Path(directory))


def run_as(uid, team, *arguments, exit_code=0):
    home = team.folder / f"home-{uid}"
    environment = os.environ | {"HOME": str(home), "CKPTLAB_CACHE": str(home), "USER": f"user{uid}"}
    command = python(*arguments) if arguments[0] == "-c" else python("-m", "ckptlab", *arguments)
    credentials = {"user": uid, "group": uid, "extra_groups": [TEAM_GID], "umask": 0o022}
    result = subprocess.run(command, cwd=team.folder, env=environment, capture_output=True, text=True, **credentials)
    assert result.returncode == exit_code, result.stdout + result.stderr
    return result


def test_unreadable_run_is_named_and_fails_only_checks(team):
    store(team.folder / "results", STEADY)
    store(team.folder / "results", DROP, name="private")
    (team.folder / "results" / "private").chmod(0o700)
    for command, exit_code, expected in [
        ("runs", 0, "history"),
        ("export", 1, "steady"),
        ("regress", 1, "1 series"),
        ("claims", 1, "wan2019"),
    ]:
        result = run_as(FIRST_UID, team, command, exit_code=exit_code)
        assert result.stderr.count("Cannot read results/private: Permission denied") == 1
        assert expected in result.stdout


def test_lost_and_found_is_named_and_fails_no_check(team):
    store(team.folder / "results", STEADY)
    for name in ("lost+found", ".import-in-progress"):
        (team.folder / "results" / name).mkdir(mode=0o700)
    (line,) = run_as(FIRST_UID, team, "regress", "--strict").stderr.splitlines()
    assert "lost+found" in line


@pytest.mark.parametrize("name", ["acceptances", "unfinished/records"])
def test_unreadable_subdirectory_is_not_taken_for_an_empty_one(team, name):
    store(team.folder / "results", STEADY)
    directory = team.folder / "results" / name
    directory.mkdir(mode=0o700, parents=True)
    (directory.parent / "run.json").write_text('{"format": 1}')
    assert f"Cannot read results/{name}" in run_as(FIRST_UID, team, "regress", exit_code=1).stderr


def test_verify_fails_for_an_unreadable_directory(team):
    for name in ("public", "private"):
        shutil.copytree(Path(__file__).parents[1] / "stored" / "checkpoints-1" / "sync", team.folder / "kept" / name)
    (team.folder / "kept" / "private").chmod(0o700)
    rows = json.loads(run_as(FIRST_UID, team, "verify", "kept", "--format", "json", exit_code=1).stdout)
    assert {row["checkpoint"]: row["status"] for row in rows} == {"kept/private": "unreadable", "kept/public": "ok"}


def test_damaged_file_that_hides_a_regression_fails_the_check(lab):
    store(lab.folder / "results", STEADY)
    store(lab.folder / "results", DROP, name="drop")
    (lab.folder / "results" / "drop" / "measurements.parquet").write_text("truncated")
    assert "1 input could not be read" in lab("regress", code=1).stderr


def test_missing_import_table_and_dangling_link_fail_the_check(lab):
    results = shutil.copytree(Path(__file__).parents[1] / "stored" / "results-1", lab.folder / "results")
    next(results.glob("*import*/measurements.parquet")).unlink()
    (results / "archived").symlink_to("unmounted")
    assert "2 inputs could not be read" in lab("regress", code=1).stderr


def test_two_users_accept_and_simulate(team):
    make_directory(team.folder / "results")
    for uid in (FIRST_UID, SECOND_UID):
        store(team.folder / "results", DROP.assign(series=str(uid)), name=str(uid))
        run_as(uid, team, "regress", "--accept", "all", "--note", "expected")
        run_as(uid, team, "simulate", "--jobs=3", "--seeds=1", "--no-fit")
    for name in ("acceptances", "simulations"):
        assert {path.stat().st_uid for path in (team.folder / "results" / name).iterdir()} == {FIRST_UID, SECOND_UID}


def test_each_user_resumes_only_their_own_unfinished_run(team):
    make_directory(team.folder / "scratch")
    team.site()
    team.study()
    names = [run_as(uid, team, "-c", OPEN_RUN).stdout.strip() for uid in (FIRST_UID, SECOND_UID) * 2]
    assert names[0] != names[1]
    assert names[2:] == names[:2]
    assert (team.folder / "results" / names[0] / "work").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("parent_mode", "umask", "expected_mode"),
    [(0o2775, 0o022, 0o2775), (0o3770, 0o027, 0o3770), (0o2775, 0o077, 0o2700), (0o777, 0o022, 0o755)],
)
def test_new_directory_is_group_writable_only_in_a_shared_parent(tmp_path, parent_mode, umask, expected_mode):
    tmp_path.chmod(parent_mode)
    previous_umask = os.umask(umask)
    try:
        make_directory(tmp_path / "a" / "b")
    finally:
        os.umask(previous_umask)
    assert (tmp_path / "a" / "b").stat().st_mode & 0o7777 == expected_mode
