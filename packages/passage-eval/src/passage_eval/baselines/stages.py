"""The steps from which the baselines are put together, each within what is left of a budget."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cache

import numpy as np

from passage_eval.records import Cell, Cells, PlannerOutput, PlanRequest, PlanResult, Scene
from passage_eval.records.scene import one_at_a_time
from passage_eval.scoring import check_route, route_cost
from passage_eval.search import Limits, Solution, solve
from passage_eval.search.best_first import best_first

_STATUSES = {"exact": "ok", "no_path": "no_path", "censored": "budget_exhausted"}


class Baseline(ABC):
    """A planner that offers both `plan` and `predict_path`."""

    name = "planner"
    predict_paths = one_at_a_time

    @abstractmethod
    def plan(self, request: PlanRequest) -> PlanResult:
        """Answer a request, with the work that it took."""

    def predict_path(self, scene: Scene) -> PlannerOutput:
        """Plan with no budget. The cost is infinite unless the route reaches the goal."""
        path = self.plan(PlanRequest.from_scene(scene)).path
        cells = check_route(path, scene).cells
        return PlannerOutput(path, math.inf if cells is None else route_cost(cells, scene))


# Planners call these when they are built. One that compiled inside a request would be killed for
# missing its deadline, and again after every restart.
@cache
def compile_exact_search() -> None:
    solve(_smallest_task())


@cache
def compile_best_first() -> None:
    best_first(np.ones((2, 2)), _smallest_task(), (0, 0), np.array([[1, 1]]), Limits())


def _smallest_task() -> PlanRequest:
    return PlanRequest("", np.eye(2), np.zeros((2, 2), np.bool_), (0, 0), (1, 1), "elevation", 1.0)


def as_result(found: Solution) -> PlanResult:
    return PlanResult(found.path, _STATUSES[found.status], work=found.work, precision="float64")


def remaining(request: PlanRequest, earlier: PlanResult | None = None) -> Limits:
    """The request's limits, less what an earlier stage spent. Its states are no longer live."""
    spent = earlier.charged_work() | {"live_states": 0} if earlier else {}
    limits = request.budget.counter_limits()
    return Limits.of(**{name: limit - spent.get(name, 0) for name, limit in limits.items()})


def exact_search(request: PlanRequest, limits: Limits, *, guided: bool = True) -> PlanResult:
    found = solve(
        request,
        max_expansions=limits.expansions,
        max_queue_operations=limits.queue_operations,
        max_live_states=limits.live_states,
        guided=guided,
    )
    return as_result(found)


def join_to_goal(walked: Cells, request: PlanRequest, limits: Limits) -> PlanResult:
    """Finish a legal walk: grow the shortest routes from the goal until one meets it."""
    flat = np.ones(request.obstacles.shape)
    result = as_result(best_first(flat, request, request.goal, walked, limits))
    if result.status != "ok":
        return result
    meeting = int((walked == result.path[-1]).all(axis=1).argmax())
    return replace(result, path=np.concatenate([walked[:meeting], result.path[::-1]]))


def followed_by(earlier: PlanResult, stage: str, later: PlanResult) -> PlanResult:
    """A later stage's answer, charged with the work of both."""
    before = earlier.charged_work()
    stages = dict(earlier.stage_work or {earlier.stage: before})
    stages[stage] = _added(stages.get(stage, {}), later.work)
    return replace(later, stage=stage, work=_added(before, later.work), stage_work=stages)


def walk_result(walked: list[Cell], goal: Cell) -> PlanResult:
    """A walk that keeps no queue: each step is an expansion, and each cell a live state."""
    work = {"expansions": len(walked) - 1, "queue_operations": 0, "live_states": len(walked)}
    status = "ok" if walked[-1] == goal else "no_path"
    return PlanResult(np.array(walked, dtype=np.int64), status, work=dict(work))


def _added(first: dict[str, float], second: dict[str, float]) -> dict[str, float]:
    return PlanResult([], stage_work={"primary": first, "repair": second}).charged_work()
