"""Damaged files and input past the limits end in an `InputError`, never in anything else."""

import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import sospa_eval as se
from sospa_eval import limits
from tests.sospa_eval.evaluation.test_lanes import KEY, one_frame
from tests.sospa_eval.helpers import GOLDEN, LINE, RING, maptr_layout, quietly, scene, write_json
from tests.support.mutation import damaged_copies

pytestmark = pytest.mark.kernel

GTS = {"a": {0: [np.array(LINE)], 1: [np.array(RING)]}, "b": {2: [np.array(LINE)]}}
PREDS = {"a": scene(LINE, RING, scores=[0.5, 0.25], labels=[0, 1]), "b": scene(LINE, labels=[2])}
MAPTR_GTS, MAPTR_PREDS = maptr_layout(GTS, PREDS)
SAMPLES = {
    "truth": GTS,
    "maptr truth": MAPTR_GTS,
    "predictions": {"results": PREDS},
    "maptr predictions": MAPTR_PREDS,
}
ENCODERS = {
    "json": lambda content: json.dumps(content, default=np.ndarray.tolist).encode(),
    "pkl": pickle.dumps,
    "pickle": lambda content: pickle.dumps(content, 0),
}
FILES = ("gts.pkl", "preds.json")
SETTINGS = [
    {"metric": "sospa", "invariant": True, "bands": [(0, 5)]},
    {"metric": "frechet"},
    {"protocol": "maptr"},
]


def refusals(path, data, read):
    messages = []
    for index, damaged in enumerate(damaged_copies(data)):
        path.write_bytes(damaged)
        try:
            read(index)
        except se.InputError as error:
            messages.append(str(error))
    return messages


