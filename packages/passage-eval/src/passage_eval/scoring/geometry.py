"""How far a route strays from the reference, in cells."""

import math

import numpy as np

from passage_eval.limits import MAX_SIDE
from passage_eval.records import Cells, Floats

_ALL_PAIRS_UP_TO = 100_000


def route_geometry(
    route: Cells | Floats, reference: Cells | Floats, q: float = 0.95
) -> tuple[float, float]:
    """The normalised average symmetric distance, and the Hausdorff distance at quantile `q`."""
    if np.array_equal(route, reference):
        return 0.0, 0.0
    outward, inward = _nearest_both_ways(route, reference)
    assd = (outward.mean() + inward.mean()) / (2 * len(reference))
    return float(assd), max(_quantile(outward, q), _quantile(inward, q))


def route_overlap(route: Cells, reference: Cells) -> float:
    """Intersection over union of the two routes' sets of cells."""
    ours, theirs = (set((cells @ (MAX_SIDE, 1)).tolist()) for cells in (route, reference))
    return len(ours & theirs) / len(ours | theirs)


def _nearest_both_ways(first: Cells | Floats, second: Cells | Floats) -> tuple[Floats, Floats]:
    from scipy.spatial import KDTree, distance  # late: a planner's process needs no geometry

    if len(first) * len(second) > _ALL_PAIRS_UP_TO:
        return KDTree(second).query(first)[0], KDTree(first).query(second)[0]
    squared = distance.cdist(first, second, "sqeuclidean")
    return np.sqrt(squared.min(axis=1)), np.sqrt(squared.min(axis=0))


def _quantile(values: Floats, q: float) -> float:
    # np.percentile takes longer to read its arguments than this takes in all.
    ordered, position = np.sort(values), q * (len(values) - 1)
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return float(below + (above - below) * (position % 1))
