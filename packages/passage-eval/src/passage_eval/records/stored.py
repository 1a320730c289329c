"""Versioned JSON files, read into records."""

from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from evalcore.schemas import Provenance
from evalcore.storage import atomic_path
from passage_eval.errors import InputError
from passage_eval.limits import MAX_RESULT_BYTES

_PACKAGES = ("passage-eval", "numpy", "numba", "pyarrow")


class _Header(msgspec.Struct):
    provenance: Any = None


class Stored(msgspec.Struct, frozen=True, kw_only=True):
    """A record that is a whole file. Its provenance names its format and that format's version."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int] = 1

    provenance: Provenance

    @classmethod
    def stamp(cls, version: int = 1, **settings: Any) -> Provenance:
        """The provenance of a file made here and now, in the oldest version that can hold it."""
        return Provenance.record(cls.FORMAT, version, packages=_PACKAGES, settings=settings)

    @classmethod
    def read(cls, path: Path) -> Self:
        if path.stat().st_size > MAX_RESULT_BYTES:
            raise InputError(f"{path}: it is larger than the limit of {MAX_RESULT_BYTES:,} bytes")
        try:
            text = path.read_text(encoding="utf-8-sig")
            header = msgspec.json.decode(text, type=_Header)
            Provenance.read(header.provenance, format=cls.FORMAT, newest=cls.VERSION)
            return msgspec.json.decode(text, type=cls)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise InputError(f"{path}: {error}") from error

    def write(self, path: Path) -> None:
        # Encoded directly: a manifest lists every task, and is too large to copy on the way.
        with atomic_path(path) as scratch:
            scratch.write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


def list_or_text(value: Any) -> Any:
    """An encoder's fallback: arrays and their scalars keep their numbers; all else is text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
