"""C-mAP, with given ids and with the tracker's."""

import json
import pickle
import sys
import warnings

import numpy as np
import pytest

import sospa_eval as se
from sospa_eval.evaluation.tracks import with_ids
from sospa_eval.io.groups import read_drives
from sospa_eval.io.loading import open_pair
from sospa_eval.scoring import tracking
from tests.sospa_eval import oracles
from tests.sospa_eval.helpers import GOLDEN, LINE, assert_close, golden_folder, random_set, scene
from tests.support.browser import rendered_text

pytestmark = [pytest.mark.kernel, pytest.mark.filterwarnings("ignore::sospa_eval.InputWarning")]

SMALL = GOLDEN / "cmap-small"
TRACKS = SMALL / "infos_val_gt_tracks.pkl"
RUNS = {
    "own_ids": ("pos_predictions.pkl", None, 5),
    "look_back_5": ("submission_vector.json", "infos_val.pkl", 5),
    "look_back_1": ("submission_vector.json", "infos_val.pkl", 1),
}


def settings(**more):
    return se.Settings(protocol="streammapnet", consistency=True, **more)


def load(name):
    with warnings.catch_warnings(action="ignore"):
        return pickle.loads((SMALL / name).read_bytes())


def own_ids(preds=SMALL / "pos_predictions.pkl", **arguments):
    return se.evaluate(SMALL / "gts.pkl", preds, settings(), **{"gt_tracks": TRACKS} | arguments)


@pytest.mark.parametrize("true_ids", ["given", "tracked"])
@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("name", ["cmap-small", "cmap-large"])
def test_golden(name, run, true_ids):
    folder, (preds, groups, look_back) = golden_folder(name), RUNS[run]
    result = se.evaluate(
        folder / "gts.pkl",
        folder / preds,
        settings(look_back=look_back),
        groups=groups and folder / groups,
        gt_tracks=folder / TRACKS.name if true_ids == "given" else None,
    )
    scores, expected = result.scores(), json.loads((folder / "expected.json").read_bytes())[run]
    for key in ("C-mAP", "C-mAP_upper_bound"):
        assert_close(scores[key], expected[key], 1e-6)
    for category, values in expected["results"].items():
        assert_close({key: scores[category][key] for key in values}, values, 1e-6)
    assert result.tracked == ("truth",) * (true_ids == "tracked") + ("predictions",) * bool(groups)


@pytest.mark.parametrize("run", ["look_back_1", "look_back_5"])
@pytest.mark.parametrize("name", ["cmap-small", "cmap-large"])
def test_the_tracker_joins_the_same_lines_as_maptrackers(name, run):
    folder, rules = golden_folder(name), settings(look_back=RUNS[run][2])
    truth, preds = open_pair(folder / "gts.pkl", folder / "submission_vector.json", rules)
    drives, records = read_drives(folder / "infos_val.pkl", [*truth.entries], False)
    _, preds = with_ids(truth, preds, rules, drives, ("infos", records), folder / TRACKS.name)
    pairs = set()
    for token, theirs in json.loads((folder / "expected.json").read_bytes())[run]["ids"].items():
        lines = zip(preds.entries[token].labels, preds.ids[token], strict=True)
        ours = [(drives[token], *line) for line in lines if line[1] >= 0]
        pairs |= {(a, (*a[:2], b)) for a, b in zip(ours, theirs, strict=True)}
    assert len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def slow_score(gts, preds, true_ids, drives):
    """Each frame in turn, as the benchmark describes it."""
    values = []
    for label in range(3):
        for threshold in (0.5, 1.0, 1.5):
            owners, rows = {}, []
            for token, drive in drives.items():
                truths = [oracles.resample(oracles.resample(n, 20), 200) for n in gts[token][label]]
                columns = (
                    preds[token][key] for key in ("scores", "labels", "global_ids", "vectors")
                )
                taken = set()
                for score, its_label, its_id, line in sorted(
                    zip(*columns, strict=True), reverse=True
                ):
                    if its_label != label or not truths:
                        continue
                    line = oracles.resample(line, 200)
                    distance, at = min(
                        (oracles.chamfer(line, n), at) for at, n in enumerate(truths)
                    )
                    hit = distance <= threshold and at not in taken
                    if hit:
                        taken.add(at)
                        hit = (
                            owners.setdefault((drive, true_ids[token][label][at]), its_id) == its_id
                        )
                    rows.append((score, hit))
            hits = [hit for _, hit in sorted(rows, reverse=True)]
            values.append(oracles.average_precision(hits, sum(len(n[label]) for n in gts.values())))
    return np.mean(values)


@pytest.mark.parametrize("seed", range(3))
def test_drives_split_over_ranks_equal_the_slow_score(seed):
    rng, (gts, preds) = np.random.default_rng(seed), random_set(seed, scenes=7)
    true_ids = {t: {c: rng.permutation(3)[: len(n)] for c, n in gts[t].items()} for t in gts}
    for each in preds.values():
        labels = each["labels"]
        each["global_ids"] = [labels[:at].count(label) for at, label in enumerate(labels)]
    drives = {str(token): int(rng.integers(2)) for token in rng.permutation([*gts])}
    ranks = [se.Accumulator(settings()) for _ in range(2)]
    for index, token in enumerate(gts):
        ranks[index % 2].add({token: gts[token]}, {token: preds[token]}, gt_ids=true_ids)
    scores = ranks[0].merge(pickle.loads(pickle.dumps(ranks[1]))).compute(groups=drives).scores()
    assert scores["C-mAP"] == pytest.approx(slow_score(gts, preds, true_ids, drives))
    assert scores["C-mAP"] < scores["C-mAP_upper_bound"]


