"""Leaderboards' definitions, and stricter twins of some metrics. They run only when named.

Repeated central differences are biased near a path's ends and cannot see a zigzag from step to
step; the `stepwise` metrics use neighbouring steps alone. Contact that is checked only at the
steps misses what happens between them; the `swept` metrics move everyone in straight lines.
"""

import math
from functools import partial

import numpy as np

from robometrics.comfort import comfort_metric
from robometrics.prediction import best_of_first, endpoint_misses, modes_metric
from robometrics.safety import ego_metric, summed_radii
from robometrics.schemas.arrays import (
    Data,
    Floats,
    as_floats,
    as_path,
    non_negative,
    positive,
    positive_count,
)
from robometrics.scoring import shapes
from robometrics.scoring.actors import Actors, as_actors, least_present, share_within
from robometrics.scoring.declaration import SHARE, metric
from robometrics.scoring.distances import (
    average_errors,
    check_one_per_mode,
    checked_modes,
    checked_paths,
    distances,
    dot,
    final_errors,
    norms,
    squared_norms,
    step_errors,
)

__all__ = [
    "av1_min_ade",
    "av2_ade_1",
    "av2_brier_min_fde",
    "av2_fde_1",
    "av2_min_ade",
    "av2_miss_rate",
    "av2_miss_rate_1",
    "l2_at",
    "l2_up_to",
    "nuscenes_min_ade",
    "nuscenes_min_fde",
    "nuscenes_miss_rate",
    "stepwise_jerk_cost",
    "stepwise_max_acceleration",
    "stepwise_max_jerk",
    "swept_collision_rate",
    "swept_min_distance",
    "trajnet_collision",
    "trajnet_topk_ade",
    "trajnet_topk_fde",
]

_MISS_METRES = 2.0
_NUSCENES_K = (1, 5, 10)
_HORIZONS = (1, 2, 3)

_argoverse_metric = partial(modes_metric, automatic=False, reference="Argoverse 2")
_nuscenes_metric = partial(modes_metric, automatic=False, reference="nuScenes")
_trajnet_metric = partial(modes_metric, automatic=False, reference="TrajNet++", defaults=["k"])
_planning_metric = partial(
    metric,
    "trajectory",
    "meters",
    shapes=shapes.paired_paths("pred", "gt"),
    automatic=False,
    reference="open-loop planning",
)

_stepwise_metric = partial(comfort_metric, automatic=False, reference="finite differences")
_swept_metric = partial(ego_metric, automatic=False, reference="closest approach")


def _of_best_mode(values: Floats, errors: Floats) -> Floats:
    """The value of the first mode with the lowest error."""
    best = errors.argmin(axis=-1)[..., None]
    return np.take_along_axis(np.broadcast_to(values, errors.shape), best, axis=-1)[..., 0]


@_argoverse_metric(
    "ratio",
    label="miss rate at 2 m",
    range=SHARE,
    is_rate=True,
    batch=partial(endpoint_misses, threshold=_MISS_METRES),
)
def av2_miss_rate(predictions: Data, gt: Data) -> float:
    """1 if every mode ends more than 2 m from the true end, else 0.

    >>> av2_miss_rate([[[0, 9], [0, 2]]], [[0, 0], [0, 0]])
    0.0
    """
    return float(endpoint_misses(*checked_modes(predictions, gt), _MISS_METRES))


def _av2_brier_min_fde(
    predictions: Floats, gt: Floats, probabilities: Floats, normalize_probabilities: bool
) -> Floats:
    check_one_per_mode(probabilities, predictions, "probabilities")
    if ((probabilities < 0) | (probabilities > 1)).any():
        raise ValueError("probabilities must lie between 0 and 1")
    if normalize_probabilities:
        totals = probabilities.sum(axis=-1, keepdims=True)
        if not totals.all():
            raise ValueError("probabilities that are all zero cannot be normalised")
        probabilities = probabilities / totals
    errors = final_errors(predictions, gt)
    return _of_best_mode(errors + (1 - probabilities) ** 2, errors)


@_argoverse_metric(
    "meters",
    label="best final error plus Brier penalty",
    defaults=["normalize_probabilities"],
    batch=_av2_brier_min_fde,
)
def av2_brier_min_fde(
    predictions: Data, gt: Data, probabilities: Data, *, normalize_probabilities: bool = False
) -> float:
    """FDE + (1 − p)² of the mode with the lowest FDE, where p is its probability.

    >>> av2_brier_min_fde([[[0, 3]], [[0, 1]]], [[0, 0]], [0.5, 0.5])
    1.25
    """
    modes, truth = checked_modes(predictions, gt)
    weights = as_floats(probabilities, "probabilities")
    return float(_av2_brier_min_fde(modes, truth, weights, normalize_probabilities))


