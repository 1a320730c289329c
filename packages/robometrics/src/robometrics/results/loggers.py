"""Sending a result's numbers to an experiment tracker."""

import importlib
import math
from collections.abc import Sequence
from typing import Any

from robometrics.results.metric import MetricResult
from robometrics.results.summary import summarise

_SUMMARY_KEYS = ("metric_count", "passed_count", "failed_count", "error_count", "strict_passed")


def log_to_wandb(metrics: Sequence[MetricResult], run: Any, prefix: str) -> dict[str, float]:
    numbers = _flatten(metrics, prefix)
    (_library("wandb") if run is None else run).log(numbers)
    return numbers


def log_to_mlflow(metrics: Sequence[MetricResult], run: Any, prefix: str) -> dict[str, float]:
    numbers = _flatten(metrics, prefix)
    target = _library("mlflow") if run is None else run
    if hasattr(target, "log_metrics"):
        target.log_metrics(numbers)
    else:
        for key, value in numbers.items():
            target.log_metric(key, value)
    return numbers


def _flatten(metrics: Sequence[MetricResult], prefix: str) -> dict[str, float]:
    numbers: dict[str, float | None] = {}
    for metric in metrics:
        numbers[metric.name] = metric.value if math.isfinite(metric.value) else None
        numbers[f"{metric.name}/passed"] = metric.passed
    summary = summarise(metrics)
    numbers |= {f"summary/{key}": summary[key] for key in _SUMMARY_KEYS}
    return {
        f"{prefix.strip('/') or 'robometrics'}/{key}": int(value) if type(value) is bool else value
        for key, value in numbers.items()
        if value is not None
    }


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            f"logging to {name} needs that package; install the loggers extra, or pass a run"
        ) from error
