"""The layouts that truth and predictions come in, reduced to one entry a scene.

Coordinates in JSON stay undecoded text until their scene is scored, which bounds memory.
"""

import reprlib
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, TypedDict, cast

import numpy as np
from msgspec import Raw

from evalcore.schemas import FormatError, check_format_version
from sospa_eval.errors import InputError
from sospa_eval.io.files import Key, OtherKey, decode_json
from sospa_eval.io.geometry import read_geometry, refuse_short_lines
from sospa_eval.io.infos import INFOS_KEYS, first_of, infos_records
from sospa_eval.io.sources import Data, Entry, Source, content_of
from sospa_eval.io.tokens import by_token
from sospa_eval.io.values import as_list, as_mapping, check_line_count, columns_of, fields_of, plain
from sospa_eval.records.protocols import LANES

TRUTH_FORMAT = "sospa-eval/truth"
TRUTH_VERSION = 1
_SIMPLIFIED = 0.2  # metres


class _Scene(TypedDict, total=False):
    vectors: Raw
    scores: Any
    labels: Any
    global_ids: Any
    scene_name: Any
    local_idx: Any
    meta: Any


class _MapTRLine(TypedDict, total=False):
    pts: Raw
    type: Any
    cls_name: Any
    confidence_level: Any


class _MapTRScene(TypedDict, total=False):
    sample_token: Any
    vectors: list[_MapTRLine]


class _Submission(TypedDict, total=False):
    meta: Any
    results: dict[Key, _Scene | list[_MapTRLine]] | list[_MapTRScene]
    map_results: dict[OtherKey, _MapTRScene]


def open_predictions(preds: Data) -> Source:
    """Index a submission. In memory, its `results` alone will do."""
    name, content = content_of(preds, "predictions", _Submission | list[dict[str, Any]])
    if isinstance(content, list):
        return _maptracker_source(name, content)
    content = as_mapping(content, name)
    if "map_results" in content:  # VAD, whose "results" are 3-D boxes
        scenes = by_token(name, as_mapping(content["map_results"], name).items())
        lines = (
            (key, *fields_of(scene, f"{name}: token {key!r}", "vectors")) for key, scene in scenes
        )
        return _listed_source(name, lines, scored=True)
    if "results" not in content and content is not preds:
        raise InputError(f'{name}: no "results" key, so this is not a submission')
    if isinstance(meta := content.get("meta"), Mapping) and plain(meta.get("vector")) is False:
        raise InputError(
            f"{name}: meta.vector is false, so it holds rasters, and only lines are scored"
        )
    results = content.get("results", content)
    if not isinstance(results, Mapping):
        return _maptr_source(name, results, scored=True)
    if results and all(isinstance(scene, list) for scene in results.values()):  # HDMapNet
        return _listed_source(name, results.items(), scored=True)
    source = Source(name)
    for token, scene in by_token(name, results.items()):
        source.entries[token] = _scored_entry(scene, source.scene_name(token))
    return source


def open_truth(gts: Data) -> Source:
    name, content = content_of(gts, "truth", dict[Key, Raw])
    if isinstance(content, Mapping) and not isinstance(first_of(content, INFOS_KEYS), list):
        if "results" in content:
            raise InputError(
                f'{name}: has a "results" key, so it is not truth; are the files swapped?'
            )
        if "GTs" in content:
            scenes = _decoded(content["GTs"], list[_MapTRScene], name)
            return _maptr_source(name, scenes, scored=False)
        if "format_version" in content:
            content = _converted_truth(name, content)
        source = Source(name, by_class=True)
        for token, scene in by_token(name, content.items()):
            source.entries[token] = _truth_entry(scene, source.scene_name(token))
        return source
    return _sparsedrive_source(name, content)


def _scored_entry(scene: Any, where: str) -> Entry:
    _refuse_lanes(scene, "predictions", where)
    vectors, scores, labels = fields_of(scene, where, "vectors", "scores", "labels")
    return Entry(
        vectors if isinstance(vectors, Raw) else as_list(vectors, f"{where}, vectors"),
        as_list(labels, f"{where}, labels"),
        as_list(scores, f"{where}, scores"),
        scene,
    )


