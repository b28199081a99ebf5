"""Makes a plan from a request, or says why the study cannot run there."""

from dataclasses import dataclass, replace
from typing import Any

from ckptlab.errors import UserError
from ckptlab.site.allocation import Allocation
from ckptlab.site.file_systems import free_space
from ckptlab.site.site import Site
from ckptlab.study import cost
from ckptlab.study.capacity import Capacity, Needs, scratch_shortfall
from ckptlab.study.fitting.fit import fit
from ckptlab.study.plan import Launch, Plan
from ckptlab.study.points import divide_up
from ckptlab.study.totals import peak_scratch, totals
from ckptlab.study.workloads import AnyStudy

# Behind a queue, a point's rounds are spread over at least this many allocations, or one each if they are fewer.
# Intervals narrow with the count of allocations, and an allocation costs only its start-up; the limit spares the queue.
ALLOCATIONS_PER_POINT = 10
# A study that is fitted leaves room for others.
SHARE_OF_FREE_SCRATCH = 0.5
SHARE_OF_MEMORY = 0.75
# A little over a half, since padding does not shrink with the data.
SHRINKING_STEP = 0.6
WORTHWHILE = 0.8
# Fitting oversubscribes a small machine only as far as a sweep needs.
FITTED_RANKS_ON_SMALL_MACHINE = 16


@dataclass(frozen=True)
class Request:
    study: AnyStudy
    site: Site
    max_nodes: int | None = None
    max_scratch: int | None = None
    # Set when the launches are to run inside an allocation that is already there.
    allocation: Allocation | None = None
    # Set when the study is a stored run's, which had been shrunk: how, and from what.
    earlier_changes: tuple[str, ...] = ()
    as_first_asked: dict[str, Any] | None = None

    @property
    def wants_fitting(self) -> bool:
        return self.study.fit or self.max_nodes is not None or self.max_scratch is not None


def full_scale_plan(request: Request) -> Plan:
    """The study as written, whether or not the site could run it."""
    return _lay_out(request, request.study, [])


def make_plan(request: Request) -> Plan:
    if any(each.settings.sensor == "command" for each in request.study.methods) and not request.site.busy_command:
        raise UserError(f"{request.study.name} has sensor: command, but site {request.site.name} has no busy_command.")
    capacity = _capacity(request)
    plan = _lay_out(request, request.study, [])
    if request.wants_fitting:
        budget = _budget(request, capacity)
        if problem := _problem(plan, budget):
            if (fitted := _fitted(request, budget)) is None:
                raise UserError(f"{request.study.name} cannot be shrunk to fit site {request.site.name}: {problem}.")
            plan = fitted
        if request.site.time_budget and request.study.fit and request.max_scratch is None:
            plan = _hastened(request, plan, budget, request.site.time_budget)
    if problem := _problem(plan, capacity):
        raise UserError(
            f"{request.study.name} does not fit site {request.site.name}: {problem}. "
            "Make it smaller, or let ckptlab shrink it with --set fit=true."
        )
    return plan


def _fitted(request: Request, budget: Capacity) -> Plan | None:
    share = len(request.site.partitions) if request.study.keep_checkpoints else 1
    fitted = fit(request.study, replace(budget, scratch_bytes=budget.scratch_bytes // share))
    return fitted and _lay_out(request, *fitted)


def _hastened(request: Request, plan: Plan, budget: Capacity, seconds: float) -> Plan:
    """Lessens the scratch space until the plan is quick enough, or its time is mostly that of starting programs."""
    while (before := totals(plan)).seconds > seconds:
        smaller = _fitted(request, replace(budget, scratch_bytes=int(before.peak_scratch * SHRINKING_STEP)))
        if smaller is None or totals(smaller).seconds > WORTHWHILE * before.seconds:
            break
        plan = smaller
    return plan


def _capacity(request: Request) -> Capacity:
    """What all the chosen places have, so that they measure the same thing."""
    partitions = request.site.partitions
    spaces = [free_space(folder) for folder in request.site.scratch]
    return Capacity(
        nodes=request.allocation.nodes if request.allocation else min(each.nodes for each in partitions),
        ranks_per_node=request.site.most_ranks_per_node,
        memory_per_node=min(each.memory_per_node for each in partitions),
        scratch_bytes=min(space.bytes for space in spaces),
        scratch_files=min(space.files for space in spaces),
        is_one_machine=request.site.is_one_machine,
    )


def _budget(request: Request, capacity: Capacity) -> Capacity:
    site = request.site
    by_default = min(int(capacity.scratch_bytes * SHARE_OF_FREE_SCRATCH), site.scratch_budget or 2**63)
    cores = min(each.cores_per_node for each in site.partitions)
    return replace(
        capacity,
        nodes=min(capacity.nodes, request.max_nodes or capacity.nodes),
        ranks_per_node=min(capacity.ranks_per_node, max(cores, FITTED_RANKS_ON_SMALL_MACHINE)),
        memory_per_node=int(capacity.memory_per_node * SHARE_OF_MEMORY),
        scratch_bytes=min(capacity.scratch_bytes, request.max_scratch or by_default),
    )


def _problem(plan: Plan, capacity: Capacity) -> str | None:
    needs = Needs(plan.study)
    for number, point in enumerate(plan.study.points):
        if shortfall := needs.shortfall(point, capacity):
            return f"points[{number}] ({point}) {shortfall}"
    if plan.study.keep_checkpoints and (shortfall := scratch_shortfall(*peak_scratch(plan), capacity)):
        return f"keeping every checkpoint {shortfall}"
    return None


def get_default_rounds_per_launch(rounds: int) -> int:
    """Behind a queue, where each launch is an allocation."""
    return max(1, rounds // ALLOCATIONS_PER_POINT)


def _lay_out(request: Request, study: AnyStudy, changes: list[str]) -> Plan:
    queued = request.site.scheduler != "local" and request.allocation is None
    rounds = study.rounds_per_launch or (get_default_rounds_per_launch(study.rounds) if queued else 1)
    plan = Plan.model_construct(
        study=study, changes=(*request.earlier_changes, *changes), site=request.site, rounds_per_launch=rounds
    )
    largest = max(study.points, key=lambda point: point.block_bytes())
    for partition in plan.site.partitions:
        while rounds > 1 and partition.max_time:
            longest = Launch(1, partition, plan.site.scratch[0], largest, range(rounds))
            if cost.wall_seconds(plan, longest) <= partition.max_time:
                break
            rounds = divide_up(rounds, 2)
    return plan.model_copy(update={"rounds_per_launch": rounds})
