"""Exact A* over a ring of buckets.

Cells lie in one flat array with a blocked border, so no move needs a bounds test. Open cells hang
in doubly linked lists, one for each narrow band of priority. Within a band they are taken in any
order, and a cell whose cost later falls is opened again, so the result is exact whatever the
bands' width; the width only decides how much work is repeated.

Whether a move improves a cell is a coin toss to the processor, and a wrong guess costs more than
the move. So cells are expanded in batches, without branches, and the improved ones are queued
afterwards. Indices are unsigned, which spares numba's test for negative ones.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from passage_eval._jit import kernel
from passage_eval.records import Cell, Cells, Floats, Mask
from passage_eval.search.solution import CENSORED, FOUND, NO_PATH, Limits

NODE = np.dtype([("cost", "f8"), ("level", "f8"), ("next", "u4"), ("previous", "u4")], align=True)
"""A cell's best known cost, which is −inf if it is blocked; its level; and its list links."""

Nodes = NDArray[Any]
Indices = NDArray[np.uint32]

BUCKETS = 1024
"""The lists' heads are this many more nodes, after the cells."""

_BATCH = 128
_BANDS_PER_MOVE = 4
_TIED = 1e-13
_ROOT_2 = math.sqrt(2)
# Cells in no list link to one of two border cells, so that unlinking them needs no test.
_UNSEEN, _CLOSED = 0, 1


class Moves(NamedTuple):
    """What moves cost, in terms of each cell's level, `scale (height − datum)`.

    A move of length 1 or √2 costs `length (size + terrain) + per_climb rise`. If `climbing`, rise
    is the gain in level, and terrain is `per_slope rise`. If not, terrain is the absolute level
    of the cell entered or, in a search that runs `backwards`, of the cell left.
    """

    size: float
    scale: float
    datum: float
    per_slope: float
    per_climb: float
    climbing: bool
    backwards: bool
    cut_corners: bool


class Aim(NamedTuple):
    """The goal's place among the nodes, and the weights of the lower bound on reaching it."""

    row: int
    col: int
    level: float
    per_cell: float
    per_rise: float


@kernel
def lay_out(nodes: Nodes, heights: Floats, blocked: Mask, moves: Moves) -> None:
    """Fill `nodes` with the bordered grid and the empty lists."""
    rows, cols = heights.shape
    stride, n_cells = cols + 2, len(nodes) - BUCKETS
    for index in range(stride + 1):
        _reset(nodes[index], -np.inf, 0.0)
        _reset(nodes[n_cells - 1 - index], -np.inf, 0.0)
    for row in range(rows):
        first = (row + 1) * stride + 1
        for col in range(cols):
            level = moves.scale * (heights[row, col] - moves.datum)
            cost = -np.inf if blocked[row, col] else np.inf
            _reset(nodes[np.uint64(first + col)], cost, level if moves.climbing else abs(level))
        _reset(nodes[first + cols], -np.inf, 0.0)
        _reset(nodes[first + cols + 1], -np.inf, 0.0)
    for head in range(n_cells, len(nodes)):
        nodes[head].next = nodes[head].previous = head


@kernel
def search(
    nodes: Nodes,
    stride: int,
    source: int,
    goal: int,
    moves: Moves,
    guided: bool,
    tolls: Floats,
    limits: Limits,
) -> tuple[int, tuple[int, int, int]]:
    """Settle the cost of every cell that can lie on an optimal route; return status and work.

    `tolls` bound what levels cost from each ring around the goal, and may be all zero.
    A goal on the border is never reached, so that every cell is settled.
    """
    per_rise = moves.size * moves.per_slope + moves.per_climb
    row, col = divmod(goal, stride)
    aim = Aim(row, col, nodes[goal].level, moves.size * guided, per_rise * guided)
    floor = _lower_bound(nodes, stride, source, aim, tolls)
    per_band = _BANDS_PER_MOVE / _typical_move(nodes, stride, moves)
    heads = len(nodes) - BUCKETS

    nodes[source].cost = 0.0
    improved = np.empty(8 * _BATCH + 1, np.uint32)
    improved[0], n_improved = source, 1
    band, last_band = 0, 0
    expansions, operations, states = 0, 0, 0
    while True:
        for slot in range(n_improved):
            cell = improved[slot]
            ahead = _lower_bound(nodes, stride, int(np.int64(cell)), aim, tolls)
            priority = nodes[cell].cost + ahead
            # A priority beyond the ring waits in its last bucket; taking it early is harmless.
            its_band = max(band, int(min((priority - floor) * per_band, band + BUCKETS - 1.0)))
            last_band = max(last_band, its_band)
            states += nodes[cell].next == _UNSEEN
            _move_to_list(nodes, cell, np.uint32(heads + (its_band & (BUCKETS - 1))))
        operations += n_improved

        head = heads + band % BUCKETS
        while nodes[head].next == head and band <= last_band:
            band += 1
            head = heads + band % BUCKETS
        work = expansions, operations, states
        # The margin keeps a tied route that rounding has put in the next band.
        if band > last_band or (goal and band > (nodes[goal].cost * (1 + 1e-9) - floor) * per_band):
            return (FOUND if 0 <= nodes[goal].cost < np.inf else NO_PATH), work
        allowed = min(
            _BATCH,
            limits.expansions - expansions,
            (limits.queue_operations - operations) // 9,
            (limits.live_states - states) // 8,
        )
        if allowed <= 0:
            return CENSORED, work
        n_expanded, n_improved = _expand(nodes, stride, head, allowed, moves, improved)
        expansions += n_expanded
        operations += n_expanded


