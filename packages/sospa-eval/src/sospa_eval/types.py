"""The metrics, norms and small records that calls are configured with."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sospa_eval._arrays import Floats

__all__ = [
    "MatchingMetric",
    "MetricsConfig",
    "MetricsNormType",
    "Polyline",
    "normalize_cost",
    "unnormalized_cost_for_max_cost_norm",
]

EPSILON = float(np.finfo(np.float32).eps)
"""The floor under every denominator."""


class MatchingMetric(IntEnum):
    """The distance by which predicted lines are matched to true ones."""

    Chamfer = 0
    SOSPA = 1
    FRECHET = 5

    @staticmethod
    def to_metric_type(metric_str: str) -> "MatchingMetric":
        """Look up `"chamfer"`, `"sospa"` or `"frechet"`; anything else raises ValueError."""
        for metric in MatchingMetric:
            if metric.name.lower() == metric_str:
                return metric
        raise ValueError(f"unknown metric {metric_str!r}; use chamfer, frechet or sospa")

    def to_mean_aggregate_score_key(self) -> str:
        """The name of the mean over classes: `"mPLD"` for SOSPA, otherwise `"mAP"`."""
        return "mPLD" if self is MatchingMetric.SOSPA else "mAP"


class MetricsNormType(IntEnum):
    """What a raw cost R is divided by, given M, the cost of pairing nothing.

    `NoNorm` divides by 1, `SumInstance` by M, and `MaxCostBased` by (M + R) / 2.
    """

    NoNorm = 0
    SumInstance = 2
    MaxCostBased = 3

    def is_unit_bounded(self) -> bool:
        """Whether normalised costs lie between 0 and 1."""
        return self is not MetricsNormType.NoNorm

    def get_norm_factor(
        self, len_x: float, len_y: float, scaled_gap_penalty: float, cost: float
    ) -> float:
        """The factor that normalises `cost` for lines of `len_x` and `len_y` points.

        >>> MetricsNormType.MaxCostBased.get_norm_factor(5, 5, 0.5, 3.0)
        0.25
        """
        return float(1 / divisor(self, scaled_gap_penalty * (len_x + len_y), cost))


def normalize_cost(
    norm_type_int: int, cost: float, len_x: float, len_y: float, scaled_gap_penalty: float
) -> float:
    """A raw cost under the `MetricsNormType` of this number."""
    return cost * MetricsNormType(norm_type_int).get_norm_factor(
        len_x, len_y, scaled_gap_penalty, cost
    )


def unnormalized_cost_for_max_cost_norm(
    norm_cost: float, len_x: float, len_y: float, scaled_gap_penalty: float
) -> float:
    """The raw cost that `MaxCostBased` turns into `norm_cost`."""
    return norm_cost * scaled_gap_penalty * (len_x + len_y) / (2 - norm_cost)


def divisor(norm: MetricsNormType, unpaired: Floats | float, cost: Floats | float) -> Floats:
    """What `cost` is divided by, where pairing nothing would cost `unpaired`."""
    if norm is MetricsNormType.NoNorm:
        return np.ones_like(cost, dtype=np.float64)
    scale = unpaired if norm is MetricsNormType.SumInstance else (unpaired + cost) / 2
    return np.asarray(np.maximum(scale, EPSILON))


def mismatch_cost(norm: MetricsNormType, thresholds: Floats) -> Floats:
    """What one missed line and one certain false line cost together, at each threshold."""
    return np.ones_like(thresholds) if norm.is_unit_bounded() else thresholds


@dataclass
class Polyline:
    """A line's points, and whether it is a ring.

    Scoring reads `geometry` alone: a line is a ring if its ends lie within 0.1 m.
    """

    geometry: NDArray[Any]
    is_closed: bool


@dataclass
class MetricsConfig:
    """How SOSPA costs are normalised, and whether lines are assigned optimally or greedily."""

    norm: MetricsNormType = MetricsNormType.MaxCostBased
    use_optimal_assignment: bool = True
