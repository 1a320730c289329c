"""Intervals and tests in closed form: Student-t over a few groups, and Wilson's for a share."""

import math
from statistics import NormalDist

from numpy.typing import ArrayLike

from evalcore.schemas import Estimate
from evalcore.stats._arguments import defined, finite_vector, tail_probability


def t_interval(group_means: ArrayLike, *, unit: str, confidence: float = 0.95) -> Estimate:
    """The mean of independent groups' values, with its two-sided Student-t interval.

    Use it where groups are too few to resample, such as three training seeds.

    >>> t_interval([1.0, 2.0, 3.0], unit="seed").text(".2f")
    '2.00 [-0.48, 4.48]'
    """
    from scipy.special import stdtrit

    mean, error, count = _mean_and_error(group_means)
    margin = stdtrit(count - 1, 1 - tail_probability(confidence)) * error
    return Estimate(
        value=defined(mean),
        low=defined(mean - margin),
        high=defined(mean + margin),
        confidence=confidence,
        method="student_t",
        unit=unit,
        n_units=count,
        warnings=() if count > 1 else (f"no interval: it takes at least 2 {unit}s",),
    )


def t_test_above(group_means: ArrayLike, bound: float = 0.0) -> float:
    """One-sided p-value against "the true mean is at most `bound`"; NaN under two groups.

    Groups that agree exactly give 0 if they lie above the bound, and 1 otherwise.
    """
    from scipy.special import stdtr

    mean, error, count = _mean_and_error(group_means)
    if error == 0:
        return 0.0 if mean > bound else 1.0
    return float(stdtr(count - 1, (bound - mean) / error))


def detectable_shift(group_means: ArrayLike, *, alpha: float = 0.05, power: float = 0.8) -> float:
    """How far above its bound a mean must lie for `t_test_above` to reject with `power`.

    It assumes the spread seen in these groups. NaN under two groups.
    """
    from scipy.special import nctdtrinc, stdtrit

    if not 0 < alpha < power < 1:
        raise ValueError(f"need 0 < alpha < power < 1; got {alpha=}, {power=}")
    _, error, count = _mean_and_error(group_means)
    return float(nctdtrinc(count - 1, 1 - power, stdtrit(count - 1, 1 - alpha)) * error)


def wilson_interval(
    successes: int, trials: int, *, unit: str, confidence: float = 0.95
) -> Estimate:
    """The share of successes among independent trials, with Wilson's score interval.

    >>> wilson_interval(10, 10, unit="episode").text(".3f")
    '1.000 [0.722, 1.000]'
    """
    if not 0 <= successes <= trials:
        raise ValueError(f"need 0 <= successes <= trials; got {successes} of {trials}")
    z = NormalDist().inv_cdf(1 - tail_probability(confidence))
    share = low = high = None
    if trials:
        share = float(successes / trials)
        centre = float(successes + z**2 / 2) / float(trials + z**2)
        margin = z * math.sqrt(successes * (1 - share) + z**2 / 4) / float(trials + z**2)
        low = centre - margin if successes else 0.0
        high = centre + margin if successes < trials else 1.0
    return Estimate(
        value=share,
        low=low,
        high=high,
        confidence=confidence,
        method="wilson",
        unit=unit,
        n_units=int(trials),
        warnings=() if trials else (f"no interval: there is no {unit}",),
    )


def _mean_and_error(group_means: ArrayLike) -> tuple[float, float, int]:
    values = finite_vector(group_means)
    count = len(values)
    if count < 2:
        return float(values[0]) if count else math.nan, math.nan, count
    if values.min() == values.max():  # summing would blur equal values by an ulp
        return float(values[0]), 0.0, count
    return float(values.mean()), float(values.std(ddof=1)) / math.sqrt(count), count
