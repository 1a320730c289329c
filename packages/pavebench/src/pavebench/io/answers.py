"""Reading the polygon, mask or stalls of one prediction. A fault fails that prediction alone."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from pavebench.errors import InputError, PredictionError, located
from pavebench.geometry.arrays import Floats
from pavebench.geometry.grid import WGS84, crs_name
from pavebench.geometry.polygons import (
    EMPTY,
    PolygonRings,
    Region,
    mapped,
    merged,
    vertices,
    without_repeats,
)
from pavebench.geometry.runs import Runs
from pavebench.geometry.validity import NON_FINITE, TOO_FEW_POINTS, assemble, has_bridges, unbridged
from pavebench.io.coordinates import leaves_image, suspected_convention, to_pixels
from pavebench.io.layers import LAYER_SUFFIXES, FeatureIndex, picked_loosely, read_layer
from pavebench.io.masks import mask_of, open_mask
from pavebench.io.shapes import (
    Layer,
    Ring,
    points_of,
    polygons_of,
    read_crs,
    read_geojson,
    read_parts,
)
from pavebench.io.text import Record, beside, convert, parse_record, read_text
from pavebench.limits import MAX_COORDINATE, MAX_OUTLINE_PIXELS, MAX_STALLS, MAX_VERTICES
from pavebench.records.cases import Case, target_of
from pavebench.records.predictions import (
    INVALID_PREDICTION,
    Answer,
    AreaAnswer,
    Failure,
    InvalidPolygon,
    Prediction,
    Stalls,
)
from pavebench.records.settings import (
    DEFAULT_CONVENTIONS,
    AxisOrder,
    Conventions,
    CoordinateSpace,
    Task,
)

_POINT_KEYS = ("coordinateSpace", "axisOrder", "crs")
_POLYGON_KEYS = (*_POINT_KEYS, "bridgedHoles")
_LAYER_KEYS = (*_POLYGON_KEYS, "classId", "classField")
MASK_KEYS = ("resize", "classId", "threshold", "padding")


class _WrittenStalls(msgspec.Struct):
    count: Annotated[float, msgspec.Meta(ge=0, le=MAX_COORDINATE)]
    stalls: Annotated[list[list[Any]], msgspec.Meta(max_length=MAX_STALLS)] | None = None


@dataclass
class Reading:
    """An answer, the conventions that it was read by, and warnings to pass on to the user."""

    answer: Answer
    conventions: Conventions = DEFAULT_CONVENTIONS
    warnings: list[str] = field(default_factory=list)


def read_answer(prediction: Prediction, case: Case, defaults: Conventions) -> Reading:
    """The task alone decides between stalls and an area, whatever keys the line holds."""
    try:
        record = _parsed(prediction.text)
        if prediction.track is None:
            raise InputError("the prediction has no `track`")
        if record.get("modelError") is not None:
            raise PredictionError("model_error", str(record["modelError"]))
        if prediction.site_wide and (
            prediction.task == Task.STALL_COUNT or not prediction.answer_file
        ):
            raise InputError(
                "a line for every case must answer an area task with maskPath or geometryPath"
            )
        if prediction.task == Task.STALL_COUNT:
            return read_stalls(record, case, declared(record, defaults, _POINT_KEYS))
        if record.get("maskPath") is not None:
            return _read_mask(record, prediction, case, declared(record, defaults, MASK_KEYS))
        if prediction.site_wide:
            return _read_site_layer(record, prediction, case, defaults)
        if record.get("geometryPath") is not None or record.get("geometry") is not None:
            layer = _written_layer(record, prediction)
            return read_features(layer, case, prediction.task, _for_layer(record, layer, defaults))
        if "boundary" not in record and "parts" not in record:
            raise InputError(
                "the prediction has no boundary, parts, geometry, geometryPath or maskPath"
            )
        conventions = declared(record, defaults, _POLYGON_KEYS)
        return read_polygon(read_parts(record), case, prediction.task, conventions)
    except PredictionError as error:
        return Reading(Failure(error.code, str(error)))
    except InputError as error:
        return Reading(Failure(INVALID_PREDICTION, str(error)))


def read_features(layer: Layer, case: Case, task: str, conventions: Conventions) -> Reading:
    features, warnings = picked_loosely(
        layer.features, conventions.class_ids, conventions.class_field
    )
    reading = read_polygon(polygons_of(features), case, task, conventions)
    reading.warnings += warnings
    return reading


def read_polygon(
    parts: list[PolygonRings], case: Case, task: str, conventions: Conventions
) -> Reading:
    parts = mapped(parts, lambda points: to_pixels(points, case, conventions))
    pixels = vertices(parts)
    truth = target_of(case, task).gold.region.outline[:, :2]
    warning = suspected_convention(pixels, truth, case)
    parts = unbridged(parts) if conventions.bridged_holes else parts
    return Reading(_checked_polygon(parts, pixels, case), conventions, [warning] if warning else [])


def read_stalls(record: Record, case: Case, conventions: Conventions) -> Reading:
    written = convert(record, _WrittenStalls)
    centres = []
    for index, stall in enumerate(written.stalls or ()):
        with located(f"stalls[{index}]"):
            centres.append(_centre(stall))
    pixels = to_pixels(np.array(centres).reshape(-1, 2), case, conventions)
    if not (np.abs(pixels) <= MAX_COORDINATE).all():
        raise InputError("a stall lies far outside the image")
    warning = suspected_convention(pixels, case.stalls.markers, case)
    if not warning and leaves_image(pixels, case):
        warning = "a stall lies outside the image; if the points are not pixels, declare their unit"
    return Reading(Stalls(int(written.count), pixels), conventions, [warning] if warning else [])


def _parsed(text: str) -> Record:
    # Each point opens a bracket, and counting those is far quicker than building the lists.
    if text.count("[") > 2 * MAX_VERTICES:
        raise InputError(f"its points are over the limit of {MAX_VERTICES:,}")
    return parse_record(text)


def declared(record: Record, defaults: Conventions, keys: tuple[str, ...]) -> Conventions:
    """The conventions under some keys: the line's own, or else the defaults."""
    inherited = {key: value for key, value in msgspec.to_builtins(defaults).items() if key in keys}
    own = {key: record[key] for key in keys if record.get(key) is not None}
    # There are two ways to name the unit, and the line's own replaces both.
    if own.keys() & {"coordinateSpace", "crs"}:
        inherited = {
            key: value for key, value in inherited.items() if key not in ("coordinateSpace", "crs")
        }
    if "crs" in own:
        own["crs"] = read_crs(own["crs"])
    return convert(inherited | own, Conventions)


