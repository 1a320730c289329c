"""A result's metrics as a Markdown, CSV or pandas table."""

import csv
import io
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from robometrics.results.escaping import csv_cell
from robometrics.results.metric import MetricResult
from robometrics.results.text import markdown_table, number

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["name", "value", "unit", "passed", "threshold", "category", "error"]
_ACRONYMS = {"ade": "ADE", "fde": "FDE", "min_ade": "minADE", "min_fde": "minFDE"}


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
    return markdown_table(["Metric", "Value", "Unit", "Passed", "Threshold"], rows, right=(1, 4))


def to_csv(metrics: Sequence[MetricResult]) -> str:
    text = io.StringIO()
    rows = ([_csv_value(value) for value in _row(metric)] for metric in metrics)
    csv.writer(text, lineterminator="\n").writerows([_COLUMNS, *rows])
    return text.getvalue()


def to_dataframe(metrics: Sequence[MetricResult]) -> "pd.DataFrame":
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError("to_dataframe needs pandas; install the io extra") from error
    return pd.DataFrame([_row(metric) for metric in metrics], columns=_COLUMNS)


def _row(metric: MetricResult) -> list[object]:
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


def _csv_value(value: object) -> object:
    if isinstance(value, float) and math.isnan(value):
        return None
    return csv_cell(value) if isinstance(value, str) else value
