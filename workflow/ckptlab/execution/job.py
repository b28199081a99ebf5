"""Everything that one launch needs, as the file that ReFrame's check and the supervisor read."""

from pathlib import Path
from typing import Any, Self

from ckptlab.documents import Model
from ckptlab.execution.faults import FaultPlan, plan_fault
from ckptlab.execution.lease import Lease
from ckptlab.execution.load_orders import load_order
from ckptlab.execution.scratch import run_local_folder
from ckptlab.paths import root
from ckptlab.site.file_systems import file_system_of
from ckptlab.site.site import Partition
from ckptlab.storage import replacing, slug
from ckptlab.study import cost
from ckptlab.study.effective_defaults import resolve_defaults
from ckptlab.study.plan import Launch, Plan, Trial
from ckptlab.study.points import Point
from ckptlab.study.study import Simulation
from ckptlab.study.variants import NO_CHECKPOINTS


class JobFile(Model):
    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    def write(self, path: Path) -> None:
        with replacing(path) as temporary:
            temporary.write_text(self.model_dump_json())


class JobTrial(Model):
    id: str
    label: str
    # None for a load alone.
    method: str | None
    settings: dict[str, Any]
    step: int
    folder: Path
    local_folder: Path
    disk_bytes: int
    # The average size of its data files.
    file_bytes: int
    # Trials whose options differ need a start of the kernel each.
    kernel_options: tuple[str, ...]
    fault: FaultPlan | None
    load: dict[str, Any] | None


class Shape(Model):
    """One way to start the kernel."""

    ranks: int
    nodes: int
    ranks_per_node: int
    kernel_input: dict[str, Any]
    # The workload at its smallest, with the same ranks.
    small_workload: dict[str, Any]


class Job(JobFile):
    work: Path
    scratch: Path
    kernel: Path
    lease: Lease | None
    partition: Partition
    scheduler: str
    inside_allocation: bool
    # The allocation, which holds either shape.
    nodes: int
    ranks_per_node: int
    first: Shape
    restart: Shape
    cores_per_rank: int | None
    time_limit: float
    timeout: float
    # The planned duration of a trial, on average.
    trial_seconds: float
    # Of each stream.
    expected_bytes: dict[str, int]
    simulation: Simulation | None
    keep: bool
    trials: tuple[JobTrial, ...]

    @property
    def journal(self) -> Path:
        return self.work / "journal.jsonl"


def make_job(plan: Plan, launch: Launch, *, kernel: Path, work: Path, scratch: Path, lease: Lease | None) -> Job:
    study, point, partition = plan.study, launch.point, launch.partition
    nodes, ranks_per_node = plan.allocation(point)
    file_system_type = file_system_of(scratch).type
    return Job(
        work=work,
        scratch=scratch,
        kernel=kernel,
        lease=lease,
        partition=partition,
        scheduler=plan.site.scheduler,
        inside_allocation=lease is not None and lease.scheduler != plan.site.scheduler,
        nodes=nodes,
        ranks_per_node=ranks_per_node,
        first=_shape(plan, point),
        restart=_shape(plan, point.restarted()),
        cores_per_rank=plan.cores_per_rank(partition),
        time_limit=cost.wall_seconds(plan, launch),
        timeout=cost.timeout_seconds(plan, point),
        trial_seconds=cost.round_seconds(plan, point) / len(study.turns),
        expected_bytes={each.name: each.bytes for each in point.streams(study.methods[0], plan.placement(point)[0])},
        simulation=study.simulation,
        keep=study.keep_checkpoints,
        trials=tuple(_job_trial(plan, launch, trial, scratch, file_system_type) for trial in plan.trials(launch)),
    )


def _shape(plan: Plan, point: Point) -> Shape:
    study = plan.study
    shared = {"name": study.workload, "ghost_cells": study.ghost_cells, "array": study.array}
    kernel_input: dict[str, Any] = {
        "workload": point.for_the_kernel() | shared,
        "warm_up": point.for_the_kernel(small=study.warm_up == "small") | shared,
        "check": study.check,
        "keep": study.keep_checkpoints,
        "busy_command": plan.site.busy_command,
        **({"simulation": study.simulation.model_dump()} if study.simulation else {}),
    }
    nodes, ranks_per_node = plan.with_loads(point)
    ranks = nodes * ranks_per_node if study.loads else point.rank_count
    if study.loads:
        sides = {"nodes": plan.placement(point)[0], "ranks": point.rank_count, "shares_node": plan.shares_node(point)}
        kernel_input["sides"] = sides
    return Shape(
        ranks=ranks,
        nodes=nodes,
        ranks_per_node=ranks_per_node,
        kernel_input=kernel_input | {"ranks": ranks, "nodes": nodes, "ranks_per_node": ranks_per_node},
        small_workload=point.for_the_kernel(small=True) | shared,
    )


def _job_trial(plan: Plan, launch: Launch, trial: Trial, scratch: Path, file_system_type: str) -> JobTrial:
    variant, point, loop = trial.variant or NO_CHECKPOINTS, launch.point, plan.study.simulation
    settings = variant.settings
    options = ["--mpi-io", settings.mpi_io] if settings.mpi_io != "default" else []
    # For every mode alike, so that MPI's own locking favours none of them.
    options += ["--threads", "multiple"] if loop or variant.traits.threads == "multiple" else []
    nodes, _ = plan.placement(point)
    resolved = settings.model_dump() | {"writers": settings.writers_per_node * nodes}
    resolved |= resolve_defaults(variant, file_system_type)
    if variant.traits.takes("tree") and not settings.tree:
        resolved["tree"] = (root() / "data" / "pdi" / f"{settings.layout}.yaml").read_text()
    seed = f"{plan.study.seed}/{launch.number}/{trial.id}"
    folder = scratch / f"{launch.name}-{trial.id}-{slug(trial.label)}"
    return JobTrial(
        id=trial.id,
        label=trial.label,
        method=variant.method if trial.variant else None,
        settings=resolved,
        step=trial.round,
        folder=folder,
        load=load_order(plan, launch, trial, folder),
        local_folder=run_local_folder(plan.site.node_local, scratch.name.removeprefix("ckptlab-")),
        disk_bytes=point.disk_bytes(variant) if plan.study.checkpoints(variant) else 0,
        file_bytes=max(each.bytes // each.files if each.files else 0 for each in point.streams(variant, nodes)),
        kernel_options=tuple(options),
        fault=plan_fault(settings.fault, loop.checkpoint_steps, point.rank_count, seed)
        if loop and variant.condition
        else None,
    )
