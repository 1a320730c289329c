"""Cutting lines to a band of distances from the vehicle."""

import math
from dataclasses import replace

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval._jit import inner, kernel
from sospa_eval.records.protocols import RING_GAP, SHORTEST_PIECE
from sospa_eval.records.scenes import Scenes


def clip(scenes: Scenes, near: float, far: float) -> Scenes:
    """The pieces of every line that lie from `near` to just short of `far` from the origin."""
    # A segment leaves at most two pieces, and a ring's first piece may be written twice.
    vertices = int((scenes.ends - scenes.starts).sum())
    points = np.empty((8 * vertices, 3))
    pieces = np.empty((2 * vertices, 3), np.int64)
    count, used = _clip(scenes.points, scenes.starts, scenes.ends, near, far, points, pieces)
    parents, starts, ends = pieces[:count].T.copy()
    return replace(scenes.take(parents), points=points[:used], starts=starts, ends=ends)


@kernel
def _clip(
    points: Floats, starts: Ints, ends: Ints, near: float, far: float, out: Floats, pieces: Ints
) -> tuple[int, int]:
    """Fill `out`, and `pieces` with each one's parent, start and end; return how many of each."""
    count = used = 0
    cuts = np.empty(6)
    for line in range(len(starts)):
        first_piece = count
        drawing = starts_inside = was_cut = False
        for at in range(starts[line], ends[line] - 1):
            x, y = points[at, 0], points[at, 1]
            dx, dy = points[at + 1, 0] - x, points[at + 1, 1] - y
            for cut in range(_crossings(x, y, dx, dy, near, far, cuts) - 1):
                middle = (cuts[cut] + cuts[cut + 1]) / 2
                if not near <= math.hypot(x + middle * dx, y + middle * dy) < far:
                    drawing, was_cut = False, True
                    continue
                if not drawing:
                    drawing, starts_inside = True, starts_inside or not was_cut
                    pieces[count, 0], pieces[count, 1] = line, used
                    count += 1
                    used = _add_point(points, at, cuts[cut], out, used)
                used = _add_point(points, at, cuts[cut + 1], out, used)
                pieces[count - 1, 2] = used
        if not was_cut:
            continue
        if starts_inside and drawing and _gap(points, starts[line], ends[line] - 1) <= RING_GAP:
            # A ring's start is no end: its last piece runs on into its first.
            for at in range(pieces[first_piece, 1], pieces[first_piece, 2]):
                used = _add_point(out, at, 0.0, out, used)
            pieces[count - 1, 2] = used
            pieces[first_piece, 2] = pieces[first_piece, 1]
        count = _drop_slivers(out, pieces, first_piece, count)
    return count, used


@inner
def _crossings(
    x: float, y: float, dx: float, dy: float, near: float, far: float, cuts: Floats
) -> int:
    """Write 0, the shares of a segment at which it crosses a circle, and 1; return how many."""
    cuts[0] = 0.0
    count = 1
    squared_length = dx * dx + dy * dy
    if squared_length > 0:
        closest = -(x * dx + y * dy) / squared_length
        squared_miss = (x + closest * dx) ** 2 + (y + closest * dy) ** 2
        for radius, side in ((far, -1.0), (near, -1.0), (near, 1.0), (far, 1.0)):
            if radius * radius >= squared_miss and radius > 0:
                share = closest + side * math.sqrt((radius**2 - squared_miss) / squared_length)
                if cuts[count - 1] < share < 1:
                    cuts[count] = share
                    count += 1
    cuts[count] = 1.0
    return count + 1


@inner
def _add_point(points: Floats, at: int, share: float, out: Floats, used: int) -> int:
    for axis in range(3):
        if 0 < share < 1:
            out[used, axis] = points[at, axis] + share * (points[at + 1, axis] - points[at, axis])
        else:
            out[used, axis] = points[at + int(share), axis]
    return used + 1


@inner
def _gap(points: Floats, first: int, second: int) -> float:
    return math.hypot(points[first, 0] - points[second, 0], points[first, 1] - points[second, 1])


@inner
def _drop_slivers(out: Floats, pieces: Ints, first: int, count: int) -> int:
    kept = first
    for piece in range(first, count):
        length = 0.0
        for at in range(pieces[piece, 1], pieces[piece, 2] - 1):
            length += _gap(out, at, at + 1)
        if length >= SHORTEST_PIECE:
            for column in range(3):
                pieces[kept, column] = pieces[piece, column]
            kept += 1
    return kept
