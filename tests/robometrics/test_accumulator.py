import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from robometrics import Evaluator, MetricAccumulator

TRUTH = [[0, 0], [1, 0], [2, 0]]


def sample(offset, **arguments):
    defaults = {
        "ground_truth": TRUTH,
        "metrics": ["ade", "min_distance_to_actors"],
        "actor_trajs": TRUTH,
    }
    return Evaluator().evaluate(prediction=[[x, offset] for x, _ in TRUTH], **defaults | arguments)


def pooled(*results, metrics=None):
    accumulator = MetricAccumulator(metrics)
    for result in results:
        accumulator.update(result)
    return accumulator.compute()


def test_it_pools_as_a_dataset_does():
    dataset = Evaluator().evaluate_dataset(
        predictions=[[[x, offset] for x, _ in TRUTH] for offset in (1, 2)],
        ground_truths=[TRUTH] * 2,
        metrics=["ade", "min_distance_to_actors"],
        actor_trajs=TRUTH,
    )
    assert pooled(sample(1), sample(2)).results == dataset.results


def test_more_clearance_wins():
    assert [row.winner for row in pooled(sample(1)).compare(pooled(sample(2))).comparisons] == [
        "a",
        "b",
    ]


def test_a_metric_passes_if_every_sample_did():
    good, bad = (sample(offset, thresholds={"ade": 5}) for offset in (1, 6))
    assert pooled(good, good).get("ade").passed is True
    assert pooled(good, bad).get("ade").passed is False
    assert pooled(good, sample(1, ground_truth=None)).get("ade").passed is False


def test_gaps_and_errors_keep_their_places():
    result = pooled(
        sample(1, metrics="fde"), sample(2), sample(3, ground_truth=None), metrics=["ade", "x"]
    )
    assert [metric.name for metric in result.results] == ["ade"]
    assert result.sample_values("ade") == pytest.approx([math.nan, 2, math.nan], nan_ok=True)
    assert list(result.sample_errors("ade")) == [2]


def test_another_truth_is_noticed():
    other = sample(1, ground_truth=[[0, 0], [1, 0], [2, 1]])
    assert pooled(sample(1), sample(1)).mismatches(pooled(other, sample(1)))


def test_threads_and_reset():
    accumulator = MetricAccumulator()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(accumulator.update, [sample(1)] * 300))
    assert accumulator.compute().sample_values("ade") == [1] * 300
    assert accumulator.tracked_metrics == ["ade", "min_distance_to_actors"]
    accumulator.reset()
    assert (accumulator.sample_count, accumulator.tracked_metrics) == (0, [])
    with pytest.raises(RuntimeError, match="empty"):
        accumulator.compute()
