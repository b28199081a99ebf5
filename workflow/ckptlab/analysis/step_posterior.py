"""The Bayesian evidence for one step in a short segment, and the posterior of its position.

A short series has too few runs to estimate its own noise density. The likelihood is averaged over a family of
densities instead: Student's t at several scales, symmetric or with a wider tail on the worse side.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ckptlab.analysis.intervals import Numbers

# Each shape is (width of the worse side over that of the better side, degrees of freedom of each of the two).
NOISE_SHAPES = [(1, 3, 3), (2, 1.5, 2), (4, 4, 3)]
# Multiples of the series' estimated noise scale.
SCALE_FACTORS = [0.25, 0.42, 0.7, 1.2]
# The mean of the exponential prior on a step's size, in logarithms.
PRIOR_STEP_SIZE = 0.3
# Below this size, the prior falls with the fourth power of the size.
PRIOR_MIN_STEP_SIZE = 0.12

_CELLS_PER_SCALE = 3
_MAX_CELL = 600


def _tabulate_log_densities() -> Numbers:
    """A row for each noise model, and a column for each cell from -_MAX_CELL to _MAX_CELL. Negative is worse."""
    residuals = np.arange(-_MAX_CELL, _MAX_CELL + 1) / _CELLS_PER_SCALE
    rows = []
    for skew, worse_freedom, better_freedom in NOISE_SHAPES:
        freedom = np.where(residuals < 0, worse_freedom, better_freedom)
        for scale in SCALE_FACTORS:
            distances = residuals / (scale * np.where(residuals < 0, skew, 1))
            rows.append(-(freedom + 1) / 2 * np.log1p(distances**2 / freedom))
    return np.asarray(special.log_softmax(rows, axis=1), dtype=np.float32)


_LOG_DENSITIES = _tabulate_log_densities()


class StepPosterior(NamedTuple):
    log_bayes_factor: float
    """Of one step at any position, against none."""
    position_weights: Numbers
    """Proportional to the probability that the first run after the step has index 1, 2, ..."""


def compute_step_posterior(values: Numbers, noise_scale: float) -> StepPosterior:
    """`values` are logarithms, with the sign for which higher is better."""
    cell_width = noise_scale / _CELLS_PER_SCALE
    cells = np.rint(values / cell_width)
    # A level far from every value has a negligible likelihood, so a large step needs no large grid.
    levels = np.unique(cells[:, None] + [-1, 0, 1])
    offsets = (cells[:, None] - levels).clip(-_MAX_CELL, _MAX_CELL).astype(np.intp) + _MAX_CELL
    # Axes: noise model, run, level.
    cumulative = _LOG_DENSITIES[:, offsets].cumsum(axis=1)
    total = cumulative[:, -1:]
    before, log_before = _normalize_likelihoods(cumulative[:, :-1])
    after, log_after = _normalize_likelihoods(total - cumulative[:, :-1])
    single, log_single = _normalize_likelihoods(total)

    sizes = abs(levels[:, None] - levels) * cell_width
    prior = np.exp(-sizes.clip(max=3) / PRIOR_STEP_SIZE) * (sizes / PRIOR_MIN_STEP_SIZE).clip(max=1) ** 4
    prior *= cell_width / (2 * PRIOR_STEP_SIZE)
    joint = ((before @ prior.astype(np.float32)) * after).sum(axis=2)
    log_step = np.logaddexp.reduce(np.log(joint + 1e-30) + log_before + log_after, axis=0)
    log_null = np.logaddexp.reduce(np.log(single.sum(axis=2)) + log_single, axis=None)
    # A step near either end is hard to tell from outliers, so the position has a Beta(3, 3) prior.
    positions = np.arange(1.0, len(values))
    position_prior = (positions * (len(values) - positions)) ** 2
    weights = np.exp(log_step - log_step.max()) * position_prior / position_prior.sum()
    return StepPosterior(float(log_step.max() + np.log(weights.sum()) - log_null), weights)


def _normalize_likelihoods(log_likelihoods: Numbers) -> tuple[Numbers, Numbers]:
    """The likelihoods divided by their maximum over the levels, and that maximum's logarithm."""
    maximum = log_likelihoods.max(axis=2, keepdims=True)
    # Results that underflow are slow to compute.
    return np.exp((log_likelihoods - maximum).clip(-25)), maximum[:, :, 0]
