"""A verdict for each claim at each place, from one run. docs/papers.md gives the rules."""

from collections.abc import Mapping, Sequence
from shlex import quote
from typing import Any

import pandas as pd

from ckptlab.analysis.cache_states import classify_cache_states
from ckptlab.analysis.claims.comparisons import Comparison, Group, in_words, premises, spelt_out
from ckptlab.analysis.claims.outcomes import MOST_ROUNDS, Outcome, deciding, outcome
from ckptlab.analysis.claims.reach import Reach, needs, reach
from ckptlab.analysis.claims.runs import Place, Run, runs_by_place
from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.intervals import ERROR_RATE
from ckptlab.analysis.samples import Timing
from ckptlab.papers.claim import Claim
from ckptlab.papers.paper import Paper
from ckptlab.papers.run_record import RunRecord
from ckptlab.study.planning import get_default_rounds_per_launch
from ckptlab.study.workloads import AnyStudy
from ckptlab.units import counted

VERDICTS = ("holds", "contradicted", "inconclusive", "out_of_range", "not_run", "not_testable")
# The k-th run that tests a claim may err this often, over k squared. All of them together stay under 4.2 %.
FIRST_ERROR_RATE = 0.025

COLUMNS = {
    **dict.fromkeys(["paper", "claim", "verdict"], "str"),
    **dict.fromkeys(["measured", "low", "high", "published", "confidence"], "float64"),
    **dict.fromkeys(["expected", "compared", "so_far", "timing", "other_timing", "detail", "command"], "str"),
    **dict.fromkeys(["says", "where", "note", "kind", "study", "needs", *PLACE, "run", "origin", "cache_state"], "str"),
    **dict.fromkeys(["rounds", "more_rounds", "allocations", "comparisons", "look"], "Int64"),
    **dict.fromkeys(["oversubscribed", "emulated"], "boolean"),
}
_SO_FAR = {"holds": "agrees", "contradicted": "disagrees", "inconclusive": "unclear"}
_SINGLE_ALLOCATION_DETAIL = (
    "The value holds only for its one allocation. A verdict on the cluster needs rounds in several allocations."
)
_TIMINGS = {"durable": "until flushed", "close": "only until close returned"}

Row = dict[str, Any]


def verdicts(
    table: pd.DataFrame,
    papers: Sequence[Paper],
    records: Mapping[str, RunRecord] | None = None,
    timing: Timing = "durable",
) -> pd.DataFrame:
    """A row for each claim at each place that ran any of its paper's studies, or at no place if none did.

    `records` come with the table from `load_evidence`. Without them, only published points are found.
    """
    rows = []
    for paper in papers:
        places = runs_by_place(table, {study.name for study in paper.designs.values()}, records or {})
        for place, runs in (places or {(None,) * len(PLACE): {}}).items():
            options = _options(place, list(places))
            for claim in paper.claims:
                known: Row = {"paper": paper.name, "claim": claim.name, "timing": timing}
                known |= {key: getattr(claim, key) or None for key in ("says", "where", "note", "kind")}
                rows.append(known | dict(zip(PLACE, place, strict=True)) | _judged(claim, paper, options, runs, timing))
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _options(place: Place, places: list[Place]) -> str:
    """Those that send a run to this place. A partition or scratch folder is named where there is a choice."""
    at_site = [other for other in places if other[0] == place[0]]
    options = ""
    for number, (key, value) in enumerate(zip(PLACE, place, strict=True)):
        is_needed = value != "local" if key == "site" else len({other[number] for other in at_site}) > 1
        options += f" --{key} {quote(value)}" if value and is_needed else ""
    return options


