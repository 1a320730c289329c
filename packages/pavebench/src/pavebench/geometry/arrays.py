"""Array types and one indexing idiom that the geometry shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Shapes = NDArray[Any]
Point = tuple[float, float]
Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


def expand_ranges(starts: Indices, stops: Indices) -> tuple[Indices, Indices]:
    """Every member of every range, with the position of the range that it came from.

    >>> [part.tolist() for part in expand_ranges(np.array([5, 1]), np.array([7, 2]))]
    [[0, 0, 1], [5, 6, 1]]
    """
    counts = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts + counts - np.cumsum(counts))[owners]
