"""Prediction and safety metrics for road vehicles."""

from robometrics.scoring.metrics.prediction import displacement_at_k, prediction_nll
from robometrics.scoring.metrics.safety import offroad_rate, soft_ttc

__all__ = ["displacement_at_k", "offroad_rate", "prediction_nll", "soft_ttc"]
