"""Rings and points from JSON: the benchmark's own `boundary` form, and GeoJSON."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from pavebench.errors import InputError, some_of
from pavebench.geometry.arrays import Floats
from pavebench.geometry.grid import crs_name
from pavebench.geometry.polygons import PolygonRings, opened, split_like
from pavebench.io.text import Record, convert
from pavebench.limits import MAX_NESTING, MAX_VERTICES

Position = Annotated[list[float], msgspec.Meta(min_length=2)]
Ring = list[Position]

_CRS_KEYS = ("name", "code", "urn", "href", "latestWkid", "wkid", "wkt")


class _WrittenPart(msgspec.Struct):
    boundary: Ring | None
    cutouts: list[Ring] | None = None


class Feature(NamedTuple):
    """One record of a layer. `other` names any geometry in it that is no polygon."""

    number: int
    parts: list[PolygonRings]
    attributes: Record
    other: str | None = None


class Layer(NamedTuple):
    features: list[Feature]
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


def read_geojson(value: Any, limit: int = MAX_VERTICES) -> Layer:
    """The features of a geometry, Feature or collection, and the CRS that it names, if any."""
    systems: set[str] = set()
    features = []
    for number, (attributes, geometry, depth) in enumerate(_features(value, systems, depth=0)):
        found = [] if geometry is None else list(_polygons(geometry, systems, depth))
        parts = _parts([each for each in found if isinstance(each, list)], limit)
        other = next((each for each in found if isinstance(each, str)), None)
        features.append(Feature(number, parts, attributes, other))
    if len(systems) > 1:
        raise InputError(f"it names several CRSs: {some_of(each[:60] for each in systems)}")
    _check_vertices(sum(len(r) for each in features for p in each.parts for r in p.rings), limit)
    return Layer(features, next(iter(systems), None))


def polygons_of(features: Sequence[Feature]) -> list[PolygonRings]:
    """The parts of features that must all be polygons."""
    if other := next((each.other for each in features if each.other), None):
        raise InputError(f"expected GeoJSON polygons, got the type {other!r}")
    parts = [part for each in features for part in each.parts]
    _check_vertices(sum(len(ring) for part in parts for ring in part.rings), MAX_VERTICES)
    return parts


def read_crs(value: object) -> str | None:
    """A CRS given as text, as an EPSG number or as any of GeoJSON's `crs` members."""
    if isinstance(value, dict):
        stated = value.get("properties") if isinstance(value.get("properties"), dict) else value
        value = next((stated[key] for key in _CRS_KEYS if stated and stated.get(key)), value)
    if value is None:
        return None
    if not isinstance(value, str | int):
        raise InputError('crs: it names no CRS; write it like "EPSG:26916"')
    return crs_name(str(value))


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


def _node(value: Any, systems: set[str], depth: int) -> Record:
    """A GeoJSON object. A CRS may stand on any of them, and is added to `systems`."""
    if depth > MAX_NESTING:
        raise InputError(f"the GeoJSON is nested over the limit of {MAX_NESTING} levels")
    node = convert(value, Record, "GeoJSON")
    if crs := read_crs(node.get("crs") or node.get("spatialReference")):
        systems.add(crs)
    return node


def _features(value: Any, systems: set[str], depth: int) -> Iterator[tuple[Record, Any, int]]:
    node = _node(value, systems, depth)
    if node.get("type") == "FeatureCollection":
        for member in convert(node.get("features"), list[Any], "features"):
            yield from _features(member, systems, depth + 1)
    elif node.get("type") == "Feature":
        properties = node.get("properties")
        yield properties if isinstance(properties, dict) else {}, node.get("geometry"), depth + 1
    else:
        yield {}, node, depth


def _polygons(value: Any, systems: set[str], depth: int) -> Iterator[list[Ring] | str]:
    """Each polygon's rings, and the type of each other geometry."""
    node = _node(value, systems, depth)
    match node.get("type"):
        case "Polygon":
            yield convert(node.get("coordinates"), list[Ring], "coordinates")
        case "MultiPolygon":
            yield from convert(node.get("coordinates"), list[list[Ring]], "coordinates")
        case "Feature":
            if node.get("geometry") is not None:
                yield from _polygons(node["geometry"], systems, depth + 1)
        case "FeatureCollection" | "GeometryCollection" as kind:
            key = "features" if kind == "FeatureCollection" else "geometries"
            for member in convert(node.get(key), list[Any], key):
                yield from _polygons(member, systems, depth + 1)
        case "Point" | "MultiPoint" | "LineString" | "MultiLineString" as kind:
            yield kind
        case other:
            raise InputError(f"expected GeoJSON polygons, got the type {str(other)[:40]!r}")


def _parts(polygons: list[list[Ring]], limit: int = MAX_VERTICES) -> list[PolygonRings]:
    _check_vertices(sum(len(ring) or 1 for rings in polygons for ring in rings), limit)
    kept = [rings for rings in polygons if rings and rings[0]]
    points = points_of([position for rings in kept for ring in rings for position in ring])
    return split_like(points, kept)


def _check_vertices(count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"{count:,} vertices is over the limit of {limit:,}")
