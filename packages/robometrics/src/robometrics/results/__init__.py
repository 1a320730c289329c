"""Results, their JSON, and the comparison of two of them by value."""

# Nothing in this package imports NumPy at load time, which keeps `robometrics compare` quick.
from robometrics.comparison.default_gate import gate_failures
from robometrics.results.comparison import ComparisonResult, MetricComparison
from robometrics.results.evaluation import EVALUATION_RESULT_SCHEMA_VERSION, EvaluationResult
from robometrics.results.metric import MetricResult
from robometrics.results.samples import Samples

__all__ = [
    "EVALUATION_RESULT_SCHEMA_VERSION",
    "ComparisonResult",
    "EvaluationResult",
    "MetricComparison",
    "MetricResult",
    "Samples",
    "gate_failures",
]
