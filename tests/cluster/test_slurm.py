"""From `init` to results on a real Slurm, with MPICH and HDF5 1.10."""

import contextlib
import json
import shlex
import subprocess
from pathlib import Path

import psutil
import pytest
import yaml

from support.lab import wait_until
from support.stand_ins import write_programs

SITE = ("--site", "emulated")
# A file for each rank, since these tests are about the scheduler.
TWO_NODES = {"points": [{"mu": 1, "ranks_r": 2, "ranks_theta": 1}], "ranks_per_node": 1, "methods": ["sync"]}


@pytest.fixture
def lab(cluster_lab):
    return cluster_lab


def update_site(lab, **changes):
    path = lab.folder / "sites" / "emulated.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | changes))


def list_jobs(lab, *options):
    return lab.host.run("squeue", "--noheader", "--format=%i", *options).split()


def list_statuses(lab):
    return [row["status"] for row in lab.json("export")]


def run_in_shell_step(lab, node_count, *arguments):
    """As in the shell of `srun --pty`, which is a step with one task on each node."""
    script = f'[ "$SLURM_PROCID" != 0 ] || exec ckptlab {shlex.join(arguments)}'
    command = ["srun", f"--nodes={node_count}", "--ntasks-per-node=1", "--exclusive", "sh", "-c", script]
    process = lab.host.start(command, lab.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = process.communicate(timeout=180)[0]
    assert process.returncode == 0, output


@contextlib.contextmanager
def create_slurm_entity(lab, entity, *settings):
    lab.host.run("scontrol", "create", entity, *settings)
    try:
        yield
    finally:
        lab.host.run("scontrol", "delete", entity)


def test_init_finds_the_cluster_and_doctor_passes_it(lab, cluster):
    assert "exists" in lab("init", code=2).stderr
    site = yaml.safe_load(lab("init", "--force", "--scratch", "scratch").stdout)
    assert site.items() >= {"scheduler": "slurm", "launcher": "srun", "launcher_options": ["--mpi=pmi2"]}.items()
    assert site["partitions"] == cluster.describe_site()["partitions"]
    update_site(lab, environment=cluster.describe_site()["environment"])
    assert "4 ranks on 2 nodes" in lab("doctor", *SITE).stdout


def test_one_run_covers_two_file_systems_and_two_partitions_of_which_one_has_a_colon(lab, cluster):
    main, short = cluster.describe_site()["partitions"]
    update_site(lab, partitions=[main, short | {"name": "short:test"}])
    results = ("--results", "rés ults")
    options = ["--partition", "main", "--partition", "short:test", "--scratch", "é a"]
    options += ["--scratch", cluster.file_systems["cephfs"].scratch]
    with create_slurm_entity(lab, "PartitionName=short:test", "Nodes=n[3-4]"):
        lab("run", lab.study(**TWO_NODES), *SITE, *options, *results)
    rows = lab.json("export", *results)
    assert [(row["status"], row["nodes"], row["emulated"]) for row in rows] == [("ok", 2, True)] * 8
    assert len({(row["partition"], row["scratch"], row["allocation"]) for row in rows}) == 4
    for row in rows:
        assert f"Partition={row['partition']} " in lab.host.run("scontrol", "show", "job", row["allocation"])
    assert "fuse.ceph-fuse" in {row["filesystem"] for row in rows}
    (software,) = map(json.loads, {row["software"] for row in rows})
    assert ("MPICH" in software["mpi"], software["hdf5"][:4]) == (True, "1.10")
    comparison = lab.json("compare", "--by", "partition", *results)
    assert {row["baseline"] for row in comparison if row["speedup"]} == {"main"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"launcher_options": ["--mpi=none"]}, "4 one-rank programs"),
        ({"scheduler_options": ["--constraint=none"]}, "Invalid feature specification"),
        # Each host has a /tmp of its own.
        ({"scratch": "/tmp/node-local-scratch"}, "not shared"),
    ],
)
def test_doctor_names_the_misconfiguration(lab, changes, message):
    update_site(lab, **{"scratch": "../scratch"} | changes)
    assert message in lab("doctor", *SITE, code=2).stdout


def test_submit_runs_in_one_job_with_the_login_nodes_build_on_nodes_without_compilers(lab, cluster):
    compiler = Path("/usr/bin/mpicxx.mpich").resolve()
    with contextlib.ExitStack() as stack:
        for node in cluster.nodes:
            node.run("mount", "--bind", "/dev/null", compiler)
            stack.callback(node.run, "umount", compiler)
        study = lab.study(rounds=2, **TWO_NODES)
        assert "Submitted job" in lab("run", study, *SITE, "--submit", env={"SBATCH_EXPORT": "NONE"}).stderr
        (job_id,) = list_jobs(lab)
        wait_until(lambda: not list_jobs(lab), 180)
    assert "until durable" in (lab.folder / "results" / "submissions" / f"{job_id}.log").read_text()
    assert [(row["status"], row["allocation"], row["nodes"]) for row in lab.json("export")] == [("ok", job_id, 2)] * 4


