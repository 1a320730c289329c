"""From a metric's values in two results to the questions that evalcore tests, and their checks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Literal

import numpy as np
from msgspec import structs

from evalcore.stats import Contrast, judge
from robometrics.comparison.pairing import SIDES
from robometrics.comparison.records import Check, Outcome
from robometrics.errors import InputError
from robometrics.pooling.values import MetricValues
from robometrics.results import MetricResult
from robometrics.results.encoding import number
from robometrics.results.metric import DIRECTION_UNKNOWN, meets_threshold
from robometrics.scoring.declaration import RATE, Scale

_POWER = NormalDist().inv_cdf(0.8)


@dataclass(frozen=True)
class Method:
    """How two results are compared."""

    design: Literal["paired", "unpaired", "sequential"]
    weigh: str
    strict: bool
    confidence: float


@dataclass(frozen=True, eq=False)
class Question:
    """A check that is yet to be judged. Without a contrast, its outcome is already known."""

    check: Check
    contrast: Contrast | None = None


def untested_check(
    first: MetricResult | None, second: MetricResult | None, tolerance: float | None, scale: Scale
) -> Check:
    """What is known of a metric before any test."""
    present = [side for side in (second, first) if side is not None]
    threshold = next((side.threshold for side in present if side.threshold is not None), None)
    known = not any(side.metadata.get(DIRECTION_UNKNOWN) for side in present)
    return Check(
        metric=present[0].name,
        label=scale.label,
        gated=tolerance is not None,
        outcome=Outcome.NOT_COMPARED,
        unit=present[0].unit,
        higher_is_better=present[0].higher_is_better if known else None,
        baseline=finite(first.value) if first else None,
        candidate=finite(second.value) if second else None,
        threshold=threshold,
        tolerance=tolerance or 0.0,
        failures=() if tolerance is None else tuple(_faults(first, second, threshold)),
    )


def _faults(
    first: MetricResult | None, second: MetricResult | None, threshold: float | None
) -> Iterator[str]:
    for side, metric in zip(SIDES, (first, second), strict=True):
        if metric is None:
            yield f"missing from the {side}"
        elif metric.error is not None:
            yield f"in error in the {side} ({metric.error})"
        elif math.isnan(metric.value):
            yield f"undefined in the {side}"
    if second is None or second.error is not None or math.isnan(second.value):
        return
    if threshold is not None and not meets_threshold(
        second.value, threshold, second.higher_is_better
    ):
        yield f"{number(second.value)} is past its threshold of {number(threshold)}"
    elif second.metadata.get("failed_runs"):
        yield "the candidate has failed runs, and no threshold on failed_share that allows them"
    elif second.passed is False:
        yield "the candidate failed its own limit when it was scored"


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def questions(
    check: Check, before: MetricValues, after: MetricValues, scale: Scale, method: Method
) -> Iterator[Question]:
    """The question about the finite values, and one about the share of infinite ones if needed.

    A move to or from infinity has no size, and losing "never collides" must not go unnoticed.
    """
    sides = _kept(before, after, method, ~np.isnan(before.values), ~np.isnan(after.values))
    sized = _kept(*sides, method, *(np.isfinite(side.values) for side in sides))
    if all(len(side.values) for side in sized):
        yield Question(check, _contrast(check, *sized, scale, method))
    elif all(len(side.values) for side in sides):
        yield Question(structs.replace(check, outcome=Outcome.WITHIN_TOLERANCE))
    else:
        yield Question(check)
        return
    for infinity in math.inf, -math.inf:
        first, second = (replace(side, values=1.0 * (side.values == infinity)) for side in sides)
        unchanged = method.design != "unpaired" and np.array_equal(first.values, second.values)
        if not unchanged and (first.values.any() or second.values.any()):
            share = structs.replace(
                check,
                of_infinities=True,
                higher_is_better=(infinity > 0) == check.higher_is_better,
                unit="ratio",
                tolerance=0.0,
                threshold=None,
                probability_of_improvement=None,
                failures=(),
            )
            yield Question(share, _contrast(share, first, second, RATE, method))


def _kept(
    before: MetricValues, after: MetricValues, method: Method, *masks: np.ndarray
) -> tuple[MetricValues, MetricValues]:
    first, second = masks if method.design == "unpaired" else [masks[0] & masks[1]] * 2
    return before.take(first), after.take(second)


def _contrast(
    check: Check, before: MetricValues, after: MetricValues, scale: Scale, method: Method
) -> Contrast | None:
    samples = (side.sample(scale, method.weigh == "groups") for side in (before, after))
    try:
        return Contrast(
            check.metric,
            *samples,
            higher_is_better=bool(check.higher_is_better),
            tolerance=check.tolerance if check.gated else None,
            design=method.design,
        )
    except ValueError as error:
        if method.design != "sequential" and not before.parts:
            raise
        if check.gated:
            raise InputError(f"{error}; gate a rate such as success_rate instead") from error
        return None


def answers(family: Sequence[Question], method: Method) -> list[Check]:
    """Judge the questions together, with Holm's correction."""
    contrasts = [each.contrast for each in family if each.contrast is not None]
    judged = iter(judge(contrasts, confidence=method.confidence, strict=method.strict))
    checks = []
    for question in family:
        check = question.check
        if question.contrast is not None:
            found = next(judged)
            check = structs.replace(
                check,
                outcome=found.outcome,
                baseline=found.baseline,
                candidate=found.candidate,
                worsening=found.worsening,
                p_value=found.p_value,
                p_raw=found.p_raw,
                more_units=found.more_units,
                failures=check.failures + found.failures,
            )
            check = _with_untested_failure(structs.replace(check, detectable=_detectable(check)))
        checks.append(check)
    return checks


def _with_untested_failure(check: Check) -> Check:
    """One group cannot tell noise from loss, so any worsening past the tolerance fails."""
    measured = check.worsening
    if not check.gated or check.failures or measured is None or measured.method != "none":
        return check
    if (measured.value or 0.0) <= check.tolerance:
        return check
    reason = f"worse than its tolerance, on too few {measured.unit}s to tell loss from noise"
    return structs.replace(check, failures=(reason,))


def _detectable(check: Check) -> float | None:
    """The interval's half-width, lengthened as a normal test would be for a power of 80%."""
    measured = check.worsening
    if measured is None or measured.method == "none":
        return None
    if measured.low is None or measured.high is None:
        return check.tolerance
    critical = -NormalDist().inv_cdf((1 - measured.confidence) / 2)
    return check.tolerance + (measured.high - measured.low) / 2 * (1 + _POWER / critical)
