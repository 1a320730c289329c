"""The rules that hold for every test, and each method against a slow oracle."""

import math
from itertools import combinations

import msgspec
import numpy as np
import pytest
from scipy import optimize, stats

from evalcore.schemas import Outcome, Verdict
from evalcore.stats import (
    Contrast,
    Mean,
    Quantile,
    Stratified,
    Units,
    estimate,
    jackknife,
    judge,
    mean_statistic,
    paired_bootstrap,
    plan_trials,
    quantile_statistic,
    rank_systems,
)
from evalcore.stats.ranking import letters

seeds = pytest.mark.parametrize("seed", range(25))


def cases(count):
    return Units.each_case("case", count)


def one(before, after, units=None, *, strict=False, sample=None, **options):
    both = (Mean(side, units or cases(len(side)), **(sample or {})) for side in (before, after))
    options = {"higher_is_better": False} | options
    return judge([Contrast("m", *both, **options)], strict=strict)[0]


def ends(found):
    return found.value, found.low, found.high


def random_contrast(rng, order=slice(None)):
    count = 24
    groups = rng.integers(0, rng.choice([3, 8]), count) if rng.random() < 0.6 else np.arange(count)
    units = Units.from_labels("group", groups[order])
    design = rng.choice(["paired", "unpaired", *["sequential"] * (units.count == count)])
    options = {"range": (0, 1), "is_rate": rng.random() < 0.5, "weigh_groups": rng.random() < 0.3}
    sides = (rng.random(count) ** rng.choice([0.1, 1, 4]) for _ in range(2))
    both = [Mean((x.round() if options["is_rate"] else x)[order], units, **options) for x in sides]
    return Contrast(
        "m",
        *both,
        higher_is_better=rng.random() < 0.5,
        tolerance=rng.choice([0, 0.05, 0.3]),
        design=design,
    )


@seeds
def test_interval_p_value_and_outcome_agree(seed):
    rng = np.random.default_rng(seed)
    for check in judge([random_contrast(rng) for _ in range(8)], confidence=0.9):
        (value, low, high), tolerance = ends(check.worsening), check.tolerance
        assert -1 <= low <= value <= high <= 1
        assert low < high
        assert abs(value) == pytest.approx(abs(check.candidate - check.baseline))
        assert (check.outcome is Outcome.WORSE) == (low > tolerance) == bool(check.failures)
        assert (check.outcome is Outcome.BETTER) == (high < -tolerance)
        assert (check.outcome is Outcome.UNDECIDED) == (low <= tolerance < high)
        assert (check.outcome in (Outcome.BETTER, Outcome.WORSE)) == (check.p_value <= 0.1)


@seeds
def test_the_order_of_the_rows_changes_nothing(seed):
    first, second = (
        random_contrast(np.random.default_rng(seed), order)
        for order in (slice(None), np.random.default_rng(1).permutation(24))
    )
    assert ends(estimate(first.baseline)) == pytest.approx(ends(estimate(second.baseline)))
    assert ends(judge([first])[0].worsening) == pytest.approx(ends(judge([second])[0].worsening))


@seeds
def test_an_interval_has_width_and_stays_in_range(seed):
    value, low, high = ends(estimate(random_contrast(np.random.default_rng(seed)).baseline))
    assert 0 <= low <= value <= high <= 1
    assert low < high


def test_an_interval_that_excludes_zero_is_not_enough_without_the_correction():
    steps = [0.12, 0.05, 0.2, -0.03, 0.09, 0.15, -0.11, 0.02, 0.3, 0.18, -0.06, 0.07]
    noise = np.resize([0.1, -0.1], 12)
    family = [
        Contrast("m", Mean(np.zeros(12), cases(12)), Mean(x, cases(12)), higher_is_better=False)
        for x in (steps, noise, noise)
    ]
    assert judge(family[:1])[0].outcome is Outcome.WORSE
    assert judge(family)[0].outcome is Outcome.UNDECIDED


