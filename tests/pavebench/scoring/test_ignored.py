"""Ignored ground, the least island area, and the pooled scores."""

import numpy as np
import pytest
import shapely
from msgspec.structs import asdict, replace
from sklearn import metrics

import pavebench
from pavebench import Settings
from pavebench.geometry.polygons import parts_of
from pavebench.geometry.runs import Runs
from pavebench.io.shapes import parts_record
from tests.pavebench import samples
from tests.pavebench.samples import CLICKED, GOLD, LOT, box, case, centres_in, polygon, prediction

pytestmark = [pytest.mark.kernel, pytest.mark.filterwarnings("ignore::pavebench.InputWarning")]
GOLDEN = samples.golden("labels.json")
STRIP = polygon(box(18, 0, 22, 20))


def record(shape):
    return parts_record(parts_of(shape))


@pytest.mark.parametrize("form", ["asPolygon", "asMask"])
@pytest.mark.parametrize("known", GOLDEN["ignore"], ids=lambda each: each["name"])
def test_golden_cases(known, form):
    truth = case(gold=known["gold"], ignore=known["ignore"], resolutionMetersPerPixel=0.3)
    answer = shapely.Polygon(*known["answer"].values())
    options = {
        "task": "semantic_mask",
        "settings": Settings(min_island_area_m2=known["minIslandArea"]),
    }
    if form == "asMask":
        row = pavebench.score_mask(truth, centres_in(answer), **options)
    else:
        row = pavebench.score_polygon(truth, answer, **options)
    for key, value in known[form].items():
        assert getattr(row, key) == pytest.approx(value, abs=0.005 if "edge" in key else 1e-6), key


@pytest.mark.parametrize("seed", range(15))
def test_nothing_said_inside_ignored_ground_moves_a_number(seed):
    rng = np.random.default_rng(seed)
    hidden = shapely.MultiPoint(rng.uniform((12, 0), (40, 20), (6, 2))).convex_hull
    truth = case(ignore=record(hidden))
    answer = shapely.Polygon(*GOLD.values()).buffer(rng.uniform(-1, 1), join_style="mitre")
    inner = hidden.buffer(-0.01)
    polygons = answer, answer | inner, answer - inner.buffer(-0.5)
    mask, inside = centres_in(answer), centres_in(hidden)
    masks = mask, mask | inside, np.where(inside, rng.random(mask.shape) < 0.5, mask)
    for first, *others in (
        [asdict(pavebench.score_polygon(truth, each)) for each in polygons],
        [
            asdict(pavebench.score_mask(truth, each, task=CLICKED, clicked_component_only=True))
            for each in masks
        ],
    ):
        assert first["error"] is None
        for other in others:
            assert other == pytest.approx(first, abs=1e-9)


def test_an_answer_that_is_all_ignored_is_an_empty_answer():
    slanted = polygon([[20.1, 0], [40, 0], [40, 20], [27.3, 20]])
    inside = polygon([[20.1 + 7.2 / 3, 20 / 3], [40, 5], [27.3, 20]])
    assert pavebench.score_polygon(case(ignore=slanted), inside).error == "empty_prediction"
    row = pavebench.score_polygon(case(ignore=slanted, gold=polygon([])), inside)
    assert (row.iou, row.passed) == (1, True)


def test_ignored_ground_parts_the_pavement_before_the_click_picks():
    truth = case(ignore=STRIP)
    row = pavebench.score_mask(
        truth, samples.gold_mask(), task=CLICKED, clicked_component_only=True
    )
    assert (row.iou, row.gt_area_px, row.iou_area) == (1, 14 * 16 - 16, 1)


def test_a_click_on_ignored_ground_is_waived():
    truth = case(ignore=STRIP, clicks=[{"x": 20, "y": 4}])
    mask = pavebench.score_mask(
        truth, samples.gold_mask(), task=CLICKED, clicked_component_only=True
    )
    for row in (mask, pavebench.score_polygon(truth, GOLD)):
        assert (row.iou, row.gt_area_px, row.passed) == (1, 496 - 64, True)


