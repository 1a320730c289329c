"""Safety as read from a log of failures, recoveries, clearances and interventions."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from robometrics.arrays import (
    Data,
    Floats,
    as_floats,
    as_increasing,
    as_mask,
    check_finite,
    check_same_shape,
    non_negative,
    positive,
    to_floats,
)
from robometrics.scoring.declare import metric

_log_metric = partial(metric, "safety", is_novel=True)
_SEVERITIES = {
    "minor": 1.0,
    "low": 1.0,
    "moderate": 2.0,
    "medium": 2.0,
    "major": 3.0,
    "high": 3.0,
    "critical": 4.0,
    "fatal": 5.0,
}


def share_of_tries(*, allow_empty: bool, **masks: Data) -> float:
    """Of the entries set in the first mask, the share also set in the second; NaN if none is."""
    checked = {name: as_mask(mask, name, allow_empty=allow_empty) for name, mask in masks.items()}
    check_same_shape(**checked)
    tried, succeeded = checked.values()
    return float(succeeded[tried].mean()) if tried.any() else math.nan


@_log_metric("ratio", higher_is_better=True)
def recovery_success_rate(opportunities: Data, successes: Data) -> float:
    """The share of opportunities to recover that succeeded; NaN if there was none.

    >>> recovery_success_rate([1, 1, 0], [1, 0, 1])
    0.5
    """
    return share_of_tries(opportunities=opportunities, successes=successes, allow_empty=True)


def _severities(failures: Data, category_scores: Mapping[str, float]) -> Floats:
    scale = _SEVERITIES | {
        str(label).strip().lower(): non_negative(score, f"category_scores[{label!r}]")
        for label, score in category_scores.items()
    }
    try:
        return check_finite(to_floats(failures, "failures"), "failures")
    except ValueError:
        given = np.asarray(failures, dtype=object).ravel()
        if not any(isinstance(label, str) for label in given):
            raise
    labels = [str(label).strip().lower() for label in given]
    if unknown := [label for label in labels if label not in scale]:
        raise ValueError(f"unknown failure label {unknown[0]!r}; known: {', '.join(scale)}")
    return np.array([scale[label] for label in labels])


@_log_metric("severity")
def failure_severity(
    failures: Data, *, aggregation: str = "mean", category_scores: Mapping[str, float] | None = None
) -> float:
    """The mean, or the `max`, of severities given as numbers or labels; 0 without failures.

    The labels are minor or low (1), moderate or medium (2), major or high (3), critical (4) and
    fatal (5). `category_scores` adds to them or replaces them.

    >>> failure_severity(["minor", "Critical"])
    2.5
    """
    if aggregation not in ("mean", "max"):
        raise ValueError(f"aggregation must be 'mean' or 'max'; got {aggregation!r}")
    severities = _severities(failures, category_scores or {})
    if not severities.size:
        return 0.0
    if (severities < 0).any():
        raise ValueError("failures must not be negative")
    return float(severities.mean() if aggregation == "mean" else severities.max())


@_log_metric("ratio", defaults=["threshold", "collision_mask"])
def near_miss_rate(clearances: Data, threshold: float = 1.0, collision_mask: Data = None) -> float:
    """The share of all clearances that are below `threshold` and not marked as collisions.

    >>> near_miss_rate([0.0, 0.5, 1.0, 3.0], collision_mask=[1, 0, 0, 0])
    0.25
    """
    near = as_floats(clearances, "clearances") < positive(threshold, "threshold")
    if collision_mask is not None:
        collided = as_mask(collision_mask, "collision_mask")
        check_same_shape(clearances=near, collision_mask=collided)
        near = near & ~collided
    return float(near.mean())


@_log_metric("seconds", defaults=["mode"], higher_is_better=True)
def intervention_free_time(
    timestamps: Data, interventions: Data, *, mode: str = "longest"
) -> float:
    """The longest, or the `mean`, time from first to last step of a run without intervention.

    >>> intervention_free_time([0, 1, 2, 3, 5], [0, 0, 1, 0, 0])
    2.0
    """
    if mode not in ("longest", "mean"):
        raise ValueError(f"mode must be 'longest' or 'mean'; got {mode!r}")
    free = ~as_mask(interventions, "interventions")
    times = as_increasing(timestamps, "timestamps", free.size)
    check_same_shape(timestamps=times, interventions=free)
    changes = np.flatnonzero(np.diff(free, prepend=False, append=False))
    durations = times[changes[1::2] - 1] - times[changes[::2]]
    if not durations.size:
        return 0.0
    return float(durations.max() if mode == "longest" else durations.mean())