@pytest.mark.parametrize(
    ("count", "step", "tolerance", "outcome"),
    [
        (2, 0.0, 0.0, "within_tolerance"),
        (4, 0.1, 0.0, "undecided"),
        (5, 0.1, 0.0, "worse"),
        (5, -0.1, 0.0, "better"),
        (5, 0.1, 0.1, "within_tolerance"),
        (5, 1e-16, 0.0, "within_tolerance"),
    ],
)
def test_no_spread(count, step, tolerance, outcome):
    before = np.linspace(0.2, 0.7, count)
    check = one(before, before + step, tolerance=tolerance)
    assert (check.outcome, check.p_value, check.worsening.low) == (outcome, None, None)
    assert "does not vary" in check.worsening.warnings[0]
    assert check.more_units == (1 if outcome == "undecided" else None)


def test_one_unit_is_undecided_and_fails_only_a_strict_gate():
    arguments = np.zeros(9), np.arange(9.0), Units.from_labels("drive", ["a"] * 9)
    check = one(*arguments, tolerance=0)
    assert (check.outcome, check.worsening.low, check.failures) == ("undecided", None, ())
    assert check.as_paired().verdict is Verdict.INSUFFICIENT_DATA
    assert "more drives than 1" in check.as_paired().sentence()
    assert one(*arguments, tolerance=0, strict=True).failures
    assert not one(*arguments, strict=True).failures


def test_a_strict_pass_warns_of_rare_events_unless_it_is_a_rate():
    same = [0, 1] * 200
    assert "3 in 400" in one(same, same, tolerance=0.1, strict=True).worsening.warnings[-1]
    rate = one(same, same, tolerance=0.1, strict=True, sample={"is_rate": True})
    assert (rate.outcome, rate.worsening.warnings) == ("within_tolerance", ())


def test_more_units_is_what_the_same_data_would_need():
    before, after = [1] * 8 + [0] * 2, [1] * 5 + [0] * 4 + [1]
    options = {"sample": {"is_rate": True}, "higher_is_better": True}
    times = math.ceil(one(before, after, **options).more_units / 10) + 1
    assert one(before * times, after * times, **options).outcome is Outcome.WORSE
    assert one(before * (times - 1), after * (times - 1), **options).outcome is Outcome.UNDECIDED
    assert one(before, before, **options).more_units is None


def test_more_blocks_cannot_make_up_for_few_seeds():
    noise = np.random.default_rng(0).normal(size=(2, 2, 50))
    check = one(noise[0] + [[0], [3]], noise[1] + [[1], [4]], cases(50))
    assert (check.outcome, check.more_units) == ("undecided", None)


def test_a_check_reads_as_candidate_minus_baseline():
    before, after = [0.9, 0.8, 0.95, 0.85], [0.5, 0.5, 0.6, 0.4]
    paired = one(before, after, higher_is_better=True).as_paired("IoU")
    test = stats.ttest_rel(after, before)
    assert ends(paired.difference) == pytest.approx((-0.375, *test.confidence_interval()))
    assert (paired.metric, paired.verdict) == ("IoU", Verdict.WORSE)
    assert paired.p_value == paired.p_adjusted == pytest.approx(test.pvalue)
    within = one(before, after, higher_is_better=True, tolerance=0.9).as_paired()
    assert within.verdict is Verdict.NO_DEMONSTRATED_DIFFERENCE


