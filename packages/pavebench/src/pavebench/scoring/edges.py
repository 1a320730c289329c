"""How closely two outlines follow each other, in metres."""

from typing import NamedTuple

import numpy as np

from pavebench.geometry.arrays import Flags, Floats, Indices
from pavebench.geometry.ignored import TOUCHING, Ignored
from pavebench.scoring.nearest import sample_distances

_ROUNDING = 1e-9


class EdgeQuality(NamedTuple):
    f_score: float | None
    p95_m: float | None


def edge_quality(
    gold: Floats,
    predicted: Floats,
    pixel_size_m: tuple[float, float] | None,
    tolerance_m: float,
    ignored: Ignored | None = None,
) -> EdgeQuality:
    """The F-score of outline within the tolerance, and the larger one-way 95th percentile.

    Outlines are rows `x0, y0, x1, y1` in pixels. Both values are None without a pixel size.
    Two empty outlines agree fully; one alone gives an F-score of 0 and no distance.
    The edges lie outside `ignored`, and their pieces within 1 px of it are not measured.

    >>> lower, upper = np.array([[0.0, 0, 9, 0]]), np.array([[0.0, 2, 9, 2]])
    >>> edge_quality(lower, upper, (0.25, 0.25), tolerance_m=0.5)
    EdgeQuality(f_score=1.0, p95_m=0.5)
    """
    if pixel_size_m is None:
        return EdgeQuality(None, None)
    true, drawn = _Outline.of(gold, ignored), _Outline.of(predicted, ignored)
    if not true.exists or not drawn.exists:
        return EdgeQuality(0.0, None) if true.exists or drawn.exists else EdgeQuality(1.0, 0.0)
    scale = np.tile(pixel_size_m, 2)
    precision, outward = _one_way(drawn, true.edges, scale, tolerance_m)
    recall, inward = _one_way(true, drawn.edges, scale, tolerance_m)
    return EdgeQuality(f_score(precision, recall), max(outward, inward))


def clear_of(edges: Floats, ignored: Ignored | None) -> Floats:
    """The edges whose midpoints do not touch ignored ground. None of them may lie inside it."""
    if ignored is None:
        return edges
    whole = np.ones(len(edges), np.int64)
    return edges[sample_distances(edges, whole, ignored.region.outline) > TOUCHING]


def f_score(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


class _Outline(NamedTuple):
    """Edges, the number of pieces that each is cut into, and which pieces are measured."""

    edges: Floats
    counts: Indices
    measured: Flags | slice

    @classmethod
    def of(cls, edges: Floats, ignored: Ignored | None) -> "_Outline":
        counts = np.maximum(np.ceil(_lengths(edges) - _ROUNDING), 1).astype(np.int64)
        if ignored is None:
            return cls(edges, counts, slice(None))
        room = sample_distances(edges, counts, ignored.region.outline)
        return cls(edges, counts, room > 1 + _ROUNDING)

    @property
    def exists(self) -> bool:
        return bool(len(self.edges) if isinstance(self.measured, slice) else self.measured.any())


def _one_way(
    outline: _Outline, other: Floats, scale: Floats, tolerance: float
) -> tuple[float, float]:
    """The share of an outline within the tolerance of `other`, and its 95th percentile distance.

    A piece weighs its length, so crowding vertices somewhere gains nothing.
    """
    edges, counts, measured = outline
    in_metres = edges * scale
    distances = sample_distances(in_metres, counts, other * scale)[measured]
    weights = np.repeat(_lengths(in_metres) / counts, counts)[measured]
    total, near = weights.sum(), weights[distances <= tolerance + _ROUNDING].sum()
    return float(near / total), _p95(distances, weights, total)


def _p95(distances: Floats, weights: Floats, total: float) -> float:
    """The least distance with at most 5% of the weight beyond it. Only the far end is sorted."""
    allowed, rank = (0.05 + _ROUNDING) * total, len(distances) * 9 // 10
    far = distances >= np.partition(distances, rank)[rank]
    if weights[far].sum() > allowed:
        distances, weights = distances[far], weights[far]
    order = np.argsort(distances)[::-1]
    return float(
        distances[order[np.searchsorted(np.cumsum(weights[order]), allowed, side="right")]]
    )


def _lengths(edges: Floats) -> Floats:
    return np.asarray(np.hypot(edges[:, 2] - edges[:, 0], edges[:, 3] - edges[:, 1]))
