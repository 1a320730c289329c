"""Exact search on the eight-connected grid."""

from passage_eval.search.solver import Solution, cost_to_go, solve

__all__ = ["Solution", "cost_to_go", "solve"]