def _judged(claim: Claim, paper: Paper, options: str, runs: Mapping[str, list[Run]], timing: Timing) -> Row:
    if claim.study is None:
        return {"verdict": "not_testable", "detail": claim.not_testable}
    study, group = paper.designs[claim.study], spelt_out(claim, paper)
    comparisons = list(group.comparisons())
    involved = [*comparisons, *premises(claim, paper)]
    cells = list(dict.fromkeys(cell for each in involved for _, cell in each.terms))
    command = paper.commands[claim.study] + options
    enough = f"{command} --set rounds={claim.rounds_needed}" if claim.rounds_needed > study.rounds else command
    row: Row = {"study": study.name, "needs": needs(study, cells, claim.scale), "comparisons": len(comparisons)}
    row |= {"expected": str(comparisons[0].expect), "published": _published(comparisons[0])}
    reaches = [reach(run, study, cells, claim.scale, claim.may_change) for run in runs.get(study.name, [])]
    if not reaches:
        return row | {"verdict": "not_run", "detail": f"There is no run of {study.name}.", "command": enough}

    found = max(reaches, key=lambda each: standing(each, claim.rounds_needed))
    row |= surroundings(found)
    if found.missing and (found.run.finished or not found.shortfall):
        return row | {"verdict": "not_run", "detail": found.missing, "command": enough}
    too_little = found.shortfall and f"Needs {row['needs']}. {found.shortfall}"
    if reason := too_little or _unmet(premises(claim, paper), found, timing):
        row |= {"verdict": "out_of_range", "detail": reason}
        return row if found.missing or not found.points else row | _so_far(group, found, timing, reason)
    looks = sum(each.run.repeats for each in reaches if all(standing(each, claim.rounds_needed)[:5]))
    return row | _tested(claim, study, group, found, timing, max(1, looks), command)


def standing(found: Reach, rounds: int) -> tuple[bool | int, ...]:
    """Which run to go by. It never depends on what a run measured, and of equals the newest comes first."""
    run = found.run
    is_whole = bool(found.points) and not found.missing
    ranks = max((point.rank_count for point in found.points.values()), default=0) if found.shortfall else 0
    has_rounds = run.largest("round", found.kinds) >= rounds
    has_allocations = rounds == 1 or all(run.allocations(kind) > 1 for kind in found.kinds)
    return (
        is_whole,
        not found.shortfall,
        run.finished,
        has_rounds or bool(found.shortfall),
        has_allocations or bool(found.shortfall),
        ranks,
    )


def surroundings(found: Reach) -> Row:
    run, kinds = found.run, found.kinds or list(found.run.kinds)
    flags = {key: run.largest(key, kinds) > 0 for key in ("oversubscribed", "emulated")}
    allocations = min(run.allocations(kind) for kind in kinds)
    return flags | {
        "run": run.name,
        "origin": run.text("origin")[0],
        "allocations": allocations,
        "cache_state": _get_cache_state(found),
    }


def _get_cache_state(found: Reach) -> str | None:
    """The least cold state of the reads that a claim or figure uses."""
    positions = found.run.positions(kind for kind in found.kinds if kind.operation == "read" and not kind.metric)
    if not len(positions):
        return None
    reads = found.run.rows.iloc[positions]
    states = set(classify_cache_states(reads["cached_fraction"], reads["status"] == "ok"))
    return next((state for state in ("warm", "unknown", "cold") if state in states), None)


def _unmet(premises: Sequence[Comparison], found: Reach, timing: Timing) -> str | None:
    for premise in premises:
        if not (result := outcome(premise, found, timing, ERROR_RATE)).distance > 0:
            return f"The {in_words(premise, found)} is {result.measured:.3g}, but the claim needs it {premise.expect}."
    return None


def _published(comparison: Comparison) -> float | None:
    factors = comparison.expect.equals or ()
    return int(factors[0]) if len(factors) == 1 and factors[0].isdecimal() else comparison.expect.published


def _error_rate(group: Group, look: int, to_hold: bool) -> float:
    """Bonferroni's share for one comparison."""
    return FIRST_ERROR_RATE / look**2 / max(1, group.chances(to_hold))


def _decide(group: Group, found: Reach, timing: Timing, look: int | None) -> tuple[Outcome, float]:
    """The deciding outcome and its error rate. A trend so far is no look, and has plain 95 % intervals."""
    first = deciding(group, lambda each: outcome(each, found, timing, ERROR_RATE))
    if look is None:
        return first, ERROR_RATE
    # To which verdict the values lean does not depend on the width of their intervals.
    rate = _error_rate(group, look, first.clearance > 0)
    return deciding(group, lambda each: outcome(each, found, timing, rate).withhold_single_allocation()), rate