def _maptracker_source(name: str, frames: list[Any]) -> Source:
    source = Source(name)
    (metas,) = columns_of(frames, lambda index: f"{name}: frame {index}", "meta")
    (tokens,) = columns_of(metas, lambda index: f"{name}: frame {index}, meta", "token")
    for token, frame in by_token(name, zip(tokens, frames, strict=True)):
        entry = _scored_entry(frame, source.scene_name(token))
        source.entries[token] = entry._replace(
            vectors=[*map(_paired_up, cast(list[Any], entry.vectors))]
        )
    return source


def _paired_up(line: Any) -> Any:
    """MapTracker writes a line flat, as x, y, x, y. Anything odd is left to be refused later."""
    if (
        isinstance(line, list | tuple)
        and line
        and not isinstance(line[0], list | tuple | np.ndarray)
    ):
        return [line[at : at + 2] for at in range(0, len(line), 2)]
    is_flat = getattr(line, "ndim", 0) == 1 and len(line) % 2 == 0
    return line.reshape(-1, 2) if is_flat else line


def _sparsedrive_source(name: str, content: Any) -> Source:
    """SparseDrive writes no truth file. It simplifies the lines of its infos file as it scores."""
    import shapely

    source = Source(name, by_class=True)
    for token, record in infos_records(name, content).items():
        where = source.scene_name(token)
        if "map_annos" not in record:
            raise InputError(f"{where}: no 'map_annos' key, so this infos file holds no truth")
        entry = source.entries[token] = _truth_entry(record["map_annos"], where)
        scenes, widths = read_geometry(source, [token])
        refuse_short_lines(scenes)
        lines = [shapely.LineString(scenes.line(n)[:, :width]) for n, width in enumerate(widths)]
        simplified = shapely.simplify(np.array(lines, object), _SIMPLIFIED, preserve_topology=True)
        source.entries[token] = entry._replace(vectors=[np.array(n.coords) for n in simplified])
    return source


def _refuse_lanes(scene: Any, key: str, where: str) -> None:
    if isinstance(scene, Mapping) and key in scene and "vectors" not in scene:
        raise InputError(
            f"{where}: this is a frame of OpenLane-V2; score it with --protocol {LANES}"
        )


def _converted_truth(name: str, content: Mapping[Any, Any]) -> Mapping[Any, Any]:
    try:
        version = _decoded(content["format_version"], Any, name)
        check_format_version(TRUTH_FORMAT, version, TRUTH_VERSION)
    except FormatError as error:
        raise InputError(f"{name}: {error}") from error
    (scenes,) = fields_of(content, name, "gts")
    return as_mapping(_decoded(scenes, dict[Key, Raw], name), name)


def _truth_entry(scene: Any, where: str) -> Entry:
    vectors: list[Any] = []
    labels: list[Any] = []
    classes = as_mapping(_decoded(scene, dict[Key, list[Raw]], where), where)
    _refuse_lanes(classes, "annotation", where)
    for label, lines in classes.items():
        listed = as_list(lines, f"{where}, class {label}")
        vectors += listed
        labels += [label] * len(listed)
        check_line_count(len(labels), where)
    return Entry(vectors, labels)


def _maptr_source(name: str, scenes: Any, *, scored: bool) -> Source:
    if not isinstance(scenes, list | tuple):
        raise InputError(f"{name}: expected a list of scenes, found {reprlib.repr(scenes)}")
    listed = columns_of(scenes, lambda index: f"{name}: scene {index}", "sample_token", "vectors")
    return _listed_source(name, zip(*listed, strict=True), scored=scored)


def _listed_source(name: str, scenes: Iterable[Any], *, scored: bool) -> Source:
    """From pairs of a token and its lines, each of which is a record in MapTR's manner."""
    source = Source(name)
    keys = ("pts", "type", "confidence_level") if scored else ("pts", "type")
    for token, vectors in by_token(name, scenes):
        lines = as_list(vectors, source.scene_name(token))
        points, labels, *scores = columns_of(lines, partial(source.line_name, token), *keys)
        source.entries[token] = Entry(points, labels, scores[0] if scored else None)
        for line in lines:
            if type(line["type"]) is int and type(line.get("cls_name")) is str:
                source.class_names[line["type"]] = line["cls_name"]
    return source


def _decoded(value: Any, layout: Any, where: str) -> Any:
    return decode_json(value, layout, where) if isinstance(value, Raw) else value
