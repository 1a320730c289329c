import numpy as np
import pytest
import scipy.stats
from msgspec.structs import replace

from evalcore.schemas import Verdict
from evalcore.stats import Units, compare_paired, correct_family, holm, mean_statistic, swap_test


def compare(baseline, candidate, *, higher_is_better=True, **options):
    cases = Units.each_case("case", len(baseline))
    values = np.concatenate([baseline, candidate])
    pooled = mean_statistic(values, cases.doubled(), where=~np.isnan(values))
    return compare_paired("score", pooled, cases, higher_is_better=higher_is_better, **options)


@pytest.mark.parametrize("seed", range(5))
def test_swap_test_agrees_with_scipy(seed):
    a, b = np.random.default_rng(seed).normal(size=(2, 9))
    theirs = scipy.stats.permutation_test(
        (a, b), lambda x, y, axis: np.mean(x - y, axis=axis), permutation_type="samples"
    )
    cases = Units.each_case("case", 9)

    def contrast(swaps):
        return (1 - 2 * swaps) @ (a - b) / 9

    assert swap_test(contrast, cases).item() == pytest.approx(theirs.pvalue)
    assert compare(a, b).p_value == pytest.approx(theirs.pvalue)
    sampled = swap_test(contrast, cases, method="monte_carlo").item()
    assert sampled == pytest.approx(theirs.pvalue, abs=0.02)


def test_a_sampled_p_value_is_never_zero():
    assert compare(np.zeros(40), np.ones(40), resamples=999).p_value == 0.001


def test_the_exact_test_has_a_limit():
    with pytest.raises(ValueError, match="at most 16"):
        swap_test(lambda swaps: swaps.sum(axis=1), Units.each_case("case", 17), method="exact")


@pytest.mark.parametrize(
    ("count", "shift", "higher_is_better", "verdict"),
    [
        (6, 1, True, Verdict.BETTER),
        (6, 1, False, Verdict.WORSE),
        (6, -1, True, Verdict.WORSE),
        (6, -1, False, Verdict.BETTER),
        (6, 0, True, Verdict.NO_DEMONSTRATED_DIFFERENCE),
        (5, 1, True, Verdict.INSUFFICIENT_DATA),
        (1, 1, True, Verdict.INSUFFICIENT_DATA),
        (9, np.nan, True, Verdict.INSUFFICIENT_DATA),
    ],
)
def test_verdicts(count, shift, higher_is_better, verdict):
    baseline = np.arange(count, dtype=float)
    assert compare(baseline, baseline + shift, higher_is_better=higher_is_better).verdict is verdict


def test_sentences_claim_no_more_than_was_shown():
    assert "does not show that they are equivalent" in compare(np.ones(9), np.ones(9)).sentence()
    assert "more cases than 5" in compare(np.zeros(5), np.ones(5)).sentence()
    assert compare(np.ones(9), np.zeros(9)).sentence("A", "B") == "score: B is worse than A."


def test_a_family_can_put_a_verdict_out_of_reach():
    alone = compare(np.zeros(6), np.ones(6))
    together = correct_family([alone, alone])
    assert (alone.p_adjusted, together[0].p_adjusted) == (2 / 64, 4 / 64)
    assert (alone.verdict, together[0].verdict) == (Verdict.BETTER, Verdict.INSUFFICIENT_DATA)


@pytest.mark.parametrize("seed", range(10))
def test_holm_follows_its_definition(seed):
    p = (np.random.default_rng(seed).random(7) ** 3).round(2)
    expected = [max(min(1, (p >= q).sum() * q) for q in p if q <= own) for own in p]
    np.testing.assert_allclose(holm(p), expected)


def test_holm_refuses_what_is_no_probability():
    with pytest.raises(ValueError, match="from 0 to 1"):
        holm([0.1, 1.5])


def test_a_verdict_takes_both_the_interval_and_the_test():
    clear = compare(np.zeros(12), np.linspace(1, 2, 12))
    wide = replace(clear, difference=replace(clear.difference, low=-0.1))
    chance = replace(clear, p_value=0.06)
    verdicts = [correct_family([each])[0].verdict for each in (clear, wide, chance)]
    assert verdicts == [Verdict.BETTER, *[Verdict.NO_DEMONSTRATED_DIFFERENCE] * 2]


def test_random_swaps_set_the_smallest_p_value():
    found = compare(np.zeros(40), np.arange(1, 41), resamples=99)
    assert found.p_value == found.p_floor == 0.01


def test_each_metric_of_a_swap_test_gets_its_own_p_value():
    steps = np.array([[1, 1], [1, -1], [1, 1], [1, -1]])
    p_values = swap_test(lambda swaps: (1 - 2 * swaps) @ steps, Units.each_case("case", 4))
    assert p_values.tolist() == [0.125, 1]
