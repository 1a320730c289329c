from itertools import permutations

import numpy as np
import pytest

from sospa_eval.pooling.precision import RECALL_LEVELS, curve, rank, tie_effect
from tests.sospa_eval import oracles


def tied_ranking(seed, size):
    rng = np.random.default_rng(seed)
    scores, hits = rng.integers(1, 5, size) / 4, rng.random((size, 1)) < 0.5
    hits[0] = True
    return rank(scores, hits, truth=int(hits.sum()) + seed % 3)


def test_equal_scores_keep_input_order():
    ranking = tied_ranking(0, 500)
    assert all((np.diff(ranking.rows[ranking.scores == s]) > 0).all() for s in (0.25, 0.5, 1))


@pytest.mark.parametrize("seed", range(20))
def test_tie_effect_is_the_spread_over_all_orders(seed):
    ranking = tied_ranking(seed, 6)
    values = [
        oracles.average_precision([ranking.hits[0][index] for index in order], ranking.truth)
        for order in permutations(range(6))
        if (ranking.scores[list(order)] == ranking.scores).all()
    ]
    assert tie_effect(ranking) == pytest.approx(max(values) - min(values))


@pytest.mark.parametrize("seed", range(20))
def test_best_cutoff_beats_every_other(seed):
    _, scores, (hits,), truth = tied_ranking(seed, 15)
    f1 = {s: 2 * hits[scores >= s].sum() / ((scores >= s).sum() + truth) for s in scores}
    found = curve(scores, hits, truth, 1.0)
    assert found.best_f1 == f1[found.best_cutoff] == max(f1.values())
    assert found.best_f1 == pytest.approx(2 / (1 / found.best_precision + 1 / found.best_recall))


@pytest.mark.parametrize("seed", range(10))
def test_curve_is_the_best_precision_at_each_recall(seed):
    _, scores, (hits,), truth = tied_ranking(seed, 15)
    recall, precision = hits.cumsum() / truth, hits.cumsum() / np.arange(1, 16)
    expected = [precision[recall >= level].max(initial=0) for level in RECALL_LEVELS]
    assert curve(scores, hits, truth, 1.0).precision == pytest.approx(expected)
