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
from passage_eval.records.moves import EdgeCosts, is_too_steep, mean_friction, move_cost
from passage_eval.search.solution import CENSORED, FOUND, NO_PATH, Limits

NODE = np.dtype([("cost", "f8"), ("level", "f8"), ("next", "u4"), ("previous", "u4")], align=True)
"""A cell's best known cost, which is −inf if it is blocked; its level; and its list links."""

Nodes = NDArray[Any]
Indices = NDArray[np.uint32]
Scratch = tuple[Indices, Indices, Floats]

BUCKETS = 1024
"""The lists' heads are this many more nodes, after the cells."""

BORDER_ROWS = 2
"""A knight's move reaches two rows. Sideways, the borders of two rows lie together."""

_BATCH = 128
_BANDS_PER_MOVE = 4
_TIED = 1e-13
_INFINITE = math.inf
_PENALTIES = np.array([0, math.inf])  # for a legal move and an illegal one, without a branch
_ROOT_2, _ROOT_5 = math.sqrt(2), math.sqrt(5)
# Cells in no list link to one of two border cells, so that unlinking them needs no test.
_UNSEEN, _CLOSED = 0, 1


class Moves(NamedTuple):
    """The graph as the kernels take it.

    Attributes:
        costs: The cost model, in terms of the nodes' levels.
        released: Whether the search runs forwards on the released graph, which has its own loop.
        shifts: For each move, how far its destination and its two guards lie among the nodes.
        friction: By node; empty if there is none.
        backwards: Whether a move is priced as if it were made the other way.
    """

    costs: EdgeCosts
    released: bool
    shifts: Cells
    lengths: Floats
    friction: Floats
    backwards: bool


class Bound(NamedTuple):
    """A route costs at least `per_cell length + max(0, per_rise rise + on_the_level length)`."""

    per_cell: float
    per_rise: float
    on_the_level: float


class Aim(NamedTuple):
    """The goal's place among the nodes, and the weights of the lower bound on reaching it."""

    row: int
    col: int
    level: float
    bound: Bound
    knights: bool


_move_cost = kernel(move_cost)
_is_too_steep = kernel(is_too_steep)
_mean_friction = kernel(mean_friction)


@kernel
def lay_out(nodes: Nodes, heights: Floats, blocked: Mask, toll: float, datum: float) -> None:
    """Fill `nodes` with the bordered grid and the empty lists. With a toll, levels are tolls."""
    rows, cols = heights.shape
    stride, n_cells = cols + 2, len(nodes) - BUCKETS
    for index in range(BORDER_ROWS * stride + 1):
        _reset(nodes[index], -np.inf, 0.0)
        _reset(nodes[n_cells - 1 - index], -np.inf, 0.0)
    for row in range(rows):
        first = (row + BORDER_ROWS) * stride + 1
        for col in range(cols):
            level = abs(toll * (heights[row, col] - datum)) if toll else heights[row, col]
            _reset(nodes[np.uint64(first + col)], -np.inf if blocked[row, col] else np.inf, level)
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
    bound: Bound,
    guided: bool,
    tolls: Floats,
    limits: Limits,
) -> tuple[int, tuple[int, int, int]]:
    """Settle the cost of every cell that can lie on an optimal route; return status and work.

    `tolls` bound what levels cost from each ring around the goal, and may be all zero.
    A goal on the border is never reached, so that every cell is settled.
    """
    n_moves = len(moves.lengths)
    row, col = divmod(goal, stride)
    aim = Aim(row, col, nodes[goal].level, bound if guided else Bound(0.0, 0.0, 0.0), n_moves > 8)
    floor = _lower_bound(nodes, stride, source, aim, tolls)
    per_band = _BANDS_PER_MOVE / _typical_move(nodes, stride, moves)
    heads = len(nodes) - BUCKETS

    nodes[source].cost = 0.0
    size = n_moves * _BATCH + 1
    improved = np.empty(size, np.uint32)
    scratch = improved, np.empty(size, np.uint32), np.empty(size)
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
            (limits.queue_operations - operations) // (n_moves + 1),
            (limits.live_states - states) // n_moves,
        )
        if allowed <= 0:
            return CENSORED, work
        if not moves.released:
            least = bound.per_cell * (1 - 1e-9)
            n_expanded, n_improved = _expand(nodes, head, allowed, moves, least, scratch)
        else:
            n_expanded, n_improved = _expand_released(
                nodes, stride, head, allowed, moves.costs, improved
            )
        expansions += n_expanded
        operations += n_expanded


