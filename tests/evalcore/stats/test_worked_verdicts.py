"""Intervals, verdicts, letters and plans against values that were worked out independently."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from evalcore.stats import Contrast, Mean, Quantile, Units, estimate, judge, plan_trials
from evalcore.stats.ranking import letters

WORKED = json.loads(Path(__file__).with_name("worked_verdicts.json").read_text(encoding="utf-8"))


def each(name):
    section = WORKED[name]
    return pytest.mark.parametrize(
        "case", section if isinstance(section, list) else section["cases"]
    )


def units(groups, count=0):
    return Units.from_labels("group", groups) if groups else Units.each_case("case", count)


def units_of_sizes(sizes):
    groups = np.repeat(range(len(sizes)), sizes).tolist()
    return units(groups if len(sizes) > 1 else None, len(groups))


def ones_first(ones, trials):
    return [1] * ones + [0] * (trials - ones)


def paired_rates(lost, won, pairs, **options):
    groups = list(zip(lost, won, pairs, strict=True))
    before = np.concatenate([ones_first(lost, n) for lost, _, n in groups])
    after = np.concatenate([ones_first(won, n)[::-1] for _, won, n in groups])
    both = (Mean(values, units_of_sizes(pairs), is_rate=True) for values in (before, after))
    return Contrast("success", *both, higher_is_better=True, **options)


def assert_estimate(found, case, value="value"):
    expected = case.get(value, found.value), case["low"], case["high"]
    assert (found.value, found.low, found.high) == pytest.approx(expected, abs=1e-6)


def assert_check(check, case):
    assert_estimate(check.worsening, case, "worsening")
    assert check.p_value == pytest.approx(case["p_value"], abs=1e-6)
    assert check.outcome == case["outcome"]
    assert check.more_units == case.get("more_units", check.more_units)


@each("jackknife")
def test_jackknife(case):
    groups = units(case["groups"])
    spread = Mean(case["values"], groups)._jackknife(groups).spread()
    assert spread == pytest.approx((case["variance"], case["df"]))


@each("mean")
def test_mean(case):
    lowest, highest = case["range"]
    limits = -math.inf if lowest is None else lowest, math.inf if highest is None else highest
    sample = Mean(case["values"], units(case["groups"], len(case["values"])), range=limits)
    assert_estimate(estimate(sample), case)


@each("rate")
def test_rate(case):
    values = np.concatenate(list(map(ones_first, case["successes"], case["trials"])))
    assert_estimate(estimate(Mean(values, units_of_sizes(case["trials"]), is_rate=True)), case)


@each("quantile")
def test_quantile(case):
    values, groups = WORKED["quantile"]["values"], WORKED["quantile"]["groups"]
    own = units(groups if case["grouped"] else None, len(values))
    assert_estimate(estimate(Quantile(values, own, case["q"])), case)


@each("paired_values")
@pytest.mark.parametrize("higher_is_better", [False, True])
def test_paired_values(case, higher_is_better):
    steps = np.array(case["worsenings"]) * (-1 if higher_is_better else 1)
    own, before = units(case["groups"], len(steps)), np.linspace(1, 2, len(steps))
    both = Mean(before, own), Mean(before + steps, own)
    contrast = Contrast("m", *both, higher_is_better=higher_is_better, tolerance=case["tolerance"])
    assert_check(*judge([contrast]), case)


@each("paired_rates")
def test_paired_rates(case):
    contrast = paired_rates(case["lost"], case["won"], case["pairs"], tolerance=case["tolerance"])
    assert_check(*judge([contrast]), case)


@each("unpaired_rates")
@pytest.mark.parametrize("higher_is_better", [False, True])
def test_unpaired_rates(case, higher_is_better):
    both = (
        Mean(np.equal(ones_first(*counts), higher_is_better), units(None, counts[1]), is_rate=True)
        for counts in (case["baseline"], case["candidate"])
    )
    options = {"tolerance": case["tolerance"], "design": "unpaired"}
    assert_check(*judge([Contrast("m", *both, higher_is_better=higher_is_better, **options)]), case)


@each("unpaired_values")
def test_unpaired_values(case):
    both = (Mean(side, units(None, len(side))) for side in (case["baseline"], case["candidate"]))
    assert_check(*judge([Contrast("m", *both, higher_is_better=False, design="unpaired")]), case)


@each("sequential")
def test_sequential(case):
    counts = [case["lost"]], [case["won"]], [case["pairs"]]
    contrast = paired_rates(*counts, tolerance=case["tolerance"], design="sequential")
    assert_check(*judge([contrast]), case)


@each("seed_aware")
def test_seed_aware(case):
    both = (Mean(seeds, units(None, 5)) for seeds in (case["baseline"], case["candidate"]))
    assert_check(*judge([Contrast("m", *both, higher_is_better=False)]), case)


def test_family():
    cases = WORKED["family"]["checks"]
    family = [paired_rates([c["lost"]], [c["won"]], [c["pairs"]]) for c in cases]
    for check, case in zip(judge(family), cases, strict=True):
        assert_check(check, case)
        assert check.p_raw == pytest.approx(case["p_raw"])
        assert check.worsening.confidence == pytest.approx(case["confidence"])


@each("letters")
def test_letters(case):
    assert letters(case["systems"], set(map(tuple, case["told_apart"]))) == case["letters"]


@each("plan")
def test_plan(case):
    assert plan_trials(case["rate"], case["drop"]) == pytest.approx((case["trials"], case["power"]))
