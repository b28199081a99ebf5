"""The job scripts that the real ReFrame writes for each scheduler and launcher. Nothing is submitted."""

import os
import shlex
import subprocess

import pytest

from ckptlab.execution.reframe_session import JOB_FILE_VARIABLE, queue_options
from ckptlab.paths import root
from ckptlab.processes import reframe
from support.launch_jobs import create_job, create_site

QCONF = """case "$*" in
  -sc) printf 'slots s INT <= YES YES 1 1000\\n%s\\n' "$RESOURCE" ;;
  -spl) echo fill mpi4 other smp ;;
  "-sq batch") printf 'pe_list  smp \\\\\\n  fill,[@fast=mpi4]\\n' ;;
  "-sp fill") echo 'allocation_rule  $fill_up' ;;
  "-sp smp") echo 'allocation_rule  $pe_slots' ;;
  "-sp mpi4") echo 'allocation_rule  4' ;;
  "-sp other") echo 'allocation_rule  8' ;;
esac"""


@pytest.fixture
def generate_script(tmp_path):
    """Returns the script's lines, or ReFrame's output if it wrote none. A node has 8 cores."""

    def run_dry(ranks=4, ranks_per_node=2, **settings):
        site = create_site(tmp_path, **settings)
        create_job(site, tmp_path, ranks, ranks_per_node)
        partition = {"name": "test", "scheduler": site.scheduler, "launcher": site.launcher, "environs": ["builtin"]}
        partition |= {"access": queue_options(site, site.partitions[0]), "processor": {"num_cpus": 8}}
        configuration = {"systems": [{"name": "test", "hostnames": [".*"], "partitions": [partition]}]}
        (tmp_path / "config.py").write_text(f"site_configuration = {configuration!r}")
        command = reframe("-C", "config.py", "-c", str(root() / "reframe_checks"), "--dry-run")
        environment = os.environ | {JOB_FILE_VARIABLE: str(tmp_path / "job.json"), "HOME": str(tmp_path)}
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        scripts = list(tmp_path.glob("stage/**/rfm_job.sh"))
        return scripts[0].read_text().splitlines() if scripts else result.stdout

    return run_dry


def list_directives(lines):
    return {line.partition(" ")[2].partition(",walltime")[0] for line in lines if line.startswith("#")}


@pytest.mark.parametrize(
    ("settings", "expected", "forbidden"),
    [
        ({"scheduler": "slurm"}, {"--nodes=2", "--cpus-per-task=4", "--threads-per-core=1", "--exclusive"}, ()),
        ({"scheduler": "slurm", "ranks": 16, "ranks_per_node": None}, {"--ntasks-per-node=8"}, ("--threads",)),
        ({"scheduler": "pbs"}, {"-l select=2:mpiprocs=2:ncpus=8", "-l place=scatter:exclhost", "-q batch"}, ()),
        ({"scheduler": "pbspro", "exclusive": False}, {"-l place=scatter", "-V"}, ()),
        ({"scheduler": "torque", "ranks": 3, "ranks_per_node": 3}, {"-l nodes=1:ppn=8", "-n"}, ()),
        ({"scheduler": "lsf"}, {"-n 16", '-R "span[ptile=8]"', "-x", "-q batch"}, ("-nnodes", '-R "affinity')),
        ({"scheduler": "lsf", "launcher": "lrun"}, {"-nnodes 2"}, ("-n ", "-R", "-x")),
        ({"scheduler": "oar", "account": "a:b"}, {"-l /host=2/core=8", "--project a:b"}, ()),
    ],
    ids=str,
)
def test_the_request_has_the_nodes_cores_and_exclusivity(generate_script, settings, expected, forbidden):
    directives = list_directives(generate_script(**settings))
    assert expected <= directives
    assert not [directive for directive in directives if directive.startswith(forbidden)]


@pytest.mark.parametrize(
    ("resource", "settings", "expected"),
    [
        ("whole w BOOL EXCL YES YES 0 1000", {}, {"-pe fill 16", "-l whole=true"}),
        ("", {"ranks": 2}, {"-pe smp 8"}),
        (
            "",
            {
                "exclusive": False,
                "partitions": [{"name": "batch", "nodes": 2, "cores_per_node": 4, "memory_per_node": "8GiB"}],
            },
            {"-pe mpi4 8"},
        ),
    ],
)
def test_grid_engine_gets_a_parallel_environment_that_guarantees_the_slots(
    generate_script, install_programs, monkeypatch, resource, settings, expected
):
    install_programs(qconf=QCONF)
    monkeypatch.setenv("RESOURCE", resource)
    assert expected | {"-q batch", "-S /bin/bash"} <= list_directives(generate_script(scheduler="sge", **settings))


def test_grid_engine_without_a_suitable_parallel_environment_is_refused(generate_script, install_programs):
    install_programs(qconf=QCONF)
    assert "guarantees 8 slots on each of 2 nodes; it offers fill ($fill_up)" in generate_script(scheduler="sge")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"launcher": "alps"}, "aprun -n 4 -N 2 -d 4"),
        ({"launcher": "ibrun"}, "env IBRUN_TASKS_PER_NODE=2 ibrun -n 4 -o 0"),
        ({"launcher": "lrun", "ranks": 7, "ranks_per_node": 3}, "lrun -N3 -p7"),
        ({"launcher": "mpiexec", "launcher_options": ["-f", "hosts"]}, "mpiexec -n 4 -f hosts"),
    ],
    ids=str,
)
def test_the_launcher_is_given_the_rank_count_and_placement(generate_script, settings, expected):
    assert shlex.split(generate_script(**settings)[-1])[-1] == expected


def test_a_launcher_that_cannot_spread_the_ranks_evenly_is_refused(generate_script):
    assert "cannot spread 7 ranks evenly over 3 nodes" in generate_script(launcher="alps", ranks=7, ranks_per_node=3)
