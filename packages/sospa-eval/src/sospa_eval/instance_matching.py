"""Matching the lines of one scene and one class, as given: nothing here resamples."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sospa_eval import constants
from sospa_eval._arrays import Floats
from sospa_eval.errors import InputError, InputWarning
from sospa_eval.io.geometry import read_lines
from sospa_eval.io.loading import with_scores
from sospa_eval.io.values import as_list
from sospa_eval.records.protocols import PROTOCOLS
from sospa_eval.records.settings import checked_thresholds
from sospa_eval.scoring.candidates import Candidates, same_scene_and_class
from sospa_eval.scoring.chamfer import nearest_by_chamfer
from sospa_eval.scoring.frechet import nearest_by_frechet
from sospa_eval.scoring.nearest import match_nearest
from sospa_eval.scoring.resampling import Polylines, as_given
from sospa_eval.scoring.sospa import match_by_sospa
from sospa_eval.types import MatchingMetric, MetricsConfig

__all__ = ["instance_match", "instance_match_pld"]

_NEAREST = {MatchingMetric.Chamfer: nearest_by_chamfer, MatchingMetric.FRECHET: nearest_by_frechet}


def instance_match(
    pred_lines: Any,
    scores: Any,
    gt_lines: Any,
    thresholds: Sequence[float],
    metric_type: MatchingMetric = MatchingMetric.Chamfer,
) -> dict[float, NDArray[Any]]:
    """Mark each prediction a true or false positive, by Chamfer or Fréchet distance.

    Returns:
        For each threshold, one row per prediction: `tp, fp, score`.

    >>> instance_match([[[0, 1], [5, 1]]], [0.9], [[[0, 0], [5, 0]]], [0.5, 1.0])[1.0].tolist()
    [[1.0, 0.0, 0.9]]
    """
    metric = MatchingMetric(metric_type)
    if metric is MatchingMetric.SOSPA:
        raise AssertionError("SOSPA has no average precision; use instance_match_pld")
    task = _task(pred_lines, scores, gt_lines, thresholds, probabilities=False)
    hits = match_nearest(*task, _NEAREST[metric], PROTOCOLS["sospa"]) >= 0
    return _by_threshold(thresholds, scores, hits, ~hits, task[1][:, None])


def instance_match_pld(
    pred_lines: Any,
    scores: Any,
    gt_lines: Any,
    thresholds: Sequence[float],
    metric_type: MatchingMetric = MatchingMetric.SOSPA,
    config: MetricsConfig | None = None,
) -> dict[float, NDArray[Any]]:
    """Assign predictions to true lines by SOSPA cost, with each threshold as the cut-off.

    Returns:
        For each threshold, one row per prediction: its paired points (0 if it is unmatched), its
            unpaired points, the normalised cost, the paired points' summed distance, what that
            sum is divided by for `PLD_loc`, and the score.
    """
    if metric_type != MatchingMetric.SOSPA:
        raise InputError("PLD is defined for SOSPA alone; use instance_match for other metrics")
    config = config or constants.METRICS_CONFIG
    task = _task(pred_lines, scores, gt_lines, thresholds, probabilities=True)
    preds, score, truth, _, cutoffs = task
    found = match_by_sospa(*task, config)
    # With no truth at all, the original evaluator leaves a ring its closing point.
    points = (preds.sizes() - (preds.closed if len(truth.closed) else 0))[:, None]
    unpaired = points * cutoffs / 2
    lone_cost, lone_scaling = (1, unpaired) if config.norm.is_unit_bounded() else (unpaired, 1)
    return _by_threshold(
        thresholds,
        scores,
        found.paired,
        points - found.paired,
        np.where(found.truth >= 0, found.cost, lone_cost),
        found.distance,
        np.where(found.truth >= 0, found.scaling, lone_scaling),
        score[:, None],
    )


def _task(
    pred_lines: Any, scores: Any, gt_lines: Any, thresholds: Sequence[float], *, probabilities: bool
) -> tuple[Polylines, Floats, Polylines, Candidates, Floats]:
    preds, pred_widths = read_lines(pred_lines, "pred_lines")
    truth, truth_widths = read_lines(gt_lines, "gt_lines")
    listed = as_list(scores, "scores")
    if len(listed) != len(pred_widths):
        raise InputError(f"scores: {len(listed)} scores for {len(pred_widths)} lines")
    preds = with_scores(preds, listed, probabilities=probabilities)
    if len({*pred_widths, *truth_widths}) > 1:
        warnings.warn("only some lines have z, so all were scored in 2-D", InputWarning, 3)
        preds.points[:, 2] = truth.points[:, 2] = 0
    cutoffs = np.array(checked_thresholds(thresholds), dtype=np.float64)
    candidates = same_scene_and_class(preds, truth)
    return as_given(preds), preds.score, as_given(truth), candidates, cutoffs


def _by_threshold(
    thresholds: Sequence[float], scores: Any, *columns: NDArray[Any]
) -> dict[float, NDArray[Any]]:
    single = str(getattr(scores, "dtype", "")).endswith("float32")
    table = np.stack(np.broadcast_arrays(*columns), axis=-1).astype("f4" if single else "f8")
    return {threshold: table[:, index].copy() for index, threshold in enumerate(thresholds)}
