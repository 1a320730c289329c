"""One prediction for every case, and the map of errors."""

import numpy as np
import pytest
import rasterio
import shapely
from rasterio import warp

import pavebench
from pavebench.cli import main
from tests.pavebench import samples
from tests.pavebench.samples import CLICKED, ISLAND, LOT, UTM, box, gold_mask, placed, prediction

pytestmark = pytest.mark.filterwarnings("ignore::pavebench.InputWarning")
NEXT = (0.5, 0, 430_020, 0, -0.5, 4_600_000)
CASES = [
    placed(case_id="west"),
    placed(NEXT, case_id="east"),
    placed((0.5, 0, 431_000, 0, -0.5, 4_600_000), case_id="far"),
    samples.metadata("nowhere"),
]


def east(ring):
    return [[x + 40, y] for x, y in ring]


def rows(folder, answer, cases=CASES, own=(), **keys):
    lines = [prediction("*", answer, costUsd=1, **keys), *own]
    return {row.case_id: row for row in samples.scored(folder, lines, cases).results}


def test_a_mosaic_answers_the_cases_that_it_reaches(tmp_path):
    samples.write_tiff(tmp_path / "m.tif", np.tile(gold_mask(), 2).astype(np.uint8), *UTM)
    found = rows(tmp_path, {"maskPath": "m.tif"})
    assert [row.error or row.iou for row in found.values()] == [1, 1, *["missing_prediction"] * 2]
    assert (found["east"].latency_ms, found["east"].cost_usd) == (None, None)


def test_a_line_of_its_own_wins_and_a_case_may_be_named_star(tmp_path):
    samples.write_tiff(tmp_path / "m.tif", np.tile(gold_mask(), 2).astype(np.uint8), *UTM)
    found = rows(tmp_path, {"maskPath": "m.tif"}, own=[prediction("east", samples.polygon(LOT))])
    assert (found["west"].iou, found["east"].iou, found["east"].attempt) == (1, 496 / 512, 1)
    found = rows(tmp_path, {"maskPath": "m.tif"}, [placed(case_id="*"), CASES[1]])
    assert (found["*"].latency_ms, found["east"].error) == (900, "missing_prediction")


def test_the_meaning_of_values_is_decided_from_the_whole_file(tmp_path):
    faint_then_clear = np.hstack([gold_mask() * 1, gold_mask() * 255]).astype(np.uint8)
    samples.write_tiff(tmp_path / "m.tif", faint_then_clear, *UTM)
    found = rows(tmp_path, {"maskPath": "m.tif"}, threshold=0.5)
    assert (found["west"].iou, found["east"].iou) == (0, 1)


@pytest.mark.parametrize("case_id", ["*", "west"])
def test_limits_apply_to_the_window(case_id, tmp_path):
    profile = {
        "crs": UTM[0],
        "transform": rasterio.Affine(*UTM[1]),
        "tiled": True,
        "sparse_ok": True,
    }
    with rasterio.open(
        tmp_path / "m.tif", "w", "GTiff", 13_001, 13_001, 1, dtype="uint8", **profile
    ) as file:
        file.write(gold_mask().astype(np.uint8), 1, window=((0, 20), (0, 40)))
    scores = samples.scored(tmp_path, [prediction(case_id, {"maskPath": "m.tif"})], CASES[:1])
    assert scores.summary.mean_iou == 1


@pytest.mark.parametrize("name", ["m.geojson", "m.gpkg", "m.shp", "m.kml"])
def test_a_layer_is_clipped_and_picked_by_class(name, tmp_path):
    lots = ({"DN": 1}, LOT, ISLAND), ({"DN": 1}, east(LOT), east(ISLAND))
    samples.write_layer(tmp_path / name, samples.layer(*lots, ({"DN": 0}, box(-9, -9, 99, 2))))
    found = rows(tmp_path, {"geometryPath": name}, classId=1)
    assert [row.error or row.iou for row in found.values()] == [
        1,
        1,
        "empty_prediction",
        "missing_prediction",
    ]
    found = rows(tmp_path, {"geometryPath": name})
    assert (found["west"].error, found["west"].pred_area_px) == (None, 496 + 80)


