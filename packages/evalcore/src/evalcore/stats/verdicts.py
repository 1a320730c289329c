"""From contrasts to outcomes. One function, p(x), gives the interval, p-value and outcome."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from evalcore.schemas import Check, Estimate, Outcome
from evalcore.stats._arguments import defined, tail_probability
from evalcore.stats.contrasts import Contrast, tests_of
from evalcore.stats.differences import DifferenceTest
from evalcore.stats.multiple import holm
from evalcore.stats.samples import Mean, rounding_error, why_no_interval

_CASES_WITHOUT_SPREAD = 5  # this many equal differences are believed without a test
_MAX_MORE_UNITS = 10**9


def judge(
    family: Sequence[Contrast], *, confidence: float = 0.95, strict: bool = False
) -> list[Check]:
    """Test each contrast, with Holm's correction over the family, and apply the gate's rule.

    A gated check fails if it is worse, or if it is undecided and the gate is `strict`.

    >>> from evalcore.stats import Units
    >>> trials = Units.each_case("trial", 20)
    >>> flawless = Mean([1] * 20, trials, is_rate=True)
    >>> same = Contrast("success", flawless, flawless, higher_is_better=True, tolerance=0.02)
    >>> [check] = judge([same])
    >>> check.outcome.words, check.worsening.text(".3f"), check.more_units
    ('undecided', '0.000 [-0.161, 0.161]', 169)
    """
    alpha = 2 * tail_probability(confidence)
    obstacles = [why_no_interval(c.baseline) or why_no_interval(c.candidate) for c in family]
    tests = {
        n: found
        for n, contrast in enumerate(family)
        if not obstacles[n] and (found := tests_of(contrast, confidence))
    }
    raw = np.array([_p_value(family[n], found) for n, found in tests.items()])
    adjusted = holm(raw)
    rejected = int((adjusted <= alpha).sum())
    ranks = np.searchsorted(np.sort(raw), raw)
    checks = {}
    for (n, found), p_raw, p_value, rank in zip(tests.items(), raw, adjusted, ranks, strict=True):
        check = _tested(family[n], found, alpha / (len(tests) - min(int(rank), rejected)))
        checks[n] = replace(check, p_raw=float(p_raw), p_value=float(p_value))
    return [
        _gated(checks.get(n) or _untested(contrast, obstacles[n], confidence), contrast, strict)
        for n, contrast in enumerate(family)
    ]


def _p_value(contrast: Contrast, tests: Sequence[DifferenceTest]) -> float:
    tolerance, worsening = contrast.tolerance or 0.0, contrast.worsening
    if abs(worsening) <= tolerance:
        return 1.0
    return min(1.0, max(test.p(math.copysign(tolerance, worsening)) for test in tests))


def _outcome(low: float, high: float, tolerance: float) -> Outcome:
    if low > tolerance:
        return Outcome.WORSE
    if high < -tolerance:
        return Outcome.BETTER
    return Outcome.WITHIN_TOLERANCE if high <= tolerance else Outcome.UNDECIDED


def _tested(contrast: Contrast, tests: Sequence[DifferenceTest], alpha: float) -> Check:
    tolerance, (lowest, highest) = contrast.tolerance or 0.0, contrast.baseline.range
    limit = highest - lowest if abs(contrast.worsening) <= highest - lowest else math.inf
    lows, highs = zip(*(test.interval(alpha, limit) for test in tests), strict=True)
    ends = min(lows), max(highs)
    method = "+".join(dict.fromkeys(test.method for test in tests))
    check = _check(contrast, _outcome(*ends, tolerance), method, round(1 - alpha, 15), ends)
    if check.outcome is not Outcome.UNDECIDED:
        return check
    count = _unit_count(contrast)

    def decides(more: int) -> bool:
        return all(test.scaled(1 + more / count).p(tolerance) <= alpha for test in tests)

    if not decides(_MAX_MORE_UNITS):
        return check
    return replace(check, more_units=bisect_left(range(_MAX_MORE_UNITS), True, 1, key=decides))


def _untested(contrast: Contrast, obstacle: str | None, confidence: float) -> Check:
    """A contrast that has too few units, or whose units all show the same difference."""
    if obstacle:
        return _check(contrast, Outcome.UNDECIDED, "none", confidence, warning=obstacle)
    first, second = contrast.baseline, contrast.candidate
    worsening, tolerance = contrast.worsening, contrast.tolerance or 0.0
    for exact in 0.0, tolerance, -tolerance:
        if abs(worsening - exact) <= rounding_error(first, second):
            worsening = exact
    cases = len(first.units.index) + (contrast.design == "unpaired") * len(second.units.index)
    warning = f"no interval: the difference does not vary between {first.units.name}s"
    if worsening == 0 or cases >= _CASES_WITHOUT_SPREAD:
        outcome = _outcome(worsening, worsening, tolerance)
        return _check(contrast, outcome, "no_spread", confidence, warning=warning)
    check = _check(contrast, Outcome.UNDECIDED, "no_spread", confidence, warning=warning)
    more = math.ceil((_CASES_WITHOUT_SPREAD - cases) * _unit_count(contrast) / cases)
    return replace(check, more_units=more)


def _check(
    contrast: Contrast,
    outcome: Outcome,
    method: str,
    confidence: float,
    ends: tuple[float | None, float | None] = (None, None),
    warning: str = "",
) -> Check:
    return Check(
        metric=contrast.metric,
        gated=contrast.tolerance is not None,
        outcome=outcome,
        label=contrast.label,
        slice=contrast.slice,
        unit=contrast.unit,
        higher_is_better=contrast.higher_is_better,
        baseline=defined(contrast.baseline.value),
        candidate=defined(contrast.candidate.value),
        tolerance=float(contrast.tolerance or 0.0),
        worsening=Estimate(
            value=defined(contrast.worsening),
            low=ends[0],
            high=ends[1],
            confidence=confidence,
            method=method,
            unit=contrast.baseline.units.name,
            n_units=_unit_count(contrast),
            warnings=(warning,) if warning else (),
        ),
    )


def _unit_count(contrast: Contrast) -> int:
    unpaired = contrast.design == "unpaired"
    return contrast.baseline.units.count + unpaired * contrast.candidate.units.count


def _gated(check: Check, contrast: Contrast, strict: bool) -> Check:
    if not check.gated or check.worsening is None:
        return check
    if check.outcome is Outcome.WORSE:
        return replace(
            check, failures=(f"worse by more than its tolerance of {check.tolerance:g}",)
        )
    if strict and check.outcome is Outcome.UNDECIDED:
        return replace(check, failures=("undecided, which a strict gate fails",))
    if strict and not (isinstance(contrast.baseline, Mean) and contrast.baseline.is_rate):
        cases = min(len(each.units.index) for each in (contrast.baseline, contrast.candidate))
        caveat = (
            f"events rarer than about 3 in {cases} cases may have been missed; "
            "to rule one out, gate how often it happens, as a rate"
        )
        warnings = (*check.worsening.warnings, caveat)
        return replace(check, worsening=replace(check.worsening, warnings=warnings))
    return check
