"""Scenes ready to score: labelled, checked and in the vehicle's frame."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

import numpy as np

from sospa_eval._arrays import Flags, Floats, Ints
from sospa_eval.io.geometry import NO_LINES, read_geometry, refuse_short_lines
from sospa_eval.io.lanes import open_frames, with_links
from sospa_eval.io.layouts import open_predictions, open_truth
from sospa_eval.io.sources import Data, Source
from sospa_eval.io.tokens import respelt
from sospa_eval.io.tracks import predicted_ids
from sospa_eval.io.values import as_scores, plain
from sospa_eval.records.protocols import LANES, TRACKED_SCORE
from sospa_eval.records.scenes import Scenes
from sospa_eval.records.settings import Settings, metric_of, parse_axes, rules_of


@dataclass(frozen=True, kw_only=True)
class Loaded:
    """One side of a batch, with what reading it revealed.

    Attributes:
        widths: For 2-D and for 3-D points, the name of a line that has them.
        dropped: Per scene, the lines that were dropped, under the names of the fields of `Counts`.
    """

    scenes: Scenes
    widths: dict[int, str]
    dropped: dict[str, Ints]

    def without(self, lines: Flags, count_name: str) -> "Loaded":
        dropped = self.dropped | {count_name: self.scenes.per_scene(lines)}
        return replace(self, scenes=self.scenes.take(~lines), dropped=dropped)


def open_pair(gts: Data, preds: Data, settings: Settings) -> tuple[Source, Source]:
    """Index the truth and a submission, whose tokens are spelt as the truth's."""
    if settings.protocol == LANES:
        return open_frames(gts, preds)
    truth, submission = open_truth(gts), open_predictions(preds)
    if settings.ignore_token_prefix:
        entries = respelt(submission.name, submission.entries, truth.entries)
        submission = replace(submission, entries=entries)
    if settings.consistency:
        ids = predicted_ids(submission, [*truth.entries])
        submission = replace(submission, ids=ids, needs_tracking=ids is None)
    return truth, submission


def load_pair(
    gts: Source, submission: Source, tokens: Sequence[str], settings: Settings
) -> tuple[Loaded, Loaded]:
    """The true and the predicted lines that are scored."""
    truth, preds = load_truth(gts, tokens, settings), load_predictions(submission, tokens, settings)
    if settings.consistency:
        present = np.zeros((len(tokens), len(settings.class_ids)), bool)
        present[truth.scenes.scene, truth.scenes.label] = True
        lacks_truth = ~present[preds.scenes.scene, preds.scenes.label]
        preds = preds.without(lacks_truth, "predictions_without_truth")
    return truth, preds


def load_truth(source: Source, tokens: Sequence[str], settings: Settings) -> Loaded:
    """True lines, sorted by class within each scene."""
    scenes, widths = _read(source, tokens, settings.class_ids, settings)
    refuse_short_lines(scenes.take(scenes.label >= 0))
    _to_vehicle_frame(scenes.points, settings.gt_axes, settings.gt_normalized, settings.roi_size)
    order = np.lexsort((scenes.label, scenes.scene))
    return _usable(scenes.take(order), widths[order], settings, "ignored_truth")


def load_predictions(source: Source, tokens: Sequence[str], settings: Settings) -> Loaded:
    """Predicted lines in input order. A token that the source lacks has none."""
    scenes, widths = _read(source, tokens, prediction_ids(settings), settings)
    listed = chain.from_iterable(source.entries.get(each, NO_LINES).scores or () for each in tokens)
    scenes = with_scores(scenes, list(listed), probabilities=metric_of(settings).pooling == "PLD")
    if not rules_of(settings).lenient:
        refuse_short_lines(scenes.take(scenes.label >= 0))
    _to_vehicle_frame(
        scenes.points, settings.pred_axes, settings.pred_normalized, settings.roi_size
    )
    if settings.pred_offset:
        scenes.points[:, :2] += settings.pred_offset
    loaded = _usable(scenes, widths, settings, "ignored_predictions")
    loaded = loaded.without(loaded.scenes.ends - loaded.scenes.starts < 2, "short_predictions")
    if source.needs_tracking:
        return loaded.without(loaded.scenes.score <= TRACKED_SCORE, "untracked_predictions")
    _refuse_repeated_ids(loaded.scenes)
    return loaded


def _read(
    source: Source, tokens: Sequence[str], ids: Mapping[str, int], settings: Settings
) -> tuple[Scenes, Ints]:
    scenes, widths = read_geometry(source, tokens)
    scenes = _labelled(scenes, source, tokens, ids, settings)
    if source.has_lanes:
        return with_links(scenes, widths, source, tokens), np.full_like(widths, 3)
    if source.ids is not None:
        tracks = chain.from_iterable(source.ids.get(token, ()) for token in tokens)
        scenes = replace(scenes, track=np.fromiter(tracks, np.int64))
    return scenes, widths


def _refuse_repeated_ids(scenes: Scenes) -> None:
    if (track := scenes.track) is not None:
        keys = np.column_stack([scenes.scene, scenes.label, track])
        is_repeat = np.ones(len(keys), bool)
        is_repeat[np.unique(keys, axis=0, return_index=True)[1]] = False
        scenes.refuse(
            is_repeat,
            lambda line: f"an earlier line of this frame and class has the id {track[line]} too",
        )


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
    if not (settings.ignore_other_labels or rules_of(settings).lenient):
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


def _usable(scenes: Scenes, widths: Ints, settings: Settings, count_name: str) -> Loaded:
    """Without the lines of other classes, which are counted under `count_name`."""
    kept = (scenes.label >= 0) & (scenes.ends - scenes.starts >= 2)
    if settings.dimensions == 3:
        scenes.refuse(kept & (widths == 2), lambda _: "the points have no z, but 3-D was asked for")
    examples = {}
    for width in (2, 3):
        for line in np.flatnonzero(kept & (widths == width))[:1]:
            examples[width] = scenes.locate(scenes.scene[line], scenes.position[line])
    return Loaded(scenes=scenes, widths=examples, dropped={}).without(scenes.label < 0, count_name)
