"""Whatever happens to the cluster, a run ends in right rows or is resumed, and never stores a false number."""

import json
import signal
import time

from support.cluster.file_systems import OSD_IDS
from support.cluster_runs import SITE, make_studies, read_rows, write_site
from support.lab import Lab, wait_until

# Each write then takes about a second, so that an accident can be placed inside one.
BITS_PER_SECOND = 16_000_000
STUDY = make_studies(4)["gysela"] | {"methods": ["sync"], "rounds": 2}


def start_run(lab, **changes):
    return lab.start("run", lab.write("study.yaml", STUDY | changes), *SITE)


def wait_for_second_write(lab):
    """Returns the first trial's rows."""

    def get_journal():
        return next((each for each in lab.journals() if each.ended and each.in_flight), None)

    wait_until(lambda: (journal := get_journal()) and journal.in_flight["phase"] == "write", 600)
    return next(iter(get_journal().ended.values()))["rows"]


def assert_resumes_without_loss(lab, first_rows, round_count):
    assert "Resuming" in lab("run", "study.yaml", *SITE).stderr
    rows = read_rows(lab)
    assert [row["status"] for row in rows] == ["ok"] * 2 * round_count
    assert rows[0]["seconds"] == first_rows[0]["seconds"]
    assert len({row["allocation"] for row in rows}) == 2


def get_job_id(cluster):
    return cluster.login.run("squeue", "--noheader", "--format=%i").strip()


def test_a_write_lasts_as_long_as_the_storage_is_stalled(cluster, cluster_lab):
    with cluster.limit_links(BITS_PER_SECOND // 2):
        process = start_run(cluster_lab)
        wait_for_second_write(cluster_lab)
        time.sleep(0.7)
        cluster.server.pause_daemons([f"osd{osd_id}" for osd_id in OSD_IDS], seconds=5)
        process.communicate()
    rows = read_rows(cluster_lab)
    assert [row["status"] for row in rows] == ["ok"] * 4
    assert rows[2]["seconds"] > 5


def test_a_lost_host_is_no_failure_of_the_method(cluster, cluster_lab):
    write_site(cluster_lab, cluster, scheduler_options=["--nodelist=n1,n2"])
    with cluster.limit_links(BITS_PER_SECOND):
        # The watchdog fires long before Slurm notices the loss.
        process = start_run(cluster_lab, timeout="8s")
        first_rows = wait_for_second_write(cluster_lab)
        cluster.hosts["n2"].stop()
        try:
            # The surviving client waits for the dead one's locks.
            cluster.file_systems["cephfs"].evict_client("n2")
            error = process.communicate(timeout=300)[1]
        finally:
            cluster.boot_node("n2")
    assert (process.returncode, "the same command carries on" in error) == (2, True), error
    cluster.slurm.wait_until_idle()
    assert_resumes_without_loss(cluster_lab, first_rows, 2)


def test_a_job_that_reaches_its_time_limit_is_resumed(cluster, cluster_lab):
    with cluster.limit_links(BITS_PER_SECOND):
        # Slurm enforces limits every 30 s, and these rounds take longer.
        process = start_run(cluster_lab, rounds=30)
        first_rows = wait_for_second_write(cluster_lab)
        job_id = get_job_id(cluster)
        cluster.login.run("scontrol", "update", f"JobId={job_id}", "EndTime=now+1")
        error = process.communicate()[1]
    assert "TIMEOUT" in cluster.login.run("sacct", "--allocations", f"--jobs={job_id}", "--format=state")
    assert (process.returncode, "time limit" in error) == (2, True), error
    assert_resumes_without_loss(cluster_lab, first_rows, 30)


def test_a_run_outlasts_a_restart_of_the_slurm_controller(cluster, cluster_lab):
    with cluster.limit_links(BITS_PER_SECOND):
        process = start_run(cluster_lab, rounds=4, rounds_per_launch=2)
        wait_for_second_write(cluster_lab)
        # As a service restart does. SIGKILL loses the newest state, and Slurm then drains nodes.
        cluster.server.kill_daemon("slurmctld", signal.SIGTERM)
        time.sleep(15)
        cluster.slurm.start_controller()
        error = process.communicate()[1]
    assert process.returncode == 0, error
    assert [row["status"] for row in read_rows(cluster_lab)] == ["ok"] * 8


def test_a_run_on_another_login_host_is_waited_for_and_never_taken_for_dead(cluster, cluster_lab):
    other_login = Lab(cluster_lab.folder, cluster.hosts["n4"])
    with cluster.limit_links(BITS_PER_SECOND):
        first = start_run(cluster_lab, rounds=20)
        wait_for_second_write(cluster_lab)
        waiting = other_login.start("run", "study.yaml", *SITE, "--set", "rounds=1", "--results", "second")
        assert "on login is measuring the same file system" in waiting.stderr.readline()
        # With another cache directory it does not see the lock, and finds the run itself.
        other_cache = {"CKPTLAB_CACHE": str(cluster_lab.folder / "cache")}
        assert "is in progress" in other_login("run", "study.yaml", *SITE, env=other_cache, code=2).stderr
    for process in (first, waiting):
        error = process.communicate()[1]
        assert process.returncode == 0, error
    assert [row["status"] for row in read_rows(cluster_lab)] == ["ok"] * 40


def test_a_crashed_loop_restarts_on_more_hosts_or_from_its_partner(cluster, cluster_lab):
    write_site(cluster_lab, cluster, "glusterfs")
    study = STUDY | {"rounds": 1, "simulation": {"steps": 2, "checkpoint_every": 1}}
    study["points"] = [{"ranks_r": 2}, {"ranks_r": 2, "restart": {"ranks_r": 3}}]
    study["methods"] = [
        {"method": "direct", "mode": "staged", "fault": "lose_local"},
        {"method": "para", "fault": "flip_data"},
    ]
    cluster_lab("run", cluster_lab.write("study.yaml", study), *SITE)
    restarts = {
        (row["method"], "to 3x1" in row["point"]): json.loads(row["effective_settings"])["restarts"][0]
        for row in cluster_lab.json("export")
    }
    assert {key: (restart["level"], restart["step"]) for key, restart in restarts.items()} == {
        ("direct", False): ("node-local", 2),
        ("direct", True): ("shared", 1),
        ("para", False): ("shared", 1),
        ("para", True): ("shared", 1),
    }


def test_a_failed_staged_trial_leaves_nothing_on_any_node(cluster, cluster_lab, fault):
    write_site(cluster_lab, cluster, environment=fault("quota", "/step-0002/"))
    loop = {"steps": 2, "checkpoint_every": 1, "relaunches": 0}
    study = STUDY | {"rounds": 1, "simulation": loop, "methods": [{"method": "sync", "mode": "staged"}]}
    cluster_lab("run", cluster_lab.write("study.yaml", study), *SITE, code=1)
    assert [node.run("find", "/tmp", "-maxdepth", "1", "-name", "ckptlab-local-*") for node in cluster.nodes] == [
        ""
    ] * 4
