"""One system's value, with an interval that holds on few and unequal units."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from evalcore.schemas import Estimate
from evalcore.stats._arguments import defined, tail_probability
from evalcore.stats.samples import (
    Mean,
    Pooled,
    Quantile,
    Sample,
    Spread,
    Stratified,
    combined,
    is_grouped,
    rounding_error,
    ungrouped,
    why_no_interval,
)

Ends = tuple[float, float]


def estimate(sample: Sample, *, confidence: float = 0.95) -> Estimate:
    """The value with its interval, or with a warning that says why it has none.

    A rate gets Wilson's interval, a quantile two of its sorted values, and any other score the
    jackknife. With several training seeds, each end is the mean of the seeds' ends.

    >>> from evalcore.stats import Units
    >>> estimate(Mean([1] * 20, Units.each_case("trial", 20), is_rate=True)).text(".3f")
    '1.000 [0.839, 1.000]'
    """
    tail = tail_probability(confidence)
    method = "wilson" if isinstance(sample, Mean) and sample.is_rate else "jackknife"
    method = "order_statistics" if isinstance(sample, Quantile) else method
    low = high = None
    if not (warning := why_no_interval(sample)):
        per_seed, warning = _ends(sample, tail)
        low, high = np.mean(per_seed, axis=0).tolist()
        if method == "jackknife" and high - low <= rounding_error(sample):
            low = high = None
            warning = f"no interval: the value does not vary between {sample.units.name}s"
    return Estimate(
        value=defined(sample.value),
        low=low,
        high=high,
        confidence=confidence,
        method=method,
        unit=sample.units.name,
        n_units=sample.units.count,
        warnings=(warning,) if warning else (),
    )


def student_quantile(df: float, tail: float) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(df, tail))


def _ends(sample: Sample, tail: float) -> tuple[list[Ends], str | None]:
    """Each training seed's interval, and a warning if one is due."""
    if isinstance(sample, Pooled):
        return [_stretched(sample, [sample._jackknife().spread()], tail)], None
    if isinstance(sample, Stratified):
        return [_stretched(sample, [combined(sample._spreads())], tail)], None
    if isinstance(sample, Quantile):
        return _quantile_ends(sample, tail)
    if len(sample._rows) == 1:
        return [_mean_ends(sample, tail)], None
    seeds = (
        replace(sample, values=row, where=None if sample.where is None else weights > 0)
        for row, weights in zip(sample._rows, sample._weights, strict=True)
    )
    return [_mean_ends(seed, tail) for seed in seeds], None


def _mean_ends(mean: Mean, tail: float) -> Ends:
    if mean.is_rate:
        return _wilson(mean, mean.value, tail)
    spreads = [mean._jackknife(mean.units).spread()]
    if is_grouped(mean.units) and not mean.weigh_groups:
        spreads.append(mean._jackknife(ungrouped(mean.units)).spread())
    return _stretched(mean, spreads, tail)


def _stretched(sample: Sample, spreads: list[Spread], tail: float) -> Ends:
    """Student's interval, longer on the side that faces away from the nearer limit.

    Scores near a limit are skewed, and a small sample seldom holds their long tail.
    """
    value = sample.value
    if math.sqrt(max(each.variance for each in spreads)) <= rounding_error(sample):
        return value, value
    half = max(math.sqrt(each.variance) * student_quantile(each.df, tail) for each in spreads)
    lowest, highest = sample.range
    lowest = lowest if lowest <= value else -math.inf  # the data show that it is no limit
    highest = highest if value <= highest else math.inf
    skew = 1 / max(value - lowest, 1e-300) - 1 / max(highest - value, 1e-300)
    low = value - half * (1 + 2 * half * max(0, -skew))
    high = value + half * (1 + 2 * half * max(0, skew))
    return max(low, lowest), min(high, highest)


def _wilson(rate: Mean, share: float, tail: float) -> Ends:
    """The interval around `share`, for as many independent trials as the outcomes are worth."""
    trials, critical = rate._independent_cases, NormalDist().inv_cdf(1 - tail)
    if is_grouped(rate.units):
        spread = rate._jackknife(rate.units).spread()
        critical = student_quantile(spread.df, tail)
        if spread.variance > rounding_error(rate) ** 2:
            trials = min(trials, rate.value * (1 - rate.value) / spread.variance)
    pull = critical**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(centre - half, 0.0) if share else 0.0, min(centre + half, 1.0) if share < 1 else 1.0


def _quantile_ends(sample: Quantile, tail: float) -> tuple[list[Ends], str | None]:
    ends, warning, count = [], None, len(sample.units.index)
    for row, value in zip(sample._rows, sample._per_seed, strict=True):
        low, high = _wilson(Mean(row <= value, sample.units, is_rate=True), sample.q, tail)
        first, last = math.floor(count * low), math.ceil(count * high) + 1
        if first < 1 or last > count:
            warning = (
                f"too few {sample.units.name}s for this quantile: its interval stops at the most "
                "extreme value seen, and may be too narrow"
            )
        ordered = np.sort(row)
        ends.append((float(ordered[max(first, 1) - 1]), float(ordered[min(last, count) - 1])))
    return ends, warning
