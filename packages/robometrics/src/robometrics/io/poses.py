"""A sequence of poses, as every pose reader returns it."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from robometrics.errors import InputError, InputWarning
from robometrics.limits import MAX_COORDINATE
from robometrics.schemas.arrays import Floats

# Motion capture rounds its stamps, so published ground truth repeats a few with poses this close.
_REPEAT_METRES = 0.01
_REPEAT_DEGREES = 1.0
_MOST_CONFLICTS = 0.01  # the share of rows that may repeat a stamp with another pose


@dataclass(frozen=True, eq=False)
class Poses:
    """Rigid poses in time order.

    Attributes:
        positions: N×3, in metres.
        rotations: N×3×3 matrices from body to world; None if only positions are known.
        times: N seconds, never decreasing; None if poses pair by row, as in KITTI.
        name: What messages call these poses.
        frames: For poses without times, each one's row in the whole sequence, if some are absent.
        skipped: How many rows were left out because their pose was NaN.
        numbered: Whether the file gave `frames`, so that it may lack some.
    """

    positions: Floats
    rotations: Floats | None = None
    times: Floats | None = None
    name: str = "poses"
    frames: NDArray[np.intp] | None = None
    skipped: int = 0
    numbered: bool = False

    def __post_init__(self) -> None:
        count = len(self.positions)
        if not count:
            raise InputError(f"{self.name}: there is no pose")
        for field, shape in ("positions", (3,)), ("rotations", (3, 3)), ("times", ()):
            if getattr(self, field) is None:
                continue
            array = np.asarray(getattr(self, field), dtype=np.float64)
            if array.shape != (count, *shape):
                raise InputError(
                    f"{self.name}: {field} must have shape {(count, *shape)}, not {array.shape}"
                )
            if not (np.abs(array) < MAX_COORDINATE).all():
                raise InputError(
                    f"{self.name}: {field} must be finite, and below {MAX_COORDINATE:g}"
                )
            object.__setattr__(self, field, array)
        if self.times is not None and (np.diff(self.times) < 0).any():
            raise InputError(f"{self.name}: times must not decrease")

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: NDArray[Any]) -> Self:
        """The poses at these indices, which must not decrease."""
        return replace(
            self,
            positions=self.positions[rows],
            rotations=None if self.rotations is None else self.rotations[rows],
            times=None if self.times is None else self.times[rows],
            frames=None if self.frames is None else self.frames[rows],
        )

    def frame_numbers(self) -> NDArray[np.intp]:
        """`frames`, or else 0, 1, 2 and so on."""
        return np.arange(len(self)) if self.frames is None else self.frames


def known_rows(name: str, poses: Floats) -> NDArray[np.bool_]:
    """Which rows hold a pose. Systems write NaN while they have lost track."""
    known = np.asarray(~np.isnan(poses).any(axis=1))
    if not known.any():
        raise InputError(f"{name}: every pose is NaN")
    if not known.all():
        message = f"{name}: skipped {(~known).sum()} of {len(known)} rows, whose pose is NaN"
        warnings.warn(message, InputWarning, stacklevel=3)
    return known


def timed_poses(name: str, times: Floats, positions: Floats, xyzw: Floats | None) -> Poses:
    """Put stamped poses in order, without NaN rows and exact repeats."""
    known = known_rows(name, positions if xyzw is None else np.hstack([positions, xyzw]))
    times, rotations = times[known], None
    if xyzw is not None and xyzw[known].any():  # zeros throughout stand for no orientation
        rotations = _checked_rotations(name, times, xyzw[known])
    poses = Poses(positions[known], rotations, name=name, skipped=int((~known).sum()))
    order = np.argsort(times, kind="stable")
    if (np.diff(order) < 0).any():
        warnings.warn(f"{name}: timestamps were out of order; sorted", InputWarning, stacklevel=2)
    poses = replace(poses.take(order), times=times[order])
    return _without_repeats(poses, times[order])


def interpolated(poses: Poses, times: Floats) -> Poses:
    """The poses at times within their span: linear in position, and spherical in rotation."""
    assert poses.times is not None
    after = np.searchsorted(poses.times, times)
    before = np.where(poses.times[after] == times, after, after - 1)
    gaps = poses.times[after] - poses.times[before]
    share = ((times - poses.times[before]) / np.where(gaps > 0, gaps, 1))[:, None]
    start, end = poses.positions[before], poses.positions[after]
    rotations = None
    if poses.rotations is not None:
        turns = _quaternions(poses.rotations[before].transpose(0, 2, 1) @ poses.rotations[after])
        sines = np.linalg.norm(turns[:, :3], axis=1, keepdims=True)
        halves = share * np.arctan2(sines, turns[:, 3:])
        axes = turns[:, :3] / np.where(sines > 0, sines, 1)
        part = _rotations(np.hstack([axes * np.sin(halves), np.cos(halves)]))
        rotations = poses.rotations[before] @ part
    return Poses(start + share * (end - start), rotations, times, poses.name)


def _quaternions(rotations: Floats) -> Floats:
    """Unit quaternions with w last and not negative: the largest row of 4qqᵀ, scaled."""
    trace = np.trace(rotations, axis1=1, axis2=2)
    products = np.empty((len(rotations), 4, 4))
    transposed = rotations.transpose(0, 2, 1)
    products[:, :3, :3] = rotations + transposed + (1 - trace)[:, None, None] * np.eye(3)
    products[:, 3, :3] = products[:, :3, 3] = (rotations - transposed)[:, [2, 0, 1], [1, 2, 0]]
    products[:, 3, 3] = 1 + trace
    rows = products[np.arange(len(products)), products.diagonal(0, 1, 2).argmax(axis=1)]
    return np.asarray(rows / np.copysign(np.linalg.norm(rows, axis=1), rows[:, 3])[:, None])


def _checked_rotations(name: str, times: Floats, xyzw: Floats) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        norms = np.linalg.norm(xyzw, axis=1)
    unusable = ~(np.isfinite(norms) & (norms > 1e-6))
    if unusable.any():
        raise InputError(
            f"{name}: time {times[unusable][0]:.6f}: the quaternion is zero or not finite"
        )
    if (np.abs(norms - 1) > 0.01).any():
        worst = norms[np.abs(norms - 1).argmax()]
        message = f"{name}: a quaternion of length {worst:.4g} was normalised; check the columns"
        warnings.warn(message, InputWarning, stacklevel=3)
    return _rotations(xyzw / norms[:, None])


def _rotations(unit_xyzw: Floats) -> Floats:
    x, y, z, w = unit_xyzw.T
    entries = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.ascontiguousarray(np.moveaxis(np.array(entries), -1, 0))


def _without_repeats(poses: Poses, times: Floats) -> Poses:
    repeats = np.flatnonzero(np.diff(times) == 0) + 1
    if not len(repeats):
        return poses
    metres = np.linalg.norm(poses.positions[repeats] - poses.positions[repeats - 1], axis=1)
    degrees = np.zeros(len(repeats))
    if poses.rotations is not None:
        chord = np.linalg.norm(poses.rotations[repeats] - poses.rotations[repeats - 1], axis=(1, 2))
        degrees = np.degrees(2 * np.arcsin(np.minimum(chord / 8**0.5, 1)))
    conflicts = np.flatnonzero((metres > _REPEAT_METRES) | (degrees > _REPEAT_DEGREES))
    if len(conflicts) > _MOST_CONFLICTS * len(poses):
        first = conflicts[0]
        raise InputError(
            f"{poses.name}: time {times[repeats[first]]:.6f}: repeated with poses "
            f"{metres[first]:.3g} m and {degrees[first]:.3g} degrees apart; "
            "keep one, or save times with more digits"
        )
    copies = repeats[(metres == 0) & (degrees == 0)]
    warnings.warn(
        f"{poses.name}: repeated timestamps: {len(copies)} exact (dropped), "
        f"{len(repeats) - len(copies) - len(conflicts)} with nearly the same pose (kept), "
        f"{len(conflicts)} with another pose (kept)",
        InputWarning,
        stacklevel=3,
    )
    return poses.take(np.delete(np.arange(len(poses)), copies))
