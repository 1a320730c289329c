"""Correction for testing several hypotheses at once."""

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats._arguments import Floats


def holm(p_values: ArrayLike) -> Floats:
    """Holm-adjusted p-values, in the order given. Reject where one is at most α.

    NaN, a test that could not be run, counts in the family and stays NaN.

    >>> holm([0.01, 0.04, float("nan")]).tolist()
    [0.03, 0.08, nan]
    """
    raw = np.asarray(p_values, dtype=np.float64)
    if raw.ndim != 1 or ((raw < 0) | (raw > 1)).any():
        raise ValueError("p-values must be a list of numbers from 0 to 1, or NaN")
    order = np.argsort(raw, kind="stable")  # NaN sorts last, so it spoils no other value
    adjusted = np.empty_like(raw)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)))
    return adjusted
