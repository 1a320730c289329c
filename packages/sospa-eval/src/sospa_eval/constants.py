"""Defaults shared by the whole package."""

from sospa_eval.types import MetricsConfig

__all__ = ["METRICS_CONFIG"]

METRICS_CONFIG = MetricsConfig()
"""Read at call time by `LightVectorEvaluate`, and by functions that are given no `config`."""