def test_a_click_whose_pixel_is_ignored_is_waived_for_a_mask():
    truth = case(ignore=polygon(box(6.3, 4.3, 8, 6)), clicks=[{"x": 6.1, "y": 4.1}])
    assert pavebench.score_mask(truth, samples.gold_mask(), clicked_component_only=True).passed


def test_validity_is_judged_before_and_repair_after_ignoring():
    bow_tie = polygon([[4, 2], [19, 2], [21, 18], [21, 2], [19, 18], [4, 18]])
    truth = case(gold=polygon(box(4, 2, 18, 18)), ignore=STRIP)
    row = pavebench.score_polygon(truth, bow_tie)
    assert (row.error, row.iou_repaired, row.fn_px) == (
        "invalid_polygon:self_intersecting_boundary",
        1,
        224,
    )


def test_stalls_on_ignored_ground_leave_both_counts():
    truth = case(ignore=STRIP, stallGold={"count": 5, "markers": [[20, 5], [21, 9], [30, 5]]})
    row = pavebench.score_stalls(truth, 4, [[19, 5], [30, 5]])
    assert (row.gt_count, row.pred_count, row.precision, row.recall) == (3, 3, 1, 1)
    assert pavebench.score_stalls(truth, 4).pred_count == 4


def test_ignored_ground_is_part_of_the_fingerprint_and_the_review(tmp_path):
    def fingerprint(**changes):
        scores = samples.scored(tmp_path, [prediction()], [samples.metadata(**changes)])
        return scores.provenance.fingerprints["area_truth"]

    beside = polygon(box(0, 0, 2, 2))
    assert fingerprint() == fingerprint(ignore=polygon([])) != fingerprint(ignore=beside)
    samples.write_png(tmp_path / "i.png", samples.gold_mask())
    file = samples.write_json(tmp_path / "m.json", samples.metadata(imagery={"imageFile": "i.png"}))
    pavebench.accept_case(file, reviewer="me", private=True)
    assert pavebench.load_case(file).review_status == "reviewed_private"
    samples.write_json(file, samples.read_json(file) | {"ignore": beside})
    assert pavebench.load_case(file, allow_guide=True).review_status == "guide"


def test_the_least_island_area_decides_a_polygons_pass_and_forfeits_the_badge(tmp_path):
    specks = polygon(LOT, samples.ISLAND, *(box(20 + 3 * n, 6, 22 + 3 * n, 7) for n in range(3)))
    for least, islands in ((0, 4), (0.5, 4), (0.51, 1)):
        settings = Settings(min_island_area_m2=least)
        scores = samples.scored(tmp_path, [prediction(answer=specks)], settings=settings)
        assert (scores.results[0].pred_cutout_count, scores.results[0].passed) == (
            islands,
            islands == 1,
        )
        unmet = pavebench.check_badge(scores, "full_auto").unmet
        assert ("it was scored with --min-island-area" in unmet) == bool(least)
    with pytest.warns(pavebench.InputWarning, match="needs a pixel size"):
        row = pavebench.score_polygon(
            case(resolutionMetersPerPixel=None), specks, settings=settings
        )
    assert row.pred_cutout_count == 4


def test_golden_pooled_scores(tmp_path):
    cases, lines = [], []
    for n, known in enumerate(GOLDEN["pooledCases"]):
        width, height = known["size"]
        shapes = {
            key: polygon(box(*known[key]) if known[key] else []) for key in ("gold", "ignore")
        }
        size = {"imageSize": {"width": width, "height": height}}
        cases.append(samples.metadata(n, resolutionMetersPerPixel=known["gsd"], **size, **shapes))
        if known["answer"] != "missing":
            drawn = shapely.box(*known["answer"] or (0, 0, 0, 0))
            np.save(tmp_path / f"{n}.npy", centres_in(drawn, width, height))
            lines.append(prediction(n, {"maskPath": f"{n}.npy"}, task="semantic_mask"))
    scores = samples.scored(tmp_path, lines, cases, ["semantic_mask"])
    pavebench.save_scores(scores, tmp_path / "scores.json")
    summary = samples.read_json(tmp_path / "scores.json")["summary"]
    for key, value in GOLDEN["pooledSummary"].items():
        assert summary[key] == summary["intervals"][key]["value"] == pytest.approx(value)


