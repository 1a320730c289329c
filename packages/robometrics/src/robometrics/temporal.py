"""How error and control develop over a rollout."""

from robometrics.scoring.metrics.temporal import (
    action_jerk,
    compounding_error_index,
    control_smoothness,
    long_horizon_drift,
    temporal_drift,
)

__all__ = [
    "action_jerk",
    "compounding_error_index",
    "control_smoothness",
    "long_horizon_drift",
    "temporal_drift",
]
