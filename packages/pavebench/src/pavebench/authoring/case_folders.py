"""Writing a case's folder, whole or not at all: a new guide, or one accepted as gold."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import shapely

from evalcore.storage import atomic_path, to_json, to_jsonable
from pavebench.errors import InputError, located
from pavebench.geometry.arrays import Point
from pavebench.geometry.polygons import PolygonRings, opened
from pavebench.geometry.validity import assemble
from pavebench.io.cases import case_from_record, metadata_file, read_metadata
from pavebench.io.imagery import refuse_restricted
from pavebench.io.images import read_image
from pavebench.io.manifests import manifest_with
from pavebench.io.shapes import geojson_record, read_parts
from pavebench.io.text import FORMAT_VERSION, PathLike, Record, read_record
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
    path = Path(out_dir, "metadata.json")
    record = to_jsonable(metadata | {"formatVersion": FORMAT_VERSION})
    with located(path):
        fields = read_metadata(record)
    if fields.bounds or not fields.is_geographic:
        case_from_record(record, path)
    _refuse_to_replace_a_review(path)

    files = {path.with_name(IMAGE_FILE): image} if image else {}
    files |= case_files(path, record)
    if manifest is not None:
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
    outline = geojson_record(read_parts(record.get(key) or []), properties)
    files = {path.with_name(f"{key}.geojson"): outline, path: record}
    return {file: (to_json(content) + "\n").encode() for file, content in files.items()}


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
    label = read_record(path).get("labelSource") if path.is_file() else None
    if isinstance(label, dict) and label.get("reviewStatus") == "reviewed_gold":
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


def accept_case(case: PathLike, *, reviewer: str) -> None:
    """Record who checked a case's outline against its image, and mark it `reviewed_gold`.

    Raises:
        InputError: Unless the case includes a readable image that is declared redistributable.
    """
    path = metadata_file(case)
    record = read_record(path)
    loaded, metadata = case_from_record(record, path), read_metadata(record)
    with located(path):
        if not reviewer.strip():
            raise InputError("a review needs the reviewer's name; give --reviewer")
        refuse_restricted(metadata.restricted_provider)
        if metadata.imagery.redistributable is not True:
            raise InputError(
                "only a case on redistributable imagery can be gold, and imagery.redistributable "
                "is not true; score it with --allow-guide instead"
            )
        if loaded.image_path is None:
            raise InputError("there is no image to review against; set imagery.imageFile")
        if metadata.misregistered:
            raise InputError("its recorded extent is not its image's; build the case again")
        read_image(loaded.image_path, loaded.width, loaded.height)

    if not record.get("gold") and "guide" in record:
        record["gold"] = record.pop("guide")
    record["labelSource"] = (record.get("labelSource") or {}) | {
        "role": "reviewed_gold",
        "reviewStatus": "reviewed_gold",
        "reviewer": reviewer.strip(),
        "reviewedOn": datetime.now(UTC).date().isoformat(),
        "reviewedOutline": metadata.outline_digest(),
    }
    write_together(case_files(path, record | {"formatVersion": FORMAT_VERSION}))
