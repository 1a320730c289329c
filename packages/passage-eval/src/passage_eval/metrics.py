"""The path metrics, as plain functions of routes and costs.

Routes are `(row, col)` cells from start to goal. These functions score paths alone, so
`success_rate` is the share of routes that connect their endpoints, even through an obstacle;
a run's `success_rate` is the share of requests that ended `ok`.
"""

import math
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from passage_eval._aliases import also_named
from passage_eval.limits import MAX_SIDE
from passage_eval.pooling.totals import (
    Columns,
    PerTask,
    as_columns,
    pooled,
    primary_metrics_from_arrays,
)
from passage_eval.records import Cells, Floats, Mask
from passage_eval.records.grids import as_obstacles, as_plane
from passage_eval.scoring.geometry import route_geometry, route_overlap
from passage_eval.scoring.metrics import METRICS, Attempt, task_row
from passage_eval.scoring.regret import apply_censored_penalty, cost_regret
from passage_eval.scoring.routes import RouteCheck, check_route_on, route_array
from passage_eval.scoring.task import score_checked

__all__ = [
    "CostRegretSummary",
    "aggregate_primary_metrics",
    "compute_primary_metrics",
    "cost_regret",
    "cost_regret_summary",
    "obstacle_cells_traversed_per_path",
    "obstacle_violation_rate",
    "path_assd",
    "path_hausdorff_p95",
    "path_iou_diagnostic",
    "path_status",
    "per_sample_metrics",
    "success_rate",
]

__path__: list[str] = []  # so that `metrics.regret` and the other aliases can be imported
_OPEN_GRID = np.broadcast_to(False, (MAX_SIDE, MAX_SIDE))


def compute_primary_metrics(
    *,
    predicted_paths: Sequence[Any],
    oracle_paths: Sequence[Any],
    predicted_costs: ArrayLike,
    oracle_costs: ArrayLike,
    obstacles: Sequence[ArrayLike] | None = None,
    starts: Sequence[Any] | None = None,
    goals: Sequence[Any] | None = None,
) -> dict[str, float]:
    """The six primary metrics, the counts and the secondary metrics, from one entry per task.

    A route that is illegal, or whose cost is not finite, gets the censored cost and no geometry.
    There are no heights here, so costs are taken as given; `evaluate_planner` recomputes them.
    Without `starts` and `goals`, a route may end anywhere. Without `obstacles`, the violation
    rate is NaN.
    """
    columns = _columns(
        predicted_paths, oracle_paths, predicted_costs, oracle_costs, obstacles, starts, goals
    )
    return aggregate_primary_metrics(columns, obstacles_available=obstacles is not None)


def per_sample_metrics(
    *,
    predicted_paths: Sequence[Any],
    oracle_paths: Sequence[Any],
    predicted_costs: ArrayLike,
    oracle_costs: ArrayLike,
    obstacles: Sequence[ArrayLike] | None = None,
    starts: Sequence[Any] | None = None,
    goals: Sequence[Any] | None = None,
) -> Columns:
    """The per-task arrays behind the primary metrics of `compute_primary_metrics`."""
    columns = _columns(
        predicted_paths, oracle_paths, predicted_costs, oracle_costs, obstacles, starts, goals
    )
    return {name: values for name, values in columns.items() if name != "iou"}


def aggregate_primary_metrics(
    arrays: PerTask, *, obstacles_available: bool = True
) -> dict[str, float]:
    """Pool the arrays of `per_sample_metrics`. Without obstacles, the violation rate is NaN."""
    unknown = {} if obstacles_available else {"obstacle_violation_rate": math.nan}
    return primary_metrics_from_arrays(arrays) | unknown


