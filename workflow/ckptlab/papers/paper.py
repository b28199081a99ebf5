"""A paper's file: its source, the numbers that it gives, its claims and its figures."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ckptlab.documents import AnyCase, Model, as_list
from ckptlab.errors import suggestion
from ckptlab.papers.claim import Claim, Key
from ckptlab.papers.selection import Selection, Selections, Subject
from ckptlab.study.workloads import AnyStudy

# The unit in which a figure shows each quantity, and what each unit is in stored values.
UNITS = {
    **dict.fromkeys(["duration", "duration_before_last", "stall", "copy", "metadata_seconds", "memcpy_seconds"], "s"),
    **dict.fromkeys(["metadata_bytes", "peak_memory", "extra_memory", "bytes_per_rank"], "MiB"),
    **{"bandwidth": "GB/s", "efficiency": "%", "files": "files"},
}
UNIT_SIZES = {"s": 1, "MiB": 2**20, "GB/s": 1e9, "TB/s": 1e12, "%": 0.01, "files": 1, "times": 1}


class Value(Model):
    """One number of the text, or one row or column of a table."""

    what: str
    value: Annotated[tuple[float, ...], BeforeValidator(as_list), Field(min_length=1)]
    unit: str = ""
    precision: Annotated[Literal["exact", "about", "at_most", "at_least", "range"], AnyCase]
    where: str
    # To be drawn: in which figure, as which series, where, and with what word beside it.
    figure: str | None = None
    of: Selection | None = None
    at: Selections = ()
    label: str = ""


class Figure(Subject):
    name: Key
    title: str
    where: str
    study: str
    mark: Annotated[Literal["bars", "lines", "stacked"], AnyCase] = "bars"

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if not self.of or len(self.against) > 1:
            raise ValueError("needs of, and takes at most one against.")
        return self

    @property
    def unit(self) -> str:
        per = self.against[0].quantity if self.against else None
        return "times" if self.against and per not in ("ranks", "steps") else UNITS.get(self.quantity, "times")


class PaperFile(Model):
    name: Key
    title: str
    authors: Annotated[tuple[str, ...], BeforeValidator(as_list)]
    year: int
    venue: str = ""
    machine: str
    # Where the paper disagrees with itself, and how it is read here.
    inconsistencies: tuple[str, ...] = ()
    values: tuple[Value, ...] = ()
    # Studies of its own, by name, beside the shipped ones and files.
    studies: dict[Key, dict[str, Any]] = Field(default_factory=dict)
    claims: Annotated[tuple[Claim, ...], Field(min_length=1, max_length=500)]
    figures: Annotated[tuple[Figure, ...], Field(max_length=100)] = ()

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for key, entries in (("claims", self.claims), ("figures", self.figures)):
            for name, count in Counter(entry.name for entry in entries).items():
                if count > 1:
                    raise ValueError(f"{key} has the name '{name}' twice.")
        figures = {figure.name: figure for figure in self.figures}
        for number, value in enumerate(self.values):
            if value.figure is None:
                continue
            if value.figure not in figures:
                raise ValueError(f"values[{number}].figure is '{value.figure}'. {suggestion(value.figure, figures)}")
            unit = figures[value.figure].unit
            if value.unit not in ([unit, "TB/s"] if unit == "GB/s" else [unit]):
                raise ValueError(f"values[{number}].unit is '{value.unit}', but its figure is in {unit}.")
            if value.of is None or not value.at or len(value.value) not in (1, len(value.at)):
                raise ValueError(f"values[{number}] is in a figure, so it needs of, and an at for each number.")
        return self

    @property
    def citation(self) -> str:
        return ", ".join(filter(None, [*self.authors, f'"{self.title}"', self.venue, str(self.year)]))


class Paper(PaperFile):
    """A paper with its studies loaded. Both mappings are keyed by `study` as claims and figures give it."""

    designs: dict[str, AnyStudy]
    commands: dict[str, str]

    def places(self, study: str, subject: Subject) -> tuple[Selection, ...]:
        return subject.at or tuple(Selection(point=number) for number in range(len(self.designs[study].points)))
