"""Average precision from the rows of `instance_match`."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sospa_eval.errors import InputError, InputWarning
from sospa_eval.io.values import SceneTables, stack_scenes
from sospa_eval.pooling import precision
from sospa_eval.records.settings import checked_thresholds

__all__ = ["average_precision", "calculate_average_precision"]


def calculate_average_precision(
    tpfp_score_list: SceneTables, thresholds: Sequence[float], num_gts: int
) -> tuple[float, dict[str, float]]:
    """Pool one class over scenes. AP is from 0 to 1; higher is better.

    Args:
        tpfp_score_list: One result of `instance_match` per scene.
        num_gts: The number of true lines in all scenes.

    Returns:
        The mean over thresholds, and a dict of `AP@<threshold>` and `AP`.
    """
    thresholds = checked_thresholds(thresholds)
    values, effects = [], []
    for threshold in thresholds:
        rows = stack_scenes(tpfp_score_list, threshold, columns=3)
        ranking = precision.rank(rows[:, 2], rows[:, :1] > 0, num_gts)
        if ranking.hits.sum() > num_gts:
            raise InputError(f"num_gts is {num_gts}, yet {ranking.hits.sum()} lines were matched")
        values.append(precision.average_precision(ranking.hits[0], num_gts))
        effects.append(precision.tie_effect(ranking))
    if max(effects) > precision.NOTABLE_TIE_EFFECT:
        warnings.warn(precision.tie_warning(max(effects)), InputWarning, stacklevel=2)
    scores = precision.ap_scores(values, thresholds)
    return scores["AP"], scores


def average_precision(recalls: ArrayLike, precisions: ArrayLike, mode: str = "area") -> float:
    """The sum of each rise in recall times the best precision at or after that point.

    >>> average_precision([0.5, 0.5, 1], [1, 0.5, 0.6])
    0.8
    """
    if mode != "area":
        raise InputError(f"the only mode is 'area'; got {mode!r}")
    recall, best = np.asarray(recalls, np.float64), np.asarray(precisions, np.float64)
    if recall.ndim != 1 or recall.shape != best.shape:
        raise InputError("recalls and precisions must be two lists of the same length")
    return float(np.diff(recall, prepend=0) @ np.maximum.accumulate(best[::-1])[::-1])
