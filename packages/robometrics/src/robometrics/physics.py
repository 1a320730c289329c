"""Whether motion stays within kinematic and dynamic limits."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from robometrics.results import MetricResult
from robometrics.schemas.arrays import (
    Data,
    Floats,
    Mask,
    as_increasing,
    as_mask,
    as_path,
    as_shaped,
    check_same_shape,
    non_negative,
    positive,
)
from robometrics.scoring import kinematics, shapes
from robometrics.scoring.declaration import SHARE, metric
from robometrics.scoring.distances import norms

__all__ = [
    "acceleration_limits_violated",
    "curvature_limits_violated",
    "dynamic_feasibility",
    "dynamic_feasibility_score",
    "jerk_limits_violated",
    "kinematic_feasibility",
    "physics_violation_rate",
    "speed_profile",
]

_path_metric = partial(metric, "physics", shapes=shapes.path("traj"))
_feasibility_metric = partial(metric, "physics", "score", higher_is_better=True, is_novel=True)

_PROFILES: dict[str, Callable[[Floats, float], Floats]] = {
    "max_speed": kinematics.speeds,
    "max_accel": lambda traj, dt: norms(kinematics.accelerations(traj, dt)),
    "max_jerk": lambda traj, dt: norms(kinematics.jerks(traj, dt)),
    "max_curvature": lambda traj, dt: kinematics.curvatures(traj),
}


@_path_metric("m/s", label="speed", batch=kinematics.speeds)
def speed_profile(traj: Data, dt: float) -> Floats:
    """‖v‖ at each point.

    >>> speed_profile([[0, 0], [3, 4]], dt=0.5).tolist()
    [10.0, 10.0]
    """
    return kinematics.speeds(as_path(traj, "traj"), dt)


def _peak(limit_name: str, traj: Data, dt: float) -> float:
    return float(_PROFILES[limit_name](as_path(traj, "traj"), dt).max())


def _verdict(name: str, unit: str, peak: float, limit: float) -> MetricResult:
    return MetricResult(name, peak, unit, peak <= limit, limit, {"violated": peak > limit})


@_path_metric("m/s^2", label="peak acceleration against its limit")
def acceleration_limits_violated(traj: Data, dt: float, max_accel: float) -> MetricResult:
    """The peak of ‖a‖, as a result that passes if it is at most `max_accel`.

    >>> acceleration_limits_violated([[0, 0], [1, 0], [4, 0]], 1, max_accel=2).passed
    True
    """
    peak, limit = _peak("max_accel", traj, dt), non_negative(max_accel, "max_accel")
    return _verdict("acceleration_limits_violated", "m/s^2", peak, limit)


@_path_metric("m/s^3", label="peak jerk against its limit")
def jerk_limits_violated(traj: Data, dt: float, max_jerk: float) -> MetricResult:
    """The peak of ‖j‖, as a result that passes if it is at most `max_jerk`.

    >>> jerk_limits_violated([[0, 0], [0, 0], [0, 0], [4, 0]], 1, max_jerk=1).passed
    False
    """
    peak, limit = _peak("max_jerk", traj, dt), non_negative(max_jerk, "max_jerk")
    return _verdict("jerk_limits_violated", "m/s^3", peak, limit)


@_path_metric("1/m", label="peak curvature against its limit")
def curvature_limits_violated(traj: Data, max_curvature: float) -> MetricResult:
    """The peak of `curvature`, as a result that passes if it is at most `max_curvature`.

    >>> curvature_limits_violated([[-1, 1], [0, 0], [1, 1]], max_curvature=1).value
    2.0
    """
    peak, limit = _peak("max_curvature", traj, 1.0), non_negative(max_curvature, "max_curvature")
    return _verdict("curvature_limits_violated", "1/m", peak, limit)


@_feasibility_metric(
    label="tightest limit over its peak",
    range=SHARE,
    shapes=shapes.path("traj"),
    default_kwargs={"constraints": {}},
)
def dynamic_feasibility_score(
    traj: Data, dt: float, constraints: Mapping[str, float] | None = None
) -> float:
    """The lowest ratio of a limit in `constraints` to the path's peak value, and at most 1.

    The constraints are `max_speed`, `max_accel`, `max_jerk` and `max_curvature`.

    >>> dynamic_feasibility_score([[0, 0], [4, 0]], 1, {"max_speed": 1})
    0.25
    """
    path, dt, score = as_path(traj, "traj"), positive(dt, "dt"), 1.0
    for name, given in (constraints or {}).items():
        if name not in _PROFILES:
            raise ValueError(f"unknown constraint {name!r}; known: {', '.join(_PROFILES)}")
        peak, limit = _peak(name, path, dt), non_negative(given, name)
        if peak > limit:
            score = min(score, limit / peak)
    return score


def as_rows(value: Data, name: str) -> Floats:
    """A number, (T,) or (T, D), as (T, D)."""
    array = as_shaped(value, name, "(T,) or (T, D)", 0, 1, 2)
    return array if array.ndim == 2 else array.reshape(-1, 1)


def _exceeding(**checks: tuple[Floats, float | None]) -> Iterator[Mask]:
    for name, (magnitudes, limit) in checks.items():
        if limit is not None:
            yield magnitudes > non_negative(limit, name)


def _share_kept(violations: list[Mask]) -> float:
    checks = sum(mask.size for mask in violations)
    return 1 - sum(int(mask.sum()) for mask in violations) / checks if checks else 1.0


@_feasibility_metric(
    label="share of kinematic limits kept",
    range=SHARE,
    shapes=shapes.with_axes("positions", "(T,) or (T, D)", 1, 2),
    defaults=["dt"],
)
def kinematic_feasibility(
    positions: Data,
    dt: float = 1.0,
    *,
    timestamps: Data = None,
    max_velocity: float | None = None,
    max_acceleration: float | None = None,
    max_curvature: float | None = None,
) -> float:
    """The share of step speeds, accelerations and curvatures within their limits; 1 if none is set.

    Speeds and accelerations are differences of neighbouring steps. `timestamps` replace `dt`.

    >>> kinematic_feasibility([0, 1, 5], max_velocity=2)
    0.5
    """
    points = as_rows(positions, "positions")
    if timestamps is None:
        intervals = np.full((len(points) - 1, 1), positive(dt, "dt"))
    else:
        intervals = np.diff(as_increasing(timestamps, "timestamps", len(points)))[:, None]
    velocity = np.diff(points, axis=0) / intervals
    acceleration = np.diff(velocity, axis=0) / ((intervals[1:] + intervals[:-1]) / 2)
    checks = {
        "max_velocity": (norms(velocity), max_velocity),
        "max_acceleration": (norms(acceleration), max_acceleration),
    }
    if max_curvature is not None:
        bends = kinematics.curvatures(as_path(points, "with max_curvature, positions"))
        checks["max_curvature"] = (bends, max_curvature)
    return _share_kept([*_exceeding(**checks)])


def _slipping(coefficients: Data, normal_forces: Data, tangential_forces: Data) -> Iterator[Mask]:
    given = [value is not None for value in (coefficients, normal_forces, tangential_forces)]
    if not any(given):
        return
    if not all(given):
        raise ValueError(
            "friction_coefficients, normal_forces and tangential_forces must be given together"
        )
    tangential = norms(as_rows(tangential_forces, "tangential_forces"))
    normal = as_shaped(normal_forces, "normal_forces", "(T,)", 0, 1, 2).ravel()
    friction = as_shaped(coefficients, "friction_coefficients", "(T,)", 0, 1, 2).ravel()
    check_same_shape(normal_forces=normal, tangential_forces=tangential)
    if friction.size not in (1, normal.size):
        raise ValueError(
            "friction_coefficients must be one number, or one per row of normal_forces"
        )
    if (friction < 0).any() or (normal < 0).any():
        raise ValueError("friction_coefficients and normal_forces must not be negative")
    yield tangential > friction * normal


@_feasibility_metric(label="share of dynamic limits kept", range=SHARE)
def dynamic_feasibility(
    mass: float,
    accelerations: Data,
    *,
    forces: Data = None,
    max_force: float | None = None,
    max_acceleration: float | None = None,
    torques: Data = None,
    max_torque: float | None = None,
    friction_coefficients: Data = None,
    normal_forces: Data = None,
    tangential_forces: Data = None,
) -> float:
    """The share of acceleration, force, torque and friction checks that hold; 1 if none is set.

    Forces default to `mass` times the accelerations. Friction holds if ‖tangential‖ ≤ μ · normal.

    >>> dynamic_feasibility(2, [1, 3], max_force=4)
    0.5
    """
    mass, rates = positive(mass, "mass"), as_rows(accelerations, "accelerations")
    loads = mass * rates if forces is None else as_rows(forces, "forces")
    check_same_shape(forces=loads, accelerations=rates)
    checks = {
        "max_acceleration": (norms(rates), max_acceleration),
        "max_force": (norms(loads), max_force),
    }
    if max_torque is not None:
        if torques is None:
            raise ValueError("max_torque needs torques")
        checks["max_torque"] = (norms(as_rows(torques, "torques")), max_torque)
    slips = _slipping(friction_coefficients, normal_forces, tangential_forces)
    return _share_kept([*_exceeding(**checks), *slips])


@metric("physics", "ratio", label="share of steps with a violation", range=SHARE, is_novel=True)
def physics_violation_rate(violations: Data) -> float:
    """The share of steps with any violation, given one mask, rows of masks or a dict of them.

    >>> physics_violation_rate({"slip": [1, 0, 0, 0], "tilt": [1, 1, 0, 0]})
    0.5
    """
    if isinstance(violations, Mapping):
        return float(as_mask(list(violations.values()), "violations").any(axis=0).mean())
    mask = as_mask(violations, "violations")
    return float(np.mean(mask.any(axis=0) if mask.ndim > 1 else mask))
