"""How well the best of several predicted futures fits the true one."""

from robometrics.scoring.metrics.prediction import (
    min_ade,
    min_fde,
    miss_rate,
    topk_trajectory_error,
)

__all__ = ["min_ade", "min_fde", "miss_rate", "topk_trajectory_error"]
