"""Two systems' samples of one metric, and the tests that suit them."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from statistics import NormalDist
from typing import Literal

import numpy as np

from evalcore.stats._arguments import Floats, tail_probability
from evalcore.stats.bootstrap import paired_bootstrap
from evalcore.stats.differences import DifferenceTest, MiettinenNurminen, Sequential, Student, Tango
from evalcore.stats.samples import (
    Jackknife,
    Mean,
    Pooled,
    Quantile,
    Sample,
    Spread,
    Stratified,
    degrees_of_freedom,
    is_grouped,
    rounding_error,
    ungrouped,
)
from evalcore.stats.units import Statistic
from evalcore.stats.weighted import quantile_statistic

Design = Literal["paired", "unpaired", "sequential"]


@dataclass(frozen=True, eq=False)
class Contrast:
    """A question for `judge`: is the candidate worse than the baseline on this metric?

    Attributes:
        tolerance: The worsening that is acceptable. None means 0, and that the check is not gated.
        design: `paired` samples hold the same cases in the same order. `sequential` is for
            independent pairs of a metric with two limits, and may be judged again as they come in.
        bootstrap_width: For quantiles, the width of the difference's bootstrap interval, if it is
            known already. Otherwise 2,000 resamples are drawn.

    `label`, `unit` and `slice` are copied to the `Check`.
    """

    metric: str
    baseline: Sample
    candidate: Sample
    _: KW_ONLY
    higher_is_better: bool
    tolerance: float | None = None
    design: Design = "paired"
    label: str = ""
    unit: str = ""
    slice: str | None = None
    bootstrap_width: float | None = None

    def __post_init__(self) -> None:
        first, second = self.baseline, self.candidate
        if type(first) is not type(second):
            raise ValueError(f"{self.metric}: the two samples are of different kinds")
        if not 0 <= (self.tolerance or 0) < math.inf:
            raise ValueError(f"{self.metric}: a tolerance must be a finite number, 0 or more")
        if isinstance(first, Stratified) and not _share_strata(first, second, self.design):
            raise ValueError(f"{self.metric}: stratified samples are unpaired, on the same strata")
        if self.design != "unpaired" and not _are_paired(first, second):
            raise ValueError(f"{self.metric}: paired samples must have the same cases and units")
        if self.design == "unpaired" and isinstance(first, Quantile):
            raise ValueError(f"{self.metric}: quantiles can be compared only in pairs")
        if self.design == "sequential" and not all(map(_suits_sequential, (first, second))):
            raise ValueError(
                f"{self.metric}: a sequential test needs independent cases, "
                "with values between two limits"
            )

    @property
    def worsening(self) -> float:
        """The difference of the two values, positive where the candidate is worse."""
        first, second = self.baseline.value, self.candidate.value
        return first - second if self.higher_is_better else second - first


def tests_of(contrast: Contrast, confidence: float) -> list[DifferenceTest]:
    """The tests of which the largest p-value counts; none if the data do not vary."""
    first, second = contrast.baseline, contrast.candidate
    tests: list[DifferenceTest]
    if isinstance(first, Mean) and isinstance(second, Mean):
        tests = _mean_tests(contrast, first, second)
    elif isinstance(first, Pooled) and isinstance(second, Pooled):
        tests = [_student(contrast, first._jackknife(), second._jackknife())]
    elif isinstance(first, Stratified) and isinstance(second, Stratified):
        tests = [Student(contrast.worsening, first._spreads() + second._spreads())]
    else:
        spread = _quantile_spread(contrast, confidence)
        tests = [Student(contrast.worsening, (spread,), _seed_spreads(contrast))]
    noise = rounding_error(first, second)
    return [test for test in tests if not isinstance(test, Student) or test.error > noise]


def _mean_tests(contrast: Contrast, first: Mean, second: Mean) -> list[DifferenceTest]:
    """A test of the cases as if they were independent, and one of the units and seeds.

    With both, groups that happen to agree claim no more than independent cases could.
    """
    if contrast.design == "sequential":
        steps, counts = np.unique(_steps(contrast, first, second), return_counts=True)
        width = first.range[1] - first.range[0]
        return [Sequential(contrast.worsening, steps, counts.astype(np.float64), width)]
    grouped, of_seeds = is_grouped(first.units) or is_grouped(second.units), _seed_spreads(contrast)
    by_unit = _student(contrast, first._jackknife(first.units), second._jackknife(second.units))
    by_unit = replace(by_unit, of_seeds=of_seeds)
    if first.is_rate and second.is_rate:
        by_case = _score_test(contrast, first, second)
        return [by_case, by_unit] if grouped or of_seeds else [by_case]
    if grouped and not first.weigh_groups:
        before, after = (each._jackknife(ungrouped(each.units)) for each in (first, second))
        return [_student(contrast, before, after), by_unit]
    return [by_unit]


def _student(contrast: Contrast, before: Jackknife, after: Jackknife) -> Student:
    parts = [before, after] if contrast.design == "unpaired" else [after.minus(before)]
    return Student(contrast.worsening, tuple(part.spread() for part in parts))


def _score_test(contrast: Contrast, first: Mean, second: Mean) -> DifferenceTest:
    if contrast.design == "unpaired":
        good_rate = first.value if contrast.higher_is_better else 1 - first.value
        trials = first._independent_cases, second._independent_cases
        return MiettinenNurminen(contrast.worsening, good_rate, trials)
    won = np.average(np.maximum(-_steps(contrast, first, second), 0), weights=first._weights[0])
    return Tango(contrast.worsening, float(won), first._independent_cases)


def _steps(contrast: Contrast, first: Mean, second: Mean) -> Floats:
    """Each case's worsening, averaged over the seeds."""
    rise: Floats = second._rows.mean(axis=0) - first._rows.mean(axis=0)
    return -rise if contrast.higher_is_better else rise


