import numpy as np
import pytest
import shapely

import pavebench
from tests.pavebench.samples import GOLD, ISLAND, LOT, box, case, gold_mask, polygon, quietly

SQUARE_FEET_PER_PIXEL = 0.25 * 10.76391041671
PAD = box(0, 0, 2, 2)


def test_a_perfect_polygon_and_mask_score_one():
    for row in (pavebench.score_polygon(case(), GOLD), pavebench.score_mask(case(), gold_mask())):
        assert (row.iou, row.area_delta_pct, row.passed, row.edge_f_score) == (1, 0, True, 1)
        assert (row.cutout_recovery, row.island_precision, row.island_recall) == (1, 1, 1)
        assert row.gt_sqft == pytest.approx(496 * SQUARE_FEET_PER_PIXEL)


def test_a_shift_below_one_pixel_is_seen():
    row = pavebench.score_polygon(case(gold=polygon(LOT)), polygon(box(4.5, 2, 36.5, 18)))
    assert row.iou == pytest.approx(31.5 / 32.5)
    assert row.missed_sqft == row.extra_sqft == pytest.approx(8 * SQUARE_FEET_PER_PIXEL)


@pytest.mark.parametrize("seed", range(10))
def test_polygon_iou_matches_a_union(seed):
    answer = shapely.MultiPoint(np.random.default_rng(seed).random((9, 2)) * (40, 20)).convex_hull
    gold = shapely.Polygon(LOT, [ISLAND])
    with quietly():
        assert pavebench.score_polygon(case(), answer).iou == pytest.approx(
            (gold & answer).area / (gold | answer).area
        )


@pytest.mark.parametrize(
    ("answer", "passed"),
    [
        (polygon(box(4, 2, 27, 12)), True),
        (polygon(box(4, 2, 26.9, 12)), False),
        (polygon(box(4, 2, 31, 12)), True),
        (polygon(box(4, 2, 31.1, 12)), False),
        (polygon(box(5.8, 2, 30.8, 12)), True),
        (polygon(box(2, 2, 27, 12)), False),
        (polygon(box(4, 2, 29, 12), box(5, 3, 7, 5)), False),
        (polygon(box(4, 2, 29, 12), box(6, 3, 7, 5)), True),
        (polygon(box(4, 2, 29, 12), *(box(x, 6, x + 1, 7) for x in (10, 12))), True),
        (polygon(box(4, 2, 29, 12), *(box(x, 6, x + 1, 7) for x in (10, 12, 14))), False),
    ],
)
def test_the_pass_rule_at_its_edges(answer, passed):
    assert pavebench.score_polygon(case(gold=polygon(box(4, 2, 29, 12))), answer).passed is passed


def test_speckle_counts_as_islands_but_does_not_fail_a_mask():
    mask = gold_mask()
    mask[14, 20:30:2] = False
    row = pavebench.score_mask(case(), mask)
    assert (row.pred_cutout_count, row.island_precision, row.cutout_score, row.passed) == (
        6,
        1 / 6,
        0,
        True,
    )


@pytest.mark.parametrize(
    ("cutouts", "found", "matched"),
    [
        ([box(10, 6, 12, 10)], 1, 1),
        ([box(10, 6, 11.96, 10)], 0, 0),
        ([box(10, 6, 11.5, 10), box(12.5, 6, 14, 10)], 1, 0),
        ([box(8, 5, 16, 12)], 1, 0),
    ],
)
def test_found_needs_half_covered_and_matched_needs_half_iou(cutouts, found, matched):
    row = pavebench.score_polygon(case(), polygon(LOT, *cutouts))
    assert (row.cutout_found, row.islands_matched, row.island_recall) == (found, matched, matched)


def test_recovery_is_weighted_by_area():
    truth = case(gold=polygon(LOT, ISLAND, box(20, 6, 22, 8)))
    row = pavebench.score_polygon(truth, GOLD)
    assert (row.cutout_recovery, row.cutout_score, row.island_recall) == (0.8, 0.5, 0.5)


def test_a_scope_reports_what_was_missed_and_what_was_taken_outside():
    truth = case(scopeGold={"parts": [polygon(box(20, 2, 26, 18)), polygon(box(30, 2, 36, 18))]})
    with quietly():
        row = pavebench.score_polygon(truth, polygon(box(18, 2, 33, 18)), task="scope_polygon")
    assert row.missed_sqft == pytest.approx(3 * 16 * SQUARE_FEET_PER_PIXEL)
    assert row.extra_sqft == pytest.approx(6 * 16 * SQUARE_FEET_PER_PIXEL)
    assert row.target_click_contained, "a click outside the scope is not asked for"
    assert pavebench.score_polygon(case(), GOLD, task="scope_polygon").iou == 1


def test_the_clicked_task_uses_one_part_of_the_gold():
    truth = case(gold={"parts": [polygon(PAD), GOLD]})
    mask = gold_mask()
    mask[:2, :2] = True
    assert pavebench.score_polygon(truth, GOLD).iou == 1
    assert pavebench.score_polygon(truth, GOLD, task="semantic_mask").iou == 496 / 500
    assert pavebench.score_mask(truth, mask).iou == 1
    clicked = pavebench.score_mask(
        truth, mask, task="click_connected_polygon", clicked_component_only=True
    )
    assert clicked.iou == 1


@pytest.mark.filterwarnings("ignore::pavebench.InputWarning")
def test_empty_answers_and_empty_truth():
    nothing, blank = polygon([]), np.zeros((20, 40), bool)
    empty = pavebench.score_polygon(case(), nothing)
    assert (empty.error, empty.iou, empty.area_delta_pct, empty.edge_f_score) == (
        "empty_prediction",
        0,
        1,
        0,
    )
    assert (pavebench.score_mask(case(), blank).iou, pavebench.score_mask(case(), blank).error) == (
        0,
        None,
    )
    bare = case(gold=nothing)
    for row in (pavebench.score_polygon(bare, nothing), pavebench.score_mask(bare, blank)):
        assert (row.iou, row.area_delta_pct, row.passed, row.error) == (1, 0, True, None)
    for row in (pavebench.score_polygon(bare, GOLD), pavebench.score_mask(bare, gold_mask())):
        assert (row.iou, row.area_delta_pct, row.passed) == (0, 1, False)
