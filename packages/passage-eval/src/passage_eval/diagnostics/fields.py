"""Diagnostics of a predicted cost-to-go field.

Only cells in `reachable_mask` count; by default, those where the true field is finite. A value
is NaN when no cell counts.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from passage_eval._aliases import also_named
from passage_eval.records import Cell, Floats, GraphSpec, Mask, Task
from passage_eval.records.grids import NEIGHBOURS, as_free_cell, as_heights, as_obstacles, as_plane
from passage_eval.records.moves import move_costs

Move = tuple[int, int]


@also_named(predicted_field="pred", oracle_field="oracle")
def descent_direction_agreement(
    pred: ArrayLike,
    oracle: ArrayLike,
    reachable_mask: ArrayLike | None = None,
    *,
    goal: Cell | None = None,
    obstacles: ArrayLike | None = None,
) -> float:
    """The share of cells whose lowest neighbour is the same in both fields.

    The goal, by default the lowest cell of `oracle`, is left out, as are any `obstacles`. Of tied
    neighbours, the first in row-major order is the lowest.
    """
    predicted, true, reachable = _fields(pred, oracle, reachable_mask)
    choice, _ = _lowest(_neighbour(predicted, move) for move in NEIGHBOURS)
    true_choice, lowest = _lowest(_neighbour(true, move) for move in NEIGHBOURS)
    counted = reachable & np.isfinite(lowest) & ~as_obstacles(obstacles, true.shape)
    counted[_goal(goal, true)] = False
    return _mean((choice == true_choice)[counted])


@also_named(predicted_field="V")
def bellman_residual_reachable(
    V: ArrayLike,
    cost_grid: ArrayLike | Task | GraphSpec | str,
    reachable_mask: ArrayLike | None = None,
    *,
    goal: Cell | None = None,
    elevation: ArrayLike | None = None,
) -> float:
    """How far `V` is from obeying its own recursion; 0 for the true field.

    It is the mean of `|V − min over neighbours of (their V + the move's cost)|`, over the mean of
    `|V|`. The goal, by default the lowest cell of `V`, is left out.

    Args:
        cost_grid: The cost of a straight move into each cell; a diagonal costs √2 times that.
            No grid can express climbing, so this may be a cost model instead: a `Scene` or
            `PlanRequest`, which also gives the goal and the obstacles, or a model's name or
            `GraphSpec` together with `elevation`.
    """
    values = as_plane(V, "V").astype(np.float64)
    if isinstance(cost_grid, Task):
        goal = cost_grid.goal if goal is None else goal
        values[_same_shape(cost_grid.obstacles, values, "the task")] = np.inf
    values, _, reachable = _fields(values, values, reachable_mask)
    priced = _move_costs(cost_grid, elevation, values, reachable)
    _, best = _lowest(_neighbour(values, move) + cost for move, cost in priced)
    counted = reachable & np.isfinite(best)
    counted[_goal(goal, values)] = False
    scale = _mean(np.abs(values[counted]))
    return _mean(np.abs(values[counted] - best[counted])) / scale if scale else math.nan


@also_named(predicted_field="pred", oracle_field="oracle")
def local_ordinal_concordance(
    pred: ArrayLike,
    oracle: ArrayLike,
    reachable_mask: ArrayLike | None = None,
    margin: float = 1e-3,
) -> float:
    """Of neighbouring pairs whose true values differ by over `margin`, the share ordered alike."""
    if not margin >= 0:
        raise ValueError(f"margin must be at least 0; got {margin}")
    predicted, true, reachable = _fields(pred, oracle, reachable_mask)
    alike = []
    for move in NEIGHBOURS[4:]:  # each pair once
        paired = reachable & np.isfinite(_neighbour(true, move))
        true_gap = _neighbour(true, move)[paired] - true[paired]
        gap = _neighbour(predicted, move)[paired] - predicted[paired]
        alike.append((np.sign(gap) == np.sign(true_gap))[np.abs(true_gap) > margin])
    return _mean(np.concatenate(alike))


@also_named(predicted_field="pred", oracle_field="oracle")
def field_ssi_mae(
    pred: ArrayLike, oracle: ArrayLike, reachable_mask: ArrayLike | None = None
) -> float:
    """Mean absolute error, in the true field's unit, after the best scale and shift of `pred`.

    >>> field_ssi_mae([[0, 1], [2, 3]], [[10, 30], [50, 70]])
    0.0
    """
    predicted, true, reachable = _fields(pred, oracle, reachable_mask)
    x, y = (field[reachable] - _mean(field[reachable]) for field in (predicted, true))
    slope = x @ y / (x @ x) if x @ x else 0.0
    return _mean(np.abs(slope * x - y))


def _fields(
    pred: ArrayLike, oracle: ArrayLike, reachable_mask: ArrayLike | None
) -> tuple[Floats, Floats, Mask]:
    """Both fields, infinite wherever a cell does not count, and the cells that do."""
    true = as_plane(oracle, "oracle").astype(np.float64)
    predicted = _same_shape(as_plane(pred, "pred"), true, "pred").astype(np.float64)
    reachable = np.isfinite(true)
    if reachable_mask is not None:
        reachable = as_obstacles(reachable_mask, true.shape, "reachable_mask")
    if not (np.isfinite(predicted[reachable]).all() and np.isfinite(true[reachable]).all()):
        raise ValueError("a field is not finite on a reachable cell")
    predicted[~reachable] = true[~reachable] = np.inf
    return predicted, true, reachable


class _Ground(NamedTuple):
    elevation: Floats
    obstacles: Mask
    graph: GraphSpec
    friction: None = None


def _move_costs(
    model: ArrayLike | Task | GraphSpec,
    elevation: ArrayLike | None,
    values: Floats,
    reachable: Mask,
) -> Iterable[tuple[Move, Floats]]:
    """Each move, with its cost from every cell."""
    if isinstance(model, Task):
        return zip(*move_costs(model), strict=True)
    if not isinstance(model, GraphSpec | str):
        grid = _same_shape(as_plane(model, "cost_grid"), values, "cost_grid")
        if not np.isfinite(grid[reachable]).all():
            raise ValueError("cost_grid is not finite on a reachable cell")
        entering = np.where(reachable, grid, 0.0)
        return ((move, _neighbour(entering, move) * math.hypot(*move)) for move in NEIGHBOURS)
    if elevation is None:
        raise ValueError("a cost model needs the elevation")
    heights = _same_shape(as_heights(elevation), values, "elevation")
    graph = GraphSpec.for_objective(model) if isinstance(model, str) else model
    return zip(*move_costs(_Ground(heights, ~reachable, graph)), strict=True)


def _neighbour(field: Floats, move: Move) -> Floats:
    (rows, cols), top, left = field.shape, 2 + move[0], 2 + move[1]
    return np.pad(field, 2, constant_values=np.inf)[top : top + rows, left : left + cols]


def _lowest(fields: Iterator[Floats]) -> tuple[NDArray[np.int8], Floats]:
    """At each cell, which field is the first lowest, and its value."""
    lowest = next(fields)
    which = np.zeros(lowest.shape, dtype=np.int8)
    for index, field in enumerate(fields, start=1):
        which[field < lowest] = index
        lowest = np.minimum(lowest, field)
    return which, lowest


def _goal(goal: Cell | None, field: Floats) -> Cell:
    if goal is None:
        row, col = np.unravel_index(field.argmin(), field.shape)
        return int(row), int(col)
    return as_free_cell(goal, "goal", np.zeros(field.shape, dtype=np.bool_))


def _same_shape(grid: NDArray[Any], field: Floats, name: str) -> NDArray[Any]:
    if grid.shape != field.shape:
        raise ValueError(f"{name} has shape {grid.shape}, but the field has {field.shape}")
    return grid


def _mean(values: NDArray[Any]) -> float:
    return float(values.mean()) if values.size else math.nan
