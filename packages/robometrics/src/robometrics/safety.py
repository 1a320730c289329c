"""Contact with other actors, leaving the lane, and logs of failures and interventions.

Actors are one path, an (M, T, D) array or a ragged list. Their first step is the ego's first;
`actor_valid`, one flag per actor and step, marks the steps at which each is known.
"""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from robometrics.schemas import AgentState
from robometrics.schemas.arrays import (
    Data,
    Floats,
    as_floats,
    as_increasing,
    as_mask,
    as_path,
    check_finite,
    check_same_shape,
    non_negative,
    positive,
    to_floats,
)
from robometrics.scoring import shapes
from robometrics.scoring.actors import Actors, actor_paths, as_actors, clearances, share_within
from robometrics.scoring.contact import as_boxes, contact_times, overlap
from robometrics.scoring.declaration import SHARE, metric
from robometrics.scoring.polygons import as_polygon, inside_any

__all__ = [
    "collision_rate",
    "collision_rate_obb",
    "failure_severity",
    "intervention_free_time",
    "lane_departure_rate",
    "min_distance_to_actors",
    "near_miss_rate",
    "recovery_success_rate",
    "time_to_collision",
]

ego_metric = partial(metric, "safety", shapes=shapes.path("ego_traj"))

_log_metric = partial(metric, "safety", is_novel=True)
_SEVERITIES = {
    "minor": 1.0,
    "low": 1.0,
    "moderate": 2.0,
    "medium": 2.0,
    "major": 3.0,
    "high": 3.0,
    "critical": 4.0,
    "fatal": 5.0,
}


def summed_radii(ego_radius: float, actor_radius: float) -> float:
    return non_negative(ego_radius, "ego_radius") + non_negative(actor_radius, "actor_radius")


def _collision_rate(
    ego_traj: Floats, actor_trajs: Actors, ego_radius: float, actor_radius: float
) -> Floats:
    return share_within(clearances(ego_traj, actor_trajs), summed_radii(ego_radius, actor_radius))


@ego_metric("ratio", label="share of steps in collision", range=SHARE, batch=_collision_rate)
def collision_rate(
    ego_traj: Data,
    actor_trajs: Data,
    ego_radius: float,
    actor_radius: float,
    *,
    actor_valid: Data = None,
) -> float:
    """The share of steps at which an actor is within the sum of the two radii from the ego.

    Steps with no actor are not counted.

    >>> collision_rate([[0, 0], [1, 0]], [[[0, 1], [1, 5]]], 0.5, 0.5)
    0.5
    """
    ego, actors = as_path(ego_traj, "ego_traj"), as_actors(actor_trajs, actor_valid)
    return float(_collision_rate(ego, actors, ego_radius, actor_radius))


@ego_metric("ratio", label="share of steps with touching boxes", range=SHARE)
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
    """The share of steps at which an actor's oriented box touches the ego's.

    Steps with no actor are not counted.
    Paths are (N, 2) box centres. Dims are a length and a width, fixed or one pair per step; yaws
    are radians, one per step. The actors' arguments have one entry per actor.

    >>> collision_rate_obb([[0, 0]], [4, 2], [0], [[[0, 2]]], [[4, 2]], [[0]])
    1.0
    """
    ego = as_boxes(ego_traj, ego_dims, ego_yaws, "the ego")
    paths = actor_paths(actor_trajs)
    actors = as_actors(paths, actor_valid)
    if not len(paths) == len(actor_dims) == len(actor_yaws):
        raise ValueError(
            "actor_trajs, actor_dims and actor_yaws must each have one entry per actor"
        )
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


