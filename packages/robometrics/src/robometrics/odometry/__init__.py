"""Pose errors of SLAM and odometry estimates: of one run, or of a whole benchmark."""

from robometrics.odometry.benchmark import evaluate_slam
from robometrics.odometry.scores import ape, drift, rpe

__all__ = ["ape", "drift", "evaluate_slam", "rpe"]
