"""The files that a manifest, submission or runs file names, which no output may replace."""

from contextlib import suppress
from pathlib import Path

from pavebench.errors import InputError
from pavebench.io.text import beside, read_lines

_KEYS = ("metadataPath", "imagePath", "maskPath", "geometryPath", "scorePath", "predictionsPath")


def named_files(listing: Path) -> set[Path]:
    """Nothing for a pipe, which can be read only once. Faults are left to the file's own reader."""
    files: set[Path] = set()
    with suppress(InputError):
        for line in read_lines(listing) if listing.is_file() else ():
            names = (line.record.get(key) for key in _KEYS)
            files.update(beside(listing, name) for name in names if isinstance(name, str))
    return files
