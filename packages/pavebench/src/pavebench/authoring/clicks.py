"""Choosing a case's click."""

from collections.abc import Sequence

import numpy as np
import shapely

from pavebench.errors import InputError
from pavebench.geometry.arrays import Point
from pavebench.geometry.rings import Part, opened
from pavebench.geometry.validity import assemble
from pavebench.io.text import Record

_GRID = 24


def default_click(parts: Sequence[Part]) -> Point:
    """A point strictly inside the largest part: its vertex mean, else the roomiest grid point."""
    region, fault = assemble(parts)
    if region is None or not region.area:
        raise InputError(f"the outline encloses no area ({fault or 'it is empty'})")
    polygon = max(region.polygons, key=lambda each: each.area)
    boundary = parts[0].boundary if len(parts) == 1 else shapely.get_coordinates(polygon.exterior)
    left, top, right, bottom = polygon.bounds
    cells = np.arange(_GRID) + 0.5
    across, down = left + (right - left) * cells / _GRID, top + (bottom - top) * cells / _GRID
    grid = np.meshgrid(across, down, indexing="ij")
    for candidates in (opened(boundary).mean(axis=0)[None], np.dstack(grid).reshape(-1, 2)):
        inside = candidates[shapely.contains_xy(polygon, candidates)]
        room = shapely.distance(polygon.boundary, shapely.points(inside))
        if len(inside) and room.max() > min(right - left, bottom - top) * 1e-4:
            x, y = inside[np.argmax(room)].tolist()
            return x, y
    inner = polygon.point_on_surface()
    return inner.x, inner.y


def click_records(clicks: Sequence[Point]) -> list[Record]:
    return [{"id": f"c{n}" if n else "main", "x": x, "y": y} for n, (x, y) in enumerate(clicks)]
