"""Whether confidence matches accuracy."""

from robometrics.scoring.metrics.distributions import calibration_error

__all__ = ["calibration_error"]
