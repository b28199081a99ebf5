"""`ckptlab init` against stand-ins for the schedulers' commands."""

import pytest
import yaml

from ckptlab.site import local
from ckptlab.site.schedulers import detect_scheduler_name


@pytest.fixture
def init_site(lab, install_programs):
    def run_init(nodes, *options):
        listing = "\n".join(nodes)
        install_programs(sinfo=f"echo '{listing}'", scontrol="exit 1", sacct="exit 1", sacctmgr="exit 1", srun="exit 1")
        result = lab("init", "demo", "--scratch", "scratch", *options)
        return {
            partition["name"]: partition for partition in yaml.safe_load(result.stdout)["partitions"]
        }, result.stderr

    return run_init


def test_a_colon_is_kept_and_an_unsafe_name_skips_only_its_own_partition(init_site):
    nodes = [f"{name}|n1|n1|8|1|1000|1:00:00|2|4" for name in ("gpu:shared", "cpu*", "a$b")]
    partitions, messages = init_site(nodes)
    assert list(partitions) == ["cpu", "gpu:shared"]
    assert "Skipped partition 'a$b'" in messages


def test_cores_are_physical_whether_slurms_cpus_are_threads_or_cores(init_site):
    partitions, _ = init_site(["threads*|n1|n1|128|2|1000|infinite|2|32", "cores|n2|n2|64|2|1000|infinite|2|32"])
    assert [partition["cores_per_node"] for partition in partitions.values()] == [64, 64]


def test_a_reframe_partition_gets_the_sizes_of_the_slurm_partition_that_its_jobs_go_to(lab, init_site):
    access = {"plain": [], "fat": ["-A fat"], "short": ["-pfat"], "long": ["--partition=x,fat"], "hidden": ["-p x"]}
    common = {"scheduler": "slurm", "launcher": "srun", "environs": ["builtin"]}
    system = {"name": "theirs", "hostnames": [".*"]}
    system["partitions"] = [{"name": name, "access": options, **common} for name, options in access.items()]
    (lab.folder / "config.py").write_text(f"site_configuration = { ({'systems': [system]})!r}")
    nodes = ["fat|n1|n1|96|1|9000|infinite|2|48", "cpu*|n2|n2|40|1|1000|infinite|2|20"]
    partitions, messages = init_site(nodes, "--reframe-config", "config.py")
    cores = {name: partition["cores_per_node"] for name, partition in partitions.items()}
    assert cores == {"plain": 40, "fat": 40, "short": 96, "long": 96}
    assert "Skipped partition hidden" in messages


def test_the_local_site_counts_physical_cores(tmp_path, monkeypatch):
    for cpu, siblings in enumerate(["0,2", "1,3", "0,2", "1,3"]):
        (tmp_path / f"cpu{cpu}/topology").mkdir(parents=True)
        (tmp_path / f"cpu{cpu}/topology/thread_siblings_list").write_text(siblings)
    monkeypatch.setattr(local, "CPU_DIRECTORY", tmp_path)
    monkeypatch.setattr(local.os, "sched_getaffinity", lambda _: {0, 1, 2, 3})
    assert local.local_site().partitions[0].cores_per_node == 2


@pytest.mark.parametrize(
    ("programs", "expected"),
    [(["qstat"], "sge"), (["pbsnodes"], "pbs"), (["pbsnodes", "momctl"], "torque"), ([], "local")],
)
def test_the_schedulers_that_have_a_qsub_are_told_apart(install_programs, monkeypatch, programs, expected):
    monkeypatch.setenv("PATH", str(install_programs(**dict.fromkeys(["qsub", *programs], "exit 0"))))
    assert detect_scheduler_name() == expected
