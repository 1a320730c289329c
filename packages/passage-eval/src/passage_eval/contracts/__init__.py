"""What a task is, what a move costs, and what passes between the harness and a planner."""

from passage_eval.contracts.costs import DEFAULT_WEIGHTS, EdgeCosts, canonical_cost_model
from passage_eval.contracts.graph import GraphSpec
from passage_eval.contracts.grids import Cell, Cells, Floats, Mask
from passage_eval.contracts.request import BudgetSpec, PlanRequest, Task
from passage_eval.contracts.result import COUNTERS, STAGES, STATUSES, PlanResult
from passage_eval.contracts.scene import DEFAULT_SEEDS, Planner, PlannerOutput, Scene

__all__ = [
    "COUNTERS",
    "DEFAULT_SEEDS",
    "DEFAULT_WEIGHTS",
    "STAGES",
    "STATUSES",
    "BudgetSpec",
    "Cell",
    "Cells",
    "EdgeCosts",
    "Floats",
    "GraphSpec",
    "Mask",
    "PlanRequest",
    "PlanResult",
    "Planner",
    "PlannerOutput",
    "Scene",
    "Task",
    "canonical_cost_model",
]
