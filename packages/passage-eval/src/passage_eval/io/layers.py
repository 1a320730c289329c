"""The text files that users lay over terrain: GeoJSON shapes, endpoints and a friction table."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from passage_eval.errors import InputError
from passage_eval.limits import MAX_FRICTION, MAX_LAYER_BYTES, MAX_SCENES, MIN_FRICTION
from passage_eval.records import Floats

_NAMED_SYSTEM = re.compile(r"(?:urn:ogc:def:crs:|.*/def/crs/)?(\w+)[:/](?:[\d.]*[:/])?(\w+)", re.I)
_FEWEST_POINTS = {"Point": 1, "LineString": 2, "Polygon": 3}
_ENDS = ("start_x", "start_y", "goal_x", "goal_y")
_OTHER_VECTORS = (".shp", ".gpkg", ".gpx", ".kml", ".kmz", ".fgb", ".zip")


class Shape(NamedTuple):
    """A `Point`, `LineString` or `Polygon`. Its parts are `(n, 2)`; a polygon's are its rings."""

    kind: str
    parts: list[Floats]


class Feature(NamedTuple):
    shapes: list[Shape]
    properties: dict[str, Any]


class Pair(NamedTuple):
    """A start and a goal as `(2, 2)`: their x values, then their y values."""

    points: Floats
    block: str | None


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_LAYER_BYTES:
        raise InputError(f"{path}: it is larger than the limit of {MAX_LAYER_BYTES:,} bytes")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not UTF-8 text; save it as UTF-8") from error


def is_geojson(path: Path) -> bool:
    """By the suffix. Other files of shapes are refused, with the way to convert them."""
    if path.suffix.lower() in _OTHER_VECTORS:
        raise InputError(
            f"{path}: {path.suffix} files are not read; export the layer as GeoJSON, "
            f"as `ogr2ogr layer.geojson {path.name}` does"
        )
    return path.suffix.lower() in (".geojson", ".json")


def read_geojson(path: Path) -> tuple[list[Feature], str | None]:
    """The features, and the coordinate system that the file names unless it is the default."""
    text, where = read_text(path), ""
    try:
        root = msgspec.json.decode(text, type=dict[str, Any])
        members = root["features"] if root["type"] == "FeatureCollection" else [root]
        features = []
        for number, member in enumerate(msgspec.convert(members, list[dict[str, Any]])):
            where = f"feature {number}: "
            geometry = member["geometry"] if member["type"] == "Feature" else member
            properties = msgspec.convert(member.get("properties") or {}, dict[str, Any])
            features.append(Feature(list(_shapes(geometry)), properties))
        where = "crs: "
        return features, _system(root["crs"]["properties"]["name"]) if root.get("crs") else None
    except KeyError as error:
        raise InputError(f"{path}: {where}it is not GeoJSON, as it lacks {error}") from error
    except (ValueError, TypeError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"{path}: {where}{error}") from error


def _shapes(geometry: Any) -> Iterator[Shape]:
    if geometry is None:
        return
    kind = str(geometry["type"])
    if kind == "GeometryCollection":
        for member in geometry["geometries"]:
            yield from _shapes(member)
        return
    if (single := kind.removeprefix("Multi")) not in _FEWEST_POINTS:
        raise ValueError(f"{kind!r} is no type of geometry")
    for each in geometry["coordinates"] if single != kind else [geometry["coordinates"]]:
        if each:
            parts = {"Point": [[each]], "LineString": [each], "Polygon": each}[single]
            yield Shape(single, [_points(part, single) for part in parts])


def _points(positions: Any, kind: str) -> Floats:
    checked = msgspec.convert(positions, list[list[float]])
    if len(checked) < _FEWEST_POINTS[kind] or min(map(len, checked)) < 2:
        raise ValueError(
            f"a {kind} needs at least {_FEWEST_POINTS[kind]} points, each with x and y"
        )
    is_open = kind == "Polygon" and checked[0] != checked[-1]
    return np.array([position[:2] for position in checked + checked[:1] * is_open])


def _system(name: object) -> str | None:
    from rasterio import Env
    from rasterio.crs import CRS

    if not (found := _NAMED_SYSTEM.fullmatch(str(name).strip())):
        raise ValueError(f"{name!r} is not a code such as EPSG:32611")
    if found[2].upper() == "CRS84":
        return None
    with Env():
        return str(CRS.from_authority(found[1].upper(), found[2]).to_wkt(version="WKT2_2019"))


def read_endpoints(path: Path) -> tuple[list[Pair], str | None]:
    """The pairs, and the coordinate system that a GeoJSON file names."""
    pairs, system = [], None
    if is_geojson(path):
        features, system = read_geojson(path)
        for number, (shapes, properties) in enumerate(features):
            if [shape.kind for shape in shapes] != ["LineString"]:
                raise InputError(f"{path}: feature {number}: it is not one line from start to goal")
            pairs.append(Pair(shapes[0].parts[0][[0, -1]].T, _block(properties.get("block"))))
    else:
        for place, row in _csv_rows(path, _ENDS):
            ends = np.reshape([_number(row, column, place) for column in _ENDS], (2, 2))
            pairs.append(Pair(ends.T, _block(row.get("block"))))
    if not 1 <= len(pairs) <= MAX_SCENES:
        raise InputError(f"{path}: it must hold from 1 to {MAX_SCENES:,} pairs; got {len(pairs)}")
    return pairs, system


def _block(value: object) -> str | None:
    # An accent can be stored in two ways, which must not make two blocks.
    return None if value is None else unicodedata.normalize("NFC", str(value)).strip() or None


def read_friction_table(path: Path) -> dict[float, float]:
    """Each class's friction; infinite for one that is `blocked`."""
    table: dict[float, float] = {}
    for place, row in _csv_rows(path, ("class", "friction")):
        if (kind := _number(row, "class", place)) in table:
            raise InputError(f"{place}: class {kind:g} is listed twice")
        table[kind] = math.inf
        if row["friction"].lower() != "blocked":
            table[kind] = _number(row, "friction", place)
            if not MIN_FRICTION <= table[kind] <= MAX_FRICTION:
                raise InputError(
                    f"{place}: friction must be above 0 and at most {MAX_FRICTION:g}, or the word "
                    f"blocked; got {row['friction']}"
                )
    return table


def _csv_rows(path: Path, needed: tuple[str, ...]) -> Iterator[tuple[str, dict[str, str]]]:
    text = read_text(path)
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    lines = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = (cells for line in lines if any(cells := [cell.strip() for cell in line]))
    try:
        header = [name.lower().replace(" ", "_") for name in next(rows, [])]
        if any(header.count(name) != 1 for name in needed):
            raise InputError(
                f"{path}: its first line must name the columns {', '.join(needed)}, once each"
            )
        for cells in rows:
            place = f"{path}: line {lines.line_num}"
            if any(cells[len(header) :]):
                raise InputError(f"{place}: it has more values than the first line has columns")
            yield place, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"{path}: line {lines.line_num}: {error}") from error


def _number(row: dict[str, str], column: str, place: str) -> float:
    try:
        if math.isfinite(value := float(row[column])):
            return value
    except ValueError:
        pass
    raise InputError(f"{place}: {column} must be a number such as 1.5; got {row[column]!r}")
