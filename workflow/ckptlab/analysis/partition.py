"""Cuts a series into stretches of one level each.

`totals` has a row for each possible level: the running sum, from 0, of the log likelihood of the runs at that level.
"""

import numpy as np

from ckptlab.analysis.intervals import Numbers

# Each pass over a block allows one more cut in it, so short blocks need few passes.
_BLOCK = 128


def best_partition(totals: Numbers, price: float) -> list[int]:
    """The cuts that give the greatest log likelihood, less `price` for each. The search is exact."""
    # The best score of the runs before each position; and for each level, of a stretch that is still going there.
    best = totals.max(axis=0)
    best[0] = price
    going = np.empty_like(totals)
    going[:, 0] = price
    for first in range(1, totals.shape[1], _BLOCK):
        block = slice(first, first + _BLOCK)
        while True:
            begun = np.maximum(best[block] - totals[:, block], going[:, first - 1, None])
            np.maximum.accumulate(begun, axis=1, out=going[:, block])
            better = (totals[:, block] + going[:, block]).max(axis=0) - price
            if (better <= best[block] + 1e-6).all():
                break
            best[block] = np.maximum(best[block], better)
    cuts = [totals.shape[1] - 1]
    while end := cuts[-1]:
        level = (totals[:, end] + going[:, end - 1]).argmax()
        cuts.append(int((best[:end] - totals[level, :end]).argmax()))
    return cuts[-2:0:-1]


def gain_of_cut(totals: Numbers, at: int) -> float:
    """The log likelihood ratio of two levels over one."""
    left, whole = totals[:, at], totals[:, -1]
    return float(left.max() + (whole - left).max() - whole.max())


def compute_cut_weights(totals: Numbers) -> Numbers:
    """The unnormalised posterior of a single cut at index 1, 2, ..., with a uniform prior on index and levels."""
    likelihood = _log_sum(totals[:, 1:-1]) + _log_sum(totals[:, -1:] - totals[:, 1:-1])
    return np.asarray(np.exp(likelihood - likelihood.max()))


def _log_sum(logs: Numbers) -> Numbers:
    greatest = logs.max(axis=0)
    # Results that underflow are slow to compute.
    total: Numbers = greatest + np.log(np.exp((logs - greatest).clip(-50)).sum(axis=0))
    return total
