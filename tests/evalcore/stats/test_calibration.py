"""Seeded simulations: do intervals and tests err as often as they say?"""

import numpy as np
import pytest

from evalcore.stats import Units, bootstrap, holm, mean_statistic, quantile_statistic, swap_test


def clustered(rng, blocks, columns=()):
    """Blocks of 5 to 15 cases that share an effect as large as their own noise; centred on 0."""
    labels = np.repeat(np.arange(blocks), rng.integers(5, 16, blocks))
    values = rng.normal(size=(blocks, *columns))[labels] + rng.normal(size=(len(labels), *columns))
    return values, Units.from_labels("block", labels)


def median_statistic(values, units):
    return quantile_statistic(values, units, 0.5)


def coverage(build, blocks, *, trials=1000, ignore_blocks=False):
    rng = np.random.default_rng(0)
    covered = 0
    for trial in range(trials):
        values, units = clustered(rng, blocks)
        if ignore_blocks:
            units = Units.each_case("case", len(values))
        covered += not bootstrap(
            build(values, units), units, resamples=500, seed=trial
        ).excludes_zero
    return covered / trials


@pytest.mark.parametrize("build", [mean_statistic, median_statistic])
def test_intervals_cover_at_fifty_blocks(build):
    assert 0.92 <= coverage(build, 50) <= 0.97


def test_intervals_are_too_narrow_at_eight_blocks():
    assert 0.84 <= coverage(mean_statistic, 8) <= 0.91


def test_resampling_cases_instead_of_blocks_is_far_too_narrow():
    assert coverage(mean_statistic, 50, trials=200, ignore_blocks=True) < 0.7


def rejection_rates(shift, trials):
    """Shares of trials in which any of six metrics is rejected, with Holm and without."""
    rng = np.random.default_rng(0)
    rejected = np.zeros(2)
    for trial in range(trials):
        differences, blocks = clustered(rng, 20, columns=(6,))
        totals = np.column_stack([blocks.totals(column + shift) for column in differences.T])
        p = swap_test(
            lambda swaps, t=totals: (1 - 2 * swaps) @ t, blocks, resamples=999, seed=trial
        )
        rejected += [holm(p).min() <= 0.05, p.min() <= 0.05]
    return rejected / trials


def test_the_swap_test_with_holm_keeps_its_error_rate():
    corrected, uncorrected = rejection_rates(0, trials=2000)
    assert corrected <= 0.06  # 5% and two standard errors of the simulation
    assert uncorrected > 0.2


def test_the_swap_test_with_holm_finds_a_real_shift():
    assert rejection_rates(0.7, trials=100)[0] > 0.9
