"""Leaderboards' definitions, and stricter twins of some metrics. They run only when named."""

from robometrics.scoring.metrics.alternatives import (
    stepwise_jerk_cost,
    stepwise_max_acceleration,
    stepwise_max_jerk,
    swept_collision_rate,
    swept_min_distance,
)
from robometrics.scoring.metrics.leaderboards import (
    av1_min_ade,
    av2_brier_min_fde,
    av2_miss_rate,
    l2_at,
    l2_up_to,
    nuscenes_min_ade,
    nuscenes_min_fde,
    nuscenes_miss_rate,
    trajnet_collision,
    trajnet_topk_ade,
    trajnet_topk_fde,
)

__all__ = [
    "av1_min_ade",
    "av2_brier_min_fde",
    "av2_miss_rate",
    "l2_at",
    "l2_up_to",
    "nuscenes_min_ade",
    "nuscenes_min_fde",
    "nuscenes_miss_rate",
    "stepwise_jerk_cost",
    "stepwise_max_acceleration",
    "stepwise_max_jerk",
    "swept_collision_rate",
    "swept_min_distance",
    "trajnet_collision",
    "trajnet_topk_ade",
    "trajnet_topk_fde",
]
