"""What a stored metric's values mean: its label, its range, and whether it is a rate."""

from dataclasses import dataclass

from robometrics.errors import UnknownMetricError
from robometrics.registry import registry
from robometrics.results import EvaluationResult, MetricResult
from robometrics.scoring.declaration import UNBOUNDED


@dataclass(frozen=True)
class Scale:
    label: str = ""
    range: tuple[float, float] = UNBOUNDED
    is_rate: bool = False


def scale_of(result: EvaluationResult, metric: MetricResult) -> Scale:
    """The metric's declaration. A log's column that shares a metric's name has none."""
    try:
        declared = registry.get(metric.name)
    except UnknownMetricError:
        return Scale()
    if result.metadata.get("episodes"):
        return Scale()
    return Scale(declared.label, declared.range, declared.is_rate)
