"""Bringing a prediction's points into its case's pixels."""

from collections.abc import Iterator

import numpy as np

from pavebench.errors import InputError, PredictionError
from pavebench.geometry.arrays import Floats
from pavebench.geometry.grid import WGS84, crs_name, parse_crs
from pavebench.limits import MAX_COORDINATE
from pavebench.records.cases import Case
from pavebench.records.settings import AxisOrder, Conventions, CoordinateSpace

_FULL_SCALE = {CoordinateSpace.NORMALIZED_1: 1, CoordinateSpace.NORMALIZED_1000: 1000}


def check_crs(conventions: Conventions) -> None:
    """Refuse a misspelt default at once, instead of failing every row with it."""
    if conventions.crs:
        parse_crs(crs_name(conventions.crs))


def to_pixels(points: Floats, case: Case, conventions: Conventions) -> Floats:
    """Apply the declared conventions. Undeclared points are pixels, or lon/lat near the image."""
    if not len(points) or not (np.abs(points) <= MAX_COORDINATE).all():
        return points  # the caller reports these as they are
    if conventions.axis_order == AxisOrder.YX:
        points = points[:, ::-1]
    space = conventions.coordinate_space
    if conventions.crs or space == CoordinateSpace.GEOGRAPHIC_WGS84:
        return _from_map(points, case, crs_name(conventions.crs or WGS84))
    if space in _FULL_SCALE:
        return points * (case.width, case.height) / _FULL_SCALE[space]
    place = case.georeference
    if space is None and place and (place.is_near(points) or place.is_near(points[:, ::-1])):
        return _from_map(points, case, WGS84)
    return points


def leaves_image(pixels: Floats, case: Case) -> bool:
    """Whether any point lies more than one pixel outside the image."""
    return bool(((pixels < -1) | (pixels > (case.width + 1, case.height + 1))).any())


def suspected_convention(pixels: Floats, truth: Floats, case: Case) -> str | None:
    """A warning, if another convention would put the points' box on the truth's. Never applied."""
    if len(pixels) < 2 or len(truth) < 2 or not (np.abs(pixels) <= MAX_COORDINATE).all():
        return None
    written, wanted = _box(pixels), _box(truth)
    fit = _box_overlap(written, wanted)
    if fit > 0.8:
        return None
    options = [(_box_overlap(box, wanted), advice) for advice, box in _readings(written, case)]
    best, advice = max(options, key=lambda option: option[0])
    if best > max(0.8, fit + 0.15):
        return f"the points were scored as written, but look as if they need {advice}"
    if (np.abs(written) <= 1).all():
        return "all points lie within 0 to 1; if so meant, declare coordinateSpace normalized_1"
    if case.georeference and fit == 0 and case.georeference.is_near(pixels, case.georeference.crs):
        return f"the points look like map coordinates; declare crs {case.georeference.crs[:60]}"
    if (np.abs(written) <= 180).all() and 0 < np.ptp(written, axis=0).max() < 0.1:
        return "the points look like degrees, but not those of this image; they were read as pixels"
    return None


def _from_map(points: Floats, case: Case, crs: str) -> Floats:
    place = case.georeference
    if place is None:
        detail = f"the points are in {crs[:60]}, but the case has only pixels and no extent"
        raise PredictionError("crs_mismatch", detail)
    try:
        if not place.is_near(points, crs) and place.is_near(points[:, ::-1], crs):
            raise InputError(
                f"the points miss the image ({place.crs[:60]}) as {crs[:60]}, but fit it with "
                "their axes swapped; write longitude or easting first, or declare axisOrder yx"
            )
        pixels = place.to_pixels(points, crs)
        size = np.array([case.width, case.height])
        if (pixels.min(axis=0) > 2 * size).any() or (pixels.max(axis=0) < -size).any():
            raise InputError(
                f"as {crs[:60]} the points lie far from the image ({place.crs[:60]}); check the CRS"
            )
        return pixels
    except InputError as error:
        raise PredictionError("crs_mismatch", str(error)) from error


def _readings(box: Floats, case: Case) -> Iterator[tuple[str, Floats]]:
    yield "axisOrder yx", box[:, ::-1]
    for space, full_scale in _FULL_SCALE.items():
        scale = np.array([case.width, case.height]) / full_scale
        yield f"coordinateSpace {space}", box * scale
        yield f"coordinateSpace {space} and axisOrder yx", box[:, ::-1] * scale


def _box(points: Floats) -> Floats:
    x, y = points.T
    return np.array([[x.min(), y.min()], [x.max(), y.max()]])


def _box_overlap(first: Floats, second: Floats) -> float:
    sides = np.minimum(first[1], second[1]) - np.maximum(first[0], second[0])
    shared = np.maximum(sides, 0).prod()
    union = (first[1] - first[0]).prod() + (second[1] - second[0]).prod() - shared
    return float(shared / union) if union else 0.0