def test_the_owner_may_return_and_slices_are_cut_afterwards():
    gts = {n: {1: [LINE]} for n in "abc"}
    preds = {
        token: scene(LINE, LINE, scores=[score, 0.1], labels=[1, 0])
        | {"global_ids": [its_id] * 2, "scene_name": "drive", "local_idx": place}
        for token, its_id, score, place in (("c", 7, 0.7, 2), ("b", 8, 0.8, 1), ("a", 7, 0.9, 0))
    }
    tracks = {"drive": {"instance_ids": [{1: {0: 4}}] * 3}}
    result = se.evaluate(gts, preds, settings(), gt_tracks=tracks)
    assert result.scores()["divider"]["AP"] == pytest.approx((1 + 2 / 3) / 3)
    assert result.counts.predictions_without_truth == 3
    analysis = se.analyse(result, by={"b": "switch"})
    assert analysis.slices["switch"].scores["divider"]["AP"] == 0
    assert analysis.worst_scenes[0] == se.SceneErrors(
        token="b", error=2, matched=0, missed=1, false=1, switched=1
    )


def test_the_order_of_frames_is_never_the_truths():
    backwards = dict(reversed(load("gts.pkl").items()))
    frames = load("pos_predictions.pkl")[::-1]
    assert se.evaluate(backwards, frames, settings()).scores() == own_ids().scores()


def test_a_result_keeps_its_drives_and_compares_with_a_tracked_one(tmp_path):
    se.save_result(own_ids(), tmp_path / "result.json")
    stored = se.load_result(tmp_path / "result.json")
    assert (stored.scores(), stored.drives) == (own_ids().scores(), own_ids().drives)
    tracked = own_ids(SMALL / "submission_vector.json", groups=SMALL / "infos_val.pkl")
    assert tracked.scores()["C-mAP"] == pytest.approx(
        own_ids(SMALL / "pos_predictions_5.pkl").scores()["C-mAP"]
    )
    assert tracked.counts.untracked_predictions > 0
    found = se.compare(stored, tracked, tolerances={"C-mAP": 0})
    assert (found.mean.metric, found.mean.difference.n_units, found.warnings) == ("C-mAP", 3, ())
    plain = se.evaluate(
        SMALL / "gts.pkl", SMALL / "pos_predictions.pkl", se.Settings(protocol="streammapnet")
    )
    with pytest.raises(se.InputError, match="consistency"):
        se.compare(stored, plain)


def test_results_compare_if_their_drives_hold_the_same_frames_in_the_same_order():
    drives = own_ids().drives
    renamed = own_ids(groups={token: f"the {drives[token]}" for token in drives}, gt_tracks=None)
    assert se.compare(own_ids(), renamed).mean.difference.value == 0
    backwards = own_ids(groups=dict(reversed(drives.items())), gt_tracks=None)
    with pytest.raises(se.InputError, match="the order of the frames"):
        se.compare(own_ids(), backwards)
    assert renamed.warnings == ()
    assert "'scene-0002' in another order than local_idx" in backwards.warnings[0]


def test_the_report_shows_where_identities_switch(tmp_path):
    result, preds = own_ids(), SMALL / "pos_predictions.pkl"
    analysis = se.analyse(result, worst=1)
    se.write_report(
        result, tmp_path / "r.html", gts=SMALL / "gts.pkl", preds=preds, analysis=analysis
    )
    text = rendered_text(tmp_path / "r.html", min_pictures=6)
    assert all(words in text for words in ("Where identities switch", "0.7067", "wrong id"))


def first(frames, **changes):
    return [frames[0] | changes, *frames[1:]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n: first(n, global_ids=[0] * 6), "line \\d: an earlier line .* has the id 0"),
        (lambda n: first(n, global_ids=[0]), "1 ids for 6 lines"),
        (lambda n: first(n, global_ids=None), "0 ids for 6 lines"),
        (lambda n: first(n, global_ids=[0.5] * 6), "whole number"),
        (lambda n: first(n, local_idx=1), "both frame 1"),
        (lambda n: n[1:], "give --groups"),
        (
            lambda n: [
                each | {"global_ids": None, "meta": {"token": each["meta"]["token"]}} for each in n
            ],
            "no pose",
        ),
    ],
)
def test_bad_predictions_are_named(change, message):
    with pytest.raises(se.InputError, match=message):
        own_ids(change(load("pos_predictions.pkl")))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n: n["scene-0000"]["instance_ids"].pop(), "has 7 frames, and the truth has 8"),
        (lambda n: n["scene-0000"]["instance_ids"][0][2].pop(1), "frame 0, class 2: 1 ids for 2"),
        (lambda n: n["scene-0000"]["instance_ids"][0][2].update({1: 0}), "given to two lines"),
        (lambda n: n.pop("scene-0001"), "'scene-0001' is missing from the tracks"),
        (lambda n: n.update(other={}), "'other' is missing from the truth"),
    ],
)
def test_tracks_of_other_truth_are_refused(change, message):
    change(tracks := load(TRACKS.name))
    with pytest.raises(se.InputError, match=message):
        own_ids(gt_tracks=tracks)


def test_an_accumulator_needs_ids_on_both_sides():
    accumulator, gts = se.Accumulator(settings()), {"a": {0: [LINE]}}
    with pytest.raises(se.InputError, match="gt_ids"):
        accumulator.add(gts, {"a": scene(LINE) | {"global_ids": [0]}})
    with pytest.raises(se.InputError, match="does not track"):
        accumulator.add(gts, {"a": scene(LINE)}, gt_ids={"a": {0: [0]}})


def test_only_tracking_needs_opencv(monkeypatch):
    tracking._painter.cache_clear()
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert own_ids().tracked == ()
    with pytest.raises(se.InputError, match=r"sospa-eval\[tracking\]"):
        own_ids(gt_tracks=None)
