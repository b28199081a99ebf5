"""What a user states. Values are bytes and seconds; None leaves one to the measurements or to a default."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from ckptlab.analysis.checkpoint_interval import THOMINE_NODES, Weibull
from ckptlab.simulator.scenario import Pattern, Scenario
from ckptlab.units import GIB

SIZE = 96 * GIB
NODE_BANDWIDTH = GIB
# With no capacity stated or fitted, the whole machine is taken to write a checkpoint in this time.
MACHINE_DUMP_SECONDS = 3600
BUILT_IN_JOBS = 300


class Share(NamedTuple):
    of_capacity: float


@dataclass(frozen=True)
class Settings:
    trace: Path | None = None
    cores_per_node: int | None = None
    columns: str | None = None
    jobs: int | None = None
    size: float | Literal["darshan"] = SIZE
    ranks_per_node: int | None = None
    final_checkpoint: bool = Scenario.final_checkpoint

    capacity: float | Literal["fitted"] | None = None
    congestion: float | None = None
    node_bandwidth: float | None = None
    patterns: tuple[Pattern, ...] = ()
    fit: bool = True
    load: float | Share | Path | Literal["darshan"] | None = None
    load_bursts: float | None = None

    failures: Weibull | Path = THOMINE_NODES
    failure_system: str | None = None
    machine_nodes: int | None = None
    relaunch: float = Scenario.relaunch

    period: float = Scenario.period
    copy_bandwidth: float = Scenario.copy_bandwidth
