"""The interval of a metric's mean, from the per-sample values that a result keeps."""

from evalcore.schemas import Estimate
from evalcore.stats import estimate
from robometrics.errors import InputError
from robometrics.pooling.scales import scale_of
from robometrics.pooling.values import MetricValues, run_samples
from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.encoding import expect_list
from robometrics.results.samples import Samples

_BOOTSTRAP_KEYS = ("ci_lower", "ci_upper", "ci_alpha", "bootstrap_n")


def check_confidence(confidence: float) -> None:
    if not 0.5 < confidence < 1:
        raise InputError(f"confidence must lie between 0.5 and 1, such as 0.95; got {confidence}")


def result_intervals(
    result: EvaluationResult, confidence: float | None = None
) -> dict[str, Estimate]:
    """For each metric with per-sample values, the bootstrap that was asked for, or else our own.

    Without `confidence`, the level is the one that the result was made with, or else 95%.
    """
    samples = result.samples
    if samples is None:
        return {}
    return {
        metric.name: _bootstrap(metric, samples) or _interval(result, metric, samples, confidence)
        for metric in result.results
        if "values" in metric.metadata
    }


def store_intervals(result: EvaluationResult, confidence: float) -> None:
    """Write each metric's interval into its metadata."""
    intervals = result_intervals(result, confidence)
    for metric in result.results:
        interval = intervals[metric.name]
        metric.metadata |= {
            "ci_lower": interval.low,
            "ci_upper": interval.high,
            "ci_alpha": round(1 - confidence, 12),
            "ci_method": interval.method,
            "ci_unit": interval.unit,
            "ci_units": interval.n_units,
        }


def _interval(
    result: EvaluationResult, metric: MetricResult, samples: Samples, confidence: float | None
) -> Estimate:
    alpha = metric.metadata.get("ci_alpha")
    stored = 1 - alpha if isinstance(alpha, float) and 0 < alpha < 0.5 else 0.95
    found = MetricValues.of(result, metric.name, samples).finite()
    scale = scale_of(result, metric, found.values)
    of_runs = "slam" in result.metadata and found.parts is not None
    sample = run_samples([found], scale)[0][0] if of_runs else found.sample(scale)
    return estimate(sample, confidence=confidence or stored)


def _bootstrap(metric: MetricResult, samples: Samples) -> Estimate | None:
    stored = metric.metadata
    if not all(isinstance(stored.get(key), int | float) for key in _BOOTSTRAP_KEYS):
        return None
    return Estimate(
        value=metric.value,
        low=stored["ci_lower"],
        high=stored["ci_upper"],
        confidence=1 - stored["ci_alpha"],
        method="percentile_bootstrap",
        unit=str(stored.get("ci_unit", "sample")),
        n_units=stored.get("ci_units", samples.count),
        warnings=tuple(map(str, expect_list(stored.get("ci_warnings", []), "ci_warnings"))),
    )
