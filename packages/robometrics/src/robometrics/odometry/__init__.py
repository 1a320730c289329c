"""Absolute and relative pose error of a SLAM or odometry estimate."""

from robometrics.odometry.scores import ape, rpe

__all__ = ["ape", "rpe"]
