import numpy as np
import pytest
from scipy import stats

import sospa_eval as se
from evalcore.schemas import Verdict
from evalcore.stats import holm
from tests.sospa_eval.helpers import changed, quietly, random_set


def shifted(gts, preds, offset):
    return changed(gts, preds, lambda line: line + offset)[1]


@pytest.mark.parametrize("metric", ["sospa", "chamfer"])
def test_a_real_difference_is_found_in_either_direction(metric):
    gts, preds = random_set(0, scenes=40)
    good = quietly(gts, preds, metric=metric, bands=[(0, 4)])
    backwards = dict(reversed(gts.items()))
    bad = quietly(backwards, shifted(gts, preds, 0.6), metric=metric, bands=[(0, 4)])
    comparison = se.compare(good, bad, resamples=300)
    key = good.settings.mean_name
    assert comparison.mean.verdict is Verdict.WORSE
    assert comparison.mean.difference.value == pytest.approx(bad.scores()[key] - good.scores()[key])
    assert se.compare(bad, good, resamples=300).mean.verdict is Verdict.BETTER

    details = comparison.details
    assert [each.metric for each in details] == [*good.settings.class_ids, f"{key} 0-4 m"]
    assert details[-1].candidate == pytest.approx(bad.band_scores()["0-4 m"][key])
    assert [each.p_adjusted for each in details] == holm([d.p_value for d in details]).tolist()


@pytest.mark.parametrize("metric", ["sospa", "chamfer"])
def test_the_p_value_equals_leaving_each_drive_out_and_scoring_again(metric):
    gts, ours = random_set(1, scenes=10)
    theirs = shifted(gts, ours, 0.2)
    groups = dict(zip(gts, "aaaabbcdee", strict=True))

    def difference(left_out):
        rest = {token: gts[token] for token in gts if groups[token] != left_out}
        first, second = (quietly(rest, each, metric=metric) for each in (ours, theirs))
        return second.scores()[first.settings.mean_name] - first.scores()[first.settings.mean_name]

    error = np.sqrt(4 / 5 * sum((difference(each) - difference(None)) ** 2 for each in "abcde"))
    df = 10**2 / (16 + 4 + 1 + 1 + 4)
    pair = (quietly(gts, each, metric=metric) for each in (ours, theirs))
    found = se.compare(*pair, groups=groups).mean
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(difference(None)) / error, df))
    assert found.difference.high == pytest.approx(difference(None) + error * stats.t.ppf(0.975, df))


def test_a_submission_does_not_differ_from_itself_and_passes_a_strict_gate():
    result = quietly(*random_set(0, scenes=12))
    found = se.compare(result, result, tolerances={"mAP": 0}, strict=True)
    assert (found.mean.difference.value, found.mean.difference.low) == (0, None)
    assert found.mean.verdict is Verdict.NO_DEMONSTRATED_DIFFERENCE
    assert (found.passed, found.checks[0].outcome) == (True, "within_tolerance")


def test_one_group_cannot_support_a_verdict():
    gts, preds = random_set(0, scenes=40)
    found = se.compare(quietly(gts, preds), quietly(gts, {}), groups=dict.fromkeys(gts, 0)).mean
    assert (found.verdict, found.difference.unit) == (Verdict.INSUFFICIENT_DATA, "group")


def test_gated_checks_and_their_slices_are_one_family():
    gts, preds = random_set(0, scenes=40)
    pair = quietly(gts, preds), quietly(gts, shifted(gts, preds, 0.3))
    by = {token: "ab"[n % 2] for n, token in enumerate(gts)}
    checks = se.compare(*pair, tolerances={"divider": 0.01}, by=by).checks
    families = [
        ["divider", "divider [a]", "divider [b]"],
        ["mAP"],
        ["ped_crossing", "boundary", "mAP [a]", "mAP [b]"],
    ]
    for names in families:
        members = [each for each in checks if each.name in names]
        assert [(each.name, each.gated) for each in members] == [(n, "div" in n) for n in names]
        assert [each.p_value for each in members] == holm([n.p_raw for n in members]).tolist()


def test_a_tolerance_and_strictness_decide_the_gate():
    gts, preds = random_set(0, scenes=40)
    pair = quietly(gts, preds), quietly(gts, shifted(gts, preds, 0.6))
    worsening = se.compare(*pair).checks[0].worsening

    def passed(tolerance):
        gates = (se.compare(*pair, tolerances={"mAP": tolerance}, strict=n) for n in (False, True))
        return [each.passed for each in gates]

    assert passed(worsening.low - 1e-3) == [False, False]
    assert passed(worsening.value) == [True, False]
    assert passed(worsening.high + 1e-3) == [True, True]


@pytest.mark.parametrize(
    ("seed", "settings", "named"),
    [
        (1, {}, "truth fingerprint"),
        (0, {"metric": "frechet"}, "metric"),
        (0, {"protocol": "maptr"}, "protocol"),
        (0, {"invariant": True}, "mode"),
        (0, {"thresholds": [1.0]}, "thresholds"),
        (0, {"dimensions": 2}, "scored_dimensions"),
        (0, {"bands": [(0, 9)]}, "bands"),
    ],
)
def test_unlike_results_are_refused_by_name(seed, settings, named):
    baseline = quietly(*random_set(0, dimensions=3))
    with pytest.raises(se.InputError, match=named):
        se.compare(baseline, quietly(*random_set(seed, dimensions=3), **settings))


def test_how_a_file_was_written_does_not_bar_a_comparison():
    gts, preds = random_set(0)
    turned = quietly(gts, changed(gts, preds, lambda line: line[:, ::-1])[1], pred_axes="yx")
    assert se.compare(quietly(gts, preds), turned).mean.difference.value == 0


def test_kept_drives_bar_a_comparison_only_if_they_group_the_scenes_differently():
    gts, preds = random_set(0)

    def grouped(groups):
        accumulator = se.Accumulator(se.Settings())
        accumulator.add(gts, preds)
        return accumulator.compute(groups=groups)

    pairs = dict(zip(gts, "aabb", strict=True))
    for same in (None, dict(reversed(pairs.items()))):
        assert se.compare(grouped(pairs), grouped(same)).mean.difference.n_units == 2
    with pytest.raises(se.InputError, match="their drives differ"):
        se.compare(grouped(pairs), grouped(dict(zip(gts, "abab", strict=True))))


def test_several_submissions_are_one_holm_family():
    gts, preds = random_set(0, scenes=30)
    results = {str(by): quietly(gts, shifted(gts, preds, by)) for by in (0.02, 0, 0.3, 0.9)}
    found = se.compare_many(results, "0", resamples=300)
    alone = [se.compare(results["0"], results[name], resamples=300).mean for name in found]
    assert list(found) == ["0.02", "0.3", "0.9"]
    assert [each.p_adjusted for each in found.values()] == holm([a.p_value for a in alone]).tolist()
    with pytest.raises(se.InputError, match="the baseline 'x' is not one of"):
        se.compare_many(results, "x")
