"""Acceleration and jerk along a path that is sampled every `dt` seconds."""

import warnings
from functools import partial

import numpy as np

from robometrics.schemas.arrays import Data, Floats, as_path
from robometrics.scoring import shapes
from robometrics.scoring.declaration import SHARE, metric
from robometrics.scoring.distances import dot, norms, squared_norms
from robometrics.scoring.kinematics import accelerations, jerks, velocities

__all__ = [
    "acceleration",
    "acceleration_magnitude",
    "jerk",
    "jerk_cost",
    "jerk_magnitude",
    "max_acceleration",
    "max_deceleration",
    "mean_acceleration",
    "rms_acceleration",
    "smoothness_score",
]

comfort_metric = partial(metric, "comfort", shapes=shapes.path("traj"))
_NEGLIGIBLE = 1e-12


@comfort_metric("m/s^2", label="acceleration", batch=accelerations)
def acceleration(traj: Data, dt: float) -> Floats:
    """The vector a at each point; 0 with fewer than 3 points.

    >>> acceleration([[0, 0], [1, 0], [4, 0]], dt=1).tolist()
    [[2.0, 0.0], [2.0, 0.0], [2.0, 0.0]]
    """
    return accelerations(as_path(traj, "traj"), dt)


@comfort_metric("m/s^3", label="jerk", batch=jerks)
def jerk(traj: Data, dt: float) -> Floats:
    """The vector j at each point; 0 with fewer than 3 points.

    >>> jerk([[0, 0], [0, 0], [0, 0], [4, 0]], dt=1)[:, 0].tolist()
    [2.0, 2.0, 2.0, 2.0]
    """
    return jerks(as_path(traj, "traj"), dt)


def _jerk_cost(traj: Floats, dt: float) -> Floats:
    return np.asarray(squared_norms(jerks(traj, dt)).mean(axis=-1))


@comfort_metric("m^2/s^6", label="mean squared jerk", is_novel=True, batch=_jerk_cost)
def jerk_cost(traj: Data, dt: float) -> float:
    """The mean of ‖j‖².

    >>> jerk_cost([[0, 0], [0, 0], [0, 0], [4, 0]], dt=1)
    4.0
    """
    return float(_jerk_cost(as_path(traj, "traj"), dt))


@comfort_metric("m/s^2", label="size of the acceleration", batch=accelerations)
def acceleration_magnitude(traj: Data, dt: float) -> Floats:
    """‖a‖ at each point.

    >>> acceleration_magnitude([[0, 0], [1, 0], [4, 0]], dt=1).tolist()
    [2.0, 2.0, 2.0]
    """
    return norms(acceleration(traj, dt))


@comfort_metric("m/s^3", label="size of the jerk", batch=jerks)
def jerk_magnitude(traj: Data, dt: float) -> Floats:
    """‖j‖ at each point.

    >>> jerk_magnitude([[0, 0], [0, 0], [0, 0], [4, 0]], dt=1).tolist()
    [2.0, 2.0, 2.0, 2.0]
    """
    return norms(jerk(traj, dt))


def _max_acceleration(traj: Floats, dt: float) -> Floats:
    return np.asarray(norms(accelerations(traj, dt)).max(axis=-1))


@comfort_metric("m/s^2", label="peak acceleration", batch=_max_acceleration)
def max_acceleration(traj: Data, dt: float) -> float:
    """The peak of ‖a‖.

    >>> max_acceleration([[0, 0], [1, 0], [4, 0]], dt=0.5)
    8.0
    """
    return float(_max_acceleration(as_path(traj, "traj"), dt))


@comfort_metric("m/s^2", label="mean acceleration", batch=accelerations)
def mean_acceleration(traj: Data, dt: float) -> float:
    """The mean of ‖a‖.

    >>> mean_acceleration([[0, 0], [1, 0], [4, 0]], dt=1)
    2.0
    """
    return float(acceleration_magnitude(traj, dt).mean())


def _rms_acceleration(traj: Floats, dt: float) -> Floats:
    return np.asarray(np.sqrt(squared_norms(accelerations(traj, dt)).mean(axis=-1)))


@comfort_metric("m/s^2", label="root mean square acceleration", batch=_rms_acceleration)
def rms_acceleration(traj: Data, dt: float) -> float:
    """The root of the mean of ‖a‖².

    >>> rms_acceleration([[0, 0], [1, 0], [4, 0]], dt=1)
    2.0
    """
    return float(_rms_acceleration(as_path(traj, "traj"), dt))


def _max_deceleration(traj: Floats, dt: float) -> Floats:
    velocity = velocities(traj, dt)
    speed = norms(velocity)
    braking = 0.0 - dot(accelerations(traj, dt), velocity)
    rates = np.divide(braking, speed, out=np.zeros_like(speed), where=speed > _NEGLIGIBLE)
    return np.asarray(rates.max(axis=-1, initial=0.0))


@comfort_metric("m/s^2", label="peak braking", batch=_max_deceleration)
def max_deceleration(traj: Data, dt: float) -> float:
    """The peak of −a·v / ‖v‖ while moving; 0 if the path never brakes.

    >>> max_deceleration([[0, 0], [5, 0], [8, 0], [9, 0]], dt=1)
    2.0
    """
    return float(_max_deceleration(as_path(traj, "traj"), dt))


def _smoothness_score(traj: Floats) -> Floats:
    if traj.shape[-2] < 4:
        message = "smoothness_score needs at least 4 points; a shorter path scores 1.0"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
        return np.ones(traj.shape[:-2])
    roughness = squared_norms(np.diff(traj, 3, axis=-2)).mean(axis=-1)
    pace = squared_norms(np.diff(traj, axis=-2)).mean(axis=-1)
    at_rest = np.where(roughness > _NEGLIGIBLE, np.inf, 0.0)
    ratio = np.divide(roughness, pace, out=at_rest, where=pace > _NEGLIGIBLE)
    return np.asarray(1 / (1 + np.log1p(ratio)))


@comfort_metric(
    "score",
    label="smoothness of the path",
    range=SHARE,
    higher_is_better=True,
    is_novel=True,
    batch=_smoothness_score,
)
def smoothness_score(traj: Data) -> float:
    """1 / (1 + ln(1 + c)), with c = mean ‖third difference‖² / mean ‖step‖².

    With fewer than 4 points it is 1, with a `RuntimeWarning`.

    >>> round(smoothness_score([[0, 0], [0, 0], [0, 0], [1, 0]]), 3)
    0.419
    """
    return float(_smoothness_score(as_path(traj, "traj")))
