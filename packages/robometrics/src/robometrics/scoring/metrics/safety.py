"""Contact with other actors, and leaving the road.

Actors are one path, an (M, T, D) array or a ragged list. Their first step is the ego's first;
`actor_valid`, one flag an actor and step, marks the steps at which each is known.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from robometrics.arrays import Data, Floats, as_floats, as_path, non_negative, positive
from robometrics.schemas import AgentState
from robometrics.scoring import shapes
from robometrics.scoring.actors import (
    Actors,
    actor_paths,
    as_actors,
    clearances,
    least_present,
    share_within,
)
from robometrics.scoring.contact import as_boxes, contact_times, overlap
from robometrics.scoring.declare import metric
from robometrics.scoring.kinematics import velocities
from robometrics.scoring.polygons import as_polygon, as_polygons, inside_any

ego_metric = partial(metric, "safety", shapes=shapes.path("ego_traj"))


def summed_radii(ego_radius: float, actor_radius: float) -> float:
    return non_negative(ego_radius, "ego_radius") + non_negative(actor_radius, "actor_radius")


def _collision_rate(
    ego_traj: Floats, actor_trajs: Actors, ego_radius: float, actor_radius: float
) -> Floats:
    return share_within(clearances(ego_traj, actor_trajs), summed_radii(ego_radius, actor_radius))


@ego_metric("ratio", batch=_collision_rate)
def collision_rate(
    ego_traj: Data,
    actor_trajs: Data,
    ego_radius: float,
    actor_radius: float,
    *,
    actor_valid: Data = None,
) -> float:
    """Among steps with an actor, the share at which one is within the summed radii.

    >>> collision_rate([[0, 0], [1, 0]], [[[0, 1], [1, 5]]], 0.5, 0.5)
    0.5
    """
    ego, actors = as_path(ego_traj, "ego_traj"), as_actors(actor_trajs, actor_valid)
    return float(_collision_rate(ego, actors, ego_radius, actor_radius))


@ego_metric("ratio")
def collision_rate_obb(
    ego_traj: Data,
    ego_dims: Data,
    ego_yaws: Data,
    actor_trajs: Data,
    actor_dims: Data,
    actor_yaws: Data,
    *,
    actor_valid: Data = None,
) -> float:
    """Among steps with an actor, the share at which its oriented box touches the ego's.

    Paths are (N, 2) box centres. Dims are a length and a width, fixed or one pair a step; yaws
    are radians, one a step. The actors' arguments have one entry an actor.

    >>> collision_rate_obb([[0, 0]], [4, 2], [0], [[[0, 2]]], [[4, 2]], [[0]])
    1.0
    """
    ego = as_boxes(ego_traj, ego_dims, ego_yaws, "the ego")
    paths = actor_paths(actor_trajs)
    actors = as_actors(paths, actor_valid)
    if not len(paths) == len(actor_dims) == len(actor_yaws):
        raise ValueError("actor_trajs, actor_dims and actor_yaws must each have one entry an actor")
    gaps = np.full(len(ego.centres), np.inf)
    for index, (path, dims, yaws) in enumerate(zip(paths, actor_dims, actor_yaws, strict=True)):
        known = actors.present[index, : len(path)]
        if known.any():
            actor = as_boxes(actors.points[index, : len(path)], dims, yaws, f"actor {index}", known)
            steps = np.flatnonzero(known[: len(gaps)])
            gaps[steps] = np.minimum(gaps[steps], ~overlap(ego.at(steps), actor.at(steps)))
    return float(share_within(gaps, 0.0))


def _as_state(state: Data, dt: float | None, name: str) -> AgentState:
    if isinstance(state, AgentState):
        return state
    if isinstance(state, Mapping):
        try:
            return AgentState(**state)
        except TypeError as error:
            raise ValueError(f"{name} must have the fields of AgentState ({error})") from error
    numbers = as_floats(state, name)
    if numbers.ndim == 1 and len(numbers) >= 4:
        x, y, vx, vy, radius = [*numbers, 0.0][:5]
        return AgentState(x, y, vx, vy, radius=radius)
    if dt is None or numbers.ndim != 2 or len(numbers) < 2:
        raise ValueError(
            f"{name} must be an AgentState, its dict, [x, y, vx, vy, radius], "
            "or with dt a path of at least 2 points"
        )
    (x, y), (next_x, next_y) = as_path(numbers, name)[:2, :2]
    return AgentState(x, y, (next_x - x) / dt, (next_y - y) / dt)


@metric("safety", "seconds", higher_is_better=True)
def time_to_collision(ego_state: Data, actor_state: Data, *, dt: float | None = None) -> float:
    """When two discs at constant velocity first touch; 0 if they do now, inf if never.

    A state is an `AgentState`, its dict, or `[x, y, vx, vy]` with an optional radius. With `dt`
    it may also be a path, whose first step gives the velocity.

    >>> time_to_collision([0, 0, 2, 0, 1], [10, 0, 0, 0, 1])
    4.0
    """
    dt = None if dt is None else positive(dt, "dt")
    ego, actor = _as_state(ego_state, dt, "ego_state"), _as_state(actor_state, dt, "actor_state")
    x, y, vx, vy = np.array(
        [[actor.x - ego.x], [actor.y - ego.y], [actor.vx - ego.vx], [actor.vy - ego.vy]]
    )
    return contact_times(x, y, vx, vy, ego.radius + actor.radius).item()


def _min_distance_to_actors(ego_traj: Floats, actor_trajs: Actors) -> Floats:
    return np.asarray(clearances(ego_traj, actor_trajs).min(axis=-1))


@ego_metric("meters", higher_is_better=True, batch=_min_distance_to_actors)
def min_distance_to_actors(ego_traj: Data, actor_trajs: Data, *, actor_valid: Data = None) -> float:
    """The least distance to an actor at the same step; inf without actors.

    >>> min_distance_to_actors([[0, 0], [1, 0]], [[[0, 3], [1, 2]]])
    2.0
    """
    ego, actors = as_path(ego_traj, "ego_traj"), as_actors(actor_trajs, actor_valid)
    return float(_min_distance_to_actors(ego, actors))


def _lane_departure_rate(ego_traj: Floats, lane_boundary: Data) -> Floats:
    lane = as_polygon(lane_boundary, "lane_boundary")
    return np.asarray((~inside_any(ego_traj, [lane])).mean(axis=-1))


@ego_metric("ratio", batch=_lane_departure_rate, allows_gaps=True)
def lane_departure_rate(ego_traj: Data, lane_boundary: Data) -> float:
    """The share of points outside the lane's polygon; its edge counts as inside.

    >>> lane_departure_rate([[1, 1], [5, 5]], [[0, 0], [4, 0], [0, 4]])
    0.5
    """
    return float(_lane_departure_rate(as_path(ego_traj, "ego_traj"), lane_boundary))


def _offroad_rate(ego_traj: Floats, drivable_polygons: Data) -> Floats:
    polygons = as_polygons(drivable_polygons, "drivable_polygons")
    return np.asarray((~inside_any(ego_traj, polygons)).mean(axis=-1))


@ego_metric("ratio", batch=_offroad_rate, allows_gaps=True, module="driving")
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
    defaults=["ego_radius", "actor_radius"],
    higher_is_better=True,
    batch=_soft_ttc,
    module="driving",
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
