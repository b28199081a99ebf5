"""Starts and stops the whole cluster, and gives its login host a user's environment."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from ckptlab.paths import cache_folder, root
from ckptlab.site.default_toolchain import default_toolchain, environment_for
from support.cluster.file_systems import CephFS, FileSystem, GlusterFS
from support.cluster.hosts import NODE_NAMES, SYSTEM_PATH, Host, start_switch
from support.cluster.slurm import CORES_PER_NODE, MEMORY_PER_NODE_MIB, Slurm
from support.debian import debian_programs

_REQUIRED_PROGRAMS = (
    *("ip", "ceph", "ceph-mon", "ceph-mgr", "ceph-mds", "ceph-osd", "ceph-fuse", "glusterd", "glusterfs"),
    *("munged", "mariadbd", "slurmdbd", "slurmctld", "slurmd", "sbatch", "mpicxx.mpich", "h5pcc.mpich"),
)


def get_unavailable_reason() -> str | None:
    """None if the cluster can start on this machine."""
    if os.geteuid() != 0 or not Path("/dev/fuse").exists():
        return "the test cluster needs root and /dev/fuse"
    if missing := [name for name in _REQUIRED_PROGRAMS if not shutil.which(name, path=SYSTEM_PATH)]:
        return f"the test cluster needs {', '.join(missing)}; .ci/run lists the Debian packages"
    return None


class Cluster:
    def __init__(self, directory: Path, shared: Sequence[Path], stack: contextlib.ExitStack) -> None:
        self.directory = directory
        self.site_file = directory / "emulated.yaml"
        self.mpi_workaround = directory / "mpich_workaround.so"
        self._shared = [*shared, root(), Path(sys.prefix), Path(sys.base_prefix), cache_folder()]
        (directory / "logs").mkdir()
        self.environment = self._create_environment()
        self._switch = start_switch(directory, self.environment)
        stack.callback(self._switch.stop)
        self.hosts: dict[str, Host] = {}
        stack.callback(self._stop_hosts)
        self.server, self.login, *nodes = [self._start_host(name) for name in ("srv", "login", *NODE_NAMES)]
        self.slurm = Slurm(self.server)
        self.file_systems: dict[str, FileSystem] = {each.name: each(self.server) for each in (CephFS, GlusterFS)}

        self.slurm.start_servers()
        self.slurm.start_authentication(self.login)
        for node in nodes:
            self.slurm.start_node(node)
        for file_system in self.file_systems.values():
            file_system.start_servers()
            file_system.mount(self.login, *nodes)
        self.slurm.wait_until_idle()
        self.site_file.write_text(yaml.safe_dump(self.describe_site(), sort_keys=False))

    @property
    def nodes(self) -> list[Host]:
        return [self.hosts[name] for name in NODE_NAMES]

    def describe_site(self) -> dict[str, object]:
        sizes = {"cores_per_node": CORES_PER_NODE, "memory_per_node": f"{MEMORY_PER_NODE_MIB}MiB"}
        return {
            "name": "emulated",
            "scheduler": "slurm",
            "launcher": "srun",
            "launcher_options": ["--mpi=pmi2"],
            "toolchain": "cmake",
            "environment": {"LD_PRELOAD": str(self.mpi_workaround)},
            "emulated": True,
            "scratch": [str(each.scratch) for each in self.file_systems.values()],
            "partitions": [
                {"name": "main", "nodes": 4, **sizes, "max_time": "24h"},
                {"name": "short", "nodes": 2, **sizes, "max_time": "30min"},
            ],
        }

    def boot_node(self, name: str) -> None:
        """After `Host.stop`."""
        node = self._start_host(name)
        for file_system in self.file_systems.values():
            file_system.evict_client(name)
            file_system.mount(node)
        self.slurm.start_node(node)

    @contextlib.contextmanager
    def limit_links(self, bits_per_second: int | None, *hosts: Host) -> Iterator[None]:
        """Limits each direction of each host's link; by default those of the nodes."""
        names = [host.name for host in hosts] or NODE_NAMES
        try:
            for name in names:
                self.hosts[name].limit_link(bits_per_second)
            yield
        finally:
            for name in names:
                self.hosts[name].limit_link(None)

    def _start_host(self, name: str) -> Host:
        self.hosts[name] = Host(name, self.directory, self.environment, self._switch, self._shared)
        return self.hosts[name]

    def _stop_hosts(self) -> None:
        for host in reversed(self.hosts.values()):
            host.stop()

    def _create_environment(self) -> dict[str, str]:
        programs = self.directory / "bin"
        programs.mkdir()
        (programs / "ckptlab").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -I -m ckptlab "$@"\n')
        (programs / "ckptlab").chmod(0o755)
        if toolchain := default_toolchain():
            (programs / "fio").symlink_to(toolchain / "bin" / "fio")
        environment = {name: value for name, value in environment_for("cmake").items() if "SLURM" not in name}
        source = Path(__file__).with_name("mpich_workaround.cpp")
        subprocess.run(["c++", "-shared", "-fPIC", source, "-o", self.mpi_workaround], env=environment, check=True)
        search_path = [programs, debian_programs(cache_folder() / "mpich"), environment["PATH"], SYSTEM_PATH]
        return environment | {
            "PATH": os.pathsep.join(map(str, search_path)),
            "CEPH_CONF": str(self.directory / "ceph.conf"),
            "SLURM_CONF": str(self.directory / "slurm" / "slurm.conf"),
            "TMPDIR": "/tmp",
            "CKPTLAB_TEST_SITE": str(self.site_file),
            "CKPTLAB_TEST_MPI_PRELOAD": str(self.mpi_workaround),
        }


@contextlib.contextmanager
def start_cluster(*shared: Path) -> Iterator[Cluster]:
    """`shared` lists directories under /tmp that all hosts must see. They see the rest of this machine's files."""
    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ckptlab-cluster-", dir="/var/tmp")))
        directory.chmod(0o755)
        yield Cluster(directory, shared, stack)
