"""Reading one case into pixels."""

from pathlib import Path

import numpy as np

from pavebench.errors import InputError, located, warn
from pavebench.geometry.arrays import Floats
from pavebench.geometry.grid import WGS84, Georeference
from pavebench.geometry.rings import mapped
from pavebench.geometry.validity import assemble
from pavebench.io.case_doubts import case_doubts
from pavebench.io.metadata import Metadata
from pavebench.io.shapes import points_of, read_parts
from pavebench.io.text import PathLike, Record, beside, convert, read_record, without_nulls
from pavebench.limits import MAX_COORDINATE, MAX_OUTLINE_PIXELS
from pavebench.records.cases import Case, Gold, ReviewStatus, StallGold
from pavebench.settings import Task

_GUIDE_LABELS = {"guide", "needs_gold_review", "rejected"}


def load_case(path: PathLike, *, allow_guide: bool = False) -> Case:
    """Read a case's `metadata.json`, or the one in a folder.

    Raises:
        InputError: If it is damaged, or is a guide and `allow_guide` is not set.
    """
    file = metadata_file(path)
    case = case_from_record(read_record(file), file)
    if not allow_guide:
        with located(file):
            refuse_guide(case)
    return case


def metadata_file(path: PathLike) -> Path:
    return Path(path, "metadata.json") if Path(path).is_dir() else Path(path)


def refuse_guide(case: Case) -> None:
    if case.review_status == "guide":
        raise InputError(
            f"case {case.case_id} is a guide, not reviewed gold; "
            "accept it with `pavebench review`, or pass --allow-guide"
        )


def read_metadata(record: Record) -> Metadata:
    return convert(without_nulls(record), Metadata)


def case_from_record(record: Record, path: Path, *, split: str | None = None) -> Case:
    """Validate decoded metadata. `split` applies if the case names none."""
    with located(path):
        metadata = read_metadata(record)
        georeference = metadata.georeference()
        lon_lat = georeference if metadata.is_geographic else None
        if metadata.gold is None and metadata.guide is None:
            raise InputError("a case needs `gold` or `guide`")
        key = "gold" if metadata.gold or metadata.guide is None else "guide"
        scope, image = metadata.scope_gold, metadata.imagery.image_file
        clicks = _in_pixels(points_of([[click.x, click.y] for click in metadata.clicks]), lon_lat)
        pavement = _gold(getattr(metadata, key), key, lon_lat, path)
        scope_gold = None if scope is None else _gold(scope, "scopeGold", lon_lat, path)
        case = Case(
            case_id=str(metadata.case_id),
            width=metadata.image_size.width,
            height=metadata.image_size.height,
            tasks=(Task.CLICK_CONNECTED_POLYGON.value,),
            split=metadata.split or split or "unspecified",
            click=(float(clicks[0, 0]), float(clicks[0, 1])) if len(clicks) else None,
            meters_per_pixel=metadata.meters_per_pixel,
            gsd_meters=metadata.imagery.native_gsd_meters or metadata.meters_per_pixel,
            review_status=_review_status(metadata, path),
            image_path=beside(path, image) if image else None,
            pixel_size_m=metadata.pixel_size_m,
            georeference=georeference,
            pavement=pavement,
            scope=scope_gold,
            stalls=_stall_gold(metadata, lon_lat),
        )
        doubts = list(case_doubts(metadata, case))
    for doubt in doubts:
        warn(f"{path}: {doubt}")
    return case


def _in_pixels(points: Floats, lon_lat: Georeference | None) -> Floats:
    if not (np.abs(points) <= MAX_COORDINATE).all():
        raise InputError(f"coordinates must be finite, and within ±{MAX_COORDINATE:g}")
    return points if lon_lat is None else lon_lat.to_pixels(points, WGS84)


def _gold(value: object, key: str, lon_lat: Georeference | None, path: Path) -> Gold:
    with located(key):
        written = read_parts(value)
        region, fault = assemble(mapped(written, lambda points: _in_pixels(points, lon_lat)))
        if region is None or (fault and not region.area):
            raise InputError(f"the outline is invalid ({fault}) and cannot be repaired")
        if region.shape.length > MAX_OUTLINE_PIXELS:
            raise InputError(f"the outline is over the limit of {MAX_OUTLINE_PIXELS:,} pixels long")
    if fault:
        warn(f"{path}: {key}: the outline is invalid ({fault}); its repaired shape is used")
    return Gold(region, written[0] if len(written) == 1 and not fault else None)


def _stall_gold(metadata: Metadata, lon_lat: Georeference | None) -> StallGold:
    stalls = metadata.stall_gold
    markers = points_of(stalls.markers)
    with located("stallGold.markers"):
        markers = _in_pixels(markers, lon_lat if lon_lat and lon_lat.is_near(markers) else None)
    count = None if stalls.count is None else int(stalls.count)
    return StallGold(count, markers, stalls.match_radius_meters)


def _review_status(metadata: Metadata, path: Path) -> ReviewStatus:
    label = metadata.label_source
    role, status = label.role.strip().lower(), label.review_status.strip().lower()
    if {role, status} & _GUIDE_LABELS:
        return "guide"
    if label.reviewed_outline and label.reviewed_outline != metadata.outline_digest():
        warn(f"{path}: its outline has changed since it was reviewed, so it is a guide again")
        return "guide"
    if (status or role) == "reviewed_gold" and not metadata.restricted_provider:
        return "reviewed_gold"
    return "unlabelled"
