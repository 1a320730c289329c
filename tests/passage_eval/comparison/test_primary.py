import itertools
import math

import numpy as np
import pytest

from passage_eval import BootstrapDelta, decide_pairwise
from passage_eval.protocol import (
    DEFAULT_SEEDS,
    PRIMARY_METRICS,
    SWAP_TEST,
    SWAP_TEST_ASSUMPTIONS,
    block_randomization_p_values,
    compare_primary_metrics,
)
from tests.passage_eval.golden import assert_close, cases

NAMES = [name for name, _, _ in PRIMARY_METRICS]
DECLARED = {"paired_test": SWAP_TEST, "test_assumptions": SWAP_TEST_ASSUMPTIONS}


def results(regret, assd=None, h95=None, valid=None):
    valid = np.ones(len(regret), bool) if valid is None else np.array(valid, bool)
    return {
        "task_id": np.arange(len(regret)),
        "regret": np.where(valid, regret, 999999),
        "assd": np.where(valid, regret if assd is None else assd, np.nan),
        "h95": np.where(valid, regret if h95 is None else h95, np.nan),
        "success": valid,
        "obstacle_violation": ~valid,
        "valid_path": valid,
    }


def every_seed(arrays):
    return dict.fromkeys(DEFAULT_SEEDS, arrays)


def random_side(rng, count):
    return [results(*rng.random((3, count)), rng.random(count) > 0.1) for _ in DEFAULT_SEEDS]


def plain_contrast(a, b):
    def aggregates(arrays):
        valid = arrays["valid_path"]
        geometry = [arrays[name][valid].mean() for name in ("assd", "h95")]
        rates = [arrays[name].mean() for name in ("success", "obstacle_violation")]
        return np.array([*np.percentile(arrays["regret"], [50, 90]), *geometry, *rates])

    return np.mean([aggregates(x) - aggregates(y) for x, y in zip(a, b, strict=True)], axis=0)


def test_intervals_equal_those_from_copying_the_drawn_blocks():
    rng = np.random.default_rng(0)
    a, b, blocks = random_side(rng, 60), random_side(rng, 60), np.arange(60) ** 2 % 11
    found = compare_primary_metrics(a, b, blocks=blocks, n_bootstrap=200, seed=5)

    rng, labels, draws = np.random.default_rng(5), np.unique(blocks), []
    for _ in range(200):
        drawn = labels[rng.integers(0, len(labels), len(labels))]
        rows = np.concatenate([np.flatnonzero(blocks == label) for label in drawn])
        picked = [[{key: each[key][rows] for key in each} for each in side] for side in (a, b)]
        draws.append(plain_contrast(*picked))
    deltas = found.deltas.values()
    assert_close([each.delta for each in deltas], plain_contrast(a, b))
    intervals = np.quantile(draws, [0.025, 0.975], axis=0).T
    assert_close([(each.ci_low, each.ci_high) for each in deltas], intervals)
    assert found.deltas["path_assd"].per_seed[2026].n_b == b[1]["valid_path"].sum()
    assert (found.inference_status, found.decision) == ("test_not_provided", "indistinguishable")


def test_p_values_equal_those_from_making_every_swap():
    rng = np.random.default_rng(1)
    a, b, blocks = random_side(rng, 40), random_side(rng, 40), np.arange(40) % 6

    def mixed(ours, theirs, swapped):
        pairs = zip(ours, theirs, strict=True)
        return [{key: np.where(swapped, y[key], x[key]) for key in x} for x, y in pairs]

    swaps = (np.array(flags)[blocks] for flags in itertools.product([False, True], repeat=6))
    sizes = np.abs([plain_contrast(mixed(a, b, each), mixed(b, a, each)) for each in swaps])
    expected = (sizes >= sizes[0] * (1 - 1e-11)).mean(axis=0)
    exact = block_randomization_p_values(a, b, blocks=blocks, method="exact")
    assert list(exact.values()) == expected.tolist()
    sampled = block_randomization_p_values(a, b, blocks=blocks)
    assert list(sampled.values()) == pytest.approx(expected, abs=0.02)


def test_a_planner_better_at_everything_dominates():
    count = 120
    a = every_seed(results(np.linspace(0, 1, count)))
    b = every_seed(results(np.linspace(9, 10, count), valid=np.arange(count) % 3 > 0))
    blocks = np.arange(count) // 3
    p_values = block_randomization_p_values(a, b, blocks=blocks, permutations=999)
    for first, second, decision in ((a, b, "pareto_dominant_a"), (b, a, "pareto_dominant_b")):
        found = compare_primary_metrics(
            first, second, blocks=blocks, n_bootstrap=200, p_values=p_values, **DECLARED
        )
        assert (found.decision, found.inference_status) == (decision, "available")


