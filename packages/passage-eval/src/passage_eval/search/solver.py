"""Tasks in, optimal routes and costs out: the checked face of the kernels."""

import math

import numpy as np

from passage_eval.errors import InputError
from passage_eval.records import Cell, EdgeCosts, Floats, Task
from passage_eval.search import kernels
from passage_eval.search.kernels import ring_tolls
from passage_eval.search.solution import FOUND, Limits, Solution, as_solution

_BORDER = 0


def solve(
    task: Task,
    *,
    max_expansions: int | None = None,
    max_queue_operations: int | None = None,
    max_live_states: int | None = None,
    guided: bool = True,
    cut_corners: bool = True,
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
    moves = _moves(task, backwards=False, cut_corners=cut_corners)
    nodes, stride = _laid_out(task, moves)
    ends = _node(task.start, stride), _node(task.goal, stride)
    if guided and moves.scale and not moves.climbing:
        tolls = ring_tolls(task.elevation, task.goal, moves.scale, moves.datum)
    else:
        tolls = _no_tolls(task)
    status, work = kernels.search(nodes, stride, *ends, moves, guided, tolls, limits)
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
    moves = _moves(task, backwards=True, cut_corners=True)
    nodes, stride = _laid_out(task, moves)
    source = _node(task.goal, stride)
    kernels.search(nodes, stride, source, _BORDER, moves, False, _no_tolls(task), Limits())
    bordered = nodes["cost"][: -kernels.BUCKETS].reshape(-1, stride)
    return np.asarray(np.abs(bordered[1:-1, 1:-1]))


def _moves(task: Task, *, backwards: bool, cut_corners: bool) -> kernels.Moves:
    costs = EdgeCosts.on(task.elevation, task.graph)
    climbing = bool(costs.per_slope or costs.per_climb)
    # Going backwards, a move's climb is the fall from the cell left to the cell entered.
    scale = (-1.0 if backwards else 1.0) if climbing else costs.cell_size * costs.per_height
    return kernels.Moves(
        size=costs.cell_size,
        scale=scale,
        datum=costs.datum,
        per_slope=costs.per_slope,
        per_climb=costs.per_climb,
        climbing=climbing,
        backwards=backwards,
        cut_corners=cut_corners,
    )


def _laid_out(task: Task, moves: kernels.Moves) -> tuple[kernels.Nodes, int]:
    rows, cols = task.elevation.shape
    nodes = np.empty((rows + 2) * (cols + 2) + kernels.BUCKETS, kernels.NODE)
    kernels.lay_out(nodes, task.elevation, task.obstacles, moves)
    return nodes, cols + 2


def _no_tolls(task: Task) -> Floats:
    return np.zeros(max(task.elevation.shape) + 1)


def _node(cell: Cell, stride: int) -> int:
    return (cell[0] + 1) * stride + cell[1] + 1
