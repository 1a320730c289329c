"""Best-first search over a field of rates, for decoders and repairs, which know no costs."""

import heapq
import math

import numpy as np

from passage_eval._jit import kernel
from passage_eval.records import Cell, Cells, Floats, Mask
from passage_eval.records.moves import Ground, legal_moves, move_set
from passage_eval.search.solution import CENSORED, FOUND, NO_PATH, Limits, Solution, as_solution


def best_first(
    rates: Floats,
    ground: Ground,
    source: Cell,
    targets: Cells,
    limits: Limits,
    *,
    eagerness: float = 0.0,
) -> Solution:
    """A route from `source` to whichever of `targets` is reached first.

    A move costs its length in cells times the rate of the cell entered. Cells are expanded once,
    by cost plus `eagerness` times the octile distance to the last target, then in row-major order.
    """
    obstacles, moves = ground.obstacles, move_set(ground.graph.moves)
    if rates.shape != obstacles.shape:
        raise ValueError(f"the field has shape {rates.shape}, but the task has {obstacles.shape}")
    is_target = np.zeros_like(obstacles)
    is_target[targets[:, 0], targets[:, 1]] = True
    aim = int(targets[-1, 0]), int(targets[-1, 1])
    rates = np.array(rates, dtype=np.float64, order="C")
    graph = moves.offsets, moves.lengths, legal_moves(ground)
    found = _search(rates, obstacles.copy(), *graph, is_target, source, aim, eagerness, limits)
    return as_solution(*found)


@kernel
def _search(
    rates: Floats,
    closed: Mask,
    offsets: Cells,
    lengths: Floats,
    legal: Mask,
    is_target: Mask,
    source: Cell,
    aim: Cell,
    eagerness: float,
    limits: Limits,
) -> tuple[int, Cells, float, tuple[int, int, int]]:
    rows, cols = rates.shape
    cost = np.full((rows, cols), np.inf)
    parent = np.full(rows * cols, -1)
    cost[source] = 0.0
    heap = [(0.0, source[0] * cols + source[1])]
    expansions, operations, states = 0, 1, 1
    status, row, col = NO_PATH, 0, 0
    while heap and status == NO_PATH:
        if operations >= limits.queue_operations:
            status = CENSORED
            break
        row, col = divmod(heapq.heappop(heap)[1], cols)
        operations += 1
        if closed[row, col]:
            continue
        if is_target[row, col]:
            status = FOUND
        elif not (
            expansions < limits.expansions
            and operations + len(lengths) <= limits.queue_operations
            and states + len(lengths) <= limits.live_states
        ):
            status = CENSORED
        else:
            closed[row, col] = True
            expansions += 1
            for move in range(len(lengths)):
                r, c = row + offsets[move, 0], col + offsets[move, 1]
                if not (legal[move, row, col] if legal.size else 0 <= r < rows and 0 <= c < cols):
                    continue
                through = cost[row, col] + lengths[move] * rates[r, c]
                if not closed[r, c] and through < cost[r, c]:
                    states += parent[r * cols + c] < 0
                    cost[r, c], parent[r * cols + c] = through, row * cols + col
                    down, across = abs(r - aim[0]), abs(c - aim[1])
                    octile = max(down, across) + (math.sqrt(2.0) - 1) * min(down, across)
                    heapq.heappush(heap, (through + eagerness * octile, r * cols + c))
                    operations += 1
    backwards = [row * cols + col]
    while parent[backwards[-1]] >= 0:
        backwards.append(parent[backwards[-1]])
    path = np.empty((len(backwards), 2), np.int64)
    for index, cell in enumerate(backwards):
        path[-1 - index, 0], path[-1 - index, 1] = divmod(cell, cols)
    return status, path, cost[row, col], (expansions, operations, states)
