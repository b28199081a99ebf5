"""Puts a whole run into one Slurm job, so that nothing stays on the login node."""

import math
import os
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from ckptlab.errors import UserError
from ckptlab.execution.partition_build import build_outside_a_run, get_build_variable
from ckptlab.execution.reframe_session import queue_options
from ckptlab.execution.run import pending_launches
from ckptlab.execution.session import plan_ahead
from ckptlab.processes import python
from ckptlab.site.allocation import Allocation
from ckptlab.site.default_toolchain import environment_for
from ckptlab.site.file_systems import identity_of
from ckptlab.site.from_reframe import access_options
from ckptlab.site.schedulers import get_scheduler
from ckptlab.site.schedulers.base import JobRequest
from ckptlab.site.schedulers.slurm import Slurm
from ckptlab.storage import digest, make_directory
from ckptlab.study import cost
from ckptlab.study.plan import Plan
from ckptlab.study.planning import Request

START_UP_S = 120


def submit_run(request: Request, results: Path, arguments: list[str], *, resume: bool) -> tuple[Plan, str, Path]:
    """Submits `ckptlab ARGUMENTS`. Returns the plan, the job's id and its log."""
    site = request.site
    scheduler = get_scheduler(site.scheduler)
    if not isinstance(scheduler, Slurm) or not shutil.which("sbatch"):
        raise UserError(
            f"--submit needs Slurm and its sbatch, and site {site.name} has scheduler {site.scheduler}. With "
            "another scheduler, put `ckptlab run` into a job script of your own: it uses that allocation."
        )
    if len(site.partitions) > 1:
        raise UserError("--submit asks for one allocation, so it takes one --partition. Submit once for each.")
    (partition,) = site.partitions
    folder, plan = plan_ahead(replace(request, allocation=Allocation(partition.nodes, None)), results, resume=resume)
    logs = results.resolve() / "submissions"
    make_directory(logs)
    # Here, because compute nodes may lack the compilers or the network, and their time is paid for.
    build = build_outside_a_run(site, partition, logs / f"build-{os.getuid()}.log")

    # The same name for runs on the same file systems, so that the second waits in the queue, for free.
    name = f"ckptlab-run-{digest(sorted(map(identity_of, site.scratch)))}"
    # The job needs this environment, even at a site that sets SBATCH_EXPORT=NONE.
    options = ["--dependency=singleton", "--output=%j.log", f"--chdir={logs}", "--export=ALL"]
    estimated_seconds = sum(cost.launch_seconds(plan, launch) for launch in pending_launches(plan, folder))
    options += _build_resource_options(plan, name, estimated_seconds) + queue_options(site, partition)
    options += access_options(site.reframe, partition.name) if site.reframe else []
    options += [word for option in partition.scheduler_options for word in option.split()]
    command = shlex.join(python("-m", "ckptlab", *arguments))
    script = f"#!/bin/bash\ncd {shlex.quote(str(Path.cwd()))} && exec {command}\n"
    environment = scheduler.filter_submit_environment(environment_for(partition.toolchain))
    submitted = subprocess.run(
        ["sbatch", "--parsable", *options],
        input=script,
        capture_output=True,
        text=True,
        env=environment | {get_build_variable(partition): build.model_dump_json()},
    )
    if submitted.returncode != 0:
        raise UserError(f"Slurm refused the job: {' '.join(submitted.stderr.split())}")
    job = submitted.stdout.split()[-1].split(";")[0]
    return plan, job, logs / f"{job}.log"


def _build_resource_options(plan: Plan, job_name: str, estimated_seconds: float) -> list[str]:
    (partition,) = plan.site.partitions
    placements = [plan.allocation(point) for point in plan.study.points]
    timeout = max(cost.timeout_seconds(plan, point) for point in plan.study.points)
    seconds = START_UP_S + cost.WALL_TIME_FACTOR * estimated_seconds + timeout
    nodes, ranks_per_node = map(max, zip(*placements, strict=True))
    request = JobRequest(partition, nodes, ranks_per_node, plan.cores_per_rank(partition), job_name)
    options = [
        *Slurm().build_job_options(request),
        f"--ntasks-per-node={ranks_per_node}",
        f"--time={math.ceil(min(seconds, partition.max_time or seconds) / 60)}",
    ]
    options += [f"--cpus-per-task={request.cores_per_rank}"] if request.cores_per_rank else []
    return options + (["--exclusive"] if partition.exclusive else [])
