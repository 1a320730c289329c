"""Acceleration and jerk along a path."""

from robometrics.scoring.metrics.comfort import (
    acceleration,
    acceleration_magnitude,
    jerk,
    jerk_cost,
    jerk_magnitude,
    max_acceleration,
    max_deceleration,
    mean_acceleration,
    rms_acceleration,
    smoothness_score,
)

__all__ = [
    "acceleration",
    "acceleration_magnitude",
    "jerk",
    "jerk_cost",
    "jerk_magnitude",
    "max_acceleration",
    "max_deceleration",
    "mean_acceleration",
    "rms_acceleration",
    "smoothness_score",
]
