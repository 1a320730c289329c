"""The original evaluator's constants. Only `METRICS_CONFIG` is read; the others change no score."""

from sospa_eval.records.protocols import SPACING, THRESHOLDS_BY_ROI
from sospa_eval.types import MetricsConfig, MetricsNormType

__all__ = [
    "INTERP_NUM",
    "METRICS_CONFIG",
    "SAMPLE_DIST",
    "SOSPA_SCALING",
    "MetricsNormType",
    "THRESHOLDS_60x30",
    "THRESHOLDS_100x50",
]

METRICS_CONFIG = MetricsConfig()
"""Read at call time by `LightVectorEvaluate`, and by functions that are given no `config`."""
THRESHOLDS_60x30 = list(THRESHOLDS_BY_ROI[60, 30])
THRESHOLDS_100x50 = list(THRESHOLDS_BY_ROI[100, 50])
SAMPLE_DIST = SPACING
INTERP_NUM = None
SOSPA_SCALING = 2.0
