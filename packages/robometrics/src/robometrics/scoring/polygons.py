"""Which points lie in a set of polygons."""

from collections.abc import Iterable

import numpy as np

from robometrics.schemas.arrays import Data, Floats, Mask, as_path, unwrap
from robometrics.scoring.distances import BLOCK_CELLS, cross

_TOLERANCE = 1e-9


def as_polygon(value: Data, name: str) -> Floats:
    """The XY vertices of a ring, open or closed, that encloses some area."""
    vertices = as_path(value, name)[:, :2]
    local = vertices - vertices[0]  # at map coordinates the products would cancel to nothing
    if abs(cross(local[:-1], local[1:]).sum()) / 2 <= _TOLERANCE:
        raise ValueError(f"{name} must have at least 3 vertices that enclose some area")
    return vertices


def as_polygons(value: Data, name: str) -> list[Floats]:
    polygons = unwrap(value)
    if not isinstance(polygons, Iterable):
        raise ValueError(f"{name} must be a sequence of polygons")
    return [as_polygon(polygon, f"{name}[{index}]") for index, polygon in enumerate(polygons)]


def inside_any(points: Floats, polygons: Iterable[Floats]) -> Mask:
    """Whether each point (..., D) is inside or on the edge of a polygon, by the even-odd rule."""
    x, y = points[..., 0].ravel(), points[..., 1].ravel()
    inside = np.zeros(len(x), dtype=bool)
    for polygon in polygons:
        (left, bottom), (right, top) = _box(polygon)
        near = np.flatnonzero(~inside & (x >= left) & (x <= right) & (y >= bottom) & (y <= top))
        size = max(1, BLOCK_CELLS // len(polygon))
        for start in range(0, len(near), size):
            block = near[start : start + size]
            inside[block] = _inside(x[block], y[block], polygon)
    return inside.reshape(points.shape[:-1])


def _box(corners: Floats) -> tuple[Floats, Floats]:
    return corners.min(axis=0) - _TOLERANCE, corners.max(axis=0) + _TOLERANCE


def _inside(x: Floats, y: Floats, polygon: Floats) -> Mask:
    edges = np.array([polygon, np.concatenate([polygon[1:], polygon[:1]])])
    (x0, y0), (x1, y1) = edges.transpose(0, 2, 1)[..., None]
    side = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
    crosses_to_the_right = ((y0 > y) != (y1 > y)) & ((side > 0) == (y1 > y0))
    inside: Mask = np.logical_xor.reduce(crosses_to_the_right, axis=0)

    edge, point = np.divmod(np.flatnonzero(np.abs(side) <= _TOLERANCE), len(x))
    if len(edge):  # in line with an edge, and so on it if between its ends
        low, high = _box(edges[:, edge])
        in_line = np.column_stack([x[point], y[point]])
        inside[point[((low <= in_line) & (in_line <= high)).all(axis=1)]] = True
    return inside
