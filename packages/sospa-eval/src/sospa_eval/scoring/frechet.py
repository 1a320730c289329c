"""The discrete Fréchet distance to the nearest true line."""

import math

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval._jit import inner, kernel
from sospa_eval.records.protocols import RING_GAP
from sospa_eval.scoring.candidates import Candidates
from sospa_eval.scoring.resampling import Polylines

_SLACK = 1 + 1e-6  # wider than float32's rounding, which can turn a larger distance into a tie


def nearest_by_frechet(
    preds: Polylines,
    truth: Polylines,
    candidates: Candidates,
    reach: float,
    single: bool,
    directed: bool = False,
    weights: Floats | None = None,
) -> tuple[Ints, Floats]:
    """As `nearest_by_chamfer`, with each true line's distances multiplied by its weight.

    The prediction runs either way unless it is `directed`, and from any start for a ring.
    """
    weights = np.ones(len(truth.closed)) if weights is None else weights
    return _nearest(preds, truth, candidates, reach, single, 1 if directed else 2, weights)


@kernel
def _nearest(
    preds: Polylines,
    truth: Polylines,
    candidates: Candidates,
    reach: float,
    single: bool,
    directions: int,
    weights: Floats,
) -> tuple[Ints, Floats]:
    nearest = np.empty(len(candidates.pred), np.int64)
    distances = np.empty(len(candidates.pred))
    ours, theirs = preds.boxes, truth.boxes
    for index, pred in enumerate(candidates.pred):
        best_line, best = -1, math.inf
        for line in range(candidates.first[index], candidates.stop[index]):
            limit = min(best, reach) / weights[line] * _SLACK
            # Every point has a partner, so matching edges of the boxes lie within the distance,
            # give or take a ring's closing point, which is in its box but is not walked.
            apart = 0.0
            for edge in range(4):
                apart = max(apart, abs(ours[pred, edge] - theirs[line, edge]))
            if apart > limit + RING_GAP * _SLACK:
                continue
            distance = weights[line] * _over_orderings(preds, pred, truth, line, limit, directions)
            if single:
                distance = float(np.float32(distance))
            if distance < best:
                best_line, best = line, distance
        nearest[index], distances[index] = best_line, best
    return nearest, distances


@kernel
def _over_orderings(
    preds: Polylines, pred: int, truth: Polylines, line: int, limit: float, directions: int
) -> float:
    """The distance, or infinity if it is over `limit`."""
    origin = preds.offsets[pred]
    size = preds.offsets[pred + 1] - origin - preds.closed[pred]
    first, stop = truth.offsets[line], truth.offsets[line + 1] - truth.closed[line]
    xs, ys, zs = truth.x[first:stop], truth.y[first:stop], truth.z[first:stop]
    leash = np.empty(len(xs))
    best, allowed = math.inf, limit * limit
    for start in range(size if preds.closed[pred] or truth.closed[line] else 1):
        end = start - 1 if start else size - 1
        for backward in range(directions):
            head, tail, step = (end, start, -1) if backward else (start, end, 1)
            if _squared(preds, origin + head, xs[0], ys[0], zs[0]) > allowed:
                continue
            if _squared(preds, origin + tail, xs[-1], ys[-1], zs[-1]) > allowed:
                continue
            best = min(best, _walk(preds, origin, size, head, step, xs, ys, zs, allowed, leash))
            allowed = min(allowed, best)
    return math.sqrt(best)


@inner
def _walk(
    preds: Polylines,
    origin: int,
    size: int,
    head: int,
    step: int,
    xs: Floats,
    ys: Floats,
    zs: Floats,
    allowed: float,
    leash: Floats,
) -> float:
    """The squared distance for one ordering, visiting only cells reachable within `allowed`."""
    low, high = 0, -1  # the reachable columns of the previous row
    point = head
    for row in range(size):
        x, y, z = preds.x[origin + point], preds.y[origin + point], preds.z[origin + point]
        left, diagonal = math.inf, math.inf if row else 0.0
        new_low = new_high = -1
        for column in range(low, len(xs)):
            above = leash[column] if column <= high else math.inf
            squared = (xs[column] - x) ** 2 + (ys[column] - y) ** 2 + (zs[column] - z) ** 2
            left = leash[column] = max(squared, min(left, min(above, diagonal)))
            diagonal = above
            if left <= allowed:
                new_low, new_high = column if new_low < 0 else new_low, column
            elif column > high:
                break
        if new_low < 0:
            return math.inf
        low, high = new_low, new_high
        point += step
        point = 0 if point == size else size - 1 if point < 0 else point
    return float(leash[high]) if high == len(xs) - 1 else math.inf


@inner
def _squared(lines: Polylines, at: int, x: float, y: float, z: float) -> float:
    return float((x - lines.x[at]) ** 2 + (y - lines.y[at]) ** 2 + (z - lines.z[at]) ** 2)
