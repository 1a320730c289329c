"""Grasps, contact forces, joint limits and tracking."""

from robometrics.scoring.metrics.task import (
    contact_richness,
    end_effector_tracking_error,
    force_limit_compliance,
    grasp_success_rate,
    joint_limit_violation_rate,
)

__all__ = [
    "contact_richness",
    "end_effector_tracking_error",
    "force_limit_compliance",
    "grasp_success_rate",
    "joint_limit_violation_rate",
]
