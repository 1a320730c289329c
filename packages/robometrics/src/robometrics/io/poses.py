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


@dataclass(frozen=True, eq=False)
class Poses:
    """Rigid poses in time order.

    Attributes:
        positions: N×3, in metres.
        rotations: N×3×3 matrices from body to world; None if only positions are known.
        times: N seconds, never decreasing; None if poses pair by row, as in KITTI.
        name: What messages call these poses.
    """

    positions: Floats
    rotations: Floats | None = None
    times: Floats | None = None
    name: str = "poses"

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
        )


def timed_poses(name: str, times: Floats, positions: Floats, xyzw: Floats | None) -> Poses:
    """Put stamped poses in order, dropping exact repeats and refusing conflicting ones."""
    poses = Poses(positions, None if xyzw is None else _rotations(name, times, xyzw), name=name)
    order = np.argsort(times, kind="stable")
    if (np.diff(order) < 0).any():
        warnings.warn(f"{name}: timestamps were out of order; sorted", InputWarning, stacklevel=2)
    poses = replace(poses.take(order), times=times[order])
    return _without_repeats(poses, times[order])


def _rotations(name: str, times: Floats, xyzw: Floats) -> Floats:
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
    x, y, z, w = (xyzw / norms[:, None]).T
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
    if len(conflicts):
        first = conflicts[0]
        raise InputError(
            f"{poses.name}: time {times[repeats[first]]:.6f}: repeated with poses "
            f"{metres[first]:.3g} m and {degrees[first]:.3g} degrees apart; "
            "keep one, or save times with more digits"
        )
    copies = repeats[(metres == 0) & (degrees == 0)]
    warnings.warn(
        f"{poses.name}: repeated timestamps: {len(copies)} exact (dropped), "
        f"{len(repeats) - len(copies)} with nearly the same pose (kept)",
        InputWarning,
        stacklevel=3,
    )
    return poses.take(np.delete(np.arange(len(poses)), copies))
