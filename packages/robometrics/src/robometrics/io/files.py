"""Opening users' files, so that every failure is one message naming the file."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from robometrics.errors import InputError, InputWarning, TrajectoryIOError
from robometrics.limits import MAX_FOLDER_FILES, MAX_TEXT_BYTES

PathLike = str | os.PathLike[str]


@contextmanager
def reading(path: PathLike, kind: str) -> Iterator[None]:
    """Report whatever a decoding library raises in the block as a `TrajectoryIOError`."""
    try:
        yield
    except (InputError, InputWarning):
        raise
    except FileNotFoundError as error:
        raise TrajectoryIOError(f"{path}: no such file or folder") from error
    except Exception as error:  # decoders raise nearly any type on damaged bytes
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise TrajectoryIOError(f"{path}: not readable as {kind}: {cause}") from error


def check_size(
    path: PathLike, size: int, limit: int, what: str, advice: str = "split the data"
) -> None:
    if size > limit:
        raise InputError(f"{path}: {size:,} {what} is past the limit of {limit:,}; {advice}")


def read_text(path: PathLike, if_too_large: str = "split the data") -> str:
    with reading(path, "UTF-8 text"):
        check_size(path, Path(path).stat().st_size, MAX_TEXT_BYTES, "bytes of text", if_too_large)
        return Path(path).read_text(encoding="utf-8-sig")


def read_json(path: PathLike) -> Any:
    with reading(path, "JSON"):
        return json.loads(read_text(path))


def read_json_lines(path: PathLike) -> list[Any]:
    records = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            with reading(f"{path}: line {number}", "JSON"):
                records.append(json.loads(line))
    return records


def list_files(folder: PathLike, suffixes: Iterable[str], pattern: str = "*") -> list[Path]:
    """The folder's files with one of the suffixes, sorted, leaving out hidden ones."""
    if not Path(folder).is_dir():
        raise TrajectoryIOError(f"{folder}: no such folder")
    wanted = set(suffixes)
    found = (
        path
        for path in Path(folder).glob(pattern)
        if path.suffix.lower() in wanted and not path.name.startswith(".") and path.is_file()
    )
    files = list(islice(found, MAX_FOLDER_FILES + 1))
    check_size(folder, len(files), MAX_FOLDER_FILES, "files")
    return sorted(files)
