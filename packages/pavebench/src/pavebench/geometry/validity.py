"""Whether rings describe an area, why not, and what they describe once repaired."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from pavebench.errors import WARNING_FILTERS
from pavebench.geometry.arrays import Flags, Floats, Shapes
from pavebench.geometry.polygons import PolygonRings, Region, polygonal, vertices, without_repeats
from pavebench.limits import MAX_COORDINATE, MAX_CROSSINGS, MAX_EDGE_NEIGHBOURS

TOO_FEW_POINTS = "too_few_points"
NON_FINITE = "non_finite"
TOO_TANGLED = "too_tangled"
_ALWAYS_QUICK_VERTICES = 5000


class Assembled(NamedTuple):
    """The area of some rings, repaired if they have a `fault`; None if they are beyond repair."""

    region: Region | None
    fault: str | None


def assemble(parts: Sequence[PolygonRings]) -> Assembled:
    """Join parts into one area. Rings may touch at points; parts may also adjoin or overlap."""
    points = vertices(parts)
    if not np.isfinite(points).all():
        return Assembled(None, NON_FINITE)
    if np.abs(points).max(initial=0) > MAX_COORDINATE:
        return Assembled(None, "outside_image")
    rings = [ring for part in parts for ring in part.rings]
    if (len(parts) > 1 or len(points) > _ALWAYS_QUICK_VERTICES) and _too_tangled(rings):
        return Assembled(None, TOO_TANGLED)

    shapes, faults = [], []
    for part in parts:
        shape, fault = _valid_as_written(part), None
        if shape is None:
            shape, fault = _examine(part)
        if shape is None:
            return Assembled(None, fault)
        shapes.append(shape)
        faults.append(fault)
    whole = shapes[0] if len(shapes) == 1 else polygonal(shapely.union_all(shapes))
    return Assembled(Region.of(whole), next(filter(None, faults), None))


def _valid_as_written(part: PolygonRings) -> BaseGeometry | None:
    lengths = [len(ring) for ring in part.rings]
    if min(lengths) < 3:
        return None
    owners = np.repeat(np.arange(len(lengths)), lengths)
    rings = np.asarray(shapely.linearrings(np.concatenate(part.rings), indices=owners))
    polygons = np.asarray(shapely.polygons(rings, indices=np.zeros(len(lengths), int)))
    with WARNING_FILTERS:  # `is_valid` swaps them
        return polygons[0] if shapely.is_valid(polygons)[0] else None  # an array frees the GIL


def _examine(part: PolygonRings) -> tuple[BaseGeometry | None, str | None]:
    """The boundary's every lobe minus all cutouts, and the first rule that the part breaks."""
    boundary, *all_cutouts = map(without_repeats, part.rings)
    cutouts = [ring for ring in all_cutouts if len(ring) >= 3]
    if len(boundary) < 3:
        return shapely.Polygon(), TOO_FEW_POINTS
    if _too_tangled([boundary, *cutouts]):
        return None, TOO_TANGLED

    outer, inner = _filled(boundary), [_filled(ring) for ring in cutouts]
    repaired = polygonal(outer - shapely.union_all(inner)) if inner else outer
    if len(cutouts) < len(all_cutouts):
        return repaired, TOO_FEW_POINTS
    if _crosses_itself(boundary, outer):
        return repaired, "self_intersecting_boundary"
    if any(map(_crosses_itself, cutouts, inner)):
        return repaired, "self_intersecting_cutout"
    return repaired, _misplaced_cutout(outer, np.array(inner, dtype=object))


def _filled(ring: Floats) -> BaseGeometry:
    return polygonal(shapely.make_valid(shapely.Polygon(ring)))


def _crosses_itself(ring: Floats, filled: BaseGeometry) -> bool:
    # Past a crossing, a lobe counts negatively or twice in the signed area; a retraced edge is
    # lost from the filled outline. Touching at a point changes neither.
    written = shapely.Polygon(ring)
    same_area = math.isclose(written.area, filled.area, rel_tol=1e-11)
    return not (same_area and math.isclose(written.length, filled.length, rel_tol=1e-11))


def _misplaced_cutout(outer: BaseGeometry, cutouts: Shapes) -> str | None:
    shapely.prepare(outer)
    clear = shapely.contains_properly(outer, cutouts)
    for cutout in cutouts[~clear]:
        if not shapely.intersects_xy(outer, shapely.get_coordinates(cutout)).all():
            return "cutout_outside_boundary"
        if not outer.covers(cutout) or _share_more_than_points(outer.boundary, cutout):
            return "cutout_crosses_boundary"
    tree = shapely.STRtree(cutouts)
    for index, cutout in enumerate(cutouts):
        later = (cutouts[other] for other in tree.query(cutout) if other > index)
        if any(_share_more_than_points(cutout, other) for other in later):
            return "overlapping_cutouts"
    return None


