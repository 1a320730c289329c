"""The gate that tells a regression from noise: which metrics it covers, and what fails it."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from evalcore.schemas import Provenance
from robometrics.comparison.contrasts import (
    Method,
    Question,
    answers,
    finite,
    questions,
    untested_check,
)
from robometrics.comparison.default_gate import gated_metrics, guessed_directions
from robometrics.comparison.pairing import Pairing, Slice, pair_results
from robometrics.comparison.records import (
    FORMAT,
    FORMAT_VERSION,
    Check,
    Outcome,
    PairedResult,
    Regression,
)
from robometrics.comparison.sequences import FAILED_SHARE, sequence_checks
from robometrics.errors import InputError, InputWarning, UnknownMetricError
from robometrics.pooling.across_tasks import probability_of_improvement
from robometrics.pooling.intervals import check_confidence
from robometrics.pooling.scales import scale_of
from robometrics.pooling.values import MetricValues
from robometrics.registry import registry
from robometrics.results import EvaluationResult
from robometrics.results.metric import DIRECTION_UNKNOWN
from robometrics.schemas.arrays import non_negative

Both = tuple[MetricValues, MetricValues]


def compare_paired(
    baseline: EvaluationResult,
    candidate: EvaluationResult,
    *,
    tolerances: Mapping[str, float] | None = None,
    by: str | Sequence[str] = (),
    strict: bool = False,
    confidence: float = 0.95,
    worst: int = 5,
    sequential: bool = False,
    weigh: str = "samples",
) -> PairedResult:
    """Test, sample by sample, whether the candidate is worse than the baseline beyond noise.

    A metric is gated if either result gives it a threshold, or if it has a tolerance. The gate
    fails on a gated metric that is worse, missing, in error or past its threshold. A slice of one
    group cannot be tested, so it fails on any worsening above the tolerance.

    Args:
        tolerances: By metric, the worsening that is acceptable; 0 for other gated metrics.
        by: Labels, such as `task`. Each of their values is gated as well.
        strict: Fail also where the data leave the outcome undecided.
        worst: How many of each gated metric's most regressed samples to list.
        sequential: Use a test that stays valid if you compare again as more trials come in.
        weigh: `samples`, or `groups` to give each group the same weight whatever its size.

    Raises:
        InputError: If nothing is gated, there are fewer than two groups, or the results differ
            in their samples, ground truth or settings.
    """
    method = Method("sequential" if sequential else "paired", weigh, strict, confidence)
    return _compare(baseline, candidate, tolerances or {}, by, method, worst)


def compare_unpaired(
    baseline: EvaluationResult,
    candidate: EvaluationResult,
    *,
    tolerances: Mapping[str, float] | None = None,
    by: str | Sequence[str] = (),
    strict: bool = False,
    confidence: float = 0.95,
    weigh: str = "samples",
) -> PairedResult:
    """Like `compare_paired`, for unrelated trials. Counts, ids and seeds may all differ."""
    method = Method("unpaired", weigh, strict, confidence)
    return _compare(baseline, candidate, tolerances or {}, by, method, worst=0)


def check_weigh(weigh: str) -> None:
    if weigh not in ("samples", "groups"):
        raise InputError(f"weigh must be samples or groups; got {weigh!r}")


def _compare(
    baseline: EvaluationResult,
    candidate: EvaluationResult,
    tolerances: Mapping[str, float],
    by: str | Sequence[str],
    method: Method,
    worst: int,
) -> PairedResult:
    check_confidence(method.confidence)
    check_weigh(method.weigh)
    pairing = pair_results(baseline, candidate, paired=method.design != "unpaired")
    names = list(dict.fromkeys(m.name for m in (*baseline.results, *candidate.results)))
    given, labels = _tolerances(tolerances, names), [by] if isinstance(by, str) else list(by)
    gated = dict.fromkeys(gated_metrics(baseline, candidate), 0.0) | given
    if pairing.paired_by == "sequence":
        gated.setdefault(FAILED_SHARE, 0.0)
        checks, left_out = sequence_checks(
            pairing, names, gated, labels, method, strict_on_failures=FAILED_SHARE in given
        )
    else:
        checks, left_out = _sample_checks(pairing, names, gated, labels, method)
    guesses = guessed_directions(baseline, candidate, gated)
    notes = tuple(dict.fromkeys([*pairing.warnings(), *guesses, *left_out]))
    for note in notes:
        warnings.warn(note, InputWarning, stacklevel=3)
    listed = [c.metric for c in checks if c.gated and c.outcome is not Outcome.NOT_COMPARED]
    sides = (0, 1) if pairing.rows is None else (0,)
    return PairedResult(
        passed=not any(check.failures for check in checks),
        sample_count=sum(pairing.samples[side].count for side in sides),
        paired_by=pairing.paired_by,
        unit=pairing.units[0].name,
        unit_count=sum(pairing.units[side].count for side in sides),
        confidence=method.confidence,
        strict=method.strict,
        checks=tuple(checks),
        regressions=tuple(
            sample
            for name in dict.fromkeys(listed)
            for sample in _most_regressed(pairing, name, worst)
        ),
        notes=notes,
        warnings=notes,
        weigh=method.weigh,
        stop=_should_stop(checks) if method.design == "sequential" else None,
        provenance=Provenance.record(
            FORMAT,
            FORMAT_VERSION,
            packages=("robometrics", "numpy", "scipy"),
            settings={"tolerances": gated, "by": labels},
            fingerprints=candidate.provenance.fingerprints if candidate.provenance else None,
        ),
    )


def _sample_checks(
    pairing: Pairing,
    names: Sequence[str],
    gated: Mapping[str, float],
    labels: Sequence[str],
    method: Method,
) -> tuple[list[Check], list[str]]:
    """Gated metrics and their slices are one family of tests; each other metric stands alone."""
    if not gated:
        raise InputError(
            "nothing is gated, so nothing could fail; add --tolerance NAME=VALUE, "
            "or give evaluate a --threshold"
        )
    _check_units(pairing, method)
    slices = _slices(pairing, labels)
    values = {name: found for name in names if (found := _values(pairing, name, name in gated))}
    family: list[Question] = []
    others: list[Check] = []
    for name in names:
        asked = list(_questions(pairing, name, values.get(name), gated.get(name), slices, method))
        if name in gated:
            family += asked
        else:
            others += answers(asked, method)
    checks = [_with_hint(check, pairing, method) for check in answers(family, method) + others]
    gated_values = {name: both for name, both in values.items() if name in gated}
    return checks, list(_left_out(pairing, gated_values, checks))


def _tolerances(given: Mapping[str, float], names: Sequence[str]) -> dict[str, float]:
    tolerances = {}
    for name, value in given.items():
        spellings = [name, name.casefold(), f"{name.casefold()}_rate".removeprefix("is_")]
        with suppress(UnknownMetricError):
            spellings += [] if name in names else [registry.get(name).name]
        own = next((spelling for spelling in spellings if spelling in names), None)
        if own is None:
            raise InputError(f"tolerance {name!r}: the results hold only {', '.join(names)}")
        tolerances[own] = non_negative(value, f"the tolerance of {name}")
    return tolerances


def _check_units(pairing: Pairing, method: Method) -> None:
    for units in pairing.units:
        grouped = units.count < len(units.index)
        advice = (
            f"; if the trials of one {units.name} are independent, use evaluate --group-by none"
        )
        if units.count < 2:
            problem = f"a test needs at least 2 {units.name}s; found {units.count}"
            raise InputError(problem + advice * grouped)
        if grouped and method.design == "sequential":
            problem = f"a sequential test needs independent trials, not groups by {units.name}"
            raise InputError(problem + advice)


def _slices(pairing: Pairing, labels: Sequence[str]) -> dict[str, Slice]:
    slices: dict[str, Slice] = {}
    for label in labels:
        own, units = pairing.slices(label), pairing.units[0]
        if all(units.take(rows).count < 2 for rows, _ in own.values()):
            raise InputError(f"no {label} has 2 {units.name}s or more, so none could be tested")
        slices |= own
    return slices


def _values(pairing: Pairing, name: str, gated: bool) -> Both | None:
    first, second = pairing.baseline.get(name), pairing.candidate.get(name)
    if first is None or second is None:
        return None
    unknown = any(side.metadata.get(DIRECTION_UNKNOWN) for side in (first, second))
    if unknown or first.higher_is_better != second.higher_is_better:
        if gated:
            raise InputError(
                f"{name}: to gate it, both results must say whether higher is better; "
                "evaluate them with --higher-is-better or --lower-is-better"
            )
        return None
    try:
        return pairing.values(name)
    except InputError:
        if gated and first.error is None and second.error is None:
            raise
        return None


def _questions(
    pairing: Pairing,
    name: str,
    values: Both | None,
    tolerance: float | None,
    slices: Mapping[str, Slice],
    method: Method,
) -> Iterator[Question]:
    """A metric's questions over all samples and, if it is gated, over each slice."""
    first, second = pairing.baseline.get(name), pairing.candidate.get(name)
    owner, metric = (pairing.candidate, second) if second else (pairing.baseline, first)
    assert metric is not None
    scale = scale_of(owner, metric, *(side.values for side in values or ()))
    check = untested_check(first, second, tolerance, scale)
    if values is None:
        yield Question(check)
        return
    chance = probability_of_improvement(
        pairing.baseline, pairing.candidate, name, metric.higher_is_better
    )
    if check.gated and not check.failures:
        check = replace(check, failures=tuple(_lost_samples(pairing, check, values)))
    yield from questions(replace(check, probability_of_improvement=chance), *values, scale, method)
    for title, rows in slices.items() if check.gated else ():
        absent = () if len(rows[1]) else ("missing from the candidate",)
        part = replace(
            check, slice=title, baseline=None, candidate=None, threshold=None, failures=absent
        )
        yield from questions(part, values[0].take(rows[0]), values[1].take(rows[1]), scale, method)


