"""The interval of a metric's mean, from the per-sample values that a result keeps."""

import numpy as np
from msgspec.structs import replace

from evalcore.schemas import Estimate
from evalcore.stats import Units, t_interval, wilson_interval
from robometrics.errors import InputError
from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.encoding import expect_list
from robometrics.results.evaluation import sample_array
from robometrics.results.samples import Samples
from robometrics.schemas.arrays import Floats

_STORED = ("ci_lower", "ci_upper", "ci_alpha")


def check_confidence(confidence: float) -> None:
    if not 0.5 < confidence < 1:
        raise InputError(f"confidence must lie between 0.5 and 1, such as 0.95; got {confidence}")


def mean_interval(
    values: Floats, samples: Samples, confidence: float, sample_unit: str = "sample"
) -> Estimate:
    """Student-t over groups, about the mean of finite values; Wilson's for ungrouped 0s and 1s."""
    finite = np.isfinite(values)
    scored = values[finite]
    if samples.groups is None:
        units = Units.each_case(sample_unit, len(scored))
    else:
        units = Units.from_labels(samples.group_unit, np.array(samples.groups)[finite])
    spread = t_interval(_group_contributions(scored, units), unit=units.name, confidence=confidence)
    if not len(scored) or not np.isin(scored, (0, 1)).all():
        return spread

    share = wilson_interval(int(scored.sum()), len(scored), unit=units.name, confidence=confidence)
    if units.count == len(scored):
        return share
    if spread.low is None or spread.high is None or share.low is None or share.high is None:
        return spread
    # Groups that happen to agree would otherwise claim more than independent samples could.
    return replace(
        spread, low=max(0, min(spread.low, share.low)), high=min(1, max(spread.high, share.high))
    )


def _group_contributions(values: Floats, units: Units) -> Floats:
    """The group means, if groups are of one size; else stretched to average to the pooled mean.

    A result's value weighs samples alike, and an interval over plain group means can miss it.
    """
    if not len(values):
        return values
    mean = float(values.mean())
    return mean + units.totals(values - mean) * units.count / len(values)


def result_intervals(result: EvaluationResult, confidence: float = 0.95) -> dict[str, Estimate]:
    """For each metric with per-sample values, its stored interval or else `mean_interval`."""
    samples = result.samples
    if samples is None:
        return {}
    return {
        metric.name: _stored_interval(metric, samples)
        or mean_interval(sample_array(result, metric.name), samples, confidence)
        for metric in result.results
        if "values" in metric.metadata
    }


def _stored_interval(metric: MetricResult, samples: Samples) -> Estimate | None:
    stored = metric.metadata
    if not all(isinstance(stored.get(key), int | float) for key in _STORED):
        return None
    return Estimate(
        value=metric.value,
        low=stored["ci_lower"],
        high=stored["ci_upper"],
        confidence=1 - stored["ci_alpha"],
        method=str(stored.get("ci_method", "percentile_bootstrap")),
        unit=str(stored.get("ci_unit", "sample")),
        n_units=stored.get("ci_units", samples.count),
        warnings=tuple(map(str, expect_list(stored.get("ci_warnings", []), "ci_warnings"))),
    )