@seeds
def test_each_systems_own_cases_and_seeds_against_leaving_units_out(seed):
    rng = np.random.default_rng(seed)
    groups, values = np.repeat(range(6), 8), rng.normal(size=(2, 3, 48))
    values[1] += 3 * rng.normal(size=6)[groups]
    values[rng.random(values.shape) < 0.1] = np.nan
    units = Units.from_labels("block", groups)
    both = [Mean(side, units, where=~np.isnan(side)) for side in values]

    def difference(kept):
        return np.diff(np.nanmean(values[..., kept], axis=2).mean(axis=1)).item()

    whole = difference(groups >= 0)
    sizes = np.array([(~np.isnan(values[..., groups == k])).sum(2).mean(1).max() for k in range(6)])
    variance = 5 / 6 * sum((difference(groups != k) - whole) ** 2 for k in range(6))
    parts = [(variance, min(5, sizes.sum() ** 2 / (sizes**2).sum()))]
    parts += [(side.var(ddof=1) / 3, 2) for side in np.nanmean(values, axis=2)]
    total = sum(v for v, _ in parts)
    df = total**2 / sum(v**2 / df for v, df in parts)
    [check] = judge([Contrast("m", *both, higher_is_better=False)])
    expected = whole, *stats.t.interval(0.95, df, whole, math.sqrt(total))
    assert ends(check.worsening) == pytest.approx(expected)
    per_seed = [Mean(row[~np.isnan(row)], units.take(~np.isnan(row))) for row in values[1]]
    assert ends(estimate(both[1])) == pytest.approx(
        np.mean([ends(estimate(s)) for s in per_seed], 0)
    )


def test_a_value_that_rests_on_one_unit_has_no_interval():
    units = Units.from_labels("block", [0, 0, 1, 1])
    found = estimate(Mean([1, 2, np.nan, np.nan], units, where=[True, True, False, False]))
    assert ends(found) == (1.5, None, None)
    [pooled] = jackknife(lambda f: mean_statistic([1, 2, 0, 0], f, where=f.index == 0), units)
    assert estimate(pooled).warnings == found.warnings
    assert ends(estimate(Mean([], cases(0)))) == (None, None, None)


def test_weighing_groups_tests_the_groups_means():
    rng = np.random.default_rng(0)
    units = Units.from_labels("site", np.repeat(range(5), [1, 30, 2, 7, 4]))
    before, after = rng.normal(size=(2, 44))
    weighed = one(before, after, units, sample={"weigh_groups": True})
    plain = one(units.means(before), units.means(after))
    assert weighed.baseline == pytest.approx(plain.baseline)
    assert ends(weighed.worsening) == pytest.approx(ends(plain.worsening))


def test_a_weighed_rate_keeps_the_floor_of_its_effective_cases():
    units = Units.from_labels("site", np.repeat(range(2), [2, 6]))  # worth 2² / (1/2 + 1/6) = 6
    options = {"is_rate": True, "weigh_groups": True}
    weighed = one([1] * 8, [1] * 8, units, sample=options)
    assert ends(weighed.worsening) == pytest.approx(
        ends(one([1] * 6, [1] * 6, sample=options).worsening)
    )


@pytest.mark.parametrize("count", [12, 1000])
def test_a_pooled_mean_agrees_with_a_mean(count):
    before, after = np.random.default_rng(0).normal(size=(2, count))
    shapes = []

    def statistic_over(folds):
        shapes.append(folds.sizes)
        means = [mean_statistic(side, folds) for side in (before, after)]
        return lambda weights: np.stack([each(weights) for each in means], axis=1)

    both = jackknife(statistic_over, cases(count))
    [check] = judge([Contrast("m", *both, higher_is_better=False)])
    close = 1e-9 if count < 200 else 0.01
    assert ends(check.worsening) == pytest.approx(ends(one(before, after).worsening), abs=close)
    assert ends(estimate(both[0])) == pytest.approx(
        ends(estimate(Mean(before, cases(count)))), abs=close
    )
    assert (len(shapes[0]), np.ptp(shapes[0])) == (min(count, 200), 0)
    assert check.worsening.n_units == count


def test_quantiles_take_their_variance_from_the_bootstrap():
    before, after = np.random.default_rng(0).normal(size=(2, 30))
    both = [Quantile(side, cases(30), 0.5) for side in (before, after)]
    drawn = paired_bootstrap(
        *(quantile_statistic(x, cases(30), 0.5) for x in (before, after)), cases(30)
    )
    error = (drawn.high - drawn.low) / (2 * stats.norm.ppf(0.975)) * math.sqrt(30 / 29)
    for width, scale in (None, 1), (2 * (drawn.high - drawn.low), 2):
        [check] = judge([Contrast("m", *both, higher_is_better=False, bootstrap_width=width)])
        expected = drawn.value, *stats.t.interval(0.95, 29, drawn.value, scale * error)
        assert ends(check.worsening) == pytest.approx(expected)


