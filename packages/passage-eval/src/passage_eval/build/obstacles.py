"""Random obstacle fields of super-ellipses, from diamonds to near rectangles."""

import math

import numpy as np

from passage_eval.records import Cell, Cells, Mask

MAX_COVERAGE = 0.30

_MAX_SHAPES = 200
_MAX_REDRAWS = 10
_MAX_EXPONENT = 80


def draw_obstacles(rng: np.random.Generator, side: int, start: Cell, goal: Cell) -> Mask:
    """Add shapes that spare both endpoints, stopping short of a coverage drawn up to 30%."""
    allowed = rng.uniform(0, MAX_COVERAGE) * side**2
    blocked = np.zeros((side, side), dtype=np.bool_)
    covered = 0
    for _ in range(_MAX_SHAPES):
        for _ in range(_MAX_REDRAWS):
            rows, cols = _draw_shape(rng, side)
            if not any(((rows == row) & (cols == col)).any() for row, col in (start, goal)):
                break
        else:
            break
        covered += int(np.count_nonzero(~blocked[rows, cols]))
        if covered > allowed:
            break
        blocked[rows, cols] = True
    return blocked


def _draw_shape(rng: np.random.Generator, side: int) -> tuple[Cells, Cells]:
    smallest = max(1, side // 50)
    extent = rng.integers(smallest, max(smallest, side // 4), 2, endpoint=True)
    half_width, half_height = np.maximum(extent / 2, 1)
    row, col = rng.integers(0, side, 2)
    angle = rng.uniform(0, 2 * math.pi)
    exponent = math.exp(rng.uniform(0, math.log(_MAX_EXPONENT)))

    reach = math.ceil(math.hypot(half_width, half_height))
    top, left = max(0, row - reach), max(0, col - reach)
    down = np.arange(top, min(side, row + reach + 1))[:, None] - row
    across = np.arange(left, min(side, col + reach + 1)) - col
    x = np.abs(across * math.cos(angle) + down * math.sin(angle)) / half_width
    y = np.abs(down * math.cos(angle) - across * math.sin(angle)) / half_height
    rows, cols = np.nonzero((x <= 1) & (y <= 1))
    inside = x[rows, cols] ** exponent + y[rows, cols] ** exponent <= 1
    return rows[inside] + top, cols[inside] + left
