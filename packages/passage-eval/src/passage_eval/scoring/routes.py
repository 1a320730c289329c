"""Whether a route is legal, and what it costs. Nothing is ever rounded or clipped."""

from collections.abc import Iterator, Sized
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from passage_eval.limits import MAX_ROUTE_CELLS
from passage_eval.records import Cell, Cells, Floats, Mask, Task
from passage_eval.records.graph import restricts_moves
from passage_eval.records.moves import Ground, move_set, steps_from


@dataclass(frozen=True, eq=False)
class RouteCheck:
    """The verdict on a route's legality.

    Attributes:
        cells: The route as whole cells if it is connected, else None.
        obstacle_cells: How many waypoints are blocked, and how many other moves clip a blocked
            cell that the rules protect, whether or not the route is connected.
        problem: Why the route is not valid, in plain words; empty if it is valid.
    """

    cells: Cells | None
    obstacle_cells: int
    empty: bool
    problem: str

    @property
    def connected(self) -> bool:
        """Whether it would be legal from start to goal if nothing were blocked."""
        return self.cells is not None

    @property
    def violation(self) -> bool:
        return self.obstacle_cells > 0

    @property
    def valid(self) -> bool:
        return self.connected and not self.violation


def route_array(path: Any) -> Floats | None:
    """Whatever a planner returned as `(n, 2)` numbers, or None if it is no list of pairs."""
    try:
        if isinstance(path, Iterator):
            path = list(islice(path, MAX_ROUTE_CELLS + 1))
        if isinstance(path, Sized) and len(path) > MAX_ROUTE_CELLS:
            return None
        points = np.asarray([] if path is None else path)
    except Exception:  # a planner's own array type may raise anything on conversion
        return None
    if points.ndim and not len(points):
        return np.empty((0, 2))
    if points.shape[1:] != (2,) or points.dtype.kind not in "iuf":
        return None
    return points.astype(np.float64)


def check_route(path: Any, task: Task) -> RouteCheck:
    """Judge a route on a task. Malformed output is a failure, never an exception."""
    restricted = task if restricts_moves(task.graph) else None
    return check_route_on(path, task.obstacles, task.start, task.goal, restricted)


def check_route_on(
    path: Any, obstacles: Mask, start: Cell, goal: Cell, ground: Ground | None = None
) -> RouteCheck:
    """`check_route` with eight free moves, unless `ground` has other rules."""
    points = route_array(path)
    if points is None:
        problem = f"the route is not a list of at most {MAX_ROUTE_CELLS:,} (row, col) pairs"
        return RouteCheck(None, 0, False, problem)
    if not len(points):
        return RouteCheck(None, 0, True, "the route is empty")
    usable = (points == np.trunc(points)) & (points >= 0) & (points < obstacles.shape)
    on_grid = usable[:, 0] & usable[:, 1]
    cells = points[on_grid].astype(np.int64)
    blocked = obstacles[cells[:, 0], cells[:, 1]]
    numbers = _move_numbers(cells, ground.graph.moves if ground else "8")
    clipping, steep = np.zeros((2, len(numbers)), np.bool_)
    if ground is not None:
        taken = (numbers >= 0) & (np.diff(np.flatnonzero(on_grid)) == 1)
        steps = steps_from(ground, cells[:-1][taken], numbers[taken])
        clipping[taken], steep[taken] = steps.clipping, steps.steep
    n_blocked = int(np.count_nonzero(blocked) + np.count_nonzero(clipping))
    if len(cells) < len(points):
        return RouteCheck(None, n_blocked, False, _off_grid(points, int(on_grid.argmin())))
    if problem := _disconnection(cells, numbers, start, goal):
        return RouteCheck(None, n_blocked, False, problem)
    if blocked.any():
        problem = f"the route enters the blocked cell {_cell(cells[blocked.argmax()])}"
    elif ground and clipping.any():
        how = "passes over" if ground.graph.moves == "16" else "cuts the corner of"
        problem = f"{_move(cells, clipping)} {how} a blocked cell"
    elif ground and steep.any():
        limit = ground.graph.max_slope_degrees
        problem = f"{_move(cells, steep)} is steeper than the slope limit of {limit:g} degrees"
    return RouteCheck(None if steep.any() else cells, n_blocked, False, problem)


def route_cost(cells: Cells, task: Task) -> float:
    """The cost of a connected route under the task's cost model and friction."""
    return float(steps_from(task, cells[:-1], _move_numbers(cells, task.graph.moves)).costs.sum())


def _move_numbers(cells: Cells, moves: str) -> Cells:
    """Which move each step is; −1 if the graph has no such move."""
    steps = np.minimum(np.maximum(cells[1:] - cells[:-1] + 3, 0), 6)
    return move_set(moves).numbers[steps[:, 0], steps[:, 1]]


def _move(cells: Cells, wrong: Mask) -> str:
    first = wrong.argmax()
    return f"the move from {_cell(cells[first])} to {_cell(cells[first + 1])}"


def _off_grid(points: Floats, index: int) -> str:
    row, col = points[index].tolist()
    fault = "is outside the grid" if row.is_integer() and col.is_integer() else "is no whole cell"
    return f"waypoint {index}, ({row:.12g}, {col:.12g}), {fault}"


def _disconnection(cells: Cells, numbers: Cells, start: Cell, goal: Cell) -> str:
    first, last = _cell(cells[0]), _cell(cells[-1])
    if (first, last) != (start, goal):
        if (first, last) == (goal, start):
            return "the route runs from the goal to the start; reverse it"
        if (first[::-1], last[::-1]) == (start, goal):
            return "the route's ends are (col, row); cells must be (row, col)"
        if first != start:
            return f"the route begins at {first}, not at the start {start}"
        return f"the route ends at {last}, not at the goal {goal}"
    if len(cells) < 2:
        return "the route has only one cell"
    wrong = np.flatnonzero(numbers < 0)
    if not len(wrong):
        return ""
    here, there = _cell(cells[wrong[0]]), _cell(cells[wrong[0] + 1])
    if here == there:
        return f"the route repeats {here} in place"
    return f"the route jumps from {here} to {there}"


def _cell(pair: Cells) -> Cell:
    return int(pair[0]), int(pair[1])
