"""Awkward but ordinary input: the clean result, a warning, or an error naming the cause."""

import numpy as np
import pytest

import sospa_eval as se
from tests.sospa_eval.helpers import (
    LINE,
    ONE_CLASS,
    assert_close,
    changed,
    quietly,
    random_set,
    scene,
)

TRUTH = {"a": {0: [LINE]}}


def warned(result, text):
    return any(text in warning for warning in result.warnings)


def test_clean_input_warns_of_nothing():
    assert se.evaluate(*random_set(0)).warnings == ()


def test_missing_scenes_score_as_empty_and_extra_ones_are_counted():
    gts, preds = TRUTH | {"b": {0: [LINE]}}, {"a": scene(LINE), "y": scene(), "z": scene(LINE)}
    with pytest.warns(se.InputWarning) as caught:
        result = se.evaluate(gts, preds, se.Settings(categories=ONE_CLASS))
    counts = result.counts
    assert (counts.matched_tokens, counts.missing_tokens, counts.extra_tokens) == (1, 1, 2)
    assert result.scores()["mAP"] == 0.5
    assert tuple(str(each.message) for each in caught) == result.warnings


def test_another_split_is_the_first_warning():
    assert quietly(TRUTH, {"z": scene(LINE)}).warnings[0].startswith("NO TOKEN IN COMMON")


@pytest.mark.parametrize("metric", ["sospa", "chamfer"])
def test_reordered_records_give_the_same_numbers_and_fingerprint(metric):
    gts, preds = random_set(0, scenes=9)
    shuffled = {token: dict(reversed(gts[token].items())) for token in reversed(gts)}
    before, after = (quietly(truth, preds, metric=metric) for truth in (gts, shuffled))
    assert (after.scores(), after.truth_fingerprint) == (before.scores(), before.truth_fingerprint)


@pytest.mark.parametrize(
    "other", [{"a": {0: [np.add(LINE, 1e-9)]}}, {"a": {1: [LINE]}}, {"b": {0: [LINE]}}]
)
def test_other_truth_has_another_fingerprint(other):
    assert quietly(other, {}).truth_fingerprint != quietly(TRUTH, {}).truth_fingerprint


@pytest.mark.parametrize(
    "change",
    [
        lambda line: np.repeat(line, 2, axis=0),
        lambda line: np.insert(line, 1, (line[0] + line[1]) / 2, axis=0),
    ],
    ids=["repeated", "subdivided"],
)
@pytest.mark.parametrize("invariant", [False, True])
def test_more_vertices_on_the_same_shape_change_nothing(change, invariant):
    data = random_set(1)
    before, after = (
        quietly(*each, metric="sospa", invariant=invariant)
        for each in (data, changed(*data, change))
    )
    assert_close(after.scores(), before.scores())


def test_heights_on_one_side_only():
    gts, preds = {"a": {0: [[[0, 0, 9], [10, 0, 9]]]}}, {"a": scene(LINE)}
    result = quietly(gts, preds, categories=ONE_CLASS)
    assert (result.scores()["mAP"], result.dimensions) == (1, 2)
    assert warned(result, "z is in the truth but not in the predictions")
    assert quietly(gts, preds, categories=ONE_CLASS, dimensions=2).warnings == ()
    with pytest.raises(se.InputError, match=r"token 'a', line 0: .*3-D was asked for"):
        quietly(gts, preds, dimensions=3)


@pytest.mark.parametrize(("dimensions", "ap"), [(None, 0), (3, 0), (2, 1)])
def test_heights_count_unless_turned_off(dimensions, ap):
    gts, preds = {"a": {0: [[[0, 0, 9], [10, 0, 9]]]}}, {"a": scene([[0, 0, 0], [10, 0, 0]])}
    assert quietly(gts, preds, categories=ONE_CLASS, dimensions=dimensions).scores()["mAP"] == ap


def test_heights_on_some_lines_of_one_file_are_refused():
    with pytest.raises(se.InputError, match=r"line 0: .* no z, unlike .*line 1; pass --dimensions"):
        quietly(TRUTH, {"a": scene(LINE, [[0, 0, 0], [1, 0, 0]])})


