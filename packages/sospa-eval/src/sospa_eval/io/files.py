"""Bytes from disk, and JSON from bytes."""

import codecs
import gc
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from sospa_eval import limits
from sospa_eval.errors import InputError

FilePath = str | os.PathLike[str]

_STRING_OR_NOT_FINITE = re.compile(rb'("(?:[^"\\]|\\.)*+"?)|NaN|Infinity|-Infinity', re.DOTALL)


class Key(str):
    """A JSON object's key that `decode_json` checks for repeats."""


class OtherKey(Key):
    """The same for a second object, whose keys may equal those of the first."""


@contextmanager
def collector_paused() -> Iterator[None]:
    """Decoding makes many objects and no garbage, and collections would double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def read_bytes(path: FilePath) -> bytes:
    try:
        if Path(path).stat().st_size > limits.MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {limits.MAX_FILE_BYTES >> 30} GiB")
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if not data:
        raise InputError(f"{path}: the file is empty")
    return data


def read_json(path: FilePath, layout: Any) -> Any:
    """Decode a file. Python's `NaN` and `Infinity` become null, to be refused where they count."""
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    # A search for one byte is much faster than for a word, and most files hold neither capital.
    if any(word[:1] in data and word in data for word in (b"NaN", b"Infinity")):
        data = _STRING_OR_NOT_FINITE.sub(lambda found: found[1] or b"null", data)
    return decode_json(data, layout, str(path))


def decode_json(data: bytes | msgspec.Raw, layout: Any, where: str) -> Any:
    """Decode into `layout`, which may use `Key` for the keys of one object."""
    keys: dict[tuple[type, str], None] = {}

    def new_key(kind: type[Key], key: str) -> Key:
        if (kind, key) in keys:
            raise InputError(f"{key!r} appears twice")
        keys[kind, key] = None
        return kind(key)

    try:
        return msgspec.json.decode(data, type=layout, dec_hook=new_key)
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, InputError):
            raise InputError(f"{where}: {error.__cause__}") from error
        # msgspec writes "[...]" for a key; it is the one read last.
        last = f"[{next(reversed(keys), (Key, ''))[1]!r}]"
        raise InputError(f"{where}: {str(error).replace('[...]', last, 1)}") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{where}: not whole, valid JSON in UTF-8 ({error})") from error
    except RecursionError:
        raise InputError(f"{where}: the JSON is nested too deeply") from None