@metric("safety", "seconds", label="time to collision", higher_is_better=True)
def time_to_collision(ego_state: Data, actor_state: Data, *, dt: float | None = None) -> float:
    """The time until two discs at constant velocity touch; 0 if they do now, inf if never.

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


@ego_metric(
    "meters",
    label="least distance to an actor",
    higher_is_better=True,
    batch=_min_distance_to_actors,
)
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


@ego_metric(
    "ratio",
    label="share of steps outside the lane",
    range=SHARE,
    batch=_lane_departure_rate,
    allows_gaps=True,
)
def lane_departure_rate(ego_traj: Data, lane_boundary: Data) -> float:
    """The share of points outside the lane's polygon; its edge counts as inside.

    >>> lane_departure_rate([[1, 1], [5, 5]], [[0, 0], [4, 0], [0, 4]])
    0.5
    """
    return float(_lane_departure_rate(as_path(ego_traj, "ego_traj"), lane_boundary))


def share_of_tries(*, allow_empty: bool, **masks: Data) -> float:
    """Of the entries set in the first mask, the share also set in the second; NaN if none is."""
    checked = {name: as_mask(mask, name, allow_empty=allow_empty) for name, mask in masks.items()}
    check_same_shape(**checked)
    tried, succeeded = checked.values()
    return float(succeeded[tried].mean()) if tried.any() else math.nan


@_log_metric("ratio", label="share of successful recoveries", range=SHARE, higher_is_better=True)
def recovery_success_rate(opportunities: Data, successes: Data) -> float:
    """The share of opportunities to recover that succeeded; NaN if there was none.

    >>> recovery_success_rate([1, 1, 0], [1, 0, 1])
    0.5
    """
    return share_of_tries(opportunities=opportunities, successes=successes, allow_empty=True)


def _severities(failures: Data, category_scores: Mapping[str, float]) -> Floats:
    scale = _SEVERITIES | {
        str(label).strip().lower(): non_negative(score, f"category_scores[{label!r}]")
        for label, score in category_scores.items()
    }
    try:
        return check_finite(to_floats(failures, "failures"), "failures")
    except ValueError:
        given = np.asarray(failures, dtype=object).ravel()
        if not any(isinstance(label, str) for label in given):
            raise
    labels = [str(label).strip().lower() for label in given]
    if unknown := [label for label in labels if label not in scale]:
        raise ValueError(f"unknown failure label {unknown[0]!r}; known: {', '.join(scale)}")
    return np.array([scale[label] for label in labels])


@_log_metric("severity", label="severity of failures")
def failure_severity(
    failures: Data, *, aggregation: str = "mean", category_scores: Mapping[str, float] | None = None
) -> float:
    """The mean, or the `max`, of severities given as numbers or labels; 0 without failures.

    The labels are minor or low (1), moderate or medium (2), major or high (3), critical (4) and
    fatal (5). `category_scores` adds to them or replaces them.

    >>> failure_severity(["minor", "Critical"])
    2.5
    """
    if aggregation not in ("mean", "max"):
        raise ValueError(f"aggregation must be 'mean' or 'max'; got {aggregation!r}")
    severities = _severities(failures, category_scores or {})
    if not severities.size:
        return 0.0
    if (severities < 0).any():
        raise ValueError("failures must not be negative")
    return float(severities.mean() if aggregation == "mean" else severities.max())


@_log_metric(
    "ratio", label="share of near misses", range=SHARE, defaults=["threshold", "collision_mask"]
)
def near_miss_rate(clearances: Data, threshold: float = 1.0, collision_mask: Data = None) -> float:
    """The share of all clearances that are below `threshold` and not marked as collisions.

    >>> near_miss_rate([0.0, 0.5, 1.0, 3.0], collision_mask=[1, 0, 0, 0])
    0.25
    """
    near = as_floats(clearances, "clearances") < positive(threshold, "threshold")
    if collision_mask is not None:
        collided = as_mask(collision_mask, "collision_mask")
        check_same_shape(clearances=near, collision_mask=collided)
        near = near & ~collided
    return float(near.mean())


@_log_metric("seconds", label="time without intervention", defaults=["mode"], higher_is_better=True)
def intervention_free_time(
    timestamps: Data, interventions: Data, *, mode: str = "longest"
) -> float:
    """The duration of the longest stretch of steps without an intervention.

    A stretch lasts from its first step to its last. With `mode="mean"`, all of them are averaged.

    >>> intervention_free_time([0, 1, 2, 3, 5], [0, 0, 1, 0, 0])
    2.0
    """
    if mode not in ("longest", "mean"):
        raise ValueError(f"mode must be 'longest' or 'mean'; got {mode!r}")
    free = ~as_mask(interventions, "interventions")
    times = as_increasing(timestamps, "timestamps", free.size)
    check_same_shape(timestamps=times, interventions=free)
    changes = np.flatnonzero(np.diff(free, prepend=False, append=False))
    durations = times[changes[1::2] - 1] - times[changes[::2]]
    if not durations.size:
        return 0.0
    return float(durations.max() if mode == "longest" else durations.mean())
