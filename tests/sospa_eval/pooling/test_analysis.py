import pytest

import sospa_eval as se
from tests.sospa_eval.helpers import LINE, ONE_CLASS, quietly, random_set, scene

STRAY = [[0, 9], [10, 9]]


@pytest.mark.parametrize("metric", ["sospa", "chamfer"])
def test_intervals_surround_the_score_and_repeat(metric):
    gts, preds = random_set(0, scenes=40)
    result = quietly(gts, preds, metric=metric, bands=[(0, 3)])
    analysis = se.analyse(result, resamples=200)
    assert analysis.mean.value == result.scores()[result.settings.mean_name]
    assert (analysis.mean.unit, analysis.mean.n_units, analysis.mean.warnings) == ("scene", 40, ())
    for each in (analysis.mean, analysis.classes["divider"].score, analysis.bands["0-3 m"].mean):
        assert each.low < each.value < each.high
    backwards = quietly(dict(reversed(gts.items())), preds, metric=metric)
    assert se.analyse(backwards, resamples=200).mean == analysis.mean
    assert se.analyse(result, resamples=200, seed=1).mean != analysis.mean


def test_frames_of_one_drive_count_once():
    gts, preds = random_set(0, scenes=10)
    frames = {f"{drive}/{frame}": drive for drive in gts for frame in range(9)}
    sides = ({token: side[drive] for token, drive in frames.items()} for side in (gts, preds))
    result = quietly(*sides, metric="sospa")
    by_scene, by_drive = (se.analyse(result, groups=groups).mean for groups in (None, frames))
    one_frame_each = se.analyse(quietly(gts, preds, metric="sospa")).mean
    assert (by_drive.low, by_drive.high) == pytest.approx((one_frame_each.low, one_frame_each.high))
    assert by_drive.high - by_drive.low > 2 * (by_scene.high - by_scene.low)
    assert "only 10 groups" in by_drive.warnings[0]


def test_a_scene_without_a_group_is_refused():
    with pytest.raises(se.InputError, match=r"token 'scene1' has no group \(3 of 4"):
        se.analyse(quietly(*random_set(0)), groups={"scene0": "north"})


@pytest.mark.parametrize("other", ["North", " north ", "north."])
def test_one_group_under_two_spellings_is_refused(other):
    with pytest.raises(se.InputError, match="look like one"):
        se.analyse(quietly(*random_set(0, scenes=2)), groups={"scene0": "north", "scene1": other})


def test_worst_scenes_by_ap_count_lines_above_the_best_cutoff():
    gts = {"fine": {0: [LINE]}, "bad": {0: [LINE]}, "cluttered": {0: [LINE]}}
    preds = {
        "fine": scene(LINE, scores=[0.8]),
        "bad": scene(STRAY, scores=[0.9]),
        "cluttered": scene(LINE, STRAY, STRAY, scores=[0.7, 0.2, 0.1]),
    }
    analysis = se.analyse(quietly(gts, preds, categories=ONE_CLASS), worst=2)
    assert analysis.classes["divider"].curves[1].best_cutoff == 0.7
    assert analysis.worst_scenes == [
        se.SceneErrors(token="bad", error=2, matched=0, missed=1, false=1),
        se.SceneErrors(token="cluttered", error=0, matched=1, missed=0, false=0),
    ]


def test_worst_scenes_by_pld_are_those_whose_removal_helps_most():
    gts, preds = random_set(0, scenes=6)
    result = quietly(gts, preds, metric="sospa")
    gains = {}
    for token in gts:
        rest = {other: gts[other] for other in gts if other != token}
        gains[token] = (
            result.scores()["mPLD"] - quietly(rest, preds, metric="sospa").scores()["mPLD"]
        )
    worst = se.analyse(result).worst_scenes
    assert [each.token for each in worst] == sorted(gains, key=gains.get, reverse=True)
    assert {each.token: each.error for each in worst} == pytest.approx(gains)


@pytest.mark.parametrize(("metric", "value"), [("sospa", 1), ("chamfer", 0)])
def test_one_scene_without_predictions_has_a_score_but_no_interval(metric, value):
    analysis = se.analyse(quietly({"a": {0: [LINE]}}, {}, metric=metric, categories=ONE_CLASS))
    assert (analysis.mean.value, analysis.mean.low) == (value, None)
    assert analysis.classes["divider"].curves[0].best_cutoff is None
