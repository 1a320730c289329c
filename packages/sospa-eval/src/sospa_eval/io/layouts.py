"""The layouts that truth and predictions come in, reduced to one entry a scene.

Coordinates in JSON stay undecoded text until their scene is scored, which bounds memory.
"""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from msgspec import Raw

from evalcore.schemas import FormatError, check_format_version
from sospa_eval.errors import InputError
from sospa_eval.io.files import FilePath, Key, decode_json, read_json
from sospa_eval.io.pickles import PICKLE_SUFFIXES, read_pickle
from sospa_eval.io.tokens import by_token
from sospa_eval.io.values import as_list, check_line_count

Data = FilePath | Mapping[Any, Any]
"""A `.json`, `.pkl` or `.pickle` file, or what such a file would hold."""

TRUTH_FORMAT = "sospa-eval/truth"
TRUTH_VERSION = 1


class Entry(NamedTuple):
    """One scene's lines, not yet validated. Truth has no scores."""

    vectors: Raw | list[Any]
    labels: list[Any]
    scores: list[Any] | None = None


@dataclass(frozen=True)
class Source:
    """The scenes of one input, by token.

    Attributes:
        by_class: Whether the input lists lines class by class.
        class_names: The name that the input itself gives each label, if any.
    """

    name: str
    entries: dict[str, Entry] = field(default_factory=dict)
    by_class: bool = False
    class_names: dict[int, str] = field(default_factory=dict)

    def scene_name(self, token: str) -> str:
        return f"{self.name}: token {token!r}"

    def line_name(self, token: str, position: int) -> str:
        if not self.by_class:
            return f"{self.scene_name(token)}, line {position}"
        labels = self.entries[token].labels
        label = labels[position]
        return f"{self.scene_name(token)}, class {label}, line {position - labels.index(label)}"


class _Scene(TypedDict, total=False):
    vectors: Raw
    scores: Any
    labels: Any


class _MapTRLine(TypedDict, total=False):
    pts: Raw
    type: Any
    cls_name: Any
    confidence_level: Any


class _MapTRScene(TypedDict, total=False):
    sample_token: Any
    vectors: list[_MapTRLine]


class _Submission(TypedDict, total=False):
    results: dict[Key, _Scene] | list[_MapTRScene]


def open_predictions(preds: Data) -> Source:
    """Index a submission. In memory, its `results` alone will do."""
    name, content = _content(preds, "predictions", _Submission)
    if "results" not in content and content is not preds:
        raise InputError(f'{name}: no "results" key, so this is not a submission')
    results = content.get("results", content)
    if not isinstance(results, Mapping):
        return _maptr_source(name, results, scored=True)
    source = Source(name)
    for token, scene in by_token(name, results.items()):
        where = source.scene_name(token)
        vectors, scores, labels = _fields(scene, where, "vectors", "scores", "labels")
        source.entries[token] = Entry(
            vectors if isinstance(vectors, Raw) else as_list(vectors, f"{where}, vectors"),
            as_list(labels, f"{where}, labels"),
            as_list(scores, f"{where}, scores"),
        )
    return source


def open_truth(gts: Data) -> Source:
    name, content = _content(gts, "truth", dict[Key, Raw])
    if "results" in content:
        raise InputError(f'{name}: has a "results" key, so it is not truth; are the files swapped?')
    if "GTs" in content:
        scenes = _decoded(content["GTs"], list[_MapTRScene], name)
        return _maptr_source(name, scenes, scored=False)
    if "format_version" in content:
        content = _converted_truth(name, content)
    source = Source(name, by_class=True)
    for token, scene in by_token(name, content.items()):
        source.entries[token] = _truth_entry(scene, source.scene_name(token))
    return source


def _content(data: Data, role: str, json_layout: Any) -> tuple[str, Mapping[Any, Any]]:
    if isinstance(data, Mapping):
        return role, data
    try:
        suffix = Path(data).suffix.lower()
    except TypeError:
        raise InputError(f"{role}: expected a file or a dict, not {type(data).__name__}") from None
    if suffix not in (".json", *PICKLE_SUFFIXES):
        raise InputError(f"{data}: the file's name must end in .json, .pkl or .pickle")
    content = read_json(data, json_layout) if suffix == ".json" else read_pickle(data)
    return str(data), _mapping(content, str(data))


def _converted_truth(name: str, content: Mapping[Any, Any]) -> Mapping[Any, Any]:
    try:
        version = _decoded(content["format_version"], Any, name)
        check_format_version(TRUTH_FORMAT, version, TRUTH_VERSION)
    except FormatError as error:
        raise InputError(f"{name}: {error}") from error
    (scenes,) = _fields(content, name, "gts")
    return _mapping(_decoded(scenes, dict[Key, Raw], name), name)


def _truth_entry(scene: Any, where: str) -> Entry:
    vectors: list[Any] = []
    labels: list[Any] = []
    classes = _mapping(_decoded(scene, dict[Key, list[Raw]], where), where)
    for label, lines in classes.items():
        listed = as_list(lines, f"{where}, class {label}")
        vectors += listed
        labels += [label] * len(listed)
        check_line_count(len(labels), where)
    return Entry(vectors, labels)


def _maptr_source(name: str, scenes: Any, *, scored: bool) -> Source:
    if not isinstance(scenes, list | tuple):
        raise InputError(f"{name}: expected a list of scenes, found {reprlib.repr(scenes)}")
    source = Source(name)
    keys = ("pts", "type", "confidence_level") if scored else ("pts", "type")
    listed = (
        _fields(scene, f"{name}: scene {index}", "sample_token", "vectors")
        for index, scene in enumerate(scenes)
    )
    for token, vectors in by_token(name, listed):
        lines = as_list(vectors, source.scene_name(token))
        try:
            source.entries[token] = Entry(*([line[key] for line in lines] for key in keys))
        except (LookupError, TypeError):
            for position, line in enumerate(lines):
                _fields(line, source.line_name(token, position), *keys)
            raise
        for line in lines:
            if type(line["type"]) is int and type(line.get("cls_name")) is str:
                source.class_names[line["type"]] = line["cls_name"]
    return source


def _decoded(value: Any, layout: Any, where: str) -> Any:
    return decode_json(value, layout, where) if isinstance(value, Raw) else value


def _mapping(value: Any, where: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{where}: expected a dict, found {type(value).__name__}")
    return value


def _fields(record: Any, where: str, *keys: str) -> list[Any]:
    try:
        return [_mapping(record, where)[key] for key in keys]
    except KeyError as error:
        raise InputError(f"{where}: no {error} key; expected {', '.join(keys)}") from None
