"""A claim: what is compared, what the paper says of it, and what a run needs in order to test it."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ckptlab.documents import AnyCase, Count, Model, Size, as_list, lower_case, matching
from ckptlab.papers.selection import COUNTED, Subject

FEWEST_ROUNDS = {"count": 1, "spread": 20}
USUAL_ROUNDS = 3
FACTORS = ("ranks", "nodes", "steps", "mu", "ranks_r", "ranks_theta")

Key = Annotated[str, matching(r"[A-Za-z0-9][\w.-]{0,79}", "Use up to 80 letters, digits and _ . - only.")]
Positive = Annotated[float, Field(gt=0, lt=1e18)]
Factor = Annotated[str, matching(rf"\d{{1,15}}|{'|'.join(FACTORS)}", f"Use whole numbers, or {', '.join(FACTORS)}.")]


class Expectation(Model):
    about: Positive | None = None
    between: tuple[Positive, Positive] | None = None
    at_least: Positive | None = None
    at_most: Positive | None = None
    above: Positive | None = None
    below: Positive | None = None
    # The product of these.
    equals: Annotated[tuple[Factor, ...], BeforeValidator(as_list), Field(min_length=1)] | None = None
    # A factor, by which the accepted range is wider on each side.
    margin: Annotated[float, Field(ge=1, le=1000)] = 1

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if sum(value is not None for key, value in self if key != "margin") != 1:
            raise ValueError("needs exactly one of about, between, at_least, at_most, above, below and equals.")
        if self.about and self.margin == 1:
            raise ValueError("has about, which needs a margin: 1.2 accepts up to 1.2 times more or less.")
        if self.between and self.between[0] >= self.between[1]:
            raise ValueError("has between, whose smaller number comes first.")
        return self

    @property
    def accepted(self) -> tuple[float, float]:
        low = self.about or self.at_least or self.above or 0
        high = self.about or self.at_most or self.below or math.inf
        low, high = self.between or (low, high)
        return low / self.margin, high * self.margin

    @property
    def published(self) -> float | None:
        """Of a range, its lower end. "Faster" and "grows" come with no number."""
        return self.between[0] if self.between else self.about or self.at_least or self.at_most

    def __str__(self) -> str:
        if self.equals:
            return " x ".join(f"{int(factor):,}" if factor.isdecimal() else factor for factor in self.equals)
        word, value = next((key, value) for key, value in self if value is not None)
        text = f"{value[0]:g} to {value[1]:g}" if self.between else f"{word.replace('_', ' ')} {value:g}"
        ends = " to ".join(f"{end:.3g}" for end in self.accepted if 0 < end < math.inf)
        return text if self.margin == 1 else f"{text} (accepts {ends})"


class Scale(Model):
    """The least that the largest of a claim's points must have, where it need not be as published."""

    ranks: Count = 1
    nodes: Count = 1
    ranks_per_node: Count = 1
    bytes_per_rank: Size = 1
    steps: Count = 1


def _as_scale(value: Any) -> Any:
    if isinstance(value, str) and lower_case(value) not in ("published", "any"):
        raise ValueError(f"is {value!r}. Use published, any, or least sizes such as {{ranks: 4}}.")
    return {"published": None, "any": {}}[lower_case(value)] if isinstance(value, str) else value


class Check(Subject):
    kind: Annotated[Literal["ratio", "ranking", "trend", "spread", "count"], AnyCase] | None = None
    expect: Expectation | None = None
    # Of a ranking: true says that none of `of` is the best at every one of `at`.
    best_varies: bool = False
    # Of a spread with no `against`: it is the slowest over the fastest of this many runs.
    among: Annotated[Count, Field(ge=2, le=1000)] = 3

    def require_complete(self) -> None:
        if self.kind is None or not self.of:
            raise ValueError(f"needs {'of' if self.kind else 'kind'}, or else not_testable with the reason.")
        if (self.kind == "ranking") == (self.expect is not None):
            raise ValueError(f"is a {self.kind}, which {'takes no' if self.expect else 'needs'} expect.")
        if self.best_varies and (self.kind != "ranking" or len(self.of) < 2 or self.against):
            raise ValueError("has best_varies, which is for a ranking of two or more in of, with no against.")
        if self.kind == "ranking" and not (self.against or self.best_varies):
            raise ValueError("is a ranking, which needs against: those that of beats.")
        counts = self.kind == "count"
        quantities = {each.quantity or self.quantity for each in (*self.of, *self.against, *self.at)}
        if any(counts != (quantity in COUNTED) for quantity in quantities) or (counts and self.against):
            raise ValueError("mixes kinds: a count is of files or unrecovered, with no against, and only a count is.")
        if self.expect and counts != (self.expect.equals is not None):
            raise ValueError("mixes kinds: a count has expect: {equals: ...}, and only a count has.")
        if self.kind == "spread" and (quantities - {"duration", "bandwidth", "stall"}):
            raise ValueError("is a spread, whose quantity is duration, bandwidth or stall.")
        if self.kind == "spread" and self.expect and not self.against and self.expect.accepted[1] <= 1:
            raise ValueError("expects a spread of 1 or less, but the slowest over the fastest is above 1.")


class Claim(Check):
    name: Key
    says: str
    where: str
    note: str = ""
    not_testable: str | None = None
    study: str | None = None
    # None: every point as the study has it.
    scale: Annotated[Scale | None, BeforeValidator(_as_scale)] = None
    rounds: Annotated[Count, Field(le=10_000)] | None = None
    # The study's keys that a run may have changed.
    may_change: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    # Further checks that must hold too.
    also: tuple[Check, ...] = ()
    # Ratios that a run must meet, in its means, in order to test the claim.
    given: tuple[Check, ...] = ()
    # true: it is enough that all checks hold at one of `at`.
    somewhere: bool = False

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if self.not_testable:
            if self.kind or self.study:
                raise ValueError("is not_testable, and so takes no kind or study.")
            return self
        for check in (*self.checks, *self.given):
            check.require_complete()
        if any(check.kind != "ratio" for check in self.given):
            raise ValueError("has given, whose checks are of the kind ratio.")
        if not self.study:
            raise ValueError("needs study: the one that tests it.")
        if self.somewhere and any(
            each.at != self.at or each.best_varies or each.kind == "trend" for each in self.checks
        ):
            raise ValueError("has somewhere, whose checks share one at, and are no trend or best_varies.")
        fewest = max(FEWEST_ROUNDS.get(check.kind or "", 2) for check in self.checks)
        if self.rounds_needed < fewest:
            raise ValueError(f"has rounds: {self.rounds}, but needs at least {fewest}.")
        return self

    @property
    def checks(self) -> list[Check]:
        return [self, *(check if check.at else check.model_copy(update={"at": self.at}) for check in self.also)]

    @property
    def rounds_needed(self) -> int:
        return self.rounds or max(FEWEST_ROUNDS.get(check.kind or "", USUAL_ROUNDS) for check in self.checks)
