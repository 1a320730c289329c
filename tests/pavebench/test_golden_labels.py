"""Agreement with independent values on label files that other tools wrote, and on Baker Lake."""

import shlex

import pytest

import pavebench
from pavebench.cli import main
from tests.pavebench import samples
from tests.support.shared import golden, shared_path

pytestmark = pytest.mark.filterwarnings("ignore::pavebench.InputWarning")
EXPECTED, DATA = golden("labels.json"), shared_path("data/pavebench")
SITE = EXPECTED["site"]


def imported(flags, folder, monkeypatch, out):
    monkeypatch.chdir(folder)
    assert main(["import", *shlex.split(flags), "--out-dir", str(out)]) == 0
    return pavebench.load_manifest(out / "manifest.jsonl", allow_guide=True)


@pytest.mark.parametrize("flags", SITE["imports"])
def test_every_format_gives_the_same_scores(flags, tmp_path, monkeypatch):
    (case,) = imported(flags, DATA / "labels", monkeypatch, tmp_path)
    pavebench.predictions_from_masks("prediction", tmp_path / "p.jsonl", track="pure_segmentation")
    scores = pavebench.score_manifest([case], tmp_path / "p.jsonl")
    for key, value in SITE["row"].items():
        close = pytest.approx(value, abs=0.005) if "edge" in key else pytest.approx(value)
        assert getattr(scores.results[0], key) == close, key
    for key, value in SITE["summary"].items():
        assert scores.summary.intervals[key].value == pytest.approx(value)


@pytest.mark.parametrize("flags", [SITE["imports"][n] for n in (0, 3, 6, 9)])
def test_tiles(flags, tmp_path, monkeypatch):
    cases = imported(f"{flags} --tile 100", DATA / "labels", monkeypatch, tmp_path)
    assert SITE["tilesOf100"] == {
        case.case_id: {
            "size": [case.width, case.height],
            "gt_area_px": case.pavement.region.area,
            "ignored_px": case.ignored.area if case.ignored else 0,
        }
        for case in cases
    }


def test_baker_lake(tmp_path, monkeypatch):
    cases = imported(EXPECTED["bakerLake"]["flags"], DATA, monkeypatch, tmp_path)
    for case, (name, known) in zip(cases, EXPECTED["bakerLake"]["cases"].items(), strict=True):
        area = case.pavement.region.area
        assert case.case_id == name
        assert [area, case.square_feet(area)] == pytest.approx([*known.values()], rel=1e-4)


@pytest.mark.parametrize(
    ("name", "keys", "iou"),
    [
        ("field/polygonised.geojson", {"classId": 1}, 1),
        ("field/polygonised.geojson", {}, 0.319),
        ("labels/masks-ids/site.png", {"classId": [2, 3]}, 1),
        ("labels/masks-colours/site.png", {"classId": ["#808080", "#c8c8ff"]}, 1),
        ("field/nested-channels.npy", {"classId": 0}, 1),
        ("field/internal-mask.tif", {}, 1),
        ("field/scaled.tif", {"threshold": 0.5}, 1),
        ("field/exif-rotated.png", {}, 0.245),
        ("field/padded.png", {"resize": True}, 0.411),
        ("field/padded.png", {"padding": "end"}, 1),
        ("field/bridged.geojson", {}, 0),
        ("field/bridged.geojson", {"bridgedHoles": True}, 1),
        ("field/crs-on-geometry.geojson", {}, 1),
        ("field/crs-as-code.geojson", {}, 1),
    ],
)
def test_awkward_answers(name, keys, iou, tmp_path):
    answer = {"geometryPath" if "geojson" in name else "maskPath": str(DATA / name)}
    line = samples.prediction("site", answer, task="semantic_mask", **keys)
    scores = pavebench.score_manifest(
        DATA / "field/manifest.jsonl", samples.write_lines(tmp_path / "p.jsonl", [line])
    )
    assert scores.summary.mean_iou == pytest.approx(iou, abs=1e-9 if iou in (0, 1) else 5e-4)


@pytest.mark.parametrize(
    ("image", "labels", "ignores"),
    [
        ("field/collar.tif", "labels/masks-ids/site.png --class-id 2", True),
        ("field/infrared-as-alpha.tif", "labels/masks-ids/site.png --class-id 2", False),
        ("labels/ortho/site.tif", "field/label-nodata-0.tif", False),
    ],
)
def test_what_is_ignored(image, labels, ignores, tmp_path, monkeypatch):
    (case,) = imported(f"--images {image} --labels {labels}", DATA, monkeypatch, tmp_path)
    assert bool(case.ignored) == ignores
