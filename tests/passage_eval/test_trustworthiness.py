import math

import numpy as np
import pytest

from passage_eval.trustworthiness import (
    geographic_generalisation,
    odd_boundary_delta,
    oracle_relative_efficiency,
    stability_cv,
)
from tests.passage_eval.golden import cases


@pytest.mark.parametrize(
    ("name", "axis"),
    [
        ("stability", stability_cv),
        ("odd_boundary", odd_boundary_delta),
        ("efficiency", oracle_relative_efficiency),
    ],
)
def test_golden_axes(name, axis):
    case = cases("trustworthiness")[name]
    value, flag = case.pop("value"), case.pop("flag")
    found = axis(**case)
    assert (found.value, found.flag) == (pytest.approx(value, rel=1e-9), flag)


def test_seeds_that_agree_are_stable_and_one_seed_shows_nothing():
    assert (stability_cv([0, 0, 0]).value, stability_cv([0.1] * 3).value) == (0, 0)
    assert math.isnan(stability_cv([0.3]).value)


def test_the_interval_tells_noise_from_a_real_gap():
    values = np.random.default_rng(0).normal(size=400)
    noise, real = (geographic_generalisation(values + gap, values) for gap in (0.01, 1))
    assert (noise.flag, noise.extras["excludes_zero"]) == (True, False)
    assert (real.value, real.extras["excludes_zero"]) == (pytest.approx(1), True)
    width = real.extras["ci_high"] - real.extras["ci_low"]
    assert width == pytest.approx(2 * 1.96 * math.sqrt(2 / 400), rel=0.1)
    assert not geographic_generalisation(values + 1, values, higher_is_better=True).flag


def test_the_boundary_is_the_top_of_the_stratifier():
    values = np.arange(200.0)
    found = odd_boundary_delta(values, values, 0.25, blocks=np.arange(200) % 40)
    assert (found.value, found.flag, found.extras["n_boundary"]) == (75, True, 50)
    assert found.extras["ci_low"] < 75 < found.extras["ci_high"]
    assert not odd_boundary_delta(np.full(70, 0.1), np.arange(70)).flag


def test_a_planner_slower_than_the_oracle_is_flagged():
    assert oracle_relative_efficiency([4], [2]).flag


def test_undefined_values_are_refused():
    with pytest.raises(ValueError, match="holdout must be"):
        geographic_generalisation([math.nan], [1])
