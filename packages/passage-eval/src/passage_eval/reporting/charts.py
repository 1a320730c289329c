"""Charts of a comparison: contrasts, regret against latency, and failures."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from passage_eval.comparison.records import MetricVerdict, Pair, PlannerSummary
from passage_eval.contracts import STATUSES
from passage_eval.reporting.pictures import BLUE, GREY, OKABE_ITO, VERMILION, data_uri, label
from passage_eval.reporting.sections import number
from passage_eval.runs.scores import Latency

_VOTE_COLOURS = {"win_a": BLUE, "win_b": VERMILION, "tie": GREY}
_TICKS = FuncFormatter(lambda value, _: number(round(value, 12)))
_LINEAR_REGRET = 10


def contrasts_chart(pair: Pair) -> str:
    """One panel a metric, as their scales have nothing in common."""
    figure = Figure(figsize=(9.6, 3.4))
    figure.set_layout_engine("constrained", hspace=0.12, wspace=0.08)
    winners = {"win_a": f"{label(pair.a)} wins", "win_b": f"{label(pair.b)} wins", "tie": "tie"}
    for axes, (name, metric) in zip(figure.subplots(2, 3).flat, pair.metrics.items(), strict=False):
        axes.set_title(
            f"{name}\n{winners[metric.vote]}", fontsize=9, color=_VOTE_COLOURS[metric.vote]
        )
        _draw_contrast(axes, metric)
    return data_uri(figure)


def _draw_contrast(axes: Axes, metric: MetricVerdict) -> None:
    seeds = list(metric.per_seed.values()) if len(metric.per_seed) > 1 else []
    colour = _VOTE_COLOURS[metric.vote]
    axes.axvline(0, color="black", linewidth=0.8)
    for row, estimate in enumerate([metric.difference, *seeds]):
        weight = 1 if row else 3
        if estimate.low is not None and estimate.high is not None:
            axes.plot([estimate.low, estimate.high], [-row, -row], color=colour, linewidth=weight)
        if estimate.value is not None:
            axes.plot(estimate.value, -row, "o", color=colour, markersize=2 + 2 * weight)
    if metric.difference.value is None:
        axes.text(0.5, 0.5, "undefined", ha="center", transform=axes.transAxes, backgroundcolor="w")
    axes.set(ylim=(-len(seeds) - 0.7, 0.7), yticks=[])
    axes.margins(x=0.1)
    axes.xaxis.set(major_locator=MaxNLocator(4), major_formatter=_TICKS)
    axes.tick_params(labelsize=8)
    axes.spines[["left", "right", "top"]].set_visible(False)


def regret_latency_chart(planners: Sequence[PlannerSummary]) -> str | None:
    """A panel for each way of timing, so that unlike latencies never share an axis."""
    panels: dict[object, list[tuple[PlannerSummary, Latency, str]]] = {}
    for planner, colour in zip(planners, cycle(OKABE_ITO)):
        if latency := planner.latency:
            panels.setdefault((latency.label, latency.hardware), []).append(
                (planner, latency, colour)
            )
    if not panels:
        return None
    figure = Figure(figsize=(9.6, 3.6), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, members in zip(row, panels.values(), strict=True):
        _draw_regret_latency(axes, members)
    highest = max(planner.metrics["cost_regret_p90"].value or 0 for planner in planners)
    if highest > _LINEAR_REGRET:
        row[0].set_yscale("symlog", linthresh=1)
        row[0].set_ylim(-0.2, 3 * highest)
    row[0].yaxis.set_major_formatter(_TICKS)
    row[0].set_ylabel("regret: median, line to p90")
    return data_uri(figure)


def _draw_regret_latency(axes: Axes, members: list[tuple[PlannerSummary, Latency, str]]) -> None:
    points = []
    for (planner, latency, colour), marker in zip(members, cycle("osD^vP")):
        median, p90 = (planner.metrics[f"cost_regret_{q}"].value or 0 for q in ("median", "p90"))
        x = latency.p50_ms
        axes.plot([x, x, latency.p95_ms], [p90, median, median], color=colour, linewidth=1.2)
        points += axes.plot(x, median, marker, color=colour, markersize=8)
    axes.legend(points, [label(planner.name) for planner, _, _ in members], fontsize=8)
    axes.set_xlabel(f"latency in ms: p50, line to p95\n({members[0][1].label})")
    axes.set_xlim(left=0)
    axes.spines[["right", "top"]].set_visible(False)


def failures_chart(planners: Sequence[PlannerSummary]) -> str | None:
    if not any(planner.failures for planner in planners):
        return None
    figure = Figure(figsize=(9.6, 1.1 + 0.4 * len(planners)), layout="constrained")
    axes = figure.subplots()
    rows, left = range(len(planners)), [0.0] * len(planners)
    for status, colour in zip(STATUSES[1:], OKABE_ITO, strict=False):
        shares = [_percentage(planner, status) for planner in planners]
        if any(shares):
            axes.barh(rows, shares, left=left, color=colour, label=status, height=0.6)
            left = [before + share for before, share in zip(left, shares, strict=True)]
    axes.set_yticks(rows, [label(planner.name) for planner in planners])
    axes.invert_yaxis()
    axes.set_xlabel("failed requests (%)")
    axes.spines[["right", "top"]].set_visible(False)
    if any(left):
        figure.legend(loc="outside right upper", fontsize=8)
    return data_uri(figure)


def _percentage(planner: PlannerSummary, status: str) -> float:
    return 100 * planner.status_counts.get(status, 0) / max(1, sum(planner.status_counts.values()))
