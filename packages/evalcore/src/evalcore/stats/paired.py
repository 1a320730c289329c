"""From two systems' per-case values to a verdict."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from evalcore.schemas import PairedComparison, Verdict
from evalcore.stats._arguments import Floats, defined
from evalcore.stats.bootstrap import bootstrap_draws, percentile_estimate
from evalcore.stats.multiple import holm
from evalcore.stats.swap import smallest_p_value, swap_test
from evalcore.stats.units import Statistic, Units


def compare_paired(
    metric: str,
    statistic: Statistic,
    units: Units,
    *,
    higher_is_better: bool,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> PairedComparison:
    """Compare a candidate with a baseline by paired bootstrap and swap test.

    `statistic` is built over `units.doubled()`: the baseline's cases, then the candidate's. One
    system wins if the interval excludes zero and the swap test rejects at 1 − `confidence`.

    >>> from evalcore.stats import mean_statistic
    >>> scenes = Units.each_case("scene", 8)
    >>> errors = [3, 4, 5, 4, 3, 4, 5, 4] + [2, 3, 3, 3, 2, 2, 4, 3]
    >>> pooled = mean_statistic(errors, scenes.doubled())
    >>> compare_paired("error", pooled, scenes, higher_is_better=False).sentence()
    'error: the candidate is better than the baseline.'
    """

    def pooled(baseline_weights: Floats, candidate_weights: Floats) -> Floats:
        return statistic(np.hstack([baseline_weights, candidate_weights]))

    def difference(weights: Floats) -> Floats:
        return pooled(0 * weights, weights) - pooled(weights, 0 * weights)

    def swapped_difference(swaps: Floats) -> Floats:
        return pooled(swaps, 1 - swaps) - pooled(1 - swaps, swaps)

    once = np.ones((1, units.count))
    baseline, candidate = pooled(once, 0 * once).item(), pooled(0 * once, once).item()
    draws = bootstrap_draws(difference, units, resamples=resamples, seed=seed)
    p_value = swap_test(swapped_difference, units, resamples=resamples, seed=seed).item()
    unjudged = PairedComparison(
        metric=metric,
        higher_is_better=higher_is_better,
        baseline=defined(baseline),
        candidate=defined(candidate),
        difference=percentile_estimate(candidate - baseline, draws, units, confidence=confidence),
        p_value=defined(p_value),
        p_adjusted=None,
        p_floor=smallest_p_value(units.count, resamples),
        verdict=Verdict.INSUFFICIENT_DATA,
    )
    return correct_family([unjudged])[0]


def correct_family(comparisons: Sequence[PairedComparison]) -> list[PairedComparison]:
    """Judge comparisons again as one family, with Holm's correction over all of them."""
    adjusted = holm([np.nan if each.p_value is None else each.p_value for each in comparisons])
    return [
        replace(each, p_adjusted=defined(p), verdict=_verdict(each, p, len(comparisons)))
        for each, p in zip(comparisons, adjusted, strict=True)
    ]


def _verdict(comparison: PairedComparison, p_adjusted: float, family_size: int) -> Verdict:
    difference = comparison.difference
    alpha = round(1 - difference.confidence, 12)  # 1 - 0.9 falls just short of 0.1 in binary
    if difference.low is None or comparison.p_value is None:
        return Verdict.INSUFFICIENT_DATA
    if p_adjusted <= alpha and difference.excludes_zero:
        improved = (difference.low > 0) == comparison.higher_is_better
        return Verdict.BETTER if improved else Verdict.WORSE
    if p_adjusted > alpha and comparison.p_floor * family_size > alpha:
        return Verdict.INSUFFICIENT_DATA
    return Verdict.NO_DEMONSTRATED_DIFFERENCE