def _av1_min_ade(predictions: Floats, gt: Floats) -> Floats:
    return _of_best_mode(average_errors(predictions, gt), final_errors(predictions, gt))


@_argoverse_metric(
    "meters",
    label="average error of the mode that ends best",
    reference="Argoverse 1",
    batch=_av1_min_ade,
)
def av1_min_ade(predictions: Data, gt: Data) -> float:
    """The ADE of the mode with the lowest FDE.

    >>> av1_min_ade([[[0, 0], [0, 3]], [[0, 2], [0, 2]]], [[0, 0], [0, 0]])
    2.0
    """
    return float(_av1_min_ade(*checked_modes(predictions, gt)))


@_argoverse_metric("meters", label="average error of the mode that ends best", batch=_av1_min_ade)
def av2_min_ade(predictions: Data, gt: Data) -> float:
    """The ADE of the first mode with the lowest FDE, as in Argoverse 1.

    >>> av2_min_ade([[[0, 0], [0, 3]], [[0, 2], [0, 2]]], [[0, 0], [0, 0]])
    2.0
    """
    return av1_min_ade(predictions, gt)


def _of_likeliest(errors: Floats, predictions: Floats, probabilities: Floats) -> Floats:
    check_one_per_mode(probabilities, predictions, "probabilities")
    return _of_best_mode(errors, np.broadcast_to(-probabilities, errors.shape))


def _av2_ade_1(predictions: Floats, gt: Floats, probabilities: Floats) -> Floats:
    return _of_likeliest(average_errors(predictions, gt), predictions, probabilities)


@_argoverse_metric("meters", label="average error of the likeliest mode", batch=_av2_ade_1)
def av2_ade_1(predictions: Data, gt: Data, probabilities: Data) -> float:
    """The ADE of the likeliest mode, or of the first of several.

    >>> av2_ade_1([[[0, 1]], [[0, 3]]], [[0, 0]], [0.2, 0.8])
    3.0
    """
    return float(_av2_ade_1(*_checked_ranking(predictions, gt, probabilities)))


def _av2_fde_1(predictions: Floats, gt: Floats, probabilities: Floats) -> Floats:
    return _of_likeliest(final_errors(predictions, gt), predictions, probabilities)


@_argoverse_metric("meters", label="final error of the likeliest mode", batch=_av2_fde_1)
def av2_fde_1(predictions: Data, gt: Data, probabilities: Data) -> float:
    """The FDE of the likeliest mode, or of the first of several.

    >>> av2_fde_1([[[0, 1]], [[0, 3]]], [[0, 0]], [0.5, 0.5])
    1.0
    """
    return float(_av2_fde_1(*_checked_ranking(predictions, gt, probabilities)))


def _av2_miss_rate_1(predictions: Floats, gt: Floats, probabilities: Floats) -> Floats:
    return np.asarray(_av2_fde_1(predictions, gt, probabilities) > _MISS_METRES, np.float64)


@_argoverse_metric(
    "ratio",
    label="miss rate of the likeliest mode",
    range=SHARE,
    is_rate=True,
    batch=_av2_miss_rate_1,
)
def av2_miss_rate_1(predictions: Data, gt: Data, probabilities: Data) -> float:
    """1 if the likeliest mode ends more than 2 m from the true end, else 0.

    >>> av2_miss_rate_1([[[0, 1]], [[0, 2]]], [[0, 0]], [0.2, 0.8])
    0.0
    """
    return float(_av2_miss_rate_1(*_checked_ranking(predictions, gt, probabilities)))


def _best_of_likeliest(errors: Floats, modes: Floats, probabilities: Floats, k: int) -> Floats:
    check_one_per_mode(probabilities, modes, "probabilities")
    likeliest = np.argsort(probabilities, axis=-1, kind="stable")[..., -positive_count(k, "k") :]
    return np.asarray(np.take_along_axis(errors, likeliest, axis=-1).min(axis=-1))


def _checked_ranking(
    predictions: Data, gt: Data, probabilities: Data
) -> tuple[Floats, Floats, Floats]:
    return *checked_modes(predictions, gt), as_floats(probabilities, "probabilities")


def _nuscenes_min_ade(predictions: Floats, gt: Floats, probabilities: Floats, k: int) -> Floats:
    return _best_of_likeliest(average_errors(predictions, gt), predictions, probabilities, k)


