"""The Chamfer distance to the nearest true line."""

import math

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval._jit import jit
from sospa_eval.scoring.candidates import Candidates
from sospa_eval.scoring.resampling import Polylines

_SLACK = 1 + 1e-6  # wider than float32's rounding, which can turn a larger distance into a tie


@jit
def nearest_by_chamfer(
    preds: Polylines, truth: Polylines, candidates: Candidates, reach: float, single: bool
) -> tuple[Ints, Floats]:
    """For each entry of `candidates`, its nearest line (the first on a tie) and the distance.

    Beyond `reach` these may be −1 and infinity. `single` rounds distances to float32.
    """
    nearest = np.empty(len(candidates.pred), np.int64)
    distances = np.empty(len(candidates.pred))
    ours, theirs = preds.boxes, truth.boxes
    for index, pred in enumerate(candidates.pred):
        best_line, best = -1, math.inf
        for line in range(candidates.first[index], candidates.stop[index]):
            limit = min(best, reach) * _SLACK
            dx = max(ours[pred, 0] - theirs[line, 2], theirs[line, 0] - ours[pred, 2])
            dy = max(ours[pred, 1] - theirs[line, 3], theirs[line, 1] - ours[pred, 3])
            if max(dx, dy) > limit:
                continue
            back = _mean_to_box(truth, line, ours, pred)
            if back > 2 * limit or back + _mean_to_box(preds, pred, theirs, line) > 2 * limit:
                continue
            there = _mean_to_line(preds, pred, truth, line)
            if there + back > 2 * limit:
                continue
            distance = (there + _mean_to_line(truth, line, preds, pred)) / 2
            if single:
                distance = float(np.float32(distance))
            if distance < best:
                best_line, best = line, distance
        nearest[index], distances[index] = best_line, best
    return nearest, distances


@jit
def _mean_to_box(lines: Polylines, line: int, boxes: Floats, box: int) -> float:
    """A lower bound on the mean distance from a line's points to anything within a box."""
    left, low, right, high = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
    total = 0.0
    for at in range(lines.offsets[line], lines.offsets[line + 1]):
        x, y = lines.x[at], lines.y[at]
        total += max(max(left - x, x - right), max(max(low - y, y - high), 0.0))
    return float(total / (lines.offsets[line + 1] - lines.offsets[line]))


@jit
def _mean_to_line(lines: Polylines, line: int, others: Polylines, other: int) -> float:
    """The mean distance from a line's points to the nearest point of another."""
    first, stop = lines.offsets[line], lines.offsets[line + 1]
    xs, ys, zs = lines.x[first:stop], lines.y[first:stop], lines.z[first:stop]
    least = np.empty(len(xs))
    least[:] = math.inf
    for at in range(others.offsets[other], others.offsets[other + 1]):
        x, y, z = others.x[at], others.y[at], others.z[at]
        for point in range(len(xs)):
            squared = (xs[point] - x) ** 2 + (ys[point] - y) ** 2 + (zs[point] - z) ** 2
            least[point] = squared if squared < least[point] else least[point]
    total = 0.0
    for squared in least:
        total += math.sqrt(squared)
    return total / len(xs)
