"""The paired gate: which metrics it covers, and what makes it fail."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from evalcore.schemas import Provenance
from robometrics.comparison.default_gate import gated_metrics
from robometrics.comparison.inference import Trial, decide, finite_or_none, trials
from robometrics.comparison.pairing import PairedValues, Pairing, Rows, pair_results
from robometrics.comparison.records import (
    FORMAT,
    FORMAT_VERSION,
    Check,
    Outcome,
    PairedResult,
    Regression,
)
from robometrics.errors import InputError, InputWarning, UnknownMetricError
from robometrics.pooling.intervals import check_confidence
from robometrics.registry import registry
from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.encoding import number
from robometrics.results.metric import DIRECTION_UNKNOWN, meets_threshold
from robometrics.schemas.arrays import non_negative


def compare_paired(
    baseline: EvaluationResult,
    candidate: EvaluationResult,
    *,
    tolerances: Mapping[str, float] | None = None,
    by: str | Sequence[str] = (),
    strict: bool = False,
    confidence: float = 0.95,
    worst: int = 5,
) -> PairedResult:
    """Test, sample by sample, whether the candidate is worse than the baseline beyond noise.

    A metric is gated if either result gives it a threshold, or if it has a tolerance. The gate
    fails on a gated metric that is worse, missing, in error or past its threshold. A slice of one
    group cannot be tested, so it fails on any worsening above the tolerance.

    Args:
        tolerances: By metric, the worsening that is acceptable; 0 for other gated metrics.
        by: Labels, such as `task`, each of whose slices is gated as well.
        strict: Fail also where the data leave the outcome undecided.
        worst: How many of each gated metric's most regressed samples to list.

    Raises:
        InputError: If nothing is gated, there are fewer than two groups, or the results differ
            in their samples, ground truth or settings.
    """
    check_confidence(confidence)
    pairing = pair_results(baseline, candidate)
    names = list(dict.fromkeys(m.name for m in (*baseline.results, *candidate.results)))
    gated = dict.fromkeys(gated_metrics(baseline, candidate), 0.0)
    gated |= _tolerances(tolerances or {}, names)
    if not gated:
        raise InputError("nothing is gated; give a metric a threshold or a tolerance")
    unit_count = len(np.unique(pairing.groups))
    if unit_count < 2:
        raise InputError(f"a paired test needs at least 2 {pairing.unit}s; found {unit_count}")
    labels = [by] if isinstance(by, str) else list(by)
    slices = _slices(pairing, labels)

    values = {name: found for name in names if (found := _values(pairing, name, name in gated))}
    checks = _checks(pairing, names, values, gated, slices, confidence)
    checks = [_judged(check, strict) for check in checks]
    notes = tuple(_notes(pairing, {n: values[n] for n in gated if n in values}, checks))
    for note in notes:
        warnings.warn(note, InputWarning, stacklevel=2)
    return PairedResult(
        passed=not any(check.failures for check in checks),
        sample_count=len(pairing.rows),
        paired_by="id" if pairing.by_id else "position",
        unit=pairing.unit,
        unit_count=unit_count,
        confidence=confidence,
        strict=strict,
        checks=tuple(checks),
        regressions=tuple(
            sample
            for name in names
            if name in gated and name in values
            for sample in _most_regressed(pairing, name, values[name], worst)
        ),
        notes=notes,
        provenance=Provenance.record(
            FORMAT,
            FORMAT_VERSION,
            packages=("robometrics", "numpy", "scipy"),
            settings={"tolerances": gated, "by": labels},
            fingerprints=candidate.provenance.fingerprints if candidate.provenance else None,
        ),
    )


def _tolerances(given: Mapping[str, float], names: Sequence[str]) -> dict[str, float]:
    tolerances = {}
    for name, value in given.items():
        own = "success_rate" if name == "success" else name
        if own not in names:
            with suppress(UnknownMetricError):
                own = registry.get(name).name
        if own not in names:
            raise InputError(f"tolerance {name!r}: the results hold only {', '.join(names)}")
        tolerances[own] = non_negative(value, f"the tolerance of {name}")
    return tolerances


def _slices(pairing: Pairing, labels: Sequence[str]) -> dict[str, Rows]:
    slices: dict[str, Rows] = {}
    for label in labels:
        own = pairing.slices(label)
        if all(len(np.unique(pairing.groups[members])) < 2 for members in own.values()):
            raise InputError(f"no {label} has 2 {pairing.unit}s or more, so none could be tested")
        slices |= own
    return slices


def _values(pairing: Pairing, name: str, gated: bool) -> PairedValues | None:
    first, second = pairing.baseline.get(name), pairing.candidate.get(name)
    if first is None or second is None:
        return None
    unknown = any(side.metadata.get(DIRECTION_UNKNOWN) for side in (first, second))
    if unknown or first.higher_is_better != second.higher_is_better:
        if gated:
            raise InputError(
                f"{name}: to gate it, declare in both results whether higher is better"
            )
        return None
    try:
        return pairing.values(name)
    except InputError:
        if gated and first.error is None and second.error is None:
            raise
        return None


def _checks(
    pairing: Pairing,
    names: Sequence[str],
    values: Mapping[str, PairedValues],
    gated: Mapping[str, float],
    slices: Mapping[str, Rows],
    confidence: float,
) -> list[Check]:
    """Gated metrics and their slices are one family of tests; each other metric stands alone."""
    family: list[Trial] = []
    others: list[Check] = []
    for name in names:
        check = _untested(pairing, name, values.get(name), gated.get(name))
        if name not in values or not values[name].defined.any():
            others.append(check)
        elif check.gated:
            family += trials(check, values[name], pairing, slices)
        else:
            others += decide([*trials(check, values[name], pairing, {})], pairing.unit, confidence)
    checks = decide(family, pairing.unit, confidence) + others
    return sorted(checks, key=lambda check: (not check.gated, names.index(check.metric)))


def _untested(
    pairing: Pairing, name: str, values: PairedValues | None, tolerance: float | None
) -> Check:
    first, second = pairing.baseline.get(name), pairing.candidate.get(name)
    present = [side for side in (second, first) if side is not None]
    threshold = next((side.threshold for side in present if side.threshold is not None), None)
    return Check(
        metric=name,
        gated=tolerance is not None,
        outcome=Outcome.NOT_COMPARED,
        unit=present[0].unit,
        baseline=None if first is None else finite_or_none(first.value),
        candidate=None if second is None else finite_or_none(second.value),
        threshold=threshold,
        tolerance=tolerance or 0.0,
        failures=() if tolerance is None else tuple(_faults(first, second, values, threshold)),
    )


def _faults(
    first: MetricResult | None,
    second: MetricResult | None,
    values: PairedValues | None,
    threshold: float | None,
) -> Iterator[str]:
    """What fails a gated metric before any test."""
    for side, metric in ("baseline", first), ("candidate", second):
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
    elif second.passed is False:
        yield "it failed its own limit"
    if values is not None:
        if lost := int((np.isnan(values.candidate) & ~np.isnan(values.baseline)).sum()):
            yield f"undefined on {lost} samples that the baseline scored"
        if runaway := int((np.isinf(values.candidate) & (values.worsening == np.inf)).sum()):
            yield f"infinitely bad on {runaway} samples"


def _judged(check: Check, strict: bool) -> Check:
    if not check.gated:
        return check
    if check.outcome is Outcome.WORSE:
        reason = f"worse by more than its tolerance of {number(check.tolerance)}"
    elif check.slice is None and not check.failures and check.p_value is None:
        reason = "defined in too few groups to be tested"
    elif check.p_value is None and _exceeds_tolerance(check) and not check.failures:
        reason = "worse than its tolerance in its only group, where noise cannot be told from loss"
    elif strict and check.outcome is Outcome.UNDECIDED:
        reason = "undecided, which a strict gate fails"
    else:
        return check
    return replace(check, failures=(*check.failures, reason))


def _exceeds_tolerance(check: Check) -> bool:
    measured = check.worsening.value if check.worsening else None
    return measured is not None and measured > check.tolerance


def _most_regressed(
    pairing: Pairing, name: str, values: PairedValues, count: int
) -> Iterator[Regression]:
    worsening = values.worsening
    for row in np.argsort(-worsening, kind="stable")[: max(count, 0)].tolist():
        if worsening[row] > 0:
            yield Regression(
                metric=name,
                sample=pairing.sample_name(row),
                baseline=finite_or_none(values.baseline[row]),
                candidate=finite_or_none(values.candidate[row]),
                worsening=finite_or_none(worsening[row]),
            )


def _notes(
    pairing: Pairing, gated: Mapping[str, PairedValues], checks: Sequence[Check]
) -> Iterator[str]:
    if pairing.baseline.provenance is None or pairing.candidate.provenance is None:
        yield "a result has no fingerprint, so nothing shows that both had the same ground truth"
    for name, values in gated.items():
        if undefined := int((~values.defined).sum()):
            yield f"{name}: {undefined} samples lack a value on one side or both and are not paired"
    if untested := {check.slice for check in checks if check.slice and check.p_value is None}:
        yield (
            f"{len(untested)} slices have fewer than 2 {pairing.unit}s and are judged "
            f"without a test (first: {min(untested)})"
        )
