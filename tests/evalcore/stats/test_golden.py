import numpy as np
import pytest

from evalcore.stats import (
    Units,
    bootstrap_draws,
    compare_paired,
    correct_family,
    holm,
    mean_statistic,
    paired_bootstrap,
    quantile_statistic,
)
from evalcore.storage import canonical_hash
from tests.support.shared import golden

AGGREGATES = {
    "cost_regret_median": ("regret", lambda values, units: quantile_statistic(values, units, 0.5)),
    "cost_regret_p90": ("regret", lambda values, units: quantile_statistic(values, units, 0.9)),
    "path_assd": ("assd", mean_statistic),
    "path_hausdorff_p95": ("h95", mean_statistic),
}


@pytest.fixture(scope="module")
def cases():
    return golden("passage-eval.json")


def test_holm(cases):
    for case in cases["holm_alpha_0.05"]:
        adjusted = holm(np.array(case["p"], float))
        np.testing.assert_allclose(adjusted, np.array(case["adjusted"], float))
        assert (adjusted <= 0.05).tolist() == case["rejected"]


def test_exact_swaps_of_four_blocks(cases):
    blocks = Units.each_case("block", 4)
    for metric, (_, build) in AGGREGATES.items():
        pooled = build([0] * 4 + [1] * 4, blocks.doubled())
        comparison = compare_paired(metric, pooled, blocks, higher_is_better=False)
        assert comparison.p_value == cases["block_swap_exact_4_blocks"]["p"][metric]


def test_a_contrast_is_of_aggregates(cases):
    case, tasks = cases["contrast_of_aggregates"], Units.each_case("task", 3)
    for name, q in [("median", 0.5), ("p90", 0.9)]:
        a, b = (quantile_statistic(case[side], tasks, q) for side in ("regret_a", "regret_b"))
        assert paired_bootstrap(b, a, tasks).value == pytest.approx(case[name])


def test_draws_take_whole_blocks(cases):
    case = cases["whole_block_draws"]
    blocks = Units.from_labels("block", case["blocks"])
    draws = bootstrap_draws(mean_statistic(case["a"], blocks), blocks)
    assert sorted(set(draws)) == case["possible_draws"]


def test_three_seed_comparison(cases):
    case = cases["three_seed_comparison"]
    blocks = Units.from_labels("block", case["blocks"])

    def compare(metric, column, build):
        seeds = [
            build(case["b"][seed][column] + case["a"][seed][column], blocks.doubled())
            for seed in case["a"]
        ]
        return compare_paired(
            metric,
            lambda weights: np.mean([statistic(weights) for statistic in seeds], axis=0),
            blocks,
            higher_is_better=False,
            resamples=10_000,
            seed=1234,
        )

    constant = mean_statistic(np.ones(28), blocks.doubled())
    tie = compare_paired("rate", constant, blocks, higher_is_better=True)
    family = correct_family([*(compare(name, *how) for name, how in AGGREGATES.items()), tie, tie])

    differences = [each.difference for each in family]
    np.testing.assert_allclose([d.value for d in differences], case["delta"], rtol=1e-9)
    np.testing.assert_allclose([(d.low, d.high) for d in differences], case["interval_95"], 1e-9)
    assert [each.p_value for each in family] == case["p"]
    assert [each.p_adjusted for each in family] == case["adjusted"]
    votes = {"better": "win_a", "worse": "win_b", "no_demonstrated_difference": "tie"}
    assert [votes[each.verdict] for each in family] == case["votes"]


def test_canonical_hash(cases):
    case = cases["hashes"]
    assert canonical_hash(case["calibration_decisions"]) == case["calibration_decisions_hash"]
