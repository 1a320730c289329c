"""A guide case from a local GeoTIFF and an outline."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pavebench.authoring.case_folders import (
    IMAGE_FILE,
    UNREVIEWED,
    click_records,
    default_click,
    write_case,
)
from pavebench.errors import InputError, PredictionError, located
from pavebench.geometry.arrays import Point
from pavebench.geometry.grid import WGS84, Georeference, crs_name
from pavebench.geometry.polygons import PolygonRings, mapped, vertices
from pavebench.io.imagery import ImagerySource, imagery_record
from pavebench.io.images import Window, tiff_picture
from pavebench.io.rasters import open_tiff, tiff_georeference
from pavebench.io.shapes import parts_record, read_geojson
from pavebench.io.text import PathLike, Record, read_record


def case_from_geotiff(
    image: PathLike,
    outline: PathLike,
    out_dir: PathLike,
    *,
    case_id: str,
    imagery: ImagerySource,
    scope: PathLike | None = None,
    outline_crs: str | None = None,
    margin_m: float | None = None,
    clicks: Sequence[Point] | None = None,
    split: str = "dev",
    manifest: PathLike | None = None,
) -> Path:
    """Place a GeoJSON outline on an orthophoto's own pixels, measured in true ground metres.

    Args:
        scope: A second GeoJSON file, with the gold of `scope_polygon`.
        outline_crs: The outlines' CRS; by default the one that they name, else lon/lat.
        margin_m: Crop the image to this far round the outlines; by default keep all of it.
        clicks: The case's clicks, in its pixels; by default one inside the largest part.
        manifest: A manifest, new or not, to list the case in.

    Returns:
        The path of the case's `metadata.json`.
    """
    described = imagery_record(imagery)
    if margin_m is not None and not 0 <= margin_m < math.inf:
        raise InputError(f"the margin must be 0 m or more, not {margin_m}")
    with located(image), open_tiff(Path(image)) as dataset:
        whole = tiff_georeference(dataset)
        if whole is None:
            raise InputError("it has no CRS and transform; for an outline in pixels use a trace")
    files = {"gold": outline} | ({"scopeGold": scope} if scope else {})
    outlines = {key: _placed(Path(file), whole, outline_crs) for key, file in files.items()}
    window = _window(whole, [part for parts in outlines.values() for part in parts], margin_m)
    outlines = {
        key: mapped(parts, lambda points: (points - window[:2]).round(3) + 0.0)
        for key, parts in outlines.items()
    }
    with located(outline):
        inner_point = default_click(outlines["gold"])
    place = _cropped(whole, window)
    described |= _grid_record(place, imagery)
    metadata = {
        "caseId": case_id,
        "split": split,
        "imageSize": {"width": place.width, "height": place.height},
        "coordinateSpace": "image_pixels",
        "imagery": described,
        "resolutionMetersPerPixel": described["exportGsdMeters"],
        "labelSource": {"kind": "geojson_outline", **UNREVIEWED},
        **{key: parts_record(parts) for key, parts in outlines.items()},
        "clicks": click_records([inner_point] if clicks is None else clicks),
    }
    return write_case(out_dir, metadata, image=_png(Path(image), window), manifest=manifest)


def _placed(path: Path, place: Georeference, declared_crs: str | None) -> list[PolygonRings]:
    record = read_record(path)
    with located(path):
        parts, own_crs = read_geojson(record)
        crs = crs_name(declared_crs or own_crs or WGS84)
        points = vertices(parts)
        if not parts or not np.isfinite(points).all():
            raise InputError("it needs at least one polygon, with finite coordinates")
        if not place.is_near(points, crs):
            swapped = place.is_near(points[:, ::-1], crs)
            fix = "write longitude or easting first" if swapped else "declare --outline-crs"
            raise InputError(
                f"as {crs[:60]} it does not lie on the image ({place.crs[:60]}); {fix}"
            )
        parts = mapped(parts, lambda each: place.to_pixels(each, crs))
        pixels = vertices(parts)
        if ((pixels < -1) | (pixels > (place.width + 1, place.height + 1))).any():
            raise InputError("it leaves the image; clip it, or use a larger orthophoto")
    return parts


def _window(place: Georeference, parts: Sequence[PolygonRings], margin_m: float | None) -> Window:
    if margin_m is None:
        return 0, 0, place.width, place.height
    pixels, margin = vertices(parts), margin_m / np.array(place.ground_pixel()[:2])
    left, top = np.maximum(np.floor(pixels.min(axis=0) - margin), 0)
    right, bottom = np.minimum(np.ceil(pixels.max(axis=0) + margin), (place.width, place.height))
    return int(left), int(top), int(right), int(bottom)


def _cropped(place: Georeference, window: Window) -> Georeference:
    left, top, right, bottom = window
    a, b, c, d, e, f = place.transform
    transform = (a, b, a * left + b * top + c, d, e, d * left + e * top + f)
    return Georeference(place.crs, transform, right - left, bottom - top)


def _grid_record(place: Georeference, imagery: ImagerySource) -> Record:
    x, y, area = place.ground_pixel()
    gsd = math.sqrt(area)
    return {
        "imageFile": IMAGE_FILE,
        "imageryStatus": "included_redistributable" if imagery.redistributable else "local_only",
        # To the millimetre, so that a projection's scale does not push 15 cm over a tier's edge.
        "nativeGsdMeters": imagery.native_gsd_meters or round(gsd, 3),
        "exportGsdMeters": gsd,
        "pixelSizeMeters": {"x": x, "y": y},
        "crs": place.crs,
        "transform": place.transform,
    }


def _png(image: Path, window: Window) -> bytes:
    encoded = io.BytesIO()
    with located(image), open_tiff(image) as dataset:
        try:
            tiff_picture(dataset, window).save(encoded, "PNG", compress_level=3)
        except PredictionError as error:
            raise InputError(f"{error}; crop it with --margin") from error
    return encoded.getvalue()
