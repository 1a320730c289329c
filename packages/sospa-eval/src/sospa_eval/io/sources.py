"""One input, indexed by token. Its lines are checked only when their scene is scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Raw

from sospa_eval.errors import InputError
from sospa_eval.io.files import FilePath, read_json
from sospa_eval.io.pickles import PICKLE_SUFFIXES, read_pickle

Data = FilePath | Mapping[Any, Any] | list[Any]
"""A `.json`, `.pkl` or `.pickle` file, or what such a file would hold."""


class Entry(NamedTuple):
    """One scene's lines, not yet validated. Truth has no scores.

    Attributes:
        record: The scene as it was given, for the keys that only C-mAP and OpenLane-V2 read.
    """

    vectors: Raw | list[Any]
    labels: list[Any]
    scores: list[Any] | None = None
    record: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Source:
    """The scenes of one input, by token.

    Attributes:
        by_class: Whether the input lists lines class by class.
        class_names: The name that the input itself gives each label, if any.
        has_lanes: Whether its scenes are those of OpenLane-V2: lanes, and then boxes.
        ids: For C-mAP, the track id of each line of each scene.
        needs_tracking: Whether these are predictions for C-mAP that came without ids.
    """

    name: str
    entries: dict[str, Entry] = field(default_factory=dict)
    by_class: bool = False
    class_names: dict[int, str] = field(default_factory=dict)
    has_lanes: bool = False
    ids: Mapping[str, list[int]] | None = None
    needs_tracking: bool = False

    def scene_name(self, token: str) -> str:
        return f"{self.name}: token {token!r}"

    def line_name(self, token: str, position: int) -> str:
        if self.has_lanes:
            lanes = self.entries[token].labels.count(0)
            item = (
                f"lane_centerline {position}"
                if position < lanes
                else f"traffic_element {position - lanes}"
            )
            return f"{self.scene_name(token)}, {item}"
        if not self.by_class:
            return f"{self.scene_name(token)}, line {position}"
        labels = self.entries[token].labels
        label = labels[position]
        return f"{self.scene_name(token)}, class {label}, line {position - labels.index(label)}"


def content_of(data: Data, role: str, json_layout: Any) -> tuple[str, Any]:
    """The input's name for messages, and what it holds."""
    if isinstance(data, Mapping | list):
        return role, data
    try:
        suffix = Path(data).suffix.lower()
    except TypeError:
        raise InputError(f"{role}: expected a file or a dict, not {type(data).__name__}") from None
    if suffix not in (".json", *PICKLE_SUFFIXES):
        raise InputError(f"{data}: the file's name must end in .json, .pkl or .pickle")
    return str(data), read_json(data, json_layout) if suffix == ".json" else read_pickle(data)
