"""Summaries in which every row weighs the same, failed and missing ones included."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from evalcore.stats import quantile
from pavebench.pooling import metrics
from pavebench.pooling.intervals import row_intervals
from pavebench.records.predictions import EMPTY_PREDICTION, INVALID_POLYGON, MISSING
from pavebench.records.results import AreaResult, AreaSummary, Result, StallResult, StallSummary
from pavebench.settings import Resampling

INSTANT_MS = 10_000
FAST_MS = 60_000
AREA_METRICS = (
    metrics.IOU,
    metrics.PASS_RATE,
    metrics.AREA_DELTA,
    metrics.MEDIAN_AREA_DELTA,
    metrics.CUTOUT_RECOVERY,
    metrics.EDGE_F_SCORE,
)
STALL_METRICS = (
    metrics.COUNT_ERROR,
    metrics.MEDIAN_COUNT_ERROR,
    metrics.PASS_RATE,
    metrics.STALL_F1,
)
_FAULTS_OF_THE_CASE = (None, "no_gold_count", "no_resolution_for_location_metrics")

Row = TypeVar("Row", AreaResult, StallResult)
Summary = TypeVar("Summary", AreaSummary, StallSummary)
Values = Iterable[float | None]


def summarise_areas(rows: Sequence[AreaResult], resampling: Resampling) -> AreaSummary:
    groupings = ("track", "gsd_tier", "split", "task")
    return _with_groups(rows, lambda group: _area_summary(group, resampling), groupings)


def summarise_stalls(rows: Sequence[StallResult], resampling: Resampling) -> StallSummary:
    groupings = ("track", "gsd_tier", "split")
    return _with_groups(rows, lambda group: _stall_summary(group, resampling), groupings)


def latency_class(p95_ms: float | None) -> str:
    if p95_ms is None:
        return "unknown"
    return "INSTANT" if p95_ms <= INSTANT_MS else "FAST" if p95_ms <= FAST_MS else "BATCH"


def is_valid(row: Result) -> bool:
    """Whether there was a prediction, and it could be scored as written."""
    repaired = isinstance(row, AreaResult) and row.repaired is not None
    return row.error in _FAULTS_OF_THE_CASE and not repaired


def percentile(values: Values, percent: int) -> float | None:
    """The value of rank `ceil(percent n / 100)`, which never hides the tail."""
    known = _known(values)
    return quantile(known, percent / 100, rule="nearest_rank") if known else None


def _with_groups(
    rows: Sequence[Row], summarise: Callable[[Sequence[Row]], Summary], fields: Sequence[str]
) -> Summary:
    whole = summarise(rows)
    by_field = {}
    for field in fields:
        groups = defaultdict(list)
        for row in rows:
            groups[getattr(row, field)].append(row)
        by_field[f"by_{field}"] = {
            name: whole if len(groups) == 1 else summarise(groups[name]) for name in sorted(groups)
        }
    return replace(whole, **by_field)


def _area_summary(rows: Sequence[AreaResult], resampling: Resampling) -> AreaSummary:
    deltas = [row.area_delta_pct for row in rows]
    sqft_deltas = [
        abs(row.pred_sqft - row.gt_sqft)
        for row in rows
        if row.pred_sqft is not None and row.gt_sqft is not None
    ]
    recoveries = _known(map(metrics.CUTOUT_RECOVERY.of, rows))
    matched = sum(row.islands_matched for row in rows)
    predicted = sum(row.pred_cutout_count for row in rows if row.error is None)
    expected = sum(row.cutout_expected for row in rows)
    return AreaSummary(
        **_shared_totals(rows),
        empty_predictions=sum(row.error == EMPTY_PREDICTION for row in rows),
        invalid_polygons=sum((row.error or "").startswith(INVALID_POLYGON) for row in rows),
        mean_iou=_mean(row.iou for row in rows) or 0.0,
        mean_area_delta_pct=_mean(deltas) or 0.0,
        median_area_delta_pct=_median(deltas) or 0.0,
        p90_area_delta_pct=percentile(deltas, 90) or 0.0,
        median_sqft_delta=_median(sqft_deltas),
        p90_sqft_delta=percentile(sqft_deltas, 90),
        mean_cutout_recovery=_mean(recoveries),
        cutout_cases_scored=len(recoveries),
        mean_missed_sqft=_mean(row.missed_sqft for row in rows),
        mean_extra_sqft=_mean(row.extra_sqft for row in rows),
        mean_edge_f_score=_mean(row.edge_f_score for row in rows),
        median_edge_p95_m=_median(row.edge_p95_m for row in rows),
        island_precision=matched / predicted if predicted else None,
        island_recall=matched / expected if expected else None,
        intervals=row_intervals(rows, AREA_METRICS, resampling),
    )


def _stall_summary(rows: Sequence[StallResult], resampling: Resampling) -> StallSummary:
    errors = _known(row.abs_count_error_pct for row in rows)
    return StallSummary(
        **_shared_totals(rows),
        scored_count=len(errors),
        mean_abs_count_error_pct=_mean(errors),
        median_abs_count_error_pct=_median(errors),
        p90_abs_count_error_pct=percentile(errors, 90),
        cases_with_markers=sum(row.precision is not None for row in rows),
        mean_precision=_mean(row.precision for row in rows),
        mean_recall=_mean(row.recall for row in rows),
        mean_f1=_mean(row.f1 for row in rows),
        median_location_error_m=_median(row.median_location_error_m for row in rows),
        intervals=row_intervals(rows, STALL_METRICS, resampling),
    )


def _shared_totals(rows: Sequence[Result]) -> dict[str, Any]:
    latencies = _known(row.latency_ms for row in rows)
    costs = _known(row.cost_usd for row in rows)
    app_checks = _known(row.app_valid for row in rows)
    p95 = percentile(latencies, 95)
    return {
        "cases": len(rows),
        "distinct_cases": len({row.case_id for row in rows}),
        "passes": sum(row.passed for row in rows),
        "missing_predictions": sum(row.error == MISSING for row in rows),
        "valid_predictions": sum(map(is_valid, rows)),
        "app_valid_cases": len(app_checks),
        "app_valid_rate": _mean(app_checks),
        "latency_cases": len(latencies),
        "p50_latency_ms": _median(latencies),
        "p95_latency_ms": p95,
        "latency_class": latency_class(p95),
        "cost_cases": len(costs),
        "mean_cost_usd": _mean(costs, decimals=6),
        "total_cost_usd": round(math.fsum(costs), 6) if costs else None,
    }


def _known(values: Values) -> list[float]:
    return [value for value in values if value is not None]


def _mean(values: Values, decimals: int = 10) -> float | None:
    known = _known(values)
    return round(statistics.fmean(known), decimals) if known else None


def _median(values: Values) -> float | None:
    known = _known(values)
    if not known:
        return None
    middle = statistics.median(known)
    return middle if len(known) % 2 else round(middle, 10)
