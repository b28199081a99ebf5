"""Describes the cluster that this login node belongs to, as the content of a site file."""

import getpass
import os
import re
import socket
from pathlib import Path
from typing import Any

from ckptlab.site.commands import find_program
from ckptlab.site.file_systems import file_system_of, mounted
from ckptlab.site.local import local_site
from ckptlab.site.schedulers import detect_scheduler_name, get_scheduler
from ckptlab.site.schedulers.slurm_discovery import discover_slurm_site, read_setting
from ckptlab.units import MIB

_SCRATCH_VARIABLES = ("SCRATCH", "PSCRATCH", "CCCSCRATCHDIR", "SCRATCHDIR", "WORK", "WORKDIR")


def cluster_name() -> str:
    name = read_setting("ClusterName") or socket.gethostname().split(".")[0]
    name = re.sub(r"[^\w.-]", "-", name, flags=re.ASCII)
    return "cluster" if name == "local" else name


def discover() -> dict[str, Any]:
    scheduler_name = detect_scheduler_name()
    site = discover_slurm_site() if scheduler_name == "slurm" else _describe_from_this_node(scheduler_name)
    site["toolchain"] = "spack" if find_program("spack") else "cmake"
    if site["scheduler"] == "local" and site["toolchain"] == "cmake" and not find_program("mpicxx"):
        local = local_site()
        site |= {"toolchain": local.toolchain, "environment": local.environment}
    if modules := [module for module in os.environ.get("LOADEDMODULES", "").split(":") if module]:
        site |= {"modules_system": "lmod" if "LMOD_CMD" in os.environ else "envmod", "modules": modules}
    return site


def _describe_from_this_node(scheduler_name: str) -> dict[str, Any]:
    return {
        "scheduler": scheduler_name,
        "launcher": get_scheduler(scheduler_name).default_launcher,
        "partitions": [partition_like_this_node("default")],
    }


def partition_like_this_node(name: str) -> dict[str, Any]:
    (machine,) = local_site().partitions
    memory = f"{machine.memory_per_node // MIB}MiB"
    return {"name": name, "nodes": 1, "cores_per_node": machine.cores_per_node, "memory_per_node": memory}


def scratch_folders() -> list[Path]:
    """The user's own folders on each file system that looks like scratch; failing that, one here."""
    user = getpass.getuser()
    candidates = [Path(os.environ[name]) for name in _SCRATCH_VARIABLES if os.environ.get(name)]
    parallel = [each.mount_point for each in mounted() if each.is_shared and not each.type.startswith("nfs")]
    candidates += [Path(base) / user for base in ("/scratch", *parallel)]
    usable = [folder for folder in candidates if os.access(folder, os.W_OK | os.X_OK) and folder != Path.home()]
    first_on_each: dict[str, Path] = {}
    for folder in usable:
        first_on_each.setdefault(file_system_of(folder).mount_point, folder)
    return list(first_on_each.values()) or [Path("scratch").resolve()]