def _seed_spreads(contrast: Contrast) -> tuple[Spread, ...]:
    """How much each system's value varies from one training to the next."""
    samples = contrast.baseline, contrast.candidate
    per_seed = (each._per_seed for each in samples if isinstance(each, Mean | Quantile))
    return tuple(
        Spread(float(each.var(ddof=1)) / len(each), len(each) - 1)
        for each in per_seed
        if len(each) > 1
    )


def _quantile_spread(contrast: Contrast, confidence: float) -> Spread:
    """The jackknife fails for quantiles, so their variance is read from a bootstrap interval."""
    units, width = contrast.baseline.units, contrast.bootstrap_width
    if width is None:
        first, second = map(_seed_mean_statistic, (contrast.baseline, contrast.candidate))
        drawn = paired_bootstrap(first, second, units, confidence=confidence)
        width = (drawn.high or 0.0) - (drawn.low or 0.0)
    error = width / (2 * NormalDist().inv_cdf(1 - tail_probability(confidence)))
    return Spread(error**2 * units.count / (units.count - 1), degrees_of_freedom(units.sizes))


def _seed_mean_statistic(sample: Sample) -> Statistic:
    assert isinstance(sample, Quantile)
    seeds = [
        quantile_statistic(row, sample.units, sample.q, rule=sample.rule) for row in sample._rows
    ]
    return lambda weights: np.mean([each(weights) for each in seeds], axis=0)


def _are_paired(first: Sample, second: Sample) -> bool:
    if not np.array_equal(first.units.labels, second.units.labels):
        return False
    if isinstance(first, Pooled) and isinstance(second, Pooled):  # case order plays no part
        return np.array_equal(_fold_of_each_unit(first), _fold_of_each_unit(second))
    return np.array_equal(first.units.index, second.units.index)


def _share_strata(first: Stratified, second: Sample, design: Design) -> bool:
    assert isinstance(second, Stratified)
    return design == "unpaired" and np.array_equal(first.strata.labels, second.strata.labels)


def _fold_of_each_unit(sample: Pooled) -> Floats:
    return sample.units.means(sample.folds.index)


def _suits_sequential(sample: Sample) -> bool:
    lowest, highest = sample.range
    return (
        isinstance(sample, Mean)
        and not is_grouped(sample.units)
        and len(sample._rows) == 1
        and sample.where is None
        and math.isfinite(highest - lowest)
        and bool(((lowest <= sample._rows) & (sample._rows <= highest)).all())
    )
