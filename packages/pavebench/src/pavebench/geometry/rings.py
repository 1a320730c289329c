"""Polygons as people write them: rings of points, not yet known to be valid."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pavebench.geometry.arrays import Floats


class Part(NamedTuple):
    """One boundary and its cutouts. Each ring has shape (N, 2) and may be open or closed."""

    boundary: Floats
    cutouts: tuple[Floats, ...] = ()

    @property
    def rings(self) -> tuple[Floats, ...]:
        return (self.boundary, *self.cutouts)


def opened(ring: Floats) -> Floats:
    """The ring without a closing vertex."""
    closed = len(ring) > 1 and ring[0, 0] == ring[-1, 0] and ring[0, 1] == ring[-1, 1]
    return ring[:-1] if closed else ring


def without_repeats(ring: Floats) -> Floats:
    """The open ring, with no vertex equal to the next."""
    return ring[np.any(ring != np.roll(ring, -1, axis=0), axis=1)]


def vertices(parts: Sequence[Part]) -> Floats:
    return np.concatenate([np.empty((0, 2)), *(ring for part in parts for ring in part.rings)])


def mapped(parts: Sequence[Part], move: Callable[[Floats], Floats]) -> list[Part]:
    """Apply `move` to all vertices in one call."""
    before = vertices(parts)
    after = move(before)
    if after is before:
        return list(parts)
    ends = np.cumsum([len(ring) for part in parts for ring in part.rings], dtype=np.int64)
    rings = iter(np.split(after, ends))
    return [Part(next(rings), tuple(next(rings) for _ in part.cutouts)) for part in parts]
