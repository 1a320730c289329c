"""How well the best, or the mixture, of several predicted futures fits the true one."""

from functools import partial

import numpy as np

from robometrics.arrays import Data, Floats, as_floats, non_negative, positive_count
from robometrics.scoring import shapes
from robometrics.scoring.declare import metric
from robometrics.scoring.distances import (
    average_errors,
    check_one_per_mode,
    checked_modes,
    final_errors,
    squared_distances,
)

modes_metric = partial(metric, "prediction", shapes=shapes.MODES_AND_TRUTH, allows_gaps=True)


def _min_ade(predictions: Floats, gt: Floats) -> Floats:
    return np.asarray(average_errors(predictions, gt).min(axis=-1))


@modes_metric("meters", aliases=("minade",), batch=_min_ade)
def min_ade(predictions: Data, gt: Data) -> float:
    """The lowest ADE of any mode.

    >>> min_ade([[[0, 0], [0, 3]], [[0, 2], [0, 2]]], [[0, 0], [0, 0]])
    1.5
    """
    return float(_min_ade(*checked_modes(predictions, gt)))


def _min_fde(predictions: Floats, gt: Floats) -> Floats:
    return np.asarray(final_errors(predictions, gt).min(axis=-1))


@modes_metric("meters", aliases=("minfde",), batch=_min_fde)
def min_fde(predictions: Data, gt: Data) -> float:
    """The lowest FDE of any mode.

    >>> min_fde([[[0, 0], [0, 3]], [[0, 2], [0, 2]]], [[0, 0], [0, 0]])
    2.0
    """
    return float(_min_fde(*checked_modes(predictions, gt)))


def endpoint_misses(predictions: Floats, gt: Floats, threshold: float) -> Floats:
    return np.asarray(_min_fde(predictions, gt) > non_negative(threshold, "threshold"), np.float64)


@modes_metric("ratio", defaults=["threshold"], batch=endpoint_misses)
def miss_rate(predictions: Data, gt: Data, threshold: float = 2.0) -> float:
    """1 if every mode ends further than `threshold` from the true end, else 0.

    >>> miss_rate([[[0, 3]], [[0, 2]]], [[0, 0]], threshold=1.5)
    1.0
    """
    return float(endpoint_misses(*checked_modes(predictions, gt), threshold))


def best_of_first(predictions: Floats, gt: Floats, k: int) -> Floats:
    return _min_ade(predictions[..., : positive_count(k, "k"), :, :], gt)


def _topk_trajectory_error(predictions: Floats, gt: Floats, k: int) -> Floats:
    if positive_count(k, "k") > predictions.shape[-3]:
        raise ValueError(f"k is {k}, but there are only {predictions.shape[-3]} modes")
    return best_of_first(predictions, gt, k)


@modes_metric("meters", defaults=["k"], batch=_topk_trajectory_error)
def topk_trajectory_error(predictions: Data, gt: Data, k: int = 1) -> float:
    """The lowest ADE among the first `k` modes; fewer modes are an error.

    >>> topk_trajectory_error([[[0, 3]], [[0, 2]], [[0, 1]]], [[0, 0]], k=2)
    2.0
    """
    return float(_topk_trajectory_error(*checked_modes(predictions, gt), k))


def _log_sum_exp(terms: Floats, axis: int) -> Floats:
    peak = terms.max(axis=axis, keepdims=True)
    return np.asarray(peak + np.log(np.exp(terms - peak).sum(axis=axis, keepdims=True)))


def _prediction_nll(predictions: Floats, gt: Floats, log_weights: Floats) -> Floats:
    check_one_per_mode(log_weights, predictions, "log_weights")
    normalised = log_weights - _log_sum_exp(log_weights, axis=-1)
    terms = normalised[..., None] - squared_distances(predictions, gt[..., None, :, :]) / 2
    return np.asarray(0.0 - _log_sum_exp(terms, axis=-2).mean(axis=(-2, -1)))


def _either_truth(gt: Data, ground_truth: Data) -> Data:
    if (gt is None) == (ground_truth is None):
        raise ValueError("give exactly one of gt and ground_truth")
    return ground_truth if gt is None else gt


@modes_metric(
    "nats", inputs=["predictions", "log_weights", "gt"], batch=_prediction_nll, module="driving"
)
def prediction_nll(
    predictions: Data, log_weights: Data, gt: Data = None, *, ground_truth: Data = None
) -> float:
    """The mean over steps of −ln Σ wₖ exp(−eₖ²/2), with w the softmax of `log_weights`.

    This is a mixture of unit Gaussians without their normalising constant.

    >>> prediction_nll([[[0, 2]]], [0], [[0, 0]])
    2.0
    """
    modes, truth = checked_modes(predictions, _either_truth(gt, ground_truth))
    return float(_prediction_nll(modes, truth, as_floats(log_weights, "log_weights")))


@modes_metric(
    "meters", inputs=["predictions", "gt"], defaults=["k"], batch=best_of_first, module="driving"
)
def displacement_at_k(
    predictions: Data, ground_truth: Data = None, k: int = 6, *, gt: Data = None
) -> float:
    """The lowest ADE among the first `k` modes, or among all if there are fewer.

    >>> displacement_at_k([[[0, 3]], [[0, 2]]], [[0, 0]], k=6)
    2.0
    """
    return float(best_of_first(*checked_modes(predictions, _either_truth(gt, ground_truth)), k))
