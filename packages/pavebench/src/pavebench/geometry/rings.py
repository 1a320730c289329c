"""Polygons as people write them: rings of points, not yet known to be valid."""

from collections.abc import Callable, Sequence, Sized
from itertools import accumulate, islice, pairwise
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
    return list(parts) if after is before else split_like(after, [part.rings for part in parts])


def split_like(points: Floats, polygons: Sequence[Sequence[Sized]]) -> list[Part]:
    """Deal points out into parts whose rings are as long as those of `polygons`."""
    ends = accumulate((len(ring) for rings in polygons for ring in rings), initial=0)
    pieces = (points[start:stop] for start, stop in pairwise(ends))
    return [Part(next(pieces), tuple(islice(pieces, len(rings) - 1))) for rings in polygons]
