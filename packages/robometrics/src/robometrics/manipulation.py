"""Grasps, contact forces, joint limits and tracking."""

from robometrics.physics import as_rows
from robometrics.safety import share_of_tries
from robometrics.schemas.arrays import (
    Data,
    Floats,
    as_floats,
    as_shaped,
    positive,
)
from robometrics.scoring import shapes
from robometrics.scoring.declaration import SHARE, metric
from robometrics.scoring.distances import checked_paths, distances, norms
from robometrics.task import success_metric

__all__ = [
    "contact_richness",
    "end_effector_tracking_error",
    "force_limit_compliance",
    "grasp_success_rate",
    "joint_limit_violation_rate",
]


@success_metric("ratio", label="share of successful grasps", range=SHARE)
def grasp_success_rate(attempts: Data, successes: Data) -> float:
    """The share of attempted grasps that succeeded; NaN if there was none.

    >>> grasp_success_rate([1, 1, 0], [1, 0, 0])
    0.5
    """
    return share_of_tries(attempts=attempts, successes=successes, allow_empty=False)


@success_metric("score", label="share of steps in contact", range=SHARE, defaults=["threshold"])
def contact_richness(contact_forces: Data, threshold: float = 0.1) -> float:
    """The share of steps whose contact force exceeds `threshold` in size.

    >>> contact_richness([0.1, -0.2])
    0.5
    """
    sizes = norms(as_rows(contact_forces, "contact_forces"))
    return float((sizes > positive(threshold, "threshold")).mean())


@success_metric("score", label="share of steps within the force limit", range=SHARE)
def force_limit_compliance(forces: Data, max_force: float) -> float:
    """The share of steps whose force is at most `max_force` in size.

    >>> force_limit_compliance([[3, 4], [6, 0]], max_force=5)
    0.5
    """
    return float((norms(as_rows(forces, "forces")) <= positive(max_force, "max_force")).mean())


@metric("task", "ratio", label="share of steps past a joint limit", range=SHARE)
def joint_limit_violation_rate(joint_angles: Data, lower_limits: Data, upper_limits: Data) -> float:
    """The share of steps at which some joint is strictly outside its limits.

    >>> joint_limit_violation_rate([[1, 0], [0, 1.5]], [-1, -1], [1, 1])
    0.5
    """
    angles = as_shaped(joint_angles, "joint_angles", "(T, J)", 2)
    lower, upper = as_floats(lower_limits, "lower_limits"), as_floats(upper_limits, "upper_limits")
    if not lower.shape == upper.shape == angles.shape[1:]:
        raise ValueError(f"need a lower and an upper limit for each of {angles.shape[1]} joints")
    if (lower >= upper).any():
        raise ValueError("each lower limit must be below its upper limit")
    return float(((angles < lower) | (angles > upper)).any(axis=1).mean())


def _tracking_errors(ee_traj: Floats, target_traj: Floats) -> Floats:
    return distances(ee_traj, target_traj)


@metric(
    "task",
    "meters",
    label="tracking error of the end effector",
    shapes=shapes.paired_paths("ee_traj", "target_traj"),
    batch=_tracking_errors,
    allows_gaps=True,
)
def end_effector_tracking_error(ee_traj: Data, target_traj: Data) -> float:
    """The mean distance between the end effector and its target.

    >>> end_effector_tracking_error([[0, 0, 0], [0, 0, 1]], [[0, 0, 0], [0, 0, 0]])
    0.5
    """
    return float(_tracking_errors(*checked_paths(ee_traj=ee_traj, target_traj=target_traj)).mean())
