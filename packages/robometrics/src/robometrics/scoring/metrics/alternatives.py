"""Stricter twins of metrics whose usual definition has a blind spot. They run only when named.

Repeated central differences are biased near a path's ends and cannot see a zigzag from step to
step; the `stepwise` metrics use neighbouring steps alone. Contact that is checked only at the
steps misses what happens between them; the `swept` metrics move everyone in straight lines.
"""

from functools import partial

import numpy as np

from robometrics.arrays import Data, Floats, as_path, positive
from robometrics.scoring.actors import Actors, as_actors, least_present, share_within
from robometrics.scoring.distances import dot, squared_norms
from robometrics.scoring.metrics.comfort import comfort_metric
from robometrics.scoring.metrics.safety import ego_metric, summed_radii

_stepwise_metric = partial(comfort_metric, automatic=False, reference="finite differences")
_swept_metric = partial(ego_metric, automatic=False, reference="closest approach")


def _squared_rates(traj: Floats, dt: float, order: int) -> Floats:
    if traj.shape[-2] <= order:
        raise ValueError(f"traj needs at least {order + 1} points; got {traj.shape[-2]}")
    return squared_norms(np.diff(traj, order, axis=-2) / positive(dt, "dt") ** order)


def _peak_rate(traj: Floats, dt: float, order: int) -> Floats:
    return np.asarray(np.sqrt(_squared_rates(traj, dt, order).max(axis=-1)))


@_stepwise_metric("m/s^2", batch=partial(_peak_rate, order=2))
def stepwise_max_acceleration(traj: Data, dt: float) -> float:
    """The peak of ‖second difference‖ / dt²; needs 3 points.

    >>> stepwise_max_acceleration([[0, 1], [0, -1], [0, 1]], dt=1)
    4.0
    """
    return float(_peak_rate(as_path(traj, "traj"), dt, order=2))


@_stepwise_metric("m/s^3", batch=partial(_peak_rate, order=3))
def stepwise_max_jerk(traj: Data, dt: float) -> float:
    """The peak of ‖third difference‖ / dt³; needs 4 points.

    >>> stepwise_max_jerk([[0, 0], [1, 0], [8, 0], [27, 0]], dt=1)
    6.0
    """
    return float(_peak_rate(as_path(traj, "traj"), dt, order=3))


@_stepwise_metric("m^2/s^6", batch=partial(_squared_rates, order=3))
def stepwise_jerk_cost(traj: Data, dt: float) -> float:
    """The mean of ‖third difference / dt³‖²; needs 4 points.

    >>> stepwise_jerk_cost([[0, 0], [1, 0], [8, 0], [27, 0]], dt=1)
    36.0
    """
    return float(_squared_rates(as_path(traj, "traj"), dt, order=3).mean())


def _swept_clearances(ego: Floats, actors: Actors) -> Floats:
    """At each step, the closest that any actor came since the step before."""
    actors = actors.beside(ego)
    offsets = actors.points - ego[..., None, :, :]
    linked = actors.present[..., 1:] & actors.present[..., :-1]
    ends, back = offsets[..., 1:, :], -np.diff(offsets, axis=-2)
    lengths = squared_norms(back)
    along = np.divide(
        -dot(ends, back), lengths, out=np.zeros_like(lengths), where=linked & (lengths > 0)
    )
    ends += np.clip(along, 0.0, 1.0)[..., None] * back
    return np.sqrt(least_present(squared_norms(offsets), actors.present))


def _swept_collision_rate(
    ego_traj: Floats, actor_trajs: Actors, ego_radius: float, actor_radius: float
) -> Floats:
    gaps = _swept_clearances(ego_traj, actor_trajs)
    return share_within(gaps, summed_radii(ego_radius, actor_radius))


@_swept_metric("ratio", batch=_swept_collision_rate)
def swept_collision_rate(
    ego_traj: Data,
    actor_trajs: Data,
    ego_radius: float,
    actor_radius: float,
    *,
    actor_valid: Data = None,
) -> float:
    """As `collision_rate`, but a step also counts if there was contact on the way to it.

    >>> swept_collision_rate([[0, 0], [4, 0]], [[[4, 0], [0, 0]]], 0.5, 0.5)
    0.5
    """
    ego, actors = as_path(ego_traj, "ego_traj"), as_actors(actor_trajs, actor_valid)
    return float(_swept_collision_rate(ego, actors, ego_radius, actor_radius))


def _swept_min_distance(ego_traj: Floats, actor_trajs: Actors) -> Floats:
    return np.asarray(_swept_clearances(ego_traj, actor_trajs).min(axis=-1))


@_swept_metric("meters", higher_is_better=True, batch=_swept_min_distance)
def swept_min_distance(ego_traj: Data, actor_trajs: Data, *, actor_valid: Data = None) -> float:
    """The least distance to an actor, at or between steps; inf without actors.

    >>> swept_min_distance([[0, 0], [4, 0]], [[[4, 1], [0, 1]]])
    1.0
    """
    ego, actors = as_path(ego_traj, "ego_traj"), as_actors(actor_trajs, actor_valid)
    return float(_swept_min_distance(ego, actors))