@kernel
def trace(nodes: Nodes, stride: int, source: int, goal: int, moves: Moves) -> tuple[Cells, float]:
    """The route and its summed cost. Of tied cells before another, the first by rows is taken."""
    route, total = [goal], 0.0
    while route[-1] != source:
        here = route[-1]
        for index in range(8):
            down, across = _neighbour(index)
            before = nodes[here + down * stride + across]
            length = _ROOT_2 if down and across else 1.0
            cost = _move_cost(before.level, nodes[here].level, length, moves)
            if (
                0 <= before.cost < nodes[here].cost
                and before.cost + cost <= nodes[here].cost * (1 + _TIED)
                and (moves.cut_corners or _clears_corner(nodes, here, down * stride, across))
            ):
                route.append(here + down * stride + across)
                total += cost
                break
        else:
            raise ValueError("the cost weight is so large that a move's length is lost in rounding")
    cells = np.empty((len(route), 2), np.int64)
    for step, cell in enumerate(route):
        cells[-1 - step, 0], cells[-1 - step, 1] = cell // stride - 1, cell % stride - 1
    return cells, total


@kernel
def _expand(
    nodes: Nodes, stride: int, head: int, allowed: int, moves: Moves, improved: Indices
) -> tuple[int, int]:
    """Expand up to `allowed` cells of one list; count them, and the cells noted as improved."""
    # The released objectives get loops of their own, in which no move tests the flags.
    entering = moves.cut_corners and not (moves.climbing or moves.backwards)
    climbing = moves.cut_corners and moves.climbing
    n_expanded, kept = 0, np.uint64(0)
    cell = int(np.int64(nodes[head].next))
    while cell != head and n_expanded < allowed:
        here = nodes[np.uint64(cell)]
        cost, level = here.cost, here.level
        if entering:
            for index in range(8):
                down, across = _neighbour(index)
                there = np.uint64(cell + down * stride + across)
                length = _ROOT_2 if down and across else 1.0
                through = cost + length * moves.size + length * nodes[there].level
                kept = _relax(nodes[there], there, through, improved, kept)
        elif climbing:
            for index in range(8):
                down, across = _neighbour(index)
                there = np.uint64(cell + down * stride + across)
                length = _ROOT_2 if down and across else 1.0
                through = (
                    cost + length * moves.size + _climb(level, nodes[there].level, length, moves)
                )
                kept = _relax(nodes[there], there, through, improved, kept)
        else:
            for index in range(8):
                down, across = _neighbour(index)
                if moves.cut_corners or _clears_corner(nodes, cell, down * stride, across):
                    there = np.uint64(cell + down * stride + across)
                    length = _ROOT_2 if down and across else 1.0
                    through = cost + _move_cost(level, nodes[there].level, length, moves)
                    kept = _relax(nodes[there], there, through, improved, kept)
        cell = int(np.int64(here.next))
        here.next = here.previous = _CLOSED
        n_expanded += 1
    nodes[head].next, nodes[cell].previous = cell, head
    return n_expanded, int(np.int64(kept))


