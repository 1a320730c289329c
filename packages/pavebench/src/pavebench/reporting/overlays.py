"""Gold and predictions drawn over their imagery. No user's text is drawn."""

from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray
from PIL import Image

from pavebench.geometry.arrays import Flags, Floats, Shapes
from pavebench.geometry.polygons import Region
from pavebench.geometry.runs import Runs
from pavebench.records.cases import Case, Target
from pavebench.records.predictions import Stalls
from pavebench.scoring.areas import counted_part
from pavebench.scoring.edges import clear_of
from pavebench.scoring.islands import Islands, compare_islands
from pavebench.scoring.stalls import case_matches, counted_stalls

YELLOW, VERMILION, SKY, GREEN, PURPLE = "#f0e442", "#d55e00", "#56b4e9", "#009e73", "#cc79a7"
_BACKDROP, _PAVEMENT, _IGNORED = "#30353a", "#7b838b", "#c4cad0"
_LEGEND_INCHES = 0.72
_MOST_MARKS = 2000
_MOST_ISLANDS = 40


class _Canvas:
    """A view of a case's image round some points, with true proportions on the ground."""

    def __init__(
        self, case: Case, image: Image.Image | None, points: Floats, dpi: int = 130
    ) -> None:
        size = np.array([case.width, case.height])
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else (0 * size, size)
        margin = 0.06 * (high - low).max() + 2
        self.low = np.clip(np.floor(low - margin), 0, size - 1)
        self.high = np.clip(np.ceil(high + margin), self.low + 1, size)
        pixel = np.array(case.pixel_size_m or (1, 1))
        across, down = (self.high - self.low) * pixel
        height = float(np.clip(6.4 * down / across, 2, 7))
        self.cells = np.maximum(np.array([across, down]) / max(across, down) * 7 * dpi, 1).astype(
            int
        )

        self.figure = Figure((6.4, height + _LEGEND_INCHES), dpi=dpi)
        below = _LEGEND_INCHES / (height + _LEGEND_INCHES)
        self.axes = self.figure.add_axes((0, below, 1, 1 - below), facecolor=_BACKDROP)
        self.has_image = image is not None
        self._aspect, self._fills = pixel[1] / pixel[0], list[Patch]()
        if image is not None:
            box = (*self.low.tolist(), *self.high.tolist())
            self._show(np.asarray(image.resize(tuple(self.cells), box=box, reducing_gap=2)))
        if case.ignored:
            stripes = np.indices(self.cells[::-1]).sum(axis=0) % 14 < 4
            hidden = self.sampled(case.ignored.region)
            self.fill(hidden, "black", 0.35)
            self.fill(hidden & stripes, _IGNORED, 0.8, "ignored")

    def sampled(self, area: Region | Runs) -> Flags:
        """Which cells of the view an area covers."""
        width, height = self.cells
        step = (self.high - self.low) / self.cells
        if isinstance(area, Runs):
            centres = (self.low[k] + (np.arange(self.cells[k]) + 0.5) * step[k] for k in (1, 0))
            return area.sample(*(each.astype(np.int64) for each in centres))
        edges = (area.outline - np.tile(self.low, 2)) / np.tile(step, 2)
        return Runs.painted(edges, width, height).array()

    def fill(self, cells: Flags, colour: str, alpha: float, label: str | None = None) -> None:
        rgba = (np.array(to_rgba(colour, alpha)) * 255).astype(np.uint8)
        self._show(cells[..., None] * rgba)
        if label:
            self._fills.append(Patch(color=colour, label=label))

    def lines(self, edges: Floats, colour: str, label: str | None = None) -> None:
        segments = list(edges.reshape(-1, 2, 2))
        self.axes.add_collection(LineCollection(segments, colors=colour, lw=1, label=label))

    def marks(self, points: Floats, marker: str, colour: str, label: str, size: int = 36) -> None:
        if len(points):
            x, y = points[:_MOST_MARKS].T
            self.axes.scatter(
                x,
                y,
                s=size,
                c=colour,
                marker=marker,
                edgecolors="white",
                linewidths=0.6,
                label=label,
                zorder=3,
            )

    def finished(self) -> Figure:
        (left, top), (right, bottom) = self.low, self.high
        self.axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
        self.axes.set_aspect(self._aspect)
        handles = [*self._fills, *self.axes.get_legend_handles_labels()[0]]
        self.figure.legend(
            handles=handles,
            loc="lower center",
            ncols=3 if any("largest" in str(each.get_label()) for each in handles) else 4,
            fontsize=9,
            facecolor=_BACKDROP,
            labelcolor="white",
            framealpha=1,
            edgecolor="none",
        )
        return self.figure

    def _show(self, pixels: NDArray[np.uint8]) -> None:
        (left, top), (right, bottom) = self.low, self.high
        self.axes.imshow(pixels, extent=(left, right, bottom, top))


