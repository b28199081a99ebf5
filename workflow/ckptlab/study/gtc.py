"""The GTC workload: its outputs and points, and what a study of it adds."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from ckptlab.documents import Count, Model, Size
from ckptlab.storage import digest
from ckptlab.study.points import ITEM_BYTES, MOST_INDEX_FILES, Point, Stream
from ckptlab.study.study import Study, share_with_points
from ckptlab.study.variants import Variant
from ckptlab.units import KIB, counted, format_bytes

OutputName = Literal["equilibrium", "data1d", "history", "snapshot", "field", "particles", "restart"]

_DIAGNOSTICS = ("equilibrium", "data1d", "history")
_RESTART_SETS = 2
_SCALAR_BYTES = 8
# ADIOS2 describes each rank's part of each variable, in the data and again in the index.
_METADATA_PER_PART = 512


class Output(Model):
    variables: Annotated[Count, Field(le=10_000)]
    # For one writer at one step.
    bytes: Annotated[Size, Field(gt=0)]
    every: Count = 1
    # Of the output `field`: its writers.
    planes: Count = 1

    @property
    def cells(self) -> int:
        """The 8-byte cells of one variable on one writer."""
        return max(1, self.bytes // (ITEM_BYTES * self.variables))


class _Written(NamedTuple):
    """One stream, as the kernel is told of it."""

    name: str
    steps: int
    variables: int
    cells: int
    writers: int
    root_only: bool
    file_per_step: bool
    ragged: bool
    scalars: bool

    @property
    def bytes_per_writer(self) -> int:
        return self.variables * self.cells * ITEM_BYTES + self.scalars * _SCALAR_BYTES

    @property
    def bytes(self) -> int:
        return self.steps * self.writers * self.bytes_per_writer

    @property
    def plain_files(self) -> int:
        return self.writers * (self.steps if self.file_per_step else 1)


class GtcPoint(Point):
    ranks: Count
    # Of the simulation. An output is written at every `every`-th.
    steps: Annotated[Count, Field(le=100_000)] = 1
    outputs: Annotated[dict[OutputName, Output], Field(min_length=1)]

    def __str__(self) -> str:
        (name, output), *others = self.outputs.items()
        described = f"{name} {output.variables} x {format_bytes(output.cells * ITEM_BYTES)}"
        # A label must tell any two points apart, and a digest stands for what is too long to spell.
        spelt = not others and output.every == output.planes == 1 and output.cells.bit_count() == 1
        mark = "" if spelt else f" #{digest({key: each.model_dump() for key, each in self.outputs.items()})[:4]}"
        what = counted(len(self.outputs), "output") if others else described
        return f"{counted(self.ranks, 'rank')}, {counted(self.steps, 'step')}, {what}{mark}"

    def _written(self) -> Iterator[_Written]:
        for name, output in self.outputs.items():
            count = 1 if name == "equilibrium" else self.steps // output.every
            ragged = name in ("particles", "restart")
            stream = _Written(
                name=name,
                steps=count,
                variables=output.variables,
                cells=output.cells,
                writers=self.ranks if ragged else output.planes,
                root_only=not ragged and name != "field",
                file_per_step=name not in (*_DIAGNOSTICS, "restart"),
                ragged=ragged,
                scalars=name == "restart",
            )
            if name == "restart":
                yield from (stream._replace(name=f"restart{number + 1}", steps=1) for number in range(count))
            else:
                yield stream

    @property
    def rank_count(self) -> int:
        return self.ranks

    @property
    def bytes(self) -> int:
        return sum(each.bytes for each in self._written())

    def block_bytes(self, ghost_cells: int = 0) -> int:
        # Particle counts differ by up to a tenth.
        data = sum(each.bytes_per_writer * (11 if each.ragged else 10) // 10 for each in self._written())
        # Each variable is a window that moves by one cell a step.
        return data + sum((each.steps - 1) * each.variables * ITEM_BYTES for each in self._written())

    def count_reread_bytes(self) -> int:
        return sum(each._replace(steps=each.steps - 1).bytes for each in self._written())

    def streams(self, variant: Variant, nodes: int) -> list[Stream]:
        settings = variant.settings
        if variant.traits.files == ("by_output",):
            return [Stream(each.name, each.steps, each.bytes, each.plain_files) for each in self._written()]
        writers = settings.writers(self.ranks, nodes)
        return [
            Stream(each.name, each.steps, each.bytes, 1 if each.root_only else writers, settings.index_files)
            for each in self._written()
        ]

    def disk_bytes(self, variant: Variant) -> int:
        return sum(
            each.bytes + each.steps * each.writers * (4 * KIB + each.variables * _METADATA_PER_PART)
            for each in self._written()
        )

    def most_files(self) -> int:
        return sum(max(each.plain_files, self.ranks + MOST_INDEX_FILES) for each in self._written())

    def warm_up_bytes(self, *, small: bool) -> int:
        return sum(each._replace(steps=1, cells=1 if small else each.cells).bytes for each in self._written())

    def for_the_kernel(self, *, small: bool = False) -> dict[str, Any]:
        return {"streams": [each._replace(cells=1 if small else each.cells)._asdict() for each in self._written()]}


class GtcStudy(Study):
    workload: Literal["gtc"] = "gtc"
    outputs: dict[OutputName, Output] | None = None
    points: Annotated[tuple[GtcPoint, ...], Field(min_length=1)]

    @model_validator(mode="before")
    @classmethod
    def _give_points_the_outputs(cls, document: Any) -> Any:
        return share_with_points(document, "outputs", "{snapshot: {variables: 50, bytes: 1MiB}}")

    @model_validator(mode="after")
    def _check_outputs(self) -> Self:
        self.refuse_options_of_gysela()
        for number, point in enumerate(self.points):
            for name, output in point.outputs.items():
                place = f"points[{number}]: outputs.{name}"
                if output.every > point.steps and name != "equilibrium":
                    raise ValueError(f"{place}.every is {output.every}, but there are only {point.steps} steps.")
                if output.planes > (point.ranks if name == "field" else 1):
                    raise ValueError(f"{place}.planes is {output.planes}. Only field has planes, at most one a rank.")
                if name == "restart" and point.steps // output.every > _RESTART_SETS:
                    raise ValueError(
                        f"{place} would be written {point.steps // output.every} times, and a third would replace "
                        "the first unchecked. Raise every, and use rounds for more checkpoints."
                    )
        return self
