"""The job of the ReFrame check when a user runs it without `ckptlab run`."""

import os
import secrets
from pathlib import Path
from typing import Any

import psutil
from reframe.core.logging import getlogger
from reframe.core.runtime import loadenv, temp_environment

from ckptlab.analysis.observations import NEEDED
from ckptlab.analysis.references import FEWEST_RUNS, references
from ckptlab.errors import UserError
from ckptlab.execution.build import build_kernel
from ckptlab.execution.job import make_job
from ckptlab.execution.scratch import run_scratch
from ckptlab.results.acceptances import load_acceptances
from ckptlab.results.history import load_history
from ckptlab.results.run_folder import count_read_errors
from ckptlab.site.default_toolchain import environment_for
from ckptlab.site.file_systems import file_system_of
from ckptlab.site.local import local_site
from ckptlab.site.site import Partition, Site
from ckptlab.storage import canonical
from ckptlab.study.effective_defaults import format_row_settings
from ckptlab.study.loading import load_study
from ckptlab.study.plan import Launch, Plan
from ckptlab.study.planning import Request, make_plan

# ReFrame's configuration does not say how large a partition is; its scheduler refuses what is too much.
_ASSUMED_NODES = 100_000

# From a trial's label, a stream and an operation to a bandwidth, and the relative change that it may fall to.
References = dict[tuple[str, str, str], tuple[float, float]]


def _site_of(check: Any, scratch: Path) -> Site:
    partition = check.current_partition
    if partition.scheduler.is_local and partition.launcher_type.registered_name == "local":
        return local_site().model_copy(update={"scratch": (scratch,)})
    described = Partition(
        name="reframe",
        nodes=1 if partition.scheduler.is_local else _ASSUMED_NODES,
        cores_per_node=partition.processor.num_cores or partition.processor.num_cpus or os.cpu_count() or 1,
        memory_per_node=psutil.virtual_memory().total,
        max_time=partition.time_limit,
    )
    return Site(
        name="reframe",
        scheduler=partition.scheduler.registered_name,
        scratch=(scratch,),
        partitions=(described,),
    )


def _references(check: Any, plan: Plan, launch: Launch) -> References:
    """From the runs of this very point and settings, on this scratch folder."""
    results = Path(check.history)
    if not check.scratch:
        raise UserError("-S history needs -S scratch=DIR, the scratch folder that the history was measured on.")
    place = {"site": check.history_site or None, "partition": check.history_partition or None}
    table, problems = load_history(results, NEEDED, **place, scratch=str(launch.scratch), point=str(launch.point))
    for column in place:
        if len(known := sorted(table[column].dropna().unique())) > 1:
            raise UserError(f"{results} has the {column}s {', '.join(known)}. Choose with -S history_{column}=NAME.")
    acceptances, damaged = load_acceptances(results)
    for problem in (*problems, *damaged):
        getlogger().warning(problem)
    if count_read_errors([*problems, *damaged]):
        raise UserError(f"{results} has unreadable files, so its references could be wrong. See the warnings above.")
    found = references(table[table["options"] == canonical(plan.study.options())], acceptances)
    file_system_type = file_system_of(launch.scratch).type
    labels = {
        (each.label, each.settings.mode, format_row_settings(each, file_system_type)): each.full_label
        for each in plan.study.methods
    }
    matched = {
        (label, row["stream"], row["operation"]): (row["reference"], row["lower"])
        for row in found.to_dict("records")
        if (label := labels.get((row["method"], row["mode"], row["settings"])))
    }
    if not matched:
        raise UserError(
            f"{results} has fewer than {FEWEST_RUNS} runs of {plan.study.name} with these settings, so it gives no "
            "references. Add some with `ckptlab run`."
        )
    return matched


def make_lone_job(check: Any, study_name: str, point: int, scratch: str) -> tuple[Path, References]:
    """Builds the kernel in the check's environment, and returns the job's file and the history's references."""
    stage = Path(check.stagedir)
    study = load_study(study_name, ["rounds=1", "keep_checkpoints=false"])
    if not 0 <= point < len(study.points):
        raise UserError(f"point is {point}, but {study.name} has points 0 to {len(study.points) - 1}.")
    site = _site_of(check, Path(scratch).resolve() if scratch else stage)
    plan = make_plan(Request(study.model_copy(update={"points": (study.points[point],)}), site))
    if plan.disturbs_others:
        raise UserError(
            f"{study.name} has a load, which slows down other people's jobs. Use `ckptlab run`, which asks."
        )
    (launch,) = plan.launches
    expected = _references(check, plan, launch) if check.history else {}
    with temp_environment():
        environment = environment_for(launch.partition.toolchain)
        os.environ.clear()
        os.environ.update(environment)
        loadenv(check.current_partition.local_env, check.current_environ)
        kernel = build_kernel(launch.partition).kernel
    folder = run_scratch(launch.scratch, secrets.token_hex(4))
    folder.mkdir(parents=True)
    job = make_job(plan, launch, kernel=kernel, work=stage, scratch=folder, lease=None)
    if launch.partition.toolchain == "default":
        variables = launch.partition.environment | {"PATH": environment["PATH"]}
        job = job.model_copy(update={"partition": launch.partition.model_copy(update={"environment": variables})})
    job.write(path := stage / "job.json")
    return path, expected