@_nuscenes_metric(
    "meters",
    label="best average error of the top {}",
    family=("nuscenes_min_ade_{}", "k", _NUSCENES_K),
    batch=_nuscenes_min_ade,
)
def nuscenes_min_ade(predictions: Data, gt: Data, probabilities: Data, k: int) -> float:
    """The lowest ADE among the top `k` by probability; of tied modes the later ranks first.

    >>> nuscenes_min_ade([[[0, 1]], [[0, 3]]], [[0, 0]], [0.2, 0.8], k=1)
    3.0
    """
    return float(_nuscenes_min_ade(*_checked_ranking(predictions, gt, probabilities), k))


def _nuscenes_min_fde(predictions: Floats, gt: Floats, probabilities: Floats, k: int) -> Floats:
    return _best_of_likeliest(final_errors(predictions, gt), predictions, probabilities, k)


@_nuscenes_metric(
    "meters",
    label="best final error of the top {}",
    family=("nuscenes_min_fde_{}", "k", _NUSCENES_K),
    batch=_nuscenes_min_fde,
)
def nuscenes_min_fde(predictions: Data, gt: Data, probabilities: Data, k: int) -> float:
    """The lowest FDE among the top `k` by probability.

    >>> nuscenes_min_fde([[[0, 1]], [[0, 3]]], [[0, 0]], [0.2, 0.8], k=5)
    1.0
    """
    return float(_nuscenes_min_fde(*_checked_ranking(predictions, gt, probabilities), k))


def _nuscenes_miss_rate(predictions: Floats, gt: Floats, probabilities: Floats, k: int) -> Floats:
    worst = step_errors(predictions, gt).max(axis=-1)
    closest = _best_of_likeliest(worst, predictions, probabilities, k)
    return np.asarray(closest >= _MISS_METRES, np.float64)


@_nuscenes_metric(
    "ratio",
    label="miss rate of the top {}",
    range=SHARE,
    is_rate=True,
    family=("nuscenes_miss_rate_{}", "k", _NUSCENES_K),
    batch=_nuscenes_miss_rate,
)
def nuscenes_miss_rate(predictions: Data, gt: Data, probabilities: Data, k: int) -> float:
    """1 if each of the top `k` by probability is at some step 2 m or more from the truth, else 0.

    >>> nuscenes_miss_rate([[[0, 2], [0, 0]]], [[0, 0], [0, 0]], [1], k=1)
    1.0
    """
    return float(_nuscenes_miss_rate(*_checked_ranking(predictions, gt, probabilities), k))


@_trajnet_metric("meters", label="best average error of the first modes", batch=best_of_first)
def trajnet_topk_ade(predictions: Data, gt: Data, k: int = 3) -> float:
    """The lowest ADE among the first `k` modes.

    >>> trajnet_topk_ade([[[0, 0], [0, 3]], [[0, 2], [0, 2]]], [[0, 0], [0, 0]])
    1.5
    """
    return float(best_of_first(*checked_modes(predictions, gt), k))


def _trajnet_topk_fde(predictions: Floats, gt: Floats, k: int) -> Floats:
    modes = predictions[..., : positive_count(k, "k"), :, :]
    return _of_best_mode(final_errors(modes, gt), average_errors(modes, gt))


@_trajnet_metric("meters", label="final error of the best early mode", batch=_trajnet_topk_fde)
def trajnet_topk_fde(predictions: Data, gt: Data, k: int = 3) -> float:
    """The FDE of the mode with the lowest ADE among the first `k`.

    >>> trajnet_topk_fde([[[0, 0], [0, 3]], [[0, 2], [0, 2]]], [[0, 0], [0, 0]])
    3.0
    """
    return float(_trajnet_topk_fde(*checked_modes(predictions, gt), k))


def _trajnet_collision(ego_traj: Floats, actor_trajs: Actors, person_radius: float) -> Floats:
    reach = 2 * non_negative(person_radius, "person_radius")
    actors = actor_trajs.beside(ego_traj)
    offsets = actors.points[..., :2] - ego_traj[..., None, :, :2]
    close = norms(offsets) <= reach
    close_midway = norms(offsets[..., 1:, :] + offsets[..., :-1, :]) / 2 <= reach
    shared = actors.present[..., 1:] & actors.present[..., :-1]
    collides = shared & (close[..., :-1] | close_midway | close[..., 1:])
    return np.asarray(collides.any(axis=(-2, -1)), np.float64)


@metric(
    "safety",
    "ratio",
    label="share of paths with a collision",
    range=SHARE,
    is_rate=True,
    shapes=shapes.path("ego_traj"),
    defaults=["person_radius"],
    automatic=False,
    reference="TrajNet++",
    batch=_trajnet_collision,
)
def trajnet_collision(
    ego_traj: Data, actor_trajs: Data, *, person_radius: float = 0.1, actor_valid: Data = None
) -> float:
    """1 if an actor is within two radii in XY at an end or the middle of a shared step, else 0.

    >>> trajnet_collision([[0, 0], [2, 0]], [[[2, 0], [0, 0]]])
    1.0
    """
    ego, actors = as_path(ego_traj, "ego_traj"), as_actors(actor_trajs, actor_valid)
    return float(_trajnet_collision(ego, actors, person_radius))


