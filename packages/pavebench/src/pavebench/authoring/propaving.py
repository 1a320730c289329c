"""A guide case from a ProPaving fixture and an image server's export."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pavebench.authoring.case_folders import (
    IMAGE_FILE,
    UNREVIEWED,
    click_records,
    ignoring,
    write_case,
)
from pavebench.authoring.image_server import (
    Bounds,
    Export,
    expected_export,
    export_url,
    fetch_export,
)
from pavebench.errors import InputError, located
from pavebench.geometry.grid import WGS84, Georeference
from pavebench.geometry.polygons import PolygonRings, mapped, opened, vertices
from pavebench.geometry.runs import Runs
from pavebench.io.imagery import ImagerySource, imagery_record
from pavebench.io.images import picture_aerial
from pavebench.io.rasters import open_image
from pavebench.io.shapes import parts_record, polygons_of, read_geojson
from pavebench.io.text import PathLike, Record, convert, read_record, without_nulls
from pavebench.limits import MAX_IMAGE_SIDE

_METRES_PER_DEGREE = 111_320


class _AnalysisArea(msgspec.Struct):
    geometry: Record | None = None


class _Fixture(msgspec.Struct, rename="camel"):
    geometry: Record
    id: Any = None
    name: Any = None
    square_feet: Any = None
    analysis_area: _AnalysisArea = msgspec.field(default_factory=_AnalysisArea)


def case_from_propaving(
    fixture: PathLike,
    out_dir: PathLike,
    *,
    case_id: str,
    imagery: ImagerySource,
    export_gsd: float = 0.15,
    max_pixels: int = 4000,
    split: str = "dev",
    fetch: bool = True,
    timeout: float = 120,
    manifest: PathLike | None = None,
) -> Path:
    """Export the fixture's area from `imagery.image_server` and place its outline on the image.

    Args:
        export_gsd: The pixel size to ask for, in metres.
        max_pixels: The most pixels to ask for on a side.
        fetch: If false, nothing is downloaded and the extent is the one a server would return.
        timeout: Seconds allowed for each of the two requests.
        manifest: A manifest, new or not, to list the case in.

    Returns:
        The path of the case's `metadata.json`. After a failure nothing has been written.
    """
    described = imagery_record(imagery)
    if not described["redistributable"]:
        raise InputError("the imagery is not declared redistributable, as a public case's must be")
    if not imagery.image_server:
        raise InputError("the imagery has no imageServer; give --imagery-config or --image-server")
    if not (1e-3 <= export_gsd <= 1000 and 1 <= max_pixels <= MAX_IMAGE_SIDE and 0 < timeout < 1e6):
        raise InputError("--export-gsd, --max-pixels and --timeout must be positive and sensible")

    record = read_record(Path(fixture))
    with located(fixture):
        job = convert(without_nulls(record), _Fixture)
        lot = _lon_lat(job.geometry)
        area = _lon_lat(job.analysis_area.geometry) if job.analysis_area.geometry else None
        request = _request(area or lot, export_gsd, max_pixels)
    export = (
        fetch_export(imagery.image_server, request, timeout) if fetch else expected_export(request)
    )
    with located(imagery.image_server):
        place = Georeference.from_bounds(export.crs, export.bounds, export.width, export.height)
    with located(fixture):
        gold = _in_pixels(lot, place)
        ignore, click = ignoring(_unseen(export), gold)
    described |= {
        "exportUrl": export_url(imagery.image_server, request, "image"),
        "requestedBbox": _bounds_record(request.bounds),
        **_export_record(export, place),
    }
    metadata = {
        "caseId": case_id,
        "split": split,
        "imageSize": {"width": export.width, "height": export.height},
        "coordinateSpace": "image_pixels",
        "imagery": described,
        "resolutionMetersPerPixel": described["exportGsdMeters"],
        "labelSource": _label_record(job),
        "referenceSquareFeet": job.square_feet,
        "gold": parts_record(gold),
        **ignore,
        "clicks": click_records([(round(click[0], 3), round(click[1], 3))]),
    }
    if area:
        metadata["inputBox"] = opened(_in_pixels(area, place)[0].boundary)
    return write_case(out_dir, metadata, image=export.png, manifest=manifest)


def _unseen(export: Export) -> Runs:
    """A server draws what it does not cover as transparent."""
    if export.png is None:
        return Runs.blank(export.width, export.height)
    with open_image(io.BytesIO(export.png)) as image:
        return picture_aerial(image).unseen((0, 0, *image.size))


def _lon_lat(geometry: Record) -> list[PolygonRings]:
    parts = polygons_of(read_geojson(geometry).features)
    if not parts or not (np.abs(vertices(parts)) <= (180, 90)).all():
        raise InputError(
            "the geometry must be a polygon of longitude, latitude pairs, in that order"
        )
    return parts


def _in_pixels(parts: Sequence[PolygonRings], place: Georeference) -> list[PolygonRings]:
    return mapped(parts, lambda points: place.to_pixels(points, WGS84).round(3) + 0.0)


def _request(parts: Sequence[PolygonRings], gsd: float, max_pixels: int) -> Export:
    points = vertices(parts)
    (west, south), (east, north) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    if west == east or south == north:
        raise InputError("the geometry encloses no area")
    bounds = (west, south, east, north)
    sides = [max(1, round(metres / gsd)) for metres in _metres(bounds)]
    shrink = min(1, max_pixels / max(sides))
    width, height = (max(1, round(side * shrink)) for side in sides)
    return Export(bounds, width, height)


def _metres(bounds: Bounds) -> tuple[float, float]:
    west, south, east, north = bounds
    across = (east - west) * math.cos(math.radians((south + north) / 2))
    return across * _METRES_PER_DEGREE, (north - south) * _METRES_PER_DEGREE


def _export_record(export: Export, place: Georeference) -> Record:
    if export.crs == WGS84:
        across, down = _metres(export.bounds)
        x, y = abs(across) / export.width, down / export.height
        extent: Record = {"bbox": _bounds_record(export.bounds), "bboxSR": 4326}
    else:
        x, y, _ = place.ground_pixel()
        extent = {}
    return {
        "imageFile": IMAGE_FILE if export.png else None,
        "imageryStatus": "included_redistributable" if export.png else "declared_not_fetched",
        "extentSource": "service_response" if export.png else "predicted",
        "exportGsdMeters": math.sqrt(x * y),
        "pixelSizeMeters": {"x": x, "y": y},
        "crs": place.crs,
        "transform": place.transform,
        **extent,
    }


def _bounds_record(bounds: Bounds) -> Record:
    return dict(zip(("west", "south", "east", "north"), bounds, strict=True))


def _label_record(job: _Fixture) -> Record:
    return {
        "kind": "human_traced_paved_surface",
        **UNREVIEWED,
        "sourceMeasurementId": job.id,
        "sourceName": job.name,
        "tracedOn": "google_imagery",
        "georegistrationCaveat": "Traced over other imagery, so it may sit a few metres off.",
    }