def _named_file(record: Record, key: str, prediction: Prediction) -> Path:
    return beside(prediction.path, convert(record[key], str, key))


def _written_layer(record: Record, prediction: Prediction) -> Layer:
    if record.get("geometryPath") is None:
        return read_geojson(record["geometry"])
    path = _named_file(record, "geometryPath", prediction)
    with located(path.name):
        if prediction.site_wide or path.suffix.lower() in LAYER_SUFFIXES:
            return read_layer(path, convert(record.get("layer") or "", str, "layer") or None)
        return read_geojson(_parsed(read_text(path)))


def _for_layer(record: Record, layer: Layer, defaults: Conventions) -> Conventions:
    if layer.crs and record.get("coordinateSpace") is None and record.get("crs") is None:
        record = record | {"crs": layer.crs}
    return declared(record, defaults, _LAYER_KEYS)


def _read_site_layer(
    record: Record, prediction: Prediction, case: Case, defaults: Conventions
) -> Reading:
    """The features that reach the case, clipped to its image."""

    def indexed() -> tuple[FeatureIndex, Conventions, list[str]]:
        layer = _written_layer(record, prediction)
        conventions = _for_layer(record, layer, defaults)
        if conventions.coordinate_space not in (None, CoordinateSpace.GEOGRAPHIC_WGS84):
            raise InputError("a layer for every case must be in map coordinates")
        features, warnings = picked_loosely(
            layer.features, conventions.class_ids, conventions.class_field
        )
        if others := sum(bool(each.other) for each in features):
            warnings.append(f"{others:,} of its features are lines or points, and were left out")
        if conventions.axis_order == AxisOrder.YX:
            features = [each._replace(parts=mapped(each.parts, np.fliplr)) for each in features]
        crs = crs_name(conventions.crs or WGS84)
        return (
            FeatureIndex(features, crs, bridged=bool(conventions.bridged_holes)),
            conventions,
            warnings,
        )

    index, conventions, warnings = prediction.memo.get(prediction.line, indexed)
    assert case.georeference, "only cases with an extent are paired with such a line"
    found = list(index.on(case.georeference))
    if not found and not index.reaches(case.georeference):
        warnings = [*warnings, "the layer's pavement lies away from the image; is its CRS right?"]
    region = Region.of(
        merged([each.region.shape for _, each in found if each.region], case.grid.window)
    )
    if region.shape.length > MAX_OUTLINE_PIXELS:
        return Reading(InvalidPolygon("outline_too_long", 0, None), conventions, warnings)
    if _wants_clicked_component(record):
        click = _click_of(case)
        region = case.ignored.taken_from(region) if case.ignored else region
        region = (region.part_at(click) or EMPTY) if case.counted_click else region
    for feature, (_, fault) in found:
        if fault:
            repaired = region if region.area and all(each.region for _, each in found) else None
            advice = f" (feature {feature.number}, counted from 0){_advice(fault, feature.parts)}"
            return Reading(
                InvalidPolygon(fault, len(region.islands), repaired, advice), conventions, warnings
            )
    return Reading(region, conventions, warnings)


