"""A scene's lines, sorted by what became of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sospa_eval._arrays import Floats, offsets_of
from sospa_eval.errors import InputError
from sospa_eval.evaluation.accumulation import fingerprint
from sospa_eval.evaluation.batches import batched_tokens, truth_digests
from sospa_eval.io.loading import load_pair, load_truth, open_pair
from sospa_eval.io.sources import Data, Source
from sospa_eval.pooling.analysis import confident, middle_threshold
from sospa_eval.records.protocols import LANES_ROI
from sospa_eval.records.results import Evaluation
from sospa_eval.records.scenes import Scenes
from sospa_eval.scoring.lanes import EDGE, match_items, partners


class Links(NamedTuple):
    """The wrong links of an OpenLane-V2 frame, as pairs of points: to lanes, then boxes."""

    elements: Floats
    missed: list[list[Floats]]
    false: list[list[Floats]]


class SceneLines(NamedTuple):
    found_truth: list[Floats]
    missed: list[Floats]
    matched: list[Floats]
    false: list[Floats]
    below_cutoff: list[Floats]
    switched: list[Floats]
    links: Links | None


def scene_lines(
    evaluation: Evaluation, tokens: Sequence[str], gts: Data, preds: Data
) -> list[SceneLines]:
    """Read some scenes again, and sort their lines by the stored matches."""
    settings, rows = evaluation.settings, evaluation.rows[0]
    truth_source, submission = open_pair(gts, preds, settings)
    _require_same_truth(truth_source, evaluation)
    column = middle_threshold(settings)
    kept_rows = confident(evaluation)[:, column]
    offsets = offsets_of(rows.pred_counts)
    scenes = []
    for token in tokens:
        index = evaluation.tokens.index(token)
        span = slice(offsets[index], offsets[index + 1])
        truth, predicted = (
            n.scenes for n in load_pair(truth_source, submission, [token], settings)
        )
        if not np.array_equal(
            [predicted.score, predicted.label], [rows.score[span], rows.label[span]]
        ):
            raise InputError(
                f"{submission.scene_name(token)}: these are not the predictions that were "
                f"scored, which came from {evaluation.preds_name}"
            )
        kept, match = kept_rows[span], rows.match[span, column]
        found = np.isin(np.arange(len(truth.label)), match[kept])
        scenes.append(
            SceneLines(
                found_truth=_lines(truth.take(found)),
                missed=_lines(truth.take(~found)),
                matched=_lines(predicted.take(kept & (match >= 0))),
                false=_lines(predicted.take(kept & (match == -1))),
                below_cutoff=_lines(predicted.take(~kept)),
                switched=_lines(predicted.take(kept & (match < -1))),
                links=_links(predicted, truth, column) if truth.links else None,
            )
        )
    return scenes


def _require_same_truth(source: Source, evaluation: Evaluation) -> None:
    digests: dict[str, bytes] = {}
    for tokens in batched_tokens(source):
        truth = load_truth(source, tokens, evaluation.settings).scenes
        digests.update(zip(tokens, truth_digests(truth), strict=True))
    if fingerprint(digests) != evaluation.truth_fingerprint:
        raise InputError(
            f"{source.name}: its fingerprint is not that of the truth that was scored, "
            f"which came from {evaluation.gts_name}"
        )


def _lines(scenes: Scenes) -> list[Floats]:
    """Boxes are left out: they lie in a camera's image."""
    drawn = scenes.label == 0 if scenes.links else np.ones(len(scenes.label), bool)
    return [scenes.line(index)[:, :2] for index in np.flatnonzero(drawn).tolist()]


def _links(preds: Scenes, truth: Scenes, column: int) -> Links:
    (both,) = partners(preds, truth, match_items(preds, truth)[1])
    lanes, boxes = (each[:, column] for each in both)
    middles = np.reshape([(n[len(n) // 2] + n[~(len(n) // 2)]) / 2 for n in _lines(truth)], (-1, 2))
    # Traffic elements have no place on the ground, so they stand in a row beyond the scene.
    length, width = LANES_ROI
    across = (np.arange(len(boxes)) + 0.5) / max(len(boxes), 1) - 0.5
    elements = np.column_stack([across * length, np.full(len(boxes), 0.58 * width)])
    missed, false = [], []
    for true, predicted, columns, ends in zip(
        truth.links[0], preds.links[0], (lanes, boxes), (middles, elements), strict=True
    ):
        # The added last row and column serve the items without a match.
        is_edge = np.pad(predicted > EDGE, (0, 1))[np.ix_(lanes, columns)]
        missed.append(
            [np.array([middles[i], ends[j]]) for i, j in np.argwhere((true > 0) & ~is_edge)]
        )
        false.append(
            [np.array([middles[i], ends[j]]) for i, j in np.argwhere((true == 0) & is_edge)]
        )
    return Links(elements, missed, false)
