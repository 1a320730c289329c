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
    assert "--groups" in analysis.warnings[0]


def test_frames_of_one_drive_count_once():
    gts, preds = random_set(0, scenes=10)
    frames = {f"{drive}/{frame}": drive for drive in gts for frame in range(9)}
    sides = ({token: side[drive] for token, drive in frames.items()} for side in (gts, preds))
    result = quietly(*sides, metric="sospa")
    by_scene, by_drive = (se.analyse(result, groups=groups).mean for groups in (None, frames))
    one_frame_each = se.analyse(quietly(gts, preds, metric="sospa")).mean
    assert (by_drive.low, by_drive.high) == pytest.approx((one_frame_each.low, one_frame_each.high))
    assert by_drive.high - by_drive.low > 2 * (by_scene.high - by_scene.low)
    assert (by_drive.n_units, se.analyse(result, groups=frames).warnings) == (10, ())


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


def test_the_seed_deals_more_than_200_scenes_to_folds():
    result = quietly(*random_set(0, scenes=230))
    first, again, other = (se.analyse(result, seed=seed).mean for seed in (0, 0, 1))
    assert first == again != other
    assert (first.n_units, first.high) == (230, pytest.approx(other.high, abs=0.01))


def test_an_interval_stays_within_the_range_of_its_metric():
    gts = {n: {0: [LINE]} for n in range(4)}
    far = {n: scene(*[STRAY] * (1 + 9 * (n == 0))) for n in range(3)} | {3: scene(LINE)}
    bounded, unbounded = (
        se.analyse(quietly(gts, far, metric="sospa", norm=norm, categories=ONE_CLASS)).mean
        for norm in ("MaxCostBased", "NoNorm")
    )
    assert (bounded.low, bounded.high) == (0, 1)
    assert unbounded.low == 0
    assert unbounded.high > unbounded.value > 1


@pytest.mark.parametrize(
    "arguments",
    [{"confidence": 1}, {"confidence": 0}, {"seed": -1}, {"resamples": 0}, {"worst": -1}],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(se.InputError, match=next(iter(arguments))):
        se.analyse(quietly(*random_set(0)), **arguments)


@pytest.mark.parametrize("metric", ["sospa", "chamfer"])
def test_a_slice_scores_as_its_scenes_alone(metric):
    gts, preds = random_set(0, scenes=9)
    groups = {token: f"drive{n // 3}" for n, token in enumerate(gts)}
    by = {"scene7": ["rain", "night"], "drive0": "night", "scene1": "night", "elsewhere": "rain"}
    analysis = se.analyse(quietly(gts, preds, metric=metric), groups=groups, by=by)
    alone = quietly({f"scene{n}": gts[f"scene{n}"] for n in (0, 1, 2, 7)}, preds, metric=metric)
    night = analysis.slices["night"]
    assert (list(analysis.slices), night.num_scenes) == (["night", "rain"], 4)
    assert (night.scores, night.mean) == (alone.scores(), se.analyse(alone, groups=groups).mean)
    assert "1 keys, such as 'elsewhere'" in analysis.warnings[0]
    assert analysis.warnings[1] == "5 of 9 scenes are in no slice"


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ({"drive0": "night"}, "give --groups too"),
        ({"log_scene0": "night"}, "--ignore-token-prefix"),
        ({"scene0": "night", "scene1": "Night "}, "look like one"),
        ({"scene0": {"night": True}}, "token 'scene0': expected a name"),
        ({"scene0": [*range(1001)]}, "the limit is 1,000"),
    ],
)
def test_bad_slices_are_named(by, message):
    with pytest.raises(se.InputError, match=message):
        se.analyse(quietly(*random_set(0)), by=by)
