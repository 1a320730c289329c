"""Polygons as people write them, and the valid areas that metrics measure."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise
from typing import NamedTuple, Self

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from pavebench.geometry.arrays import Floats, Indices, Point, Shapes, Window

_GAP = 0.01


class PolygonRings(NamedTuple):
    """One boundary and its cutouts. Each ring has shape (N, 2) and may be open or closed."""

    boundary: Floats
    cutouts: tuple[Floats, ...] = ()

    @property
    def rings(self) -> tuple[Floats, ...]:
        return (self.boundary, *self.cutouts)


def opened(ring: Floats) -> Floats:
    """The ring without a closing vertex."""
    closed = len(ring) > 1 and ring[0, 0] == ring[-1, 0] and ring[0, 1] == ring[-1, 1]
    return ring[:-1] if closed else ring


def without_repeats(ring: Floats) -> Floats:
    """The open ring, with no vertex equal to the next."""
    return ring[np.any(ring != np.roll(ring, -1, axis=0), axis=1)]


def vertices(parts: Sequence[PolygonRings]) -> Floats:
    return np.concatenate([np.empty((0, 2)), *(ring for part in parts for ring in part.rings)])


def mapped(parts: Sequence[PolygonRings], move: Callable[[Floats], Floats]) -> list[PolygonRings]:
    """Apply `move` to all vertices in one call."""
    before = vertices(parts)
    after = move(before)
    return list(parts) if after is before else split_like(after, [part.rings for part in parts])


def split_like(points: Floats, polygons: Sequence[Sequence[Sized]]) -> list[PolygonRings]:
    """Deal points out into parts whose rings are as long as those of `polygons`."""
    ends = accumulate((len(ring) for rings in polygons for ring in rings), initial=0)
    pieces = (points[start:stop] for start, stop in pairwise(ends))
    return [PolygonRings(next(pieces), tuple(islice(pieces, len(rings) - 1))) for rings in polygons]


@dataclass(frozen=True, eq=False)
class Region:
    """Valid polygons in pixels; possibly none.

    Attributes:
        islands: The unpaved areas that pavement encloses, as polygons.
        outline: One row `x0, y0, x1, y1` an edge, all running the same way round the pavement.
    """

    shape: BaseGeometry
    area: float
    islands: Shapes
    outline: Floats

    @classmethod
    def of(cls, shape: BaseGeometry) -> Self:
        """Describe a valid Polygon or MultiPolygon."""
        shape = shapely.orient_polygons(shape)
        polygons = shapely.get_parts(shape)
        rings = shapely.get_rings(polygons)
        islands = _enclosed(shape) if len(polygons) > 1 else np.asarray(shapely.polygons(rings[1:]))
        return cls(shape, shape.area, islands, ring_edges(rings)[0])

    @property
    def polygons(self) -> list[shapely.Polygon]:
        return [polygon for polygon in shapely.get_parts(self.shape) if not polygon.is_empty]

    def covers(self, point: Point) -> bool:
        """Whether the point is on pavement. An edge counts as pavement."""
        return bool(shapely.intersects([self.shape], shapely.points(point))[0])

    def part_at(self, point: Point) -> "Region | None":
        """The connected pavement under a point."""
        parts = (Region.of(each) for each in self.polygons if each.intersects(shapely.Point(point)))
        return next(parts, None)

    def parts(self) -> list[PolygonRings]:
        return parts_of(self.shape)


def parts_of(shape: BaseGeometry) -> list[PolygonRings]:
    """The rings of a Polygon or MultiPolygon."""
    rings, owners = shapely.get_rings(shapely.get_parts(shape), return_index=True)
    ends = np.cumsum(shapely.get_num_coordinates(rings)).tolist()
    points = shapely.get_coordinates(rings)
    pieces = (points[start:stop] for start, stop in pairwise([0, *ends]))
    counts = filter(None, np.bincount(owners).tolist())
    return [PolygonRings(next(pieces), tuple(islice(pieces, count - 1))) for count in counts]


def without(shape: BaseGeometry, other: BaseGeometry) -> BaseGeometry:
    """The difference, without the slivers that rounding leaves where two edges coincide."""
    parts = shapely.get_parts(polygonal(shape - other))
    return shapely.MultiPolygon(parts[shapely.area(parts) > 1e-9 * shapely.length(parts)].tolist())


def merged(shapes: Sequence[BaseGeometry], window: Window, *, tidy: bool = True) -> BaseGeometry:
    """The union of valid shapes inside a window, counted from the window's corner.

    Reprojection opens hairline gaps between neighbours, which would count as edges. So a `tidy`
    union closes gaps under 0.01 px, and is rounded to 0.001 px.
    """
    left, top, right, bottom = window
    wider = shapely.box(left - 1, top - 1, right + 1, bottom + 1)
    pieces = [polygonal(each) for each in shapely.intersection([*shapes], wider) if each.area]
    whole = shapely.union_all(pieces)
    if tidy and len(pieces) > 1:
        ours, theirs = shapely.STRtree(pieces).query(pieces, "dwithin", distance=_GAP)
        if (ours != theirs).any():
            grown = whole.buffer(_GAP / 2, join_style="mitre", mitre_limit=100)
            whole = grown.buffer(-_GAP / 2, join_style="mitre", mitre_limit=100)
    whole = polygonal(shapely.transform(whole & shapely.box(*window), lambda xy: xy - (left, top)))
    return (
        polygonal(shapely.set_precision(shapely.set_precision(whole, 0.001), 0)) if tidy else whole
    )


def ring_edges(rings: Shapes) -> tuple[Floats, Indices]:
    """The edges of shapely rings as rows `x0, y0, x1, y1`, and the ring that each belongs to."""
    points, ring = shapely.get_coordinates(rings, return_index=True)
    within_ring = ring[:-1] == ring[1:]
    return np.hstack([points[:-1], points[1:]])[within_ring], ring[1:][within_ring]


def polygonal(shape: BaseGeometry) -> BaseGeometry:
    """Drop the lines and points that an overlay or a repair can leave beside the polygons."""
    members = shapely.get_parts(shapely.get_parts(shape))
    return shapely.MultiPolygon([each for each in members if isinstance(each, shapely.Polygon)])


def _enclosed(shape: BaseGeometry) -> Shapes:
    # Parts that touch can enclose an island that is a hole of none of them, as in a mask.
    left, top, right, bottom = shape.bounds
    unpaved = shapely.get_parts(shapely.box(left - 1, top - 1, right + 1, bottom + 1) - shape)
    return np.asarray(unpaved[shapely.bounds(unpaved)[:, 0] >= left])


EMPTY = Region.of(shapely.Polygon())
