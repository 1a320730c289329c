import numpy as np
import pytest
import scipy.stats

from evalcore.stats import Units, bootstrap, bootstrap_draws, mean_statistic, paired_bootstrap


def test_interval_agrees_with_scipy():
    values = np.random.default_rng(0).exponential(size=60)
    cases = Units.each_case("case", 60)
    ours = bootstrap(mean_statistic(values, cases), cases, resamples=20_000)
    theirs = scipy.stats.bootstrap(
        (values,), np.mean, method="percentile", n_resamples=20_000, random_state=1
    )
    assert ours.value == pytest.approx(values.mean())
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval), abs=0.015)
    assert ours.warnings == ()


def test_batches_follow_one_stream_of_draws():
    values = np.arange(7.0) ** 2
    cases = Units.each_case("case", 7)
    rng = np.random.default_rng(3)
    expected = [values[rng.integers(0, 7, 7)].mean() for _ in range(601)]
    draws = bootstrap_draws(mean_statistic(values, cases), cases, resamples=601, seed=3)
    np.testing.assert_allclose(draws, expected)


def test_the_order_of_cases_does_not_matter():
    rng = np.random.default_rng(0)
    values, labels = rng.integers(0, 99, 50), rng.integers(0, 9, 50)

    def estimate(order):
        blocks = Units.from_labels("block", labels[order])
        return bootstrap(mean_statistic(values[order], blocks), blocks)

    assert estimate(np.arange(50)) == estimate(rng.permutation(50))


def test_pairing_cancels_what_both_systems_share():
    values = np.random.default_rng(0).normal(size=40)
    cases = Units.each_case("case", 40)
    shift = paired_bootstrap(
        mean_statistic(values, cases), mean_statistic(values + 1, cases), cases
    )
    assert (shift.low, shift.value, shift.high) == pytest.approx((1, 1, 1))


@pytest.mark.parametrize(
    ("where", "value", "warning"),
    [
        ([], None, "at least 2 cases"),
        ([True], 1, "at least 2 cases"),
        ([True, False], 1, "undefined on some draws"),
    ],
)
def test_a_missing_interval_says_why(where, value, warning):
    cases = Units.each_case("case", len(where))
    estimate = bootstrap(mean_statistic(np.ones(len(where)), cases, where=where), cases)
    assert (estimate.value, estimate.low, estimate.high) == (value, None, None)
    assert warning in estimate.warnings[0]


@pytest.mark.parametrize(("count", "warned"), [(29, True), (30, False)])
def test_few_units_warn(count, warned):
    cases = Units.each_case("case", count)
    assert bool(bootstrap(mean_statistic(np.arange(count), cases), cases).warnings) == warned


@pytest.mark.parametrize(
    "option", [{"resamples": 0}, {"resamples": 10**9}, {"confidence": 95}, {"confidence": np.nan}]
)
def test_bad_options_are_named(option):
    cases = Units.each_case("case", 2)
    with pytest.raises(ValueError, match=next(iter(option))):
        bootstrap(mean_statistic([1, 2], cases), cases, **option)
