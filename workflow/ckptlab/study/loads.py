"""The competing applications of an interference study."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ckptlab.documents import AnyCase, Count, Duration, Model, Size, as_list, validate
from ckptlab.errors import collect_errors, raise_errors
from ckptlab.study.settings import Access, Sharing, TransferSize
from ckptlab.study.spans import Span
from ckptlab.study.variants import sweep
from ckptlab.units import KIB, MIB, spell_size

MOST_LOADS = 200
# Random access keeps a number in memory for each transfer of a block.
MOST_TRANSFERS = 2**24
# Of each rank in a metadata storm.
STORM_FILES = 256

_OF_TRANSFERS = ("access", "block", "transfer_size", "io")


class Load(Model):
    nodes: Count = 1
    ranks_per_node: Count = 1
    operation: Annotated[Literal["write", "read", "metadata", "idle"], AnyCase] = "write"
    files: Sharing = "per_process"
    access: Access = "contiguous"
    # Each rank goes over this much, again and again.
    block: Annotated[Size, Field(gt=0)] = 256 * MIB
    transfer_size: TransferSize = 8 * MIB
    io: Annotated[Literal["buffered", "direct"], AnyCase] = "buffered"
    # The mean length of a burst, and the share of the time that the load is on. With no burst it is steady.
    burst: Span = Span()
    duty: Annotated[float, Field(ge=0.01, le=0.99)] = 0.5
    alone_time: Duration | None = None
    max_time: Duration | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        asked = self.model_dump(exclude_defaults=True)
        if not self.moves_data and (alien := asked.keys() & _OF_TRANSFERS):
            raise ValueError(f"has {min(alien)}, which does not apply to the operation {self.operation}.")
        if "duty" in asked and not self.burst:
            raise ValueError("has duty, which needs burst too, as in burst: 5s.")
        if 0 < self.burst.seconds < 0.001 or 0 < self.burst.checkpoints < 0.01:
            raise ValueError(f"has a burst of {self.burst}, which is too short to switch a load on and off.")
        if self.block % self.transfer_size or self.block > MOST_TRANSFERS * self.transfer_size:
            raise ValueError(
                f"has a block of {spell_size(self.block)}, which must be 1 to {MOST_TRANSFERS:,} whole transfers "
                f"of {spell_size(self.transfer_size)}."
            )
        return self

    @property
    def ranks(self) -> int:
        return self.nodes * self.ranks_per_node

    @property
    def moves_data(self) -> bool:
        return self.operation in ("write", "read")

    @property
    def is_steady(self) -> bool:
        return self.operation != "idle" and not self.burst

    @property
    def disk_bytes(self) -> int:
        return self.ranks * self.block if self.moves_data else self.file_count * 4 * KIB

    @property
    def file_count(self) -> int:
        if self.moves_data:
            return 1 if self.files == "shared" else self.ranks
        return self.ranks * STORM_FILES if self.operation == "metadata" else 0

    @property
    def pattern(self) -> str:
        """What it does, whatever its size."""
        parts: list[str] = [self.operation, *([self.files] if self.operation != "idle" else [])]
        parts += [self.access, spell_size(self.transfer_size)] if self.moves_data else []
        parts += ["direct"] if self.io == "direct" else []
        parts += [f"on {100 * self.duty:g} % in bursts of {self.burst}"] if self.burst else []
        return " ".join(parts)

    def __str__(self) -> str:
        """Its label, which tells it from any other load."""
        return f"{self.pattern}, {self.nodes}x{self.ranks_per_node}" + f" x {spell_size(self.block)}" * self.moves_data


def load_columns(load: Load | None) -> dict[str, Any]:
    values = (str(load), load.pattern, load.nodes, load.ranks) if load else (None,) * 4
    return dict(zip(("load", "load_pattern", "load_nodes", "load_ranks"), values, strict=True))


def expand_loads(entries: Any, source: str) -> list[Load]:
    loads: list[Load] = []
    errors: list[str] = []
    for number, entry in enumerate([] if entries is None else as_list(entries)):
        asked = {"operation": entry} if isinstance(entry, str) else entry
        combinations = sweep(asked) if isinstance(asked, dict) else [asked]
        if not combinations:
            errors.append(f"{source}: a list under loads[{number}] is empty. Give at least one value.")
        for combination in combinations:
            with collect_errors(errors):
                loads.append(validate(Load, combination, source, ["loads", number]))
        if len(loads) > MOST_LOADS:
            raise_errors([*errors, f"{source}: loads has more than {MOST_LOADS} combinations."])
    duplicates = [label for label, count in Counter(map(str, loads)).items() if count > 1]
    raise_errors([*errors, *(f"{source}: loads has '{label}' twice. List each load once." for label in duplicates)])
    return loads