def _lost_samples(pairing: Pairing, check: Check, values: Both) -> Iterator[str]:
    """Samples that left the candidate's mean. Dropping the hard ones would improve it."""
    before, after = (side.values for side in values)
    worst = -math.inf if check.higher_is_better else math.inf

    def new(in_baseline: np.ndarray, in_candidate: np.ndarray) -> int:
        excused = in_baseline.any() if pairing.rows is None else in_baseline
        return int((in_candidate & ~excused).sum())

    gaps = np.isnan(before), np.isnan(after)
    if lost := new(*gaps):
        yield f"undefined on {lost} samples of the candidate, but not in the baseline"
    elif gaps[1].mean() > gaps[0].mean():  # unpaired: one gap in the baseline must not excuse all
        shares = f"{gaps[1].mean():.1%} of the candidate's samples, but {gaps[0].mean():.1%}"
        yield f"undefined on {shares} of the baseline's"
    elif min(side.units.take(~np.isnan(side.values)).count for side in values) < 2:
        yield "defined in too few groups to be tested"
    if runaway := new(before == worst, after == worst):
        yield f"infinitely bad on {runaway} samples"


def _with_hint(check: Check, pairing: Pairing, method: Method) -> Check:
    if check.outcome is not Outcome.UNDECIDED or not check.worsening or method.weigh == "groups":
        return check
    if not any(np.ptp(units.sizes) for units in pairing.units):
        return check
    hint = f"the {pairing.units[0].name}s differ in size, so --weigh groups may have more power"
    hints = (*check.worsening.warnings, hint)
    return replace(check, worsening=replace(check.worsening, warnings=hints))


