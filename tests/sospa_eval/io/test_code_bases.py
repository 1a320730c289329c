"""The files that VAD, HDMapNet, MapTracker and SparseDrive write, and infos files."""

import json
import pickle
import sys

import numpy as np
import pytest
import shapely

import sospa_eval as se
from sospa_eval.io.infos import infos_records, pose_of
from sospa_eval.io.pickles import read_pickle
from tests.sospa_eval.helpers import (
    GOLDEN,
    changed,
    maptr_layout,
    pickled,
    quietly,
    random_set,
    write_json,
)
from tests.support.shared import shared_path

GTS, PREDS = random_set(0)
LISTED = {each["sample_token"]: each for each in maptr_layout(GTS, PREDS)[1]["results"]}
BOXES = {token: [{"sample_token": token, "translation": [0, 0, 0]}] for token in GTS}
SUBMISSIONS = {
    "vad": {"results": BOXES, "map_results": LISTED},
    "hdmapnet": {"meta": {"vector": True}, "results": {n: LISTED[n]["vectors"] for n in GTS}},
    "maptracker": [
        each | {"vectors": [np.ravel(line) for line in each["vectors"]], "meta": {"token": token}}
        for token, each in PREDS.items()
    ],
}
INFOS = [
    {
        "token": token,
        "scene_token": f"drive{n // 2}",
        "map_location": "ab"[n % 2],
        "map_annos": GTS[token],
    }
    for n, token in enumerate(GTS)
]
# What torch.save writes for a tensor, without its data.
TENSOR = b"ctorch._utils\n_rebuild_tensor_v2\n(ctorch.storage\n_load_from_bytes\n(K\x00tRtR"


def with_tensor(content):
    data = pickle.dumps(content, 2)
    return data.replace(b"X\x06\x00\x00\x00TENSOR", TENSOR)


@pytest.mark.parametrize(("name", "write"), [("p.json", write_json), ("p.pkl", pickled)])
@pytest.mark.parametrize("layout", SUBMISSIONS)
def test_each_layout_scores_the_same(layout, name, write, tmp_path):
    path = write(tmp_path / name, SUBMISSIONS[layout])
    assert quietly(GTS, path).scores() == quietly(GTS, PREDS).scores()


@pytest.mark.parametrize("index", range(4))
def test_the_files_of_each_code_base(index):
    folder = shared_path("data/sospa-eval/field")
    run = json.loads((folder / "expected.json").read_bytes())[index]
    roi_size = [*map(int, run["roi_size"].split("x"))]
    result = quietly(
        folder / run["gts"], folder / run["preds"], protocol=run["protocol"], roi_size=roi_size
    )
    assert (result.scores()["mAP"], result.warnings) == (pytest.approx(run["mAP"], abs=1e-6), ())


@pytest.mark.parametrize("name", ["maptracker", "sparsedrive", "maptrv2_av2"])
def test_the_infos_file_of_each_code_base_gives_two_drives(name):
    folder = shared_path("data/sospa-eval/field")
    result = quietly(folder / "maptracker_gts.pkl", {}, ignore_token_prefix="v2" in name)
    assert se.analyse(result, groups=folder / f"{name}_infos_val.pkl").mean.n_units == 2


def test_tensors_are_skipped_where_they_are_not_needed_and_refused_where_they_are(tmp_path):
    path, had_torch = tmp_path / "p.pkl", "torch" in sys.modules
    path.write_bytes(with_tensor(SUBMISSIONS["vad"] | {"plan_results": ["TENSOR"]}))
    assert quietly(GTS, path).scores() == quietly(GTS, PREDS).scores()
    assert ("torch" in sys.modules) == had_torch
    for key, value in (
        ("vectors", "TENSOR"),
        ("scores", "TENSOR"),
        ("vectors", ["TENSOR"]),
        ("scores", ["TENSOR"]),
        ("labels", ["TENSOR"]),
    ):
        scene = {"vectors": [[[0, 0], [1, 1]]], "scores": [1], "labels": [0], key: value}
        path.write_bytes(with_tensor({"results": {"scene0": scene}}))
        with pytest.raises(se.InputError, match=r"'scene0'.* a tensor"):
            quietly(GTS, path)


def test_a_raster_is_refused():
    with pytest.raises(se.InputError, match="rasters"):
        quietly(GTS, SUBMISSIONS["hdmapnet"] | {"meta": {"vector": False}})


def test_truth_in_an_infos_file_is_simplified(tmp_path):
    simplified, _ = changed(GTS, {}, lambda n: np.array(shapely.LineString(n).simplify(0.2).coords))
    found = quietly(pickled(tmp_path / "infos.pkl", {"infos": INFOS}), PREDS).truth_fingerprint
    assert (
        found
        == quietly(simplified, PREDS).truth_fingerprint
        != quietly(GTS, PREDS).truth_fingerprint
    )


@pytest.mark.parametrize("wrap", [list, lambda n: {"infos": n}, lambda n: {"samples": n}])
def test_an_infos_file_gives_drives_and_slices(wrap, tmp_path):
    path = pickled(tmp_path / "infos.pkl", wrap([*INFOS, {"token": "not in the truth"}]))
    analysis = se.analyse(quietly(GTS, PREDS), groups=path, by=path)
    assert (analysis.mean.n_units, list(analysis.slices)) == (2, ["a", "b"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GTS, "expected an infos file"),
        ([{"scene_name": "a"}], "record 0 has no token"),
        ([{"token": "scene0"}], "no record has scene_name or scene_token or log_id"),
        (INFOS[1:], "'scene0' has no group"),
        (INFOS * 2, "appears twice"),
    ],
)
def test_a_bad_infos_file_is_named(content, message, tmp_path):
    with pytest.raises(se.InputError, match=rf"infos\.pkl: .*{message}"):
        se.analyse(quietly(GTS, PREDS), groups=pickled(tmp_path / "infos.pkl", content))


def test_infos_poses_equal_those_that_maptracker_derived():
    records = infos_records("infos", read_pickle(GOLDEN / "cmap-small" / "infos_val.pkl"))
    for frame in read_pickle(GOLDEN / "cmap-small" / "pos_predictions.pkl"):
        meta = frame["meta"]
        rotation, translation = pose_of(records[meta["token"]], "")
        np.testing.assert_allclose(rotation, meta["ego2global_rotation"], atol=1e-9)
        np.testing.assert_allclose(translation, meta["ego2global_translation"], atol=1e-9)


@pytest.mark.parametrize("rotation", [[0, 0, 0, 0], np.ones((3, 3)), [0, 0, 1.57], "w"])
def test_what_is_no_rotation_is_refused(rotation):
    with pytest.raises(se.InputError, match="rotation"):
        pose_of({"e2g_rotation": rotation, "e2g_translation": [0, 0, 0]}, "")


def test_a_flat_line_that_starts_with_no_number_is_named_for_that():
    frame = {
        "vectors": [[None, 0, 1, 1]],
        "scores": [1],
        "labels": [0],
        "meta": {"token": "scene0"},
    }
    with pytest.raises(se.InputError, match="line 0: a coordinate is NaN"):
        quietly(GTS, [frame])


def test_one_drive_under_two_spellings_is_refused():
    places = ({"scene_name": name, "local_idx": n} for n, name in enumerate(["a", "a", "a ", "a"]))
    frames = [each | place for each, place in zip(SUBMISSIONS["maptracker"], places, strict=True)]
    with pytest.raises(se.InputError, match="look like one"):
        quietly(GTS, frames, protocol="streammapnet", consistency=True)
