"""Reading one case into pixels, with warnings where it may not mean what its author intended."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pavebench.errors import InputError, located, warn
from pavebench.geometry.arrays import Floats
from pavebench.geometry.grid import WGS84, Georeference
from pavebench.geometry.ignored import Ignored
from pavebench.geometry.polygons import EMPTY, mapped
from pavebench.geometry.validity import assemble
from pavebench.io.coordinates import leaves_image
from pavebench.io.metadata import Metadata
from pavebench.io.shapes import points_of, read_parts
from pavebench.io.text import PathLike, Record, beside, convert, read_case_record, without_nulls
from pavebench.limits import MAX_COORDINATE, MAX_OUTLINE_PIXELS
from pavebench.records.cases import REVIEWED, Case, Gold, ReviewStatus, StallGold, gsd_tier
from pavebench.records.settings import Task

_GUIDE_LABELS = {"guide", "needs_gold_review", "rejected"}


def load_case(path: PathLike, *, allow_guide: bool = False) -> Case:
    """Read a case's `metadata.json`, or the one in a folder.

    Raises:
        InputError: If it is damaged, or is a guide and `allow_guide` is not set.
    """
    file = metadata_file(path)
    case = case_from_record(read_case_record(file), file)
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


def case_from_record(
    record: Record, path: Path, *, split: str | None = None, quiet: bool = False
) -> Case:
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
        size, unseen = metadata.image_size, _gold(metadata.ignore or [], "ignore", lon_lat, path)
        ignored = Ignored(unseen.region, size.width, size.height) if unseen.region.area else None
        pavement = _gold(getattr(metadata, key), key, lon_lat, path, ignored)
        scope_gold = None if scope is None else _gold(scope, "scopeGold", lon_lat, path, ignored)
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
            stalls=_stall_gold(metadata, lon_lat, ignored),
            site=metadata.site_name,
            ignored=ignored,
        )
        warnings = [] if quiet else list(_case_warnings(metadata, case))
    for warning in warnings:
        warn(f"{path}: {warning}")
    return case


def _in_pixels(points: Floats, lon_lat: Georeference | None) -> Floats:
    if not (np.abs(points) <= MAX_COORDINATE).all():
        raise InputError(f"coordinates must be finite, and within ±{MAX_COORDINATE:g}")
    return points if lon_lat is None else lon_lat.to_pixels(points, WGS84)


def _gold(
    value: object,
    key: str,
    lon_lat: Georeference | None,
    path: Path,
    ignored: Ignored | None = None,
) -> Gold:
    with located(key):
        if not (written := read_parts(value)):
            return Gold(EMPTY)
        region, fault = assemble(mapped(written, lambda points: _in_pixels(points, lon_lat)))
        if region is None or (fault and not region.area):
            raise InputError(f"the outline is invalid ({fault}) and cannot be repaired")
        if region.shape.length > MAX_OUTLINE_PIXELS:
            raise InputError(f"the outline is over the limit of {MAX_OUTLINE_PIXELS:,} pixels long")
    if fault:
        warn(f"{path}: {key}: the outline is invalid ({fault}); its repaired shape is used")
    if ignored:
        return Gold(ignored.taken_from(region))
    return Gold(region, written[0] if len(written) == 1 and not fault else None)


def _stall_gold(
    metadata: Metadata, lon_lat: Georeference | None, ignored: Ignored | None
) -> StallGold:
    stalls = metadata.stall_gold
    markers = points_of(stalls.markers)
    with located("stallGold.markers"):
        markers = _in_pixels(markers, lon_lat if lon_lat and lon_lat.is_near(markers) else None)
    markers = markers[~ignored.holds(markers)] if ignored else markers
    dropped = len(stalls.markers) - len(markers)
    count = None if stalls.count is None else max(int(stalls.count) - dropped, 0)
    return StallGold(count, markers, stalls.match_radius_meters)


def _review_status(metadata: Metadata, path: Path) -> ReviewStatus:
    label = metadata.label_source
    role, status = label.role.strip().lower(), label.review_status.strip().lower()
    if {role, status} & _GUIDE_LABELS:
        return "guide"
    if label.reviewed_outline and label.reviewed_outline != metadata.outline_digest():
        warn(f"{path}: its outline has changed since it was reviewed, so it is a guide again")
        return "guide"
    if (status or role) in REVIEWED and not metadata.restricted_provider:
        return "reviewed_gold" if (status or role) == "reviewed_gold" else "reviewed_private"
    return "unlabelled"


def _case_warnings(metadata: Metadata, case: Case) -> Iterator[str]:
    if metadata.site and not case.site:
        yield "its `site` is not a name, so the case is treated as independent of all others"
    yield from _imagery_warnings(metadata)
    yield from _scale_warnings(case)
    yield from _truth_warnings(case)


def _imagery_warnings(metadata: Metadata) -> Iterator[str]:
    if metadata.misregistered:
        yield (
            "imagery.bbox and imageSize differ in aspect, so the server widened the export and "
            "the outline probably misses its image; build the case again"
        )
    if provider := metadata.restricted_provider:
        yield f"its imagery names {provider}, which no public case may use; it counts for no badge"
    native, export = metadata.imagery.native_gsd_meters, metadata.meters_per_pixel
    if native and export and export > 1.01 * native and gsd_tier(export) != gsd_tier(native):
        yield f"it is tiered {gsd_tier(native)} by its source, but was exported at {export:.3g} m"


def _scale_warnings(case: Case) -> Iterator[str]:
    """Whether the pixel sizes that a case states agree with each other, and with its extent."""
    side, sides = case.meters_per_pixel, case.pixel_size_m
    if side is None or sides is None:
        return
    ground = case.georeference.ground_pixel() if case.georeference else None
    if ground and not _agree(side**2, ground.area):
        yield (
            f"it states {side:.4g} m a pixel, but its extent gives {ground.area**0.5:.4g} m on the "
            "ground; areas follow the stated size, which must not be in feet or Web Mercator units"
        )
    elif ground and not (_agree(sides[0], ground.x) and _agree(sides[1], ground.y)):
        yield (
            f"by its extent a pixel is {ground.x:.4g} by {ground.y:.4g} m; "
            "state that as imagery.pixelSizeMeters, or distances will be off"
        )
    elif ground and not _agree(ground.area, ground.x * ground.y, tolerance=0.001):
        yield "its pixels are skewed on the ground, so distances will be off; reproject it to UTM"
    elif not _agree(side**2, sides[0] * sides[1]):
        yield "imagery.pixelSizeMeters (used for distances) contradicts the resolution (for areas)"


def _agree(first: float, second: float, tolerance: float = 0.02) -> bool:
    return math.isclose(first, second, rel_tol=tolerance)


def _truth_warnings(case: Case) -> Iterator[str]:
    golds: Sequence[Gold] = [gold for gold in (case.pavement, case.scope) if gold]
    if any(leaves_image(gold.region.outline[:, :2], case) for gold in golds):
        yield "the outline leaves the image, so no polygon can match all of it"
    region = case.pavement.region
    if (click := case.counted_click) and region.area and not region.covers(click):
        yield "the click is not on the gold pavement, so a perfect answer fails"
    if case.ignored and case.ignored.area >= case.width * case.height:
        yield "all of its ground is ignored, so every answer passes"
    # Cutting an image can leave a true sliver, but only in a case that is placed on a map.
    if any(0 < gold.region.area < (1e-3 if case.georeference else 1) for gold in golds):
        yield (
            "the outline covers under one pixel; if it is in degrees, the case needs "
            "coordinateSpace geographic_wgs84 and bounds"
        )
    if leaves_image(case.stalls.markers, case):
        yield "a stall marker lies outside the image"
