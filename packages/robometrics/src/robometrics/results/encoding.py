"""The JSON dialect of results: one line, sorted keys, null for what is not finite."""

import dataclasses
import json
import math
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from robometrics.errors import InputError


def plain(value: Any) -> Any:
    """A copy of `value` made of dicts, lists, strings, finite numbers and None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        kinds = set(map(type, value))  # long lists of ids or of finite values need no walk
        if kinds == {str} or (kinds == {float} and math.isfinite(sum(value))):
            return list(value)
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, PurePath):
        return value.name  # a folder would name the user or the machine
    if dataclasses.is_dataclass(value):
        return plain({item.name: getattr(value, item.name) for item in dataclasses.fields(value)})
    return value


def dump(document: Mapping[str, Any]) -> str:
    """Encode what `plain` returned."""
    return json.dumps(document, sort_keys=True, allow_nan=False)


def parse(text: str) -> Any:
    """Decode JSON, raising `InputError` with the place of a fault."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: not valid JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"not usable JSON ({error})") from error


def expect_object(value: object, name: str) -> Mapping[str, Any]:
    """Return `value` if it is a JSON object."""
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be an object, not {type(value).__name__}")
    return value


def expect_list(value: object, name: str) -> list[Any]:
    """Return `value` if it is a JSON list."""
    if not isinstance(value, list):
        raise InputError(f"{name} must be a list, not {type(value).__name__}")
    return value


def expect_number(value: Any, name: str) -> float:
    """A stored number; null is NaN."""
    try:
        return math.nan if value is None else float(value)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a number or null, not {value!r:.40}") from error


def number(value: float | None) -> str:
    """A number as people read it: six significant digits. None is an empty cell."""
    return "" if value is None else f"{value:.6g}"
