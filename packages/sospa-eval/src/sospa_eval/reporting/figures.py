"""The report's pictures, as data URIs."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from evalcore.schemas import Estimate
from evalcore.tables import printable
from sospa_eval.pooling.precision import RECALL_LEVELS
from sospa_eval.records.results import Analysis, Curve
from sospa_eval.reporting.birds_eye import Links, SceneLines
from sospa_eval.reporting.tables import PART_NAMES

_BLUE, _ORANGE, _GREEN, _VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
_PURPLE, _SKY = "#cc79a7", "#56b4e9"
_CYCLE = (_BLUE, _ORANGE, _GREEN, _PURPLE, _SKY, _VERMILION)
_MOST_ARROWS = 200
_DASHES = ("-", "--", "-.", ":")
_LINE_STYLES: dict[str, dict[str, Any]] = {
    "below_cutoff": {"label": "low score", "color": "#dde1e5", "linewidth": 0.6},
    "found_truth": {"label": "true, found", "color": "#a9b2ba", "linewidth": 4},
    "missed": {"label": "true, missed", "color": _ORANGE, "linewidth": 4},
    "matched": {"label": "matched", "color": _BLUE, "linewidth": 1.4},
    "false": {"label": "false", "color": "#8a1c5c", "linewidth": 1.6, "linestyle": "--"},
    "switched": {"label": "wrong id", "color": _GREEN, "linewidth": 2},
}


def curves_picture(curves: Sequence[Curve]) -> str:
    """One class's precision against recall; a dot marks each best F1."""
    figure = Figure(figsize=(3.8, 3.2), layout="constrained")
    axes = figure.subplots()
    for index, curve in enumerate(curves):
        colour, dashes = _CYCLE[index % len(_CYCLE)], _DASHES[index % len(_DASHES)]
        label = f"{curve.threshold} m"
        axes.plot(RECALL_LEVELS, curve.precision, dashes, color=colour, label=label)
        if curve.best_cutoff is not None:
            axes.plot(curve.best_recall, curve.best_precision, "o", color=colour, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1.03), xlabel="recall", ylabel="precision")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", frameon=False, fontsize=9, ncols=1 + len(curves) // 12)
    return _data_uri(figure)


def parts_picture(analysis: Analysis) -> str:
    """Each class's PLD as a bar of its five parts."""
    classes = analysis.classes
    values = np.array(
        [msgspec.structs.astuple(each.parts) for each in classes.values() if each.parts]
    )
    figure = Figure(figsize=(5.6, 1.5 + 0.35 * len(classes)), layout="constrained")
    axes = figure.subplots()
    places, lefts = np.arange(len(classes)), values.cumsum(axis=1) - values
    for part, name in enumerate(PART_NAMES):
        axes.barh(places, values[:, part], left=lefts[:, part], color=_CYCLE[part], label=name)
    axes.set_yticks(places, [printable(name)[:30] for name in classes], parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel("cost (lower is better)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    return _data_uri(figure)


def intervals_picture(estimates: Mapping[str, Estimate], label: str, zero: bool = False) -> str:
    """Values with their intervals, one per row; with a line at zero if they are differences."""
    figure = Figure(figsize=(5.6, 1 + 0.32 * len(estimates)), layout="constrained")
    axes = figure.subplots()
    for place, each in enumerate(estimates.values()):
        value, *ends = np.array([each.value, each.low, each.high], dtype=float)
        axes.plot(ends, [place, place], color=_BLUE, linewidth=2)
        axes.plot(value, place, "o", color=_BLUE, clip_on=False)
    if zero:
        axes.axvline(0, color="#56606a", linewidth=0.8)
    names = [printable(name)[:30] for name in estimates]
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=label)
    axes.locator_params(axis="x", nbins=5)
    axes.spines[["top", "right"]].set_visible(False)
    return _data_uri(figure)


def scene_picture(lines: SceneLines, roi_size: Sequence[float]) -> str:
    """One scene from above, with the region's outline and the vehicle at the origin."""
    length, width = roi_size
    height = float(np.clip(5.8 * width / length, 2, 6)) + 1.1
    figure = Figure(figsize=(6.4, height), layout="constrained")
    axes = figure.subplots()
    corner = (-length / 2, -width / 2)
    axes.add_patch(Rectangle(corner, length, width, fill=False, color="#56606a", linewidth=0.5))
    for kind, style in _LINE_STYLES.items():
        if getattr(lines, kind) or kind != "switched":
            axes.add_collection(LineCollection(getattr(lines, kind), **style))
    if lines.links:
        _draw_links(axes, lines.links)
    axes.plot(0, 0, "k>", markersize=7)
    axes.margins(0.02)
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)", frame_on=False)
    figure.legend(
        loc="outside upper center", ncols=4 if lines.links else 3, frameon=False, fontsize=10
    )
    return _data_uri(figure)


def switches_picture(switches: Mapping[str, Sequence[int]]) -> str:
    """For each drive, how many lines have the wrong id in each frame."""
    counts = np.full((len(switches), max(map(len, switches.values()))), np.nan)
    for row, each in zip(counts, switches.values(), strict=True):
        row[: len(each)] = each
    figure = Figure(figsize=(6.4, 1.4 + 0.25 * len(switches)), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(
        counts, cmap="Greens", aspect="auto", vmin=-0.3, vmax=max(np.nanmax(counts), 1)
    )
    figure.colorbar(
        image, label="lines with the wrong id", ticks=MaxNLocator(integer=True), aspect=12
    )
    axes.set_yticks(
        range(len(switches)), [printable(name)[:20] for name in switches], parse_math=False
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("frame of the drive")
    return _data_uri(figure)


def _draw_links(axes: Any, links: Links) -> None:
    axes.plot(*links.elements.T, "s", color="#56606a", label="traffic element")
    for label, colour, (of_lanes, of_boxes) in (
        ("missed link", "#c0150c", links.missed),
        ("false link", "#111111", links.false),
    ):
        axes.plot([], [], color=colour, label=label)
        axes.add_collection(LineCollection(of_boxes, color=colour, linewidth=0.8, linestyle=":"))
        for start, end in of_lanes[:_MOST_ARROWS]:
            style = {"arrowstyle": "-|>", "color": colour, "connectionstyle": "arc3,rad=0.2"}
            axes.annotate("", end, start, arrowprops=style).set_in_layout(False)


def _data_uri(figure: Figure) -> str:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables spell such names out
        figure.savefig(picture, format="png", dpi=130, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
