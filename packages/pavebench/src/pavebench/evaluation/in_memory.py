"""Scoring answers that never were files, as inside a training loop."""

from typing import Any, cast

from msgspec.structs import replace
from numpy.typing import ArrayLike

from pavebench.errors import warn
from pavebench.evaluation.pairing import Pair, Row, described
from pavebench.evaluation.submissions import island_warnings
from pavebench.io.answers import (
    Reading,
    clicked_component,
    read_features,
    read_polygon,
    read_stalls,
)
from pavebench.io.masks import mask_of
from pavebench.io.rasters import array_raster, as_array
from pavebench.io.shapes import read_geojson, read_parts
from pavebench.records.cases import Case
from pavebench.records.predictions import AreaAnswer, Stalls
from pavebench.records.results import AreaResult, StallResult
from pavebench.records.settings import DEFAULT_SETTINGS, Settings, Task
from pavebench.scoring.areas import score_area
from pavebench.scoring.stalls import score_stall_count


def score_polygon(
    case: Case,
    polygon: Any,
    *,
    task: str = "click_connected_polygon",
    settings: Settings = DEFAULT_SETTINGS,
) -> AreaResult:
    """Score a shapely geometry, GeoJSON, or a dict of `boundary` and `cutouts`.

    An invalid polygon gives a failed row with its reason. Anything that is not a polygon at all
    raises `InputError`.
    """
    value = plain(getattr(polygon, "__geo_interface__", polygon))
    conventions = settings.conventions
    if isinstance(value, dict) and "type" in value:
        layer = read_geojson(value)
        reading = read_features(
            layer, case, task, replace(conventions, crs=layer.crs or conventions.crs)
        )
    else:
        reading = read_polygon(read_parts(value), case, task, conventions)
    return _area_row(case, task, reading, settings)


def score_mask(
    case: Case,
    mask: ArrayLike,
    *,
    task: str = "semantic_mask",
    clicked_component_only: bool = False,
    settings: Settings = DEFAULT_SETTINGS,
) -> AreaResult:
    """Score an array, read as a `.npy` mask would be. One that cannot be raises `InputError`.

    Args:
        clicked_component_only: Keep only the 4-connected pavement under the case's click.
    """
    array = as_array(mask)
    runs, warnings = mask_of(array_raster(lambda: array), case.grid, settings.conventions)
    if clicked_component_only:
        runs = clicked_component(runs, case)
    return _area_row(case, task, Reading(runs, settings.conventions, warnings), settings)


def score_stalls(
    case: Case,
    count: int,
    stalls: ArrayLike | None = None,
    *,
    settings: Settings = DEFAULT_SETTINGS,
) -> StallResult:
    """Score a stall count and, if given, the stalls as points or rings of corners."""
    reading = read_stalls(plain({"count": count, "stalls": stalls}), case, settings.conventions)
    return _finished(score_stall_count(case, cast(Stalls, reading.answer)), case, reading)


def _area_row(case: Case, task: str, reading: Reading, settings: Settings) -> AreaResult:
    if task == Task.STALL_COUNT:
        raise ValueError("stall_count is no area task; use score_stalls")
    reading.warnings += island_warnings([case], settings)
    answer = cast(AreaAnswer, reading.answer)
    return _finished(score_area(case, str(task), answer, settings), case, reading)


def _finished(row: Row, case: Case, reading: Reading) -> Row:
    for warning in reading.warnings:
        warn(f"case {case.case_id}: {warning}")
    return replace(described(row, Pair(case, row.task, None), reading), track="unknown")


def plain(value: Any) -> Any:
    """Arrays and tuples as lists, as decoded JSON would hold them."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value