def _columns(
    paths: Sequence[Any],
    oracle_paths: Sequence[Any],
    predicted_costs: ArrayLike,
    oracle_costs: ArrayLike,
    obstacles: Sequence[ArrayLike] | None,
    starts: Sequence[Any] | None,
    goals: Sequence[Any] | None,
) -> Columns:
    checks = _checks(paths, starts, goals, obstacles)
    references = _checks(oracle_paths, starts, goals, obstacles)
    legal = [check.valid for check in checks]
    costs = apply_censored_penalty(predicted_costs, oracle_costs, decoder_succeeded=legal)
    cost_regret(costs, oracle_costs)  # refuses a cost below its reference
    finite, optima = np.isfinite(predicted_costs), np.asarray(oracle_costs, dtype=np.float64)
    rows = []
    for task, (check, reference) in enumerate(zip(checks, references, strict=True)):
        if reference.cells is None or reference.violation:
            raise ValueError(f"task {task}: the reference is illegal: {reference.problem}")
        score = score_checked(check, costs[task], reference.cells, optima[task], ok=finite[task])
        rows.append(task_row(Attempt(score)))
    return as_columns(rows)


class CostRegretSummary(dict[str, float]):
    """Five statistics of regret, by their metric's name or as attributes.

    The attributes are `median`, `p90`, `p95`, `mean` and `geomean`. `n_valid` counts the regrets
    that they cover, and `n_nan` those that were left out for not being finite.
    """

    n_valid: int
    n_nan: int

    def __getattr__(self, name: str) -> float:
        if f"cost_regret_{name}" not in self:
            raise AttributeError(name)
        return self[f"cost_regret_{name}"]

    def as_dict(self) -> dict[str, float]:
        """All seven values, each under `cost_regret_<name>`."""
        return {**self, "cost_regret_n_valid": self.n_valid, "cost_regret_n_nan": self.n_nan}


@also_named(regret="predicted_costs")
def cost_regret_summary(
    predicted_costs: ArrayLike, oracle_costs: ArrayLike | None = None
) -> CostRegretSummary:
    """The median, p90, p95, mean and geometric mean of regret; one argument is regret itself.

    >>> cost_regret_summary([100, 150, 300], [100, 100, 100])["cost_regret_median"]
    0.5
    """
    regret = predicted_costs if oracle_costs is None else cost_regret(predicted_costs, oracle_costs)
    if not (np.ndim(regret) == 1 and np.size(regret)):
        raise ValueError("need one regret per task, for one or more tasks")
    finite = np.isfinite(regret)
    kept = {"regret": np.asarray(regret)[finite]}
    summary = CostRegretSummary({m.name: pooled(m, kept) for m in METRICS if m.column == "regret"})
    summary.n_valid, summary.n_nan = int(finite.sum()), int((~finite).sum())
    return summary


def path_assd(predicted_paths: Any, oracle_paths: Any) -> float | Floats:
    """Average symmetric distance to the reference, divided by the reference's number of cells.

    Unitless; lower is better. One pair of routes gives a number, and two lists of routes give
    one per task. An empty or malformed route gives NaN; legality is not checked.

    >>> path_assd([(0, 0), (1, 1), (0, 2)], [(0, 0), (0, 1), (0, 2)]) == (1 / 3 + 1 / 3) / 6
    True
    """
    return _geometry(predicted_paths, oracle_paths, 0)


def path_hausdorff_p95(
    predicted_paths: Any, oracle_paths: Any, *, percentile: float = 95.0
) -> float | Floats:
    """The larger of the two directions' 95th-percentile distances, in cells; see `path_assd`.

    >>> round(path_hausdorff_p95([(0, 0), (1, 1), (0, 2)], [(0, 0), (0, 1), (0, 2)]), 12)
    0.9
    """
    if not 0 <= percentile <= 100:
        raise ValueError(f"percentile must be from 0 to 100; got {percentile}")
    return _geometry(predicted_paths, oracle_paths, 1, percentile / 100)


def path_iou_diagnostic(
    predicted_paths: Sequence[Any], oracle_paths: Sequence[Any], grid_shape: tuple[int, int]
) -> Floats:
    """The intersection over union of each pair's cells; NaN if both routes are empty.

    Unlike the scores, this rounds each point and clips it into the grid.
    """

    def cells(path: Any) -> Cells:
        if (points := route_array(path)) is None or np.isnan(points).any():
            raise ValueError("a route must be a list of (row, col) pairs")
        return np.clip(np.round(points), 0, np.subtract(grid_shape, 1)).astype(np.int64)

    _check_counts(routes=predicted_paths, references=oracle_paths)
    pairs = zip(map(cells, predicted_paths), map(cells, oracle_paths), strict=True)
    return np.array([route_overlap(a, b) if len(a) + len(b) else math.nan for a, b in pairs])


