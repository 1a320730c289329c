"""Collisions, clearances, failures and interventions."""

from robometrics.scoring.metrics.incidents import (
    failure_severity,
    intervention_free_time,
    near_miss_rate,
    recovery_success_rate,
)
from robometrics.scoring.metrics.safety import (
    collision_rate,
    collision_rate_obb,
    lane_departure_rate,
    min_distance_to_actors,
    time_to_collision,
)

__all__ = [
    "collision_rate",
    "collision_rate_obb",
    "failure_severity",
    "intervention_free_time",
    "lane_departure_rate",
    "min_distance_to_actors",
    "near_miss_rate",
    "recovery_success_rate",
    "time_to_collision",
]
