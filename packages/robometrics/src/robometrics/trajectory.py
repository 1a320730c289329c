"""How far a path is from its reference, and its own geometry."""

from functools import partial

import numpy as np

from robometrics.schemas.arrays import Data, Floats, as_path
from robometrics.scoring import shapes
from robometrics.scoring.declaration import metric
from robometrics.scoring.distances import BLOCK_CELLS, checked_paths, cross, distances, dot, norms
from robometrics.scoring.kinematics import curvatures

__all__ = [
    "ade",
    "average_displacement_error",
    "curvature",
    "curvature_profile",
    "fde",
    "final_displacement_error",
    "hausdorff_distance",
    "lateral_error",
    "longitudinal_error",
    "mean_curvature",
    "path_length",
]

_distance_metric = partial(metric, "trajectory", "meters")
_NO_DIRECTION = 1e-12


def _ade(pred: Floats, gt: Floats) -> Floats:
    return np.asarray(distances(pred, gt).mean(axis=-1))


@_distance_metric(
    label="average displacement error",
    shapes=shapes.paired_paths("pred", "gt"),
    aliases=("average_displacement_error",),
    batch=_ade,
    allows_gaps=True,
)
def ade(pred: Data, gt: Data) -> float:
    """Average displacement error: the mean distance between points of the same step.

    >>> ade([[0, 0], [3, 4]], [[0, 0], [0, 0]])
    2.5
    """
    return float(_ade(*checked_paths(pred=pred, gt=gt)))


def _fde(pred: Floats, gt: Floats) -> Floats:
    return distances(pred[..., -1, :], gt[..., -1, :])


@_distance_metric(
    label="final displacement error",
    shapes=shapes.paired_paths("pred", "gt"),
    aliases=("final_displacement_error",),
    batch=_fde,
    allows_gaps=True,
)
def fde(pred: Data, gt: Data) -> float:
    """Final displacement error: the distance between the last points.

    >>> fde([[0, 0], [3, 4]], [[0, 0], [0, 0]])
    5.0
    """
    return float(_fde(*checked_paths(pred=pred, gt=gt)))


def _hausdorff_distance(pred: Floats, gt: Floats) -> Floats:
    from_pred = np.zeros(pred.shape[:-2])
    from_gt = np.full(gt.shape[:-1], np.inf)
    rows = max(1, BLOCK_CELLS // gt.size)
    for start in range(0, pred.shape[-2], rows):
        block = pred[..., start : start + rows, :]
        # One coordinate at a time: broadcasting over a last axis of two or three is slow.
        squares = np.square(block[..., :, None, 0] - gt[..., None, :, 0])
        for axis in range(1, gt.shape[-1]):
            squares += np.square(block[..., :, None, axis] - gt[..., None, :, axis])
        from_pred = np.maximum(from_pred, squares.min(axis=-1).max(axis=-1))
        from_gt = np.minimum(from_gt, squares.min(axis=-2))
    return np.asarray(np.sqrt(np.maximum(from_pred, from_gt.max(axis=-1))))


@_distance_metric(
    label="Hausdorff distance",
    shapes=shapes.POINT_SETS,
    batch=_hausdorff_distance,
    allows_gaps=True,
)
def hausdorff_distance(pred: Data, gt: Data) -> float:
    """The largest distance from a point of either path to the nearest point of the other.

    The paths may have different lengths.

    >>> hausdorff_distance([[0, 0]], [[3, 4], [6, 8]])
    10.0
    """
    ours, theirs = as_path(pred, "pred"), as_path(gt, "gt")
    if ours.shape[1] != theirs.shape[1]:
        raise ValueError(f"pred has {ours.shape[1]} coordinates and gt {theirs.shape[1]}")
    return float(_hausdorff_distance(ours, theirs))


def _path_length(traj: Floats) -> Floats:
    return np.asarray(distances(traj[..., 1:, :], traj[..., :-1, :]).sum(axis=-1))


@_distance_metric(label="path length", shapes=shapes.path("traj"), batch=_path_length)
def path_length(traj: Data) -> float:
    """The sum of the step lengths.

    >>> path_length([[0, 0], [3, 4], [3, 6]])
    7.0
    """
    return float(_path_length(as_path(traj, "traj")))


@metric("trajectory", "1/m", label="curvature", shapes=shapes.path("traj"), batch=curvatures)
def curvature(traj: Data) -> Floats:
    """At each point, |v × a| / ‖v‖³ in the XY plane; 0 at rest or with fewer than 3 points.

    A point is at rest if its speed per step is at most 1e-4 times the path's peak speed per step.
    A peak above 1 counts as 1 here.

    >>> curvature([[-1, 1], [0, 0], [1, 1]]).round(2).tolist()
    [0.18, 2.0, 0.18]
    """
    return curvatures(as_path(traj, "traj"))


@metric("trajectory", "1/m", label="mean curvature", shapes=shapes.path("traj"), batch=curvatures)
def mean_curvature(traj: Data) -> float:
    """The mean of `curvature`.

    >>> round(mean_curvature([[-1, 1], [0, 0], [1, 1]]), 2)
    0.79
    """
    return float(curvature(traj).mean())


def _offsets_and_headings(pred: Floats, ref: Floats) -> tuple[Floats, Floats]:
    steps = np.arange(ref.shape[-2])
    chords = ref[..., np.minimum(steps + 1, steps[-1]), :2] - ref[..., np.maximum(steps - 1, 0), :2]
    lengths = norms(chords)[..., None]
    headings = np.divide(chords, lengths, out=np.zeros_like(chords), where=lengths > _NO_DIRECTION)
    return pred[..., :2] - ref[..., :2], headings


def _lateral_error(pred: Floats, ref: Floats) -> Floats:
    offsets, headings = _offsets_and_headings(pred, ref)
    errors = np.where(dot(headings, headings) > 0, np.abs(cross(headings, offsets)), norms(offsets))
    return np.asarray(errors.mean(axis=-1))


@_distance_metric(
    label="error across the path", shapes=shapes.paired_paths("pred", "ref"), batch=_lateral_error
)
def lateral_error(pred: Data, ref: Data) -> float:
    """The mean XY error at a right angle to the reference's heading.

    The heading at a point runs from the point before it to the point after it. Where the reference
    is at rest, the whole error counts as lateral.

    >>> lateral_error([[3, 4], [4, 4]], [[0, 0], [1, 0]])
    4.0
    """
    return float(_lateral_error(*checked_paths(pred=pred, ref=ref)))


def _longitudinal_error(pred: Floats, ref: Floats) -> Floats:
    return np.asarray(np.abs(dot(*_offsets_and_headings(pred, ref))).mean(axis=-1))


@_distance_metric(
    label="error along the path",
    shapes=shapes.paired_paths("pred", "ref"),
    batch=_longitudinal_error,
)
def longitudinal_error(pred: Data, ref: Data) -> float:
    """The mean XY error along the reference's heading. It is 0 where the reference is at rest.

    >>> longitudinal_error([[3, 4], [4, 4]], [[0, 0], [1, 0]])
    3.0
    """
    return float(_longitudinal_error(*checked_paths(pred=pred, ref=ref)))


average_displacement_error = ade
final_displacement_error = fde
curvature_profile = curvature
