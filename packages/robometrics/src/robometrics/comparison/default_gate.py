"""The default gate, under which the candidate must win or tie."""

import math
from collections.abc import Iterable, Iterator

from robometrics.results.comparison import Run, by_name, compare_metric
from robometrics.results.encoding import number
from robometrics.results.metric import (
    DIRECTION_GUESSED,
    DIRECTION_UNKNOWN,
    MetricResult,
    guess_warning,
)

_POSE_SHARES = ("matched_share", "covered_share")
_NOTABLE_DROP = 0.02


def gated_metrics(a: Run, b: Run) -> list[str]:
    """The metrics that have a threshold in either result."""
    metrics = (*a.results, *b.results)
    return list(dict.fromkeys(metric.name for metric in metrics if metric.threshold is not None))


def gate_failures(a: Run, b: Run) -> dict[str, str]:
    """Why candidate `b` fails the default gate against baseline `a`, by metric; empty if it passes.

    A gated metric must be finite and free of failed samples on both sides, and B must win or tie
    with no more skipped or infinitely bad samples than A. The threshold's size plays no part.
    """
    in_a, in_b = by_name(a), by_name(b)
    reasons = {name: _failure(name, in_a.get(name), in_b.get(name)) for name in gated_metrics(a, b)}
    return {name: reason for name, reason in reasons.items() if reason}


def gate_cautions(a: Run, b: Run) -> Iterator[str]:
    """What the default rule lets through, but could make a pass misleading."""
    in_a, in_b, gated = by_name(a), by_name(b), gated_metrics(a, b)
    if not gated:
        yield "no metric has a threshold, so this comparison cannot fail"
    for name, second in in_b.items():
        first = in_a.get(name)
        if name in gated:
            yield from _metric_cautions(first or second, second)
        elif name in _POSE_SHARES and first and second.value < first.value - _NOTABLE_DROP:
            yield (
                f"{name} fell from {first.value:.1%} to {second.value:.1%}, so B is scored on "
                "less of the run; give it a threshold to gate that"
            )


def guessed_directions(a: Run, b: Run, gated: Iterable[str]) -> Iterator[str]:
    """A warning for each gated column of a log whose direction nobody declared."""
    in_a, in_b = by_name(a), by_name(b)
    for name in gated:
        # Version 1.0 did not record which directions it had guessed.
        unrecorded = bool(b.metadata.get("episodes")) and name != "success_rate"
        sides = [side[name] for side in (in_a, in_b) if name in side]
        if all(side.metadata.get(DIRECTION_GUESSED, unrecorded) for side in sides):
            yield guess_warning(name, sides[-1].higher_is_better)


def _metric_cautions(a: MetricResult, b: MetricResult) -> Iterator[str]:
    if a.error or b.error:
        return
    if b.passed is False:
        yield f"{b.name}: B failed its own threshold, which this rule ignores and --paired does not"
    counts = [side.metadata.get("finite_count") for side in (a, b)]
    if None not in counts and counts[0] != counts[1]:
        yield f"{b.name}: the mean is over {counts[0]} finite samples in A, and {counts[1]} in B"
    unknown = any(side.metadata.get(DIRECTION_UNKNOWN) for side in (a, b))
    if a.higher_is_better != b.higher_is_better and not unknown:
        yield f"{b.name}: the results disagree on whether higher is better"


def _failure(name: str, a: MetricResult | None, b: MetricResult | None) -> str | None:
    for side, metric in (("B", b), ("A", a)):
        if metric is None:
            return f"missing from {side}"
        if metric.error is not None:
            return f"in error in {side}: {metric.error}"
        if not math.isfinite(metric.value):
            return f"{metric.value} in {side}"
    row = compare_metric(name, a, b)
    # Such samples are in no mean, so more of them can pass for an improvement.
    infinitely_bad = "neg_inf_samples" if row.higher_is_better else "inf_samples"
    for key, what in ("skipped_samples", "skipped"), (infinitely_bad, "infinitely bad"):
        if _count(b, key) > _count(a, key):
            return f"{what} on {_count(b, key)} samples in B, and on {_count(a, key)} in A"
    return f"B is worse by {number(abs(row.delta))}" if row.winner == "a" else None


def _count(metric: MetricResult | None, key: str) -> int:
    positions = metric and metric.metadata.get(key)
    return len(positions) if isinstance(positions, list) else 0
