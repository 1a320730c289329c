"""How far a route strays from the reference, in cells."""

import math

import numpy as np

from passage_eval.contracts import Cells, Floats
from passage_eval.limits import MAX_SIDE


def route_geometry(route: Cells | Floats, reference: Cells | Floats) -> tuple[float, float]:
    """The normalised average symmetric distance, and the 95th-percentile Hausdorff distance."""
    if np.array_equal(route, reference):
        return 0.0, 0.0
    outward, inward = _nearest(route, reference), _nearest(reference, route)
    assd = (outward.mean() + inward.mean()) / (2 * len(reference))
    return float(assd), max(_p95(outward), _p95(inward))


def route_overlap(route: Cells, reference: Cells) -> float:
    """Intersection over union of the two routes' sets of cells."""
    ours, theirs = (set((cells @ (MAX_SIDE, 1)).tolist()) for cells in (route, reference))
    return len(ours & theirs) / len(ours | theirs)


def _nearest(points: Cells | Floats, targets: Cells | Floats) -> Floats:
    from scipy.spatial import KDTree  # late: a planner's process checks routes but not geometry

    distances: Floats = KDTree(targets, balanced_tree=False).query(points)[0]
    return distances


def _p95(values: Floats) -> float:
    # np.percentile takes longer to read its arguments than this takes in all.
    ordered, position = np.sort(values), 0.95 * (len(values) - 1)
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return float(below + (above - below) * (position % 1))