def test_a_job_waits_for_a_maintenance_reservation_and_the_next_run_cancels_an_orphaned_job(lab):
    # ReFrame's squeue backend would cancel the job at its first poll, 2 s after the submission.
    update_site(lab, scheduler="squeue")
    command = ("run", lab.study(**TWO_NODES), *SITE)
    maintenance = ("StartTime=now", "Duration=10", "Nodes=ALL", "Flags=MAINT", "Users=nobody")
    with create_slurm_entity(lab, "ReservationName=maintenance", *maintenance):
        first_run = lab.start(*command)
        wait_until(lambda: "ReqNodeNotAvail" in lab.host.run("squeue", "--format=%r"))
        (orphan_id,) = list_jobs(lab)
        with pytest.raises(subprocess.TimeoutExpired):
            first_run.wait(4)
        # The descendants of nsenter.
        for process in psutil.Process(first_run.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        first_run.communicate()
        assert list_jobs(lab) == [orphan_id]
        second_run = lab.start(*command)
        wait_until(lambda: list_jobs(lab) not in ([], [orphan_id]))
        (job_id,) = list_jobs(lab)
    # Otherwise Slurm reconsiders the job only at its next backfill pass, after up to 30 s.
    lab.host.run("scontrol", "update", f"JobId={job_id}", "Priority=1000", check=False)
    assert "Resuming" in second_run.communicate()[1]
    assert list_statuses(lab) == ["ok"] * 2


def test_a_launch_outlives_failures_of_squeue_and_sacct(lab, cluster):
    failure = 'echo >> "$0.calls"; [ "$(wc -l < "$0.calls")" -gt 6 ] && exec "/usr/bin/${0##*/}" "$@"; exit 1'
    path = write_programs(lab.folder / "bin", squeue=failure, sacct="exit 1")
    # Delayed, so that the failures come while the job is running.
    update_site(lab, prepare='[ -z "$SLURM_JOB_ID" ] || sleep 4')
    lab("run", lab.study(**TWO_NODES), *SITE, env={"PATH": f"{path}:{cluster.environment['PATH']}"})
    assert len((path / "squeue.calls").read_text()) > 6
    assert list_statuses(lab) == ["ok"] * 2


def test_a_preempted_job_ends_the_run_with_that_cause(lab, cluster):
    # The cluster has no preemption, so a cancelled job stands in. ReFrame would wait for this state forever.
    scripts = {name: f'/usr/bin/{name} "$@" | sed s/CANCELLED/PREEMPTED/' for name in ("squeue", "sacct")}
    path = write_programs(lab.folder / "bin", **scripts)
    update_site(lab, prepare='[ -z "$SLURM_JOB_ID" ] || { scancel "$SLURM_JOB_ID"; sleep 60; }')
    result = lab("run", lab.study(**TWO_NODES), *SITE, env={"PATH": f"{path}:{cluster.environment['PATH']}"}, code=2)
    assert "was preempted (Slurm state PREEMPTED)" in result.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("scancel --user=root", "was cancelled (Slurm state CANCELLED)"),
        ("scontrol update NodeName=n4 State=DOWN Reason=test", "ended on a node failure (Slurm state NODE_FAIL)"),
    ],
    ids=["cancellation", "node failure"],
)
def test_a_terminated_job_names_the_cause_and_resumes_with_no_false_failure(lab, cluster, fault, command, cause):
    environment = fault("slow_flush", "f_mu")
    update_site(lab, environment=environment | {"LD_PRELOAD": f"{environment['LD_PRELOAD']}:{cluster.mpi_workaround}"})
    arguments = ("run", lab.study(rounds=2, rounds_per_launch=2, **TWO_NODES), *SITE, "--partition", "short")
    process = lab.start(*arguments)
    (journal,) = wait_until(lambda: [journal for journal in lab.journals() if journal.ended and journal.in_flight])
    (job_id,) = list_jobs(lab)
    lab.host.run(*command.split())
    message = process.communicate()[1]
    lab.host.run("scontrol", "update", "NodeName=n4", "State=RESUME", check=False)
    assert (process.returncode, f"was cut off: job {job_id} {cause}" in message) == (2, True), message
    lab(*arguments)
    rows = lab.json("export")
    assert [row["status"] for row in rows] == ["ok"] * 4
    assert next(iter(journal.ended.values()))["rows"][0]["seconds"] == rows[0]["seconds"]
    assert len({row["allocation"] for row in rows}) == 2


