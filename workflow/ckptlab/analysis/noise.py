"""A series' own noise: how likely each departure from its level is, and how far neighbouring runs agree."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ckptlab.analysis.intervals import Numbers

# The running median that departures are measured from. Spells of under half this length count as noise.
WINDOW = 31
# From the median absolute departure to the standard deviation, for normal noise.
TO_DEVIATION = 1.4826
# Values that repeat exactly still get some noise, as a share of their typical size.
LEAST_SCALE = 0.003

# Departures are tabulated in cells of a quarter of the noise's scale. Beyond the table all are equally unlikely.
CELLS_PER_SCALE = 4
REACH = 200
_CELLS = np.arange(-REACH, REACH + 1) / CELLS_PER_SCALE


def _student(distance: Numbers, width: Numbers | float, freedom: int) -> Numbers:
    shape: Numbers = (1 + (distance / width) ** 2 / freedom) ** (-(freedom + 1) / 2)
    return shape / shape.sum(axis=-1, keepdims=True)


# A row for each cell: what one run there adds to the density. Far runs are rare, so they spread wider.
_KERNELS = _student(_CELLS - _CELLS[:, None], np.maximum(0.4, 0.35 * abs(_CELLS))[:, None], freedom=5)
# Two imagined runs with very heavy tails, so that nothing is impossible just because it has not happened yet.
_PRIOR = 2 * _student(_CELLS, 2, freedom=1)


class Noise(NamedTuple):
    scale: float
    """Of the calmer side: I/O has a long tail of bad nights and a sharp edge of good ones."""
    log_density: Numbers
    """For each cell, from -REACH to REACH."""
    dependence: float
    """How many runs carry as much information as one independent run."""

    @property
    def cell(self) -> float:
        return self.scale / CELLS_PER_SCALE

    def log_likelihood(self, values: Numbers, levels: Numbers) -> Numbers:
        """A row for each level, and a column for each value."""
        cells = np.rint(values / self.cell) - np.rint(levels / self.cell)[:, None]
        return self.log_density[cells.clip(-REACH, REACH).astype(np.intp) + REACH] / self.dependence


def running_median(values: Numbers, window: int) -> Numbers:
    return ndimage.median_filter(values, window, mode="mirror")


def noise_of(values: Numbers) -> Noise:
    """`values` are scaled so that a difference of 0.01 is about 1 %, as logarithms are."""
    count = len(values)
    window = min(WINDOW, count // 2 | 1)
    departures = values - running_median(values, window)
    # A run that is its own window's median says nothing of the noise, unless most runs are.
    telling = departures[departures != 0] if np.count_nonzero(departures) > count / 3 else departures
    scale = max(_calmer_side(telling), LEAST_SCALE)
    cells = np.rint(telling / scale * CELLS_PER_SCALE).clip(-REACH, REACH).astype(np.intp) + REACH
    seen, counts = np.unique(cells, return_counts=True)
    density = counts @ _KERNELS[seen] + _PRIOR
    # Taking out the running median lowers the correlation by about 1 / window.
    correlation = max(0.0, _rank_correlation_with_next(departures) + 1 / window) * count / (count + 20)
    return Noise(scale, np.log(density), 1 + 2 * correlation)


def median(values: Numbers) -> float:
    """Several times as fast as NumPy's on short arrays, of which there are very many."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _calmer_side(departures: Numbers) -> float:
    both = median(abs(departures))
    sides = [median(side) for side in (departures[departures > 0], -departures[departures < 0]) if len(side)]
    # A short series cannot tell its sides apart.
    weight = len(departures) / (len(departures) + 10)
    return TO_DEVIATION * min(both, weight * min(sides, default=both) + (1 - weight) * both)


def _rank_correlation_with_next(values: Numbers) -> float:
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") - len(values)
    return float(ranks[1:] @ ranks[:-1]) / max(1.0, float(ranks @ ranks))