def path_status(
    path: Any, *, start: Any = None, goal: Any = None, obstacles: ArrayLike | None = None
) -> tuple[bool, bool, int]:
    """Whether a route is connected, whether it enters an obstacle, and its blocked waypoints.

    >>> path_status([(0, 0), (0, 1)], obstacles=[[0, 1]])
    (True, True, 1)
    """
    check = _check(path, start, goal, obstacles)
    return check.connected, check.violation, check.obstacle_cells


def success_rate(
    predicted_paths: Sequence[Any],
    starts: Sequence[Any] | None = None,
    goals: Sequence[Any] | None = None,
    obstacles: Sequence[ArrayLike] | None = None,
) -> float:
    """The share of routes that step from start to goal. `obstacles` give only the grids' bounds."""
    checks = _checks(predicted_paths, starts, goals, obstacles)
    return sum(check.connected for check in checks) / len(checks)


def obstacle_violation_rate(
    predicted_paths: Sequence[Any], obstacles: Sequence[ArrayLike]
) -> float:
    """The share of routes, connected or not, with a waypoint on a blocked cell."""
    checks = _checks(predicted_paths, None, None, obstacles)
    return sum(check.violation for check in checks) / len(checks)


def obstacle_cells_traversed_per_path(
    predicted_paths: Sequence[Any], obstacles: Sequence[ArrayLike]
) -> float:
    """The mean number of blocked waypoints of the routes that have any; NaN if none has."""
    counts = [check.obstacle_cells for check in _checks(predicted_paths, None, None, obstacles)]
    return sum(counts) / np.count_nonzero(counts) if any(counts) else math.nan


def _checks(
    paths: Sequence[Any],
    starts: Sequence[Any] | None,
    goals: Sequence[Any] | None,
    obstacles: Sequence[ArrayLike] | None,
) -> list[RouteCheck]:
    if (starts is None) != (goals is None):
        raise ValueError("give both starts and goals, or neither")
    firsts, lasts, grids = (
        [None] * len(paths) if each is None else each for each in (starts, goals, obstacles)
    )
    _check_counts(routes=paths, starts=firsts, goals=lasts, obstacles=grids)
    return list(map(_check, paths, firsts, lasts, grids))


def _check(path: Any, start: Any, goal: Any, obstacles: ArrayLike | None) -> RouteCheck:
    points = route_array(path)
    own = points[[0, -1]] if points is not None and len(points) else np.zeros((2, 2))
    first, last = (
        tuple(end if given is None else given)
        for given, end in zip((start, goal), own, strict=True)
    )
    return check_route_on(path if points is None else points, _mask(obstacles), first, last)


def _mask(grid: ArrayLike | None) -> Mask:
    return _OPEN_GRID if grid is None else as_obstacles(grid, as_plane(grid, "obstacles").shape)


def _check_counts(**per_task: Sized) -> None:
    counts = {name: len(values) for name, values in per_task.items()}
    if len(set(counts.values())) != 1 or 0 in counts.values():
        raise ValueError(f"need one of each per task, for one or more tasks; got {counts}")


def _geometry(predicted: Any, oracle: Any, which: int, q: float = 0.95) -> float | Floats:
    if route_array(oracle) is not None:
        return _distances(predicted, oracle, q)[which]
    _check_counts(routes=predicted, references=oracle)
    return np.array([_distances(a, b, q)[which] for a, b in zip(predicted, oracle, strict=True)])


def _distances(path: Any, oracle_path: Any, q: float) -> tuple[float, float]:
    route, reference = route_array(path), route_array(oracle_path)
    if reference is None or not len(reference) or not np.isfinite(reference).all():
        raise ValueError("a reference must be one or more finite (row, col) pairs")
    if route is None or not len(route) or not np.isfinite(route).all():
        return math.nan, math.nan
    return route_geometry(route, reference, q)
