import numpy as np
import pytest

from robometrics.pooling.intervals import mean_interval, result_intervals
from robometrics.results import Samples
from tests.robometrics.examples import result_of


def test_an_interval_is_centred_on_the_value_when_groups_differ_in_size():
    result = result_of([0.5] * 8 + [4, 5, 6], groups=[0] * 8 + [1, 2, 3])
    interval = result_intervals(result)["ade"]
    assert (interval.low + interval.high) / 2 == pytest.approx(result.get("ade").value)


def test_intervals_cover_the_mean_of_unequal_groups():
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(500):
        groups = np.repeat(np.arange(40), rng.integers(1, 10, 40))
        values = rng.normal(size=40)[groups] + rng.normal(size=len(groups))
        interval = mean_interval(values, Samples.labelled(len(groups), groups=groups), 0.95)
        covered += not interval.excludes_zero
    assert 0.92 < covered / 500 < 0.97


def test_one_group_gives_no_interval():
    assert result_intervals(result_of([0, 1, 1], groups=["a"] * 3))["ade"].low is None
