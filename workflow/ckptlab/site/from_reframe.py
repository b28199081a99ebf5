"""Describes a site from the ReFrame configuration that it already has."""

import json
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from ckptlab.errors import UserError
from ckptlab.processes import reframe
from ckptlab.site.commands import find_option_value
from ckptlab.site.discovery import partition_like_this_node
from ckptlab.site.schedulers import get_scheduler
from ckptlab.site.schedulers.slurm import Slurm
from ckptlab.site.site import Launcher, ReframeConfig


def _show_system(config: Path, system: str | None) -> dict[str, Any]:
    command = reframe("-C", str(config), "--nocolor")
    command += ["--show-config=systems/0", *(["--system", system] if system else [])]
    with tempfile.TemporaryDirectory() as folder:
        shown = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    start = shown.stdout.find("{")
    if shown.returncode != 0 or start < 0:
        raise UserError(f"ReFrame cannot use {config}: {' '.join((shown.stdout + shown.stderr).split())[:300]}")
    described: dict[str, Any] = json.JSONDecoder().raw_decode(shown.stdout, start)[0]
    if described["name"] == "generic" and not system:
        raise UserError(f"No system in {config} matches this host. Name one with --system.")
    return described


def access_options(reframe_config: ReframeConfig, partition: str) -> list[str]:
    """The scheduler options with which ReFrame reaches a partition."""
    (described,) = _show_system(reframe_config.config, f"{reframe_config.system}:{partition}")["partitions"]
    return [word for option in described.get("access", []) for word in shlex.split(option)]


def _find_sizes(partition: dict[str, Any], site: dict[str, Any]) -> dict[str, Any] | None:
    """None if the partition's jobs would go to a Slurm partition that sinfo does not list."""
    if all(isinstance(get_scheduler(source["scheduler"]), Slurm) for source in (partition, site)):
        # Without this option a job goes to Slurm's default partition, whatever name ReFrame gives it.
        option = find_option_value(partition.get("access", []), "-p", "--partition")
        names = option.split(",") if option else [site["partitions"][0]["name"]]
        return next((sizes for sizes in site["partitions"] if sizes["name"] in names), None)
    sizes = partition_like_this_node("")
    if cpus := partition.get("processor", {}).get("num_cpus"):
        sizes["cores_per_node"] = cpus // partition["processor"].get("num_cpus_per_core", 1)
    return sizes


def with_reframe(
    site: dict[str, Any], config: Path, system: str | None, environment: str | None, warn: Callable[[str], None]
) -> dict[str, Any]:
    """Takes the partitions from ReFrame, and their sizes from the discovered `site`."""
    if not config.is_file():
        raise UserError(f"--reframe-config is {config}, which is no file.")
    described = _show_system(config.resolve(), system)
    # Login partitions have no scheduler, and are no place for measurements.
    partitions = [each for each in described["partitions"] if each["scheduler"] != "local"] or described["partitions"]
    environment = environment or next(iter(partitions[0].get("environs", [])), None)
    partitions = [each for each in partitions if environment in each.get("environs", [])]
    if not partitions:
        raise UserError(f"No partition of {described['name']} has the environment '{environment}'.")
    sized_partitions = []
    for partition in partitions:
        if sizes := _find_sizes(partition, site):
            launcher = {"launcher": partition["launcher"]} if partition["launcher"] in get_args(Launcher) else {}
            sized_partitions.append(sizes | {"name": partition["name"]} | launcher)
        else:
            warn(
                f"Skipped partition {partition['name']}: sinfo lists no partition for {' '.join(partition['access'])}."
            )
    return {
        **{key: site[key] for key in ("toolchain", "emulated") if key in site},
        "scheduler": partitions[0]["scheduler"],
        "reframe": {"config": str(config.resolve()), "system": described["name"], "environment": environment},
        "partitions": sized_partitions,
    }
