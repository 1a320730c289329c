"""Excess cost over the reference, with failures kept in the statistics."""

import numpy as np
from numpy.typing import ArrayLike

from passage_eval.records import Floats, GraphSpec, Mask

CENSOR_FACTOR = 1e6
"""A failed task costs this many times its reference, which is a regret of 999999."""

FAILURES_FROM = CENSOR_FACTOR / 100
"""A pooled regret this large has a failure blended into it."""


def apply_censored_penalty(
    predicted_costs: ArrayLike,
    oracle_costs: ArrayLike,
    *,
    decoder_succeeded: ArrayLike | None = None,
    obstacle_violated: ArrayLike | None = None,
    k_factor: float = CENSOR_FACTOR,
) -> Floats:
    """The costs, with each failure replaced by `k_factor` times its reference.

    A task has failed if its cost is not finite, its decoder failed or it crossed an obstacle.

    >>> apply_censored_penalty([3, 3, np.inf], [2, 2, 2], obstacle_violated=[0, 1, 0]).tolist()
    [3.0, 2000000.0, 2000000.0]
    """
    predicted, oracle = _paired_costs(predicted_costs, oracle_costs)
    if not 1 < k_factor < np.inf:
        raise ValueError(f"k_factor must be finite and above 1; got {k_factor}")
    failed = ~np.isfinite(predicted)
    if decoder_succeeded is not None:
        failed |= ~as_flags(decoder_succeeded, "decoder_succeeded", oracle.shape)
    if obstacle_violated is not None:
        failed |= as_flags(obstacle_violated, "obstacle_violated", oracle.shape)
    return np.where(failed, k_factor * oracle, predicted)


def cost_regret(predicted_costs: ArrayLike, oracle_costs: ArrayLike) -> Floats:
    """Each task's `(cost − reference) / reference`. Unitless; lower is better; 0 is optimal.

    A cost that is not finite is a failure, and scores 999999. One within the graph's default
    tolerance of its reference scores exactly 0. One below that raises `ValueError`, as it shows
    that the reference is not optimal.

    >>> cost_regret([150, 120, float("inf")], [120, 120, 120]).tolist()
    [0.25, 0.0, 999999.0]
    """
    predicted, oracle = _paired_costs(predicted_costs, oracle_costs)
    found = regrets(predicted, oracle)
    if len(cheaper := np.flatnonzero(found < 0)):
        task = cheaper[0]
        raise ValueError(
            f"task {task} costs {predicted.flat[task]}, less than its reference "
            f"{oracle.flat[task]}; the reference is not optimal, or the cost is of another graph"
        )
    return found


def regrets(costs: Floats | float, references: Floats | float) -> Floats:
    """`cost_regret` of checked values. It is negative where a reference is not optimal."""
    excess = np.subtract(costs, references)
    tied = np.abs(excess) <= np.maximum(GraphSpec.rtol * references, GraphSpec.atol)
    failed = ~np.isfinite(costs) | (costs == CENSOR_FACTOR * references)
    return np.where(failed, CENSOR_FACTOR - 1, np.where(tied, 0.0, excess / references))


def as_flags(values: ArrayLike, name: str, shape: tuple[int, ...]) -> Mask:
    """One boolean per task, from booleans or 0/1."""
    flags = np.asarray(values)
    if flags.shape != shape:
        raise ValueError(f"{name} has shape {flags.shape}, but the tasks have {shape}")
    if flags.dtype != np.bool_ and not ((flags == 0) | (flags == 1)).all():
        raise ValueError(f"{name} must hold booleans or 0/1")
    return flags.astype(np.bool_)


def _paired_costs(predicted_costs: ArrayLike, oracle_costs: ArrayLike) -> tuple[Floats, Floats]:
    predicted = np.asarray(predicted_costs, dtype=np.float64)
    oracle = np.asarray(oracle_costs, dtype=np.float64)
    if predicted.shape != oracle.shape:
        raise ValueError(
            f"predicted_costs have shape {predicted.shape}, but oracle_costs have {oracle.shape}"
        )
    if not ((oracle > 0) & np.isfinite(oracle)).all():
        raise ValueError("oracle_costs must be finite and positive")
    return predicted, oracle
