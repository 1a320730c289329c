"""The missed and extra areas of a submission, as a layer for a GIS."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import shapely
from shapely.geometry.base import BaseGeometry

from evalcore.storage import atomic_path
from pavebench.errors import counted, some_of, warn
from pavebench.evaluation.pairing import Pair
from pavebench.evaluation.rereading import reread
from pavebench.evaluation.submissions import CaseSource, cases_of
from pavebench.geometry.grid import WGS84, Georeference
from pavebench.geometry.polygons import EMPTY, Region, without
from pavebench.geometry.runs import Runs
from pavebench.io.text import PathLike, Record
from pavebench.records.cases import target_of
from pavebench.records.predictions import InvalidPolygon
from pavebench.records.results import AreaResult, Scores
from pavebench.records.settings import Settings
from pavebench.scoring.areas import counted_part, gold_pixels


def write_errors(
    scores: Scores, manifest: CaseSource, predictions: PathLike, output: PathLike
) -> None:
    """Write GeoJSON in lon/lat, with one feature per connected missed or extra area.

    The features' `sqft` add up to each row's `missed_sqft` and `extra_sqft`. Cases with no extent
    are left out, with a warning.
    """
    paired, settings = reread(scores, cases_of(manifest, allow_guide=True), Path(predictions))
    areas = [(row, pair) for row, pair in paired if isinstance(row, AreaResult)]
    with atomic_path(output) as scratch, scratch.open("wb") as file:
        file.write(b'{"type":"FeatureCollection","features":[')
        features = (
            feature
            for row, pair in areas
            if pair.case.georeference
            for feature in _features(row, pair, pair.case.georeference, settings)
        )
        for number, feature in enumerate(features):
            file.write(b"," * bool(number) + b"\n" + msgspec.json.encode(feature))
        file.write(b"\n]}\n")
    if unplaced := {row.case_id for row, pair in areas if not pair.case.georeference}:
        warn(
            f"{output}: it leaves out {counted(len(unplaced), 'case')} with no extent: "
            f"{some_of(unplaced)}"
        )


def _features(
    row: AreaResult, pair: Pair, place: Georeference, settings: Settings
) -> Iterator[Record]:
    for kind, shape in zip(("missed", "extra"), _errors(row, pair, settings), strict=True):
        parts = shapely.get_parts(shape)
        on_map = shapely.transform(parts, lambda pixels: place.to_map(pixels, WGS84))
        for part, placed in zip(parts, shapely.orient_polygons(on_map), strict=True):
            properties = {
                "caseId": row.case_id,
                "task": row.task,
                "attempt": row.attempt,
                "kind": kind,
                "sqft": pair.case.square_feet(float(part.area)),
            }
            yield {
                "type": "Feature",
                "properties": properties,
                "geometry": placed.__geo_interface__,
            }


def _errors(row: AreaResult, pair: Pair, settings: Settings) -> tuple[BaseGeometry, BaseGeometry]:
    case, gold = pair.case, target_of(pair.case, pair.task).gold.region
    read = None if row.error else pair.read(settings.conventions).answer
    read = read.repaired if isinstance(read, InvalidPolygon) else read
    answer = counted_part(case, read) if isinstance(read, Region | Runs) else EMPTY
    if isinstance(answer, Region):
        return without(gold.shape, answer.shape), without(answer.shape, gold.shape)
    true = gold_pixels(case, gold)
    return true.minus(answer).shape(), answer.minus(true).shape()
