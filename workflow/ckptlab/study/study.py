"""What every validated study has, whatever its workload."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ckptlab.documents import AnyCase, Count, Duration, Model, Whole, matching
from ckptlab.study.loads import Load
from ckptlab.study.methods import methods
from ckptlab.study.points import Point
from ckptlab.study.settings import FOR_A_TIME_LOOP
from ckptlab.study.spans import Span
from ckptlab.study.variants import Variant

_REMATCH = "-confirmation"

Name = Annotated[str, matching(r"[^\x00-\x1f\x7f]{1,100}", "A name is one line of at most 100 characters.")]


def share_with_points(document: dict[str, Any], key: str, example: str) -> dict[str, Any]:
    """Gives each point the study's value of a key, with the parts that the point overrides."""
    points, shared = document.get("points"), document.get(key)
    if not isinstance(points, list):
        return document
    if shared is None and any(isinstance(point, dict) and key not in point for point in points):
        raise ValueError(f"{key} is missing. Give it as {example}.")

    def merged(base: Any, own: Any) -> Any:
        if not (isinstance(base, dict) and isinstance(own, dict)):
            return own
        return base | {name: merged(base.get(name), value) for name, value in own.items()}

    return document | {"points": [merged({key: shared}, point) for point in points]}


class Simulation(Model):
    steps: Annotated[Count, Field(le=100_000)] = 10
    checkpoint_every: Count = 5
    # Passes of the stencil in one step.
    sweeps: Count = 1
    relaunches: Annotated[Whole, Field(ge=0, le=100)] = 3
    # How long an adaptive schedule may put a checkpoint off.
    slack: Span = Span()

    @property
    def checkpoint_steps(self) -> list[int]:
        return [*range(self.checkpoint_every, self.steps, self.checkpoint_every), self.steps]


