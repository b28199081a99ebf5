"""How often to checkpoint, and what failures then cost. Times are seconds; docs/interval.md has the formulas.

An interval is the computation between two checkpoints. A period adds the stall: it runs from start to start.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ckptlab.errors import UserError
from ckptlab.units import format_seconds

# Where the stall is this share of the MTBF, Young's interval is 17 % longer than the best one.
_FIRST_ORDER_LIMIT = 0.1


class Weibull(NamedTuple):
    """The law of one node's lifetime."""

    scale: float
    shape: float

    def mtbf(self, nodes: int) -> float:
        """In steady state, where failed nodes are replaced and so have all ages."""
        return self.scale * math.gamma(1 + 1 / self.shape) / nodes

    def first_failure(self, nodes: int, probability: float) -> float:
        """Thomine's equation 5: the time by which one of these new nodes has failed with this probability."""
        return self.scale * math.pow(-math.log1p(-probability) / nodes, 1 / self.shape)

    def mean_first_failure(self, nodes: int) -> float:
        return self.mtbf(1) / math.pow(nodes, 1 / self.shape)


THOMINE_NODES = Weibull(scale=4 * 365.25 * 86400, shape=0.78)


@dataclass(frozen=True)
class Costs:
    """`stall` and `durable` both count from a checkpoint's start, so they are equal when it blocks."""

    stall: float
    durable: float
    restart: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.stall <= self.durable and self.durable > 0 and self.restart >= 0):
            raise ValueError(f"{self} is impossible.")

    @property
    def background(self) -> float:
        """How long the computation goes on before the checkpoint can be restarted from."""
        return self.durable - self.stall


class Simulation(NamedTuple):
    """Thomine's N_t runs, each of T_c seconds of computation."""

    run_time: float
    runs: int = 1

    def crash_probability(self, mtbf: float) -> float:
        return -math.expm1(-self.runs * self.run_time / mtbf)

    def mtbf(self, crash_probability: float) -> float:
        return -self.runs * self.run_time / math.log1p(-crash_probability)


def young_interval(stall: float, mtbf: float) -> float:
    return math.sqrt(2 * stall * mtbf)


def daly_interval(stall: float, mtbf: float) -> float:
    """Daly's higher-order estimate (2006, equation 37)."""
    ratio = stall / (2 * mtbf)
    if ratio >= 1:
        return mtbf
    return young_interval(stall, mtbf) * (1 + math.sqrt(ratio) / 3 + ratio / 9) - stall


def thomine_checkpoints(costs: Costs, simulation: Simulation, probability: float) -> float:
    """Equation 7: the best number of checkpoints in a run. T_e is `durable`, and alpha T_e is `stall`."""
    weight = 2 * simulation.runs * costs.stall + probability * costs.durable
    return math.sqrt(probability * simulation.run_time / weight)


def thomine_seconds(checkpoints: float, costs: Costs, simulation: Simulation, probability: float) -> float:
    """Equation 6: the simulation's mean duration.

    Its third term has the factor 1/2 that the paper's text gives and equation 7 needs, but the print lacks.
    """
    run = simulation.run_time + checkpoints * costs.stall
    writing = checkpoints * costs.durable / run
    lost = writing * run / 2 + (1 - writing) * run / checkpoints / 2
    return simulation.runs * run + probability * lost


def expected_waste(interval: float, costs: Costs, mtbf: float) -> float:
    """The share of wall time that yields no kept work, in the long run. Exact for exponential failures."""
    if interval <= 0 or interval < costs.background:
        raise ValueError(f"An interval of {interval} s is too short for {costs}.")
    # After a failure the first checkpoint is durable at `first`, and then another one every period.
    first = costs.restart + interval + costs.durable
    kept_per_failure = interval * math.exp(-first / mtbf) / -math.expm1(-(interval + costs.stall) / mtbf)
    return max(0.0, 1 - kept_per_failure / mtbf)


def optima(
    costs: Costs, mtbf: float, simulation: Simulation | None = None, extremes: Sequence[Costs] = ()
) -> list[dict[str, Any]]:
    """A flat row a model; Thomine's needs a simulation. `_low` and `_high` span the optima of `extremes`."""
    if not costs.durable < mtbf:
        raise UserError(
            f"A checkpoint takes {format_seconds(costs.durable)}, but a failure comes every "
            f"{format_seconds(mtbf)}: most checkpoints would never finish, whatever the interval. "
            "Check the units, or use a faster checkpoint or fewer nodes."
        )
    rows = []
    for model, unlimited in _unlimited_intervals(costs, mtbf, simulation).items():
        best = _optimum(model, costs, mtbf, simulation)
        others = [_optimum(model, each, mtbf, simulation) for each in extremes]
        row: dict[str, Any] = {"model": model}
        for key, stem in (("interval_seconds", "interval"), ("period_seconds", "period"), ("waste", "waste")):
            values = [each[key] for each in (best, *others)]
            low, high = (min(values), max(values)) if others else (None, None)
            row |= {key: best[key], f"{stem}_low": low, f"{stem}_high": high}
        row |= dict.fromkeys(["checkpoints_per_run", "crash_probability", "equation_6_seconds"])
        if simulation:
            checkpoints = simulation.run_time / best["interval_seconds"]
            probability = simulation.crash_probability(mtbf)
            row |= {"checkpoints_per_run": checkpoints, "crash_probability": probability}
            if model == "thomine":
                row["equation_6_seconds"] = thomine_seconds(checkpoints, costs, simulation, probability)
        rows.append(row | {"regime": _regime(model, unlimited, costs, mtbf, simulation)})
    return rows


def _unlimited_intervals(costs: Costs, mtbf: float, simulation: Simulation | None) -> dict[str, float]:
    intervals = {"young": young_interval(costs.stall, mtbf), "daly": daly_interval(costs.stall, mtbf)}
    if simulation:
        checkpoints = thomine_checkpoints(costs, simulation, simulation.crash_probability(mtbf))
        intervals["thomine"] = simulation.run_time / checkpoints
    return intervals


def _optimum(model: str, costs: Costs, mtbf: float, simulation: Simulation | None) -> dict[str, float]:
    # A checkpoint cannot start before the last one is durable.
    interval = max(_unlimited_intervals(costs, mtbf, simulation)[model], costs.background)
    return {
        "interval_seconds": interval,
        "period_seconds": interval + costs.stall,
        "waste": expected_waste(interval, costs, mtbf),
    }


def _regime(model: str, unlimited: float, costs: Costs, mtbf: float, simulation: Simulation | None) -> str | None:
    """What keeps this row from being the model's ordinary optimum."""
    remarks = []
    if unlimited < costs.background:
        remarks.append("back to back: limited by the duration of the write")
    elif model == "young" and costs.stall > _FIRST_ORDER_LIMIT * mtbf:
        remarks.append("too long: assumes a stall far below the MTBF")
    if simulation and model == "thomine" and (crashes := simulation.runs * simulation.run_time / mtbf) > 1:
        remarks.append(f"assumes at most one crash, but {crashes:.3g} are expected")
    if simulation and max(unlimited, costs.background) > simulation.run_time:
        remarks.append("longer than a run: checkpoint only at its end")
    return "; ".join(remarks) or None
