"""Asks Slurm for the partitions, the account and the launcher of a site file."""

import getpass
import math
import os
import re
from typing import Any, NamedTuple

from ckptlab.errors import UserError
from ckptlab.site.commands import read_output, run_command
from ckptlab.site.schedulers.slurm import has_accounting


class _Node(NamedTuple):
    # With a trailing * if it is the default partition.
    partition: str
    name: str
    host: str
    cores: int
    memory_mib: int
    time_limit: str


def read_setting(name: str) -> str:
    match = re.search(rf"^{name}\s*=\s*(\S+)", read_output("scontrol", "show", "config"), re.MULTILINE)
    return match[1] if match else ""


def discover_slurm_site() -> dict[str, Any]:
    """The default partition is the first, since a run takes that."""
    listing = read_output("sinfo", "--noheader", "--Node", "--format=%P|%N|%n|%c|%Z|%m|%l|%X|%Y")
    if not listing:
        raise UserError("Slurm's sinfo is on PATH, but lists no nodes. Check that `sinfo` works.")
    nodes = [_parse_node(line) for line in listing.splitlines()]
    site: dict[str, Any] = {"scheduler": "slurm" if has_accounting() else "squeue", **_choose_launcher()}
    query = ["--noheader", "--parsable2", "show", "user", getpass.getuser(), "format=DefaultAccount"]
    if account := os.environ.get("SBATCH_ACCOUNT") or read_output("sacctmgr", *query).strip():
        site["account"] = account.split()[0]
    if len({node.host for node in nodes}) < len({node.name for node in nodes}):
        site["emulated"] = True
    names = sorted(dict.fromkeys(node.partition for node in nodes), key=lambda name: not name.endswith("*"))
    site["partitions"] = [_describe_partition([node for node in nodes if node.partition == name]) for name in names]
    return site


def _parse_node(line: str) -> _Node:
    partition, name, host, cpus, threads_per_core, memory, time_limit, *topology = line.strip().split("|")
    # Slurm's CPUs are threads at some sites and cores at others, so sockets times cores per socket decides.
    cores = math.prod(map(int, topology)) if topology else int(cpus) // int(threads_per_core)
    return _Node(partition, name, host, max(1, min(cores, int(cpus))), int(memory), time_limit)


def _describe_partition(nodes: list[_Node]) -> dict[str, Any]:
    """A mixed partition gets the minimum over its nodes."""
    name = nodes[0].partition.rstrip("*")
    limit = re.search(r"MaxNodes=(\d+)", read_output("scontrol", "show", "partition", name))
    partition = {
        "name": name,
        "nodes": min(len(nodes), int(limit[1])) if limit else len(nodes),
        "cores_per_node": min(node.cores for node in nodes),
        "memory_per_node": f"{min(node.memory_mib for node in nodes)}MiB",
    }
    if time := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", nodes[0].time_limit):
        days, hours, minutes, _ = (int(part or 0) for part in time.groups())
        total = (days * 24 + hours) * 60 + minutes
        partition["max_time"] = f"{total // 60}h" if total % 60 == 0 else f"{total}min"
    return partition


def _choose_launcher() -> dict[str, Any]:
    """With the wrong pairing of srun and MPI, srun starts one-rank programs and reports no error."""
    mpi_version = read_output("mpirun", "--version")
    default_plugin = read_setting("MpiDefault")
    if "Open MPI" in mpi_version or "OpenRTE" in mpi_version:
        return {"launcher": "srun" if default_plugin.startswith("pmix") else "mpirun"}
    if "HYDRA" in mpi_version and not default_plugin.startswith(("pmi", "cray")):
        plugins = run_command("srun", "--mpi=list")
        if "pmi2" in plugins.stdout + plugins.stderr:
            return {"launcher": "srun", "launcher_options": ["--mpi=pmi2"]}
    return {"launcher": "mpirun" if "Intel" in mpi_version else "srun"}
