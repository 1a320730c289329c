"""Percentile intervals from resampling whole units."""

import numpy as np
from numpy.typing import ArrayLike

from evalcore.schemas import Estimate
from evalcore.stats._arguments import (
    Floats,
    batch_sizes,
    check_resamples,
    defined,
    tail_probability,
)
from evalcore.stats.units import Statistic, Units

FEW_UNITS = 30
"""Below this many units a percentile interval is too narrow, and its estimate says so."""


def bootstrap(
    statistic: Statistic,
    units: Units,
    *,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Estimate:
    """A one-valued statistic on all the data, with its percentile interval.

    >>> from evalcore.stats import mean_statistic
    >>> blocks = Units.from_labels("block", ["west", "west", "east"])
    >>> bootstrap(mean_statistic([0, 0, 9], blocks), blocks).text(".1f")
    '3.0 [0.0, 9.0]'
    """
    value = statistic(np.ones((1, units.count))).item()
    draws = (
        bootstrap_draws(statistic, units, resamples=resamples, seed=seed)
        if units.count
        else [value]
    )
    return percentile_estimate(value, draws, units, confidence=confidence)


def paired_bootstrap(
    baseline: Statistic,
    candidate: Statistic,
    units: Units,
    *,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Estimate:
    """Candidate minus baseline, with both evaluated on the same draws."""
    return bootstrap(
        lambda weights: candidate(weights) - baseline(weights),
        units,
        resamples=resamples,
        confidence=confidence,
        seed=seed,
    )


def bootstrap_draws(
    statistic: Statistic,
    units: Units,
    *,
    resamples: int = 2000,
    seed: int | np.random.Generator | None = 0,
) -> Floats:
    """The statistic on each resample, one row per draw.

    With K units, a draw is `default_rng(seed).integers(0, K, K)`; batching does not change the
    stream. Calls with one seed and one K therefore share their draws.
    """
    check_resamples(resamples)
    count = units.count
    if not count:
        raise ValueError(f"there is no {units.name} to resample")
    rng = np.random.default_rng(seed)
    batches = []
    for rows in batch_sizes(resamples, count):
        cells = rng.integers(0, count, (rows, count)) + count * np.arange(rows)[:, None]
        weights = np.bincount(cells.ravel(), minlength=rows * count).reshape(rows, count)
        batches.append(statistic(weights.astype(np.float64)))
    return np.concatenate(batches)


def percentile_estimate(
    value: float, draws: ArrayLike, units: Units, *, confidence: float = 0.95
) -> Estimate:
    """Give a value the interval of its bootstrap draws, or a warning saying why it has none."""
    tail = tail_probability(confidence)
    draws = np.asarray(draws, dtype=np.float64)
    low = high = None
    warnings = []
    if units.count < 2:
        warnings.append(f"no interval: it takes at least 2 {units.name}s")
    elif not np.isfinite(draws).all():
        warnings.append(f"no interval: the value is undefined on some draws of the {units.name}s")
    else:
        low, high = np.quantile(draws, [tail, 1 - tail]).tolist()
        if units.count < FEW_UNITS:
            warnings.append(
                f"only {units.count} {units.name}s: with fewer than {FEW_UNITS}, "
                "intervals tend to be too narrow"
            )
    return Estimate(
        value=defined(value),
        low=low,
        high=high,
        confidence=confidence,
        method="percentile_bootstrap",
        unit=units.name,
        n_units=units.count,
        warnings=tuple(warnings),
    )