def _should_stop(checks: Sequence[Check]) -> bool:
    outcomes = [check.outcome for check in checks if check.gated]
    return Outcome.WORSE in outcomes or Outcome.UNDECIDED not in outcomes


def _most_regressed(pairing: Pairing, name: str, count: int) -> Iterator[Regression]:
    if count < 1 or pairing.rows is None:
        return
    (before, after), worsening = pairing.values(name), pairing.worsening(name)
    for row in np.argsort(-worsening, kind="stable")[:count].tolist():
        if worsening[row] > 0:
            yield Regression(
                metric=name,
                sample=pairing.sample_name(row),
                baseline=finite(before.values[row]),
                candidate=finite(after.values[row]),
                worsening=finite(worsening[row]),
            )


def _left_out(
    pairing: Pairing, gated: Mapping[str, Both], checks: Sequence[Check]
) -> Iterator[str]:
    for name, values in gated.items():
        first, second = (np.isnan(side.values) for side in values)
        if count := first.sum() + second.sum() if pairing.rows is None else (first | second).sum():
            yield f"{name}: {count} samples lack a value on one side or both, and are left out"
    untested = {c.slice for c in checks if c.slice and (not c.worsening or c.detectable is None)}
    if untested:
        yield (
            f"{len(untested)} slices have fewer than 2 {pairing.units[0].name}s and are judged "
            f"without a test (first: {min(untested)})"
        )
