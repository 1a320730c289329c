"""The report's figures: differences, regret against latency, failures, and routes on relief."""

import base64
import io
import warnings
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.colors import LightSource
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from passage_eval.comparison.records import MetricVerdict, Pair, PlannerSummary
from passage_eval.records import STATUSES, Floats
from passage_eval.records.runs import Latency, Thumbnail, WorstRoute
from passage_eval.reporting.tables import number

BLUE, VERMILION, GREY = "#0072b2", "#d55e00", "#6b747c"
OKABE_ITO = (BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#f0e442")

_LABEL_CHARACTERS = 32
_VOTE_COLOURS = {"win_a": BLUE, "win_b": VERMILION, "tie": GREY}
_TICKS = FuncFormatter(lambda value, _: number(round(value, 12)))
_LINEAR_REGRET = 10
_OBSTACLE = (0.12, 0.12, 0.12)


def label(text: str) -> str:
    """Users' text, shortened, and kept from being read as mathematics."""
    text = "".join(character if character.isprintable() else " " for character in text)
    if len(text) > _LABEL_CHARACTERS:
        half = _LABEL_CHARACTERS // 2
        text = f"{text[:half]}…{text[1 - half :]}"
    return text.replace("$", r"\$")


def data_uri(figure: Figure) -> str:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The tables beside each figure spell out any name that the font cannot.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer, format="png", dpi=110, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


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


def route_picture(worst: WorstRoute) -> str:
    terrain = worst.terrain
    figure = Figure(figsize=(3.5, 3.5))
    axes = figure.add_axes((0, 0, 1, 1))
    edge = -terrain.stride / 2
    right, bottom = edge + terrain.cols * terrain.stride, edge + terrain.rows * terrain.stride
    axes.imshow(_shaded(terrain), extent=(edge, right, bottom, edge), interpolation="nearest")
    halo, thin_halo = ([patheffects.withStroke(linewidth=w, foreground="white")] for w in (5, 2.6))
    reference = np.array(worst.reference)
    route = np.clip(
        np.array(worst.route).reshape(-1, 2), -max(right, bottom), 2 * max(right, bottom)
    )
    axes.plot(reference[:, 1], reference[:, 0], color=BLUE, linewidth=3.6, path_effects=halo)
    axes.plot(route[:, 1], route[:, 0], color=VERMILION, linewidth=1.6, path_effects=thin_halo)
    for (row, col), marker, size in ((reference[0], "o", 9), (reference[-1], "*", 15)):
        axes.plot(col, row, marker, markersize=size, color="white", markeredgecolor="black")
    axes.set(xlim=(edge, right), ylim=(bottom, edge))
    axes.set_axis_off()
    return data_uri(figure)


def _shaded(terrain: Thumbnail) -> Floats:
    """Paler is higher, lit from the north-west, with obstacles in black."""
    shape, spacing = (terrain.rows, terrain.cols), terrain.cell_size_m * terrain.stride
    levels = np.frombuffer(terrain.heights, "<u2").reshape(shape) / 65535
    light = LightSource(315, 45).hillshade(levels * terrain.relief_m, dx=spacing, dy=spacing)
    image: Floats = colormaps["summer"](levels)[..., :3] * 0.35 + 0.2 + 0.45 * light[..., None]
    blocked = np.unpackbits(np.frombuffer(terrain.obstacles, np.uint8), count=levels.size)
    image[blocked.reshape(shape) > 0] = _OBSTACLE
    return image.clip(0, 1)