def _share_more_than_points(first: BaseGeometry, second: BaseGeometry) -> bool:
    return first.intersection(second).length > 0


def _too_tangled(rings: Sequence[Floats]) -> bool:
    """Whether so many edges cross or crowd that checking and repairing would not end soon."""
    starts = np.concatenate(rings)
    if len(starts) ** 2 <= 2 * MAX_CROSSINGS:
        return False
    stops = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings])
    edges = np.asarray(shapely.linestrings(np.stack([starts, stops], axis=1)))
    tree = shapely.STRtree(edges)
    step = max(1, MAX_EDGE_NEIGHBOURS // len(edges))
    neighbours = crossings = 0
    for first in range(0, len(edges), step):
        ours, theirs = tree.query(edges[first : first + step])
        later = theirs > ours + first
        a, b = starts[ours[later] + first], stops[ours[later] + first]
        c, d = starts[theirs[later]], stops[theirs[later]]
        neighbours += len(a)
        crossings += int(np.count_nonzero(_separates(a, b, c, d) & _separates(c, d, a, b)))
        if crossings > MAX_CROSSINGS or neighbours > MAX_EDGE_NEIGHBOURS:
            return True
    return False


def _separates(a: Floats, b: Floats, c: Floats, d: Floats) -> Flags:
    """Whether each line through a and b has c and d strictly on opposite sides."""
    (dx, dy), (cx, cy), (ex, ey) = (b - a).T, (c - a).T, (d - a).T
    return np.asarray((dx * cy - dy * cx) * (dx * ey - dy * ex) < 0)


def has_bridges(part: PolygonRings) -> bool:
    """Whether the boundary walks an edge both ways, as tools without holes write a hole."""
    points = [*map(tuple, without_repeats(part.boundary).tolist())]
    edges = set(zip(points, [*points[1:], *points[:1]], strict=True))
    return any((stop, start) in edges for start, stop in edges)


def unbridged(parts: Sequence[PolygonRings]) -> list[PolygonRings]:
    """Delete the bridges, and fill the loops that are left by the even-odd rule.

    A part with any other fault stays as it is, so that the fault is reported.
    """
    return [each for part in parts for each in (has_bridges(part) and _nested(part)) or [part]]


def _nested(part: PolygonRings) -> list[PolygonRings] | None:
    loops = _loops(without_repeats(part.boundary))
    if not loops or not (np.abs(part.boundary) <= MAX_COORDINATE).all() or _too_tangled(loops):
        return None
    shapes = np.array([_filled(loop) for loop in loops], dtype=object)
    tree = shapely.STRtree(shapes)
    outer, inner = tree.query(shapes, "contains")
    outer, inner = outer[outer != inner], inner[outer != inner]
    if tree.query(shapes, "overlaps").size or shapely.equals(shapes[outer], shapes[inner]).any():
        return None
    depths = np.bincount(inner, minlength=len(loops))
    holes: dict[int, list[Floats]] = {n: [] for n, depth in enumerate(depths) if depth % 2 == 0}
    for parent, child in zip(outer.tolist(), inner.tolist(), strict=True):
        if parent in holes and depths[child] == depths[parent] + 1:
            holes[parent].append(loops[child])
    for cutout in part.cutouts:
        around = (n for n in holes if shapely.intersects_xy(shapes[n], cutout).all())
        holes[max(around, key=lambda n: depths[n], default=min(holes))].append(cutout)
    return [PolygonRings(loops[n], tuple(cutouts)) for n, cutouts in holes.items()]


def _loops(ring: Floats) -> list[Floats]:
    """Cut a ring wherever it returns to a vertex. A loop of two vertices is a bridge."""
    loops: list[list[tuple[float, float]]] = []
    path: list[tuple[float, float]] = []
    places: dict[tuple[float, float], int] = {}
    for x, y in ring.tolist():
        if (place := places.setdefault((x, y), len(path))) == len(path):
            path.append((x, y))
            continue
        loops.append(path[place:])
        for passed in path[place + 1 :]:
            del places[passed]
        del path[place + 1 :]
    return [np.array(loop) for loop in (*loops, path) if len(loop) >= 3]
