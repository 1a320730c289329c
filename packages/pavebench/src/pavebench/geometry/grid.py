"""An image's pixel grid, and where it lies on the earth."""

import math
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from pavebench.errors import InputError
from pavebench.geometry.arrays import Floats, Window

WGS84 = "EPSG:4326"
Transform = tuple[float, float, float, float, float, float]

_AUTHORITY_CODE = re.compile(
    r"(?:.*[:/])?(EPSG|ESRI)[:/](?:[\d.]*[:/])?(\d{1,7})(?:/\w*)*", re.IGNORECASE
)
_SEMI_MAJOR_AXIS_M = 6378137.0
_ECCENTRICITY_SQUARED = 0.00669437999014


class GroundPixel(NamedTuple):
    """A pixel's sides and area in metres. The area is below `x * y` where a CRS skews the grid."""

    x: float
    y: float
    area: float


@dataclass(frozen=True)
class Georeference:
    """The place of a `width` × `height` image.

    Attributes:
        transform: `a, b, c, d, e, f`, which put pixel x, y at `a x + b y + c, d x + e y + f`.
    """

    crs: str
    transform: Transform
    width: int
    height: int

    def __post_init__(self) -> None:
        a, b, _, d, e, _ = self.transform
        if not (all(map(math.isfinite, self.transform)) and 1e-30 < abs(a * e - b * d) < 1e30):
            raise InputError("the image's extent has no area")

    @classmethod
    def from_bounds(
        cls, crs: str, bounds: tuple[float, float, float, float], width: int, height: int
    ) -> Self:
        """Place a north-up image between west, south, east and north."""
        west, south, east, north = bounds
        if not (west < east and south < north):
            raise InputError("an extent needs west < east and south < north")
        transform = ((east - west) / width, 0.0, west, 0.0, (south - north) / height, north)
        return cls(crs, transform, width, height)

    def to_pixels(self, points: Floats, crs: str) -> Floats:
        a, b, c, d, e, f = self.transform
        x, y = (reproject(points, crs, self.crs) - (c, f)).T
        return np.asarray(np.column_stack([e * x - b * y, a * y - d * x]) / (a * e - b * d))

    def to_map(self, pixels: Floats, crs: str) -> Floats:
        a, b, c, d, e, f = self.transform
        x, y = pixels.T
        return reproject(np.column_stack([a * x + b * y + c, d * x + e * y + f]), self.crs, crs)

    def corners(self, crs: str) -> Floats:
        unit_square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float64)
        return self.to_map(unit_square * (self.width, self.height), crs)

    def border(self, crs: str) -> Floats:
        """Points round the image, close enough to follow the curve of another projection."""
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * (self.width, self.height)
        points = np.linspace(corners[:-1], corners[1:], 8, endpoint=False, axis=1)
        return self.to_map(points.reshape(-1, 2), crs)

    def cropped(self, window: Window) -> "Georeference":
        left, top, right, bottom = window
        a, b, c, d, e, f = self.transform
        transform = (a, b, a * left + b * top + c, d, e, d * left + e * top + f)
        return Georeference(self.crs, transform, right - left, bottom - top)

    def is_near(self, points: Floats, crs: str = WGS84) -> bool:
        """Whether all points, taken in `crs`, lie within the extent widened by its own size."""
        corners = self._lon_lat_corners if crs == WGS84 else self.corners(crs)
        low, high = corners.min(axis=0), corners.max(axis=0)
        return bool(len(points) and ((points >= 2 * low - high) & (points <= 2 * high - low)).all())

    def ground_pixel(self) -> GroundPixel:
        """A central pixel as measured on the ellipsoid, whatever the CRS."""
        centre = np.array([self.width / 2, self.height / 2])
        ends = self.to_map(centre + np.array([[-1, 0], [1, 0], [0, -1], [0, 1]]) / 2, WGS84)
        if not np.isfinite(ends).all():
            raise InputError(f"the image's extent is no place on earth in {self.crs[:60]}")
        latitude = math.radians(ends[0, 1])
        bulge = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
        radii = math.cos(latitude) / bulge**0.5, (1 - _ECCENTRICITY_SQUARED) / bulge**1.5
        steps = np.radians(ends[1::2] - ends[::2]) * radii * _SEMI_MAJOR_AXIS_M
        (a, b), (c, d) = steps.tolist()
        return GroundPixel(math.hypot(a, b), math.hypot(c, d), abs(a * d - b * c))

    @cached_property
    def _lon_lat_corners(self) -> Floats:
        return self.corners(WGS84)


class Grid(NamedTuple):
    """The pixels of an image, and their place if it is known."""

    width: int
    height: int
    georeference: Georeference | None = None

    @property
    def window(self) -> Window:
        return 0, 0, self.width, self.height

    def cropped(self, window: Window) -> "Grid":
        left, top, right, bottom = window
        place = self.georeference and self.georeference.cropped(window)
        return Grid(right - left, bottom - top, place)


def crs_name(text: str) -> str:
    """The short form of a CRS that is named by code, URN or URL; any other text unchanged.

    >>> crs_name("urn:ogc:def:crs:EPSG::3857"), crs_name("urn:ogc:def:crs:OGC:1.3:CRS84")
    ('EPSG:3857', 'EPSG:4326')
    """
    text = text.strip()
    if text.upper().endswith("CRS84") or text.upper() == "WGS84":
        return WGS84
    if text in ("102100", "900913"):  # older codes of Web Mercator, which image servers still send
        return "EPSG:3857"
    code = _AUTHORITY_CODE.fullmatch(f"EPSG:{text}" if text.isdecimal() else text[:200])
    return f"{code[1].upper()}:{code[2]}" if code else text


@lru_cache(maxsize=16)
def parse_crs(name: str) -> Any:
    """A rasterio CRS. Its catch-all parser is avoided, as that would open files and URLs."""
    import rasterio
    from rasterio.crs import CRS

    try:
        with rasterio.Env():
            if code := _AUTHORITY_CODE.fullmatch(name[:200]):
                return CRS.from_authority(code[1], code[2])
            return CRS.from_proj4(name) if name.startswith("+proj") else CRS.from_wkt(name)
    except ValueError as error:
        raise InputError(f"unknown CRS {name[:60]!r}; write it like EPSG:26916") from error


def reproject(points: Floats, source: str, target: str) -> Floats:
    """Move x,y points between two CRSs, each in the form that `crs_name` gives."""
    if source == target or not len(points):
        return points
    from rasterio import warp
    from rasterio._err import CPLE_BaseError  # what GDAL's errors arrive as; it has no public name

    try:
        return np.column_stack(warp.transform(parse_crs(source), parse_crs(target), *points.T))
    except CPLE_BaseError as error:
        raise InputError(
            f"the points cannot be moved from {source[:60]} to {target[:60]} ({error}); "
            "check the CRS, and that x or longitude comes first"
        ) from error
