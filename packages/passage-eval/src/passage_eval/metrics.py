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

from passage_eval.limits import MAX_SIDE
from passage_eval.pooling.totals import as_columns, pooled, primary_metrics_from_arrays
from passage_eval.records import Floats, Mask
from passage_eval.records.grids import as_obstacles, as_plane
from passage_eval.scoring.geometry import route_geometry
from passage_eval.scoring.metrics import METRICS, Attempt, task_row
from passage_eval.scoring.regret import apply_censored_penalty, cost_regret
from passage_eval.scoring.routes import RouteCheck, check_route_on, route_array
from passage_eval.scoring.task import score_checked

__all__ = [
    "compute_primary_metrics",
    "cost_regret",
    "cost_regret_summary",
    "obstacle_violation_rate",
    "path_assd",
    "path_hausdorff_p95",
    "success_rate",
]

_OPEN_GRID = np.broadcast_to(False, (MAX_SIDE, MAX_SIDE))


def compute_primary_metrics(
    *,
    predicted_paths: Sequence[Any],
    oracle_paths: Sequence[Any],
    predicted_costs: ArrayLike,
    oracle_costs: ArrayLike,
    obstacles: Sequence[ArrayLike],
    starts: Sequence[Any],
    goals: Sequence[Any],
) -> dict[str, float]:
    """The six primary metrics, the counts and the secondary metrics, from one entry a task.

    A route that is illegal, or whose cost is not finite, gets the censored cost and no geometry.
    There are no heights here, so costs are taken as given; `evaluate_planner` recomputes them.
    """
    checks = _checks(predicted_paths, starts, goals, obstacles)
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
    return primary_metrics_from_arrays(as_columns(rows))


def cost_regret_summary(
    predicted_costs: ArrayLike, oracle_costs: ArrayLike | None = None
) -> dict[str, float]:
    """The median, p90, p95, mean and geometric mean of regret; one argument is regret itself.

    >>> cost_regret_summary([100, 150, 300], [100, 100, 100])["cost_regret_median"]
    0.5
    """
    regret = predicted_costs if oracle_costs is None else cost_regret(predicted_costs, oracle_costs)
    if not (np.ndim(regret) == 1 and np.size(regret) and np.isfinite(regret).all()):
        raise ValueError("need one finite regret per task, for one or more tasks")
    return {m.name: pooled(m, {"regret": regret}) for m in METRICS if m.column == "regret"}


def path_assd(predicted_paths: Any, oracle_paths: Any) -> float | Floats:
    """Average symmetric distance to the reference, divided by the reference's number of cells.

    Unitless; lower is better. One pair of routes gives a number, and two lists of routes give
    one a task. An empty or malformed route gives NaN; legality is not checked.

    >>> path_assd([(0, 0), (1, 1), (0, 2)], [(0, 0), (0, 1), (0, 2)]) == (1 / 3 + 1 / 3) / 6
    True
    """
    return _geometry(predicted_paths, oracle_paths, 0)


def path_hausdorff_p95(predicted_paths: Any, oracle_paths: Any) -> float | Floats:
    """The larger of the two directions' 95th-percentile distances, in cells; see `path_assd`.

    >>> round(path_hausdorff_p95([(0, 0), (1, 1), (0, 2)], [(0, 0), (0, 1), (0, 2)]), 12)
    0.9
    """
    return _geometry(predicted_paths, oracle_paths, 1)


def success_rate(
    predicted_paths: Sequence[Any],
    starts: Sequence[Any],
    goals: Sequence[Any],
    obstacles: Sequence[ArrayLike] | None = None,
) -> float:
    """The share of routes that step from start to goal. `obstacles` give only the grids' bounds."""
    checks = _checks(predicted_paths, starts, goals, obstacles)
    return sum(check.connected for check in checks) / len(checks)


def obstacle_violation_rate(
    predicted_paths: Sequence[Any], obstacles: Sequence[ArrayLike]
) -> float:
    """The share of routes, connected or not, with a waypoint on a blocked cell."""
    anywhere = [(0, 0)] * len(predicted_paths)
    checks = _checks(predicted_paths, anywhere, anywhere, obstacles)
    return sum(check.violation for check in checks) / len(checks)


def _checks(
    paths: Sequence[Any],
    starts: Sequence[Any],
    goals: Sequence[Any],
    obstacles: Sequence[ArrayLike] | None,
) -> list[RouteCheck]:
    grids = [None] * len(paths) if obstacles is None else obstacles
    _check_counts(routes=paths, starts=starts, goals=goals, obstacles=grids)
    return [
        check_route_on(path, _mask(grid), tuple(start), tuple(goal))
        for path, grid, start, goal in zip(paths, grids, starts, goals, strict=True)
    ]


def _mask(grid: ArrayLike | None) -> Mask:
    return _OPEN_GRID if grid is None else as_obstacles(grid, as_plane(grid, "obstacles").shape)


def _check_counts(**per_task: Sized) -> None:
    counts = {name: len(values) for name, values in per_task.items()}
    if len(set(counts.values())) != 1 or 0 in counts.values():
        raise ValueError(f"need one of each a task, for one or more tasks; got {counts}")


def _geometry(predicted: Any, oracle: Any, which: int) -> float | Floats:
    if route_array(oracle) is not None:
        return _distances(predicted, oracle)[which]
    _check_counts(routes=predicted, references=oracle)
    return np.array([_distances(*pair)[which] for pair in zip(predicted, oracle, strict=True)])


def _distances(path: Any, oracle_path: Any) -> tuple[float, float]:
    route, reference = route_array(path), route_array(oracle_path)
    if reference is None or not len(reference) or not np.isfinite(reference).all():
        raise ValueError("a reference must be one or more finite (row, col) pairs")
    if route is None or not len(route) or not np.isfinite(route).all():
        return math.nan, math.nan
    return route_geometry(route, reference)
