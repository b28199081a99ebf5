"""Smaller values for the counts that a sweep climbs through."""

from collections.abc import Callable, Iterator
from math import gcd

from ckptlab.study.points import Point

Ladder = dict[int, int]
Fits = Callable[[Point], bool]


def ladders_for(rungs: list[int], highest: int, exact: bool) -> list[Ladder]:
    """New values for the sorted rungs, the tallest ladder first. Exact ones keep their ratios."""
    if exact:
        common = gcd(*rungs)
        tallest = min(common, highest * common // rungs[-1])
        return [{rung: rung // common * factor for rung in rungs} for factor in _descending(tallest, 1)]
    ladders = []
    for top in _descending(min(highest, rungs[-1]), len(rungs)):
        ladder, previous = {}, 0
        for number, rung in enumerate(rungs, start=1):
            ladder[rung] = previous = min(max(previous + 1, rung * top // rungs[-1]), top - len(rungs) + number)
        ladders.append(ladder)
    return ladders


def best_ladder(rungs: list[int], highest: int) -> Ladder:
    return (ladders_for(rungs, highest, exact=True) or ladders_for(rungs, highest, exact=False))[0]


def _descending(first: int, last: int) -> Iterator[int]:
    while first > last:
        yield first
        first = max(last, first * 3 // 4)
    if first == last:
        yield last
