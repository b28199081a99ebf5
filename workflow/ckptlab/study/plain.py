"""The plain workload: one block of the same size on every rank."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ckptlab.documents import Count, Size
from ckptlab.study.points import ITEM_BYTES, Point, Stream
from ckptlab.study.settings import multiple_of
from ckptlab.study.study import Study
from ckptlab.study.variants import Variant
from ckptlab.units import KIB, counted, spell_size


class PlainPoint(Point):
    ranks: Count
    block: Annotated[Size, Field(gt=0), multiple_of(ITEM_BYTES)]

    def __str__(self) -> str:
        return f"{counted(self.ranks, 'rank')} x {spell_size(self.block)}"

    @property
    def rank_count(self) -> int:
        return self.ranks

    @property
    def bytes(self) -> int:
        return self.ranks * self.block

    def block_bytes(self, ghost_cells: int = 0) -> int:
        return self.block

    def streams(self, variant: Variant, nodes: int) -> list[Stream]:
        return [Stream("restart", 1, self.bytes, 1 if variant.settings.files == "shared" else self.ranks)]

    def disk_bytes(self, variant: Variant) -> int:
        return self.ranks * (self.block + 32 * KIB)

    def warm_up_bytes(self, *, small: bool) -> int:
        return self.ranks * ITEM_BYTES if small else self.bytes

    def for_the_kernel(self, *, small: bool = False) -> dict[str, Any]:
        """As a GTC output with one variable."""
        stream = {"name": "restart", "steps": 1, "variables": 1, "writers": self.ranks, "file_per_step": True}
        stream |= dict.fromkeys(["root_only", "ragged", "scalars"], False)
        return {"streams": [stream | {"cells": 1 if small else self.block // ITEM_BYTES}]}


class PlainStudy(Study):
    workload: Literal["plain"] = "plain"
    points: Annotated[tuple[PlainPoint, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        self.refuse_options_of_gysela()
        return self
