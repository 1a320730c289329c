"""Turning a network's dense output into a route. Decoders know legal moves, but no costs."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from passage_eval.baselines.stages import (
    Baseline,
    as_result,
    compile_best_first,
    followed_by,
    join_to_goal,
    remaining,
    walk_result,
)
from passage_eval.records import Floats, PlanRequest, PlanResult
from passage_eval.records.grids import Tensor, as_plane
from passage_eval.records.moves import neighbour_finder
from passage_eval.search.best_first import best_first

REG_COST_SCALE = 897803.25
"""The cost that a value of 1 stands for in a field given to `decode_cost_to_go`."""

_LOGIT_WEIGHT = 0.25
_EAGERNESS = 1.5
_STEP_CHARGE_PER_METRE = 8

Model = Callable[[Tensor], ArrayLike]


def decode_segmentation(logits: ArrayLike, request: PlanRequest) -> PlanResult:
    """Follow a predicted path mask, given as `(H, W)` logits.

    It is A* in which a move costs its length times `1 + 0.25 (highest logit − logit entered)`,
    guided by 1.5 times the octile distance. It finds a legal route wherever there is one.
    """
    field = _field(logits, "logits", request)
    free = ~request.obstacles
    if not np.isfinite(field[free]).all():
        raise ValueError("logits must be finite on free cells")
    highest = field[np.isfinite(field)].max()
    rates = 1 + _LOGIT_WEIGHT * (highest - np.where(free, field, highest))
    goal, limits = np.array([request.goal]), remaining(request)
    return as_result(best_first(rates, request, request.start, goal, limits, eagerness=_EAGERNESS))


def decode_cost_to_go(
    values: ArrayLike, request: PlanRequest, *, repair: bool = True
) -> PlanResult:
    """Descend a predicted `(H, W)` cost-to-go field, in units of `REG_COST_SCALE`.

    Each step goes to a lower free neighbour: the lowest, after a small charge for the step's
    length. The goal's value is taken as 0. Where the descent stalls, `repair` grows the shortest
    routes from the goal until one meets the walk, and joins it there.
    """
    field = _field(values, "values", request)
    if np.isnan(field[~request.obstacles]).any():
        raise ValueError("values must not be NaN on free cells")
    field[request.goal] = 0.0
    walked, neighbours = [request.start], neighbour_finder(request)
    charge = _STEP_CHARGE_PER_METRE * request.graph.pixel_size_m / REG_COST_SCALE
    while (here := walked[-1]) != request.goal:
        lower = [
            (field[cell] + charge * math.dist(here, cell), cell)
            for cell in neighbours(here)
            if field[cell] < field[here]
        ]
        if not lower:
            break
        walked.append(min(lower)[1])
    descent = walk_result(walked, request.goal)
    if descent.status == "ok" or not repair:
        return descent
    joined = join_to_goal(descent.path, request, remaining(request, descent))
    return followed_by(descent, "repair", joined)


class SegPlanner(Baseline):
    """A model from the `(H, W, 3)` input to path logits, followed by `decode_segmentation`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        compile_best_first()

    def plan(self, request: PlanRequest) -> PlanResult:
        """Predict, then decode."""
        return decode_segmentation(self.model(request.tensor()), request)


class RegPlanner(Baseline):
    """A model from the `(H, W, 3)` input to cost-to-go, followed by `decode_cost_to_go`."""

    def __init__(self, model: Model, *, repair: bool = True) -> None:
        self.model = model
        self.repair = repair
        compile_best_first()

    def plan(self, request: PlanRequest) -> PlanResult:
        """Predict, then decode."""
        return decode_cost_to_go(self.model(request.tensor()), request, repair=self.repair)


def _field(prediction: ArrayLike, name: str, request: PlanRequest) -> Floats:
    field = as_plane(prediction, name).astype(np.float64)
    if field.shape != request.obstacles.shape:
        raise ValueError(
            f"{name} have shape {field.shape}, but the task has {request.obstacles.shape}"
        )
    return field
