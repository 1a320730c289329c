"""Planners to measure yours against, decoders for networks' output, and ablation controls."""

from passage_eval.baselines.classical import (
    AStarPlanner,
    BoundedExactPlanner,
    CanonicalAStarPlanner,
    GreedyToGoalPlanner,
    RandomPolicyPlanner,
)
from passage_eval.baselines.controls import ComponentControl
from passage_eval.baselines.decoders import (
    REG_COST_SCALE,
    RegPlanner,
    SegPlanner,
    decode_cost_to_go,
    decode_segmentation,
)

__all__ = [
    "REG_COST_SCALE",
    "AStarPlanner",
    "BoundedExactPlanner",
    "CanonicalAStarPlanner",
    "ComponentControl",
    "GreedyToGoalPlanner",
    "RandomPolicyPlanner",
    "RegPlanner",
    "SegPlanner",
    "decode_cost_to_go",
    "decode_segmentation",
]
