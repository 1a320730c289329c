"""Accuracy against cost and against latency, with the systems that no other beats on both."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from matplotlib.figure import Figure

from pavebench.leaderboard import Ranking, Standing
from pavebench.records.predictions import MISSING
from pavebench.reporting.escaping import printable

Price = Literal["cost", "latency"]
PRICES: dict[Price, str] = {"cost": "mean cost (USD)", "latency": "median latency (s)"}
_ON_FRONTIER, _BEATEN = "#0072b2", "#8a939c"


class Offer(NamedTuple):
    system: str
    price: float
    accuracy: float


def offers(ranking: Ranking, price: Price) -> list[Offer]:
    """The systems that state this price on every prediction, and have not opted out."""
    found = []
    for standing in ranking.standings:
        amount, accuracy = _price(standing, price), standing.accuracy
        if amount is not None and accuracy is not None and not left_out(standing):
            found.append(Offer(standing.entry.run.system, amount, accuracy))
    return found


def left_out(standing: Standing) -> str | None:
    """Why a system is in no chart, if it is not."""
    run = standing.entry.run
    if {row.task for row in standing.rows} & set(run.frontier_exclude):
        return run.frontier_note or "its submitter opted out"
    if run.automation == "oracle" or any(row.uses_gold_geometry for row in standing.rows):
        return "it uses the gold geometry"
    return None


def frontier(candidates: Sequence[Offer]) -> list[Offer]:
    """The offers that none beats, cheapest first. A tie on both counts beats neither.

    >>> [o.system for o in frontier([Offer("a", 1, 0.8), Offer("b", 2, 0.7), Offer("c", 3, 0.9)])]
    ['a', 'c']
    """
    kept: list[Offer] = []
    for offer in sorted(candidates, key=lambda each: (each.price, -each.accuracy)):
        if not kept or offer.accuracy > kept[-1].accuracy or offer[1:] == kept[-1][1:]:
            kept.append(offer)
    return kept


def frontier_figure(ranking: Ranking, price: Price) -> Figure | None:
    """The chart, if any system can be placed on it."""
    candidates = offers(ranking, price)
    if not candidates:
        return None
    best = frontier(candidates)
    figure = Figure((5.2, 3.2), layout="constrained")
    axes = figure.subplots()
    _, prices, accuracies = zip(*best, strict=True)
    axes.step(prices, accuracies, where="post", color=_ON_FRONTIER, linewidth=1.2)
    dearest = max(offer.price for offer in candidates) or 1
    for offer in candidates:
        style = ("o", _ON_FRONTIER) if offer in best else ("x", _BEATEN)
        axes.plot(offer.price, offer.accuracy, style[0], color=style[1])
        axes.annotate(
            printable(offer.system)[:32],
            offer[1:],
            xytext=(0, 6),
            textcoords="offset points",
            ha="right" if offer.price > dearest / 2 else "left",
            fontsize=9,
            parse_math=False,
        ).set_in_layout(False)
    accuracy = "mean IoU" if ranking.kind == "area" else "1 − mean count error"
    axes.set(xlabel=PRICES[price], ylabel=accuracy, xlim=(-0.03 * dearest, 1.08 * dearest))
    axes.margins(y=0.2)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _price(standing: Standing, price: Price) -> float | None:
    summary = standing.summary
    predictions = sum(row.error != MISSING for row in standing.rows)
    if price == "cost":
        return summary.mean_cost_usd if summary.cost_cases >= predictions else None
    known = summary.p50_latency_ms is not None and summary.latency_cases >= predictions
    return (summary.p50_latency_ms or 0) / 1000 if known else None
