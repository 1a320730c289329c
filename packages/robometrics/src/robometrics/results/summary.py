"""Counts and statistics over the metrics of one result."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from robometrics.results.metric import MetricResult

_STATISTICS = ("mean", "min", "max", "median", "std")


def all_passed(metrics: Sequence[MetricResult]) -> bool | None:
    """Whether every metric passed; None if there is none, or one has no verdict."""
    verdicts = [metric.passed for metric in metrics]
    return None if not verdicts or None in verdicts else all(verdicts)


def none_failed(metrics: Sequence[MetricResult]) -> bool | None:
    """Whether every metric with a verdict passed; None if none has one."""
    return all_passed([metric for metric in metrics if metric.passed is not None])


def summarise(metrics: Sequence[MetricResult]) -> dict[str, Any]:
    """The `summary` of a result file."""
    categories = {metric.metadata.get("category") for metric in metrics if _has_category(metric)}
    return {
        "metric_count": len(metrics),
        "categories": sorted(map(str, categories)),
        "passed": all_passed(metrics),
        "strict_passed": none_failed(metrics),
        "passed_count": sum(metric.passed is True for metric in metrics),
        "failed_count": sum(metric.passed is False for metric in metrics),
        "error_count": sum(metric.error is not None for metric in metrics),
        **_aggregates(metrics),
    }


def _has_category(metric: MetricResult) -> bool:
    category = metric.metadata.get("category")
    return isinstance(category, str) and bool(category)


def _aggregates(metrics: Sequence[MetricResult]) -> dict[str, Any]:
    by_unit: dict[str, list[float]] = defaultdict(list)
    for metric in metrics:
        if math.isfinite(metric.value):
            by_unit[metric.unit or "unitless"].append(metric.value)
    per_unit = {unit: _describe(values) for unit, values in sorted(by_unit.items())}
    overall = {
        "count": sum(map(len, by_unit.values())),
        **dict.fromkeys(_STATISTICS),
        "unit_count": len(per_unit),
    }
    if len(per_unit) > 1:
        warning = "the metrics have different units, so their statistics are under per_unit"
        return {"aggregate": overall | {"warning": warning}, "per_unit": per_unit}
    return {"aggregate": overall | next(iter(per_unit.values()), {})}


def _describe(values: list[float]) -> dict[str, Any]:
    import statistics  # late: comparing results needs no summary

    return {
        "count": len(values),
        "mean": statistics.mean(values),
        "min": min(values),
        "max": max(values),
        "median": statistics.median(values),
        "std": statistics.pstdev(values),
    }
