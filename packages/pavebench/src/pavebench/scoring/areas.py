"""The score of one polygon or mask."""

from typing import NamedTuple

import shapely
from msgspec.structs import replace

from pavebench.geometry.polygons import EMPTY, Region
from pavebench.geometry.runs import Runs, exact_overlap
from pavebench.records.cases import Case, Target, target_of
from pavebench.records.predictions import NO_BOUNDARY, AreaAnswer, Failure, InvalidPolygon
from pavebench.records.results import AreaResult
from pavebench.records.settings import Settings
from pavebench.scoring.edges import clear_of, edge_quality
from pavebench.scoring.islands import compare_islands

MIN_IOU = 0.86
MAX_AREA_DELTA = 0.08
MAX_CUTOUT_MISCOUNT = 2
_ROUNDING = 1e-12


class _Overlap(NamedTuple):
    """Areas in pixels. For a mask, `gold` counts the pixels whose centres the gold holds."""

    gold: float
    predicted: float
    shared: float

    @property
    def iou(self) -> float:
        union = self.gold + self.predicted - self.shared
        return self.shared / union if union else 1.0


def score_area(case: Case, task: str, answer: AreaAnswer, settings: Settings) -> AreaResult:
    """Score an answer. The fields that describe the case and the submission are left unset."""
    target = target_of(case, task)
    if isinstance(answer, InvalidPolygon):
        return _score_invalid(case, task, answer, settings)
    if isinstance(answer, Failure):
        return _failed(case, task, answer, settings)
    answer = counted_part(case, answer)
    if isinstance(answer, Region) and not answer.area and target.gold.region.area:
        return _failed(case, task, NO_BOUNDARY, settings)
    return _measured(case, task, target, answer, settings)


def counted_part(case: Case, area: Region | Runs) -> Region | Runs:
    """What is left of an answer without the ignored ground."""
    if case.ignored is None:
        return area
    return (
        area.minus(case.ignored.pixels) if isinstance(area, Runs) else case.ignored.taken_from(area)
    )


def gold_pixels(case: Case, gold: Region) -> Runs:
    """The gold as a mask sees it: the counted pixels whose centres it holds."""
    pixels = Runs.painted(gold.outline, case.width, case.height)
    return pixels.minus(case.ignored.pixels) if case.ignored else pixels


def _score_invalid(case: Case, task: str, answer: InvalidPolygon, settings: Settings) -> AreaResult:
    target, repaired = target_of(case, task), answer.repaired
    if repaired and case.ignored:
        repaired = case.ignored.taken_from(repaired)
    if repaired and settings.repair:
        result = replace(_measured(case, task, target, repaired, settings), repaired=answer.reason)
    else:
        result = _failed(case, task, answer.failure, settings)
        result = replace(result, pred_cutout_count=answer.cutout_count)
    if repaired is None:
        return result
    iou = _polygon_overlap(target.gold.region, repaired).iou
    return replace(result, iou_repaired=iou, pred_area_px_repaired=repaired.area)


def _failed(case: Case, task: str, failure: Failure, settings: Settings) -> AreaResult:
    """A row with nothing predicted, which earns nothing even where the truth is empty."""
    nothing = _measured(case, task, target_of(case, task), EMPTY, settings)
    return replace(
        nothing,
        iou=0.0,
        area_delta_pct=1.0,
        cutout_score=0.0,
        target_click_contained=False,
        passed=False,
        edge_f_score=None if nothing.edge_f_score is None else 0.0,
        edge_p95_m=None,
        error=failure.code,
        error_detail=failure.detail,
    )


def _measured(
    case: Case, task: str, target: Target, answer: Region | Runs, settings: Settings
) -> AreaResult:
    gold, ignored, click = target.gold.region, case.ignored, target.click
    if isinstance(answer, Region):
        overlap, outline = _polygon_overlap(gold, answer), clear_of(answer.outline, ignored)
        ignored_area = ignored.area if ignored else 0.0
    else:
        hidden = ignored.pixels if ignored else None
        overlap, outline = _mask_overlap(gold_pixels(case, gold), answer), answer.outline(hidden)
        ignored_area = float(hidden.area) if hidden else 0.0
        click = None if click and hidden and hidden.covers(click) else click
    true_outline, tolerance = clear_of(gold.outline, ignored), settings.edge_tolerance_m
    edges = edge_quality(true_outline, outline, case.pixel_size_m, tolerance, ignored)
    true_islands, _, islands = compare_islands(case, gold, answer, settings.min_island_area_m2)
    expected, predicted = len(true_islands), len(islands.predicted_sizes)
    found, matched = islands.found(), len(islands.matches())
    island_areas = shapely.area(true_islands)
    delta = abs(overlap.predicted - gold.area) / gold.area if gold.area else float(answer.area > 0)
    has_click = click is None or answer.covers(click)
    # A mask's speckle would count as islands, so only polygons must get their number right.
    counted_well = isinstance(answer, Runs) or abs(predicted - expected) <= MAX_CUTOUT_MISCOUNT
    close = overlap.iou >= MIN_IOU - _ROUNDING and delta <= MAX_AREA_DELTA + _ROUNDING
    return AreaResult(
        case_id=case.case_id,
        task=task,
        track="",
        iou=overlap.iou,
        gt_area_px=gold.area,
        pred_area_px=overlap.predicted,
        gt_sqft=case.square_feet(gold.area),
        pred_sqft=case.square_feet(overlap.predicted),
        area_delta_pct=delta,
        gt_cutout_count=expected,
        pred_cutout_count=predicted,
        cutout_score=max(0.0, 1 - abs(predicted - expected) / (expected or 5)),
        target_click_contained=has_click,
        passed=close and has_click and counted_well,
        error=None,
        cutout_recovery=float(island_areas[found].sum() / island_areas.sum()) if expected else 1.0,
        cutout_found=int(found.sum()),
        cutout_expected=expected,
        missed_sqft=case.square_feet(overlap.gold - overlap.shared),
        extra_sqft=case.square_feet(overlap.predicted - overlap.shared),
        edge_f_score=edges.f_score,
        edge_p95_m=edges.p95_m,
        islands_matched=matched,
        island_precision=matched / predicted if predicted else None,
        island_recall=matched / expected if expected else None,
        iou_area=_area_iou(gold, answer) if isinstance(answer, Runs) else None,
        tp_px=overlap.shared,
        fp_px=overlap.predicted - overlap.shared,
        fn_px=overlap.gold - overlap.shared,
        ignored_px=ignored_area,
    )


def _mask_overlap(gold: Runs, answer: Runs) -> _Overlap:
    shared = answer.overlaps(gold.starts, gold.stops)[2].sum()
    return _Overlap(float(gold.area), float(answer.area), float(shared))


def _polygon_overlap(gold: Region, answer: Region) -> _Overlap:
    # In a list, as shapely keeps the GIL for single geometries.
    (shared,) = shapely.intersection([gold.shape], answer.shape)
    return _bounded(gold.area, answer.area, shared.area)


def _area_iou(gold: Region, mask: Runs) -> float:
    return _bounded(gold.area, mask.area, exact_overlap(gold.outline, mask)).iou


def _bounded(gold: float, predicted: float, shared: float) -> _Overlap:
    """Keep rounding from pushing an IoU past 1."""
    return _Overlap(gold, predicted, min(shared, gold, predicted))
