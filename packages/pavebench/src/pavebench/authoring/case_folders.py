"""Writing a case's folder, whole or not at all: a new guide, or one accepted as gold."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from evalcore.storage import atomic_path, to_jsonable
from pavebench.errors import InputError, located
from pavebench.geometry.arrays import Point
from pavebench.geometry.grid import WGS84, Grid
from pavebench.geometry.polygons import PolygonRings, mapped, opened, parts_of, without
from pavebench.geometry.runs import Runs
from pavebench.geometry.validity import assemble
from pavebench.io.cases import case_from_record, metadata_file, read_metadata
from pavebench.io.imagery import ImagerySource, imagery_record, refuse_restricted
from pavebench.io.images import read_image
from pavebench.io.manifests import manifest_with
from pavebench.io.shapes import geojson_record, parts_record, read_parts
from pavebench.io.text import (
    FORMAT_VERSION,
    IGNORING_CASE_VERSION,
    PathLike,
    Record,
    read_case_record,
)
from pavebench.records.cases import REVIEWED
from pavebench.records.settings import Task

_CLICK_GRID = 24
IMAGE_FILE = "image.png"
UNREVIEWED = {"role": "guide", "reviewStatus": "needs_gold_review"}


def write_case(
    out_dir: PathLike,
    metadata: Record,
    *,
    image: bytes | None = None,
    manifest: PathLike | None = None,
) -> Path:
    """Check a case, then write it and list it in `manifest`. Returns its `metadata.json`."""
    path, record = Path(out_dir, "metadata.json"), to_jsonable(metadata)
    with located(path):
        fields = read_metadata(record)
    if fields.bounds or not fields.is_geographic:
        case_from_record(record, path)
    _refuse_to_replace_a_review(path)

    files = {path.with_name(IMAGE_FILE): image} if image else {}
    files |= case_files(path, record)
    with ExitStack() as held:
        if manifest is not None:
            from filelock import FileLock

            listing = Path(manifest).resolve()  # builders that run side by side take turns
            listing.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(listing.with_name(f".{listing.name}.lock")))
            text = manifest_with(Path(manifest), record["caseId"], path, _tasks(record))
            files[Path(manifest)] = text.encode()
        write_together(files)
    return path


def case_files(path: Path, record: Record) -> dict[Path, bytes]:
    """The metadata, and its outline as GeoJSON for viewers. Scoring reads only the metadata."""
    key, label = "gold" if record.get("gold") else "guide", record["labelSource"]
    properties = {
        "caseId": record["caseId"],
        "role" if key == "gold" else "labelSourceRole": label["role"],
        "reviewStatus": label["reviewStatus"],
    }
    parts, metadata = read_parts(record.get(key) or []), read_metadata(record)
    if not metadata.is_geographic and (place := metadata.georeference()):
        parts = mapped(parts, lambda pixels: place.to_map(pixels, WGS84))
    version = IGNORING_CASE_VERSION if record.get("ignore") else FORMAT_VERSION
    stored = msgspec.json.encode(record | {"formatVersion": version})
    return {
        path.with_name(f"{key}.geojson"): msgspec.json.encode(geojson_record(parts, properties))
        + b"\n",
        path: msgspec.json.format(stored, indent=2) + b"\n",
    }


def image_record(grid: Grid, imagery: ImagerySource, gsd: float | None = None) -> Record:
    """The keys of a case that describe its image. `gsd` serves an image that has no place."""
    described = imagery_record(imagery) | {
        "imageFile": IMAGE_FILE,
        "imageryStatus": "included_redistributable" if imagery.redistributable else "local_only",
    }
    if place := grid.georeference:
        x, y, area = place.ground_pixel()
        gsd = area**0.5
        described |= {
            # Rounded, so that a projection's scale does not push 15 cm over a tier's edge.
            "nativeGsdMeters": imagery.native_gsd_meters or round(gsd, 3),
            "exportGsdMeters": gsd,
            "pixelSizeMeters": {"x": x, "y": y},
            "crs": place.crs,
            "transform": list(place.transform),
        }
    return {
        "imageSize": {"width": grid.width, "height": grid.height},
        "coordinateSpace": "image_pixels",
        "imagery": described,
        "resolutionMetersPerPixel": gsd,
    }


def ignoring(unseen: Runs, gold: list[PolygonRings]) -> tuple[Record, Point]:
    """The `ignore` key for ground that an image does not show, and a click on what it does."""
    if unseen.area == unseen.width * unseen.height:
        raise InputError("the whole image is transparent or marked as no data")
    if not unseen.area:
        return {}, default_click(gold)
    hidden, region = unseen.shape(), assemble(gold).region
    seen = parts_of(without(region.shape, hidden)) if region else gold
    if not seen:
        raise InputError("the image is transparent or marked as no data under the whole outline")
    return {"ignore": shape_record(hidden)}, default_click(seen)


def shape_record(shape: BaseGeometry) -> Record:
    return parts_record(parts_of(shape))


def write_together(files: dict[Path, bytes]) -> None:
    """Replace no file until all have been written beside their places."""
    with ExitStack() as staged:
        for path, content in reversed(files.items()):
            staged.enter_context(atomic_path(path)).write_bytes(content)


def _tasks(record: Record) -> Sequence[str]:
    available = {
        Task.CLICK_CONNECTED_POLYGON: record["clicks"],
        Task.SEMANTIC_MASK: True,
        Task.SCOPE_POLYGON: record.get("scopeGold"),
    }
    return [task for task, has_truth in available.items() if has_truth]


def _refuse_to_replace_a_review(path: Path) -> None:
    label = read_case_record(path).get("labelSource") if path.is_file() else None
    if isinstance(label, dict) and label.get("reviewStatus") in REVIEWED:
        raise InputError(f"{path}: this is a reviewed case; choose another folder, or delete it")


def default_click(parts: Sequence[PolygonRings]) -> Point:
    """A point strictly inside the largest part: its vertex mean, else the roomiest grid point."""
    region, fault = assemble(parts)
    if region is None or not region.area:
        raise InputError(f"the outline encloses no area ({fault or 'it is empty'})")
    polygon = max(region.polygons, key=lambda each: each.area)
    boundary = parts[0].boundary if len(parts) == 1 else shapely.get_coordinates(polygon.exterior)
    left, top, right, bottom = polygon.bounds
    cells = np.arange(_CLICK_GRID) + 0.5
    across, down = (
        left + (right - left) * cells / _CLICK_GRID,
        top + (bottom - top) * cells / _CLICK_GRID,
    )
    grid = np.meshgrid(across, down, indexing="ij")
    for candidates in (opened(boundary).mean(axis=0)[None], np.dstack(grid).reshape(-1, 2)):
        inside = candidates[shapely.contains_xy(polygon, candidates)]
        room = shapely.distance(polygon.boundary, shapely.points(inside))
        if len(inside) and room.max() > min(right - left, bottom - top) * 1e-4:
            x, y = inside[np.argmax(room)].tolist()
            return x, y
    inner = polygon.point_on_surface()
    return inner.x, inner.y


def click_records(clicks: Sequence[Point]) -> list[Record]:
    return [{"id": f"c{n}" if n else "main", "x": x, "y": y} for n, (x, y) in enumerate(clicks)]


def accept_case(case: PathLike, *, reviewer: str, private: bool = False) -> None:
    """Record who checked a case's outline against its image, and mark it `reviewed_gold`.

    Args:
        private: The imagery may not be republished. The case becomes `reviewed_private`, which is
            scored like gold but earns no badge.

    Raises:
        InputError: Unless the case has a readable image, which is redistributable or `private`.
    """
    path = metadata_file(case)
    record = read_case_record(path)
    loaded, metadata = case_from_record(record, path), read_metadata(record)
    with located(path):
        refuse_restricted(metadata.restricted_provider)
        check_review(reviewer, metadata.imagery.redistributable is True, private)
        if loaded.image_path is None:
            raise InputError("there is no image to review against; set imagery.imageFile")
        if metadata.misregistered:
            raise InputError("its recorded extent is not its image's; build the case again")
        read_image(loaded.image_path, loaded.width, loaded.height)

    if not record.get("gold") and "guide" in record:
        record["gold"] = record.pop("guide")
    write_together(case_files(path, reviewed(record, reviewer, private)))


def check_review(reviewer: str, redistributable: bool, private: bool) -> None:
    if not reviewer.strip():
        raise InputError("a review needs the reviewer's name; give --reviewer")
    if not (redistributable or private):
        raise InputError(
            "only a case on redistributable imagery can be public gold, and this imagery is not "
            "declared --redistributable; for imagery that you may not republish, pass --private"
        )


def reviewed(record: Record, reviewer: str, private: bool) -> Record:
    status = "reviewed_private" if private else "reviewed_gold"
    label = {
        "role": status,
        "reviewStatus": status,
        "reviewer": reviewer.strip(),
        "reviewedOn": datetime.now(UTC).date().isoformat(),
        "reviewedOutline": read_metadata(record).outline_digest(),
    }
    return record | {"labelSource": (record.get("labelSource") or {}) | label}
