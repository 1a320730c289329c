import numpy as np

from robometrics.pooling.intervals import result_intervals
from tests.robometrics.examples import result_of


def test_an_interval_of_unequal_groups_stays_within_the_metrics_range():
    values = [0.31, 0.42, 0.38, 0.95, 1.1, 0.87, 1.02, 0.22, 0.55, 0.61, 2.4, 1.9]
    interval = result_intervals(result_of(values, groups=list("aaabbbbcddee")))["ade"]
    assert np.allclose([interval.low, interval.high], [0.0957102718, 3.11860468])
    assert result_intervals(result_of([0, 3]))["ade"].low == 0


def test_one_group_gives_no_interval():
    assert result_intervals(result_of([0, 1, 1], groups=["a"] * 3))["ade"].low is None