def test_equal_seeds_give_what_one_of_them_gives():
    sides = np.random.default_rng(0).normal(size=(2, 30))
    once, twice = ([Quantile([x] * n, cases(30), 0.5) for x in sides] for n in (1, 2))
    first, second = (judge([Contrast("m", *x, higher_is_better=False)])[0] for x in (once, twice))
    assert ends(first.worsening) == pytest.approx(ends(second.worsening))


def test_two_seeds_average_their_intervals():
    rows = np.random.default_rng(0).normal(size=(2, 30))
    each = [ends(estimate(Mean(row, cases(30)))) for row in rows]
    assert ends(estimate(Mean(rows, cases(30)))) == pytest.approx(np.mean(each, axis=0))


def test_an_unchanged_quantile_has_no_spread():
    same = Quantile(range(30), cases(30), 0.5)
    [check] = judge([Contrast("m", same, same, higher_is_better=False)])
    assert (check.outcome, check.worsening.method) == ("within_tolerance", "no_spread")


def test_a_quantile_warns_when_its_interval_reaches_the_last_value():
    assert "too few cases" in estimate(Quantile(range(10), cases(10), 0.9)).warnings[0]
    assert not estimate(Quantile(range(100), cases(100), 0.9)).warnings


@seeds
def test_unpaired_rates_against_a_maximised_likelihood(seed):
    rng = np.random.default_rng(seed)
    n1, n2 = rng.integers(2, 400, 2)
    k1, k2 = (rng.choice([0, 1, rng.integers(n), n]) for n in (n1, n2))
    sides = np.arange(n1) < k1, np.arange(n2) < k2
    check = one(*sides, sample={"is_rate": True}, higher_is_better=True, design="unpaired")
    for x in {check.worsening.low, check.worsening.high} - {-1, 1}:

        def cost(r, x=x):
            return -stats.binom.logpmf(k1, n1, r) - stats.binom.logpmf(k2, n2, r - x)

        bounds = max(0, x), min(1, 1 + x)
        r = optimize.minimize_scalar(cost, bounds=bounds, options={"xatol": 1e-12}).x
        variance = (r * (1 - r) / n1 + (r - x) * (1 - r + x) / n2) * (n1 + n2) / (n1 + n2 - 1)
        assert abs(k1 / n1 - k2 / n2 - x) / math.sqrt(variance) == pytest.approx(1.96, abs=1e-3)


def test_a_sequential_test_works_in_the_metrics_own_units():
    before, after = np.random.default_rng(0).random((2, 40))
    plain = one(before, after, sample={"range": (0, 1)}, design="sequential")
    scaled = one(100 * before - 5, 100 * after - 5, sample={"range": (-5, 95)}, design="sequential")
    assert ends(scaled.worsening) == pytest.approx(100 * np.array(ends(plain.worsening)))


