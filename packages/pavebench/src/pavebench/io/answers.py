"""Reading the polygon, mask or stalls of one prediction. A fault fails that prediction alone."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
import numpy as np

from pavebench.errors import InputError, PredictionError, located
from pavebench.geometry.arrays import Floats
from pavebench.geometry.polygons import PolygonRings, mapped, vertices, without_repeats
from pavebench.geometry.runs import Runs
from pavebench.geometry.validity import NON_FINITE, TOO_FEW_POINTS, assemble
from pavebench.io.coordinates import leaves_image, suspected_convention, to_pixels
from pavebench.io.masks import read_mask
from pavebench.io.shapes import Ring, points_of, read_crs, read_geojson, read_parts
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
from pavebench.records.settings import DEFAULT_CONVENTIONS, Conventions, Task

_POINT_KEYS = ("coordinateSpace", "axisOrder", "crs")
_MASK_KEYS = ("resize", "classId", "threshold")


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
        if prediction.task == Task.STALL_COUNT:
            return read_stalls(record, case, _declared(record, defaults, _POINT_KEYS))
        if record.get("maskPath") is not None:
            return _read_mask(record, prediction, case, _declared(record, defaults, _MASK_KEYS))
        parts, crs = _written_parts(record, prediction)
        if crs and record.get("coordinateSpace") is None and record.get("crs") is None:
            record["crs"] = crs
        return read_polygon(parts, case, prediction.task, _declared(record, defaults, _POINT_KEYS))
    except PredictionError as error:
        return Reading(Failure(error.code, str(error)))
    except InputError as error:
        return Reading(Failure(INVALID_PREDICTION, str(error)))


def read_polygon(
    parts: list[PolygonRings], case: Case, task: str, conventions: Conventions
) -> Reading:
    parts = mapped(parts, lambda points: to_pixels(points, case, conventions))
    pixels = vertices(parts)
    truth = target_of(case, task).gold.region.outline[:, :2]
    warning = suspected_convention(pixels, truth, case)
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


def _declared(record: Record, defaults: Conventions, keys: tuple[str, ...]) -> Conventions:
    inherited = {key: value for key, value in msgspec.to_builtins(defaults).items() if key in keys}
    own = {key: record[key] for key in keys if record.get(key) is not None}
    # There are two ways to name the unit, and the line's own replaces both.
    if own.keys() & {"coordinateSpace", "crs"}:
        inherited = {key: value for key, value in inherited.items() if key == "axisOrder"}
    if "crs" in own:
        own["crs"] = read_crs(own["crs"])
    return convert(inherited | own, Conventions)


def _written_parts(record: Record, prediction: Prediction) -> tuple[list[PolygonRings], str | None]:
    if record.get("geometryPath") is not None:
        path = beside(prediction.path, convert(record["geometryPath"], str, "geometryPath"))
        with located(path.name):
            return read_geojson(_parsed(read_text(path)))
    if record.get("geometry") is not None:
        return read_geojson(record["geometry"])
    if "boundary" in record or "parts" in record:
        return read_parts(record), None
    raise InputError("the prediction has no boundary, parts, geometry, geometryPath or maskPath")


def _checked_polygon(parts: list[PolygonRings], pixels: Floats, case: Case) -> AreaAnswer:
    region, fault = assemble(parts)
    if region and region.shape.length > MAX_OUTLINE_PIXELS:
        region, fault = None, fault or "outline_too_long"
    if fault not in (NON_FINITE, TOO_FEW_POINTS) and leaves_image(pixels, case):
        fault = "outside_image"
    if region and not fault:
        return region
    repaired = region if region and region.area else None
    return InvalidPolygon(str(fault), sum(len(part.cutouts) for part in parts), repaired)


def _read_mask(
    record: Record, prediction: Prediction, case: Case, conventions: Conventions
) -> Reading:
    path = beside(prediction.path, convert(record["maskPath"], str, "maskPath"))
    mask, warnings = read_mask(path, case, conventions)
    if convert(record.get("clickedComponent") or False, bool, "clickedComponent"):
        mask = clicked_component(mask, case)
    return Reading(mask, conventions, warnings)


def clicked_component(mask: Runs, case: Case) -> Runs:
    if case.click is None:
        raise InputError("the clicked component was asked for, but the case has no click")
    return mask.component_at(case.click)


def _centre(stall: list[Any]) -> Floats:
    is_box = bool(stall) and isinstance(stall[0], list)
    corners = points_of(convert(stall if is_box else [stall], Ring))
    if not (np.abs(corners) <= MAX_COORDINATE).all():
        raise InputError(f"coordinates must be finite, and within ±{MAX_COORDINATE:g}")
    if not is_box and len(stall) > 3:
        raise InputError("a flat list is ambiguous; give a point [x, y] or a box's corner points")
    distinct = without_repeats(corners) if is_box else corners
    return np.asarray((distinct if len(distinct) else corners).mean(axis=0))
