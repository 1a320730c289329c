import itertools

import numpy as np
import pytest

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
def test_the_p_value_equals_swapping_files_and_scoring_again(metric):
    gts, ours = random_set(1, scenes=5)
    theirs = shifted(gts, ours, 0.2)
    for each in (*ours.values(), *theirs.values()):
        each["scores"] = np.round(each["scores"], 1).tolist()

    def score(swaps):
        mixed = {token: (ours, theirs)[swap][token] for token, swap in zip(gts, swaps, strict=True)}
        result = quietly(gts, mixed, metric=metric)
        return result.scores()[result.settings.mean_name]

    scores = np.array([score(swaps) for swaps in itertools.product((0, 1), repeat=5)])
    sizes = np.abs(scores - scores[::-1])
    found = se.compare(*(quietly(gts, each, metric=metric) for each in (ours, theirs))).mean
    assert found.p_value == np.mean(sizes >= sizes[0] - 1e-12)
    assert found.verdict is Verdict.INSUFFICIENT_DATA


def test_a_submission_does_not_differ_from_itself():
    result = quietly(*random_set(0, scenes=12))
    found = se.compare(result, result, resamples=100).mean
    assert (found.difference.low, found.difference.high, found.p_value) == (0, 0, 1)
    assert found.verdict is Verdict.NO_DEMONSTRATED_DIFFERENCE


def test_two_groups_cannot_support_a_verdict():
    gts, preds = random_set(0, scenes=40)
    groups = {token: index % 2 for index, token in enumerate(gts)}
    found = se.compare(quietly(gts, preds), quietly(gts, {}), groups=groups).mean
    assert (found.verdict, found.difference.unit) == (Verdict.INSUFFICIENT_DATA, "group")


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


def test_several_submissions_are_one_holm_family():
    gts, preds = random_set(0, scenes=30)
    results = {str(by): quietly(gts, shifted(gts, preds, by)) for by in (0.02, 0, 0.3, 0.9)}
    found = se.compare_many(results, "0", resamples=300)
    alone = [se.compare(results["0"], results[name], resamples=300).mean for name in found]
    assert list(found) == ["0.02", "0.3", "0.9"]
    assert [each.p_adjusted for each in found.values()] == holm([a.p_value for a in alone]).tolist()
    with pytest.raises(se.InputError, match="the baseline 'x' is not one of"):
        se.compare_many(results, "x")
