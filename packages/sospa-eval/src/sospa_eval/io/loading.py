"""Scenes ready to score: labelled, checked and in the vehicle's frame."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval.io.geometry import NO_LINES, read_geometry, refuse_short_lines
from sospa_eval.io.layouts import Source
from sospa_eval.io.values import as_scores, plain
from sospa_eval.records.protocols import PROTOCOLS
from sospa_eval.records.scenes import Scenes
from sospa_eval.records.settings import Settings, metric_of, parse_axes


@dataclass(frozen=True, kw_only=True)
class Loaded:
    """One side of a batch, with what reading it revealed.

    Attributes:
        widths: For 2-D and for 3-D points, the name of a line that has them.
        too_short: Per scene, lines dropped for having under two points.
        other_labels: Per scene, lines dropped for their class.
    """

    scenes: Scenes
    widths: dict[int, str]
    too_short: Ints
    other_labels: Ints


def load_truth(source: Source, tokens: Sequence[str], settings: Settings) -> Loaded:
    """True lines, sorted by class within each scene."""
    scenes, widths = read_geometry(source, tokens)
    scenes = _labelled(scenes, source, tokens, settings.class_ids, settings)
    refuse_short_lines(scenes.take(scenes.label >= 0))
    _to_vehicle_frame(scenes.points, settings.gt_axes, settings.gt_normalized, settings.roi_size)
    order = np.lexsort((scenes.label, scenes.scene))
    return _usable(scenes.take(order), widths[order], settings)


def load_predictions(source: Source, tokens: Sequence[str], settings: Settings) -> Loaded:
    """Predicted lines in input order. A token that the source lacks has none."""
    scenes, widths = read_geometry(source, tokens)
    scenes = _labelled(scenes, source, tokens, prediction_ids(settings), settings)
    listed = chain.from_iterable(source.entries.get(each, NO_LINES).scores or () for each in tokens)
    scenes = with_scores(scenes, list(listed), probabilities=metric_of(settings).pooling == "PLD")
    if not PROTOCOLS[settings.protocol].lenient:
        refuse_short_lines(scenes.take(scenes.label >= 0))
    _to_vehicle_frame(
        scenes.points, settings.pred_axes, settings.pred_normalized, settings.roi_size
    )
    return _usable(scenes, widths, settings)


def prediction_ids(settings: Settings) -> dict[str, int]:
    ids = settings.pred_categories or settings.class_ids
    return {name: ids[name] for name in settings.class_ids}


def with_scores(scenes: Scenes, values: Sequence[Any], *, probabilities: bool) -> Scenes:
    score = as_scores(values, lambda line: scenes.locate(scenes.scene[line], scenes.position[line]))
    scenes.refuse(~np.isfinite(score), lambda line: f"the score is {score[line]}")
    if probabilities:
        scenes.refuse(
            (score < 0) | (score > 1),
            lambda line: f"the score is {score[line]}, and PLD needs probabilities from 0 to 1",
        )
    return replace(scenes, score=score)


def _labelled(
    scenes: Scenes,
    source: Source,
    tokens: Sequence[str],
    ids: Mapping[str, int],
    settings: Settings,
) -> Scenes:
    """Give each line its class's position, or −1 if the class is to be ignored."""
    labels = list(chain.from_iterable(source.entries.get(each, NO_LINES).labels for each in tokens))
    if not set(map(type, labels)) <= {int}:
        labels = [plain(label) for label in labels]
        scenes.refuse(
            np.array([not _is_label(label) for label in labels]),
            lambda line: f"the label {reprlib.repr(labels[line])} is not a class id",
        )
    positions: dict[Any, int] = {name: position for position, name in enumerate(ids)}
    for position, label in enumerate(ids.values()):
        positions[label] = positions[str(label)] = position
    label_of = np.fromiter(map(positions.get, labels, repeat(-1)), np.int64, len(labels))
    if not (settings.ignore_other_labels or PROTOCOLS[settings.protocol].lenient):
        scenes.refuse(
            label_of < 0,
            lambda line: (
                f"the label {reprlib.repr(labels[line])} is not in the categories {dict(ids)}; "
                "list it in --categories, or pass --ignore-other-labels"
            ),
        )
    return replace(scenes, label=label_of)


def _is_label(label: object) -> bool:
    if isinstance(label, float):
        return label.is_integer()
    return isinstance(label, int | str) and not isinstance(label, bool)


def _to_vehicle_frame(points: Floats, axes: str, normalized: bool, roi: Sequence[float]) -> None:
    """Rewrite the points as metres forward and left."""
    swapped, forward, left = parse_axes(axes)
    if normalized or (swapped, forward, left) != (False, 1, 1):
        plane = points[:, [1, 0] if swapped else [0, 1]]
        points[:, :2] = ((plane - 0.5) * roi if normalized else plane) * (forward, left)


def _usable(scenes: Scenes, widths: Ints, settings: Settings) -> Loaded:
    other_label = scenes.label < 0
    too_short = ~other_label & (scenes.ends - scenes.starts < 2)
    kept = ~(other_label | too_short)
    if settings.dimensions == 3:
        scenes.refuse(kept & (widths == 2), lambda _: "the points have no z, but 3-D was asked for")
    examples = {}
    for width in (2, 3):
        for line in np.flatnonzero(kept & (widths == width))[:1]:
            examples[width] = scenes.locate(scenes.scene[line], scenes.position[line])
    return Loaded(
        scenes=scenes.take(kept),
        widths=examples,
        too_short=scenes.per_scene(too_short),
        other_labels=scenes.per_scene(other_label),
    )
