"""How much behaviours or predicted modes differ from each other."""

import math

import numpy as np
from numpy.typing import NDArray

from robometrics.coverage import distinct_rows
from robometrics.schemas.arrays import Data, Floats, as_modes, as_shaped, positive_count
from robometrics.scoring import shapes
from robometrics.scoring.declaration import metric
from robometrics.scoring.distances import BLOCK_CELLS, distances

__all__ = ["behavioral_diversity", "trajectory_diversity"]


def _numbered_pairs(numbers: NDArray[np.int64], count: int) -> tuple[NDArray[np.int64], ...]:
    """The pairs i < j of `count` rows that bear these numbers in row-major order."""
    rows = np.arange(count)
    starts = rows * (2 * count - rows - 1) // 2
    first = np.searchsorted(starts, numbers, side="right") - 1
    return first, first + 1 + numbers - starts[first]


@metric(
    "diversity",
    "distance",
    label="distance between behaviours",
    defaults=["max_pairs", "normalize"],
    higher_is_better=True,
)
def behavioral_diversity(
    behaviors: Data, *, max_pairs: int | None = 10000, normalize: bool = False
) -> float:
    """The mean distance between distinct rows; 0 with fewer than two of them.

    If there are more than `max_pairs` pairs of rows, only that many are used. They are spread
    evenly over the pairs of the sorted rows.
    `normalize` divides by the root of the number of columns.

    >>> behavioral_diversity([[0, 0], [0, 0], [3, 4]])
    5.0
    """
    given = as_shaped(behaviors, "behaviors", "(N, D) or (N, T, D)", 2, 3)
    rows = distinct_rows(given.reshape(len(given), -1))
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
    label="distance between modes",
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