def _checked_polygon(parts: list[PolygonRings], pixels: Floats, case: Case) -> AreaAnswer:
    region, fault = assemble(parts)
    if region and region.shape.length > MAX_OUTLINE_PIXELS:
        region, fault = None, fault or "outline_too_long"
    if fault not in (NON_FINITE, TOO_FEW_POINTS) and leaves_image(pixels, case):
        fault = "outside_image"
    if region and not fault:
        return region
    repaired = region if region and region.area else None
    cutouts = sum(len(part.cutouts) for part in parts)
    return InvalidPolygon(str(fault), cutouts, repaired, _advice(fault, parts))


def _advice(fault: str | None, parts: list[PolygonRings]) -> str:
    bridged = fault == "self_intersecting_boundary" and any(map(has_bridges, parts))
    return (
        "; if it joins its holes by edges that it walks both ways, declare --bridged-holes"
        * bridged
    )


def _read_mask(
    record: Record, prediction: Prediction, case: Case, conventions: Conventions
) -> Reading:
    path = _named_file(record, "maskPath", prediction)
    with open_mask(path) as raster:
        if prediction.site_wide and not raster.grid.georeference:
            raise PredictionError("crs_mismatch", "a mask for every case must be georeferenced")
        mask, warnings = mask_of(raster, case.grid, conventions, (prediction.memo, path))
    if _wants_clicked_component(record):
        mask = clicked_component(mask, case)
    return Reading(mask, conventions, warnings)


def clicked_component(mask: Runs, case: Case) -> Runs:
    """The counted pavement under the click. A click on ignored ground picks nothing out."""
    click = _click_of(case)
    if case.ignored is None:
        return mask.component_at(click)
    if case.counted_click is None or case.ignored.pixels.covers(click):
        return mask
    return mask.minus(case.ignored.pixels).component_at(click)


def _wants_clicked_component(record: Record) -> bool:
    return convert(record.get("clickedComponent") or False, bool, "clickedComponent")


def _click_of(case: Case) -> tuple[float, float]:
    if case.click is None:
        raise InputError("the clicked component was asked for, but the case has no click")
    return case.click


def _centre(stall: list[Any]) -> Floats:
    is_box = bool(stall) and isinstance(stall[0], list)
    corners = points_of(convert(stall if is_box else [stall], Ring))
    if not (np.abs(corners) <= MAX_COORDINATE).all():
        raise InputError(f"coordinates must be finite, and within ±{MAX_COORDINATE:g}")
    if not is_box and len(stall) > 3:
        raise InputError("a flat list is ambiguous; give a point [x, y] or a box's corner points")
    distinct = without_repeats(corners) if is_box else corners
    return np.asarray((distinct if len(distinct) else corners).mean(axis=0))
