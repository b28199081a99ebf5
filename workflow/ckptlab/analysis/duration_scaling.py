"""Scales a measured duration to another checkpoint size and node count. docs/interval.md has the method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ckptlab.analysis.mean_durations import Time

# Beyond this ratio the bounds are too wide to plan with, and caches or contention invalidate them.
MAX_SCALE_FACTOR = 10
# Points that differ by less than this, in natural logarithms, give a slope that is mostly noise.
_MIN_LOG_DISTANCE = 0.3


class Scale(NamedTuple):
    """A point's total bytes and node count, each divided by the reference point's."""

    size_ratio: float = 1.0
    node_ratio: float = 1.0

    @property
    def max_factor(self) -> float:
        ratios = (self.size_ratio, self.node_ratio, self.size_ratio / self.node_ratio)
        return max(*ratios, 1 / min(ratios))


def scale_duration(
    reference: Time, target: Scale, other_points: Sequence[tuple[Scale, float]], is_node_bound: bool = False
) -> Time:
    """`other_points` holds the mean seconds of the same configuration at other scales.

    `is_node_bound` means that nodes do not share the resource, as with a memory copy or a local disk.
    """
    if target == Scale():
        return reference
    # Exponents of (size_ratio, node_ratio) if latency, the nodes or the file system limit the transfer.
    regimes = np.array([[0.0, 0.0], [1.0, -1.0], [1.0, 0.0]])
    log_target = np.log(target)
    exponents = regimes[1 if is_node_bound or target.node_ratio < 1 else 2]
    if other_points:
        scales, seconds = zip(*other_points, strict=True)
        log_scales = np.log(scales)
        residuals = np.log(np.array(seconds) / reference.value) - log_scales @ exponents
        # The pseudo-inverse leaves `exponents` unchanged in any direction that the points do not span.
        cutoff = _MIN_LOG_DISTANCE / max(float(np.linalg.norm(log_scales, 2)), _MIN_LOG_DISTANCE / 2)
        exponents = exponents + np.linalg.pinv(log_scales, rtol=cutoff) @ residuals
    trend = float(np.exp(exponents @ log_target))
    factors = np.exp(regimes @ log_target)
    # A trend below every regime comes from noise or a cache, and would understate the cost.
    trend = max(trend, float(factors.min()))
    return Time(
        reference.value * trend,
        min(reference.ends) * float(factors.min()),
        max(reference.ends) * max(trend, float(factors.max())),
    )
