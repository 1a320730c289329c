"""Prediction and safety metrics for road vehicles."""

import numpy as np

from robometrics.prediction import best_of_first, modes_metric
from robometrics.safety import ego_metric, summed_radii
from robometrics.schemas.arrays import Data, Floats, as_floats, as_path
from robometrics.scoring.actors import (
    Actors,
    as_actors,
    least_present,
)
from robometrics.scoring.contact import contact_times
from robometrics.scoring.declaration import SHARE
from robometrics.scoring.distances import check_one_per_mode, checked_modes, squared_distances
from robometrics.scoring.kinematics import velocities
from robometrics.scoring.polygons import as_polygons, inside_any

__all__ = ["displacement_at_k", "offroad_rate", "prediction_nll", "soft_ttc"]


def _log_sum_exp(terms: Floats, axis: int) -> Floats:
    peak = terms.max(axis=axis, keepdims=True)
    return np.asarray(peak + np.log(np.exp(terms - peak).sum(axis=axis, keepdims=True)))


def _prediction_nll(predictions: Floats, gt: Floats, log_weights: Floats) -> Floats:
    check_one_per_mode(log_weights, predictions, "log_weights")
    normalised = log_weights - _log_sum_exp(log_weights, axis=-1)
    terms = normalised[..., None] - squared_distances(predictions, gt[..., None, :, :]) / 2
    return np.asarray(0.0 - _log_sum_exp(terms, axis=-2).mean(axis=(-2, -1)))


def _either_truth(gt: Data, ground_truth: Data) -> Data:
    if (gt is None) == (ground_truth is None):
        raise ValueError("give exactly one of gt and ground_truth")
    return ground_truth if gt is None else gt


@modes_metric(
    "nats",
    label="negative log-likelihood",
    inputs=["predictions", "log_weights", "gt"],
    batch=_prediction_nll,
)
def prediction_nll(
    predictions: Data, log_weights: Data, gt: Data = None, *, ground_truth: Data = None
) -> float:
    """The mean over steps of −ln Σ wₖ exp(−eₖ²/2), with w the softmax of `log_weights`.

    This is a mixture of unit Gaussians without their normalising constant.

    >>> prediction_nll([[[0, 2]]], [0], [[0, 0]])
    2.0
    """
    modes, truth = checked_modes(predictions, _either_truth(gt, ground_truth))
    return float(_prediction_nll(modes, truth, as_floats(log_weights, "log_weights")))


@modes_metric(
    "meters",
    label="average error of the best of k modes",
    inputs=["predictions", "gt"],
    defaults=["k"],
    batch=best_of_first,
)
def displacement_at_k(
    predictions: Data, ground_truth: Data = None, k: int = 6, *, gt: Data = None
) -> float:
    """The lowest ADE among the first `k` modes, or among all if there are fewer.

    >>> displacement_at_k([[[0, 3]], [[0, 2]]], [[0, 0]], k=6)
    2.0
    """
    return float(best_of_first(*checked_modes(predictions, _either_truth(gt, ground_truth)), k))


def _offroad_rate(ego_traj: Floats, drivable_polygons: Data) -> Floats:
    polygons = as_polygons(drivable_polygons, "drivable_polygons")
    return np.asarray((~inside_any(ego_traj, polygons)).mean(axis=-1))


@ego_metric(
    "ratio",
    label="share of steps off the road",
    range=SHARE,
    batch=_offroad_rate,
    allows_gaps=True,
    after="lane_departure_rate",
)
def offroad_rate(ego_traj: Data, drivable_polygons: Data) -> float:
    """The share of points outside every drivable polygon; 1 if there is none.

    >>> offroad_rate([[2, 2], [5, 5]], [[[0, 0], [4, 0], [0, 4]]])
    0.5
    """
    return float(_offroad_rate(as_path(ego_traj, "ego_traj"), drivable_polygons))


def _soft_ttc(
    ego_traj: Floats, actor_trajs: Actors, dt: float, ego_radius: float, actor_radius: float
) -> Floats:
    reach, ego_velocity = summed_radii(ego_radius, actor_radius), velocities(ego_traj, dt)
    if ego_traj.shape[-1] != 2 or ego_traj.shape[-2] < 3 or 0 < actor_trajs.shortest < 3:
        raise ValueError("soft_ttc needs paths of shape (N, 2) with at least 3 points")
    if not actor_trajs.points.size:
        return np.full(ego_traj.shape[:-2], np.inf)
    actors = actor_trajs.beside(ego_traj)
    motion = Actors(actor_trajs.velocities(float(dt)), actor_trajs.present).beside(ego_traj)
    x, y = (actors.points[..., axis] - ego_traj[..., None, :, axis] for axis in (0, 1))
    vx, vy = (motion.points[..., axis] - ego_velocity[..., None, :, axis] for axis in (0, 1))
    times = contact_times(x, y, vx, vy, reach)
    return np.asarray(least_present(times, actors.present).min(axis=-1))


@ego_metric(
    "seconds",
    label="least time to collision",
    defaults=["ego_radius", "actor_radius"],
    higher_is_better=True,
    batch=_soft_ttc,
    after="offroad_rate",
)
def soft_ttc(
    ego_traj: Data,
    actor_trajs: Data,
    dt: float,
    *,
    ego_radius: float = 0.0,
    actor_radius: float = 0.0,
    actor_valid: Data = None,
) -> float:
    """The least `time_to_collision` over all steps and actors; inf without actors.

    Paths are (N, 2) with N at least 3. Each one's velocities come from its whole length.

    >>> soft_ttc([[0, 0], [1, 0], [2, 0]], [[[9, 0], [9, 0], [9, 0]]], dt=1)
    7.0
    """
    ego, actors = as_path(ego_traj, "ego_traj"), as_actors(actor_trajs, actor_valid)
    return float(_soft_ttc(ego, actors, dt, ego_radius, actor_radius))
