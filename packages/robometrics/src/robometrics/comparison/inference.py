"""Student-t tests of a metric's worsening over group means."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from evalcore.stats import Units, detectable_shift, holm, t_interval, t_test_above
from robometrics.comparison.pairing import PairedValues, Pairing, Rows
from robometrics.comparison.records import Check, Outcome
from robometrics.schemas.arrays import Floats


@dataclass(frozen=True, eq=False)
class Trial:
    """A check that is yet to be decided, and the mean worsening of each of its groups."""

    check: Check
    group_means: Floats


def trials(
    check: Check, values: PairedValues, pairing: Pairing, slices: Mapping[str, Rows]
) -> Iterator[Trial]:
    """A metric's trial over all samples, then over each slice.

    A move to or from infinity has no size. It adds 0 to the mean worsening, and counts as +1 or
    -1 in a second trial, so that losing "never collides" cannot hide among finite values.
    """
    worsening, defined = values.worsening, values.defined
    jumps = np.isinf(worsening)
    sizes, signs = np.where(jumps, 0, worsening), np.where(jumps, np.sign(worsening), 0)
    for name, members in [(None, np.arange(len(defined))), *slices.items()]:
        rows = members[defined[members]]
        units = Units.from_labels(pairing.unit, pairing.groups[rows])
        first, second = values.baseline[rows], values.candidate[rows]
        own = check
        if name is not None:
            own = _part(check, name, _finite_mean(first), _finite_mean(second))
        yield Trial(own, units.means(sizes[rows]))
        if jumps[rows].any():
            own = _part(check, name, float(np.isinf(first).mean()), float(np.isinf(second).mean()))
            own = replace(own, of_infinities=True, unit="ratio", tolerance=0.0)
            yield Trial(own, units.means(signs[rows]))


def decide(family: Sequence[Trial], unit: str, confidence: float) -> list[Check]:
    """Give each trial its outcome, holding the chance of any false `worse` to 1 - confidence."""
    alpha = 1 - confidence
    raw = np.array([t_test_above(trial.group_means, trial.check.tolerance) for trial in family])
    testable = ~np.isnan(raw)  # it takes two groups
    adjusted = raw.copy()
    adjusted[testable] = holm(raw[testable])
    checks = []
    for trial, p_value in zip(family, adjusted.tolist(), strict=True):
        interval = t_interval(trial.group_means, unit=unit, confidence=confidence)
        check = replace(trial.check, worsening=interval, outcome=Outcome.UNDECIDED)
        if interval.high is not None:
            shift = detectable_shift(trial.group_means, alpha=alpha / testable.sum())
            check = replace(
                check,
                outcome=_outcome(p_value <= alpha, interval.high, check.tolerance),
                p_value=p_value,
                detectable=finite_or_none(check.tolerance + shift),
            )
        checks.append(check)
    return checks


def finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _outcome(rejected: bool, upper_end: float, tolerance: float) -> Outcome:
    if rejected:
        return Outcome.WORSE
    if upper_end < -tolerance:
        return Outcome.BETTER
    return Outcome.WITHIN_TOLERANCE if upper_end <= tolerance else Outcome.UNDECIDED


def _part(check: Check, name: str | None, baseline: float | None, candidate: float | None) -> Check:
    """A threshold, and the faults of the metric as a whole, stay with its main check."""
    return replace(
        check, slice=name, baseline=baseline, candidate=candidate, threshold=None, failures=()
    )


def _finite_mean(values: Floats) -> float | None:
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else None
