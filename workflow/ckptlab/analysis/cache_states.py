"""Whether reads came from storage or from a cache."""

import numpy as np
import pandas as pd

from ckptlab.analysis.intervals import numbers

# A read is cold below this `cached_fraction`.
WARM_FRACTION = 0.01


def combine_cached_fractions(
    fractions: pd.Series[float], is_counted: pd.Series[bool], groups: pd.Series[int]
) -> pd.Series[float]:
    """Each group's maximum over its counted rows. It is NaN if no row is warm and one is unknown."""
    maximum = fractions.where(is_counted).groupby(groups).max()
    has_unknown = (fractions.isna() & is_counted).groupby(groups).any()
    return maximum.mask(has_unknown & (maximum < WARM_FRACTION))


def classify_cache_states(fractions: pd.Series[float], is_read: pd.Series[bool]) -> pd.Series[str]:
    """`cold`, `warm` or `unknown` where `is_read`, and null elsewhere."""
    values = numbers(fractions)
    states = np.select([values >= WARM_FRACTION, values < WARM_FRACTION], ["warm", "cold"], "unknown")
    return pd.Series(states, index=fractions.index, dtype="str").where(is_read)
