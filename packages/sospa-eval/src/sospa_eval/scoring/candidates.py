"""Which true lines a prediction may match, and who gets a contested one."""

from typing import NamedTuple

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval.limits import MAX_CLASSES
from sospa_eval.records.scenes import Scenes


class Candidates(NamedTuple):
    """Prediction `pred[i]` may match the true lines from `first[i]` up to `stop[i]`.

    Predictions with the same candidates are adjacent.
    """

    pred: Ints
    first: Ints
    stop: Ints


def same_scene_and_class(preds: Scenes, truth: Scenes) -> Candidates:
    """The truth must be sorted by scene, then class."""
    truth_keys = truth.scene * MAX_CLASSES + truth.label
    keys = preds.scene * MAX_CLASSES + preds.label
    order = np.argsort(keys, kind="stable")
    return Candidates(
        order,
        np.searchsorted(truth_keys, keys[order], side="left"),
        np.searchsorted(truth_keys, keys[order], side="right"),
    )


def first_claims(wanted: Ints, scores: Floats) -> Ints:
    """Give each true line to the highest-scored prediction that wants it, the first on a tie.

    `wanted` and the result are `(predictions, thresholds)`, with −1 for no line.

    >>> first_claims(np.array([[0], [0], [-1]]), np.array([0.2, 0.9, 1.0])).ravel().tolist()
    [-1, 0, -1]
    """
    granted = np.full_like(wanted, -1)
    claimants = np.flatnonzero((wanted >= 0).any(axis=1))
    claimants = claimants[np.argsort(-scores[claimants], kind="stable")]
    for column in range(wanted.shape[1]):
        lines, first = np.unique(wanted[claimants, column], return_index=True)
        granted[claimants[first], column] = lines
    return granted
