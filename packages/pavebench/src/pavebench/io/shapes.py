"""Rings and points from JSON: the benchmark's own `boundary` form, and GeoJSON."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from pavebench.errors import InputError
from pavebench.geometry.arrays import Floats
from pavebench.geometry.grid import crs_name
from pavebench.geometry.polygons import PolygonRings, opened, split_like
from pavebench.io.text import Record, convert
from pavebench.limits import MAX_NESTING, MAX_VERTICES

Position = Annotated[list[float], msgspec.Meta(min_length=2)]
Ring = list[Position]


class _WrittenPart(msgspec.Struct):
    boundary: Ring | None
    cutouts: list[Ring] | None = None


class _CrsName(msgspec.Struct):
    name: str


class _NamedCrs(msgspec.Struct):
    properties: _CrsName


class GeoJson(NamedTuple):
    parts: list[PolygonRings]
    crs: str | None


def points_of(positions: Sequence[Position]) -> Floats:
    """An (N, 2) array. A third number, such as a height, is dropped."""
    columns = [[each[0] for each in positions], [each[1] for each in positions]]
    return np.array(columns, np.float64).T.copy()


def read_parts(value: Any) -> list[PolygonRings]:
    """Read `{boundary, cutouts}`, a list of those, or `{parts: [...]}`."""
    if isinstance(value, dict) and "parts" in value:
        value = value["parts"]
    if isinstance(value, dict):
        written = [convert(value, _WrittenPart)]
    else:
        written = convert(value, list[_WrittenPart], "parts")
    return _parts([[part.boundary, *(part.cutouts or ())] for part in written if part.boundary])


def read_geojson(value: Any) -> GeoJson:
    """All polygons of a geometry, Feature or collection, and the CRS that it names, if any."""
    return GeoJson(_parts(list(_polygons(value, depth=0))), read_crs(value.get("crs")))


def read_crs(value: object) -> str | None:
    """A CRS given as text, as an EPSG number or as GeoJSON's `crs` member."""
    if value is None:
        return None
    if isinstance(value, str | int):
        return crs_name(str(value))
    return crs_name(convert(value, _NamedCrs, "crs").properties.name)


def parts_record(parts: Sequence[PolygonRings]) -> Record:
    """The `boundary` form of some parts, with open rings."""
    records = [
        {
            "boundary": opened(part.boundary).tolist(),
            "cutouts": [opened(ring).tolist() for ring in part.cutouts],
        }
        for part in parts
    ]
    if len(records) > 1:
        return {"parts": records}
    return records[0] if records else {"boundary": [], "cutouts": []}


def geojson_record(parts: Sequence[PolygonRings], properties: Record) -> Record:
    """A FeatureCollection of one feature, with closed rings."""
    polygons = [[[*opened(r).tolist(), r[0].tolist()] for r in part.rings] for part in parts]
    geometry: Record = {"type": "MultiPolygon", "coordinates": polygons}
    if len(polygons) == 1:
        geometry = {"type": "Polygon", "coordinates": polygons[0]}
    feature = {"type": "Feature", "properties": properties, "geometry": geometry}
    return {"type": "FeatureCollection", "features": [feature]}


def _polygons(value: Any, depth: int) -> Iterator[list[Ring]]:
    if depth > MAX_NESTING:
        raise InputError(f"the GeoJSON is nested over the limit of {MAX_NESTING} levels")
    node = convert(value, Record, "GeoJSON")
    match node.get("type"):
        case "Polygon":
            yield convert(node.get("coordinates"), list[Ring], "coordinates")
        case "MultiPolygon":
            yield from convert(node.get("coordinates"), list[list[Ring]], "coordinates")
        case "Feature":
            if node.get("geometry") is not None:
                yield from _polygons(node["geometry"], depth + 1)
        case "FeatureCollection" | "GeometryCollection" as kind:
            key = "features" if kind == "FeatureCollection" else "geometries"
            for member in convert(node.get(key), list[Any], key):
                yield from _polygons(member, depth + 1)
        case other:
            raise InputError(f"expected GeoJSON polygons, got the type {str(other)[:40]!r}")


def _parts(polygons: list[list[Ring]]) -> list[PolygonRings]:
    count = sum(len(ring) or 1 for rings in polygons for ring in rings)
    if count > MAX_VERTICES:
        raise InputError(f"{count:,} vertices is over the limit of {MAX_VERTICES:,}")
    kept = [rings for rings in polygons if rings and rings[0]]
    points = points_of([position for rings in kept for ring in rings for position in ring])
    return split_like(points, kept)
