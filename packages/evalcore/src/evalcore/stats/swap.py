"""The paired randomisation test that swaps two systems' results within whole units."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from evalcore.stats._arguments import Floats, batch_sizes, check_resamples
from evalcore.stats.units import Statistic, Units

MAX_EXACT_UNITS = 16
SwapMethod = Literal["auto", "exact", "monte_carlo"]


def swap_test(
    contrast: Statistic,
    units: Units,
    *,
    method: SwapMethod = "auto",
    resamples: int = 10_000,
    seed: int = 0,
) -> Floats:
    """Two-sided p-values, one per metric, for "the systems are exchangeable within each unit".

    `contrast` maps rows of flags, 1 where a unit's two results are swapped, to the difference
    between the systems. A swap is extreme if its difference is as large as the observed one, to
    within rounding. `exact` tries all 2^K swaps (K ≤ 16) and gives the extreme share;
    `monte_carlo` gives (extreme + 1) / (resamples + 1); `auto` is exact where that is no more
    work. A metric that is undefined under any swap gets NaN.
    """
    check_resamples(resamples)
    if not units.count:
        raise ValueError(f"there is no {units.name} to swap")
    exact = _is_exact(method, units.count, resamples)
    observed = np.abs(contrast(np.zeros((1, units.count)))).reshape(-1)
    undefined = ~np.isfinite(observed)
    observed = np.where(undefined, 0.0, observed)
    threshold = observed - 1e-12 * np.maximum(1, observed)

    extreme = np.zeros(len(observed))
    for swaps in _all_swaps(units.count) if exact else _random_swaps(units.count, resamples, seed):
        sizes = np.abs(contrast(swaps)).reshape(len(swaps), -1)
        extreme += (sizes >= threshold).sum(axis=0)
        undefined |= np.isnan(sizes).any(axis=0)
    p_values = extreme / 2**units.count if exact else (extreme + 1) / (resamples + 1)
    return np.where(undefined, np.nan, p_values)


def smallest_p_value(n_units: int, resamples: int) -> float:
    """The floor of `swap_test`: swapping nothing and swapping everything are always extreme."""
    return min(1.0, max(2.0 ** (1 - n_units), 1 / (resamples + 1)))


def _is_exact(method: SwapMethod, n_units: int, resamples: int) -> bool:
    if method not in ("auto", "exact", "monte_carlo"):
        raise ValueError(f"unknown method {method!r}; use 'auto', 'exact' or 'monte_carlo'")
    if method == "exact" and n_units > MAX_EXACT_UNITS:
        raise ValueError(f"the exact test takes at most {MAX_EXACT_UNITS} units; got {n_units}")
    if method == "auto":
        return n_units <= MAX_EXACT_UNITS and 1 << n_units <= resamples
    return method == "exact"


def _all_swaps(n_units: int) -> Iterator[Floats]:
    start = 0
    for rows in batch_sizes(1 << n_units, n_units):
        codes = np.arange(start, start + rows)[:, None]
        yield (codes >> np.arange(n_units) & 1).astype(np.float64)
        start += rows


def _random_swaps(n_units: int, resamples: int, seed: int) -> Iterator[Floats]:
    rng = np.random.default_rng(seed)
    for rows in batch_sizes(resamples, n_units):
        yield rng.integers(0, 2, (rows, n_units)).astype(np.float64)
