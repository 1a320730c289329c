"""How well the best, or the mixture, of several predicted futures fits the true one."""

from functools import partial

import numpy as np

from robometrics.schemas.arrays import Data, Floats, non_negative, positive_count
from robometrics.scoring import shapes
from robometrics.scoring.declaration import SHARE, metric
from robometrics.scoring.distances import average_errors, checked_modes, final_errors

__all__ = ["min_ade", "min_fde", "miss_rate", "topk_trajectory_error"]

modes_metric = partial(metric, "prediction", shapes=shapes.MODES_AND_TRUTH, allows_gaps=True)


def _min_ade(predictions: Floats, gt: Floats) -> Floats:
    return np.asarray(average_errors(predictions, gt).min(axis=-1))


@modes_metric("meters", label="average error of the best mode", aliases=("minade",), batch=_min_ade)
def min_ade(predictions: Data, gt: Data) -> float:
    """The lowest ADE of any mode.

    >>> min_ade([[[0, 0], [0, 3]], [[0, 2], [0, 2]]], [[0, 0], [0, 0]])
    1.5
    """
    return float(_min_ade(*checked_modes(predictions, gt)))


def _min_fde(predictions: Floats, gt: Floats) -> Floats:
    return np.asarray(final_errors(predictions, gt).min(axis=-1))


@modes_metric("meters", label="final error of the best mode", aliases=("minfde",), batch=_min_fde)
def min_fde(predictions: Data, gt: Data) -> float:
    """The lowest FDE of any mode.

    >>> min_fde([[[0, 0], [0, 3]], [[0, 2], [0, 2]]], [[0, 0], [0, 0]])
    2.0
    """
    return float(_min_fde(*checked_modes(predictions, gt)))


def endpoint_misses(predictions: Floats, gt: Floats, threshold: float) -> Floats:
    return np.asarray(_min_fde(predictions, gt) > non_negative(threshold, "threshold"), np.float64)


@modes_metric(
    "ratio",
    label="miss rate",
    range=SHARE,
    is_rate=True,
    defaults=["threshold"],
    batch=endpoint_misses,
)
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


@modes_metric(
    "meters",
    label="average error of the best early mode",
    defaults=["k"],
    batch=_topk_trajectory_error,
)
def topk_trajectory_error(predictions: Data, gt: Data, k: int = 1) -> float:
    """The lowest ADE among the first `k` modes; fewer modes are an error.

    >>> topk_trajectory_error([[[0, 3]], [[0, 2]], [[0, 1]]], [[0, 0]], k=2)
    2.0
    """
    return float(_topk_trajectory_error(*checked_modes(predictions, gt), k))