@pytest.mark.parametrize(
    ("write", "declared", "hint"),
    [
        (lambda line: line[:, ::-1], {"axes": "yx"}, "-axes yx"),
        (lambda line: line[:, ::-1] * (-1, 1), {"axes": "y,-x"}, "-axes yx"),
        (lambda line: line / (60, 30) + 0.5, {"normalized": True}, "-normalized"),
        (
            lambda line: (line / (60, 30) + 0.5)[:, ::-1],
            {"normalized": True, "axes": "yx"},
            "-normalized",
        ),
    ],
)
@pytest.mark.parametrize("side", ["gt", "pred"])
def test_other_conventions_warn_until_declared(write, declared, hint, side):
    gts, preds = changed(*random_set(0), lambda line: line + np.array([18, 0]))
    rewritten = changed(gts, preds, write)
    data = (rewritten[0], preds) if side == "gt" else (gts, rewritten[1])
    assert warned(quietly(*data), f"--{side}{hint}")
    result = quietly(*data, metric="sospa", **{f"{side}_{k}": v for k, v in declared.items()})
    assert result.warnings == ()
    assert_close(result.scores(), quietly(gts, preds, metric="sospa").scores())


def test_a_region_smaller_than_the_data_crops_nothing():
    far = [[40, 0], [50, 0]]
    result = quietly({"a": {0: [far]}}, {"a": scene(far)}, categories=ONE_CLASS)
    assert result.scores()["mAP"] == 1
    assert warned(result, "beyond the 60x30 region, and nothing is cropped")


def test_class_ids_in_another_order_or_spelling():
    gts, preds = random_set(0)
    expected = quietly(gts, preds).scores()
    as_text = {token: {str(k): v for k, v in classes.items()} for token, classes in gts.items()}
    swapped = {
        token: each | {"labels": [(1.0, 0.0, 2.0)[label] for label in each["labels"]]}
        for token, each in preds.items()
    }
    ids = {"ped_crossing": 0, "divider": 1, "boundary": 2}
    assert quietly(as_text, swapped, pred_categories=ids).scores() == expected


@pytest.mark.parametrize("settings", [{"protocol": "maptr"}, {"ignore_other_labels": True}])
def test_unlisted_classes_can_be_dropped_and_are_counted(settings):
    gts, preds = {"a": {0: [LINE], 3: [LINE] * 2}}, {"a": scene(LINE, LINE, labels=[3, 0])}
    result = quietly(gts, preds, categories=ONE_CLASS, **settings)
    assert result.scores()["mAP"] == 1
    assert (result.counts.ignored_predictions, result.counts.ignored_truth) == (1, 2)
    assert warned(result, "1 predicted and 2 true lines")


def test_maptr_drops_and_counts_predictions_under_two_points():
    result = quietly(TRUTH, {"a": scene([[1, 1]], [], LINE)}, protocol="maptr")
    assert (result.scores()["divider"]["num_preds"], result.counts.short_predictions) == (1, 2)
    assert warned(result, "2 predictions under two points")


@pytest.mark.parametrize("invariant", [False, True])
@pytest.mark.parametrize(("metric", "best"), [("sospa", 0), ("chamfer", 1), ("frechet", 1)])
def test_lines_of_no_length_and_empty_scenes_are_scored(metric, best, invariant):
    dot = [[5, 5]] * 3
    gts, preds = {"a": {0: [dot]}, "b": {}}, {"a": scene(dot), "b": scene()}
    result = quietly(gts, preds, metric=metric, categories=ONE_CLASS, invariant=invariant)
    assert result.scores()[result.settings.mean_name] == best


@pytest.mark.parametrize(("metric", "mean"), [("sospa", 0), ("chamfer", 1 / 3)])
def test_empty_classes_enter_the_mean_with_a_warning(metric, mean):
    result = quietly(TRUTH, {"a": scene(LINE)}, metric=metric)
    assert result.scores()[result.settings.mean_name] == mean
    assert warned(result, "class 'boundary' has no")


@pytest.mark.parametrize(("order", "ap"), [(1, 1.0), (-1, 0.5)])
def test_tied_scores_keep_input_order_and_warn(order, ap):
    lines = [LINE, [[0, 9], [10, 9]]][::order]
    result = quietly(TRUTH, {"a": scene(*lines)}, categories=ONE_CLASS)
    assert result.scores()["mAP"] == ap
    assert warned(result, "can move AP by up to 0.5")


def test_ties_that_cannot_move_ap_do_not_warn():
    preds = {"a": scene(LINE, [[0, 9], [10, 9]], [[0, 7], [10, 7]], scores=[0.9, 0.1, 0.1])}
    assert quietly(TRUTH, preds, categories=ONE_CLASS).warnings == ()


def test_a_score_outside_zero_to_one_is_refused_for_pld_alone():
    preds = {"a": scene(LINE, scores=[2.0])}
    assert quietly(TRUTH, preds).scores()["divider"]["AP"] == 1
    with pytest.raises(se.InputError, match=r"token 'a', line 0: the score is 2\.0"):
        quietly(TRUTH, preds, metric="sospa")
