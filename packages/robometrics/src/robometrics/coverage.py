"""How much of a space a set of samples visits."""

import math

import numpy as np

from robometrics.schemas.arrays import (
    Data,
    Floats,
    as_floats,
    as_shaped,
    positive,
    positive_count,
)
from robometrics.scoring.declaration import SHARE, metric

__all__ = ["coverage_score", "workspace_coverage"]


def distinct_rows(rows: Floats) -> Floats:
    return np.asarray(np.unique(rows + 0.0, axis=0))  # adding zero turns -0.0 into 0.0


@metric(
    "coverage",
    "score",
    label="share of cells visited",
    range=SHARE,
    defaults=["bins"],
    higher_is_better=True,
)
def coverage_score(samples: Data, bounds: Data, bins: Data = 10) -> float:
    """The share of a grid's cells that hold a sample; samples out of bounds are ignored.

    `bounds` holds a low and a high for each dimension; `bins` is one count, or one per dimension.

    >>> coverage_score([[0.1], [0.2], [1.0]], [[0, 1]], bins=4)
    0.5
    """
    points, box = as_shaped(samples, "samples", "(N, D)", 2), as_floats(bounds, "bounds")
    dimensions = points.shape[1]
    if box.shape != (dimensions, 2) or (box[:, 0] >= box[:, 1]).any():
        raise ValueError(f"bounds must hold a low and a greater high for {dimensions} dimensions")
    given = as_floats(bins, "bins")
    if given.shape not in ((), (dimensions,)):
        raise ValueError(f"bins must be one count, or {dimensions} of them")
    counts = [positive_count(count, "bins") for count in np.broadcast_to(given, dimensions)]
    low, high = box.T
    within = points[((points >= low) & (points <= high)).all(axis=1)]
    cells = np.minimum(np.floor((within - low) / (high - low) * given), given - 1)
    return len(distinct_rows(cells)) / math.prod(counts)


@metric(
    "coverage",
    "cells",
    label="number of cells visited",
    defaults=["cell_size"],
    higher_is_better=True,
)
def workspace_coverage(points: Data, cell_size: float = 1.0) -> float:
    """How many cells of side `cell_size` hold a point.

    >>> workspace_coverage([[-0.5, 0], [0.5, 0], [0.6, 0.9]])
    2.0
    """
    cells = np.floor(as_shaped(points, "points", "(N, D)", 2) / positive(cell_size, "cell_size"))
    return float(len(distinct_rows(cells)))
