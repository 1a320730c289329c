import math

import numpy as np
import pytest
import scipy.stats

from evalcore.stats import (
    detectable_shift,
    median_interval,
    t_interval,
    t_test_above,
    wilson_interval,
)


@pytest.mark.parametrize("count", [2, 3, 30, 5000])
def test_student_t_agrees_with_scipy(count):
    values = np.random.default_rng(count).normal(size=count)
    ours = t_interval(values, unit="seed", confidence=0.9)
    theirs = scipy.stats.ttest_1samp(values, 0).confidence_interval(0.9)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs))
    one_sided = scipy.stats.ttest_1samp(values, 0.01, alternative="greater")
    assert t_test_above(values, 0.01) == pytest.approx(one_sided.pvalue)


@pytest.mark.parametrize(("count", "alpha"), [(2, 0.005), (3, 0.05), (30, 0.01)])
def test_the_detectable_shift_is_caught_with_the_stated_power(count, alpha):
    rng = np.random.default_rng(0)
    seen = rng.normal(size=count)
    trials = rng.normal(detectable_shift(seen, alpha=alpha), seen.std(ddof=1), (20_000, count))
    p_values = scipy.stats.ttest_1samp(trials, 0, axis=1, alternative="greater").pvalue
    assert (p_values <= alpha).mean() == pytest.approx(0.8, abs=0.01)


def test_equal_groups_leave_no_doubt():
    assert t_test_above([0.1] * 3, 0.1) == 1
    assert t_test_above([0.1] * 3, 0.09) == 0


@pytest.mark.parametrize("values", [[], [2.0]])
def test_under_two_groups_nothing_is_inferred(values):
    estimate = t_interval(values, unit="seed")
    assert (estimate.low, estimate.high) == (None, None)
    assert "at least 2 seeds" in estimate.warnings[0]
    assert math.isnan(t_test_above(values))
    assert math.isnan(detectable_shift(values))


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (0, 20), (7, 20), (20, 20), (5, 999)])
def test_wilson_agrees_with_scipy(successes, trials):
    ours = wilson_interval(successes, trials, unit="episode")
    theirs = scipy.stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs))


@pytest.mark.parametrize("count", [6, 20, 64])
def test_median_interval_agrees_with_scipy(count):
    values = np.random.default_rng(count).normal(size=count)
    theirs = scipy.stats.quantile_test(values).confidence_interval()
    assert median_interval(values) == tuple(theirs)
    assert median_interval(values[:5]) is None
