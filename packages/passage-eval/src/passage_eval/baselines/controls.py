"""Ablations that show how much of a score is the prediction's, and how much the search's."""

from collections.abc import Mapping
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from passage_eval.baselines.classical import BoundedExactPlanner, CanonicalAStarPlanner
from passage_eval.baselines.decoders import REG_COST_SCALE, decode_cost_to_go
from passage_eval.baselines.stages import (
    Baseline,
    compile_best_first,
    compile_exact_search,
    exact_search,
    followed_by,
    join_to_goal,
    remaining,
)
from passage_eval.records import Cells, Floats, PlanRequest, PlanResult
from passage_eval.records.moves import neighbour_finder
from passage_eval.scoring import check_route, route_array
from passage_eval.search import cost_to_go

_AROUND_A_PLANNER = ("direct", "bounded_repair", "exact_fallback")
_ALONE = ("prediction_free", "exact_classical", "budgeted_classical", "oracle_diagnostic")


class ComponentControl(Baseline):
    """One row of an ablation. All its stages share the request's budget.

    | `variant` | The route |
    |---|---|
    | `direct` | The planner's own |
    | `bounded_repair` | If that fails, its legal beginning and a shortest route on to the goal |
    | `exact_fallback` | If that fails, exact A* from the start |
    | `prediction_free` | The repair alone: a shortest route, blind to heights |
    | `exact_classical` | Exact A* |
    | `budgeted_classical` | `BoundedExactPlanner` |
    | `oracle_diagnostic` | The Reg decoder on the true cost-to-go: a perfect network's score |

    Args:
        planner: For the first three, an object with `plan`, or its class as `module:attr`.
        planner_kwargs: The arguments of that class, or of `BoundedExactPlanner`.
    """

    def __init__(
        self, variant: str, planner: Any = None, planner_kwargs: Mapping[str, Any] | None = None
    ) -> None:
        if variant not in (variants := _AROUND_A_PLANNER + _ALONE):
            raise ValueError(f"variant must be one of {', '.join(variants)}; got {variant!r}")
        if (planner is None) == (variant in _AROUND_A_PLANNER):
            raise ValueError(f"{variant} {'needs a' if planner is None else 'takes no'} planner")
        classical = {
            "exact_classical": CanonicalAStarPlanner,
            "budgeted_classical": BoundedExactPlanner,
        }
        planner = resolve_name(planner) if isinstance(planner, str) else planner
        planner = classical.get(variant, planner)
        self.variant = variant
        self.planner = planner(**planner_kwargs or {}) if isinstance(planner, type) else planner
        compile_exact_search()
        compile_best_first()

    def plan(self, request: PlanRequest) -> PlanResult:
        """Run the variant's stages."""
        if self.variant == "oracle_diagnostic":
            return decode_cost_to_go(cost_to_go(request) / REG_COST_SCALE, request)
        if self.variant == "prediction_free":
            return join_to_goal(np.array([request.start]), request, remaining(request))

        answer = self.planner.plan(replace(request))  # a copy, as the planner may edit its input
        first = answer if isinstance(answer, PlanResult) else PlanResult(answer)
        first = replace(first, path=route_array(first.path))
        succeeded = first.status == "ok" and check_route(first.path, request).valid
        if succeeded or self.variant not in ("bounded_repair", "exact_fallback"):
            return first
        limits = remaining(request, first)
        if self.variant == "exact_fallback":
            return followed_by(first, "fallback", exact_search(request, limits))
        beginning = _legal_beginning(first.path, request)
        return followed_by(first, "repair", join_to_goal(beginning, request, limits))


def _legal_beginning(points: Floats | None, request: PlanRequest) -> Cells:
    walked, neighbours = [request.start], neighbour_finder(request)
    if points is not None and points[:1].tolist() == [list(request.start)]:
        for row, col in points[1:].tolist():
            if (row, col) not in neighbours(walked[-1]):
                break
            walked.append((int(row), int(col)))
    return np.array(walked)
