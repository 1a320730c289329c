"""The quantile rules in use, and a distribution-free interval for the median."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats._arguments import Floats, finite_vector, tail_probability

QuantileRule = Literal["linear", "nearest_rank"]


def quantile(values: ArrayLike, q: float, *, rule: QuantileRule = "linear") -> float:
    """The `q` quantile of finite values, with `q` from 0 to 1; NaN if there are none.

    `linear` interpolates at position `q (n − 1)`, as numpy does. `nearest_rank` takes the value
    of rank `ceil(q n)`, so it is always one of the values and never hides the tail.

    >>> quantile([1, 2, 3, 4, 10], 0.875), quantile([1, 2, 3, 4, 10], 0.875, rule="nearest_rank")
    (7.0, 10.0)
    """
    ordered = np.sort(finite_vector(values))
    position = quantile_position(np.array(max(len(ordered), 1), np.float64), q, rule)
    if not len(ordered):
        return math.nan
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return float(interpolate(below, above, position % 1))


def median_interval(values: ArrayLike, *, confidence: float = 0.95) -> tuple[float, float] | None:
    """Two order statistics that hold the median of independent values with at least `confidence`.

    None if there are too few values: under 6 at 95%.
    """
    from scipy.special import bdtr

    ordered = np.sort(finite_vector(values))
    count = len(ordered)
    rank = int((bdtr(np.arange(count), count, 0.5) <= tail_probability(confidence)).sum())
    return (float(ordered[rank - 1]), float(ordered[-rank])) if rank else None


def quantile_position(count: Floats, q: float, rule: QuantileRule) -> Floats:
    """The zero-based, possibly fractional, position of a quantile among sorted values."""
    if not 0 <= q <= 1:
        raise ValueError(f"a quantile must be from 0 to 1; got {q}")
    if rule == "linear":
        return q * (count - 1)
    if rule == "nearest_rank":
        # 0.07 * 100 is 7.000000000000001 in binary, which must not become rank 8.
        return np.maximum(np.ceil(q * count * (1 - 1e-14)), 1) - 1
    raise ValueError(f"unknown quantile rule {rule!r}; use 'linear' or 'nearest_rank'")


def interpolate(below: Floats, above: Floats, fraction: Floats) -> Floats:
    """Work from the nearer end, which keeps the result between the two."""
    gap = above - below
    return np.where(fraction < 0.5, below + gap * fraction, above - gap * (1 - fraction))