@kernel
def trace(nodes: Nodes, stride: int, source: int, goal: int, moves: Moves) -> tuple[Cells, float]:
    """The route and its summed cost. Of tied cells before another, the first by rows is taken."""
    route, total, step, price = [goal], 0.0, np.empty(1, np.uint32), np.empty(1)
    while route[-1] != source:
        here = route[-1]
        for move in range(len(moves.lengths)):
            before = here + moves.shifts[move, 0]
            if 0 <= nodes[before].cost < nodes[here].cost:
                # In row-major order, a move's reverse has the same place from the end.
                step[0] = before * 16 + len(moves.lengths) - 1 - move
                _price(nodes, step, 1, moves, price)
                if nodes[before].cost + price[0] <= nodes[here].cost * (1 + _TIED):
                    route.append(before)
                    total += price[0]
                    break
        else:
            raise ValueError("the costs differ so much that a move's cost is lost in rounding")
    cells = np.empty((len(route), 2), np.int64)
    for back, cell in enumerate(route):
        cells[-1 - back, 0], cells[-1 - back, 1] = cell // stride - BORDER_ROWS, cell % stride - 1
    return cells, total


@kernel
def _price(nodes: Nodes, steps: Indices, count: int, moves: Moves, prices: Floats) -> None:
    """The cost of each step, given as 16 cell + move; infinite if it clips or is too steep."""
    costs, _, shifts, lengths, friction, backwards = moves
    knights = len(lengths) > 8
    guarded = knights or shifts[0, 1] != 0
    for slot in range(count):
        here, move = np.uint64(steps[slot] >> 4), np.uint64(steps[slot] & 15)
        there = np.uint64(np.int64(here) + shifts[move, 0])
        length, left, entered = lengths[move], nodes[here].level, nodes[there].level
        first, second, illegal = here, there, False
        if guarded:
            one = np.uint64(np.int64(here) + shifts[move, 1])
            other = np.uint64(np.int64(here) + shifts[move, 2])
            illegal = (nodes[one].cost < 0) | (nodes[other].cost < 0)
            if knights:
                first, second = one, other
        if costs.max_rise < _INFINITE:
            middle, next_middle = nodes[first].level, nodes[second].level
            illegal |= _is_too_steep(costs, length, left, entered, middle, next_middle)
        if backwards:
            left, entered = entered, left
        cost = _move_cost(costs, length, left, entered)
        if len(friction):
            cost *= _mean_friction(
                friction[here], friction[there], friction[first], friction[second]
            )
        prices[slot] = cost + _PENALTIES[np.uint64(illegal)]


@kernel
def _expand(
    nodes: Nodes, head: int, allowed: int, moves: Moves, least: float, scratch: Scratch
) -> tuple[int, int]:
    """Expand up to `allowed` cells of one list; count them, and the cells noted as improved.

    Pricing a move is the slow part, so the moves that could improve a cell are listed first.
    """
    (improved, steps, prices), shifts = scratch, moves.shifts
    n_expanded, n_steps, kept = 0, np.uint64(0), np.uint64(0)
    cell = int(np.int64(nodes[head].next))
    while cell != head and n_expanded < allowed:
        here = nodes[np.uint64(cell)]
        lowest = here.cost + least
        for first in range(0, len(shifts), 8):  # a loop of known length is unrolled
            for index in range(8):
                move = np.uint64(first + index)
                steps[n_steps] = cell * 16 + first + index
                n_steps += np.uint64(nodes[np.uint64(cell + shifts[move, 0])].cost > lowest)
        cell = int(np.int64(here.next))
        here.next = here.previous = _CLOSED
        n_expanded += 1
    nodes[head].next, nodes[cell].previous = cell, head
    _price(nodes, steps, int(np.int64(n_steps)), moves, prices)
    for slot in range(int(np.int64(n_steps))):
        origin, move = np.uint64(steps[slot] >> 4), np.uint64(steps[slot] & 15)
        there = np.uint64(np.int64(origin) + shifts[move, 0])
        kept = _relax(nodes[there], there, nodes[origin].cost + prices[slot], improved, kept)
    return n_expanded, int(np.int64(kept))


