import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import sospa_eval as se
from sospa_eval.scoring.assignment import hungarian
from tests.sospa_eval.helpers import LINE

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize("seed", range(100))
def test_hungarian_is_as_cheap_as_scipy(seed):
    rng = np.random.default_rng(seed)
    height, width = sorted(rng.integers(1, 25, 2))
    costs = rng.normal(size=(height, width))
    if seed % 2:  # many ties and many zeros
        costs = np.minimum(costs.round(), 0)
    owner = hungarian(costs)
    columns = np.flatnonzero(owner >= 0)
    assert sorted(owner[columns]) == list(range(height))
    cheapest = costs[linear_sum_assignment(costs)].sum()
    assert costs[owner[columns], columns].sum() == pytest.approx(cheapest)


def test_a_prediction_that_scores_zero_is_worth_no_match():
    paired = [se.instance_match_pld([LINE], [score], [LINE], [1])[1][0, 0] for score in (0, 1e-9)]
    assert paired == [0, 2]
