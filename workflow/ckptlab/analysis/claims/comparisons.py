"""Spells a claim out as single comparisons, of which all or some must hold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ckptlab.analysis.claims.contrasts import Term, terms_of
from ckptlab.analysis.claims.reach import Reach
from ckptlab.papers.claim import Check, Claim, Expectation
from ckptlab.papers.paper import Paper
from ckptlab.papers.selection import Selection, noun

HIGHER_IS_BETTER = ("bandwidth", "efficiency")


class Comparison(NamedTuple):
    check: Check
    subject: Selection
    rival: Selection | None
    # Of a trend: where it starts.
    start: Selection | None
    terms: list[Term]
    expect: Expectation


class Group(NamedTuple):
    needs_all: bool
    members: Sequence[Group | Comparison]

    def comparisons(self) -> Iterator[Comparison]:
        for member in self.members:
            yield from member.comparisons() if isinstance(member, Group) else [member]

    def chances(self, to_hold: bool) -> int:
        """How many chances noise has to give that verdict wrongly.

        Where all must hold, one false member has to be misjudged for `holds`, and any may be for `contradicted`.
        """
        each = [m.chances(to_hold) if isinstance(m, Group) else int(m.check.kind != "count") for m in self.members]
        return max(each) if self.needs_all == to_hold else sum(each)


def spelt_out(claim: Claim, paper: Paper) -> Group:
    by_check = [_of_check(check, paper.places(claim.study or "", check)) for check in claim.checks]
    if claim.somewhere:
        return Group(False, [Group(True, at_one_place) for at_one_place in zip(*by_check, strict=True)])
    return Group(True, [group for groups in by_check for group in groups])


def premises(claim: Claim, paper: Paper) -> list[Comparison]:
    groups = [group for check in claim.given for group in _of_check(check, paper.places(claim.study or "", check))]
    return list(Group(True, groups).comparisons())


def quotient(subject: Selection, rival: Selection | None, sign: int = 1) -> list[Term]:
    return terms_of(subject, sign) + (terms_of(rival.within(subject), -sign) if rival else [])


def _of_check(check: Check, places: Sequence[Selection]) -> list[Group]:
    if check.best_varies:
        # Each one is beaten somewhere.
        return [
            Group(False, [_compare(check, rival, one, at) for at in places for rival in check.of if rival != one])
            for one in check.of
        ]
    start, places = (places[0], places[1:]) if check.kind == "trend" else (None, places)
    rivals: Sequence[Selection | None] = check.against or [None]
    return [
        Group(True, [_compare(check, one, rival, at, start) for one in check.of for rival in rivals]) for at in places
    ]


def _compare(
    check: Check, one: Selection, rival: Selection | None, at: Selection, start: Selection | None = None
) -> Comparison:
    subject, first = check.cell(one, at), start and check.cell(one, start)
    terms = quotient(subject, rival) + (quotient(first, rival, -1) if first else [])
    better = Expectation(above=1) if subject.quantity in HIGHER_IS_BETTER else Expectation(below=1)
    return Comparison(check, subject, rival and rival.within(subject), first, terms, check.expect or better)


def in_words(comparison: Comparison, found: Reach) -> str:
    subject, rival, start = comparison.subject, comparison.rival, comparison.start
    text = f"{noun(subject.quantity, subject.operation)} of {found.name(subject)}".removesuffix(" of ")
    if comparison.check.kind == "spread":
        among = f"slowest over fastest of {comparison.check.among} runs of {found.name(subject)}"
        text = f"standard deviation of {found.name(subject)}" if rival else among
    if rival:
        what, whose = noun(rival.quantity, rival.operation), found.name(rival)
        if rival.quantity == "duration" and rival.operation != subject.operation:
            what = what.replace("duration", f"{rival.operation} time".replace("_", " "))
        if whose == found.name(subject.model_copy(update={"label": None})):
            text += f" over its {what}"
        else:
            text += (
                f" over {whose}" if what == noun(subject.quantity, subject.operation) else f" over {what} of {whose}"
            )
    if start is None:
        return f"{text} at {found.heading(subject.point or 0)}"
    if start.point == subject.point:
        return f"{text}, relative to {found.name(start)},"
    return f"{text} at {found.heading(subject.point or 0)}, relative to {found.heading(start.point or 0)},"