@kernel
def _expand_released(
    nodes: Nodes, stride: int, head: int, allowed: int, costs: EdgeCosts, improved: Indices
) -> tuple[int, int]:
    """`_expand` for the released graph, where every term of the cost but one is known to be 0."""
    size, per_slope, per_climb = costs.cell_size, costs.per_slope, costs.per_climb
    n_expanded, kept = 0, np.uint64(0)
    cell = int(np.int64(nodes[head].next))
    while cell != head and n_expanded < allowed:
        here = nodes[np.uint64(cell)]
        cost, level = here.cost, here.level
        if costs.toll:
            for index in range(8):
                down, across = _neighbour(index)
                there = np.uint64(cell + down * stride + across)
                length = _ROOT_2 if down and across else 1.0
                through = cost + length * size + length * nodes[there].level
                kept = _relax(nodes[there], there, through, improved, kept)
        else:
            for index in range(8):
                down, across = _neighbour(index)
                there = np.uint64(cell + down * stride + across)
                length = _ROOT_2 if down and across else 1.0
                climb = (length * size * per_slope + per_climb) * _positive(
                    nodes[there].level - level
                )
                kept = _relax(nodes[there], there, cost + length * size + climb, improved, kept)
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
def _lower_bound(nodes: Nodes, stride: int, cell: int, aim: Aim, tolls: Floats) -> float:
    """The shortest way to the goal, plus the least that climbs or levels can add."""
    row = np.int64(np.uint32(cell) // np.uint32(stride))
    down, across = abs(row - aim.row), abs(cell - row * stride - aim.col)
    ring = max(down, across)
    aside = min(down, across)
    length = ring + (_ROOT_2 - 1) * aside
    if aim.knights:  # each takes the place of a straight move and a diagonal one
        length -= (1 + _ROOT_2 - _ROOT_5) * min(aside, ring - aside)
    rise, bound = aim.level - nodes[np.uint64(cell)].level, aim.bound
    climb = _positive(bound.per_rise * rise + bound.on_the_level * length)
    return float(bound.per_cell * length + climb + tolls[np.uint64(ring)])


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
    """The mean cost of a sample of straight moves between free cells, on the easier ground."""
    size = moves.costs.cell_size
    total, count, ease = size, 1, 0.0
    n_cells = len(nodes) - BUCKETS
    for cell in range(stride, n_cells - stride, 1 + 2 * (n_cells // 1024)):
        here, there = nodes[cell], nodes[cell + (stride if count % 2 else 1)]
        if min(here.cost, there.cost) > 0:
            cost = _move_cost(moves.costs, 1.0, here.level, there.level)
            total += min(cost, 2 * size) if moves.costs.walking else cost  # routes avoid cliffs
            count += 1
            ease += 1 / moves.friction[cell] if len(moves.friction) else 0.0
    return total / (ease or count)


@kernel
def _reset(node: Any, cost: float, level: float) -> None:
    node.cost, node.level = cost, level
    node.next = node.previous = _UNSEEN


@kernel
def _positive(value: float) -> float:
    return value if value > 0 else 0.0


@kernel
def ring_tolls(heights: Floats, goal: Cell, scale: float, datum: float, knights: bool) -> Floats:
    """The least that the levels cost on the way in from each square ring around the goal.

    A route from ring k enters every ring inside it, and pays at least the lowest level,
    `|scale (height − datum)|`, of each. A knight's move may skip a ring, but is √5 cells long.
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
        if knights and ring > 1:
            tolls[ring] = min(tolls[ring], tolls[ring - 2] + _ROOT_5 * scale * lowest[ring - 2])
    return tolls


@kernel
def _nearest(heights: Floats, datum: float) -> float:
    # Floats that are not negative have the order of their bits, and whole numbers are compared
    # several at a time.
    least = np.float64(np.inf).view(np.int64)
    for index in range(len(heights)):
        least = min(least, np.float64(abs(heights[index] - datum)).view(np.int64))
    return float(np.int64(least).view(np.float64))
