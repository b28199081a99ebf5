"""A real Grid Engine on two of the test cluster's nodes. It needs Debian's gridengine-master and gridengine-exec."""

import re
from pathlib import Path

import pytest

from support.cluster.hosts import wait_until
from support.lab import Lab

PROGRAMS = Path("/usr/lib/gridengine")
DEFAULTS = Path("/usr/share/gridengine")

pytestmark = pytest.mark.skipif(not (PROGRAMS / "sge_qmaster").exists(), reason="Grid Engine is not installed")


def replace_settings(text, **settings):
    for name, value in settings.items():
        text = re.sub(rf"^{name}\s.*", f"{name} {value}", text, flags=re.MULTILINE)
    return text


def write_cell(root):
    for name in ("default/common", "spool", "qmaster/job_scripts", "execd"):
        (root / name).mkdir(parents=True)
    for name in ("bin", "utilbin"):
        (root / name).mkdir()
        (root / name / "lx-amd64").symlink_to(PROGRAMS)
    (root / "default/common/act_qmaster").write_text("srv\n")
    paths = {"spooling_params": root / "spool", "qmaster_spool_dir": root / "qmaster", "binary_path": root / "bin"}
    bootstrap = replace_settings((DEFAULTS / "default-bootstrap").read_text(), admin_user="none", **paths)
    (root / "default/common/bootstrap").write_text(bootstrap)
    settings = {"execd_spool_dir": root / "execd", "min_uid": 0, "min_gid": 0, "mailer": "/bin/true"}
    # A login shell would reset PATH, which selects the MPI here.
    settings |= {"login_shells": "none", "load_report_time": "00:00:02"}
    (root / "configuration").write_text(replace_settings((DEFAULTS / "default-configuration").read_text(), **settings))


@pytest.fixture(scope="module")
def grid_engine_environment(cluster):
    """The queue `batch` has 2 slots on each of n1 and n2, and a parallel environment with 2 slots a host."""
    root, nodes = cluster.directory / "gridengine", cluster.nodes[:2]
    write_cell(root)
    environment = {"SGE_ROOT": str(root), "SGE_CELL": "default", "PATH": f"{PROGRAMS}:{cluster.environment['PATH']}"}
    environment["LD_LIBRARY_PATH"] = str(PROGRAMS)
    prefix = ["env", *(f"{name}={value}" for name, value in environment.items())]

    def run(*command, **options):
        return cluster.server.run(*prefix, *command, **options)

    def add_object(option, template, **settings):
        (root / "object").write_text(replace_settings(template, **settings))
        run("qconf", option, root / "object")

    run("spoolinit", "berkeleydb", "libspoolb", root / "spool", "init")
    run("spooldefaults.bin", "configuration", root / "configuration")
    run("spooldefaults.bin", "complexes", DEFAULTS / "util/resources/centry")
    run("spooldefaults.bin", "usersets", DEFAULTS / "util/resources/usersets")
    run("spooldefaults.bin", "managers", "root")
    # SGE_ND keeps a daemon in the foreground.
    cluster.server.start_daemon("sge_qmaster", *prefix, "SGE_ND=1", "sge_qmaster")
    wait_until(lambda: run("qconf", "-sh", check=False), "sge_qmaster")
    run("qconf", "-as", "login")
    run("qconf", "-ah", "login,n1,n2")
    add_object("-Msconf", run("qconf", "-ssconf"), schedule_interval="0:0:1")
    add_object("-Ap", (DEFAULTS / "util/resources/pe/smp").read_text(), pe_name="pairs", allocation_rule=2)
    queue = {"qname": "batch", "hostlist": "n1 n2", "slots": 2, "pe_list": "pairs", "load_thresholds": "NONE"}
    add_object("-Aq", run("qconf", "-sq"), **queue)
    for node in nodes:
        node.start_daemon("sge_execd", *prefix, "SGE_ND=1", "sge_execd")
    wait_until(lambda: "-NA-" not in run("qstat", "-f"), "sge_execd")
    yield environment
    for node in nodes:
        node.kill_daemon("sge_execd")
    cluster.server.kill_daemon("sge_qmaster")


def test_a_run_gets_two_nodes_from_grid_engine(cluster, grid_engine_environment, tmp_path):
    lab, site = Lab(tmp_path, cluster.login), cluster.describe_site()
    site |= {"scheduler": "sge", "launcher": "mpirun", "launcher_options": []}
    site["partitions"] = [site["partitions"][0] | {"name": "batch", "nodes": 2}]
    lab.write("sites/emulated.yaml", site)
    study = lab.study(points=[{"mu": 1, "ranks_r": 3, "ranks_theta": 1}], methods=["sync"])
    lab("run", study, "--site", "emulated", env=grid_engine_environment)
    rows = lab.json("export")
    assert [(row["status"], row["ranks"], row["nodes"], row["allocation"]) for row in rows] == [("ok", 3, 2, "1")] * 2
