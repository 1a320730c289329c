"""How closely two outlines follow each other, in metres."""

from typing import NamedTuple

import numpy as np

from pavebench.geometry.arrays import Floats
from pavebench.scoring.nearest import sample_distances

_ROUNDING = 1e-9


class EdgeQuality(NamedTuple):
    f_score: float | None
    p95_m: float | None


def edge_quality(
    gold: Floats, predicted: Floats, pixel_size_m: tuple[float, float] | None, tolerance_m: float
) -> EdgeQuality:
    """The F-score of outline within the tolerance, and the larger one-way 95th percentile.

    Outlines are rows `x0, y0, x1, y1` in pixels. Both values are None without a pixel size.
    Two empty outlines agree fully; one alone gives an F-score of 0 and no distance.

    >>> lower, upper = np.array([[0.0, 0, 9, 0]]), np.array([[0.0, 2, 9, 2]])
    >>> edge_quality(lower, upper, (0.25, 0.25), tolerance_m=0.5)
    EdgeQuality(f_score=1.0, p95_m=0.5)
    """
    if pixel_size_m is None:
        return EdgeQuality(None, None)
    if not len(gold) or not len(predicted):
        return EdgeQuality(0.0, None) if len(gold) or len(predicted) else EdgeQuality(1.0, 0.0)
    scale = np.tile(pixel_size_m, 2)
    precision, outward = _one_way(predicted, gold, scale, tolerance_m)
    recall, inward = _one_way(gold, predicted, scale, tolerance_m)
    return EdgeQuality(f_score(precision, recall), max(outward, inward))


def f_score(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _one_way(edges: Floats, other: Floats, scale: Floats, tolerance: float) -> tuple[float, float]:
    """The share of `edges` within the tolerance of `other`, and their 95th percentile distance.

    A sample weighs the length that it stands for, so crowding vertices somewhere gains nothing.
    """
    counts = np.maximum(np.ceil(_lengths(edges) - _ROUNDING), 1).astype(np.int64)
    in_metres = edges * scale
    distances = sample_distances(in_metres, counts, other * scale)
    order = np.argsort(distances)
    covered = np.cumsum(np.repeat(_lengths(in_metres) / counts, counts)[order])
    near = np.count_nonzero(distances <= tolerance + _ROUNDING)
    rank = np.searchsorted(covered, (0.95 - _ROUNDING) * covered[-1])
    return float(covered[near - 1] / covered[-1]) if near else 0.0, float(distances[order[rank]])


def _lengths(edges: Floats) -> Floats:
    return np.asarray(np.hypot(edges[:, 2] - edges[:, 0], edges[:, 3] - edges[:, 1]))
