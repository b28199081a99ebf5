"""Checks a site, from its scheduler to a tiny real launch, and names what is wrong."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ckptlab.errors import UserError
from ckptlab.execution.build import Build
from ckptlab.execution.partition_build import build_outside_a_run
from ckptlab.execution.session import Notify, open_run
from ckptlab.paths import cache_folder
from ckptlab.results.run_folder import read_versioned
from ckptlab.site.allocation import Allocation
from ckptlab.site.file_systems import file_system_of, free_space
from ckptlab.site.loading import narrow
from ckptlab.site.schedulers import get_scheduler
from ckptlab.site.schedulers.slurm import has_accounting
from ckptlab.site.site import Partition, Site
from ckptlab.study.loading import parse_study
from ckptlab.study.planning import Request
from ckptlab.units import GIB, MIB, counted, format_bytes

# What the study `quickstart` needs.
LEAST_BYTES = GIB
LEAST_FILES = 100
_MPI_FAMILIES = {"Open MPI": r"Open ?MPI|OpenRTE|PRRTE", "MPICH": r"MPICH|HYDRA|Intel\(R\) MPI"}
_REMEDIES = {
    "one-rank programs": "The launcher does not speak this MPI's start-up protocol. Set `launcher: mpirun`, or "
    "give srun `launcher_options: [--mpi=pmi2]` for MPICH or `[--mpi=pmix]` for Open MPI.",
    "is not shared": "Choose a `scratch` folder that the login node and all compute nodes see.",
}


class Finding(NamedTuple):
    check: str
    subject: str
    status: Literal["ok", "failed", "skipped"]
    detail: str


def examine(site: Site, allocation: Allocation | None, notify: Notify) -> Iterator[Finding]:
    logs = cache_folder() / "doctor" / site.name
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir(parents=True)
    scheduler = _attempt("scheduler", site.scheduler, _check_scheduler, site, allocation, logs)
    yield scheduler
    scratches = [_attempt("scratch", str(folder), _check_scratch, folder) for folder in site.scratch]
    yield from scratches
    usable = [folder for folder, finding in zip(site.scratch, scratches, strict=True) if finding.status == "ok"]
    for partition in site.partitions:
        notify(f"Building and launching for partition {partition.name}.")
        try:
            build = build_outside_a_run(site, partition, logs / f"build-{partition.name}.log")
        except UserError as error:
            yield Finding("build", partition.name, "failed", str(error))
            continue
        yield Finding(
            "build",
            partition.name,
            "ok",
            ", ".join(f"{key} {build.software[key]}" for key in ("mpi", "hdf5")),
        )
        yield (pairing := _attempt("launcher", partition.name, _check_pairing, build, partition))
        if "failed" in (scheduler.status, pairing.status) or not usable:
            yield Finding("launch", partition.name, "skipped", "Put the above right first.")
            continue
        for folder in usable:
            place = narrow(site, [partition.name], [folder])
            yield _attempt("launch", f"{partition.name}, {folder}", _check_launch, place, allocation, logs, notify)


def _attempt(check: str, subject: str, function: Callable[..., str], *arguments: object) -> Finding:
    try:
        return Finding(check, subject, "ok", function(*arguments))
    except UserError as error:
        remedies = [remedy for symptom, remedy in _REMEDIES.items() if symptom in str(error)]
        return Finding(check, subject, "failed", "\n".join([str(error), *remedies]))


def _check_scheduler(site: Site, allocation: Allocation | None, logs: Path) -> str:
    if site.scheduler == "local":
        return "Launches run on this machine."
    if allocation:
        return f"Launches run in this allocation of {counted(allocation.nodes, 'node')}."
    scheduler = get_scheduler(site.scheduler)
    scheduler.check_submission(site, logs)
    command = scheduler.submit_program
    if not shutil.which(command):
        raise UserError(f"{command} is not on PATH. Run ckptlab on a login node, or correct `scheduler`.")
    if site.scheduler == "slurm" and not has_accounting():
        raise UserError("sacct does not work here, and `scheduler: slurm` uses it. Use `scheduler: squeue`.")
    return f"{command} is on PATH."


def _check_scratch(folder: Path) -> str:
    space = free_space(folder)
    if space.bytes < LEAST_BYTES:
        raise UserError(f"No space: only {format_bytes(space.bytes)} are free. Free some, or choose another folder.")
    if space.files < LEAST_FILES:
        raise UserError(f"No inodes: only {space.files} more files fit. Delete some, or choose another folder.")
    # A user's quota does not show in the free space; only writing finds it.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="ckptlab-doctor-", dir=folder) as probe:
            for number in range(LEAST_FILES):
                (Path(probe) / str(number)).touch()
            with (Path(probe) / "0").open("wb") as file:
                file.write(os.urandom(16 * MIB))
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        raise UserError(f"Cannot write {LEAST_FILES} files and 16 MiB there: {error.strerror}.") from None
    return f"{file_system_of(folder).type}, with {format_bytes(space.bytes)} free."


def _family(description: str) -> str | None:
    return next((name for name, pattern in _MPI_FAMILIES.items() if re.search(pattern, description)), None)


def _check_pairing(build: Build, partition: Partition) -> str:
    linked, launching = _family(build.software["mpi"]), _family(build.mpirun or "")
    if linked and launching and linked != launching:
        raise UserError(
            f"The kernel is linked to another MPI ({build.software['mpi']}) than the launcher's: "
            f"{partition.launcher} belongs to {launching}. Load one MPI only, in `modules`."
        )
    return f"{partition.launcher}, of {launching}." if launching else f"{partition.launcher}; the launch will tell."


def _check_launch(site: Site, allocation: Allocation | None, logs: Path, notify: Notify) -> str:
    nodes = min(2, allocation.nodes if allocation else site.partitions[0].nodes)
    per_node = min(2, site.most_ranks_per_node)
    study = {
        "name": "doctor",
        "mesh": {"r": 32, "theta": 32, "phi": 8, "vpar": 8},
        "points": [{"mu": 1, "ranks_r": per_node, "ranks_theta": nodes}],
        "methods": ["sync", "para", "direct"],
        "rounds": 1,
        "ranks_per_node": per_node,
        "timeout": 60,
    }
    tiny = Request(parse_study(study, "doctor"), site, allocation=allocation)
    with open_run(tiny, logs, notify, resume=False) as run:
        (launch,) = run.plan.launches
        run.launch(launch)
    rows = read_versioned(run.folder.record_file(launch.name))["rows"]
    if failed := next((row for row in rows if row["status"] != "ok"), None):
        raise UserError(f"{failed['method']} failed {failed['reason']}\nThe logs are in {run.folder.logs}")
    if rows[0]["nodes"] != nodes:
        raise UserError(f"The launcher put the ranks on {counted(rows[0]['nodes'], 'node')}, not on {nodes}.")
    return f"{counted(nodes * per_node, 'rank')} on {counted(nodes, 'node')} wrote checkpoints and read them back."
