"""Search on the grid. This is the only layer that compiles anything."""

from passage_eval.search.solution import Limits, Solution
from passage_eval.search.solver import cost_to_go, solve

__all__ = ["Limits", "Solution", "cost_to_go", "solve"]