def test_pooled_scores_equal_scikit_learns_and_have_jackknife_intervals():
    rng = np.random.default_rng(0)
    gold, predicted, hidden = (rng.random((6, 12, 16)) < share for share in (0.5, 0.4, 0.2))
    accumulator = pavebench.Accumulator()
    accumulator.add(gold, predicted, range(6), hidden)
    summary = accumulator.compute().summary
    pairs = gold[~hidden], predicted[~hidden]
    assert (
        summary.pooled_iou,
        summary.pooled_precision,
        summary.pooled_recall,
        summary.pooled_dice,
    ) == pytest.approx(
        [
            score(*pairs)
            for score in (
                metrics.jaccard_score,
                metrics.precision_score,
                metrics.recall_score,
                metrics.f1_score,
            )
        ]
    )
    kept = [~hidden & (np.arange(6) != n)[:, None, None] for n in range(6)]
    left_out = np.array([metrics.jaccard_score(gold[each], predicted[each]) for each in kept])
    half = 2.570582 * np.sqrt(5 / 6 * np.square(left_out - summary.pooled_iou).sum())
    assert summary.intervals["pooledIou"].low == pytest.approx(summary.pooled_iou - half)


def test_a_blank_model_on_mostly_empty_tiles_has_a_pooled_iou_of_zero():
    gold = np.zeros((10, 4, 4))
    gold[0] = 1
    accumulator = pavebench.Accumulator()
    accumulator.add(gold, np.zeros_like(gold), range(10))
    scores = accumulator.compute()
    summary = scores.summary
    assert (summary.mean_iou, summary.pooled_iou, summary.pooled_precision) == (0.9, 0, None)
    assert "pooledIou" in [check.metric for check in pavebench.compare(scores, scores).checks]
    released = replace(scores, results=[replace(row, tp_px=None) for row in scores.results])
    with pytest.raises(pavebench.InputError, match="cannot gate pooledIou"):
        pavebench.compare(released, scores, tolerances={"pooledIou": 0.01})


@pytest.mark.parametrize("seed", range(20))
def test_run_arithmetic_matches_arrays(seed):
    first, second = np.random.default_rng(seed).random((2, 9, 11)) < 0.55
    ours, theirs = Runs.from_array(first), Runs.from_array(second)
    left = ours.minus(theirs)
    assert (left.array() == first & ~second).all()
    assert (ours.inverted().array() == ~first).all()
    shape = ours.shape()
    assert shape.is_valid
    assert shape.equals(
        shapely.union_all([shapely.box(x, y, x + 1, y + 1) for y, x in np.argwhere(first)])
    )
    state = np.pad(np.where(second, 5, first), 1)
    expected = sum(np.count_nonzero(np.abs(np.diff(state, axis=axis)) == 1) for axis in (0, 1))
    edges = left.outline(theirs)
    assert np.abs(edges[:, 2:] - edges[:, :2]).sum() == expected


def test_an_island_under_one_pixel_counts_where_the_pixel_size_is_unknown():
    speck = polygon(LOT, box(20, 6, 20.5, 6.5))
    assert (
        pavebench.score_polygon(case(resolutionMetersPerPixel=None), speck).pred_cutout_count == 1
    )


def test_each_hole_of_a_mask_pairs_with_its_own_island():
    islands = [box(6 + 7 * n, 6, 8 + 8 * n, 10) for n in range(4)]
    mask = centres_in(shapely.Polygon(LOT, islands))
    row = pavebench.score_mask(case(gold=polygon(LOT, *islands)), mask)
    assert (row.islands_matched, row.cutout_found) == (4, 4)
