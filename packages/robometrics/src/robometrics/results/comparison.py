"""Two results compared value by value, and the default gate on that comparison."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from robometrics.results.encoding import dump, plain
from robometrics.results.metric import MetricResult
from robometrics.results.text import markdown_table, number, one_line
from robometrics.results.thresholds import name_suggests_higher

_TIE = 1e-12


class Run(Protocol):
    """What comparing needs of an `EvaluationResult`."""

    results: list[MetricResult]


@dataclass
class MetricComparison:
    """One metric in results A and B. A side that lacks it has the value NaN.

    Attributes:
        delta: B minus A.
        percent_change: `delta` as a percentage of A's size; NaN if A is zero or not finite.
        winner: `tie` if the values agree to 1e-12, or if either is not finite.
    """

    name: str
    value_a: float
    value_b: float
    delta: float
    percent_change: float
    winner: Literal["a", "b", "tie"]
    higher_is_better: bool


@dataclass
class ComparisonResult:
    """What `EvaluationResult.compare` returns: one row a metric, and both runs' metadata."""

    comparisons: list[MetricComparison]
    metadata: dict[str, Any] = field(default_factory=dict)

    def winner_count(self) -> dict[str, int]:
        """How many metrics `a` won, `b` won, and were a `tie`."""
        winners = [row.winner for row in self.comparisons]
        return {"a": winners.count("a"), "b": winners.count("b"), "tie": winners.count("tie")}

    def to_dict(self) -> dict[str, Any]:
        """`comparisons`, `metadata` and `winner_count` as JSON values."""
        return {**plain(self), "winner_count": self.winner_count()}

    def to_json(self) -> str:
        """`to_dict()` as one line of JSON."""
        return dump(self.to_dict())

    def to_markdown(self) -> str:
        """A table of both values, their difference and the winner."""
        header = ["Metric", "A", "B", "Delta", "Winner"]
        return markdown_table(header, self._cells(), right=(1, 2, 3))

    def to_text(self) -> str:
        """The same as one plain line a metric."""
        return "\n".join(
            f"{one_line(name)}: A={a} B={b} Delta={delta} Winner={winner}"
            for name, a, b, delta, winner in self._cells()
        )

    def _cells(self) -> list[list[str]]:
        return [
            [row.name, number(row.value_a), number(row.value_b), number(row.delta), row.winner]
            for row in self.comparisons
        ]


def compare_metrics(a: Run, b: Run) -> list[MetricComparison]:
    """A's metrics, then those that only B has."""
    in_a, in_b = _by_name(a), _by_name(b)
    return [_compare(name, in_a.get(name), in_b.get(name)) for name in in_a | in_b]


def gated_metrics(a: Run, b: Run) -> list[str]:
    """The metrics that have a threshold in either result."""
    metrics = (*a.results, *b.results)
    return list(dict.fromkeys(metric.name for metric in metrics if metric.threshold is not None))


def gate_failures(a: Run, b: Run) -> dict[str, str]:
    """Why candidate `b` fails the default gate against baseline `a`, by metric; empty if it passes.

    A gated metric must be finite and free of failed samples on both sides, and B must win or tie
    without skipping more samples than A. The threshold's size plays no part.
    """
    in_a, in_b = _by_name(a), _by_name(b)
    reasons = {name: _failure(name, in_a.get(name), in_b.get(name)) for name in gated_metrics(a, b)}
    return {name: reason for name, reason in reasons.items() if reason}


def _failure(name: str, a: MetricResult | None, b: MetricResult | None) -> str | None:
    for side, metric in (("B", b), ("A", a)):
        if metric is None:
            return f"missing from {side}"
        if metric.error is not None:
            return f"in error in {side}: {metric.error}"
        if not math.isfinite(metric.value):
            return f"{metric.value} in {side}"
    if _skipped(b) > _skipped(a):
        return f"skipped on {_skipped(b)} samples in B, and on {_skipped(a)} in A"
    row = _compare(name, a, b)
    return f"B is worse by {number(abs(row.delta))}" if row.winner == "a" else None


def _skipped(metric: MetricResult | None) -> int:
    positions = metric and metric.metadata.get("skipped_samples")
    return len(positions) if isinstance(positions, list) else 0


def _by_name(run: Run) -> dict[str, MetricResult]:
    return {metric.name: metric for metric in run.results}


def _compare(name: str, a: MetricResult | None, b: MetricResult | None) -> MetricComparison:
    value_a, value_b = (math.nan if side is None else side.value for side in (a, b))
    recorded = (side.metadata.get("higher_is_better") for side in (b, a) if side is not None)
    higher = next((flag for flag in recorded if isinstance(flag, bool)), name_suggests_higher(name))
    delta = value_b - value_a
    percent = delta / abs(value_a) * 100 if math.isfinite(value_a) and value_a else math.nan
    winner = _winner(value_a, value_b, higher)
    return MetricComparison(name, value_a, value_b, delta, percent, winner, higher)


def _winner(a: float, b: float, higher_is_better: bool) -> Literal["a", "b", "tie"]:
    if not (math.isfinite(a) and math.isfinite(b)) or abs(a - b) <= _TIE + _TIE * abs(b):
        return "tie"
    return "b" if (b > a) == higher_is_better else "a"
