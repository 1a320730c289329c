"""The report's figures: extra costs, checks, cost against time, failures, and routes on relief."""

import base64
import io
import warnings
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.colors import LightSource
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from evalcore.schemas import Outcome
from evalcore.storage import atomic_path
from passage_eval.comparison.records import Comparison, Pair, PlannerSummary
from passage_eval.records import STATUSES, Floats
from passage_eval.records.runs import Latency, Thumbnail, WorstRoute
from passage_eval.reporting.tables import STATUS_WORDS, number, percent

BLUE, VERMILION, GREY = "#0072b2", "#d55e00", "#6b747c"
OKABE_ITO = (BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#f0e442")

_LABEL_CHARACTERS = 32
_CHART = (5.4, 3.8)
_OUTCOME_COLOURS = {Outcome.BETTER: BLUE, Outcome.WORSE: VERMILION}
_PERCENT = FuncFormatter(lambda value, _: percent(round(value, 12)))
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
    _save(figure, buffer, format="png", dpi=110, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def save_figures(comparison: Comparison, folder: Path, format: str, worst: int) -> None:
    """Write each figure of the report to a file of its own. Planners are numbered from 1."""
    planners = comparison.planners
    figures = {
        "extra-cost": extra_cost_chart(comparison),
        "cost-and-time": regret_latency_chart(planners),
        "failures": failures_chart(planners),
    }
    for n, pair in enumerate(comparison.pairs, 1):
        figures[f"pair-{n}-checks"] = checks_chart(pair)
        for rank, routes in enumerate(pair.changes, 1):
            for side, route in zip("ab", routes, strict=True):
                figures[f"change-{rank}-{side}"] = route_picture(route)
    for n, planner in enumerate(planners, 1):
        for rank, route in enumerate(planner.worst[:worst], 1):
            figures[f"planner-{n}-worst-{rank}"] = route_picture(route)
    for name, figure in figures.items():
        if figure:
            with atomic_path(folder / f"{name}.{format}") as scratch:
                _save(figure, scratch, format=format)


def _save(figure: Figure, target: Path | io.BytesIO, **options: Any) -> None:
    with warnings.catch_warnings():
        # The tables beside each figure spell out any name that the font cannot.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(target, **options)


def extra_cost_chart(comparison: Comparison) -> Figure | None:
    """How many tasks each planner solved within each extra cost. Failures never count."""
    if (cases := comparison.cases) is None:
        return None
    figure = Figure(figsize=_CHART, layout="constrained")
    axes, lines = figure.subplots(), []
    solved = [
        np.sort([r for s, r in zip(p["status"], p["regret"], strict=True) if s == "ok"])
        for p in cases.planners
    ]
    right = max(0.01, *(1.1 * np.quantile(each, 0.95) if len(each) else 0 for each in solved))
    for regret, colour in zip(solved, cycle(OKABE_ITO)):
        shares = np.arange(len(regret) + 1) / len(cases.sample_id)
        x, y = [0, *regret, max([right, *regret])], [*shares, shares[-1]]
        lines += axes.step(x, y, where="post", color=colour, linewidth=2)
    axes.legend(lines, [label(planner.name) for planner in comparison.planners], loc="lower right")
    axes.set(xlim=(-right / 50, right), ylim=(0, 1.03), xlabel="extra cost over the best route")
    axes.set_ylabel("tasks solved within it")
    axes.xaxis.set_major_formatter(_PERCENT)
    axes.yaxis.set_major_formatter(_PERCENT)
    axes.spines[["right", "top"]].set_visible(False)
    return figure


def checks_chart(pair: Pair) -> Figure | None:
    """One panel per metric, as their scales have nothing in common."""
    if not pair.checks:
        return None
    figure = Figure(figsize=_CHART)
    figure.set_layout_engine("constrained", hspace=0.1, wspace=0.08)
    for axes, check in zip(figure.subplots(3, 2).flat, pair.checks, strict=False):
        colour = _OUTCOME_COLOURS.get(check.outcome, GREY)
        axes.set_title(f"{check.label}\n{check.outcome.words}", fontsize=9, color=colour)
        axes.axvline(0, color="black", linewidth=0.8)
        if check.tolerance:
            axes.axvline(check.tolerance, color=GREY, linewidth=0.8, linestyle="--")
        ends = (check.worsening.low, check.worsening.high) if check.worsening else (None, None)
        value = check.worsening.value if check.worsening else None
        if value is None or "failed" in map(percent, (value, *ends)):
            words = "undefined" if value is None else "involves failures"
            axes.text(0.5, 0.3, words, ha="center", transform=axes.transAxes, backgroundcolor="w")
            axes.set_xticks([])
        else:
            axes.plot(np.array(ends, float), [0, 0], color=colour, linewidth=3)
            axes.plot(value, 0, "o", color=colour, markersize=7)
            ticks = _PERCENT if check.unit == "ratio" else _TICKS
            axes.xaxis.set(major_locator=MaxNLocator(4), major_formatter=ticks)
        axes.set_yticks([])
        axes.margins(x=0.1)
        axes.tick_params(labelsize=8)
        axes.spines[["left", "right", "top"]].set_visible(False)
    return figure


def regret_latency_chart(planners: Sequence[PlannerSummary]) -> Figure | None:
    """A panel for each way of timing, so that unlike latencies never share an axis."""
    panels: dict[object, list[tuple[PlannerSummary, Latency, str]]] = {}
    for planner, colour in zip(planners, cycle(OKABE_ITO)):
        if latency := planner.latency:
            panels.setdefault((latency.label, latency.hardware), []).append(
                (planner, latency, colour)
            )
    if not panels:
        return None
    figure = Figure(figsize=_CHART, layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, members in zip(row, panels.values(), strict=True):
        _draw_regret_latency(axes, members)
    highest = max(planner.metrics["cost_regret_p90"].value or 0 for planner in planners)
    if highest > _LINEAR_REGRET:
        row[0].set_yscale("symlog", linthresh=1)
        row[0].set_ylim(-0.2, 3 * highest)
    row[0].yaxis.set_major_formatter(_PERCENT)
    row[0].set_ylabel("extra cost")
    return figure


def _draw_regret_latency(axes: Axes, members: list[tuple[PlannerSummary, Latency, str]]) -> None:
    points = []
    for (planner, latency, colour), marker in zip(members, cycle("osD^vP")):
        median, p90 = (planner.metrics[f"cost_regret_{q}"].value or 0 for q in ("median", "p90"))
        x = latency.p50_ms
        axes.plot([x, x, latency.p95_ms], [p90, median, median], color=colour, linewidth=1.2)
        points += axes.plot(x, median, marker, color=colour, markersize=8)
    axes.legend(points, [label(planner.name) for planner, _, _ in members], fontsize=8)
    axes.set_xlabel(f"time per request, in ms\n({members[0][1].label})")
    axes.set_xlim(left=0)
    axes.spines[["right", "top"]].set_visible(False)


def failures_chart(planners: Sequence[PlannerSummary]) -> Figure | None:
    if not any(planner.failures for planner in planners):
        return None
    figure = Figure(figsize=(_CHART[0], 1.6 + 0.4 * len(planners)), layout="constrained")
    axes = figure.subplots()
    rows, left = range(len(planners)), [0.0] * len(planners)
    for status, colour in zip(STATUSES[1:], OKABE_ITO, strict=False):
        shares = [_percentage(planner, status) for planner in planners]
        if any(shares):
            axes.barh(rows, shares, left=left, color=colour, label=STATUS_WORDS[status], height=0.6)
            left = [before + share for before, share in zip(left, shares, strict=True)]
    axes.set_yticks(rows, [label(planner.name) for planner in planners])
    axes.invert_yaxis()
    axes.set_xlabel("failed requests (%)")
    axes.spines[["right", "top"]].set_visible(False)
    if any(left):
        figure.legend(loc="outside upper center", ncols=3, fontsize=8)
    return figure


def _percentage(planner: PlannerSummary, status: str) -> float:
    return 100 * planner.status_counts.get(status, 0) / max(1, sum(planner.status_counts.values()))


def route_picture(worst: WorstRoute) -> Figure:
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
    return figure


def _shaded(terrain: Thumbnail) -> Floats:
    """Paler is higher, lit from the north-west, with obstacles in black."""
    shape, spacing = (terrain.rows, terrain.cols), terrain.cell_size_m * terrain.stride
    levels = np.frombuffer(terrain.heights, "<u2").reshape(shape) / 65535
    light = LightSource(315, 45).hillshade(levels * terrain.relief_m, dx=spacing, dy=spacing)
    image: Floats = colormaps["summer"](levels)[..., :3] * 0.35 + 0.2 + 0.45 * light[..., None]
    blocked = np.unpackbits(np.frombuffer(terrain.obstacles, np.uint8), count=levels.size)
    image[blocked.reshape(shape) > 0] = _OBSTACLE
    return image.clip(0, 1)
