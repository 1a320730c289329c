import re

import numpy as np
import pytest
from rasterio.warp import transform

import pavebench
from tests.pavebench import samples
from tests.pavebench.samples import (
    GOLD,
    ISLAND,
    LOT,
    geojson,
    metadata,
    polygon,
    prediction,
    row_of,
    scored,
)

UTM = {"crs": "EPSG:32616", "transform": [0.5, 0, 430_000, 0, -0.5, 4_600_000]}
BOUNDS = {"west": -88.0, "south": 41.0, "east": -87.9996, "north": 41.0002}
FEATURE = {"type": "Feature", "properties": None, "geometry": geojson(LOT, ISLAND)}


def moved(change):
    return [change(np.array(ring, float)).tolist() for ring in (LOT, ISLAND)]


def in_crs(crs):
    return moved(
        lambda xy: np.column_stack(
            transform(UTM["crs"], crs, *(xy * (0.5, -0.5) + (430_000, 4_600_000)).T)
        )
    )


def in_bounds(xy):
    return np.array(xy) * (1e-5, -1e-5) + (-88.0, 41.0002)


@pytest.mark.parametrize(
    "answer",
    [
        polygon(*moved(lambda xy: xy[::-1])),
        polygon(*moved(lambda xy: xy[[2, 3, 0, 1, 2]])),
        polygon(*moved(lambda xy: np.repeat(xy, 3, axis=0))),
        polygon(*moved(lambda xy: np.column_stack([xy, [180] * 4]))),
        GOLD | {"count": 3, "maskPath": None},
        {"parts": [GOLD], "formatVersion": 1.0},
        polygon(*moved(lambda xy: xy.astype(str))),
        {"geometry": geojson(LOT, ISLAND)},
        {"geometry": FEATURE},
        {
            "geometry": {
                "type": "FeatureCollection",
                "features": [FEATURE, FEATURE | {"geometry": None}],
            }
        },
        {"geometry": {"type": "MultiPolygon", "coordinates": [[LOT, ISLAND]]}},
    ],
)
def test_equivalent_shapes_give_the_same_row(answer, tmp_path):
    assert (
        scored(tmp_path, [prediction(answer=answer)]).results
        == scored(tmp_path, [prediction()]).results
    )


@pytest.mark.parametrize(
    ("change", "declared", "advice"),
    [
        (lambda xy: xy[:, ::-1], {"axisOrder": "yx"}, "axisOrder yx"),
        (lambda xy: xy / (80, 20), {"coordinateSpace": "normalized_1"}, "normalized_1$"),
        (lambda xy: xy * (12.5, 50), {"coordinateSpace": "normalized_1000"}, "normalized_1000"),
        (
            lambda xy: (xy * (12.5, 50))[:, ::-1],
            {"coordinateSpace": "normalized_1000", "axisOrder": "yx"},
            "normalized_1000 and axisOrder yx",
        ),
        (lambda xy: xy * (0.5, -0.5) + (430_000, 4_600_000), {"crs": 32616}, "crs EPSG:32616"),
    ],
)
def test_conventions_apply_only_once_declared(change, declared, advice, tmp_path):
    answer = polygon(*moved(change))
    cases = [metadata(imagery=UTM, imageSize={"width": 80, "height": 20})]
    with pytest.warns(pavebench.InputWarning) as caught:
        assert scored(tmp_path, [prediction(answer=answer)], cases).results[0].iou < 0.5
    assert any(re.search(advice, str(warning.message)) for warning in caught)
    assert scored(tmp_path, [prediction(answer=answer | declared)], cases).results[
        0
    ].iou == pytest.approx(1)


@pytest.mark.parametrize(
    ("crs", "name"),
    [
        ("EPSG:4326", None),
        ("EPSG:4326", "urn:ogc:def:crs:OGC:1.3:CRS84"),
        ("EPSG:3857", "urn:ogc:def:crs:EPSG::3857"),
        ("EPSG:3435", "EPSG:3435"),
    ],
)
def test_a_geojson_file_in_any_crs_is_reprojected(crs, name, tmp_path):
    member = {"crs": {"type": "name", "properties": {"name": name}}} if name else {}
    samples.write_json(tmp_path / "out put" / "lé.geojson", geojson(*in_crs(crs)) | member)
    row = row_of(tmp_path, {"geometryPath": "out put\\lé.geojson"}, metadata(imagery=UTM))
    assert row.iou == pytest.approx(1, abs=1e-3)


def test_swapped_latitude_gets_a_hint_and_can_be_declared(tmp_path):
    answer = {"geometry": geojson(*[np.fliplr(ring).tolist() for ring in in_crs("EPSG:4326")])}
    row = row_of(tmp_path, answer, metadata(imagery=UTM))
    assert row.error == "crs_mismatch"
    assert all(text in row.error_detail for text in ("EPSG:32616", "EPSG:4326", "swapped"))
    assert row_of(
        tmp_path, answer | {"axisOrder": "yx"}, metadata(imagery=UTM)
    ).iou == pytest.approx(1)


