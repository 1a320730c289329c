"""Score files: one row per prediction, and their summaries. Field order is the order on disk.

Fields with defaults are absent from files that the original PaveBench wrote.
"""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from evalcore.schemas import Estimate, Provenance
from pavebench.records.predictions import MISSING
from pavebench.records.settings import DEFAULT_CONVENTIONS, Conventions

# Bounded, so that the sums over a damaged file cannot overflow.
Number = Annotated[float, msgspec.Meta(ge=-1e100, le=1e100)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class AreaResult(msgspec.Struct, frozen=True, kw_only=True):
    """The score of one polygon or mask. The manual's metrics page defines each field."""

    case_id: str
    task: str
    track: str
    iou: Number
    gt_area_px: Number
    pred_area_px: Number
    gt_sqft: Number | None
    pred_sqft: Number | None
    area_delta_pct: Number
    gt_cutout_count: Count
    pred_cutout_count: Count
    cutout_score: Number
    target_click_contained: bool
    passed: bool
    error: str | None
    cutout_recovery: Number
    cutout_found: Count
    cutout_expected: Count
    latency_ms: Number | None = None
    cost_usd: Number | None = None
    gsd_meters: Number | None = None
    gsd_tier: str = "unknown"
    split: str = "unspecified"
    missed_sqft: Number | None = None
    extra_sqft: Number | None = None
    edge_f_score: Number | None = None
    edge_p95_m: Number | None = None
    islands_matched: Count = 0
    island_precision: Number | None = None
    island_recall: Number | None = None
    iou_area: Number | None = None
    iou_repaired: Number | None = None
    pred_area_px_repaired: Number | None = None
    repaired: str | None = None
    error_detail: str | None = None
    attempt: Count = 1
    review_status: str | None = None
    uses_gold_geometry: bool = False
    app_valid: bool | None = None
    conventions: Conventions = DEFAULT_CONVENTIONS
    site: str | None = None
    latency_source: str | None = None
    tp_px: Number | None = None
    fp_px: Number | None = None
    fn_px: Number | None = None
    ignored_px: Number | None = None


class StallResult(msgspec.Struct, frozen=True, kw_only=True):
    """The score of one stall count. The manual's metrics page defines each field."""

    case_id: str
    task: str
    track: str
    gt_count: Count | None
    pred_count: Count
    count_error_pct: Number | None
    abs_count_error_pct: Number | None
    has_markers: bool = False
    matched: Count = 0
    precision: Number | None = None
    recall: Number | None = None
    f1: Number | None = None
    median_location_error_m: Number | None = None
    passed: bool
    error: str | None
    latency_ms: Number | None = None
    cost_usd: Number | None = None
    gsd_meters: Number | None = None
    gsd_tier: str = "unknown"
    split: str = "unspecified"
    total_distance_m: Number | None = None
    error_detail: str | None = None
    attempt: Count = 1
    review_status: str | None = None
    uses_gold_geometry: bool = False
    app_valid: bool | None = None
    conventions: Conventions = DEFAULT_CONVENTIONS
    site: str | None = None
    latency_source: str | None = None


Result = AreaResult | StallResult


class AreaSummary(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """Area rows pooled with equal weight. On disk the names are camelCase.

    `cases` counts rows. The `by_` groups are filled at the top level only.
    """

    cases: Count
    passes: Count
    missing_predictions: Count
    empty_predictions: Count
    invalid_polygons: Count
    mean_iou: Number
    mean_area_delta_pct: Number
    median_area_delta_pct: Number
    p90_area_delta_pct: Number
    median_sqft_delta: Number | None
    p90_sqft_delta: Number | None
    mean_cutout_recovery: Number | None
    cutout_cases_scored: Count
    latency_cases: Count
    p50_latency_ms: Number | None
    p95_latency_ms: Number | None
    latency_class: str
    cost_cases: Count
    mean_cost_usd: Number | None
    total_cost_usd: Number | None
    distinct_cases: Count | None = None
    valid_predictions: Count | None = None
    app_valid_cases: Count = 0
    app_valid_rate: Number | None = None
    mean_missed_sqft: Number | None = None
    mean_extra_sqft: Number | None = None
    mean_edge_f_score: Number | None = None
    median_edge_p95_m: Number | None = None
    island_precision: Number | None = None
    island_recall: Number | None = None
    pooled_iou: Number | None = None
    pooled_precision: Number | None = None
    pooled_recall: Number | None = None
    pooled_dice: Number | None = None
    latency_source: str | None = None
    intervals: dict[str, Estimate] = {}
    by_track: "dict[str, AreaSummary]" = {}
    by_gsd_tier: "dict[str, AreaSummary]" = {}
    by_split: "dict[str, AreaSummary]" = {}
    by_task: "dict[str, AreaSummary]" = {}


class StallSummary(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """Stall rows pooled with equal weight, laid out like `AreaSummary`."""

    cases: Count
    passes: Count
    missing_predictions: Count
    scored_count: Count
    mean_abs_count_error_pct: Number | None
    median_abs_count_error_pct: Number | None
    p90_abs_count_error_pct: Number | None
    cases_with_markers: Count
    mean_precision: Number | None
    mean_recall: Number | None
    mean_f1: Number | None
    median_location_error_m: Number | None
    latency_cases: Count
    p50_latency_ms: Number | None
    p95_latency_ms: Number | None
    latency_class: str
    cost_cases: Count
    mean_cost_usd: Number | None
    total_cost_usd: Number | None
    distinct_cases: Count | None = None
    valid_predictions: Count | None = None
    app_valid_cases: Count = 0
    app_valid_rate: Number | None = None
    latency_source: str | None = None
    intervals: dict[str, Estimate] = {}
    by_track: "dict[str, StallSummary]" = {}
    by_gsd_tier: "dict[str, StallSummary]" = {}
    by_split: "dict[str, StallSummary]" = {}


class Scores(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """A scored submission: what a score file holds.

    Attributes:
        summary: The area rows, pooled.
        results: One row for each area prediction, or for each one that is missing.
        stall_summary: The stall rows, pooled; None if there are none.
        stall_results: The same as `results`, for `stall_count`.
        ignored_predictions: How many predictions were for a case or task that was not asked.
        skipped_area_cases: How many reviewed cases lost all their area tasks to a choice of tasks.
        provenance: Versions, settings and fingerprints; None in the original's files.
        warnings: What a reader of the intervals should know.
    """

    summary: AreaSummary
    results: list[AreaResult]
    stall_summary: StallSummary | None = None
    stall_results: list[StallResult] = []
    ignored_predictions: Count = 0
    skipped_area_cases: Count = 0
    provenance: Provenance | None = None
    warnings: list[str] = []


def all_rows(scores: Scores) -> list[Result]:
    return [*scores.results, *scores.stall_results]


def tracks_of(rows: Sequence[Result]) -> list[str]:
    """The tracks that the predictions among some rows declare."""
    return sorted({row.track for row in rows if row.error != MISSING})
