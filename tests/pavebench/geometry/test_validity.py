import numpy as np
import pytest
import rasterio.features
import shapely

import pavebench
from tests.pavebench.samples import ISLAND, LOT, box, case, geojson, polygon, quietly

BOW_TIE = [[4, 2], [36, 18], [36, 2], [4, 18]]
REPAIR = pavebench.Settings(repair=True)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (polygon(box(4, 2, 41.01, 18)), "outside_image"),
        (polygon(box(4, 2, 1e300, 18)), "outside_image"),
        (polygon(box(4, 2, float("nan"), 18)), "non_finite"),
        (polygon(LOT, box(10, 6, float("inf"), 10)), "non_finite"),
        (polygon(BOW_TIE), "self_intersecting_boundary"),
        (
            polygon([[4, 2], [20, 10], [36, 18], [36, 2], [20, 10], [4, 18]]),
            "self_intersecting_boundary",
        ),
        (polygon([[4, 2], [36, 2], [39, 2], [36, 2], [36, 18]]), "self_intersecting_boundary"),
        (polygon([[4, 2], [8, 2], [12, 2]]), "self_intersecting_boundary"),
        (polygon(LOT + LOT), "self_intersecting_boundary"),
        (polygon(LOT, [[10, 6], [14, 10], [14, 6], [10, 10]]), "self_intersecting_cutout"),
        (polygon(LOT, box(37, 6, 39, 10)), "cutout_outside_boundary"),
        (polygon(LOT, box(4, 6, 8, 10)), "cutout_crosses_boundary"),
        (
            polygon([[4, 2], [20, 12], [36, 2], [36, 18], [4, 18]], box(6, 8, 34, 14)),
            "cutout_crosses_boundary",
        ),
        (polygon(LOT, ISLAND, box(12, 8, 16, 12)), "overlapping_cutouts"),
        (polygon(LOT, ISLAND, box(11, 7, 12, 8)), "overlapping_cutouts"),
        (polygon(LOT, ISLAND, box(14, 6, 18, 10)), "overlapping_cutouts"),
    ],
)
def test_invalid_polygons_fail_with_their_reason(answer, reason):
    with quietly():
        row = pavebench.score_polygon(case(), answer)
    assert (row.error, row.iou, row.passed) == (f"invalid_polygon:{reason}", 0, False)


@pytest.mark.parametrize(
    "answer", [polygon(LOT[:2]), polygon([LOT[0]] * 5), polygon(LOT, ISLAND[:2])]
)
def test_short_rings_keep_the_plain_error(answer):
    with quietly():
        assert pavebench.score_polygon(case(), answer).error == "invalid_polygon"


@pytest.mark.parametrize(
    ("answer", "area", "islands"),
    [
        (polygon(box(-1, -1, 41, 21)), 924, 0),
        (polygon(LOT, ISLAND, box(14, 10, 16, 12)), 492, 2),
        (polygon(LOT, [[4, 10], [8, 8], [8, 12]]), 504, 1),
        (polygon(LOT, [[20, 2], [22, 10], [20, 18], [18, 10]]), 480, 1),
        (polygon([[4, 2], [20, 10], [36, 2], [36, 18], [20, 10], [4, 18]]), 256, 0),
        (polygon([[4, 2], [20, 2], [18, 6], [22, 6], [20, 2], [36, 2], [36, 18], [4, 18]]), 504, 1),
    ],
)
def test_rings_that_only_touch_are_valid(answer, area, islands):
    row = pavebench.score_polygon(case(), answer)
    assert (row.error, row.pred_area_px, row.pred_cutout_count) == (None, area, islands)


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("seed", range(8))
def test_a_traced_mask_scores_like_the_mask(seed, connectivity):
    mask = np.random.default_rng(seed).random((20, 40)) < 0.7
    shapes = rasterio.features.shapes(mask.astype(np.uint8), mask, connectivity)
    traced = {"type": "GeometryCollection", "geometries": [shape for shape, _ in shapes]}
    as_mask, as_rings = pavebench.score_mask(case(), mask), pavebench.score_polygon(case(), traced)
    for field in [
        "error",
        "iou",
        "pred_cutout_count",
        "cutout_found",
        "islands_matched",
        "edge_f_score",
        "edge_p95_m",
    ]:
        assert getattr(as_rings, field) == pytest.approx(getattr(as_mask, field)), field


def test_repair_keeps_every_lobe_and_says_so():
    failed = pavebench.score_polygon(case(gold=polygon(LOT)), polygon(BOW_TIE))
    repaired = pavebench.score_polygon(case(gold=polygon(LOT)), polygon(BOW_TIE), settings=REPAIR)
    assert (failed.iou, failed.iou_repaired, failed.pred_area_px_repaired) == (0, 0.5, 256)
    assert (repaired.iou, repaired.error, repaired.repaired) == (
        0.5,
        None,
        "self_intersecting_boundary",
    )


def test_a_cutout_outside_hides_no_excess_even_when_repaired():
    answer = polygon(box(4, 2, 38, 18), ISLAND, box(0, 2, 2, 18))
    assert pavebench.score_polygon(case(), answer, settings=REPAIR).pred_area_px == 34 * 16 - 16


def test_adjoining_and_overlapping_parts_are_one_area():
    halves = [
        geojson(box(4, 2, 20, 18), ISLAND),
        geojson(box(20, 2, 36, 18)),
        geojson(box(18, 4, 30, 9)),
    ]
    row = pavebench.score_polygon(case(), {"type": "GeometryCollection", "geometries": halves})
    assert (row.iou, row.edge_p95_m) == (1, pytest.approx(0))


def test_a_scribble_is_refused_without_a_repair():
    scribble = np.random.default_rng(0).random((5000, 2)) * (40, 20)
    row = pavebench.score_polygon(case(), shapely.Polygon(scribble), settings=REPAIR)
    assert (row.error, row.iou_repaired) == ("invalid_polygon:too_tangled", None)


def test_a_pile_of_cutouts_is_refused_without_comparing_them_all():
    row = pavebench.score_polygon(case(), polygon(LOT, *[ISLAND] * 2000))
    assert row.error == "invalid_polygon:too_tangled"


def test_invalid_gold_is_repaired_with_a_warning():
    with pytest.warns(pavebench.InputWarning, match="overlapping_cutouts.*repaired"):
        truth = case(gold=polygon(LOT, ISLAND, ISLAND))
    assert pavebench.score_polygon(truth, polygon(LOT, ISLAND)).iou == 1
