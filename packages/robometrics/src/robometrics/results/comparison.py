"""Two results compared value by value."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from evalcore.tables import Table, printable
from robometrics.results.encoding import dump, number, plain
from robometrics.results.metric import DIRECTION_UNKNOWN, MetricResult, name_suggests_higher

TIE = 1e-12


class Run(Protocol):
    """What comparing needs of an `EvaluationResult`."""

    results: list[MetricResult]
    metadata: dict[str, Any]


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
    """What `EvaluationResult.compare` returns: one row per metric, and both runs' metadata."""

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
        return Table(header, self._cells(), right=(1, 2, 3)).markdown()

    def to_text(self) -> str:
        """The same as one plain line per metric."""
        return "\n".join(
            f"{printable(name)}: A={a} B={b} Delta={delta} Winner={winner}"
            for name, a, b, delta, winner in self._cells()
        )

    def _cells(self) -> list[list[str]]:
        return [
            [row.name, number(row.value_a), number(row.value_b), number(row.delta), row.winner]
            for row in self.comparisons
        ]


def compare_metrics(a: Run, b: Run) -> list[MetricComparison]:
    """A's metrics, then those that only B has."""
    in_a, in_b = by_name(a), by_name(b)
    return [compare_metric(name, in_a.get(name), in_b.get(name)) for name in in_a | in_b]


def by_name(run: Run) -> dict[str, MetricResult]:
    return {metric.name: metric for metric in run.results}


def compare_metric(name: str, a: MetricResult | None, b: MetricResult | None) -> MetricComparison:
    value_a, value_b = (math.nan if side is None else side.value for side in (a, b))
    sides = (side.metadata for side in (b, a) if side is not None)
    recorded = (side.get("higher_is_better") for side in sides if not side.get(DIRECTION_UNKNOWN))
    higher = next((flag for flag in recorded if isinstance(flag, bool)), name_suggests_higher(name))
    delta = value_b - value_a
    percent = delta / abs(value_a) * 100 if math.isfinite(value_a) and value_a else math.nan
    winner = _winner(value_a, value_b, higher)
    return MetricComparison(name, value_a, value_b, delta, percent, winner, higher)


def _winner(a: float, b: float, higher_is_better: bool) -> Literal["a", "b", "tie"]:
    if not (math.isfinite(a) and math.isfinite(b)) or abs(a - b) <= TIE + TIE * abs(b):
        return "tie"
    return "b" if (b > a) == higher_is_better else "a"
