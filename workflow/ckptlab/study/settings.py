"""How a method can be tuned. The defaults are the libraries' own."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
)

from ckptlab.documents import AnyCase, Count, Model, Size, Text, Whole, matching
from ckptlab.storage import digest
from ckptlab.study.adios2_parameters import checked_parameters
from ckptlab.units import GIB, KIB, MIB, format_bytes, spell_size

# These describe the surroundings of every method, so a study can pin them and still call a method by
# its plain name.
SURROUNDINGS = ("stripe_count", "stripe_size", "mpi_io")
FOR_A_TIME_LOOP = ("mode", "sets", "portable_last", "fault", "schedule", "sensor")
FOR_EVERY_METHOD = ("stripe_count", "stripe_size", *FOR_A_TIME_LOOP)
# The table has a column for each of these, so they are no part of a label.
IN_OWN_COLUMNS = ("mode", "fault")

Fault = Literal[
    "none",
    "kill",
    "kill_in_write",
    "kill_in_commit",
    "flip_data",
    "flip_metadata",
    "truncate",
    "delete_file",
    "full_disk",
    "lose_local",
]


def multiple_of(unit: int) -> AfterValidator:
    def check(size: int) -> int:
        if size % unit:
            raise ValueError(f"is {size} bytes, but must be a multiple of {format_bytes(unit)}.")
        return size

    return AfterValidator(check)


def _check_files_per_mu(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    if value in ("auto", "nodes", "ranks") or (str(value).isdecimal() and int(value) > 0):
        return handler(value)
    raise ValueError(f"is {value!r}. Use a whole number from 1, or 'nodes' or 'ranks' for one file for each.")


def _alignment(size: int) -> int:
    if size != 1 and (size == 0 or size % (4 * KIB)):
        raise ValueError(f"is {size} bytes. Use a multiple of 4 KiB, or 1 for none.")
    return size


HintName = Annotated[str, matching(r"[\w.:-]{1,35}", "A hint's name is one word of at most 35 characters.")]
HintValue = Annotated[Text, matching(r"[ -~]{1,255}", "A hint's value is 1 to 255 ASCII characters.")]
Sharing = Annotated[Literal["per_process", "shared"], AnyCase]
Access = Annotated[Literal["contiguous", "strided", "random"], AnyCase]
TransferSize = Annotated[Size, Field(gt=0, le=GIB), multiple_of(4 * KIB)]


class Settings(Model):
    access: Access = "contiguous"
    alignment: Annotated[Size, Field(le=GIB), AfterValidator(_alignment)] = 1
    chunked: bool = False
    engine: Annotated[Literal["BP3", "BP4", "BP5"], BeforeValidator(lambda value: str(value).upper())] = "BP5"
    fault: Annotated[Fault, AnyCase] = "none"
    files: Sharing = "per_process"
    files_per_mu: Annotated[int | Literal["auto", "nodes", "ranks"], WrapValidator(_check_files_per_mu)] = "auto"
    ghosts: Annotated[Literal["hyperslab", "pack"], AnyCase] = "hyperslab"
    hints: dict[HintName, HintValue] = Field(default_factory=dict)
    io: Annotated[Literal["auto", "direct", "direct_reads", "buffered"], AnyCase] = "auto"
    layout: Annotated[Literal["sync", "para", "pacnt", "par_r"], AnyCase] = "sync"
    mode: Annotated[Literal["none", "blocking", "async", "staged"], AnyCase] = "blocking"
    mpi_io: Annotated[Literal["default", "ompio", "romio"], AnyCase] = "default"
    parameters: dict[str, Text] = Field(default_factory=dict)
    portable_last: bool = False
    queue_depth: Annotated[Count, Field(le=64)] = 4
    schedule: Annotated[Literal["fixed", "adaptive"], AnyCase] = "fixed"
    segment_size: Annotated[Size, Field(gt=0, le=256 * MIB), multiple_of(4 * KIB)] = 4 * MIB
    sensor: Annotated[Literal["probe", "command"], AnyCase] = "probe"
    sets: Annotated[Literal["alternate", "all"], AnyCase] = "alternate"
    # 0 leaves the file system's default; a count of -1 is every storage target.
    stripe_count: Annotated[Whole, Field(ge=-1)] = 0
    stripe_size: Annotated[Size, Field(le=4 * GIB), multiple_of(64 * KIB)] = 0
    transfer: Annotated[Literal["collective", "independent"], AnyCase] = "collective"
    transfer_size: TransferSize = 8 * MIB
    # The text of a PDI specification tree. A study file gives its path.
    tree: str = ""
    # 0 leaves ADIOS2's default.
    writers_per_node: Annotated[Whole, Field(ge=0)] = 0

    @field_validator("parameters")
    @classmethod
    def _check_parameters(cls, parameters: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        return checked_parameters(parameters, info.data.get("engine", "BP5"))

    def changed(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True, exclude=set(IN_OWN_COLUMNS))

    def writers(self, ranks: int, nodes: int) -> int:
        """ADIOS2's data files for a stream of these ranks."""
        asked = self.writers_per_node * nodes or int(self.parameters.get("NumAggregators", 0))
        return min(ranks, asked or nodes)

    @property
    def index_files(self) -> int:
        """Those that ADIOS2 writes beside a stream's data, with its profile."""
        return {"BP3": 2, "BP4": 3, "BP5": 4}[self.engine]

    def file_count(self, ranks_per_mu: int, nodes_per_mu: int = 1) -> int:
        if isinstance(self.files_per_mu, int):
            return self.files_per_mu
        return ranks_per_mu if self.files_per_mu == "ranks" else min(ranks_per_mu, nodes_per_mu)


def spell(key: str, value: Any) -> str:
    """A setting as it stands in a method's label."""
    if isinstance(value, dict):
        return ",".join(f"{name}={text}" for name, text in sorted(value.items()))
    if key == "tree":
        value = digest(value)[:6]
    if key in ("alignment", "segment_size", "stripe_size", "transfer_size") and value >= KIB:
        value = spell_size(value)
    return key if value is True else f"{key}={value}"
