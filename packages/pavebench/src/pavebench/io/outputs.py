"""Keeping a command from writing over what it reads."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pavebench.errors import InputError
from pavebench.io.text import beside, read_lines

_KEYS = ("metadataPath", "imagePath", "maskPath", "geometryPath", "scorePath", "predictionsPath")


def named_files(listing: Path) -> set[Path]:
    """The files that a manifest, submission or runs file names. Its reader reports any fault.

    A pipe gives none, because it can be read only once.
    """
    files: set[Path] = set()
    with suppress(InputError):
        for line in read_lines(listing) if listing.is_file() else ():
            names = (line.record.get(key) for key in _KEYS)
            files.update(beside(listing, name) for name in names if isinstance(name, str))
    return files


def protect_inputs(
    output: Path | None, *inputs: Path | None, listings: Iterable[Path | None] = ()
) -> None:
    """Refuse an output that is an input, a listing, or a file that a listing names."""
    if output is None:
        return
    listed = [file for each in listings if each for file in (each, *named_files(each))]
    if output.resolve() in {each.resolve() for each in (*inputs, *listed) if each}:
        raise InputError(f"{output}: this is an input of the command; choose another output")
