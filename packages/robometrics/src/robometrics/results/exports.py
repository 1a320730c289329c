"""A result's metrics as a Markdown, CSV or pandas table, or sent to an experiment tracker."""

import importlib
import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from evalcore.tables import Table
from robometrics.results.encoding import number
from robometrics.results.metric import MetricResult
from robometrics.results.summary import summarise

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["name", "value", "unit", "passed", "threshold", "category", "error"]
_ACRONYMS = {"ade": "ADE", "fde": "FDE", "min_ade": "minADE", "min_fde": "minFDE"}

_SUMMARY_KEYS = ("metric_count", "passed_count", "failed_count", "error_count", "strict_passed")


def to_markdown(metrics: Sequence[MetricResult]) -> str:
    rows = [
        [
            _ACRONYMS.get(metric.name) or metric.name.replace("_", " ").title(),
            number(metric.value),
            metric.unit,
            "" if metric.passed is None else str(metric.passed),
            number(metric.threshold),
        ]
        for metric in metrics
    ]
    return Table(["Metric", "Value", "Unit", "Passed", "Threshold"], rows, right=(1, 4)).markdown()


def to_csv(metrics: Sequence[MetricResult]) -> str:
    rows = [[None if cell != cell else cell for cell in _row(metric)] for metric in metrics]
    return Table(_COLUMNS, rows).csv() + "\n"


def to_dataframe(metrics: Sequence[MetricResult]) -> "pd.DataFrame":
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError("to_dataframe needs pandas; install the io extra") from error
    return pd.DataFrame([_row(metric) for metric in metrics], columns=_COLUMNS)


def _row(metric: MetricResult) -> list[Any]:
    category = metric.metadata.get("category")
    return [
        metric.name,
        metric.value,
        metric.unit,
        metric.passed,
        metric.threshold,
        category,
        metric.error,
    ]


def log_to_wandb(metrics: Sequence[MetricResult], run: Any, prefix: str) -> dict[str, float]:
    numbers = _flatten(metrics, prefix)
    (_library("wandb") if run is None else run).log(numbers)
    return numbers


def log_to_mlflow(metrics: Sequence[MetricResult], run: Any, prefix: str) -> dict[str, float]:
    is_run = hasattr(getattr(run, "info", None), "run_id")  # what `mlflow.start_run` returns
    target = _library("mlflow") if run is None or is_run else run
    # The file store keeps a key as a path, and `ade` cannot be both a file and a folder.
    address = target.get_tracking_uri() if hasattr(target, "get_tracking_uri") else None
    on_files = address is not None and bool(
        re.match(r"file:|[A-Za-z]:[\\/]|(?!databricks$)[^:]*$", str(address))
    )
    numbers = _flatten(metrics, prefix, "_passed" if on_files else "/passed")
    if is_run:
        client = target.MlflowClient()
        for key, value in numbers.items():
            client.log_metric(run.info.run_id, key, value)
    elif hasattr(target, "log_metrics"):
        target.log_metrics(numbers)
    else:
        for key, value in numbers.items():
            target.log_metric(key, value)
    return numbers


def _flatten(
    metrics: Sequence[MetricResult], prefix: str, verdict: str = "/passed"
) -> dict[str, float]:
    numbers: dict[str, float | None] = {}
    for metric in metrics:
        numbers[metric.name] = metric.value if math.isfinite(metric.value) else None
        numbers[metric.name + verdict] = metric.passed
    summary = summarise(metrics)
    numbers |= {f"summary/{key}": summary[key] for key in _SUMMARY_KEYS}
    prefix = prefix.strip().strip("/").replace(" ", "_") or "robometrics"
    return {
        f"{prefix}/{key}": int(value) if type(value) is bool else value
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
