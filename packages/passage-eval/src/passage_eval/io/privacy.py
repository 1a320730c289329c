"""Keeping folders, and with them user and host names, out of what is stored."""

import re
from pathlib import PureWindowsPath
from typing import Any

import msgspec

from passage_eval.records.spec import RunSpec

_ROOT = r"(?:~[\w.-]*[/\\]|/|[A-Za-z]:[/\\]|\\\\)"
_WHOLE_PATH = re.compile(rf"^((?:-[\w-]+=)?){_ROOT}.*[/\\](?=[^/\\])")
_PATH_IN_TEXT = re.compile(rf"(?<![\w:/.)\]]){_ROOT}(?:[^\s/\\'\"]+[/\\]+)+")
_QUOTED_PATH = re.compile(rf"(?<=['\"]){_ROOT}[^'\"\n]*[/\\]")


def without_folders(text: str) -> str:
    """A message with each absolute path cut down to its file's name.

    >>> without_folders("No such file: '/home/a b/net.pt', nor /srv/c/net.pt, at 3 m/s/s")
    "No such file: 'net.pt', nor net.pt, at 3 m/s/s"
    """
    return _PATH_IN_TEXT.sub("", _QUOTED_PATH.sub("", text))


def shareable(value: Any) -> Any:
    """JSON values with each absolute path cut down to its file's name."""
    if isinstance(value, str):
        return _WHOLE_PATH.sub(r"\1", value)
    if isinstance(value, dict):
        return {key: shareable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [shareable(item) for item in value]
    return value


def shareable_spec(spec: RunSpec) -> RunSpec:
    """The spec as a manifest keeps it."""
    fields = msgspec.to_builtins(spec) | {"command": spec.arguments or None}
    for name in ("dataset_path", "results_root"):
        fields[name] = fields[name] and (PureWindowsPath(fields[name]).name or ".")
    return msgspec.convert(shareable(fields), RunSpec)
