"""Accuracy against cost and against latency, with the systems that no other beats on both."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pavebench.leaderboard.standings import Ranking, Standing
from pavebench.records.predictions import MISSING

Price = Literal["cost", "latency"]
PRICES: dict[Price, str] = {"cost": "mean cost (USD)", "latency": "median latency (s)"}


class ChartPoint(NamedTuple):
    system: str
    price: float
    accuracy: float


def chart_points(ranking: Ranking, price: Price) -> list[ChartPoint]:
    """The systems that state this price on every prediction, and have not opted out."""
    found = []
    for standing in ranking.standings:
        amount, accuracy = _price(standing, price), standing.accuracy
        if amount is not None and accuracy is not None and not left_out(standing):
            found.append(ChartPoint(standing.entry.run.system, amount, accuracy))
    return found


def left_out(standing: Standing) -> str | None:
    """Why a system is in no chart, if it is not."""
    run = standing.entry.run
    if {row.task for row in standing.rows} & set(run.frontier_exclude):
        return run.frontier_note or "its submitter opted out"
    if run.automation == "oracle" or any(row.uses_gold_geometry for row in standing.rows):
        return "it uses the gold geometry"
    return None


def frontier(candidates: Sequence[ChartPoint]) -> list[ChartPoint]:
    """The points that none beats, cheapest first. A tie on both counts beats neither.

    >>> points = [ChartPoint("a", 1, 0.8), ChartPoint("b", 2, 0.7), ChartPoint("c", 3, 0.9)]
    >>> [point.system for point in frontier(points)]
    ['a', 'c']
    """
    kept: list[ChartPoint] = []
    for point in sorted(candidates, key=lambda each: (each.price, -each.accuracy)):
        if not kept or point.accuracy > kept[-1].accuracy or point[1:] == kept[-1][1:]:
            kept.append(point)
    return kept


def _price(standing: Standing, price: Price) -> float | None:
    summary = standing.summary
    predictions = sum(row.error != MISSING for row in standing.rows)
    if price == "cost":
        return summary.mean_cost_usd if summary.cost_cases >= predictions else None
    known = summary.p50_latency_ms is not None and summary.latency_cases >= predictions
    return (summary.p50_latency_ms or 0) / 1000 if known else None
