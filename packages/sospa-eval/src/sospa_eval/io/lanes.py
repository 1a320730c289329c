"""The files of OpenLane-V2's devkit. A scene's lanes come first, and then its boxes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval.errors import InputError
from sospa_eval.io.sources import Data, Entry, Source, content_of
from sospa_eval.io.tokens import by_token
from sospa_eval.io.values import (
    as_list,
    as_mapping,
    as_numbers,
    check_line_count,
    columns_of,
    fields_of,
    whole_number,
)
from sospa_eval.records.protocols import ATTRIBUTES
from sospa_eval.records.scenes import Scenes

_LISTS = ("lane_centerline", "traffic_element")
_MATRICES = ("topology_lclc", "topology_lcte")


def open_frames(gts: Data, preds: Data) -> tuple[Source, Source]:
    """Index the truth and a submission. In memory, the submission's `results` alone will do."""
    name, content = content_of(gts, "truth", dict[str, Any])
    if "results" in as_mapping(content, name):
        raise InputError(f'{name}: has a "results" key, so it is not truth; are the files swapped?')
    truth = _source(name, content, "annotation")
    name, content = content_of(preds, "predictions", dict[str, Any])
    if "results" in as_mapping(content, name) or content is not preds:
        (content,) = fields_of(content, name, "results")
    submission = _source(name, as_mapping(content, name), "predictions")
    if lacking := [token for token in truth.entries if token not in submission.entries]:
        raise InputError(
            f"{name}: no predictions for {len(lacking)} of {len(truth.entries)} frames, such as "
            f"{lacking[0]!r}; OpenLane-V2 needs every frame"
        )
    return truth, submission


def segment_of(token: str) -> str:
    return token.split("/")[1]


def with_links(scenes: Scenes, widths: Ints, source: Source, tokens: Sequence[str]) -> Scenes:
    """Check the lanes and boxes of labelled scenes, and add the scenes' matrices."""
    is_box = scenes.label > 0
    scenes.refuse(~is_box & (widths != 3), lambda _: "a lane must be a list of [x, y, z] points")
    is_misshapen = is_box & ((widths != 2) | (scenes.ends - scenes.starts != 2))
    scenes.refuse(is_misshapen, lambda _: "a box must be two [x, y] corners")
    boxes = scenes.take(is_box)
    boxes.refuse(
        np.asarray((boxes.points[boxes.starts] > boxes.points[boxes.starts + 1]).any(axis=1)),
        lambda _: "a box must be its low corner and then its high corner",
    )
    return replace(scenes, links=[_links(source, token) for token in tokens])


def _source(name: str, frames: Mapping[Any, Any], key: str) -> Source:
    source = Source(name, has_lanes=True)
    for token, wrapped in by_token(name, frames.items()):
        where = source.scene_name(token)
        (frame,) = fields_of(wrapped, where, key)
        if token.count("/") != 2:
            raise InputError(f"{where}: a key must be (split, segment, timestamp)")
        source.entries[token] = _entry(frame, where, scored=key == "predictions")
    return source


def _entry(frame: Any, where: str, *, scored: bool) -> Entry:
    fields_of(frame, where, *_LISTS, *_MATRICES)
    lanes, boxes = (as_list(frame[key], f"{where}, {key}") for key in _LISTS)
    check_line_count(len(lanes) + len(boxes), where)
    keys = ("points", "confidence") if scored else ("points",)
    of_lanes = columns_of(lanes, lambda n: f"{where}, lane_centerline {n}", *keys)
    *of_boxes, attributes = columns_of(
        boxes, lambda n: f"{where}, traffic_element {n}", *keys, "attribute"
    )
    labels = [0] * len(lanes)
    for index, attribute in enumerate(attributes):
        if type(attribute) is not int or not 0 <= attribute < ATTRIBUTES:
            place = f"{where}, traffic_element {index}, attribute"
            if not 0 <= (attribute := whole_number(attribute, place)) < ATTRIBUTES:
                raise InputError(
                    f"{place}: it is {attribute}, and must be from 0 to {ATTRIBUTES - 1}"
                )
        labels.append(1 + attribute)
    scores = of_lanes[1] + of_boxes[1] if scored else None
    return Entry(of_lanes[0] + of_boxes[0], labels, scores, frame)


def _links(source: Source, token: str) -> tuple[Floats, Floats]:
    entry = source.entries[token]
    lanes = entry.labels.count(0)
    matrices = []
    for key, columns in zip(_MATRICES, (lanes, len(entry.labels) - lanes), strict=True):
        where = f"{source.scene_name(token)}, {key}"
        matrix = as_numbers(entry.record[key], where)
        if matrix.shape != (lanes, columns) and (matrix.size or lanes * columns):
            raise InputError(
                f"{where}: its shape is {matrix.shape}, and must be {(lanes, columns)}"
            )
        if entry.scores is None and ((matrix != 0) & (matrix != 1)).any():
            raise InputError(f"{where}: a true matrix must hold only 0 and 1")
        matrices.append(matrix.reshape(lanes, columns))
    return matrices[0], matrices[1]
