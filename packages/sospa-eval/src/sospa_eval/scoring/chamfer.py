"""The Chamfer distance to the nearest true line."""

import math

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval._jit import inner, kernel
from sospa_eval.scoring.candidates import Candidates
from sospa_eval.scoring.resampling import Polylines

_SLACK = 1 + 1e-6  # wider than float32's rounding, which can turn a larger distance into a tie
_BLOCK = 16
_INFINITY = int(np.float64(math.inf).view(np.int64))


@kernel
def nearest_by_chamfer(
    preds: Polylines, truth: Polylines, candidates: Candidates, reach: float, single: bool
) -> tuple[Ints, Floats]:
    """For each entry of `candidates`, its nearest line (the first on a tie) and the distance.

    Beyond `reach` these may be −1 and infinity. `single` rounds distances to float32.
    """
    nearest = np.empty(len(candidates.pred), np.int64)
    distances = np.empty(len(candidates.pred))
    bounds = np.empty((len(truth.boxes), 2))
    for index, pred in enumerate(candidates.pred):
        first, stop = candidates.first[index], candidates.stop[index]
        _bound_both_ways(preds, pred, truth, first, stop, reach * _SLACK, bounds)
        best_line, best = -1, math.inf
        for _ in range(first, stop):
            line = first  # the most promising first, so that the others can be given up early
            for other in range(first, stop):
                if bounds[other, 0] + bounds[other, 1] < bounds[line, 0] + bounds[line, 1]:
                    line = other
            there, back = bounds[line, 0], bounds[line, 1]
            allowed = 2 * min(best, reach) * _SLACK
            if there + back > allowed:
                break
            bounds[line, 0] = math.inf
            there = _mean_to_line(preds, pred, truth, line, allowed - back)
            distance = (there + _mean_to_line(truth, line, preds, pred, allowed - there)) / 2
            if single:
                distance = float(np.float32(distance))
            if distance < best or (distance == best and line < best_line):
                best_line, best = line, distance
        nearest[index], distances[index] = best_line, best
    return nearest, distances


@inner
def _bound_both_ways(
    preds: Polylines, pred: int, truth: Polylines, first: int, stop: int, limit: float, out: Floats
) -> None:
    """Lower bounds on the mean distance to each true line and back, from boxes."""
    ours, theirs = preds.boxes, truth.boxes
    for line in range(first, stop):
        dx = max(ours[pred, 0] - theirs[line, 2], theirs[line, 0] - ours[pred, 2])
        dy = max(ours[pred, 1] - theirs[line, 3], theirs[line, 1] - ours[pred, 3])
        there = back = max(dx, max(dy, 0.0))
        if there <= limit:
            back = _mean_to_box(truth.x, truth.y, truth.offsets, line, ours, pred)
            if there + back <= 2 * limit:
                there = _mean_to_box(preds.x, preds.y, preds.offsets, pred, theirs, line)
        out[line, 0], out[line, 1] = there, back


@inner
def _mean_to_box(
    xs: Floats, ys: Floats, offsets: Ints, line: int, boxes: Floats, box: int
) -> float:
    """A lower bound on the mean distance from a line's points to anything within a box."""
    left, low, right, high = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
    total = 0.0
    for at in range(np.uint64(offsets[line]), np.uint64(offsets[line + 1])):
        x, y = xs[at], ys[at]
        total += max(max(left - x, x - right), max(max(low - y, y - high), 0.0))
    return float(total / (offsets[line + 1] - offsets[line]))


@kernel
def _mean_to_line(
    lines: Polylines, line: int, others: Polylines, other: int, allowed: float
) -> float:
    """The mean distance from a line's points to the nearest of another; infinity past `allowed`.

    Points go in blocks. If the block's middle point is d from the other line and the block lies
    within r of that point, then only points within d + 2r of it can be anyone's nearest.
    """
    first, stop = others.offsets[other], others.offsets[other + 1]
    xs, ys, zs = others.x[first:stop], others.y[first:stop], others.z[first:stop]
    from_middle = np.empty(len(xs))
    close = np.empty((3, len(xs) + _BLOCK))
    first, stop = lines.offsets[line], lines.offsets[line + 1]
    total = 0.0
    for start in range(first, stop, _BLOCK):
        end = min(start + _BLOCK, stop)
        middle = (start + end) // 2
        x, y, z = lines.x[middle], lines.y[middle], lines.z[middle]
        squared_radius = 0.0
        for at in range(start, end):
            squared = (lines.x[at] - x) ** 2 + (lines.y[at] - y) ** 2 + (lines.z[at] - z) ** 2
            squared_radius = max(squared_radius, squared)
        least = _INFINITY
        for point in range(len(xs)):
            from_middle[point] = (xs[point] - x) ** 2 + (ys[point] - y) ** 2 + (zs[point] - z) ** 2
            least = min(least, _as_bits(from_middle[point]))
        within = (_root_of_bits(least) + 2 * math.sqrt(squared_radius)) * _SLACK
        count = 0
        for point in range(len(xs)):
            if from_middle[point] <= within * within:
                close[0, count], close[1, count], close[2, count] = xs[point], ys[point], zs[point]
                count += 1
        while count % _BLOCK:  # whole vectors are faster than a remainder
            close[0, count], close[1, count], close[2, count] = xs[0], ys[0], zs[0]
            count += 1
        for at in range(start, end):
            x, y, z = lines.x[at], lines.y[at], lines.z[at]
            least = _INFINITY
            for point in range(count):
                dx, dy, dz = close[0, point] - x, close[1, point] - y, close[2, point] - z
                least = min(least, _as_bits(dx * dx + dy * dy + dz * dz))
            total += _root_of_bits(least)
        if total > allowed * (stop - first):
            return math.inf
    return float(total / (stop - first))


@inner
def _as_bits(squared: float) -> int:
    """An integer that orders as the float does; a minimum of integers can be vectorised."""
    return np.float64(squared).view(np.int64)  # type: ignore[return-value]


@inner
def _root_of_bits(bits: int) -> float:
    return math.sqrt(np.int64(bits).view(np.float64))
