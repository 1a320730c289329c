"""A guide case from a local orthophoto and an outline."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pavebench.authoring.case_folders import (
    UNREVIEWED,
    click_records,
    ignoring,
    image_record,
    write_case,
)
from pavebench.errors import InputError, PredictionError, located, warn
from pavebench.geometry.arrays import Floats, Point, Window
from pavebench.geometry.grid import WGS84, Georeference, Grid, crs_name
from pavebench.geometry.polygons import PolygonRings, mapped, vertices
from pavebench.io.imagery import ImagerySource, imagery_record
from pavebench.io.images import Aerial, open_aerial
from pavebench.io.layers import picked_loosely, read_layer
from pavebench.io.shapes import parts_record, polygons_of
from pavebench.io.text import PathLike
from pavebench.limits import MAX_COORDINATE
from pavebench.records.settings import Conventions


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
    class_ids: Sequence[int | str] = (),
    class_field: str | None = None,
    layer: str | None = None,
) -> Path:
    """Place an outline on an orthophoto's own pixels, measured in true ground metres.

    Args:
        scope: A second vector file, with the gold of `scope_polygon`.
        outline_crs: The outlines' CRS; by default the one that they name, else lon/lat.
        margin_m: Crop the image to this far round the outlines; by default keep all of it.
        clicks: The case's clicks, in its pixels; by default one inside the largest part.
        manifest: A manifest, new or not, to list the case in.
        class_ids: The classes of the outline's features that are pavement; by default all.
        class_field: The attribute that holds those classes.
        layer: The outline's layer, if its file has several.

    Returns:
        The path of the case's `metadata.json`.
    """
    imagery_record(imagery)  # refuses a restricted basemap before anything is read
    check_margin(margin_m)
    with located(image), open_aerial(Path(image)) as aerial:
        whole = aerial.grid.georeference
        if whole is None:
            raise InputError(
                "it has no CRS and transform; for labels in pixels use `pavebench import`"
            )
    classes = Conventions(class_id=tuple(class_ids), class_field=class_field)
    outlines = {"gold": _placed(Path(outline), whole, outline_crs, classes, layer)}
    if scope:
        outlines["scopeGold"] = _placed(Path(scope), whole, outline_crs, Conventions(), None)
    window = aerial.grid.window
    if margin_m is not None:
        points = vertices([part for parts in outlines.values() for part in parts])
        window = window_round(points, aerial.grid, margin_m / np.array(whole.ground_pixel()[:2]))
    outlines = {
        key: mapped(parts, lambda points: (points - window[:2]).round(3) + 0.0)
        for key, parts in outlines.items()
    }
    with located(image), open_aerial(Path(image)) as aerial:
        try:
            png, unseen = png_of(aerial, window), aerial.unseen(window)
        except PredictionError as error:
            raise InputError(f"{error}; crop it with --margin") from error
    with located(f"{outline} on {image}"):
        ignore, inner_point = ignoring(unseen, outlines["gold"])
    metadata = {
        "caseId": case_id,
        "split": split,
        **image_record(aerial.grid.cropped(window), imagery),
        "labelSource": {"kind": "geojson_outline", **UNREVIEWED},
        **{key: parts_record(parts) for key, parts in outlines.items()},
        **ignore,
        "clicks": click_records([inner_point] if clicks is None else clicks),
    }
    return write_case(out_dir, metadata, image=png, manifest=manifest)


def check_margin(margin_m: float | None) -> None:
    if margin_m is not None and not 0 <= margin_m < math.inf:
        raise InputError(f"the margin must be 0 m or more, not {margin_m}")


def window_round(pixels: Floats, grid: Grid, margin: Floats) -> Window:
    left, top = np.maximum(np.floor(pixels.min(axis=0) - margin), 0)
    right, bottom = np.minimum(np.ceil(pixels.max(axis=0) + margin), (grid.width, grid.height))
    return int(left), int(top), int(right), int(bottom)


def png_of(aerial: Aerial, window: Window) -> bytes:
    encoded = io.BytesIO()
    aerial.picture(window).save(encoded, "PNG", compress_level=3)
    return encoded.getvalue()


def _placed(
    path: Path,
    place: Georeference,
    declared_crs: str | None,
    classes: Conventions,
    name: str | None,
) -> list[PolygonRings]:
    with located(path):
        layer = read_layer(path, name)
        features, warnings = picked_loosely(layer.features, classes.class_ids, classes.class_field)
        parts = polygons_of(features)
        crs, points = crs_name(declared_crs or layer.crs or WGS84), vertices(parts)
        if not parts or not (np.abs(points) <= MAX_COORDINATE).all():
            raise InputError("it needs at least one polygon of pavement, with finite coordinates")
        border = place.border(crs)
        if (
            (points.max(axis=0) < border.min(axis=0)) | (points.min(axis=0) > border.max(axis=0))
        ).any():
            swapped = place.is_near(points[:, ::-1], crs)
            fix = "write longitude or easting first" if swapped else "declare --outline-crs"
            raise InputError(
                f"as {crs[:60]} it does not lie on the image ({place.crs[:60]}); {fix}"
            )
        parts = mapped(parts, lambda each: place.to_pixels(each, crs))
        pixels = vertices(parts)
        if ((pixels < -1) | (pixels > (place.width + 1, place.height + 1))).any():
            raise InputError("it leaves the image; `pavebench import` clips a layer to its images")
    for warning in warnings:
        warn(f"{path}: {warning}")
    return parts