@pytest.mark.parametrize("suffix", ENCODERS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_damaged_truth_and_predictions(sample, suffix, tmp_path):
    path = tmp_path / f"damaged.{suffix}"

    def read(index):
        data = (path, PREDS) if "truth" in sample else (GTS, path)
        result = quietly(*data, **SETTINGS[index % len(SETTINGS)])
        assert 0 <= result.scores()[result.settings.mean_name] <= 1

    messages = refusals(path, ENCODERS[suffix](SAMPLES[sample]), read)
    assert len(messages) > 50
    assert all(path.name in message for message in messages)


def test_damaged_results(tmp_path):
    path = tmp_path / "result.json"
    result = quietly(GTS, PREDS, metric="sospa", bands=[(0, 5)])
    se.save_result(result, path)

    def read(_):
        loaded = se.load_result(path)
        assert se.analyse(loaded, resamples=2).mean.value == result.scores()["mPLD"]

    messages = refusals(path, path.read_bytes(), read)
    assert len(messages) > 50
    assert all(path.name in message for message in messages)


@pytest.mark.parametrize("kind", ["consistency", "lanes"])
def test_damaged_results_that_keep_drives(kind, tmp_path):
    path, stored = tmp_path / "result.json", GOLDEN.with_name("stored") / f"result-v2-{kind}.json"
    whole = se.load_result(stored)

    def read(_):
        loaded = se.load_result(path)
        assert (loaded.scores(), loaded.drives) == (whole.scores(), whole.drives)

    messages = refusals(path, stored.read_bytes(), read)
    assert len(messages) > 50
    assert all(path.name in message for message in messages)


def test_damaged_groups(tmp_path):
    path, result = tmp_path / "groups.json", quietly(GTS, PREDS)
    data = b'{"a": "north", "b": 7}'
    messages = refusals(path, data, lambda _: se.analyse(result, groups=path, resamples=2))
    assert len(messages) > 50
    assert all(path.name in message for message in messages)


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([LINE] * (limits.MAX_LINES_PER_SCENE + 1), "lines in one scene"),
        ([[[0, 0]] * 1000] * (limits.MAX_POINTS_PER_SCENE // 1000 + 1), "more than 500,000 points"),
        ([[[0, 0], [4000, 0]]] * 100, "scene would resample to"),
        ([[[0, 0], [limits.MAX_COORDINATE, 0]]], "would resample to 200,000,001 points"),
    ],
    ids=["lines", "vertices", "scene", "line"],
)
def test_too_much_in_one_scene(lines, message, as_file, tmp_path):
    preds = {"results": {"a": scene(*lines)}}
    with pytest.raises(se.InputError, match=f"token 'a'.*{message}"):
        quietly(GTS, write_json(tmp_path / "p.json", preds) if as_file else preds)


@pytest.mark.parametrize("side", ["gts.pkl", "preds.json"])
def test_millimetres_are_refused_before_anything_is_compiled(side, tmp_path):
    lines = {name: np.array(LINE) * (1000 if name == side else 1) for name in FILES}
    (tmp_path / "gts.pkl").write_bytes(pickle.dumps({"empty": {}, "a": {0: [lines["gts.pkl"]]}}))
    write_json(tmp_path / "preds.json", {"results": {"a": scene(lines["preds.json"])}})
    flags = "evaluate --gts gts.pkl --preds preds.json --roi-size 60x30 --invariant"
    done = subprocess.run(
        [sys.executable, "-m", "sospa_eval", *flags.split()],
        cwd=tmp_path,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: {side}: token 'a', ")
    assert "in metres?" in done.stderr
    assert not list(tmp_path.rglob("*.nbc"))


def test_an_overlong_line_in_a_later_scene_is_refused_and_in_an_unscored_one_is_not():
    overlong = scene(np.array(LINE) * 1000)
    with pytest.raises(se.InputError, match=r"token 'b', line 0: .* would resample"):
        quietly(GTS, PREDS | {"b": overlong})
    assert quietly(GTS, {"other": overlong} | PREDS).scores() == quietly(GTS, PREDS).scores()


def test_an_untrained_models_scribbles_are_within_the_limits():
    scribbles = np.random.default_rng(0).uniform((-50, -25), (50, 25), (100, 50, 2))
    result = quietly(GTS, {"a": scene(*scribbles)}, metric="sospa", roi_size=(100, 50))
    assert result.scores()["mPLD"] > 0.99


def test_too_large_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    with pytest.raises(se.InputError, match="larger than the limit"):
        quietly(GTS, write_json(tmp_path / "p.json", {"results": PREDS}))


def test_deep_nesting(tmp_path):
    path = tmp_path / "p.json"
    path.write_text('{"meta": ' + "[" * 1_000_000 + "]" * 1_000_000 + "}")
    with pytest.raises(se.InputError, match="nested too deeply"):
        quietly(GTS, path)


def test_a_small_pickle_that_unfolds_without_end(tmp_path):
    line = [0.0, 0.0]
    for _ in range(30):
        line = [line] * 3
    path = tmp_path / "p.pkl"
    path.write_bytes(pickle.dumps({"results": {"a": scene(line)}}))
    with pytest.raises(se.InputError, match="nested deeper"):
        quietly(GTS, path)


POSE = {"e2g_rotation": [1.0, 0, 0, 0], "e2g_translation": np.zeros(3)}
INFOS = [POSE | {"token": n, "log_id": "d", "location": "x", "map_annos": GTS[n]} for n in GTS]
TRACKS = {"d": {"instance_ids": [{0: {0: 0}, 1: {0: 1}}, {2: {0: 0}}]}}
FRAMES = [
    each
    | {
        "scene_name": "d",
        "local_idx": n,
        "global_ids": each["labels"],
        "meta": POSE | {"token": token},
    }
    for n, (token, each) in enumerate(PREDS.items())
]
LISTED = {each["sample_token"]: each for each in MAPTR_PREDS["results"]}
LANE_GTS, LANE_PREDS = one_frame()
CONSISTENCY = se.Settings(protocol="streammapnet", consistency=True)
OTHER_READERS = {
    "vad.json": ({"map_results": LISTED}, lambda n: quietly(GTS, n)),
    "hdmapnet.json": (
        {"results": {n: LISTED[n]["vectors"] for n in GTS}},
        lambda n: quietly(GTS, n),
    ),
    "maptracker.pickle": (FRAMES, lambda n: se.evaluate(GTS, n, CONSISTENCY)),
    "maptracker.json": (FRAMES, lambda n: se.evaluate(GTS, n, CONSISTENCY)),
    "sparsedrive.pickle": ({"infos": INFOS}, lambda n: quietly(n, PREDS)),
    "infos.pickle": (INFOS, lambda n: se.evaluate(GTS, PREDS, CONSISTENCY, groups=n)),
    "tracks.pickle": (TRACKS, lambda n: se.evaluate(GTS, FRAMES, CONSISTENCY, gt_tracks=n)),
    "tracks.json": (TRACKS, lambda n: se.evaluate(GTS, FRAMES, CONSISTENCY, gt_tracks=n)),
    "slices.json": ({"a": ["x", "y"], "b": "x"}, lambda n: se.analyse(quietly(GTS, PREDS), by=n)),
    "lanes.pkl": (LANE_GTS, lambda n: quietly(n, LANE_PREDS, protocol="openlanev2")),
    "lanes.pickle": (
        {"results": LANE_PREDS},
        lambda n: quietly(LANE_GTS, n, protocol="openlanev2"),
    ),
    "lanes.json": (
        {"results": {"val/1/0": LANE_PREDS[KEY]}},
        lambda n: quietly(LANE_GTS, n, protocol="openlanev2"),
    ),
}


@pytest.mark.filterwarnings("ignore::sospa_eval.InputWarning")
@pytest.mark.parametrize("name", OTHER_READERS)
def test_damaged_files_of_other_code_bases(name, tmp_path):
    (content, read), path = OTHER_READERS[name], tmp_path / name
    path.write_bytes(ENCODERS[path.suffix[1:]](content))
    read(path)
    messages = refusals(path, path.read_bytes(), lambda _: read(path))
    assert len(messages) > 50
    assert [
        text for text in messages if name not in text and "no predictions for" not in text
    ] == []
