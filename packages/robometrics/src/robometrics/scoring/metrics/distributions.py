"""Properties of a whole set of samples: coverage, calibration and diversity."""

import math

import numpy as np
from numpy.typing import NDArray

from robometrics.arrays import (
    Data,
    Floats,
    as_floats,
    as_mask,
    as_modes,
    as_shaped,
    check_same_shape,
    positive,
    positive_count,
)
from robometrics.scoring import shapes
from robometrics.scoring.declare import metric
from robometrics.scoring.distances import BLOCK_CELLS, distances


def _distinct_rows(rows: Floats) -> Floats:
    return np.asarray(np.unique(rows + 0.0, axis=0))  # adding zero turns -0.0 into 0.0


@metric("coverage", "score", defaults=["bins"], higher_is_better=True)
def coverage_score(samples: Data, bounds: Data, bins: Data = 10) -> float:
    """The share of a grid's cells that hold a sample; samples out of bounds are ignored.

    `bounds` holds a low and a high for each dimension; `bins` is one count, or one a dimension.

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
    return len(_distinct_rows(cells)) / math.prod(counts)


@metric("coverage", "cells", defaults=["cell_size"], higher_is_better=True)
def workspace_coverage(points: Data, cell_size: float = 1.0) -> float:
    """How many cells of side `cell_size` hold a point.

    >>> workspace_coverage([[-0.5, 0], [0.5, 0], [0.6, 0.9]])
    2.0
    """
    cells = np.floor(as_shaped(points, "points", "(N, D)", 2) / positive(cell_size, "cell_size"))
    return float(len(_distinct_rows(cells)))


@metric(
    "calibration",
    "ratio",
    inputs=["confidences", "correctness"],
    defaults=["n_bins"],
    withheld=("outcomes",),  # as an input, that name feeds task_success_rate
)
def calibration_error(
    confidences: Data, correctness: Data = None, *, outcomes: Data = None, n_bins: int = 10
) -> float:
    """Σ bin share · |accuracy − mean confidence| over `n_bins` equal bins of [0, 1].

    A confidence on an edge belongs to the bin above. `outcomes` is another name for `correctness`.

    >>> calibration_error([0.75, 0.75], [1, 0])
    0.25
    """
    if (correctness is None) == (outcomes is None):
        raise ValueError("give exactly one of correctness and outcomes")
    claimed = as_floats(confidences, "confidences").ravel()
    correct = as_mask(outcomes if correctness is None else correctness, "correctness").ravel()
    check_same_shape(confidences=claimed, correctness=correct)
    if ((claimed < 0) | (claimed > 1)).any():
        raise ValueError("confidences must lie between 0 and 1")
    count = float(positive_count(n_bins, "n_bins"))
    nearest_edge = np.rint(claimed * count)  # flooring the product could be a bin off
    bins = np.minimum(nearest_edge - (claimed < nearest_edge / count), count - 1)
    gaps = np.bincount(np.unique(bins, return_inverse=True)[1], weights=correct - claimed)
    return float(np.abs(gaps).sum() / len(claimed))


def _numbered_pairs(numbers: NDArray[np.int64], count: int) -> tuple[NDArray[np.int64], ...]:
    """The pairs i < j of `count` rows that bear these numbers in row-major order."""
    rows = np.arange(count)
    starts = rows * (2 * count - rows - 1) // 2
    first = np.searchsorted(starts, numbers, side="right") - 1
    return first, first + 1 + numbers - starts[first]


@metric("diversity", "distance", defaults=["max_pairs", "normalize"], higher_is_better=True)
def behavioral_diversity(
    behaviors: Data, *, max_pairs: int | None = 10000, normalize: bool = False
) -> float:
    """The mean distance between distinct rows; 0 under two of them.

    Beyond `max_pairs` pairs, that many are taken, evenly spread over the sorted rows' pairs.
    `normalize` divides by the root of the number of columns.

    >>> behavioral_diversity([[0, 0], [0, 0], [3, 4]])
    5.0
    """
    given = as_shaped(behaviors, "behaviors", "(N, D) or (N, T, D)", 2, 3)
    rows = _distinct_rows(given.reshape(len(given), -1))
    pairs = len(rows) * (len(rows) - 1) // 2
    taken = pairs if max_pairs is None else min(pairs, positive_count(max_pairs, "max_pairs"))
    if not taken:
        return 0.0
    if taken == pairs:
        total = sum(distances(rows[at + 1 :], rows[at]).sum() for at in range(len(rows)))
    else:
        first, second = _numbered_pairs(
            np.linspace(0, pairs - 1, taken).astype(np.int64), len(rows)
        )
        size = max(1, BLOCK_CELLS // rows.shape[1])
        blocks = (slice(start, start + size) for start in range(0, taken, size))
        total = sum(distances(rows[first[block]], rows[second[block]]).sum() for block in blocks)
    return float(total / taken / (math.sqrt(rows.shape[1]) if normalize else 1))


def _trajectory_diversity(predictions: Floats) -> Floats:
    count = predictions.shape[-3]
    total = np.zeros(predictions.shape[:-3])
    for mode in range(count - 1):
        gaps = distances(predictions[..., mode + 1 :, :, :], predictions[..., mode, None, :, :])
        total += gaps.mean(axis=-1).sum(axis=-1)
    return total / max(1, count * (count - 1) // 2)


@metric(
    "diversity",
    "meters",
    shapes=shapes.MODES,
    higher_is_better=True,
    batch=_trajectory_diversity,
    allows_gaps=True,
)
def trajectory_diversity(predictions: Data) -> float:
    """The mean ADE over all pairs of modes; 0 for one mode.

    >>> trajectory_diversity([[[0, 0]], [[0, 3]], [[0, 6]]])
    4.0
    """
    return float(_trajectory_diversity(as_modes(predictions, "predictions")))
