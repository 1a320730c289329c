import numpy as np
import pytest

from tests.pavebench.samples import LOT, box, fleet, polygon, prediction, scored


def test_the_interval_of_the_median_is_a_plain_bootstrap_of_cases(tmp_path):
    errors = np.random.default_rng(1).uniform(0, 0.5, 10)
    lines = [
        prediction(f"lot{n}", polygon(box(4, 2, 36 - 32 * error, 18)))
        for n, error in enumerate(errors)
    ]
    summary = scored(tmp_path, lines, fleet(10, gold=polygon(LOT))).summary
    medians = np.median(errors[np.random.default_rng(0).integers(0, 10, (2000, 10))], axis=1)
    estimate = summary.intervals["medianAreaDeltaPct"]
    assert estimate.value == pytest.approx(summary.median_area_delta_pct)
    assert [estimate.low, estimate.high] == pytest.approx(np.quantile(medians, [0.025, 0.975]))
