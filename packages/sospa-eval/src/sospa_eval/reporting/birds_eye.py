"""A scene's lines, sorted by what became of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sospa_eval._arrays import Floats, offsets_of
from sospa_eval.errors import InputError
from sospa_eval.evaluation.accumulation import fingerprint
from sospa_eval.evaluation.batches import batched_tokens, truth_digests
from sospa_eval.io.layouts import Data, Source, open_predictions, open_truth
from sospa_eval.io.loading import load_predictions, load_truth
from sospa_eval.pooling.analysis import confident, middle_threshold
from sospa_eval.records.results import Evaluation
from sospa_eval.records.scenes import Scenes


class SceneLines(NamedTuple):
    found_truth: list[Floats]
    missed: list[Floats]
    matched: list[Floats]
    false: list[Floats]
    below_cutoff: list[Floats]


def scene_lines(
    evaluation: Evaluation, tokens: Sequence[str], gts: Data, preds: Data
) -> list[SceneLines]:
    """Read some scenes again, and sort their lines by the stored matches."""
    settings, rows = evaluation.settings, evaluation.rows[0]
    truth_source, submission = open_truth(gts), open_predictions(preds)
    _require_same_truth(truth_source, evaluation)
    column = middle_threshold(settings)
    kept_rows = confident(evaluation)[:, column]
    offsets = offsets_of(rows.pred_counts)
    scenes = []
    for token in tokens:
        index = evaluation.tokens.index(token)
        span = slice(offsets[index], offsets[index + 1])
        truth = load_truth(truth_source, [token], settings).scenes
        predicted = load_predictions(submission, [token], settings).scenes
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
                false=_lines(predicted.take(kept & (match < 0))),
                below_cutoff=_lines(predicted.take(~kept)),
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
    return [scenes.line(index)[:, :2] for index in range(len(scenes.label))]
