"""How error and control develop over a rollout. A batch of series scores the mean of its rows."""

from functools import partial

import numpy as np

from robometrics.schemas.arrays import Data, Floats, as_shaped, check_same_shape, positive
from robometrics.scoring import shapes
from robometrics.scoring.declaration import SHARE, UNBOUNDED, metric
from robometrics.scoring.distances import distances, squared_norms

__all__ = [
    "action_jerk",
    "compounding_error_index",
    "control_smoothness",
    "long_horizon_drift",
    "temporal_drift",
]

_SERIES = "(T, D) or (B, T, D)"
_drift_metric = partial(metric, "temporal", shapes=shapes.PAIRED_SERIES, is_novel=True)
_action_metric = partial(
    metric, "temporal", shapes=shapes.with_axes("actions", _SERIES, 2, 3), defaults=["dt"]
)


def _errors(predicted: Data, reference: Data) -> Floats:
    ours = as_shaped(predicted, "predicted", _SERIES, 2, 3)
    theirs = as_shaped(reference, "reference", _SERIES, 2, 3)
    check_same_shape(predicted=ours, reference=theirs)
    return distances(ours, theirs)


@_drift_metric("state_units/timestep", label="growth of the error per step", range=UNBOUNDED)
def temporal_drift(predicted: Data, reference: Data) -> float:
    """The least-squares slope of the error against the step number; 0 for one step.

    >>> temporal_drift([[0], [2], [4]], [[0], [0], [0]])
    2.0
    """
    errors = _errors(predicted, reference)
    count = errors.shape[-1]
    if count < 2:
        return 0.0
    steps = np.arange(count) - (count - 1) / 2
    return float(np.mean((errors - errors[..., :1]) @ steps / (steps @ steps)))


@_action_metric("action_units^2/s^4", label="jerk of the actions")
def action_jerk(actions: Data, dt: float = 1.0) -> float:
    """The mean of ‖second difference / dt²‖²; 0 with fewer than 3 steps.

    >>> action_jerk([[0], [1], [4], [9]])
    4.0
    """
    series, dt = as_shaped(actions, "actions", _SERIES, 2, 3), positive(dt, "dt")
    if series.shape[-2] < 3:
        return 0.0
    return float(squared_norms(np.diff(series, 2, axis=-2) / dt**2).mean())


@_action_metric(
    "score", label="smoothness of the actions", range=SHARE, higher_is_better=True, is_novel=True
)
def control_smoothness(actions: Data, dt: float = 1.0) -> float:
    """1 / (1 + `action_jerk`).

    >>> control_smoothness([[0], [1], [4], [9]])
    0.2
    """
    return 1 / (1 + action_jerk(actions, dt))


@_drift_metric("state_units", label="error weighted towards the end")
def long_horizon_drift(predicted: Data, reference: Data) -> float:
    """The mean error, with steps weighted 1, 2, ..., T.

    >>> long_horizon_drift([[0], [3]], [[0], [0]])
    2.0
    """
    errors = _errors(predicted, reference)
    weights = np.arange(1.0, errors.shape[-1] + 1)
    return float(np.mean(errors @ weights / weights.sum()))


@metric(
    "temporal",
    "index",
    label="relative growth of the error",
    shapes=shapes.ShapeTest(
        ("errors_or_predicted", "reference"),
        lambda given, reference: len(given) in (1, 2) or (len(given) == 3 and given == reference),
        "errors (T,) or (B, T), or a series and its reference",
    ),
    is_novel=True,
)
def compounding_error_index(
    errors_or_predicted: Data, reference: Data = None, *, epsilon: float = 1e-12
) -> float:
    """max(last error − first error, 0) / (mean error + `epsilon`).

    Without `reference`, the first argument holds the errors themselves, (T,) or (B, T).

    >>> round(compounding_error_index([1, 2, 3]), 6)
    1.0
    """
    if reference is None:
        errors = as_shaped(errors_or_predicted, "errors", "(T,) or (B, T)", 1, 2)
        if (errors < 0).any():
            raise ValueError("errors must not be negative")
    else:
        errors = _errors(errors_or_predicted, reference)
    growth = np.maximum(errors[..., -1] - errors[..., 0], 0.0)
    return float(np.mean(growth / (errors.mean(axis=-1) + positive(epsilon, "epsilon"))))
