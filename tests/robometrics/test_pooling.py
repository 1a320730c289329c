import math

import numpy as np
import pytest

from robometrics.pooling.means import Bootstrap, SampleScores, pool_dataset, pool_metric
from robometrics.results import Samples

RNG = np.random.default_rng(0)
FIRST, SECOND = (SampleScores(name, RNG.normal(size=40)) for name in ("first", "second"))


def intervals(scores, bootstrap, samples=None):
    result = pool_dataset(scores, samples or Samples(40), bootstrap=bootstrap)
    return {
        metric.name: [metric.metadata.get("ci_lower"), metric.metadata.get("ci_upper")]
        for metric in result.results
    }


def test_one_generator_serves_the_metrics_in_turn():
    lone = SampleScores("lone", np.array([1.0] + [math.nan] * 39))
    found = intervals([FIRST, lone, SECOND], Bootstrap(300, alpha=0.1, seed=7))
    assert found["lone"] == [None, None]
    rng = np.random.default_rng(7)
    for scores in (FIRST, SECOND):
        means = scores.values[rng.integers(0, 40, (300, 40))].mean(axis=1)
        assert found[scores.name] == pytest.approx(np.percentile(means, [5, 95]), rel=1e-12)


def test_per_metric_intervals_ignore_the_order():
    bootstrap = Bootstrap(100, per_metric=True)
    assert intervals([FIRST, SECOND], bootstrap) == intervals([SECOND, FIRST], bootstrap)


def test_groups_are_resampled_whole():
    scores = SampleScores("gap", np.repeat([0.0, 1.0], 20))
    samples = Samples.labelled(40, groups=scores.values, group_unit="seed")
    metadata = pool_dataset([scores], samples, bootstrap=Bootstrap(200)).results[0].metadata
    assert [metadata[key] for key in ("ci_lower", "ci_upper", "ci_unit")] == [0, 1, "seed"]
    assert "only 2 seeds" in metadata["ci_warnings"][0]
    one_seed = Samples.labelled(40, groups=[0] * 40)
    assert intervals([scores], Bootstrap(200), one_seed) == {"gap": [None, None]}


@pytest.mark.parametrize(
    ("odd", "higher", "passed"),
    [
        (math.inf, True, True),
        (math.inf, False, False),
        (-math.inf, True, False),
        (math.nan, False, True),
    ],
)
def test_an_infinitely_bad_sample_fails_the_threshold(odd, higher, passed):
    metric = pool_metric(
        SampleScores("m", np.array([1, odd]), traits={"higher_is_better": higher}), 1
    )
    assert (metric.value, metric.passed) == (1, passed)


def test_without_a_finite_value_there_are_no_statistics():
    metric = pool_metric(SampleScores("m", np.array([math.nan, math.inf])))
    assert math.isnan(metric.value)
    assert [metric.metadata[key] for key in ("mean", "std", "min", "max")] == [None] * 4
