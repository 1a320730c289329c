"""JSON and JSON Lines, with errors that name the file, the line and the field."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from evalcore.schemas import FormatError, check_format_version
from evalcore.storage import to_json, write_text
from pavebench.errors import InputError, located
from pavebench.limits import MAX_FILE_BYTES, MAX_RECORD_BYTES

T = TypeVar("T")
PathLike = str | os.PathLike[str]
Record = dict[str, Any]

_SURROGATE = re.compile(r"\\u[dD]")

FORMAT_VERSION = 1
"""Of the lines of manifests, submissions and runs files, and of most cases. Absent means 1."""
IGNORING_CASE_VERSION = 2
"""Of a case with ignored ground, which release 1.0 would score as if it had none."""

_IMPORT, _COCO = "`pavebench import` reads it", "export it as COCO JSON for `pavebench import`"
_OTHER_FORMATS = {
    ".gpkg": f"a GeoPackage; {_IMPORT}",
    ".shp": f"a Shapefile; {_IMPORT}",
    ".kml": f"a KML file; {_IMPORT}",
    ".kmz": "a zipped KML file; unzip it for `pavebench import`",
    ".zip": "a zip archive; unzip it for `pavebench import`",
    ".jp2": f"a JPEG 2000 image; {_IMPORT}",
    ".vrt": f"a VRT image; {_IMPORT}",
    ".xml": f"XML, such as CVAT's own format; {_COCO}",
    **dict.fromkeys((".tif", ".tiff", ".png", ".jpg", ".jpeg"), f"an image; {_IMPORT}"),
}


class Line(NamedTuple):
    number: int
    text: str
    record: Record


def read_text(path: Path, limit: int = MAX_RECORD_BYTES) -> str:
    """The text of a file that is neither blank nor too large. Errors leave the path out."""
    try:
        if path.stat().st_size > limit:
            raise InputError(f"the file is over the limit of {limit >> 20} MiB")
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit)  # bounded, as a device or pipe states no size
    except UnicodeDecodeError as error:
        refuse_other_format(path)
        raise InputError("the file is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from error
    if len(text) == limit:
        raise InputError(f"the file is over the limit of {limit >> 20} MiB")
    if not text.strip():
        raise InputError("the file is empty")
    if text[:100].lstrip().startswith("<"):
        refuse_other_format(path)
    return text


def parse_record(text: str, newest: int = FORMAT_VERSION) -> Record:
    """One JSON object, of a format version that this release reads."""
    try:
        record = json.loads(text)  # it reads NaN, which must fail one prediction, not a file
        if _SURROGATE.search(text):
            json.dumps(record, ensure_ascii=False).encode()  # half a character cannot be stored
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, " * ("\n" in text) + f"column {error.colno}"
        raise InputError(f"not valid JSON, or cut off ({error.msg}: {place})") from error
    except RecursionError as error:
        raise InputError("the JSON is nested too deeply") from error
    except ValueError as error:
        raise InputError(f"not valid JSON ({error})") from error
    if (
        isinstance(record, list)
        and record
        and isinstance(record[0], dict)
        and {"annotations", "data"} <= record[0].keys()
    ):
        raise InputError(f"this is Label Studio's own format; {_COCO}")
    if not isinstance(record, dict):
        raise InputError(f"expected a JSON object, got {type(record).__name__}")
    if "formatVersion" in record:
        try:
            version = convert(record["formatVersion"], int, "formatVersion")
            check_format_version("pavebench", version, newest)
        except FormatError as error:
            raise InputError(str(error)) from error
    return record


def read_record(path: Path, limit: int = MAX_RECORD_BYTES, newest: int = FORMAT_VERSION) -> Record:
    with located(path):
        return parse_record(read_text(path, limit), newest)


def read_case_record(path: Path) -> Record:
    return read_record(path, newest=IGNORING_CASE_VERSION)


def refuse_other_format(path: Path) -> None:
    """Name a file that is of a known kind, and the way to bring it in."""
    if (kind := _OTHER_FORMATS.get(path.suffix.lower())) and path.is_file():
        raise InputError(f"this is {kind}")


def read_lines(path: Path) -> Iterator[Line]:
    """The objects of a JSON Lines file. Blank lines are skipped."""
    with located(path):
        texts = read_text(path, MAX_FILE_BYTES).split("\n")
    for number, text in enumerate(texts, start=1):
        if not text.strip():
            continue
        with located(f"{path}: line {number}"):
            if len(text) > MAX_RECORD_BYTES:
                raise InputError(f"the line is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
            if text.strip() == "{" or text.lstrip().startswith("["):
                raise InputError("expected JSON Lines; put each whole object on a line of its own")
            record = parse_record(text)
        yield Line(number, text, record)


def write_lines(path: PathLike, records: Iterable[Mapping[str, object]]) -> None:
    versioned = ({**record, "formatVersion": FORMAT_VERSION} for record in records)
    write_text(path, "".join(to_json(record, indent=None) + "\n" for record in versioned))


def convert(value: object, kind: type[T], name: str = "", *, strict: bool = False) -> T:
    """Check decoded JSON against a type. `name` is the key that the value came from.

    Unless `strict`, 40.0 and "40" pass for 40, as tables exported to JSON hold them.
    """
    try:
        return msgspec.convert(value, kind, strict=strict)
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: {error}" if name else str(error)) from error


def without_nulls(record: Record) -> Record:
    """Treat a key set to null as absent, in the record and in the objects directly inside it."""

    def present(each: Record) -> Record:
        return {key: value for key, value in each.items() if value is not None}

    return {k: present(v) if isinstance(v, dict) else v for k, v in present(record).items()}


def beside(naming_file: Path, written: str) -> Path:
    """Resolve a path against the file that names it. Windows separators work everywhere."""
    if "\0" in written:
        raise InputError(f"the path {written!r} holds a NUL character")
    return naming_file.parent / written.replace("\\", "/")


def relative_to(naming_file: Path, target: Path) -> str:
    """How `naming_file` should write the path of `target`; the inverse of `beside`."""
    absolute = target.parent.resolve() / target.name
    try:
        return Path(os.path.relpath(absolute, naming_file.parent.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        return absolute.as_posix()
