"""Restarting rings at a point that depends on their shape alone.

The new start is where the first harmonic of one coordinate, as a function of distance along the
ring, peaks. That is an integral over the whole ring, so it ignores where the ring was started,
which way it runs and how many vertices it has, and a millimetre of jitter moves it by about as
much. An extreme vertex, in contrast, would jump from one corner to another.
"""

import math
from dataclasses import replace

import numpy as np

from sospa_eval._arrays import Floats, Ints, offsets_of
from sospa_eval._jit import inner, kernel
from sospa_eval.records.protocols import RING_GAP
from sospa_eval.records.scenes import Scenes

_SHORTEST_RING = 0.5


def restart_rings(scenes: Scenes) -> Scenes:
    """Close each ring exactly, and run it anticlockwise from its own start."""
    offsets = offsets_of(scenes.ends - scenes.starts + 2)
    points = np.empty((offsets[-1], 3))
    ends = _restart(scenes.points, scenes.starts, scenes.ends, offsets, points)
    return replace(scenes, points=points, starts=offsets[:-1], ends=ends)


@kernel
def _restart(points: Floats, starts: Ints, ends: Ints, offsets: Ints, out: Floats) -> Ints:
    new_ends = np.empty_like(ends)
    for line in range(len(starts)):
        ring, first = points[starts[line] : ends[line]], offsets[line]
        size = len(ring)
        along = _distances_round(ring)
        squared_gap = 0.0
        for axis in range(3):
            squared_gap += (ring[0, axis] - ring[size - 1, axis]) ** 2
        if math.sqrt(squared_gap) > RING_GAP or along[size - 1] < _SHORTEST_RING:
            for vertex in range(size):
                for axis in range(3):
                    out[first + vertex, axis] = ring[vertex, axis]
            new_ends[line] = first + size
            continue

        start = _peak(ring, along)
        edge = 0
        while along[edge + 1] <= start:
            edge += 1
        share = (start - along[edge]) / (along[edge + 1] - along[edge])
        anticlockwise = _twice_the_area(ring) >= 0
        for axis in range(3):
            origin = ring[edge, axis]
            out[first, axis] = origin + share * (ring[(edge + 1) % size, axis] - origin)
            out[first + size + 1, axis] = out[first, axis]
            for step in range(size):
                vertex = edge + 1 + step if anticlockwise else edge - step
                out[first + 1 + step, axis] = ring[vertex % size, axis]
        new_ends[line] = first + size + 2
    return new_ends


@kernel
def _distances_round(ring: Floats) -> Floats:
    """The distance travelled at each vertex, then back at the first."""
    along = np.zeros(len(ring) + 1)
    for vertex in range(len(ring)):
        ahead = vertex + 1 if vertex + 1 < len(ring) else 0
        dx, dy = ring[ahead, 0] - ring[vertex, 0], ring[ahead, 1] - ring[vertex, 1]
        along[vertex + 1] = along[vertex] + math.sqrt(dx * dx + dy * dy)
    return along


@inner
def _peak(ring: Floats, along: Floats) -> float:
    length = along[len(ring)]
    # Only a flat or a repeatedly traced ring lacks the first heading's first harmonic.
    for harmonic in range(1, 5):
        frequency = 2 * math.pi * harmonic / length
        for heading in (1.0, 2.5):
            real = imaginary = 0.0
            for vertex in range(len(ring)):
                ahead = (vertex + 1) % len(ring)
                begin, end = along[vertex], along[vertex + 1]
                if end > begin:
                    dx, dy = ring[ahead, 0] - ring[vertex, 0], ring[ahead, 1] - ring[vertex, 1]
                    slope = (dx * math.cos(heading) + dy * math.sin(heading)) / (end - begin)
                    real += slope * (math.cos(frequency * end) - math.cos(frequency * begin))
                    imaginary += slope * (math.sin(frequency * end) - math.sin(frequency * begin))
            if math.hypot(real, imaginary) > 0.05:
                peak = (math.atan2(imaginary, real) / frequency) % length
                return float(peak) if peak < length else 0.0
    return 0.0


@inner
def _twice_the_area(ring: Floats) -> float:
    area = 0.0
    for vertex in range(1, len(ring) - 1):
        ax, ay = ring[vertex, 0] - ring[0, 0], ring[vertex, 1] - ring[0, 1]
        bx, by = ring[vertex + 1, 0] - ring[0, 0], ring[vertex + 1, 1] - ring[0, 1]
        area += ax * by - ay * bx
    return area
