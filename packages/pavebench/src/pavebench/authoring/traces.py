"""A guide case from a saved trace."""

from collections.abc import Sequence
from pathlib import Path

from pavebench.authoring.case_folders import UNREVIEWED, click_records, default_click, write_case
from pavebench.errors import InputError, located, warn
from pavebench.geometry.arrays import Point
from pavebench.io.shapes import parts_record, polygons_of, read_geojson
from pavebench.io.text import PathLike, Record, convert, read_record
from pavebench.records.settings import CoordinateSpace


def case_from_trace(
    trace: PathLike,
    out_dir: PathLike,
    *,
    case_id: str,
    image_width: int,
    image_height: int,
    clicks: Sequence[Point] | None = None,
    coordinate_space: str | None = None,
    bounds: tuple[float, float, float, float] | None = None,
    manifest: PathLike | None = None,
) -> Path:
    """Make a guide from a GeoJSON file's first polygon feature, whose points stay as they are.

    Args:
        clicks: The case's clicks; by default one is chosen inside the trace.
        coordinate_space: `image_pixels` or `geographic_wgs84`.
        bounds: West, south, east and north of the image. Scoring a lon/lat case needs them.
        manifest: A manifest, new or not, to list the case in.

    Returns:
        The path of the case's `metadata.json`.
    """
    document = read_record(Path(trace))
    with located(trace):
        feature = _first_feature(document, trace)
        parts = polygons_of(read_geojson(feature).features)
        inner_point = default_click(parts)  # also refuses a trace that encloses nothing
        properties = convert(feature.get("properties") or {}, Record, "properties")
    measurement = properties.get("sourceMeasurementId") or properties.get("measurementId")
    metadata: Record = {
        "caseId": case_id,
        "imageSize": {"width": image_width, "height": image_height},
        "source": {
            "imagery": "not included",
            "license": "pending public-domain imagery",
            "notes": "A trace only. Review it against redistributable imagery to make it gold.",
        },
        "labelSource": {
            "kind": "human_traced_paved_surface",
            **UNREVIEWED,
            "sourceMeasurementId": measurement,
        },
        "guide": parts_record(parts),
        "clicks": click_records([inner_point] if clicks is None else clicks),
    }
    if coordinate_space:
        metadata["coordinateSpace"] = coordinate_space
    if bounds:
        metadata["bounds"] = dict(zip(("west", "south", "east", "north"), bounds, strict=True))
    elif coordinate_space == CoordinateSpace.GEOGRAPHIC_WGS84:
        warn(f"{trace}: a lon/lat case cannot be scored without its image's extent; give --bounds")
    return write_case(out_dir, metadata, manifest=manifest)


def _first_feature(document: Record, trace: PathLike) -> Record:
    if document.get("type") != "FeatureCollection":
        return document
    features = convert(document.get("features"), list[Record], "features")
    if not features:
        raise InputError("the FeatureCollection is empty")
    if len(features) > 1:
        warn(f"{trace}: only the first of its {len(features)} features is used")
    return features[0]
