"""How often the whole gate fails, on seeded policies whose true difference is known."""

import numpy as np
import pytest

from robometrics import compare_paired
from tests.robometrics.examples import result_of

EPISODES = 10
SEED_SPREAD = 0.1


def continuous(rng, groups, shift):
    """Skewed errors, with a training seed's luck shared by all its episodes."""
    luck = np.repeat(rng.normal(0, SEED_SPREAD, groups), EPISODES)
    return 1 + shift + luck + rng.exponential(0.2, groups * EPISODES)


def binary(rng, groups, shift):
    chance = np.repeat(rng.normal(0.3 + shift, SEED_SPREAD, groups), EPISODES)
    return rng.random(groups * EPISODES) < chance


def failure_rate(draw, groups, runs, shift=0.0, metrics=("a",), by=()):
    rng = np.random.default_rng(groups)
    labels = {
        "groups": np.repeat(np.arange(groups), EPISODES),
        "slices": {"task": np.arange(groups * EPISODES) % 2},
        "thresholds": dict.fromkeys(metrics, 100),
    }
    failures = 0
    for _ in range(runs):
        policies = ({name: draw(rng, groups, own) for name in metrics} for own in (0, shift))
        results = (result_of(values, **labels) for values in policies)
        failures += not compare_paired(*results, by=by, worst=0).passed
    return failures / runs


@pytest.mark.parametrize("groups", [3, 5, 30])
@pytest.mark.parametrize("draw", [continuous, binary])
def test_equal_policies_fail_about_one_time_in_twenty(draw, groups):
    assert 0.025 < failure_rate(draw, groups, runs=1000) < 0.068  # 5%, give or take 2.6 errors


@pytest.mark.parametrize("groups", [3, 5, 30])
def test_more_metrics_and_slices_do_not_add_false_alarms(groups):
    assert failure_rate(continuous, groups, runs=400, metrics=("a", "b"), by="task") < 0.07


@pytest.mark.parametrize(("groups", "shift"), [(3, 0.6), (5, 0.35), (30, 0.12)])
def test_a_real_regression_is_caught(groups, shift):
    assert failure_rate(continuous, groups, runs=200, shift=shift) > 0.9
