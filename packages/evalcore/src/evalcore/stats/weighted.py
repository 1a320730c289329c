"""Statistics of per-case values as functions of unit weights.

Each takes `where`, a mask of the cases that count; the others may hold NaN. A draw in which no
case counts gives NaN.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalcore.stats._arguments import Floats, finite_vector
from evalcore.stats.quantiles import QuantileRule, interpolate, quantile_position
from evalcore.stats.units import Statistic, Units

_TABLE_CELLS = 1 << 22


def mean_statistic(values: ArrayLike, units: Units, *, where: ArrayLike | None = None) -> Statistic:
    """The mean over cases: sums and counts are pooled, then divided."""
    kept, index = _kept_cases(values, units, where)
    sums = np.bincount(index, kept, units.count)
    counts = np.bincount(index, minlength=units.count).astype(np.float64)

    def mean(weights: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray(weights @ sums / (weights @ counts))

    return mean


def quantile_statistic(
    values: ArrayLike,
    units: Units,
    q: float,
    *,
    rule: QuantileRule = "linear",
    where: ArrayLike | None = None,
) -> Statistic:
    """The `q` quantile over cases. Values are sorted once, so a draw costs about √cases steps."""
    kept, index = _kept_cases(values, units, where)
    if not len(kept):
        return lambda weights: np.full(len(weights), np.nan)
    cases = _SortedCases(kept, index, units.count)

    def weighted_quantile(weights: Floats) -> Floats:
        before = weights @ cases.counts_before.T
        total = before[:, -1]
        position = quantile_position(np.maximum(total, 1), q, rule)
        below = cases.at_rank(np.floor(position), weights, before)
        above = cases.at_rank(np.ceil(position), weights, before)
        return np.where(total > 0, interpolate(below, above, position % 1), np.nan)

    return weighted_quantile


def case_statistic(
    function: Callable[[Floats], float],
    values: ArrayLike,
    units: Units,
    *,
    where: ArrayLike | None = None,
) -> Statistic:
    """Any function of the drawn cases' values. It is called once per draw, so it is slow."""
    kept, index = _kept_cases(values, units, where)

    def statistic(weights: Floats) -> Floats:
        drawn = (np.repeat(kept, row[index].astype(np.intp)) for row in weights)
        return np.array([function(cases) if len(cases) else np.nan for cases in drawn], np.float64)

    return statistic


class _SortedCases:
    """Sorted values cut into runs, with each unit's number of cases before every run."""

    def __init__(self, values: Floats, index: NDArray[np.intp], n_units: int) -> None:
        order = np.argsort(values, kind="stable")
        runs = max(1, min(math.isqrt(len(values)), _TABLE_CELLS // n_units))
        length = math.ceil(len(values) / runs)
        # The padding lies past every real rank, so it is never selected.
        padded = np.pad(order, (0, runs * length - len(order)), mode="edge").reshape(runs, length)
        self.values, self.index = values[padded], index[padded]
        cell = (np.arange(len(values)) // length + 1) * n_units + index[order]
        counts = np.bincount(cell, minlength=(runs + 1) * n_units).reshape(runs + 1, n_units)
        self.counts_before = counts.cumsum(axis=0, dtype=np.float64)

    def at_rank(self, rank: Floats, weights: Floats, before: Floats) -> Floats:
        """Each draw's value at a zero-based rank among its weighted cases."""
        run = (before[:, 1:-1] <= rank[:, None]).sum(axis=1)
        within = np.take_along_axis(weights, self.index[run], axis=1).cumsum(axis=1)
        remaining = rank - before[np.arange(len(run)), run]
        return np.asarray(self.values[run, (within > remaining[:, None]).argmax(axis=1)])


def _kept_cases(
    values: ArrayLike, units: Units, where: ArrayLike | None
) -> tuple[Floats, NDArray[np.intp]]:
    per_case = np.asarray(values, dtype=np.float64)
    keep = np.ones(per_case.shape, bool) if where is None else np.asarray(where, dtype=bool)
    if not per_case.shape == keep.shape == units.index.shape:
        raise ValueError(
            f"need one value and flag for each of {len(units.index)} cases; "
            f"got shapes {per_case.shape} and {keep.shape}"
        )
    return finite_vector(per_case[keep]), units.index[keep]
