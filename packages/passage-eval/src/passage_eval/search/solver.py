"""Tasks in, optimal routes and costs out: the checked face of the kernels."""

import math
from functools import lru_cache

import numpy as np

from passage_eval.errors import InputError
from passage_eval.records import Cell, Cells, Floats, Task
from passage_eval.records.graph import restricts_moves
from passage_eval.records.moves import (
    WALKING_PACE,
    WALKING_STEEPNESS,
    EdgeCosts,
    move_cost,
    move_set,
)
from passage_eval.search import kernels
from passage_eval.search.kernels import ring_tolls
from passage_eval.search.solution import FOUND, Limits, Solution, as_solution

_BORDER = 0
_STEEPEST_BOUNDED_WALK = 8000  # above this slope, the cap on walking time undercuts its tangent


def solve(
    task: Task,
    *,
    max_expansions: int | None = None,
    max_queue_operations: int | None = None,
    max_live_states: int | None = None,
    guided: bool = True,
) -> Solution:
    """An optimal route, by A* or, unless `guided`, by Dijkstra's search.

    Among equally cheap routes the choice is fixed, whatever the order of the search: going back
    from the goal, each cell's predecessor is the first, in row-major order, of those that tie.
    """
    limits = Limits.of(
        expansions=max_expansions,
        queue_operations=max_queue_operations,
        live_states=max_live_states,
    )
    costs, friction = EdgeCosts.on(task.elevation, task.graph), _least_friction(task)
    nodes, stride, moves = _laid_out(task, costs, backwards=False)
    ends = _node(task.start, stride), _node(task.goal, stride)
    if guided and costs.toll:
        knights = task.graph.moves == "16"
        tolls = ring_tolls(task.elevation, task.goal, costs.toll * friction, costs.datum, knights)
    else:
        tolls = _no_tolls(task)
    bound = _bound(task, costs, friction)
    status, work = kernels.search(nodes, stride, *ends, moves, bound, guided, tolls, limits)
    if status != FOUND:
        return as_solution(status, np.empty((0, 2), np.int64), math.inf, work)
    try:
        return as_solution(status, *kernels.trace(nodes, stride, *ends, moves), work)
    except ValueError as error:
        raise InputError(f"sample {task.sample_id}: {error}") from error


def cost_to_go(task: Task) -> Floats:
    """The optimal cost from each cell of a `Scene` or `PlanRequest` to its goal.

    It is infinite on cells that are blocked or cut off from the goal.
    """
    costs = EdgeCosts.on(task.elevation, task.graph)
    nodes, stride, moves = _laid_out(task, costs, backwards=True)
    source, bound = _node(task.goal, stride), _bound(task, costs, _least_friction(task))
    kernels.search(nodes, stride, source, _BORDER, moves, bound, False, _no_tolls(task), Limits())
    bordered = nodes["cost"][: -kernels.BUCKETS].reshape(-1, stride)
    return np.asarray(np.abs(bordered[kernels.BORDER_ROWS : -kernels.BORDER_ROWS, 1:-1]))


def _laid_out(
    task: Task, costs: EdgeCosts, *, backwards: bool
) -> tuple[kernels.Nodes, int, kernels.Moves]:
    (rows, cols), border = task.elevation.shape, kernels.BORDER_ROWS
    stride, friction, graph = cols + 2, np.empty((0, 0)), task.graph
    if task.friction is not None:
        friction = np.empty((rows + 2 * border, stride))  # no move to the border is priced
        friction[border:-border, 1:-1] = task.friction
    released = not (restricts_moves(graph) or friction.size or costs.walking or backwards)
    toll = costs.toll if released else 0.0
    nodes = np.empty((rows + 2 * border) * stride + kernels.BUCKETS, kernels.NODE)
    kernels.lay_out(nodes, task.elevation, task.obstacles, toll, costs.datum)
    by_level = costs._replace(toll=1.0, datum=0.0) if toll else costs
    steps = _steps(graph.moves, stride)
    return nodes, stride, kernels.Moves(by_level, released, *steps, friction.ravel(), backwards)


@lru_cache
def _steps(name: str, stride: int) -> tuple[Cells, Floats]:
    moves = move_set(name)
    cells = np.concatenate([moves.offsets[:, None], moves.guards], axis=1)
    return cells @ (stride, 1), moves.lengths


def _least_friction(task: Task) -> float:
    least = 1.0 if task.friction is None else float(task.friction.min())
    if not 0 < least < math.inf:  # a planner may have edited its request
        raise ValueError("friction must be finite and above 0")
    return least


def _bound(task: Task, costs: EdgeCosts, friction: float) -> kernels.Bound:
    size = costs.cell_size * friction
    if not costs.walking:
        return kernels.Bound(size, size * costs.per_slope + friction * costs.per_climb, 0.0)
    if np.ptp(task.elevation) > _STEEPEST_BOUNDED_WALK * costs.cell_size:
        return kernels.Bound(WALKING_PACE * size, 0.0, 0.0)
    # Walking time is convex in the slope, so it lies above its tangent on level ground.
    level_pace = float(move_cost(costs, 1.0, 0.0, 0.0)) / costs.cell_size
    per_rise = level_pace * WALKING_STEEPNESS * friction
    return kernels.Bound(WALKING_PACE * size, per_rise, (level_pace - WALKING_PACE) * size)


def _no_tolls(task: Task) -> Floats:
    """One zero for each ring, also around a goal in the border's corner."""
    return np.zeros(max(task.elevation.shape) + kernels.BORDER_ROWS)


def _node(cell: Cell, stride: int) -> int:
    return (cell[0] + kernels.BORDER_ROWS) * stride + cell[1] + 1
