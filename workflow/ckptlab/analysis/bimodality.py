"""Recognises a series that switches at random between two modes, where a switch is not a step."""

import numpy as np
from scipy import special

from ckptlab.analysis.intervals import Numbers
from ckptlab.analysis.noise import median

# With fewer switches, or a longer mean dwell time in a mode, each switch is a change of its own.
MIN_SWITCH_COUNT = 7
MAX_MEAN_DWELL_RUNS = 20
# One dwell time that long is a level of its own, if it is also this many times the next longest in its mode.
MAX_DWELL_RATIO = 3
# The shorter segment's mode must also hold this share of the runs outside that segment. Fewer are outliers.
MIN_MODE_SHARE = 0.15
# The mean distance of a run from its mode, as a share of the distance between the modes. Unimodal noise has 0.3.
MAX_MODE_WIDTH = 0.15
# The log likelihood ratio at which the switching itself has changed, as when the series stays in one mode for good.
# The logarithm of the run count is added, because the step's position was chosen among that many.
MARKOV_EVIDENCE = 1.7


def is_mode_switch(values: Numbers, start: int, at: int, end: int) -> bool:
    """Whether one two-state Markov chain over all `values` explains the step from [start, at) to [at, end)."""
    local = values[start:end]
    before, after = median(values[start:at]), median(values[at:end])
    is_after_mode = (local - (before + after) / 2) * (after - before) > 0
    if is_after_mode.all() or not is_after_mode.any():
        return False
    # The median of a segment with both modes lies at the edge of one, or between them.
    before, after = median(local[~is_after_mode]), median(local[is_after_mode])
    # The modes are at 0 and 1.
    positions = (values - before) / (after - before)
    residuals = np.minimum(abs(positions), abs(positions - 1)).clip(max=0.5)
    if residuals[start:end].mean() > MAX_MODE_WIDTH:
        return False
    indices = np.flatnonzero(residuals < 0.5)
    first, split, last = np.searchsorted(indices, [start, at, end]).tolist()
    return _is_one_markov_chain(positions[indices] > 0.5, first, split, last)


def _is_one_markov_chain(states: np.ndarray, start: int, at: int, end: int) -> bool:
    """`states` is true for the runs in the mode of the segment [at, end), and false for that of [start, at)."""
    if np.count_nonzero(np.diff(states)) < max(MIN_SWITCH_COUNT, len(states) / MAX_MEAN_DWELL_RUNS):
        return False
    is_after_shorter = end - at < at - start
    outside = np.delete(states, slice(at, end)) if is_after_shorter else ~np.delete(states, slice(start, at))
    if np.count_nonzero(outside) <= MIN_MODE_SHARE * len(outside):
        return False
    dwell_starts = np.flatnonzero(np.diff(states, prepend=~states[0]))
    second_longest, longest = np.sort(np.diff(dwell_starts, append=len(states))[states[dwell_starts]])[-2:]
    if longest >= max(MAX_MEAN_DWELL_RUNS, MAX_DWELL_RATIO * second_longest, (end - at) / 2):
        return False
    transitions = 2 * states[:-1] + states[1:]
    before, after = transitions[: max(0, at - 1)], transitions[at:]
    evidence = _fit_markov_chain(before) + _fit_markov_chain(after) - _fit_markov_chain(np.append(before, after))
    return bool(evidence < MARKOV_EVIDENCE + np.log(len(states)))


def _fit_markov_chain(transitions: np.ndarray) -> float:
    """The maximum log likelihood. A transition is 2 * state + next state."""
    counts = np.bincount(transitions, minlength=4).reshape(2, 2)
    return float(special.xlogy(counts, counts / counts.sum(axis=1, keepdims=True).clip(1)).sum())
