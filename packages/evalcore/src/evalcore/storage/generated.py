"""Writing a set of files again without touching anyone else's."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from evalcore.storage.fingerprints import fingerprint_file
from evalcore.storage.strict_json import write_json

_RECORD = ".generated.json"


class _Record(msgspec.Struct):
    format_version: int = 1
    fingerprints: dict[str, str] = {}


@contextmanager
def regenerating(folder: Path, names: Sequence[str]) -> Iterator[None]:
    """Let the block write the named files and folders in `folder`, replacing only its own work.

    A hidden file records what the block wrote. The next call removes those files first, or raises
    `FileExistsError` if one was edited since or a name is taken by something else.
    """
    try:
        record = msgspec.json.decode((folder / _RECORD).read_bytes(), type=_Record)
    except (FileNotFoundError, msgspec.DecodeError):
        record = _Record()
    written, present = record.fingerprints, _files(folder, names)
    for name, path in present.items():
        if name in written:
            is_safe = not path.is_symlink() and fingerprint_file(path) == written[name]
        else:  # a file added beside generated ones is left alone
            top = next(each for each in names if Path(name).is_relative_to(each))
            is_safe = any(other.startswith(f"{top}/") for other in written)
        if not is_safe:
            cause = "the demo did not write this and will not replace it; choose another --output"
            raise FileExistsError(errno.EEXIST, cause, str(path))
    for name in present.keys() & written.keys():
        present.pop(name).unlink()
    try:
        yield
    finally:
        new = {name: path for name, path in _files(folder, names).items() if name not in present}
        record.fingerprints = {name: fingerprint_file(path) for name, path in new.items()}
        write_json(folder / _RECORD, record)


def _files(folder: Path, names: Sequence[str]) -> dict[str, Path]:
    paths = (path for name in names for path in (folder / name, *(folder / name).rglob("*")))
    files = (path for path in paths if path.is_file() or path.is_symlink())
    return {path.relative_to(folder).as_posix(): path for path in files}
