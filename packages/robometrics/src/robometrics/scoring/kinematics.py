"""Derivatives of paths (..., N, D) by repeated central differences."""

import numpy as np

from robometrics.schemas.arrays import Floats, positive
from robometrics.scoring.distances import cross, norms

_ROUNDING_NOISE = 1e-10
_STANDSTILL = 1e-4


def derivative(series: Floats, dt: float) -> Floats:
    """Central differences, one-sided and of second order at the ends."""
    count = series.shape[-2]
    if count < 2:
        return np.zeros_like(series)
    return np.asarray(np.gradient(series, dt, axis=-2, edge_order=2 if count > 2 else 1))


def velocities(traj: Floats, dt: float) -> Floats:
    # Measured from the first point, or the end formulas would turn a map offset into motion.
    return derivative(traj - traj[..., :1, :], positive(dt, "dt"))


def accelerations(traj: Floats, dt: float) -> Floats:
    return _next_derivative(velocities(traj, dt), float(dt))


def jerks(traj: Floats, dt: float) -> Floats:
    return _next_derivative(accelerations(traj, dt), float(dt))


def _next_derivative(series: Floats, dt: float) -> Floats:
    if series.shape[-2] < 3:
        return np.zeros_like(series)
    rates = derivative(series, dt)
    rates[np.abs(rates) < _ROUNDING_NOISE] = 0.0
    return rates


def speeds(traj: Floats, dt: float) -> Floats:
    return norms(velocities(traj, dt))


def curvatures(traj: Floats) -> Floats:
    """Curvature in the XY plane, and 0 where the path stands still."""
    if traj.shape[-2] < 3:
        return np.zeros(traj.shape[:-1])
    tangents = velocities(traj[..., :2], 1.0)
    lengths = norms(tangents)
    cubes = lengths**3
    scale = np.minimum(1.0, lengths.max(axis=-1, keepdims=True))
    turning = np.abs(cross(tangents, derivative(tangents, 1.0)))
    moving = (lengths > _STANDSTILL * scale) & (cubes > 0)
    return np.asarray(np.divide(turning, cubes, out=np.zeros_like(cubes), where=moving))