class Study(Model):
    name: Name
    description: str = ""
    workload: str
    points: tuple[Point, ...]
    methods: tuple[Variant, ...]
    rounds: Annotated[Count, Field(le=10_000)] = 5
    rounds_per_launch: Count | None = None
    ranks_per_node: Count | None = None
    ghost_cells: Annotated[Whole, Field(ge=0)] = 0
    array: Annotated[Literal["ordinary", "huge_pages"], AnyCase] = "ordinary"
    warm_up: Annotated[Literal["full", "small"], AnyCase] = "full"
    check: Annotated[Literal["full", "sample"], AnyCase] = "full"
    keep_checkpoints: bool = False
    timeout: Duration | None = None
    seed: Whole = 1
    fit: bool = False
    simulation: Simulation | None = None
    loads: tuple[Load, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _give_a_time_loop_its_halo(cls, document: Any) -> Any:
        return document if document.get("simulation") is None else {"ghost_cells": 1} | document

    @model_validator(mode="after")
    def _check_methods(self) -> Self:
        for variant in self.methods:
            if self.workload not in variant.traits.workloads:
                able = [name for name, method in methods().items() if self.workload in method.workloads]
                raise ValueError(f"{variant.method} cannot write the workload {self.workload}. Use {', '.join(able)}.")
            if self.simulation and not variant.traits.time_loop:
                raise ValueError(f"{variant.method} cannot checkpoint a time loop. Remove it, or the key simulation.")
        return self

    @model_validator(mode="after")
    def _check_time_loop(self) -> Self:
        if self.simulation is None:
            asked = [key for each in self.methods for key in each.settings.model_dump(exclude_defaults=True)]
            asked += ["restart" for point in self.points if point.restarted() is not point]
            if needy := next((key for key in asked if key in (*FOR_A_TIME_LOOP, "restart")), None):
                raise ValueError(f"{needy} needs a time loop. Add simulation: {{steps: 10, checkpoint_every: 5}}.")
        elif self.ghost_cells == 0:
            raise ValueError("ghost_cells is 0, but a time loop needs at least 1 for its halo.")
        elif self.check == "sample":
            raise ValueError("check is sample, but a time loop's checkpoints are always checked in full.")
        elif len(self.simulation.checkpoint_steps) < 2 and any(each.condition for each in self.methods):
            raise ValueError("simulation has one checkpoint, but a fault needs two. Lower checkpoint_every.")
        return self

    @model_validator(mode="after")
    def _check_interference(self) -> Self:
        adapts = any(each.settings.schedule == "adaptive" for each in self.methods)
        if adapts and self.simulation and not self.simulation.slack:
            raise ValueError("schedule is adaptive, which needs simulation.slack, as in 5min or 6 checkpoints.")
        if (adapts or self.loads) and any(each.condition for each in self.methods):
            raise ValueError("fault goes with neither loads nor an adaptive schedule. Make them two studies.")
        if self.loads and any(each.settings.mode == "none" for each in self.methods):
            raise ValueError("the mode none writes nothing that loads could slow down. Remove it.")
        if self.simulation is None and any(load.burst.checkpoints for load in self.loads):
            raise ValueError("loads has a burst in checkpoints, which needs a time loop. Give it in seconds.")
        return self

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        first_seen: dict[str, int] = {}
        for number, point in enumerate(self.points):
            if (first := first_seen.setdefault(str(point), number)) != number:
                raise ValueError(f"points[{number}] repeats points[{first}]. For more samples, raise rounds.")
        return self

    def refuse_options_of_gysela(self) -> None:
        if alien := self.options().keys() & {"ghost_cells", "array", "check"}:
            raise ValueError(f"{min(alien)} is for the workload gysela.")

    @property
    def turns(self) -> list[tuple[Variant | None, Load | None]]:
        """What a round holds: each method alone and under each load, and each load alone."""
        # Nothing is measured of an idle load, nor of one that runs beside a time loop.
        alone = [(None, load) for load in self.loads if load.operation != "idle" and self.simulation is None]
        return [*((variant, load) for variant in self.methods for load in (None, *self.loads)), *alone]

    def condition(self, variant: Variant | None, load: Load | None) -> str | None:
        if self.loads:
            return "together" if variant and load else "alone"
        return variant.condition if variant else None

    def operations(self, variant: Variant) -> tuple[str, ...]:
        """The rows that a trial gives, whatever becomes of it."""
        if self.simulation is None:
            return ("write", "read") if self.check == "full" else ("write",)
        if variant.condition:
            return ("recovery",)
        if variant.settings.mode == "none":
            return ("simulation",)
        earlier = ("write",) if len(self.simulation.checkpoint_steps) > 1 else ()
        return (*earlier, "final_write", "read", "simulation")

    def checkpoints(self, variant: Variant) -> int:
        """How many a trial writes, without its warm-up."""
        if self.simulation is None:
            return 1
        return 0 if variant.settings.mode == "none" else len(self.simulation.checkpoint_steps)

    def sets_at_once(self, variant: Variant) -> int:
        count = self.checkpoints(variant) if variant.settings.sets == "all" else min(2, self.checkpoints(variant))
        # A damaged set stays until a newer one has been checked.
        return count + bool(variant.condition)

    def options(self) -> dict[str, Any]:
        """What shapes a measurement, apart from its point and method, where it is not the default."""
        shaping = {"ranks_per_node", "ghost_cells", "array", "warm_up", "check"}
        loop = {}
        if self.simulation:
            slack = {"slack": str(self.simulation.slack)} if self.simulation.slack else {}
            loop["simulation"] = self.simulation.model_dump(exclude={"relaunches", "slack"}) | slack
        return self.model_dump(include=shaping, exclude_defaults=True) | loop

    def rematch(self, labels: set[str], points: set[str], loads: set[str], rounds: int) -> Self:
        """Some of the methods at some of the points, under some of the loads, in another order."""
        return self.model_copy(
            update={
                "name": f"{self.name.removesuffix(_REMATCH)[:80]}{_REMATCH}",
                "methods": tuple(variant for variant in self.methods if variant.label in labels),
                "points": tuple(point for point in self.points if str(point) in points),
                "loads": tuple(load for load in self.loads if str(load) in loads),
                "rounds": rounds,
                "seed": (self.seed + 1) % 2**31,
                "keep_checkpoints": False,
                "fit": False,
            }
        )
