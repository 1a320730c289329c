"""From rows to summaries and intervals. Every row weighs the same, failed and missing ones too."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from evalcore.schemas import Estimate
from evalcore.stats import (
    Units,
    bootstrap,
    mean_statistic,
    quantile,
    quantile_statistic,
    wilson_interval,
)
from pavebench.records.predictions import EMPTY_PREDICTION, INVALID_POLYGON, MISSING
from pavebench.records.results import AreaResult, AreaSummary, Result, StallResult, StallSummary
from pavebench.records.settings import Resampling
from pavebench.scoring.metrics import Kind, Metric, metrics_of

INSTANT_MS = 10_000
FAST_MS = 60_000
UNIT = "case"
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


def average_tries(rows: Sequence[Result], metric: Metric) -> dict[tuple[str, str], float]:
    """One value for each case and task, in sorted order, so that repeats add no weight."""
    tries = defaultdict(list)
    for row in rows:
        if (value := metric.of(row)) is not None:
            tries[row.case_id, row.task].append(value)
    return {key: statistics.fmean(tries[key]) for key in sorted(tries)}


def try_averaged_interval(
    rows: Sequence[Result], metric: Metric, resampling: Resampling
) -> Estimate | None:
    """A metric's mean once tries are averaged; None if no row has it."""
    values = [(case_id, value) for (case_id, _), value in average_tries(rows, metric).items()]
    return _estimate(values, metric, resampling) if values else None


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
    values = _shared_totals(rows) | _metric_values(rows, "area", resampling)
    values |= {
        "emptyPredictions": sum(row.error == EMPTY_PREDICTION for row in rows),
        "invalidPolygons": sum((row.error or "").startswith(INVALID_POLYGON) for row in rows),
        "cutoutCasesScored": sum(row.cutout_expected > 0 for row in rows),
    }
    if not rows:  # the original's files hold a number here
        values |= dict.fromkeys(
            ("meanIou", "meanAreaDeltaPct", "medianAreaDeltaPct", "p90AreaDeltaPct"), 0.0
        )
    return _filled(AreaSummary, values)


def _stall_summary(rows: Sequence[StallResult], resampling: Resampling) -> StallSummary:
    values = _shared_totals(rows) | _metric_values(rows, "stalls", resampling)
    values["scoredCount"] = sum(row.abs_count_error_pct is not None for row in rows)
    values["casesWithMarkers"] = sum(row.precision is not None for row in rows)
    return _filled(StallSummary, values)


def _filled(summary: type[Summary], values: dict[str, Any]) -> Summary:
    """Build a summary from values under their stored names."""
    names = zip(summary.__struct_fields__, summary.__struct_encode_fields__, strict=True)
    return summary(**{name: values[key] for name, key in names if key in values})


def _metric_values(rows: Sequence[Result], kind: Kind, resampling: Resampling) -> dict[str, Any]:
    values: dict[str, Any] = {"intervals": {}}
    for metric in metrics_of(kind):
        known = sorted((row.case_id, v) for row in rows if (v := metric.of(row)) is not None)
        values[metric.key] = _POOLINGS[metric.pooling]([value for _, value in known])
        if known and metric.reported != "value":
            values["intervals"][metric.key] = _estimate(known, metric, resampling)
    return values


def _shared_totals(rows: Sequence[Result]) -> dict[str, Any]:
    latencies = _known(row.latency_ms for row in rows)
    costs = _known(row.cost_usd for row in rows)
    app_checks = _known(row.app_valid for row in rows)
    p95 = percentile(latencies, 95)
    return {
        "cases": len(rows),
        "distinctCases": len({row.case_id for row in rows}),
        "passes": sum(row.passed for row in rows),
        "missingPredictions": sum(row.error == MISSING for row in rows),
        "validPredictions": sum(map(is_valid, rows)),
        "appValidCases": len(app_checks),
        "appValidRate": _mean(app_checks),
        "latencyCases": len(latencies),
        "p50LatencyMs": _median(latencies),
        "p95LatencyMs": p95,
        "latencyClass": latency_class(p95),
        "costCases": len(costs),
        "meanCostUsd": _mean(costs, decimals=6),
        "totalCostUsd": round(math.fsum(costs), 6) if costs else None,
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


def _ratio(parts: Sequence[tuple[float, float]]) -> float | None:
    divisor = math.fsum(below for _, below in parts)
    return math.fsum(above for above, _ in parts) / divisor if divisor else None


_POOLINGS: dict[str, Callable[[Any], float | None]] = {
    "mean": _mean,
    "median": _median,
    "p90": lambda values: percentile(values, 90),
    "ratio": _ratio,
}


def _estimate(values: list[tuple[str, float]], metric: Metric, resampling: Resampling) -> Estimate:
    case_ids, numbers = zip(*values, strict=True)
    units = Units.from_labels(UNIT, case_ids)
    if metric.is_rate and set(numbers) in ({0}, {1}):
        # Every resample would agree, and claim a certainty that a few cases cannot give.
        passes = int(numbers[0]) * units.count
        return wilson_interval(passes, units.count, unit=UNIT, confidence=resampling.confidence)
    if metric.pooling == "median":
        return bootstrap(quantile_statistic(numbers, units, 0.5), units, **asdict(resampling))
    return bootstrap(mean_statistic(numbers, units), units, **asdict(resampling))
