import numpy as np

from robometrics import Evaluator, evaluate_episodes
from robometrics.pooling.intervals import result_intervals
from tests.robometrics.examples import result_of


def test_an_interval_of_unequal_groups_stays_within_the_metrics_range():
    values = [0.31, 0.42, 0.38, 0.95, 1.1, 0.87, 1.02, 0.22, 0.55, 0.61, 2.4, 1.9]
    interval = result_intervals(result_of(values, groups=list("aaabbbbcddee")))["ade"]
    assert np.allclose([interval.low, interval.high], [0.0957102718, 3.11860468])
    assert result_intervals(result_of([0, 3]))["ade"].low == 0


def test_one_group_gives_no_interval():
    assert result_intervals(result_of([0, 1, 1], groups=["a"] * 3))["ade"].low is None


def test_only_a_bootstrap_is_taken_from_the_file():
    result = evaluate_episodes([{"success": 1}] * 20, confidence=0.9)
    result.get("success_rate").metadata["ci_lower"] = 1.0  # as if an older rule had made it
    interval = result_intervals(result)["success_rate"]
    assert (round(interval.low, 3), interval.confidence) == (0.881, 0.9)
    paths = np.arange(8.0).reshape(2, 2, 2)
    drawn = Evaluator().evaluate_dataset(
        predictions=paths, ground_truths=0 * paths, metrics="fde", bootstrap_ci=100
    )
    assert result_intervals(drawn)["fde"].method == "percentile_bootstrap"