def test_equal_pairs_do_not_stop_a_sequential_test_early():
    same = [0.5, 1.0] * 5
    check = one(same, same, sample={"range": (0, 1)}, design="sequential", tolerance=0.05)
    assert check.outcome is Outcome.UNDECIDED


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: one([1, 2], [1, 2], design="sequential"), "two limits"),
        (lambda: one([1, 2], [1, 2], design="sequential", sample={"range": (0, 1)}), "two limits"),
        (lambda: one([1, 2], [1, 2, 3]), "same cases"),
        (lambda: one([1, 2], [1, 2], tolerance=-1), "0 or more"),
        (lambda: one([1, 2], [1, np.inf]), "finite"),
        (lambda: one([1, 2], [1, 2], sample={"is_rate": True}), "from 0 to 1"),
    ],
)
def test_refusals(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@seeds
def test_systems_share_a_letter_exactly_when_they_are_not_told_apart(seed):
    rng = np.random.default_rng(seed)
    told_apart = {pair for pair in combinations(range(7), 2) if rng.random() < 0.4}
    found = list(map(set, letters(7, told_apart)))
    assert {(a, b) for a, b in combinations(range(7), 2) if not found[a] & found[b]} == told_apart


@pytest.mark.parametrize(
    ("higher_is_better", "expected"), [(True, ["b", "a", "b"]), (False, ["a", "b", "a"])]
)
def test_letters_start_at_the_best_system(higher_is_better, expected):
    values = np.random.default_rng(0).normal([[0], [5], [0]], size=(3, 30))
    samples = {name: Mean(row, cases(30)) for name, row in zip("xyz", values, strict=True)}
    ranking = rank_systems("m", samples, higher_is_better=higher_is_better)
    assert [ranking.letters[name] for name in "xyz"] == expected
    assert ranking.estimates["y"] == estimate(samples["y"])
    assert not ranking.is_fraction


@pytest.mark.parametrize("confidence", [0.95, 0.6])
def test_a_plan_has_the_power_of_the_gate(confidence):
    trials, power = plan_trials(0.95, 0.55, confidence=confidence)
    lost, won, found = 0.95 * 0.6, 0.05 * 0.4, 0.0
    for losses, wins in ((a, b) for a in range(trials + 1) for b in range(trials + 1 - a)):
        counts = [losses, wins, trials - losses - wins]
        sides = np.repeat([[0, 1, 0], [1, 0, 0]], counts, axis=1)
        both = (Mean(side, cases(trials), is_rate=True) for side in sides)
        [check] = judge([Contrast("m", *both, higher_is_better=False)], confidence=confidence)
        if check.outcome is Outcome.WORSE:
            found += stats.multinomial.pmf(counts, trials, [lost, won, 1 - lost - won])
    assert found == pytest.approx(power)
    assert plan_trials(1, 1) == (4, 1)


@pytest.mark.parametrize(("rate", "drop"), [(0.5, 0), (0.5, 0.6), (90, 10), (0.5, 1e-5)])
def test_a_plan_refuses_what_it_cannot_answer(rate, drop):
    with pytest.raises(ValueError, match="drop"):
        plan_trials(rate, drop)


def test_a_check_is_plain_json():
    check = judge([random_contrast(np.random.default_rng(0))])[0]
    assert msgspec.json.decode(msgspec.json.encode(check), type=type(check)) == check


def stratified(runs):
    labels = np.repeat(np.arange(len(runs)), [len(each) for each in runs])
    return Stratified(np.concatenate(runs), Units.from_labels("sequence", labels))


@seeds
def test_fixed_strata_add_the_variances_of_their_means(seed):
    rng = np.random.default_rng(seed)
    sides = [[rng.normal(9 * n, n, rng.integers(2, 7)) for n in (1, 2, 3)] for _ in range(2)]

    def interval(centre, runs):
        terms = np.array([stats.sem(each) ** 2 / 9 for each in runs])
        df = terms.sum() ** 2 / (terms**2 / [len(each) - 1 for each in runs]).sum()
        return pytest.approx(stats.t.interval(0.95, df, centre, math.sqrt(terms.sum())))

    before, after = (np.mean([each.mean() for each in side]) for side in sides)
    alone = estimate(stratified(sides[0]))
    contrast = Contrast("m", *map(stratified, sides), higher_is_better=False, design="unpaired")
    worsening = judge([contrast])[0].worsening
    assert (alone.low, alone.high) == interval(before, sides[0])
    assert (worsening.low, worsening.high) == interval(after - before, sides[0] + sides[1])


def test_fixed_strata_need_two_varying_runs_each_and_no_pairing():
    lonely, constant = stratified([[1, 2], [3]]), stratified([[1, 1], [3, 3]])
    assert estimate(lonely).warnings == ("no interval: it takes at least 2 runs per sequence",)
    assert estimate(constant).warnings == ("no interval: the value does not vary between runs",)
    for other, design in (constant, "paired"), (stratified([[1, 2]]), "unpaired"):
        with pytest.raises(ValueError, match="unpaired, on the same strata"):
            Contrast("m", constant, other, higher_is_better=False, design=design)
