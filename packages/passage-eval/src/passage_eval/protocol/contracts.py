"""The types that pass between the harness and a planner that has `plan(request)`."""

from passage_eval.records import BudgetSpec, GraphSpec, PlanRequest, PlanResult

__all__ = ["BudgetSpec", "GraphSpec", "PlanRequest", "PlanResult"]
