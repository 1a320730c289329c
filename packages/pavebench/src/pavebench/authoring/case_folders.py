"""Writing a new case's folder, whole or not at all. No file is named after the case's id."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from evalcore.storage import atomic_path, to_json, to_jsonable
from pavebench.errors import InputError, located
from pavebench.io.cases import case_from_record, read_metadata
from pavebench.io.manifests import manifest_with
from pavebench.io.shapes import geojson_record, read_parts
from pavebench.io.text import FORMAT_VERSION, PathLike, Record, read_record
from pavebench.settings import Task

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
