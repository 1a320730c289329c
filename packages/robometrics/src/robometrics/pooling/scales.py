"""What a stored metric's values mean: its label, its range, and whether it is a rate."""

import math
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from robometrics.errors import UnknownMetricError
from robometrics.registry import registry
from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.encoding import expect_number
from robometrics.schemas.arrays import Floats
from robometrics.scoring.declaration import NOT_NEGATIVE, RATE, UNBOUNDED, Scale


def scale_of(result: EvaluationResult, metric: MetricResult, *values: Floats) -> Scale:
    """The metric's declaration. Only an undeclared column of a log is judged by its `values`."""
    finite = np.concatenate([[], *(each[np.isfinite(each)] for each in values)])
    declared = _declared(result, metric)
    if declared is not None:
        fits = not declared.is_rate or ((finite >= 0) & (finite <= 1)).all()
        return declared if fits else Scale(declared.label)
    if not result.metadata.get("episodes"):
        return Scale()
    if np.isin(finite, (0, 1)).all():
        return RATE
    return Scale(range=NOT_NEGATIVE if (finite >= 0).all() else UNBOUNDED)


def _declared(result: EvaluationResult, metric: MetricResult) -> Scale | None:
    stored = metric.metadata.get("scale")
    if isinstance(stored, Mapping) and isinstance(ends := stored.get("range"), list):
        low, high = (expect_number(end, f"{metric.name}: range") for end in [*ends, None, None][:2])
        limits = (low, high if high > low else math.inf) if math.isfinite(low) else UNBOUNDED
        return Scale(str(stored.get("label", "")), limits, stored.get("is_rate") is True)
    if not result.metadata.get("episodes"):  # a log's column may share a metric's name by chance
        with suppress(UnknownMetricError):
            definition = registry.get(metric.name)
            return Scale(definition.label, definition.range, definition.is_rate)
    return None
