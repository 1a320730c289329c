"""JSON that any parser reads: a number that is not finite becomes null."""

import json
import os
from pathlib import PurePath
from typing import Any

import msgspec

from evalcore.storage.atomic import write_text


def _plain(value: Any) -> Any:
    if isinstance(value, PurePath):
        return value.name  # a folder would name the user or the machine
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"cannot store a {type(value).__name__} as JSON")


def to_jsonable(value: object) -> Any:
    """What `value` reads back as: records and numpy data become dicts, lists and numbers.

    >>> to_jsonable({"scores": (0.5, float("nan")), "truth": PurePath("/data/gt.json")})
    {'scores': [0.5, None], 'truth': 'gt.json'}
    """
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_plain))


def to_json(value: object, *, indent: int | None = 2, sort_keys: bool = False) -> str:
    """Encode `value` as strict JSON; `indent=None` gives one line."""
    return json.dumps(to_jsonable(value), indent=indent, sort_keys=sort_keys, allow_nan=False)


def write_json(
    path: str | os.PathLike[str], value: object, *, indent: int | None = 2, sort_keys: bool = False
) -> None:
    """Write `value` atomically as strict JSON with a final newline."""
    write_text(path, to_json(value, indent=indent, sort_keys=sort_keys) + "\n")
