"""A lower bound on what the terrain adds to a route, where cells cost by their height."""

import numpy as np

from passage_eval._jit import kernel
from passage_eval.contracts import Cell, Floats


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
