"""Placing points along lines."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sospa_eval import limits
from sospa_eval._arrays import Flags, Floats, Ints, offsets_of, spans
from sospa_eval._jit import kernel
from sospa_eval.records.protocols import RING_GAP, SPACING
from sospa_eval.records.scenes import Scenes
from sospa_eval.scoring.rings import restart_rings

# An even spacing gains a point at this fraction of an interval. No round length lands on it, so
# rounding errors and jitter cannot change the count of a 10 m or a 10.25 m line.
_ROUND_UP_FROM = (3 - math.sqrt(5)) / 2


class Polylines(NamedTuple):
    """Lines as the matching kernels take them.

    Attributes:
        offsets: Line i has the points from `offsets[i]` to `offsets[i + 1]`.
        closed: Whether the line is a ring, whose last point then repeats its first.
        boxes: Each line's least x, least y, greatest x and greatest y.
    """

    x: Floats
    y: Floats
    z: Floats
    offsets: Ints
    closed: Flags
    boxes: Floats

    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def line(self, index: int) -> Floats:
        span = slice(self.offsets[index], self.offsets[index + 1])
        return np.column_stack([self.x[span], self.y[span], self.z[span]])


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """`points` per line if set, else one every `spacing` metres."""

    spacing: float = SPACING
    points: int | None = None
    invariant: bool = False


def resample(scenes: Scenes, sampling: Sampling) -> Polylines:
    """Resample by ground length: z is interpolated but adds nothing to it."""
    if sampling.invariant:
        scenes = restart_rings(scenes)
    segments, lengths = np.empty(len(scenes.points)), np.empty(len(scenes.starts))
    _measure(scenes.points, scenes.starts, scenes.ends, segments, lengths)
    sizes = _sizes(lengths, sampling)
    _refuse_absurd(scenes, sizes, lengths)
    even = sampling.invariant or sampling.points is not None
    steps = lengths / (sizes - 1) if even else np.full(len(sizes), float(sampling.spacing))
    offsets = offsets_of(sizes.astype(np.int64))
    placed = np.empty((3, offsets[-1]))
    _place(scenes.points, scenes.starts, scenes.ends, segments, steps, even, offsets, placed)
    if not sampling.invariant:  # a line of no length is its first vertex throughout
        still = lengths == 0
        placed[:, offsets[1:][still] - 1] = placed[:, offsets[:-1][still]]
    return _described(placed, offsets)


def coarsened(scenes: Scenes, points: int) -> Scenes:
    """The same scenes with each line resampled to so many points, line after line."""
    lines = resample(scenes, Sampling(points=points))
    placed = np.column_stack([lines.x, lines.y, lines.z])
    return replace(scenes, points=placed, starts=lines.offsets[:-1], ends=lines.offsets[1:])


def refuse_oversized(scenes: Scenes, sampling: Sampling) -> None:
    """Apply the limits of `resample` without compiling anything."""
    steps = np.maximum(scenes.ends - scenes.starts - 1, 0)
    vertices = spans(scenes.starts, steps)
    dx, dy, _ = (scenes.points[vertices + 1] - scenes.points[vertices]).T
    line = np.repeat(np.arange(len(steps)), steps)
    lengths = np.asarray(np.bincount(line, np.sqrt(dx * dx + dy * dy), len(steps)), np.float64)
    _refuse_absurd(scenes, _sizes(lengths, sampling), lengths)


def as_given(scenes: Scenes) -> Polylines:
    """The lines' own vertices."""
    sizes = scenes.ends - scenes.starts
    scenes.refuse(
        sizes > limits.MAX_POINTS_PER_LINE,
        lambda line: f"{sizes[line]:,} points; the limit is {limits.MAX_POINTS_PER_LINE:,}",
    )
    points = scenes.points[spans(scenes.starts, sizes)]
    return _described(np.ascontiguousarray(points.T), offsets_of(sizes))


def _sizes(lengths: Floats, sampling: Sampling) -> Floats:
    if sampling.points is not None:
        return np.full(len(lengths), float(sampling.points))
    if sampling.invariant:
        return np.maximum(np.ceil(lengths / sampling.spacing - _ROUND_UP_FROM), 1) + 1
    return np.maximum(np.ceil((lengths - sampling.spacing) / sampling.spacing), 0) + 2


def _refuse_absurd(scenes: Scenes, sizes: Floats, lengths: Floats) -> None:
    hint = "are the coordinates in metres?"
    scenes.refuse(
        sizes > limits.MAX_POINTS_PER_LINE,
        lambda line: (
            f"the line is {lengths[line]:,.0f} m long and would resample to {sizes[line]:,.0f} "
            f"points (the limit is {limits.MAX_POINTS_PER_LINE:,}); {hint}"
        ),
    )
    totals = scenes.per_scene(sizes)
    scenes.refuse(
        (totals > limits.MAX_POINTS_PER_SCENE)[scenes.scene],
        lambda line: (
            f"its scene would resample to {totals[scenes.scene[line]]:,} points "
            f"(the limit is {limits.MAX_POINTS_PER_SCENE:,}); {hint}"
        ),
    )


def _described(placed: Floats, offsets: Ints) -> Polylines:
    x, y, z = placed
    gaps = np.sqrt(((placed[:, offsets[:-1]] - placed[:, offsets[1:] - 1]) ** 2).sum(axis=0))
    closed = (np.diff(offsets) > 2) & (gaps <= RING_GAP)
    boxes = np.empty((len(closed), 4))
    _box(x, y, offsets, boxes)
    return Polylines(x, y, z, offsets, closed, boxes)


@kernel
def _measure(points: Floats, starts: Ints, ends: Ints, segments: Floats, lengths: Floats) -> None:
    """The length of the segment leaving each vertex, and of each line, summed from its start."""
    for line in range(len(starts)):
        total = 0.0
        for at in range(starts[line], ends[line] - 1):
            dx, dy = points[at + 1, 0] - points[at, 0], points[at + 1, 1] - points[at, 1]
            segments[at] = math.sqrt(dx * dx + dy * dy)
            total += segments[at]
        lengths[line] = total


@kernel
def _place(
    points: Floats,
    starts: Ints,
    ends: Ints,
    segments: Floats,
    steps: Floats,
    even: bool,
    offsets: Ints,
    placed: Floats,
) -> None:
    """The order of operations is the established evaluators', to the last bit."""
    for line in range(len(starts)):
        first, last = offsets[line], offsets[line + 1] - 1
        at, end, step = starts[line], ends[line] - 1, steps[line]
        for axis in range(3):
            placed[axis, first] = points[at, axis]
            placed[axis, last] = points[end, axis]
        before = 0.0
        for index in range(1, last - first):
            along = index * step if even else step + (index - 1) * step
            while at < end and before + segments[at] <= along:
                before += segments[at]
                at += 1
            if at == end:
                for axis in range(3):
                    placed[axis, first + index] = points[end if step else starts[line], axis]
                continue
            share = (along - before) / segments[at]
            for axis in range(3):
                origin = points[at, axis]
                placed[axis, first + index] = (points[at + 1, axis] - origin) * share + origin


@kernel
def _box(x: Floats, y: Floats, offsets: Ints, boxes: Floats) -> None:
    for line in range(len(boxes)):
        left = low = math.inf
        right = high = -math.inf
        for at in range(offsets[line], offsets[line + 1]):
            left, right = min(left, x[at]), max(right, x[at])
            low, high = min(low, y[at]), max(high, y[at])
        boxes[line, 0], boxes[line, 1], boxes[line, 2], boxes[line, 3] = left, low, right, high