def test_an_invalid_feature_fails_only_the_cases_that_it_reaches(tmp_path):
    bow_tie = [[44, 2], [76, 18], [76, 2], [44, 18]]
    samples.write_layer(tmp_path / "m.geojson", samples.layer(({}, LOT, ISLAND), ({}, bow_tie)))
    found = rows(tmp_path, {"geometryPath": "m.geojson"})
    assert (found["west"].iou, found["east"].error) == (
        1,
        "invalid_polygon:self_intersecting_boundary",
    )
    assert "feature 1" in found["east"].error_detail


def test_the_clicked_component_of_both_kinds(tmp_path):
    pixels = gold_mask().astype(np.uint8)
    pixels[0, :2] = 1
    samples.write_tiff(tmp_path / "m.tif", pixels, *UTM)
    samples.write_layer(
        tmp_path / "m.geojson", samples.layer(({}, LOT, ISLAND), ({}, box(0, 0, 2, 1)))
    )
    for answer in ({"maskPath": "m.tif"}, {"geometryPath": "m.geojson"}):
        assert rows(tmp_path, answer)["west"].iou == 496 / 498
        assert rows(tmp_path, answer, clickedComponent=True)["west"].iou == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [({"maskPath": "m.png"}, "must be georeferenced"), (samples.GOLD, "maskPath or geometryPath")],
)
def test_what_cannot_be_placed_says_so(answer, cause, tmp_path):
    samples.write_png(tmp_path / "m.png", gold_mask())
    assert cause in rows(tmp_path, answer)["west"].error_detail


def test_an_ordinary_line_with_other_lots_names_the_way(tmp_path):
    row = samples.row_of(
        tmp_path, {"geometry": samples.layer(({}, LOT), ({}, east(LOT)))}, placed()
    )
    assert row.error == "invalid_polygon:outside_image"
    assert '"caseId": "*"' in row.error_detail


def test_the_map_of_errors_adds_up_to_the_rows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    samples.write_tiff(tmp_path / "m.tif", np.roll(gold_mask(), 3, axis=1).astype(np.uint8), *UTM)
    cases = [placed(case_id="west", ignore=samples.polygon(box(0, 0, 40, 5))), *CASES[1:]]
    lines = [
        prediction("*", {"maskPath": "m.tif"}),
        prediction("east", samples.polygon(box(5.5, 2, 38, 18))),
    ]
    samples.write_dataset(tmp_path, cases, [CLICKED])
    samples.write_lines(tmp_path / "p.jsonl", lines)
    files = "--manifest manifest.jsonl --predictions p.jsonl"
    assert main(f"score-manifest {files} --output s.json --errors e.geojson".split()) == 0
    assert "leaves out 1 case with no extent: nowhere" in capsys.readouterr().err
    features = samples.read_json(tmp_path / "e.geojson")["features"]
    for row in pavebench.load_scores("s.json").results[:3]:
        for kind in ("missed", "extra"):
            own = [
                e
                for e in features
                if (e["properties"]["caseId"], e["properties"]["kind"]) == (row.case_id, kind)
            ]
            square_feet = getattr(row, f"{kind}_sqft")
            assert sum(each["properties"]["sqft"] for each in own) == pytest.approx(square_feet)
            in_metres = (warp.transform_geom("EPSG:4326", UTM[0], each["geometry"]) for each in own)
            area = sum(shapely.geometry.shape(each).area for each in in_metres)
            assert area * 10.7639104 == pytest.approx(square_feet, rel=1e-6)
    assert (
        main(f"report {files} --scores s.json --output r.html --worst 1 --cases c.csv".split()) == 0
    )
    assert (tmp_path / "c.csv").read_text().startswith("case_id,task,attempt,passed,iou,")
