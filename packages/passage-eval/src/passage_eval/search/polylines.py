"""The rule that turns a line in continuous coordinates into the cheapest route that follows it.

A cell's square reaches a little past its borders, so a point lies in one, two or four squares.
The line is first reduced to its zones: the sets of squares that it passes through, in order.
These do not depend on where the line has its points. Along one axis, zone 2k is cell k alone,
and zone 2k + 1 is cells k and k + 1. One pass over the zones then carries every move that is
under way, and ends it once a zone has no cell in the move's rectangle.
"""

from typing import Any

import numpy as np

from passage_eval._jit import kernel
from passage_eval.limits import MAX_ROUTE_CELLS
from passage_eval.records import Cells, Floats, Task
from passage_eval.records.moves import move_set, steps_from
from passage_eval.scoring import RouteCheck, check_route, route_array

_REACH = 0.5 + 1 / 128
_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
_MOST_UNDER_WAY = 6 * 6 * 16 + 1  # such a move began within two cells of the zone


def check_line(path: Any, task: Task) -> RouteCheck:
    """Judge a line. If it can be followed, the check's cells are the route that is scored."""
    points, shape = route_array(path), task.obstacles.shape
    if points is None or not len(points):
        return check_route(path, task)
    line, problem = points, _misplacement(points, task)
    if not problem:
        line = np.concatenate([[task.start], points, [task.goal]])
    line = np.clip(line[np.isfinite(line).all(axis=1)], -1e9, 1e9)
    zones = _zone_of(line)
    if np.abs(np.diff(np.floor(line + 0.5), axis=0)).sum() > MAX_ROUTE_CELLS:
        problem = problem or f"the line crosses more than {MAX_ROUTE_CELLS:,} borders of cells"
    elif len(line):
        zones = _zones_along(line, zones)
    # Each zone's four corners; one that is off the grid or outside the zone is numbered −1.
    corners = zones[:, None] // 2 + _CORNERS
    inside = ((corners >= 0) & (corners < shape) & (zones[:, None] % 2 >= _CORNERS)).all(axis=2)
    places, numbers = np.unique(corners[inside] @ (shape[1], 1), return_inverse=True)
    cells, members = np.stack(np.divmod(places, shape[1]), axis=1), np.full(inside.shape, -1)
    members[inside] = numbers
    free = inside.copy()
    free[inside] = ~task.obstacles.flat[places][numbers]
    walled = inside & ~free.any(axis=1, keepdims=True)
    if not problem:
        offsets = move_set(task.graph.moves).offsets
        route, reached = _cheapest(zones, members, cells, offsets, _costs_from(cells, task))
        if len(route):
            return check_route(route, task)
        problem = _obstruction(cells[members[walled]], zones[reached] // 2, task)
    return RouteCheck(None, len(np.unique(members[walled])), False, problem)


def _misplacement(points: Floats, task: Task) -> str:
    on_grid = (points >= -_REACH) & (points <= np.add(task.obstacles.shape, _REACH - 1))
    if len(outside := np.flatnonzero(~on_grid.all(axis=1))):
        return f"point {outside[0]} of the line, {_text(points[outside[0]])}, is outside the grid"
    for verb, point, name, end in (
        ("begins", points[0], "start", task.start),
        ("ends", points[-1], "goal", task.goal),
    ):
        if np.hypot(*(point - end)) > 1:
            return f"the line {verb} at {_text(point)}, more than 1 cell from the {name} {end}"
    return ""


def _obstruction(blocked: Cells, reached: Cells, task: Task) -> str:
    if len(blocked):
        return f"the line enters the blocked cell {_text(blocked[0])}"
    limit = task.graph.max_slope_degrees
    rules = f"moves {task.graph.moves}" + (f", slope limit {limit:g} degrees" if limit else "")
    return f"no legal moves follow the line beyond {_text(np.maximum(reached, 0))} ({rules})"


def _text(point: Floats | Cells) -> str:
    return f"({point[0]:.6g}, {point[1]:.6g})"


def _zone_of(points: Floats) -> Cells:
    """The sum of the first and the last cell whose square holds each coordinate."""
    return np.asarray(np.ceil(points - _REACH) + np.floor(points + _REACH), dtype=np.int64)


def _zones_along(line: Floats, at_points: Cells) -> Cells:
    """Every zone in turn, except those that are only passed between a smaller and a larger one."""
    jumps = np.diff(at_points, axis=0)
    counts = np.abs(jumps).ravel()
    segment, axis = np.divmod(np.repeat(np.arange(len(counts)), counts), 2)
    sign = np.sign(jumps[segment, axis])
    nth = np.arange(len(axis)) - np.repeat(counts.cumsum() - counts, counts)
    entered = at_points[segment, axis] + sign * (nth + 1)
    lower = np.minimum(entered, entered - sign)
    border = np.where(lower % 2, lower // 2 + _REACH, lower // 2 + 1 - _REACH)
    origin = line[segment, axis]
    when = (border - origin) / (line[segment + 1, axis] - origin)
    grows = entered % 2 == 1
    order = np.lexsort((~grows, when, segment))  # squares are closed, so entering comes first
    changes = np.zeros((len(order) + 1, 2), np.int64)
    changes[0], changes[np.arange(len(order)) + 1, axis[order]] = at_points[0], sign[order]
    kept = np.ones(len(changes), np.bool_)
    kept[1:-1] = grows[order][1:] != grows[order][:-1]
    return np.asarray(changes.cumsum(axis=0)[kept])


def _costs_from(cells: Cells, task: Task) -> Floats:
    """`(n, K)`; the cost of each move from each cell, which is infinite unless it is legal."""
    ends = cells[:, None] + move_set(task.graph.moves).offsets
    on_grid = ((ends >= 0) & (ends < task.obstacles.shape)).all(axis=2)
    origin, move = np.nonzero(on_grid)
    costs = np.full(on_grid.shape, np.inf)
    costs[on_grid] = steps_from(task, cells[origin], move).legal_costs
    return costs


@kernel
def _cheapest(
    zones: Cells, members: Cells, cells: Cells, offsets: Cells, costs: Floats
) -> tuple[Cells, int]:
    """The route, empty if there is none, and the last zone in which any move ended.

    An arrival is a cell of a zone, numbered 4 zone + corner. Of equal costs the first is kept.
    """
    arrived, came_from = np.full(members.size, np.inf), np.full(members.size, -1)
    # A move under way has the arrival at which it began, its number, and the cost at its end.
    began, moves = np.empty(_MOST_UNDER_WAY, np.int64), np.empty(_MOST_UNDER_WAY, np.int64)
    totals, slot_of, members = np.empty(_MOST_UNDER_WAY), np.full(costs.shape, -1), members.ravel()
    arrived[0], count, reached = 0.0, 0, 0
    for zone in range(len(zones)):
        before, count = count, 0
        for slot in range(before):
            cell, move, stays = members[began[slot]], moves[slot], True
            for axis in range(2):
                first, last = cells[cell, axis], cells[cell, axis] + offsets[move, axis]
                stays &= 2 * min(first, last) - 1 <= zones[zone, axis] <= 2 * max(first, last) + 1
            slot_of[cell, move] = count if stays else -1
            began[count], moves[count], totals[count] = began[slot], move, totals[slot]
            count += stays
        changed = True
        while changed:  # several moves can follow a single point
            changed = False
            for arrival in range(4 * zone, 4 * zone + 4):
                cell = members[arrival]
                for slot in range(count if cell >= 0 else 0):
                    origin, move = members[began[slot]], moves[slot]
                    if (
                        cells[origin, 0] + offsets[move, 0] == cells[cell, 0]
                        and cells[origin, 1] + offsets[move, 1] == cells[cell, 1]
                        and totals[slot] < arrived[arrival]
                    ):
                        arrived[arrival], came_from[arrival] = totals[slot], began[slot]
                        reached = zone
                for move in range(len(offsets) if cell >= 0 else 0):
                    total, slot = arrived[arrival] + costs[cell, move], slot_of[cell, move]
                    if total < (np.inf if slot < 0 else totals[slot]):
                        if slot < 0:
                            slot, slot_of[cell, move], count = count, count, count + 1
                        began[slot], moves[slot], totals[slot], changed = arrival, move, total, True
    backwards = [len(members) - 4]
    while came_from[backwards[-1]] >= 0:
        backwards.append(came_from[backwards[-1]])
    route = cells[members[np.array(backwards[::-1])]]
    return route[: len(route) if arrived[-4] < np.inf else 0], reached
