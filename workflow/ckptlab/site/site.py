"""A validated site. Text that reaches a batch script unquoted is held to a safe alphabet here."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ckptlab.documents import AnyCase, Count, Duration, Model, Size, Text, as_list, matching
from ckptlab.units import GIB

Word = Annotated[str, matching(r"[A-Za-z0-9_][A-Za-z0-9_.+@-]*", "Use letters, digits and _ . + @ - only.")]
# A scheduler's own name of a partition or an account.
SCHEDULER_NAME_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9_.+@:-]*"
SchedulerName = Annotated[str, matching(SCHEDULER_NAME_PATTERN, "Use letters, digits and _ . + @ : - only.")]
Module = Annotated[str, matching(r"\w[\w.+@/:=-]*", "Give one module to a list entry, such as openmpi/5.0.")]
SchedulerOption = Annotated[
    str,
    matching(
        r"-[\w.,:=@/+%-]+( [\w.,:=@/+%-]+)?",
        "Give one option to a list entry, such as --qos=short, with no quotes or shell characters.",
    ),
]
VariableName = Annotated[str, matching(r"[A-Za-z_][A-Za-z0-9_]*", "That is no name of an environment variable.")]
Argument = Annotated[Text, matching(r"[^\x00]*", "It must not hold a NUL character.")]
Positive = Field(gt=0)
OneOrMore = BeforeValidator(as_list)

Scheduler = Literal["local", "slurm", "squeue", "pbs", "pbspro", "torque", "lsf", "oar", "sge", "flux"]
Launcher = Literal["srun", "mpirun", "mpiexec", "alps", "ibrun", "lrun", "flux"]
ModulesSystem = Literal["nomod", "lmod", "tmod", "tmod31", "tmod32", "tmod4", "envmod", "spack"]


class Software(Model):
    """How to build and start programs. A site gives these once; a partition may override any of them."""

    toolchain: Annotated[Literal["cmake", "spack", "default"], AnyCase] = "cmake"
    modules: Annotated[tuple[Module, ...], OneOrMore] = ()
    # Shell commands, run before the build and before each launch.
    prepare: Annotated[tuple[str, ...], OneOrMore] = ()
    environment: dict[VariableName, Argument] = Field(default_factory=dict)
    cmake_options: Annotated[tuple[Argument, ...], OneOrMore] = ()
    spack_specs: Annotated[tuple[Argument, ...], OneOrMore] = ()
    spack_mpi: Argument | None = None
    launcher: Annotated[Launcher, AnyCase] = "mpirun"
    launcher_options: Annotated[tuple[Argument, ...], OneOrMore] = ()
    scheduler_options: Annotated[tuple[SchedulerOption, ...], OneOrMore] = ()
    account: SchedulerName | None = None
    exclusive: bool = True


class Partition(Software):
    name: SchedulerName
    nodes: Count
    cores_per_node: Count
    memory_per_node: Annotated[Size, Positive]
    max_time: Duration | None = None
    # More than cores_per_node allows oversubscription.
    max_ranks_per_node: Count | None = None


class ReframeConfig(Model):
    """A ReFrame configuration that the site already has."""

    config: Path
    system: Word
    environment: Word


class Site(Software):
    name: Word
    scheduler: Annotated[Scheduler, AnyCase]
    modules_system: Annotated[ModulesSystem, AnyCase] = "nomod"
    reframe: ReframeConfig | None = None
    scratch: Annotated[tuple[Path, ...], OneOrMore, Field(min_length=1)]
    node_local: Path = Path("/tmp")
    scratch_budget: Annotated[Size, Positive] | None = None
    # A study with `fit` is shrunk further, while that helps, until its estimate is within this.
    time_budget: Duration | None = None
    # Bytes a second, for estimates only.
    bandwidth_per_node: Annotated[Size, Positive] = GIB
    bandwidth: Annotated[Size, Positive] = 50 * GIB
    emulated: bool = False
    # A shell command for adaptive schedules. It exits with 0 if the file system is quiet, and 1 if it is busy.
    busy_command: Argument | None = None
    partitions: Annotated[tuple[Partition, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _check_partitions(self) -> Self:
        names = [partition.name for partition in self.partitions]
        if len(set(names)) < len(names):
            raise ValueError("partitions has one name twice.")
        has_modules = self.modules or any(partition.modules for partition in self.partitions)
        if has_modules and self.modules_system == "nomod" and not self.reframe:
            raise ValueError("modules are listed, but modules_system is not set. Use lmod or envmod.")
        return self

    @property
    def most_ranks_per_node(self) -> int:
        """One packing for all the partitions of a run, so that they can be compared."""
        return min(partition.max_ranks_per_node or partition.cores_per_node for partition in self.partitions)

    @property
    def is_one_machine(self) -> bool:
        return self.scheduler == "local" and all(partition.nodes == 1 for partition in self.partitions)

    def with_inheritance(self) -> Self:
        """The site with every partition's software spelt out."""
        inherited = {key: getattr(self, key) for key in Software.model_fields}
        partitions = tuple(
            partition.model_copy(
                update={key: value for key, value in inherited.items() if key not in partition.model_fields_set}
            )
            for partition in self.partitions
        )
        return self.model_copy(update={"partitions": partitions})
