"""Which way a metric improves, and whether a value meets its threshold."""

DIRECTION_UNKNOWN = "direction_unknown"
"""The metadata key that marks a stored direction as a mere placeholder."""

_LOWER_RATES = frozenset(
    {
        "collision_rate",
        "joint_limit_violation_rate",
        "lane_departure_rate",
        "miss_rate",
        "near_miss_rate",
        "offroad_rate",
        "physics_violation_rate",
    }
)
_HIGHER_SUFFIXES = ("_score", "_rate", "_accuracy", "_diversity", "_smoothness", "feasibility")


def name_suggests_higher(name: str) -> bool:
    """Guess the direction of a metric that declares none."""
    return name not in _LOWER_RATES and name.endswith(_HIGHER_SUFFIXES)


def meets_threshold(value: float, threshold: float, higher_is_better: bool) -> bool:
    """NaN fails; so does infinity, except +inf where higher is better (no collision, ever)."""
    return bool(value >= threshold if higher_is_better else float("-inf") < value <= threshold)
