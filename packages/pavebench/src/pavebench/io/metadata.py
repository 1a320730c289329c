"""The layout of a case's `metadata.json`, and what follows directly from its fields."""

import math
from typing import Annotated, Any, Literal

import msgspec

from evalcore.storage import canonical_hash
from pavebench.errors import InputError
from pavebench.geometry.grid import WGS84, Georeference, Transform, crs_name
from pavebench.io.imagery import restricted_provider
from pavebench.io.shapes import Position, parts_record, read_parts
from pavebench.limits import MAX_COORDINATE, MAX_IMAGE_SIDE, MAX_STALLS

Side = Annotated[int, msgspec.Meta(ge=1, le=MAX_IMAGE_SIDE)]
Coordinate = Annotated[float, msgspec.Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Metres = Annotated[float, msgspec.Meta(ge=0, le=10_000)]
PositiveMetres = Annotated[float, msgspec.Meta(ge=1e-6, le=10_000)]


class _Section(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    pass


class _ImageSize(_Section, frozen=True):
    width: Side
    height: Side


class _Click(_Section, frozen=True):
    x: Coordinate
    y: Coordinate


class _PixelSize(_Section, frozen=True):
    x: PositiveMetres
    y: PositiveMetres


class _Bounds(_Section, frozen=True):
    west: Coordinate
    south: Coordinate
    east: Coordinate
    north: Coordinate


class _Imagery(_Section, frozen=True):
    source: Any = None
    source_url: Any = None
    license: Any = None
    redistributable: Any = None
    image_file: str | None = None
    native_gsd_meters: Metres = 0
    export_gsd_meters: Metres = 0
    gsd_meters: Metres = 0
    pixel_size_meters: _PixelSize | None = None
    bbox: _Bounds | None = None
    bbox_sr: int | str = msgspec.field(default=4326, name="bboxSR")
    image_sr: int | str | None = msgspec.field(default=None, name="imageSR")
    mercator_extent: dict[str, Any] | None = None
    crs: str | None = None
    transform: Transform | None = None


class _Source(_Section, frozen=True):
    imagery: Any = None
    license: Any = None
    resolution_meters_per_pixel: Metres = 0


class _LabelSource(_Section, frozen=True):
    role: str = ""
    review_status: str = ""
    reviewed_outline: str | None = None


class _StallGold(_Section, frozen=True):
    count: Annotated[float, msgspec.Meta(ge=0, le=MAX_COORDINATE, multiple_of=1)] | None = None
    markers: Annotated[list[Position], msgspec.Meta(max_length=MAX_STALLS)] = []
    match_radius_meters: PositiveMetres = 2.7


class Metadata(_Section, frozen=True):
    """The fields that scoring or review reads. The outlines stay as decoded JSON."""

    case_id: Annotated[str, msgspec.Meta(min_length=1)] | int
    image_size: _ImageSize
    gold: Any = None
    guide: Any = None
    scope_gold: Any = None
    ignore: Any = None
    stall_gold: _StallGold = _StallGold()
    clicks: list[_Click] = []
    split: str | None = None
    site: Any = None
    coordinate_space: Literal["image_pixels", "geographic_wgs84"] = "image_pixels"
    bounds: _Bounds | None = None
    resolution_meters_per_pixel: Metres = 0
    imagery: _Imagery = _Imagery()
    source: _Source | str = _Source()
    label_source: _LabelSource = _LabelSource()

    @property
    def site_name(self) -> str | None:
        return str(self.site).strip() or None if type(self.site) in (str, int) else None

    @property
    def is_geographic(self) -> bool:
        return self.coordinate_space == "geographic_wgs84"

    @property
    def meters_per_pixel(self) -> float | None:
        sides = self.imagery.pixel_size_meters
        stated = (
            self.resolution_meters_per_pixel,
            self.imagery.export_gsd_meters,
            self.imagery.gsd_meters,
            self._source.resolution_meters_per_pixel,
            math.sqrt(sides.x * sides.y) if sides else 0,
        )
        return next(filter(None, stated), None)

    @property
    def pixel_size_m(self) -> tuple[float, float] | None:
        if sides := self.imagery.pixel_size_meters:
            return sides.x, sides.y
        side = self.meters_per_pixel
        return None if side is None else (side, side)

    @property
    def restricted_provider(self) -> str | None:
        imagery, source = self.imagery, self._source
        return restricted_provider(
            imagery.source, imagery.source_url, imagery.license, source.imagery, source.license
        )

    @property
    def misregistered(self) -> bool:
        """Whether `bbox` is a lon/lat request that an image server must have widened."""
        box, size, imagery = self.imagery.bbox, self.image_size, self.imagery
        systems = {crs_name(str(code)) for code in (imagery.bbox_sr, imagery.image_sr or 4326)}
        if box is None or imagery.transform or systems != {WGS84}:
            return False
        across, down = (box.east - box.west) / size.width, (box.north - box.south) / size.height
        return not math.isclose(across, down, rel_tol=max(1e-3, 1 / min(size.width, size.height)))

    def outline_digest(self) -> str:
        """What a review vouches for. Saving the file in another layout does not change it."""
        outlines = (self.gold or self.guide, self.scope_gold)
        shapes = [read_parts(each or []) for each in outlines]
        shapes += filter(None, [read_parts(self.ignore or [])])
        return canonical_hash([parts_record(parts) for parts in shapes])

    def georeference(self) -> Georeference | None:
        """Where the image lies, if the metadata says."""
        imagery, size = self.imagery, (self.image_size.width, self.image_size.height)
        if self.is_geographic and self.bounds is None:
            raise InputError("a geographic_wgs84 case needs `bounds`, the extent of its image")
        if self.bounds:
            return Georeference.from_bounds(WGS84, msgspec.structs.astuple(self.bounds), *size)
        if imagery.crs and imagery.transform:
            return Georeference(crs_name(imagery.crs), imagery.transform, *size)
        if imagery.mercator_extent:
            return Georeference.from_bounds("EPSG:3857", _corners(imagery.mercator_extent), *size)
        if imagery.bbox:
            crs = crs_name(str(imagery.bbox_sr))
            return Georeference.from_bounds(crs, msgspec.structs.astuple(imagery.bbox), *size)
        return None

    @property
    def _source(self) -> _Source:
        return _Source(imagery=self.source) if isinstance(self.source, str) else self.source


def _corners(extent: dict[str, Any]) -> tuple[float, float, float, float]:
    keys = ("xmin", "ymin", "xmax", "ymax") if "xmin" in extent else _Bounds.__struct_fields__
    try:
        return msgspec.convert([extent.get(key) for key in keys], tuple[float, float, float, float])
    except msgspec.ValidationError as error:
        raise InputError("imagery.mercatorExtent needs xmin, ymin, xmax and ymax") from error