def test_geometry_with_no_common_block_is_untested():
    a = every_seed(results(np.zeros(20), valid=np.arange(20) > 0))
    b = every_seed(results(np.ones(20), valid=np.arange(20) == 0))
    p_values = block_randomization_p_values(a, b, blocks=np.arange(20), permutations=99)
    assert [math.isnan(p) for p in p_values.values()] == [False, False, True, True, False, False]
    found = compare_primary_metrics(a, b, blocks=np.arange(20), p_values=p_values, **DECLARED)
    assert math.isnan(found.deltas["path_assd"].ci_low)
    assert (found.inference_status, found.votes["path_assd"]) == ("incomplete", "tie")


FOUR = results([0, 1, 2, 3])


@pytest.mark.parametrize(
    ("b", "options", "cause"),
    [
        ({1234: FOUR, 2026: FOUR}, {}, "exactly the seeds"),
        (every_seed(FOUR | {"task_id": [3, 2, 1, 0]}), {}, "B, seed 1234: .* another order"),
        (every_seed(FOUR | {"task_id": [0, 1, 2, 9]}), {}, "not shared"),
        (every_seed(FOUR | {"task_id": [0, 0, 1, 1]}), {}, "occurs twice"),
        (every_seed(FOUR | {"regret": [0, 0, 0, math.inf]}), {}, "censored"),
        (every_seed(FOUR | {"assd": [0, 0, 0, math.nan]}), {}, "wherever valid_path"),
        (every_seed(FOUR), {"blocks": None}, "unknown"),
        (every_seed(FOUR), {"blocks": ["w"] * 4}, "at least 2"),
        (every_seed(FOUR), {"blocks": ["w", "e", "", "e"]}, "no block"),
        (every_seed(FOUR), {"p_values": dict.fromkeys(NAMES, 0.01)}, "paired_test"),
        (every_seed(FOUR), {"p_values": {"path_assd": 0.01}, **DECLARED}, "exactly"),
        (every_seed(FOUR), {"alpha": 5}, "alpha"),
    ],
)
def test_unpaired_or_undeclared_input_is_refused(b, options, cause):
    with pytest.raises(ValueError, match=cause):
        compare_primary_metrics(every_seed(FOUR), b, **{"blocks": [0, 0, 1, 1]} | options)


def test_golden_swaps_of_four_blocks():
    a, b = (every_seed(results(np.full(4, value))) for value in (0, 1))
    found = block_randomization_p_values(a, b, blocks=range(4), method="exact")
    assert found == cases("block_swap_exact_4_blocks")["p"]


def test_golden_contrast_of_aggregates():
    case = cases("contrast_of_aggregates")
    a, b = (every_seed(results(case[side])) for side in ("regret_a", "regret_b"))
    deltas = compare_primary_metrics(a, b, blocks=range(3), n_bootstrap=9).deltas
    assert_close([deltas[name].delta for name in NAMES[:2]], [case["median"], case["p90"]])


def test_golden_three_seed_comparison():
    case = cases("three_seed_comparison")
    a, b = ({seed: results(**arrays) for seed, arrays in case[side].items()} for side in "ab")
    p_values = block_randomization_p_values(a, b, blocks=case["blocks"], method="exact")
    found = compare_primary_metrics(a, b, blocks=case["blocks"], p_values=p_values, **DECLARED)

    deltas, holm = found.deltas.values(), found.holm.values()
    assert list(found.deltas) == case["metrics"]
    assert_close([each.delta for each in deltas], case["delta"])
    assert_close([(each.ci_low, each.ci_high) for each in deltas], case["interval_95"])
    for field, name in (("p_value", "p"), ("p_adjusted", "adjusted"), ("rejected", "rejected")):
        assert [getattr(each, field) for each in holm] == case[name]
    assert (list(found.votes.values()), found.decision) == (case["votes"], case["decision"])


def test_wins_on_both_sides_with_no_tie_are_a_trade_off():
    deltas = [
        BootstrapDelta(str(n), d, d - 0.5, d + 0.5, 9, 9, False) for n, d in enumerate([1, -1] * 3)
    ]
    assert decide_pairwise(deltas)[0] == "trade_off"


@pytest.mark.parametrize("declared", [{"paired_test": "swap"}, {"test_assumptions": "none"}])
def test_p_values_need_both_their_test_and_its_assumptions(declared):
    ones = dict.fromkeys(
        ["regret", "assd", "h95", "success", "valid_path", "obstacle_violation"], (1, 1)
    )
    seeds = [ones | {"task_id": (0, 1)}] * 3
    p_values = {name: 1 for name, _, _ in PRIMARY_METRICS}
    with pytest.raises(ValueError, match="need paired_test and test_assumptions"):
        compare_primary_metrics(seeds, seeds, blocks=[0, 1], p_values=p_values, **declared)
