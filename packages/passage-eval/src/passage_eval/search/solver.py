"""Tasks in, optimal routes out: the checked face of the kernels."""

import math

import numpy as np

from passage_eval.contracts import EdgeCosts, Floats, Task
from passage_eval.scoring import route_cost
from passage_eval.search import kernels
from passage_eval.search.solution import Solution

_NO_LIMIT = 2**62


def solve(
    task: Task,
    *,
    max_expansions: int | None = None,
    max_queue_operations: int | None = None,
    max_live_states: int | None = None,
    guided: bool = True,
    cut_corners: bool = True,
) -> Solution:
    costs = EdgeCosts.on(task.elevation, task.graph)
    limits = tuple(
        _NO_LIMIT if x is None else x
        for x in (max_expansions, max_queue_operations, max_live_states)
    )
    g, status, *work = kernels.search(
        task.elevation, task.obstacles, task.start, task.goal, tuple(costs), guided, False, limits
    )
    if status:
        return Solution(
            "censored" if status == 2 else "no_path", np.empty((0, 2), np.int64), math.inf, *work
        )
    path = kernels.trace(g, task.elevation, task.start, task.goal, tuple(costs))
    return Solution("exact", path, route_cost(path, task), *work)


def cost_to_go(task: Task) -> Floats:
    costs = EdgeCosts.on(task.elevation, task.graph)
    return kernels.search(
        task.elevation,
        task.obstacles,
        task.goal,
        (-1, -1),
        tuple(costs),
        False,
        True,
        (_NO_LIMIT,) * 3,
    )[0]
