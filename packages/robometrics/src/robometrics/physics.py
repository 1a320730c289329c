"""Whether motion stays within kinematic and dynamic limits."""

from robometrics.scoring.metrics.physics import (
    acceleration_limits_violated,
    curvature_limits_violated,
    dynamic_feasibility,
    dynamic_feasibility_score,
    jerk_limits_violated,
    kinematic_feasibility,
    physics_violation_rate,
    speed_profile,
)

__all__ = [
    "acceleration_limits_violated",
    "curvature_limits_violated",
    "dynamic_feasibility",
    "dynamic_feasibility_score",
    "jerk_limits_violated",
    "kinematic_feasibility",
    "physics_violation_rate",
    "speed_profile",
]
