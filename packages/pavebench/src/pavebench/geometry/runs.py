"""Masks as horizontal runs of pixels, so that work and memory follow the outline, not the area."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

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
            if count > MAX_MASK_RUNS:
                detail = f"the mask has over {MAX_MASK_RUNS:,} runs of pavement; is it noise?"
                raise PredictionError("over_limit", detail)
        toggles = np.concatenate(pieces)
        return cls(width, height, toggles[::2].copy(), toggles[1::2].copy())

    @classmethod
    def from_array(cls, mask: Flags) -> Self:
        height, width = mask.shape
        strips = (mask[top : top + 256] for top in range(0, height, 256))
        return cls.from_strips(width, height, strips)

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
        """The exact union of the pixel squares."""
        from rasterio.features import shapes

        pixels = np.ascontiguousarray(self.array())
        found = shapes(pixels.view(np.uint8), mask=pixels) if len(self.starts) else ()
        rings = ([np.array(ring) for ring in each["coordinates"]] for each, _ in found)
        return shapely.MultiPolygon([shapely.Polygon(outer, holes) for outer, *holes in rings])

    def inverted(self) -> Self:
        row_starts = np.arange(self.height) * self.stride
        row_ends = np.column_stack([row_starts, row_starts + self.width]).ravel()
        toggles = np.setxor1d(self._toggles(), row_ends, assume_unique=True)
        return replace(self, starts=toggles[::2], stops=toggles[1::2])

    def minus(self, other: "Runs") -> Self:
        positions = np.union1d(self._toggles(), other._toggles())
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
        from scipy.sparse import coo_matrix, csgraph

        count = len(self.starts)
        above, below, _ = self.overlaps(self.starts + self.stride, self.stops + self.stride)
        links = coo_matrix((np.ones(len(above), bool), (above, below)), shape=(count, count))
        return np.asarray(csgraph.connected_components(links, directed=False)[1], np.int64)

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
        enclosed = ~np.isin(labels, labels[at_edge])
        return background.select(enclosed), np.unique(labels[enclosed], return_inverse=True)[1]

    def outline(self, ignored: "Runs | None" = None) -> Floats:
        """The pixel edges between pavement and the rest, as rows `x0, y0, x1, y1`.

        Edges beside an `ignored` pixel are left out.
        """
        sides = self._toggles()
        unlike_row_above = np.setxor1d(sides, sides + self.stride, assume_unique=True)
        tops = replace(self, starts=unlike_row_above[::2], stops=unlike_row_above[1::2])
        if ignored:
            sides = sides[~(ignored._holds(sides) | ignored._holds(sides - 1))]
            below = replace(
                ignored, starts=ignored.starts + self.stride, stops=ignored.stops + self.stride
            )
            tops = tops.minus(ignored).minus(below)
        y, x = np.divmod(sides, self.stride)
        upright = np.column_stack([x, y, x, y + 1])
        y, x = np.divmod(tops._toggles(), self.stride)
        level = np.column_stack([x, y]).reshape(-1, 4)
        return np.concatenate([upright, level], dtype=np.float64)

    def select(self, kept: Flags) -> Self:
        return replace(self, starts=self.starts[kept], stops=self.stops[kept])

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
    each point. That is linear inside a pixel, so edges are cut where they cross the pixel grid.
    """
    if not len(mask.starts):
        return 0.0
    begin, step = edges[:, :2], edges[:, 2:] - edges[:, :2]
    owners, fractions = [np.arange(len(edges))] * 2, [np.zeros(len(edges)), np.ones(len(edges))]
    for axis in (0, 1):
        low, high = np.sort(edges[:, axis::2], axis=1).T
        edge, line = expand_ranges(np.floor(low).astype(int) + 1, np.ceil(high).astype(int))
        owners.append(edge)
        fractions.append((line - begin[edge, axis]) / step[edge, axis])
    edge, fraction = np.concatenate(owners), np.concatenate(fractions)
    order = np.argsort(2 * edge + fraction, kind="stable")
    edge, fraction = edge[order], fraction[order]

    piece = edge[:-1] == edge[1:]
    edge, first, last = edge[1:][piece], fraction[:-1][piece], fraction[1:][piece]
    x, y = (begin[edge] + step[edge] * ((first + last) / 2)[:, None]).T
    row_start = np.floor(y) * mask.stride
    to_the_left = _paved_before(mask, row_start + np.clip(x, 0, mask.width))
    to_the_left -= _paved_before(mask, row_start)
    return abs(float(np.sum(to_the_left * step[edge, 1] * (last - first))))


def _paved_before(mask: Runs, positions: Floats) -> Floats:
    through = np.cumsum(mask.lengths)
    knots = np.column_stack([mask.starts, mask.stops]).ravel()
    return np.interp(positions, knots, np.column_stack([through - mask.lengths, through]).ravel())


def _first_centre_from(coordinates: Floats, size: int) -> Indices:
    return np.asarray(np.clip(np.ceil(coordinates - 0.5), 0, size), np.int64)
