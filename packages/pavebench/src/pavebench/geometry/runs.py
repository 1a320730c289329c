"""Masks as horizontal runs of pixels, so that work and memory follow the outline, not the area."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from pavebench.errors import PredictionError
from pavebench.geometry.arrays import Flags, Floats, Indices, Point, expand_ranges
from pavebench.limits import MAX_MASK_RUNS


@dataclass(frozen=True, eq=False)
class Runs:
    """Half-open ranges of positions `y * (width + 1) + x`, sorted and disjoint.

    The spare position at the end of each row keeps a run from flowing into the next row.
    """

    width: int
    height: int
    starts: Indices
    stops: Indices

    @classmethod
    def from_strips(cls, width: int, height: int, strips: Iterable[Flags]) -> Self:
        """Encode a mask given as bands of rows, top first."""
        pieces, offset, count = [np.empty(0, np.int64)], 0, 0
        for strip in strips:
            changes = np.diff(strip, axis=1, prepend=np.False_, append=np.False_)
            pieces.append(np.flatnonzero(changes) + offset)
            offset += changes.size
            count += len(pieces[-1]) // 2
            _check_runs(count)
        toggles = np.concatenate(pieces)
        return cls(width, height, toggles[::2].copy(), toggles[1::2].copy())

    @classmethod
    def from_array(cls, mask: Flags) -> Self:
        height, width = mask.shape
        strips = (mask[top : top + 256] for top in range(0, height, 256))
        return cls.from_strips(width, height, strips)

    @classmethod
    def from_stretches(cls, width: int, height: int, firsts: Indices, paved: Flags) -> Self:
        """Encode a mask given as stretches, by first pixel `y * width + x`. None spans two rows."""
        starts = firsts + firsts // width
        stops = starts + np.diff(firsts, append=width * height)
        toggles = _in_one_only(starts[paved], stops[paved])
        _check_runs(len(toggles) // 2)
        return cls(width, height, toggles[::2], toggles[1::2])

    @classmethod
    def blank(cls, width: int, height: int) -> Self:
        return cls(width, height, np.empty(0, np.int64), np.empty(0, np.int64))

    @classmethod
    def painted(cls, edges: Floats, width: int, height: int) -> Self:
        """The pixels whose centres a `Region`'s outline holds."""
        starts, stops, _ = paint(edges, np.zeros(len(edges), np.int64), cls.blank(width, height))
        positions, counts = np.unique(np.concatenate([starts, stops]), return_counts=True)
        toggles = positions[counts % 2 == 1]  # runs that are empty or adjoin cancel out
        return cls(width, height, toggles[::2], toggles[1::2])

    @property
    def stride(self) -> int:
        return self.width + 1

    @property
    def lengths(self) -> Indices:
        return self.stops - self.starts

    @property
    def area(self) -> int:
        return int(self.lengths.sum())

    def sample(self, rows: Indices, columns: Indices) -> Flags:
        """The pixels at every crossing of the given rows and columns, as an array."""
        toggles = self._toggles()
        pixels = np.empty((len(rows), len(columns)), bool)
        for out, row in zip(pixels, rows * self.stride, strict=True):
            first, last = np.searchsorted(toggles, [row, row + self.stride])
            out[:] = np.searchsorted(toggles[first:last], row + columns, side="right") & 1
        return pixels

    def array(self) -> Flags:
        lengths = np.diff(self._toggles(), prepend=0, append=self.height * self.stride)
        pixels = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
        return pixels.reshape(self.height, self.stride)[:, :-1]

    def shape(self) -> BaseGeometry:
        """The exact union of the pixel squares, with one polygon per 4-connected component."""
        if not len(self.starts):
            return shapely.MultiPolygon()
        below = self._one_row_down()
        tops, bottoms = self.minus(below), below.minus(self)
        # The level edges run clockwise round the pavement. Upright edges follow from their ends.
        ends = np.concatenate([tops.starts, bottoms.stops, tops.stops, bottoms.starts])
        pixels = np.concatenate([tops.starts, bottoms.starts - self.stride])
        labels = self.components()[np.searchsorted(self.starts, pixels, side="right") - 1]
        y, x = np.divmod(ends, self.stride)
        is_top = np.arange(len(labels)) < len(tops.starts)
        edges, rings = _rings(x * (self.height + 1) + y, is_top, labels)
        corners = np.column_stack([x, y]).reshape(2, -1, 2)[:, edges].swapaxes(0, 1).reshape(-1, 2)
        closed = np.asarray(shapely.linearrings(corners, indices=np.repeat(rings, 2)))
        owners = labels[edges[np.flatnonzero(np.diff(rings, prepend=-1))]]
        order = np.argsort(owners, kind="stable")  # a component's first ring is its outer one
        polygons = np.asarray(shapely.polygons(closed[order], indices=owners[order]))
        return cast(BaseGeometry, shapely.multipolygons(polygons))

    def inverted(self) -> Self:
        row_starts = np.arange(self.height) * self.stride
        row_ends = np.column_stack([row_starts, row_starts + self.width]).ravel()
        toggles = _in_one_only(self._toggles(), row_ends)
        return replace(self, starts=toggles[::2], stops=toggles[1::2])

    def minus(self, other: "Runs") -> Self:
        positions = np.sort(np.concatenate([self._toggles(), other._toggles()]), kind="stable")
        kept = self._holds(positions) & ~other._holds(positions)
        toggles = positions[np.diff(kept, prepend=False)]
        return replace(self, starts=toggles[::2], stops=toggles[1::2])

    def resized(self, width: int, height: int) -> Self:
        """Give each new pixel the value of the old pixel under its centre."""
        rows = (2 * np.arange(height) + 1) * self.height // (2 * height)
        columns = (2 * np.arange(width) + 1) * self.width // (2 * width)
        strips = (self.sample(rows[top : top + 256], columns) for top in range(0, height, 256))
        return self.from_strips(width, height, strips)

    def run_at(self, point: Point) -> int | None:
        """The run that holds the pixel under a point, if one does."""
        x, y = point
        if not (0 <= x < self.width and 0 <= y < self.height):
            return None
        position = int(y) * self.stride + int(x)
        run = int(np.searchsorted(self.starts, position, side="right")) - 1
        return run if run >= 0 and position < self.stops[run] else None

    def covers(self, point: Point) -> bool:
        return self.run_at(point) is not None

    def overlaps(self, starts: Indices, stops: Indices) -> tuple[Indices, Indices, Indices]:
        """For each meeting of a given range with a run: the range, the run, the shared length."""
        first = np.searchsorted(self.stops, starts, side="right")
        given, run = expand_ranges(first, np.searchsorted(self.starts, stops))
        begins = np.maximum(starts[given], self.starts[run])
        return given, run, np.minimum(stops[given], self.stops[run]) - begins

    def components(self) -> Indices:
        """Label each run with its 4-connected component."""
        from pavebench.geometry.run_kernels import label_components

        labels = np.empty(len(self.starts), np.int64)
        label_components(self.starts.copy(), self.stops.copy(), self.stride, labels)
        return labels

    def component_at(self, point: Point) -> Self:
        """The 4-connected pavement under a point; empty if the point is not on pavement."""
        run = self.run_at(point)
        if run is None:
            return self.select(np.zeros(len(self.starts), bool))
        labels = self.components()
        return self.select(labels == labels[run])

    def holes(self) -> tuple[Self, Indices]:
        """The 4-connected background that does not reach the image's edge, labelled from 0."""
        background = self.inverted()
        labels = background.components()
        y, x = np.divmod(background.starts, self.stride)
        at_edge = (y == 0) | (y == self.height - 1) | (x == 0)
        at_edge |= x + background.lengths == self.width
        is_hole = np.bincount(labels, at_edge) == 0
        enclosed = is_hole[labels]
        return background.select(enclosed), (np.cumsum(is_hole) - 1)[labels[enclosed]]

    def outline(self, ignored: "Runs | None" = None) -> Floats:
        """The pixel edges between pavement and the rest, as rows `x0, y0, x1, y1`.

        Edges beside an `ignored` pixel are left out.
        """
        sides = self._toggles()
        unlike_row_above = _in_one_only(sides, sides + self.stride)
        tops = replace(self, starts=unlike_row_above[::2], stops=unlike_row_above[1::2])
        if ignored:
            sides = sides[~(ignored._holds(sides) | ignored._holds(sides - 1))]
            tops = tops.minus(ignored).minus(ignored._one_row_down())
        y, x = np.divmod(sides, self.stride)
        upright = np.column_stack([x, y, x, y + 1])
        y, x = np.divmod(tops._toggles(), self.stride)
        level = np.column_stack([x, y]).reshape(-1, 4)
        return np.concatenate([upright, level], dtype=np.float64)

    def select(self, kept: Flags) -> Self:
        return replace(self, starts=self.starts[kept], stops=self.stops[kept])

    def _one_row_down(self) -> Self:
        return replace(self, starts=self.starts + self.stride, stops=self.stops + self.stride)

    def _holds(self, positions: Indices) -> Flags:
        return np.asarray(np.searchsorted(self._toggles(), positions, side="right") % 2 == 1)

    def _toggles(self) -> Indices:
        return np.column_stack([self.starts, self.stops]).ravel()


