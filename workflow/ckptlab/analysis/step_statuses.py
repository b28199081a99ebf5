"""Gives each step of a series its status, by comparing its level with the baseline before any unrecovered drop."""

from dataclasses import dataclass

import numpy as np

from ckptlab.analysis.change_points import Step, find_steps
from ckptlab.analysis.intervals import Numbers
from ckptlab.analysis.noise import running_median
from ckptlab.analysis.step_sizes import Size, relative_change, step_size


@dataclass
class ClassifiedStep:
    step: Step
    status: str
    # The runs that `size` compares. They are not adjacent to the step where another level came between.
    before: slice
    after: slice
    size: Size
    recovered_at: int | None = None


def classify_steps(values: Numbers, direction: int, threshold: float) -> list[ClassifiedStep]:
    """The steps of `find_steps`, but for improvements whose interval includes 0."""
    steps, dependence = find_steps(values, direction, threshold)
    if not steps:
        return []
    classifier = _Classifier(values, dependence, direction, threshold, slice(0, steps[0].at))
    for step in steps:
        classifier.add_step(step)
    return classifier.classified


def classify_mean_steps(means: Numbers, medians: Numbers, direction: int, threshold: float) -> list[ClassifiedStep]:
    """The lasting steps of the runs' means that their medians do not explain: a minority of the rounds changed."""
    ratios = means / medians
    if len(ratios) == 0 or np.ptp(np.log(running_median(ratios, 3))) < threshold / 2:
        return []

    def is_unexplained(classified: ClassifiedStep) -> bool:
        excess = step_size(ratios[classified.before], ratios[classified.after], 1, lasting=True)
        sign = 1 if classified.size.relative_change > 0 else -1
        return excess.excludes_zero and sign * excess.relative_change >= threshold

    return [each for each in classify_steps(means, direction, threshold) if each.step.lasting and is_unexplained(each)]


class _Classifier:
    def __init__(self, values: Numbers, dependence: float, direction: int, threshold: float, baseline: slice) -> None:
        self.values, self.dependence, self.direction, self.threshold = values, dependence, direction, threshold
        # The runs that the next step is compared with.
        self.baseline = baseline
        self.classified: list[ClassifiedStep] = []
        # A stack of the drops that have not recovered, with the newest on top.
        self.unrecovered: list[ClassifiedStep] = []

    def add_step(self, step: Step) -> None:
        adjacent = self._compare_segments(step, slice(step.start, step.at), slice(step.at, step.end))
        if not step.lasting or self.direction == 0:
            adjacent.status = "changed" if step.lasting and adjacent.size.excludes_zero else "unconfirmed"
            self.classified.append(adjacent)
        elif self.direction * adjacent.size.relative_change < 0:
            self._add_drop(adjacent)
        else:
            self._add_rise(adjacent)

    def _compare_segments(self, step: Step, before: slice, after: slice) -> ClassifiedStep:
        size = step_size(self.values[before], self.values[after], self.dependence, lasting=step.lasting)
        return ClassifiedStep(step, "open" if size.excludes_zero else "unconfirmed", before, after, size)

    def _add_drop(self, adjacent: ClassifiedStep) -> None:
        drop = self._compare_segments(adjacent.step, self.baseline, adjacent.after)
        self.classified.append(drop)
        self.unrecovered.append(drop)
        # The baseline stays after an unconfirmed drop, so that several such drops add up to a confirmed one.
        if drop.status == "open":
            self.baseline = drop.after

    def _add_rise(self, rise: ClassifiedStep) -> None:
        follows_drop = bool(self.unrecovered)
        self._update_unrecovered(rise)
        net = self._compare_segments(rise.step, self.baseline, rise.after)
        gain = self.direction * net.size.relative_change
        if not self.unrecovered and gain >= self.threshold and net.size.excludes_zero:
            net.status = "improvement"
            self.classified.append(net)
        elif follows_drop:
            rise.status = "recovery"
            self.classified.append(rise)
        # The baseline stays after a recovery that ends just below it, so that such losses add up too.
        if gain > 0:
            self.baseline = rise.after

    def _update_unrecovered(self, rise: ClassifiedStep) -> None:
        """Closes the drops that `rise` reverses, and reduces the size of the next one to what remains of it."""
        while self.unrecovered:
            drop = self.unrecovered[-1]
            remaining = self._compare_segments(drop.step, drop.before, rise.after)
            tolerance = self.threshold if remaining.size.excludes_zero else 2 * self.threshold
            if -self.direction * remaining.size.relative_change >= tolerance:
                # A rise that only reverses a later drop leaves this one as it was.
                if self.direction * relative_change(drop.size.after, remaining.size.after) > 0:
                    drop.status, drop.after, drop.size = remaining.status, remaining.after, remaining.size
                return
            drop.after = slice(drop.step.at, drop.step.end)
            drop.size = self._compare_segments(drop.step, drop.before, drop.after).size
            drop.status, drop.recovered_at = "recovered", rise.step.at
            self.baseline = self.unrecovered.pop().before