def _measure(group: Group, found: Reach, timing: Timing, look: int | None) -> tuple[Outcome, Row, str | None]:
    """The deciding outcome, its columns, and the verdict under the other timing if that differs."""
    result, rate = _decide(group, found, timing, look)
    second, _ = _decide(group, found, "close" if timing == "durable" else "durable", look)
    row = {key: getattr(result, key) for key in ("measured", "low", "high", "published", "rounds")}
    row |= {"expected": str(result.comparison.expect), "compared": in_words(result.comparison, found)}
    row |= {"allocations": result.contrast.allocations} if result.contrast.allocations else {}
    row["confidence"] = None if result.comparison.check.kind == "count" else 1 - rate
    return result, row, second.verdict if second.verdict != result.verdict and second.rounds else None


def _so_far(group: Group, found: Reach, timing: Timing, detail: str) -> Row:
    # Where fitting dropped points, both ends of a trend may be the same one.
    if len({str(point) for point in found.points.values()}) < len(found.points) and any(
        each.start or each.subject.quantity == "efficiency" for each in group.comparisons()
    ):
        return {}
    result, row, other = _measure(group, found, timing, None)
    # A count is exact, and so says nothing of a count at another size.
    if result.comparison.check.kind == "count" or not result.rounds:
        return row | {"detail": _sentences(detail, result.obstacle)}
    differs = other and f"Timed {_other_timing(timing)}, the trend so far: {_SO_FAR[other]}."
    row |= {"so_far": _SO_FAR[result.verdict], "other_timing": other and _SO_FAR[other]}
    return row | {"detail": _sentences(detail, result.obstacle, differs)}


def _tested(claim: Claim, study: AnyStudy, group: Group, found: Reach, timing: Timing, look: int, command: str) -> Row:
    result, row, other = _measure(group, found, timing, look)
    row |= {"verdict": "inconclusive", "look": look}
    if not found.run.finished:
        return row | {"detail": "Only a finished run gives a verdict. The command that began this one carries on."}
    tried = found.run.largest("round", found.kinds)
    differs = None
    if tried >= claim.rounds_needed:
        differs = other and f"Timed {_other_timing(timing)}, the verdict is: {other}."
        row |= {"verdict": result.verdict, "other_timing": other}
    if row["verdict"] != "inconclusive" or result.obstacle:
        return row | {"detail": _sentences(result.obstacle or result.remark, differs)}
    if result.contrast.allocations == 1 and tried > 1:
        rounds = max(tried, claim.rounds_needed)
        row["so_far"] = _SO_FAR[_decide(group, found, timing, None)[0].verdict]
        row["command"] = f"{command} --queue {_format_layout(rounds, get_default_rounds_per_launch(rounds))}"
        return row | {"detail": _sentences(_SINGLE_ALLOCATION_DETAIL, result.remark)}

    error_rate = _error_rate(group, look + (tried >= claim.rounds_needed), result.clearance > 0)
    allocations = result.count_allocations_to_settle(error_rate)
    if tried < claim.rounds_needed and (allocations is None or result.verdict != "inconclusive"):
        allocations = 0
    if allocations is None:
        detail = f"The value is so near the edge of the range that {MOST_ROUNDS:,} rounds may not settle it."
        return row | {"detail": _sentences(detail, differs)}
    rounds_per_launch = max(1, result.rounds // max(1, result.contrast.allocations))
    rounds = max(allocations * rounds_per_launch, claim.rounds_needed, tried + 1)
    detail = f"About {counted(rounds - tried, 'more round')} would settle it: a run of {rounds:,}."
    # The estimate assumes that no allocation holds more rounds than now.
    has_enough_launches = (study.rounds_per_launch or get_default_rounds_per_launch(rounds)) <= rounds_per_launch
    layout = _format_layout(rounds, None if has_enough_launches else rounds_per_launch)
    row |= {"more_rounds": rounds - tried, "command": f"{command} {layout}"}
    return row | {"detail": _sentences(detail, result.remark, differs)}


def _format_layout(rounds: int, rounds_per_launch: int | None) -> str:
    return f"--set rounds={rounds}" + (f" --set rounds_per_launch={rounds_per_launch}" if rounds_per_launch else "")


def _other_timing(timing: Timing) -> str:
    return _TIMINGS["close" if timing == "durable" else "durable"]


def _sentences(*sentences: str | None) -> str | None:
    return " ".join(filter(None, sentences)) or None