def paint(edges: Floats, owners: Indices, canvas: Runs) -> tuple[Indices, Indices, Indices]:
    """The pixels whose centres lie in polygons, as starts, stops and owners of runs on `canvas`.

    `owners` names the polygon of each edge. A centre on a left or top edge is inside.
    """
    x0, y0, x1, y1 = edges.T
    top, bottom = _first_centre_from(np.sort([y0, y1], axis=0), canvas.height)
    edge, row = expand_ranges(top, bottom)
    x = x0[edge] + (row + 0.5 - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    toggles = row * canvas.stride + _first_centre_from(x, canvas.width)
    order = np.lexsort((toggles, owners[edge]))
    return toggles[order[::2]], toggles[order[1::2]], owners[edge[order[::2]]]


def exact_overlap(edges: Floats, mask: Runs) -> float:
    """The area shared by a `Region`'s outline and the mask's pixel squares.

    By Green's theorem it is the integral, round the outline, of the paved length to the left of
    each point.
    """
    from pavebench.geometry.run_kernels import outline_integral

    through = np.cumsum(mask.lengths) - mask.lengths
    firsts = np.searchsorted(mask.starts, np.arange(mask.height + 1) * mask.stride)
    edges, starts, stops = np.ascontiguousarray(edges), mask.starts.copy(), mask.stops.copy()
    return abs(outline_integral(edges, starts, stops, through, firsts, mask.width))


def _rings(ends: Indices, is_top: Flags, labels: Indices) -> tuple[Indices, Indices]:
    """Level edges in the order of their rings, and the ring of each.

    `ends` numbers all starts and then all stops down the columns, where they pair up into upright
    edges. Where two pixels touch at a corner, each edge turns round its own pixel. If both pixels
    are of one component it turns the other way, so that no ring touches itself.
    """
    order = np.argsort(2 * ends + np.tile(is_top, 2))
    owners = np.tile(labels, 2)[order]
    swapped = np.flatnonzero((np.diff(ends[order]) == 0) & (np.diff(owners) == 0))
    order[swapped], order[swapped + 1] = order[swapped + 1], order[swapped]
    partners = np.empty_like(order)
    partners[order[::2]], partners[order[1::2]] = order[1::2], order[::2]
    following, sizes = partners[len(labels) :].tolist(), []
    edges: list[int] = []
    for edge in range(len(following)):
        before = len(edges)
        while following[edge] >= 0:
            edges.append(edge)
            following[edge], edge = -1, following[edge]
        sizes += [len(edges) - before] * (len(edges) > before)
    return np.array(edges), np.repeat(np.arange(len(sizes)), sizes)


def _check_runs(count: int) -> None:
    if count > MAX_MASK_RUNS:
        detail = f"the mask has over {MAX_MASK_RUNS:,} runs of pavement; is it noise?"
        raise PredictionError("over_limit", detail)


def _in_one_only(first: Indices, second: Indices) -> Indices:
    """`setxor1d` for sorted positions, which a stable sort merges in one pass."""
    both = np.sort(np.concatenate([first, second]), kind="stable")
    differs = np.concatenate([[True], both[1:] != both[:-1], [True]])
    return np.asarray(both[(differs[1:] & differs[:-1])[: len(both)]])


def _first_centre_from(coordinates: Floats, size: int) -> Indices:
    return np.asarray(np.clip(np.ceil(coordinates - 0.5), 0, size), np.int64)
