"""What every workload's points can say about themselves."""

from abc import abstractmethod
from typing import Any, NamedTuple, Self

from ckptlab.documents import Model
from ckptlab.study.variants import Variant

ITEM_BYTES = 8
MOST_INDEX_FILES = 4


def divide_up(value: int, divisor: int) -> int:
    return -(-value // divisor)


class Stream(NamedTuple):
    """One output of a workload, as a method writes it."""

    name: str
    steps: int
    bytes: int
    files: int
    index_files: int = 0


class Point(Model):
    """One size and decomposition. Its text is its label, which tells it from any other point."""

    @property
    @abstractmethod
    def rank_count(self) -> int: ...

    @property
    @abstractmethod
    def bytes(self) -> int:
        """Of all streams and steps."""

    @abstractmethod
    def block_bytes(self, ghost_cells: int = 0) -> int:
        """The most that one rank holds."""

    @abstractmethod
    def streams(self, variant: Variant, nodes: int) -> list[Stream]: ...

    @abstractmethod
    def disk_bytes(self, variant: Variant) -> int:
        """An upper bound on what a trial writes at once, with padding and metadata."""

    @abstractmethod
    def warm_up_bytes(self, *, small: bool) -> int: ...

    @abstractmethod
    def for_the_kernel(self, *, small: bool = False) -> dict[str, Any]: ...

    def columns(self) -> dict[str, Any]:
        """The table's columns that only this workload has."""
        return {}

    def most_files(self) -> int:
        """An upper bound, for any method."""
        return self.rank_count + MOST_INDEX_FILES

    def count_reread_bytes(self) -> int:
        """The steps of a stream are timed without a pause, and all but the last are read again to be checked."""
        return 0

    def sampled_bytes(self) -> int:
        return self.bytes

    def restarted(self) -> Self:
        """The point on which a time loop restarts."""
        return self
