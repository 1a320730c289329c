"""From rows to summaries and intervals. Every row weighs the same, failed and missing ones too."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from evalcore.schemas import Estimate
from evalcore.stats import Mean, Quantile, Sample, Statistic, Units, estimate, jackknife, quantile
from pavebench.errors import counted
from pavebench.records.predictions import EMPTY_PREDICTION, INVALID_POLYGON, MISSING
from pavebench.records.results import AreaResult, AreaSummary, Result, StallResult, StallSummary
from pavebench.records.settings import Resampling
from pavebench.scoring.metrics import Kind, Metric, metrics_of

INSTANT_MS = 10_000
FAST_MS = 60_000
_FAULTS_OF_THE_CASE = (None, "no_gold_count", "no_resolution_for_location_metrics")

Row = TypeVar("Row", AreaResult, StallResult)
Summary = TypeVar("Summary", AreaSummary, StallSummary)
Values = Iterable[float | None]
Sites = Mapping[str, str]
"""The site of each case that has one."""
CaseValues = Sequence[tuple[str, Any]]
"""A metric's values, each with the id of its case."""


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


def latency_source(rows: Sequence[Result]) -> str | None:
    """Whether the latencies were `measured` by `pavebench run`, `declared`, or `mixed`."""
    sources = {row.latency_source or "declared" for row in rows if row.latency_ms is not None}
    return "mixed" if len(sources) > 1 else next(iter(sources), None)


def is_valid(row: Result) -> bool:
    """Whether there was a prediction, and it could be scored as written."""
    repaired = isinstance(row, AreaResult) and row.repaired is not None
    return row.error in _FAULTS_OF_THE_CASE and not repaired


def percentile(values: Values, percent: int) -> float | None:
    """The value of rank `ceil(percent n / 100)`, which never hides the tail."""
    known = _known(values)
    return quantile(known, percent / 100, rule="nearest_rank") if known else None


def average_tries(rows: Sequence[Result], metric: Metric) -> list[tuple[str, Any]]:
    """One value per case and task, in sorted order, so that repeats add no weight."""
    tries = defaultdict(list)
    for row in rows:
        if (value := metric.of(row)) is not None:
            tries[row.case_id, row.task].append(value)
    return [
        (case_id, values[0] if len(set(values)) == 1 else np.sort(values, axis=0).mean(axis=0))
        for (case_id, _), values in sorted(tries.items())
    ]


def try_averaged_interval(
    rows: Sequence[Result], metric: Metric, resampling: Resampling
) -> Estimate | None:
    """A metric's mean once tries are averaged; None if no row has it."""
    values = average_tries(rows, metric)
    return _estimate(values, metric, sites_of(rows), resampling) if values else None


def sites_of(rows: Iterable[Result]) -> dict[str, str]:
    return {row.case_id: row.site for row in rows if row.site is not None}


def units_of(case_ids: Sequence[str], sites: Sites) -> Units:
    """Sites are the independent units. A case without a site is a unit of its own."""
    labels = [f"site {sites[each]}" if each in sites else f"case {each}" for each in case_ids]
    return Units.from_labels("site" if sites else "case", labels)


def unit_warnings(rows: Sequence[Result], sites: Sites) -> list[str]:
    alone = {row.case_id for row in rows} - sites.keys()
    if len(alone) < 2:
        return []
    return [
        f"{counted(len(alone), 'case')} without a `site` are treated as independent. If some show "
        "the same place, give them the same `site` in their metadata, or the intervals will be "
        "too narrow"
    ]


def sample_of(values: CaseValues, metric: Metric, sites: Sites, seed: int) -> Sample:
    """A metric's values in the form that evalcore estimates and compares."""
    units = units_of([case_id for case_id, _ in values], sites)
    numbers = np.array([value for _, value in values], np.float64)
    if metric.pooling == "mean":
        return Mean(numbers, units, range=metric.range, is_rate=metric.is_rate)
    if metric.pooling == "median":
        return Quantile(numbers, units, 0.5, range=metric.range)
    if metric.pooling == "p90":
        return Quantile(numbers, units, 0.9, rule="nearest_rank", range=metric.range)

    def ratio_over(folds: Units) -> Statistic:
        above, below = map(folds.totals, numbers.T)
        return lambda weights: (weights @ above) / (weights @ below)

    with np.errstate(invalid="ignore", divide="ignore"):
        return jackknife(ratio_over, units, range=metric.range, seed=seed)[0]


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
    sites, tries = sites_of(rows), Counter((row.case_id, row.task) for row in rows)
    repeats, repeats_evenly = len(tries) < len(rows), len(set(tries.values())) == 1
    for metric in metrics_of(kind):
        known = sorted((row.case_id, v) for row in rows if (v := metric.of(row)) is not None)
        values[metric.key] = _POOLINGS[metric.pooling]([value for _, value in known])
        if values[metric.key] is not None and metric.reported != "value":
            # Where it leaves the value alone, averaging keeps repeats from passing for evidence.
            alike = repeats_evenly or len({value for _, value in known}) == 1
            if repeats and alike and metric.pooling in ("mean", "ratio"):
                known = average_tries(rows, metric)
            values["intervals"][metric.key] = _estimate(known, metric, sites, resampling)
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
        "latencySource": latency_source(rows),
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


def _estimate(values: CaseValues, metric: Metric, sites: Sites, resampling: Resampling) -> Estimate:
    sample = sample_of(values, metric, sites, resampling.seed)
    return estimate(sample, confidence=resampling.confidence)
