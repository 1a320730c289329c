"""How far apart two matched pose sequences are, pose by pose or motion by motion."""

import numpy as np

from robometrics.errors import InputError
from robometrics.io.poses import Poses
from robometrics.odometry.association import Rows
from robometrics.schemas.arrays import Floats

RELATION_UNITS = {
    "translation_part": "meters",
    "rotation_angle_deg": "degrees",
    "rotation_angle_rad": "radians",
    "rotation_part": "",
    "full_transformation": "",
    "point_distance": "meters",
}
_PATH_TOLERANCE = 0.1
_SEGMENT_METRES = np.arange(100.0, 900, 100)
_SEGMENT_STRIDE = 10

Rigid = tuple[Floats, Floats]
"""N×3×3 rotations and N×3 translations."""


def absolute_errors(reference: Poses, estimate: Poses, relation: str) -> Floats:
    """The size of P⁻¹Q for each estimate P and reference Q."""
    if relation in ("translation_part", "point_distance"):
        return _lengths(estimate.positions - reference.positions)
    return _size(_between(_rigid(estimate, relation), _rigid(reference, relation)), relation)


def relative_errors(
    reference: Poses, estimate: Poses, relation: str, starts: Rows, ends: Rows
) -> Floats:
    """The size of (Qᵢ⁻¹Qⱼ)⁻¹(Pᵢ⁻¹Pⱼ) for each pair i, j."""
    if relation == "point_distance":
        true, found = (
            _lengths(p.positions[ends] - p.positions[starts]) for p in (reference, estimate)
        )
        return np.abs(true - found)
    motions = [
        _between((turns[starts], places[starts]), (turns[ends], places[ends]))
        for turns, places in (_rigid(reference, relation), _rigid(estimate, relation))
    ]
    return _size(_between(*motions), relation)


def segment_drifts(whole: Poses, rows: Rows, reference: Poses, estimate: Poses) -> Floats:
    """KITTI's translation and rotation (radians) per metre, one row per segment.

    Segments are cut from the `whole` truth, in which the matched poses have these `rows`.
    """
    travelled = np.append(0, np.cumsum(_lengths(np.diff(whole.positions, axis=0))))
    firsts = np.flatnonzero(whole.frame_numbers() % _SEGMENT_STRIDE == 0)[:, None]
    lasts = np.searchsorted(travelled, travelled[firsts] + _SEGMENT_METRES, side="right")
    matched = np.full(len(whole) + 1, -1)
    matched[rows] = np.arange(len(rows))
    starts, ends, metres = np.broadcast_arrays(matched[firsts], matched[lasts], _SEGMENT_METRES)
    kept = (starts >= 0) & (ends >= 0)
    starts, ends, metres = starts[kept], ends[kept], metres[kept]
    found, true = (
        _between((turns[starts], places[starts]), (turns[ends], places[ends]), exact=True)
        for turns, places in (_rigid(estimate, "drift"), _rigid(reference, "drift"))
    )
    rotation, translation = _between(found, true, exact=True)
    angles = np.arccos(np.clip((np.trace(rotation, axis1=1, axis2=2) - 1) / 2, -1, 1))
    return np.asarray(np.column_stack([_lengths(translation), angles]) / metres[:, None])


def pose_pairs(positions: Floats, delta: float, unit: str, all_pairs: bool) -> tuple[Rows, Rows]:
    """The start and end of each motion: consecutive, or with `all_pairs` one from every pose."""
    if unit == "frames":
        frames = min(int(delta), len(positions))
        starts = np.arange(0, len(positions) - frames, 1 if all_pairs else frames)
        return starts, starts + frames
    steps = _lengths(np.diff(positions, axis=0))
    return _pairs_near_length(steps, delta) if all_pairs else _cuts_by_length(steps, delta)


def path_length(positions: Floats) -> float:
    return float(_lengths(np.diff(positions, axis=0)).sum())


def _cuts_by_length(steps: Floats, length: float) -> tuple[Rows, Rows]:
    cuts, travelled = [0], 0.0
    for pose, step in enumerate(steps.tolist(), 1):
        travelled += step
        if travelled >= length:
            cuts.append(pose)
            travelled = 0.0
    rows = np.array(cuts, dtype=np.intp)
    return rows[:-1], rows[1:]


def _pairs_near_length(steps: Floats, length: float) -> tuple[Rows, Rows]:
    path = np.concatenate([[0.0], np.cumsum(steps)])
    starts = np.arange(len(steps))
    beyond = np.clip(np.searchsorted(path, path[:-1] + length), starts + 1, len(steps))
    # A standstill repeats a path length; the earliest such pose ends the pair.
    ends = np.maximum(np.searchsorted(path, path[[beyond - 1, beyond]]), starts + 1)
    misses = np.abs(path[ends] - path[:-1] - length)
    kept = misses.min(axis=0) <= _PATH_TOLERANCE * length
    return starts[kept], ends[misses.argmin(axis=0), starts][kept]


def _rigid(poses: Poses, relation: str) -> Rigid:
    if poses.rotations is None:
        raise InputError(
            f"{poses.name}: has no orientations, which {relation} needs here; "
            "use the relation point_distance"
        )
    return poses.rotations, poses.positions


def _between(first: Rigid, second: Rigid, *, exact: bool = False) -> Rigid:
    """first⁻¹ · second. Subtracting positions before rotating keeps UTM offsets harmless.

    KITTI's scorer inverts its rounded matrices exactly, where evo transposes them.
    """
    back = np.linalg.inv(first[0]) if exact else first[0].transpose(0, 2, 1)
    return back @ second[0], np.einsum("nij,nj->ni", back, second[1] - first[1])


def _size(error: Rigid, relation: str) -> Floats:
    rotation, translation = error
    if relation == "translation_part":
        return _lengths(translation)
    if relation.startswith("rotation_angle"):
        angles = _angles(rotation)
        return np.degrees(angles) if relation.endswith("deg") else angles
    chord = _lengths((rotation - np.eye(3)).reshape(-1, 9))
    return chord if relation == "rotation_part" else np.hypot(chord, _lengths(translation))


def _angles(rotations: Floats) -> Floats:
    """From sine and cosine together: the cosine alone loses half the digits of a small angle."""
    skew = rotations - rotations.transpose(0, 2, 1)
    twice_sine = _lengths(skew[:, [2, 0, 1], [1, 2, 0]])
    return np.asarray(np.arctan2(twice_sine, np.trace(rotations, axis1=1, axis2=2) - 1))


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=1))