def area_figure(
    case: Case,
    image: Image.Image | None,
    target: Target,
    answer: Region | Runs,
    least_island_m2: float,
) -> Figure:
    """Missed and extra pavement, and islands by whether they found a partner."""
    gold, answer = target.gold.region, counted_part(case, answer)
    outline = answer.outline if isinstance(answer, Region) else answer.outline()
    canvas = _Canvas(case, image, np.concatenate([gold.outline, outline]).reshape(-1, 2))
    true, predicted = canvas.sampled(gold), canvas.sampled(answer)
    if not canvas.has_image:
        canvas.fill(true & predicted, _PAVEMENT, 1, "agreed")
    canvas.fill(true & ~predicted, VERMILION, 0.7, "missed")
    canvas.fill(predicted & ~true, SKY, 0.7, "extra")
    canvas.lines(clear_of(gold.outline, case.ignored), YELLOW, "gold outline")

    islands = compare_islands(case, gold, answer, least_island_m2)
    overlap, matches = islands.overlap, islands.overlap.matches()
    true_points, matched = (
        _inner_points(islands.gold),
        np.isin(range(len(islands.gold)), [*matches]),
    )
    invented = ~np.isin(range(len(overlap.predicted_sizes)), [*matches.values()])
    for points, sizes, chosen, marker, colour, label in (
        (true_points, overlap.gold_sizes, matched, "o", GREEN, "island matched"),
        (true_points, overlap.gold_sizes, ~matched, "X", "black", "island missed"),
        (
            _predicted_points(islands),
            overlap.predicted_sizes,
            invented,
            "^",
            PURPLE,
            "false island",
        ),
    ):
        # A speckled mask has so many islands that their marks would hide the picture.
        largest = np.argsort(-sizes[chosen], kind="stable")[:_MOST_ISLANDS]
        some = f" ({_MOST_ISLANDS} largest of {chosen.sum():,})" * bool(
            chosen.sum() > _MOST_ISLANDS
        )
        canvas.marks(points[chosen][largest], marker, colour, label + some, 45)
    canvas.marks(np.array([target.click] if target.click else []), "*", YELLOW, "click", 110)
    return canvas.finished()


def stall_figure(case: Case, image: Image.Image | None, answer: Stalls) -> Figure:
    """Matched stalls joined to their markers, with the leftovers of both sides."""
    answer = counted_stalls(case, answer)
    outline, markers, centres = case.pavement.region.outline, case.stalls.markers, answer.centres
    canvas = _Canvas(case, image, np.concatenate([outline[:, :2], markers, centres]))
    canvas.lines(outline, YELLOW, "gold outline")
    stall, marker, _ = case_matches(case, answer)
    canvas.lines(np.hstack([centres[stall], markers[marker]]), "white")
    canvas.marks(centres[stall], "o", GREEN, "stall matched", 24)
    canvas.marks(_except(markers, marker.tolist()), "X", VERMILION, "stall missed", 50)
    canvas.marks(_except(centres, stall.tolist()), "^", SKY, "false stall", 50)
    return canvas.finished()


def review_figure(case: Case, image: Image.Image | None) -> Figure:
    """All of a case's truth in thin lines, so that the ground beneath can be judged."""
    canvas = _Canvas(case, image, np.empty((0, 2)), dpi=260)
    canvas.lines(case.pavement.region.outline, YELLOW, "outline")
    if case.scope:
        canvas.lines(case.scope.region.outline, SKY, "scope")
    canvas.marks(case.stalls.markers, "o", GREEN, "stall", 10)
    canvas.marks(np.array([case.click] if case.click else []), "*", VERMILION, "click", 110)
    return canvas.finished()


def _predicted_points(islands: Islands) -> Floats:
    """A point in each predicted island."""
    if not isinstance(islands.predicted, tuple):
        return _inner_points(islands.predicted)
    holes, labels = islands.predicted
    sizes = np.bincount(labels)
    middle = np.argsort(labels, kind="stable")[np.cumsum(sizes) - (sizes + 1) // 2]
    y, x = np.divmod(holes.starts[middle], holes.stride)
    return np.column_stack([x + holes.lengths[middle] / 2, y + 0.5])


def _inner_points(polygons: Shapes) -> Floats:
    return shapely.get_coordinates(shapely.point_on_surface(polygons))


def _except(points: Floats, taken: Sequence[int]) -> Floats:
    return np.delete(points, np.array(taken, np.int64), axis=0)
