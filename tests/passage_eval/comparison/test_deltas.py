import math

import numpy as np
import pytest

from passage_eval.protocol import (
    BootstrapDelta,
    decide_pairwise,
    holm_bonferroni,
    multiseed_paired_bootstrap,
    paired_bootstrap_delta,
)
from tests.passage_eval.golden import assert_close, cases

INTERVALS = {"win_a": (-2, -1), "win_b": (1, 2), "tie": (0, 1)}


def deltas_voting(votes):
    return {
        str(index): BootstrapDelta(str(index), 0, *INTERVALS[vote], 9, 99, False)
        for index, vote in enumerate(votes)
    }


@pytest.mark.parametrize("statistic", [np.mean, np.median])
def test_fast_statistics_equal_the_general_way(statistic):
    a, b = np.random.default_rng(0).random((2, 30))
    a[3] = math.nan
    options = {"blocks": np.arange(30) % 7, "n_bootstrap": 99, "nan_policy": "omit"}
    fast, general = (
        paired_bootstrap_delta(a, b, statistic=function, return_draws=True, **options)
        for function in (statistic, lambda values: statistic(values))
    )
    assert_close(fast[1], general[1])
    assert (fast[0].n, fast[0].n_a, fast[0].n_b, fast[0].n_blocks) == (30, 29, 30, 7)


def test_seeds_are_averaged_inside_each_draw():
    noise, zero = np.random.default_rng(0).normal(size=50), np.zeros(50)
    a = {3407: zero + 3, 1234: noise, 2026: -noise}
    found = multiseed_paired_bootstrap(a, [zero] * 3, higher_is_better=True)
    assert_close([found.delta, found.ci_low, found.ci_high], [1, 1, 1])
    assert found.favours_a
    assert found.per_seed[1234].ci_high - found.per_seed[1234].ci_low > 0.3


def test_one_task_gives_no_interval():
    assert not paired_bootstrap_delta([1], [0]).excludes_zero


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        ([1, math.nan], [1, 1], "task 1"),
        ([1, 2], [1], "one value per task in each"),
        ([], [], "one value"),
    ],
)
def test_unpaired_values_are_refused(a, b, cause):
    with pytest.raises(ValueError, match=cause):
        paired_bootstrap_delta(a, b)


def test_a_win_needs_both_the_interval_and_the_test():
    holm = holm_bonferroni({"0": 0.001, "1": 0.2, "2": 0.001})
    decision, votes = decide_pairwise(deltas_voting(["win_a", "win_b", "tie"]), holm)
    assert (decision, list(votes.values())) == ("partial_evidence", ["win_a", "tie", "tie"])


def test_winning_fewer_than_six_metrics_is_no_dominance():
    assert decide_pairwise(deltas_voting(["win_a"] * 2))[0] == "partial_evidence"


def test_golden_whole_block_draws():
    case = cases("whole_block_draws")
    found, draws = paired_bootstrap_delta(
        case["a"], case["b"], blocks=case["blocks"], return_draws=True
    )
    assert (found.delta, sorted(set(draws))) == (case["delta"], case["possible_draws"])


def test_golden_holm():
    for case in cases("holm_alpha_0.05"):
        found = holm_bonferroni(dict(enumerate(case["p"]))).values()
        assert_close([each.p_adjusted for each in found], case["adjusted"])
        assert [each.rejected for each in found] == case["rejected"]


def test_golden_decisions():
    for case in cases("decisions")["cases"]:
        decision, votes = decide_pairwise(deltas_voting(case["votes"]))
        assert (decision, list(votes.values())) == (case["decision"], case["votes"])
