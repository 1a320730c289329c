"""Coordinate systems on the Earth, on other bodies and on local grids, and moving between them."""

import re
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from rasterio import Affine, Env, warp
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.windows import Window

from passage_eval.errors import InputError
from passage_eval.records import Floats, Scene

EARTH_RADIUS_M = 6_371_000
_NUMBER = r"([\d.eE+-]+)"
_ELLIPSOID = re.compile(
    rf'ELLIPSOID\["[^"]*",{_NUMBER},{_NUMBER}(?:,LENGTHUNIT\["[^"]*",{_NUMBER})?'
)


class Body(NamedTuple):
    """What a coordinate system lies on. `shape` is in PROJ's terms, and empty for a local grid."""

    shape: str
    radius: float

    @classmethod
    def of(cls, wkt: str) -> Self:
        if not (found := _ELLIPSOID.search(wkt)):
            return cls("", EARTH_RADIUS_M)
        radius, inverse_flattening = float(found[1]) * float(found[3] or 1), float(found[2])
        if abs(radius / EARTH_RADIUS_M - 1) < 0.005:
            return cls("+datum=WGS84", EARTH_RADIUS_M)
        shape = f"+a={radius} +rf={inverse_flattening}" if inverse_flattening else f"+R={radius}"
        return cls(shape, radius)

    @property
    def is_local(self) -> bool:
        return not self.shape

    @property
    def is_earth(self) -> bool:
        return self.shape == "+datum=WGS84"

    @property
    def lon_lat(self) -> str:
        """The system of longitudes and latitudes on this body."""
        return "EPSG:4326" if self.is_earth else f"+proj=longlat {self.shape}"

    def system_of_layer(self, stated: str | None, terrain: str) -> str:
        """Where a layer's coordinates lie. On a local grid, everything is in that grid's."""
        return terrain if self.is_local else stated or self.lon_lat


def project(source: str, target: str, points: Floats) -> Floats:
    """`(2, n)` coordinates in another system. A point that has none there gets infinite ones."""
    if source == target or not points.size:
        return points.copy()
    try:
        return np.array(warp.transform(source, target, *points))
    except CPLE_BaseError as error:
        if "coordinate operation" in str(error).lower():
            raise ValueError("its coordinate system does not lie on the terrain's body") from error
        if points.shape[1] == 1:
            return np.full((2, 1), np.inf)
        return np.hstack([project(source, target, half) for half in np.array_split(points, 2, 1)])


def apply(transform: Affine, cols: ArrayLike, rows: ArrayLike) -> Floats:
    """`(2, n)`; the transform of each position."""
    matrix = np.reshape(tuple(transform)[:6], (2, 3))
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(matrix[:, :2] @ np.reshape([cols, rows], (2, -1)) + matrix[:, 2:])


def moved(transform: Affine, window: Window) -> Affine:
    """The transform of a window's own cells."""
    x, y = apply(transform, window.col_off, window.row_off)[:, 0].tolist()
    return Affine(transform.a, transform.b, x, transform.d, transform.e, y)


class Grid(NamedTuple):
    """Where a scene lies on the map. Whole numbers of `(row, col)` are the centres of cells."""

    crs: str
    transform: Affine

    @classmethod
    def of(cls, scene: Scene) -> Self:
        if "crs" not in scene.metadata:
            raise InputError(
                f"sample {scene.sample_id}: the dataset does not store where its scenes lie; "
                "build it again with this version of passage-eval"
            )
        try:
            with Env():
                crs = CRS.from_wkt(scene.metadata["crs"]).to_wkt(version="WKT2_2019")
        except ValueError as error:
            raise InputError(f"sample {scene.sample_id}: its stored CRS: {error}") from error
        return cls(crs, Affine(*scene.metadata["transform"]))

    def coordinates(self, cells: ArrayLike) -> Floats:
        """`(2, n)` x and y in the scene's own system."""
        rows, cols = np.add(cells, 0.5).T
        return apply(self.transform, cols, rows)

    def to_geojson(self, cells: ArrayLike) -> Floats:
        system = Body.of(self.crs).system_of_layer(None, self.crs)
        return project(self.crs, system, self.coordinates(cells)).T

    def from_geojson(self, points: Floats, stated: str | None) -> Floats:
        system = Body.of(self.crs).system_of_layer(stated, self.crs)
        return apply(~self.transform, *project(system, self.crs, points.T))[::-1].T - 0.5
