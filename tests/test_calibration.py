"""The quick part of `scripts/calibrate`."""

from importlib import import_module

import numpy as np
import pytest

from scripts.calibration import PACKAGES
from scripts.calibration.scenario import Bound


@pytest.mark.parametrize("package", PACKAGES)
def test_verdicts_and_intervals_keep_their_bounds(package):
    scenarios = import_module(f"scripts.calibration.{package}").SCENARIOS
    quick = [scenario for scenario in scenarios if scenario.quick_trials]
    missed = [
        (scenario.name, bound, bound.measure(values))
        for scenario in quick
        for bound, values in scenario.run(scenario.quick_trials)
        if not bound.holds(values)
    ]
    assert quick
    assert not missed


@pytest.mark.parametrize(
    ("bound", "holds"),
    [
        (Bound("", at_most=0.09), True),
        (Bound("", at_most=0.07), False),
        (Bound("", at_least=0.12), True),
        (Bound("", at_least=0.14), False),
        (Bound("", at_most=0.07, of="mean"), False),
        (Bound("", at_most=0, of="median"), True),
        (Bound("", at_least=1, of="median"), False),
    ],
)
def test_a_bound_allows_for_chance_and_no_more(bound, holds):
    assert bound.holds(np.repeat([1.0, 0.0], [100, 900])) is holds