@kernel
def _relax(
    node: Any, index: np.uint64, cost: float, improved: Indices, kept: np.uint64
) -> np.uint64:
    """Always write the index, but keep it only if the cost fell."""
    known = node.cost
    node.cost = cost if cost < known else known
    improved[kept] = index
    return kept + np.uint64(cost < known)


@kernel
def _neighbour(index: int) -> tuple[int, int]:
    """The eight moves as rows down and columns across, in row-major order."""
    place = index + (index >= 4)
    return place // 3 - 1, place % 3 - 1


@kernel
def _move_cost(left: float, entered: float, length: float, moves: Moves) -> float:
    if moves.climbing:
        return length * moves.size + _climb(left, entered, length, moves)
    return length * (moves.size + (left if moves.backwards else entered))


@kernel
def _climb(left: float, entered: float, length: float, moves: Moves) -> float:
    return (length * moves.size * moves.per_slope + moves.per_climb) * _positive(entered - left)


@kernel
def _clears_corner(nodes: Nodes, cell: int, down: int, across: int) -> bool:
    return bool(min(nodes[cell + down].cost, nodes[cell + across].cost) >= 0)


@kernel
def _lower_bound(nodes: Nodes, stride: int, cell: int, aim: Aim, tolls: Floats) -> float:
    """The octile distance to the goal, plus the least that climbs or levels can add."""
    row = np.int64(np.uint32(cell) // np.uint32(stride))
    down, across = abs(row - aim.row), abs(cell - row * stride - aim.col)
    ring = max(down, across)
    octile = ring + (_ROOT_2 - 1) * min(down, across)
    rise = _positive(aim.level - nodes[np.uint64(cell)].level)
    return float(aim.per_cell * octile + aim.per_rise * rise + tolls[np.uint64(ring)])


@kernel
def _move_to_list(nodes: Nodes, cell: np.uint32, head: np.uint32) -> None:
    node = nodes[cell]
    following, preceding = node.next, node.previous
    nodes[preceding].next, nodes[following].previous = following, preceding
    last = nodes[head].previous
    node.next, node.previous = head, last
    nodes[last].next = nodes[head].previous = cell


@kernel
def _typical_move(nodes: Nodes, stride: int, moves: Moves) -> float:
    """The mean cost of a sample of straight moves between free cells."""
    total, count = moves.size, 1
    n_cells = len(nodes) - BUCKETS
    for cell in range(stride, n_cells - stride, 1 + 2 * (n_cells // 1024)):
        here, there = nodes[cell], nodes[cell + (stride if count % 2 else 1)]
        if min(here.cost, there.cost) > 0:
            total += _move_cost(here.level, there.level, 1.0, moves)
            count += 1
    return total / count


@kernel
def _reset(node: Any, cost: float, level: float) -> None:
    node.cost, node.level = cost, level
    node.next = node.previous = _UNSEEN


@kernel
def _positive(value: float) -> float:
    return value if value > 0 else 0.0


@kernel
def ring_tolls(heights: Floats, goal: Cell, scale: float, datum: float) -> Floats:
    """The least that the levels cost on the way in from each square ring around the goal.

    A move crosses one ring at most, so a route from ring k enters every ring inside it, and pays
    at least the lowest level, `|scale (height − datum)|`, of each.
    """
    rows, cols = heights.shape
    lowest = np.full(max(rows, cols), np.inf)
    # A ring's sides lie in two columns, over as many rows either way as it is far from the goal.
    down_columns = np.full(cols, np.inf)
    for ring in range(len(lowest)):
        left, right = goal[1] - ring, goal[1] + ring
        for row in (goal[0] - ring, goal[0] + ring):
            if 0 <= row < rows:
                for col in range(cols):
                    gap = abs(heights[row, col] - datum)
                    down_columns[col] = gap if gap < down_columns[col] else down_columns[col]
                lowest[ring] = min(
                    lowest[ring], _nearest(heights[row, max(left, 0) : right + 1], datum)
                )
        for col in (left, right):
            if 0 <= col < cols:
                lowest[ring] = min(lowest[ring], down_columns[col])

    tolls = np.zeros(len(lowest))
    for ring in range(1, len(lowest)):
        tolls[ring] = tolls[ring - 1] + scale * lowest[ring - 1]
    return tolls


@kernel
def _nearest(heights: Floats, datum: float) -> float:
    least = np.inf
    for index in range(len(heights)):
        gap = abs(heights[index] - datum)
        least = gap if gap < least else least
    return least