@pytest.mark.parametrize("launcher", [{}, {"launcher": "mpirun", "launcher_options": []}], ids=["srun", "mpirun"])
def test_uneven_ranks_are_placed_on_part_of_an_interactive_allocation(lab, launcher):
    update_site(lab, **launcher)
    study = lab.study(points=[{"mu": 1, "ranks_r": 3, "ranks_theta": 1}], methods=["sync"])
    run_in_shell_step(lab, 3, "run", study, *SITE)
    assert [(row["status"], row["ranks"], row["nodes"]) for row in lab.json("export")] == [("ok", 3, 2)] * 2


def test_queue_does_not_pass_the_outer_jobs_variables_to_its_jobs(lab):
    update_site(lab, prepare=f'env > "{lab.folder}/environment-$SLURM_JOB_ID"')
    run_in_shell_step(lab, 1, "run", lab.study(**TWO_NODES), *SITE, "--queue")
    (job_id,) = {row["allocation"] for row in lab.json("export") if row["status"] == "ok"}
    environment = (lab.folder / f"environment-{job_id}").read_text()
    assert ("SLURM_STEP_ID=" in environment, "SLURM_CONF=" in environment) == (False, True)


def test_a_sites_own_reframe_configuration_is_used_unchanged(lab, cluster):
    compute = {"scheduler": "squeue", "launcher": "srun", "environs": ["gnu"]}
    partitions = [
        {"name": "login", "scheduler": "local", "launcher": "local", "environs": ["gnu"]},
        {"name": "compute", "access": ["-p short"], **compute},
    ]
    variables = [["SLURM_MPI_TYPE", "pmi2"], ["LD_PRELOAD", str(cluster.mpi_workaround)]]
    configuration = {
        "systems": [{"name": "theirs", "hostnames": [".*"], "partitions": partitions}],
        "environments": [{"name": "gnu", "env_vars": variables}],
    }
    (lab.folder / "their config.py").write_text(f"site_configuration = {configuration!r}")
    lab("init", "theirs", "--reframe-config", "their config.py", "--scratch", "scratch")
    for options in ((), ("--submit",)):
        lab("run", lab.study(**TWO_NODES), "--site", "theirs", *options, env={"HOME": str(lab.folder)})
        wait_until(lambda: not list_jobs(lab), 180)
    rows = lab.json("export")
    assert [(row["status"], row["partition"], row["nodes"]) for row in rows] == [("ok", "compute", 2)] * 4
    for job_id in {row["allocation"] for row in rows}:
        assert "Partition=short" in lab.host.run("scontrol", "show", "job", job_id)


def test_a_lost_node_is_restored_from_its_partner_and_a_restart_can_use_fewer_nodes(lab):
    update_site(lab, scratch="../scratch")
    points = [{"ranks_r": 2}, {"ranks_r": 2, "restart": {"ranks_r": 1}}]
    methods = [{"method": "direct", "mode": "staged", "fault": "lose_local"}]
    loop = {"steps": 2, "checkpoint_every": 1}
    lab("run", lab.study(points=points, ranks_per_node=1, methods=methods, simulation=loop), *SITE)
    rows = sorted(lab.json("export"), key=lambda row: row["point"], reverse=True)
    restarts = [json.loads(row["effective_settings"])["restarts"][0] for row in rows]
    assert [(restart["level"], restart["step"]) for restart in restarts] == [("node-local", 2), ("shared", 1)]


def test_a_load_gets_its_own_node_and_is_confirmed_once(lab):
    update_site(lab, scratch="../scratch")
    arguments = ("run", "interference-nodes", *SITE, "--max-scratch", "128MiB", "--max-nodes", "2", "--set", "rounds=1")
    refused = lab.start(*arguments, stdin=subprocess.DEVNULL)
    message = refused.communicate()[1]
    assert (refused.returncode, message.count("Start?"), "--yes" in message) == (2, 1, True)
    assert "the load writes about" in message
    assert not (lab.folder / "results").exists()

    confirmed = lab.start(*arguments, stdin=subprocess.PIPE)
    assert (confirmed.communicate("y\n")[1].count("Start?"), confirmed.returncode) == (1, 0)
    together = [row for row in lab.json("export") if row["condition"] == "together"]
    rows, load_rows = ([row for row in together if row["role"] == role] for role in ("checkpoint", "load"))
    assert [row["seconds"] for row in load_rows] == pytest.approx([row["seconds"] for row in rows])
    assert sorted((row["nodes"], row["load_ranks"]) for row in rows) == [(1, 1), (1, 2)]
    assert all(row["overlap"] >= 0.9 and row["emulated"] for row in rows)
    assert not list_jobs(lab)
    assert not list((lab.folder / "scratch").iterdir())
