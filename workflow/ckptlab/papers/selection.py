"""The vocabulary that claims and figures share: a quantity of a selection of a study's rows."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ckptlab.documents import AnyCase, Model, Whole, as_list

Quantity = Literal[
    # Of a transfer or a time loop.
    "duration",
    "duration_before_last",
    "bandwidth",
    "efficiency",
    "slowdown",
    "stall",
    "copy",
    # Counted.
    "files",
    "unrecovered",
    # Metrics.
    "metadata_seconds",
    "metadata_bytes",
    "step_growth",
    "compute_slowdown",
    "peak_memory",
    "extra_memory",
    "memcpy_seconds",
    # Of the point.
    "ranks",
    "steps",
    "bytes_per_rank",
]
COUNTED = ("files", "unrecovered")
OF_THE_POINT = ("ranks", "steps", "bytes_per_rank")
_NOUNS = {
    "duration_before_last": "run time before the last checkpoint",
    "files": "file count",
    "unrecovered": "count of unrecovered crashes",
    "copy": "copy time",
    "metadata_seconds": "metadata time",
    "metadata_bytes": "metadata size",
    "step_growth": "late over early step time",
}


def noun(quantity: str | None, operation: str | None) -> str:
    if (quantity, operation) == ("duration", "simulation"):
        return "run time"
    return _NOUNS.get(quantity or "") or (quantity or "").replace("_", " ")


class Selection(Model):
    """Whatever is left out comes from the claim or figure around it."""

    # A position in the study's `points`, from 0.
    point: Annotated[Whole, Field(ge=0)] | None = None
    method: str | None = None
    mode: Annotated[Literal["none", "blocking", "async", "staged"], AnyCase] | None = None
    operation: Annotated[Literal["write", "final_write", "read", "simulation"], AnyCase] | None = None
    stream: str | None = None
    # A position in the study's `loads`, once their lists are spelt out.
    load: Annotated[Whole, Field(ge=0)] | None = None
    role: Annotated[Literal["checkpoint", "load"], AnyCase] | None = None
    condition: Annotated[Literal["alone", "together"], AnyCase] | None = None
    quantity: Annotated[Quantity, AnyCase] | None = None
    # What a figure calls it.
    label: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, value: Any) -> Any:
        return {"method": value} if isinstance(value, str) else {"point": value} if isinstance(value, int) else value

    def within(self, outer: Selection) -> Self:
        # A mode belongs to the method that it was given with.
        own = {"label", "mode"} if self.method and outer.method else {"label"}
        inherited = {key: value for key, value in outer if getattr(self, key) is None and key not in own}
        return self.model_copy(update=inherited)

    def named(self, load: str) -> str:
        """In words, given the label of its load."""
        alone = self.condition == "alone"
        if self.role == "load":
            parts = ["load", load and f"({load})", "alone" if alone else self.method and f"beside {self.method}"]
        else:
            parts = [self.method, self.mode, self.stream, "alone" if alone else load and f"under load ({load})"]
        return self.label or " ".join(filter(None, parts))

    def __str__(self) -> str:
        return self.named("")


Selections = Annotated[tuple[Selection, ...], BeforeValidator(as_list)]


class Subject(Model):
    """`quantity` of each of `of`, over that of each of `against`, at each of `at`."""

    quantity: Annotated[Quantity, AnyCase] = "duration"
    operation: Annotated[Literal["write", "final_write", "read", "simulation"], AnyCase] = "write"
    of: Selections = ()
    against: Selections = ()
    # Default: every point of the study.
    at: Selections = ()

    def cell(self, subject: Selection, place: Selection) -> Selection:
        return subject.within(place).within(Selection(point=0, quantity=self.quantity, operation=self.operation))