def test_map_coordinates_need_a_case_with_an_extent(tmp_path):
    row = row_of(tmp_path, {"geometry": geojson(*in_crs("EPSG:3857")), "crs": "EPSG:3857"})
    assert (row.error, "no extent" in row.error_detail) == ("crs_mismatch", True)


@pytest.mark.parametrize("crs", ["EPSG:999999", "metres", "+proj=none"])
def test_an_unknown_crs_fails_its_row(crs, tmp_path):
    assert (
        "unknown CRS" in row_of(tmp_path, GOLD | {"crs": crs}, metadata(imagery=UTM)).error_detail
    )


def test_a_geographic_case_is_scored_in_pixels(tmp_path):
    x, y = in_bounds([6, 4])
    in_degrees = polygon(*moved(in_bounds))
    truth = metadata(
        coordinateSpace="geographic_wgs84",
        bounds=BOUNDS,
        gold=in_degrees,
        clicks=[{"x": x, "y": y}],
    )
    for answer in (GOLD, in_degrees, in_degrees | {"coordinateSpace": "geographic_wgs84"}):
        row = row_of(tmp_path, answer, truth)
        assert (row.iou, row.gt_area_px, row.passed) == (pytest.approx(1), pytest.approx(496), True)
    assert row_of(tmp_path, polygon(*moved(lambda xy: in_bounds(xy) + 1)), truth).iou == 0


@pytest.mark.parametrize(
    ("answer", "error", "detail"),
    [
        ({}, "invalid_prediction", "no boundary"),
        (GOLD | {"track": None}, "invalid_prediction", "no `track`"),
        (GOLD | {"cutouts": ISLAND}, "invalid_prediction", "cutouts[0][0]"),
        ({"boundary": [[1, "two"]] * 3}, "invalid_prediction", "boundary[0][1]"),
        ({"boundary": [[1, 1]] * 200_001}, "invalid_prediction", "200,001 vertices"),
        ({"boundary": [[]] * 400_001}, "invalid_prediction", "over the limit"),
        (GOLD | {"axisOrder": "zy"}, "invalid_prediction", "axisOrder"),
        ({"geometry": {"type": "LineString"}}, "invalid_prediction", "LineString"),
        ({"geometryPath": "gone.json"}, "invalid_prediction", "gone.json: cannot be read"),
        ({"maskPath": "gone.png"}, "unreadable_mask", "gone.png: no such file"),
        ({"maskPath": "manifest.jsonl"}, "unreadable_mask", "not a PNG"),
        ({"boundary": None}, "empty_prediction", "no boundary"),
    ],
)
def test_a_bad_prediction_fails_only_its_own_row(answer, error, detail, tmp_path):
    lines = [prediction("lot0", answer), prediction("lot1", polygon(LOT) | {"cutouts": None})]
    with pytest.warns(
        pavebench.InputWarning, match=f"predictions.jsonl: line 1: lot0 fails as {error}"
    ):
        bad, good = scored(tmp_path, lines, samples.fleet(2)).results
    assert (bad.error, bad.latency_ms, good.passed) == (error, 900, True)
    assert detail in bad.error_detail
    assert str(tmp_path) not in bad.error_detail


@pytest.mark.parametrize(
    "answer",
    [
        GOLD,
        {"count": -1},
        {"count": float("nan")},
        {"count": True},
        {"count": 1, "stalls": [[1, 2, 3, 4]]},
        {"count": 1, "stalls": [[1, float("inf")]]},
        {"count": 1, "stalls": [[]]},
    ],
)
def test_a_bad_stall_prediction_fails_even_where_there_are_no_stalls(answer, tmp_path):
    lines, cases = (
        [prediction(answer=answer, task="stall_count")],
        [metadata(stallGold={"count": 0})],
    )
    (row,) = samples.scored_quietly(tmp_path, lines, cases, ["stall_count"]).stall_results
    assert (row.error, row.passed) == ("invalid_prediction", False)


def test_geojson_nesting_is_limited(tmp_path):
    nested = FEATURE
    for _ in range(20):
        nested = {"type": "GeometryCollection", "geometries": [nested]}
    assert "nested over the limit" in row_of(tmp_path, {"geometry": nested}).error_detail


@pytest.mark.parametrize("task", ["semantic_mask", "stall_count"])
def test_points_in_the_wrong_zone_name_both_systems(task, tmp_path):
    ring = in_crs("EPSG:32616")[0]
    answer = {"boundary": ring, "count": 4, "stalls": ring, "crs": "EPSG:32617"}
    cases = [metadata(imagery=UTM, stallGold={"count": 4, "markers": LOT})]
    scores = samples.scored_quietly(tmp_path, [prediction(answer=answer, task=task)], cases, [task])
    (row,) = scores.results + scores.stall_results
    assert row.error == "crs_mismatch"
    assert "EPSG:32617 the points lie far from the image (EPSG:32616)" in row.error_detail


def test_a_stall_off_the_image_is_warned_of():
    case = samples.case(stallGold={"count": 1, "markers": [[20, 10]]})
    with pytest.warns(pavebench.InputWarning, match="outside the image"):
        assert pavebench.score_stalls(case, 1, [[500, 500]]).matched == 0