def _errors_up_to(pred: Floats, gt: Floats, dt: float, horizon: float) -> Floats:
    exact = positive(horizon, "horizon") / positive(dt, "dt")
    steps = round(exact)
    if not math.isclose(exact, steps, rel_tol=1e-6):
        raise ValueError(f"{horizon} s is not a whole number of steps of {dt} s")
    if steps > pred.shape[-2]:
        raise ValueError(f"{horizon} s takes {steps} steps of {dt} s; got {pred.shape[-2]}")
    return distances(pred[..., :steps, :2], gt[..., :steps, :2])


def _l2_at(pred: Floats, gt: Floats, dt: float, horizon: float) -> Floats:
    return _errors_up_to(pred, gt, dt, horizon)[..., -1]


@_planning_metric(label="error at {} s", family=("l2_at_{}s", "horizon", _HORIZONS), batch=_l2_at)
def l2_at(pred: Data, gt: Data, dt: float, horizon: float) -> float:
    """The XY error at `horizon` s. The first point is `dt` ahead, not the present.

    >>> l2_at([[0, 1], [0, 3], [0, 9]], [[0, 0], [0, 0], [0, 0]], dt=0.5, horizon=1)
    3.0
    """
    return float(_l2_at(*checked_paths(pred=pred, gt=gt), dt, horizon))


@_planning_metric(
    label="mean error up to {} s",
    family=("l2_up_to_{}s", "horizon", _HORIZONS),
    batch=_errors_up_to,
)
def l2_up_to(pred: Data, gt: Data, dt: float, horizon: float) -> float:
    """The mean XY error over the steps up to `horizon` s. The first point is `dt` ahead.

    >>> l2_up_to([[0, 1], [0, 3], [0, 9]], [[0, 0], [0, 0], [0, 0]], dt=0.5, horizon=1)
    2.0
    """
    return float(_errors_up_to(*checked_paths(pred=pred, gt=gt), dt, horizon).mean())


def _squared_rates(traj: Floats, dt: float, order: int) -> Floats:
    if traj.shape[-2] <= order:
        raise ValueError(f"traj needs at least {order + 1} points; got {traj.shape[-2]}")
    return squared_norms(np.diff(traj, order, axis=-2) / positive(dt, "dt") ** order)


def _peak_rate(traj: Floats, dt: float, order: int) -> Floats:
    return np.asarray(np.sqrt(_squared_rates(traj, dt, order).max(axis=-1)))


@_stepwise_metric(
    "m/s^2", label="peak acceleration between steps", batch=partial(_peak_rate, order=2)
)
def stepwise_max_acceleration(traj: Data, dt: float) -> float:
    """The peak of ‖second difference‖ / dt²; needs 3 points.

    >>> stepwise_max_acceleration([[0, 1], [0, -1], [0, 1]], dt=1)
    4.0
    """
    return float(_peak_rate(as_path(traj, "traj"), dt, order=2))


@_stepwise_metric("m/s^3", label="peak jerk between steps", batch=partial(_peak_rate, order=3))
def stepwise_max_jerk(traj: Data, dt: float) -> float:
    """The peak of ‖third difference‖ / dt³; needs 4 points.

    >>> stepwise_max_jerk([[0, 0], [1, 0], [8, 0], [27, 0]], dt=1)
    6.0
    """
    return float(_peak_rate(as_path(traj, "traj"), dt, order=3))


@_stepwise_metric(
    "m^2/s^6", label="mean squared jerk between steps", batch=partial(_squared_rates, order=3)
)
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


@_swept_metric(
    "ratio",
    label="share of steps with contact on the way",
    range=SHARE,
    batch=_swept_collision_rate,
)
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


@_swept_metric(
    "meters",
    label="least distance, also between steps",
    higher_is_better=True,
    batch=_swept_min_distance,
)
def swept_min_distance(ego_traj: Data, actor_trajs: Data, *, actor_valid: Data = None) -> float:
    """The least distance to an actor, at or between steps; inf without actors.

    >>> swept_min_distance([[0, 0], [4, 0]], [[[4, 1], [0, 1]]])
    1.0
    """
    ego, actors = as_path(ego_traj, "ego_traj"), as_actors(actor_trajs, actor_valid)
    return float(_swept_min_distance(ego, actors))
