"""Moving an estimate into the frame of its reference."""

from dataclasses import dataclass, field, replace

import numpy as np

from robometrics.errors import InputError
from robometrics.io.poses import Poses
from robometrics.schemas.arrays import Floats

ALIGNMENTS = ("none", "se3", "sim3", "posyaw", "scale", "origin")


@dataclass(frozen=True, eq=False)
class Similarity:
    """Maps a position p to `scale * rotation @ p + translation`."""

    rotation: Floats = field(default_factory=lambda: np.eye(3))
    translation: Floats = field(default_factory=lambda: np.zeros(3))
    scale: float = 1.0

    def apply(self, poses: Poses) -> Poses:
        return replace(
            poses,
            positions=(self.scale * poses.positions) @ self.rotation.T + self.translation,
            rotations=None if poses.rotations is None else self.rotation @ poses.rotations,
        )


def fit_alignment(reference: Poses, estimate: Poses, kind: str) -> Similarity:
    """The transform of the given kind that takes matched estimates to their references."""
    if kind == "none":
        return Similarity()
    if kind == "origin":
        rotation = np.eye(3)
        if reference.rotations is not None and estimate.rotations is not None:
            rotation = reference.rotations[0] @ estimate.rotations[0].T
        return Similarity(rotation, reference.positions[0] - rotation @ estimate.positions[0])
    if kind == "posyaw":
        return _turn_about_z(reference, estimate)
    fitted = _umeyama(reference, estimate, with_scale=kind != "se3")
    return Similarity(scale=fitted.scale) if kind == "scale" else fitted


def _turn_about_z(reference: Poses, estimate: Poses) -> Similarity:
    """The best shift and yaw. A system with an IMU knows its scale, roll and pitch."""
    target_centre, source_centre = reference.positions.mean(axis=0), estimate.positions.mean(axis=0)
    products = (estimate.positions - source_centre).T @ (reference.positions - target_centre)
    sine, cosine = products[0, 1] - products[1, 0], products[0, 0] + products[1, 1]
    length = float(np.hypot(sine, cosine))
    if not length or not all(
        np.ptp(p.positions[:, :2], axis=0).any() for p in (reference, estimate)
    ):
        raise InputError(
            f"{estimate.name}: the matched positions have no horizontal motion, so the "
            "yaw cannot be found; align by origin instead"
        )
    rotation = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, length]]) / length
    return Similarity(rotation, target_centre - rotation @ source_centre)


def _umeyama(reference: Poses, estimate: Poses, *, with_scale: bool) -> Similarity:
    """The least-squares fit of Umeyama (1991)."""
    target_centre, source_centre = reference.positions.mean(axis=0), estimate.positions.mean(axis=0)
    target, source = reference.positions - target_centre, estimate.positions - source_centre
    u, singular, vt = np.linalg.svd(target.T @ source / len(source))
    if singular[1] <= 1e-14 * singular[0]:
        raise InputError(
            f"{estimate.name}: the {len(source)} matched positions lie on one line, so "
            "the rotation cannot be found; align by origin instead"
        )
    signs = np.array([1.0, 1.0, np.sign(np.linalg.det(u) * np.linalg.det(vt))])
    rotation = (u * signs) @ vt
    scale = float(singular @ signs / (source**2).sum(axis=1).mean()) if with_scale else 1.0
    return Similarity(rotation, target_centre - scale * rotation @ source_centre, scale)
