"""Scoring one metric on one sample."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from robometrics.arrays import Data, to_floats
from robometrics.evaluator.jobs import Job
from robometrics.results import MetricResult
from robometrics.results.thresholds import meets_threshold
from robometrics.scoring.definition import BuiltinMetric, Inputs, traits
from robometrics.scoring.distances import norms


@dataclass(frozen=True)
class Inapplicable:
    """The outcome of a metric whose inputs are missing or have the wrong shapes."""

    reason: str


def score_sample(
    job: Job, prediction: Data, truth: Data, inputs: Inputs
) -> MetricResult | Inapplicable:
    """Call the metric. Whatever it raises becomes an error result."""
    if not isinstance(job.definition, BuiltinMetric):  # users' code may write to its arguments
        prediction, truth = (None if path is None else path.copy() for path in (prediction, truth))
    pool = job.pool(prediction, truth, inputs)
    try:
        if reason := job.obstacle(pool):
            return Inapplicable(reason)
        return _as_result(job, job.definition.fn(**job.arguments(pool, inputs)))
    except Exception as error:
        return error_result(
            job, str(error) or type(error).__name__, error_type=type(error).__name__
        )


def error_result(job: Job, message: str, **details: str) -> MetricResult:
    definition = job.definition
    metadata = {"error": message, **details}
    return MetricResult(definition.name, math.nan, definition.unit, metadata=metadata)


def finish(job: Job, result: MetricResult) -> MetricResult:
    """Add the metric's traits and apply its threshold."""
    result.metadata = traits(job.definition) | result.metadata
    if job.threshold is not None:
        result.threshold = job.threshold
        result.passed = result.error is None and meets_threshold(
            result.value, job.threshold, job.definition.higher_is_better
        )
    return result


def _as_result(job: Job, output: Any) -> MetricResult:
    name, unit = job.definition.name, job.definition.unit
    if isinstance(output, MetricResult):
        unit, metadata = output.unit or unit, dict(output.metadata)
        return MetricResult(name, output.value, unit, output.passed, output.threshold, metadata)
    if output is None:  # NumPy would read it as NaN
        raise TypeError("the metric returned None")
    array = to_floats(output, "the metric's value")
    if not array.ndim:
        return MetricResult(name, float(array), unit)
    if not array.size:
        return MetricResult(name, math.nan, unit, metadata={"reduction": "empty", "raw_value": []})
    vectors = array.ndim >= 2 and array.shape[-1] in (2, 3)
    entries = norms(array) if vectors else array
    finite = entries[np.isfinite(entries)]
    metadata = {
        "reduction": "mean_norm" if vectors else "mean",
        "shape": list(array.shape),
        "value_count": array.size,
        "raw_value": array.tolist(),
    }
    return MetricResult(name, finite.mean() if finite.size else math.nan, unit, metadata=metadata)
