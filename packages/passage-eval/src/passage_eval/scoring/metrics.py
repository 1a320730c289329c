"""Every metric, declared once. Scores, comparisons and reports are all driven from `METRICS`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from passage_eval.records import Scene
from passage_eval.records.runs import RequestRecord
from passage_eval.scoring.task import RouteScore


class MetricFamily(StrEnum):
    """What a primary metric measures."""

    REGRET = "regret"
    GEOMETRIC = "geometric"
    RELIABILITY = "reliability"


class Attempt(NamedTuple):
    """One planner's answer to one task.

    Attributes:
        scene: None in `compute_primary_metrics`, which is given no terrain.
        request: None outside a run.
    """

    route: RouteScore
    scene: Scene | None = None
    request: RequestRecord | None = None


class Pooling(NamedTuple):
    """How per-task values become one number: their mean, unless a quantile is named.

    Attributes:
        where: The per-task array that says which tasks count: those where it is not zero.
        geometric: Take the geometric mean of 1 + value, less 1.
    """

    quantile: float | None = None
    where: str | None = None
    geometric: bool = False


@dataclass(frozen=True, kw_only=True)
class Metric:
    """One number of a score.

    Attributes:
        label: Its name in plain words.
        unit: A `ratio` is shown to people as a percentage.
        column: The per-task array that it pools. Several metrics may share one.
        per_task: A task's value. NaN leaves the task out; None means that the attempt lacks what
            the metric needs, and leaves the metric out.
        is_rate: Whether each task's value is true or false.
        family: Set for the protocol's six primary metrics, which alone vote.
        in_tables: Whether comparisons and reports show it, beside `metrics.json`.
    """

    name: str
    label: str
    column: str
    per_task: Callable[[Attempt], float | None]
    unit: str = ""
    range: tuple[float, float] = (0.0, math.inf)
    higher_is_better: bool = False
    is_rate: bool = False
    pooling: Pooling = Pooling()  # noqa: RUF009 (immutable)
    family: MetricFamily | None = None
    in_tables: bool = True


def _succeeded(attempt: Attempt) -> bool:
    """In a run, the request ended `ok`. Where there is only a path, it is connected."""
    return attempt.request.status == "ok" if attempt.request else attempt.route.check.connected


def _used(stage: str, attempt: Attempt) -> bool | None:
    return stage in attempt.request.stages_used if attempt.request else None


def _succeeded_directly(attempt: Attempt) -> bool | None:
    aided = _used("repair", attempt) or _used("fallback", attempt)
    return None if aided is None else attempt.route.valid and not aided


def _expansions(attempt: Attempt) -> float | None:
    return attempt.request.charged_work.get("expansions", math.nan) if attempt.request else None


_regret = partial(Metric, column="regret", unit="ratio", per_task=lambda each: each.route.regret)
_rate = partial(Metric, range=(0.0, 1.0), unit="ratio", is_rate=True)
_OVER_VALID = Pooling(where="valid_path")

METRICS = [
    _regret(
        name="cost_regret_median",
        label="median extra cost",
        pooling=Pooling(0.5),
        family=MetricFamily.REGRET,
    ),
    _regret(
        name="cost_regret_p90",
        label="90th percentile of extra cost",
        pooling=Pooling(0.9),
        family=MetricFamily.REGRET,
    ),
    Metric(
        name="path_assd",
        label="mean distance from the best route",
        unit="route lengths",
        column="assd",
        per_task=lambda attempt: attempt.route.assd,
        pooling=_OVER_VALID,
        family=MetricFamily.GEOMETRIC,
    ),
    Metric(
        name="path_hausdorff_p95",
        label="widest gap from the best route",
        unit="cells",
        column="h95",
        per_task=lambda attempt: attempt.route.h95,
        pooling=_OVER_VALID,
        family=MetricFamily.GEOMETRIC,
    ),
    _rate(
        name="success_rate",
        label="success rate",
        higher_is_better=True,
        column="success",
        per_task=_succeeded,
        family=MetricFamily.RELIABILITY,
    ),
    _rate(
        name="obstacle_violation_rate",
        label="obstacle hit rate",
        column="obstacle_violation",
        per_task=lambda attempt: attempt.route.check.violation,
        family=MetricFamily.RELIABILITY,
    ),
    Metric(
        name="expansions_median",
        label="median search effort",
        unit="cells expanded",
        column="expansions",
        per_task=_expansions,
        pooling=Pooling(0.5),
    ),
    _regret(
        name="cost_regret_p95",
        label="95th percentile of extra cost",
        pooling=Pooling(0.95),
        in_tables=False,
    ),
    _regret(name="cost_regret_mean", label="mean extra cost", in_tables=False),
    _regret(
        name="cost_regret_geomean",
        label="geometric mean of extra cost",
        pooling=Pooling(geometric=True),
        in_tables=False,
    ),
    Metric(
        name="obstacle_cells_traversed_per_path",
        label="blocked cells on a route that hits any",
        unit="cells",
        column="obstacle_cells",
        per_task=lambda attempt: attempt.route.check.obstacle_cells,
        pooling=Pooling(where="obstacle_cells"),
        in_tables=False,
    ),
    Metric(
        name="path_iou_diagnostic",
        label="overlap with the best route",
        range=(0.0, 1.0),
        higher_is_better=True,
        column="iou",
        per_task=lambda attempt: attempt.route.iou,
        pooling=_OVER_VALID,
        in_tables=False,
    ),
    _rate(
        name="connected_path_rate",
        label="connected routes",
        higher_is_better=True,
        column="connected_path",
        per_task=lambda attempt: attempt.route.check.connected if attempt.scene else None,
        in_tables=False,
    ),
    _rate(
        name="legal_route_rate",
        label="legal routes",
        higher_is_better=True,
        column="legal_path",
        per_task=lambda attempt: attempt.route.check.valid if attempt.scene else None,
        in_tables=False,
    ),
    _rate(
        name="terminal_ok_rate",
        label="requests that ended ok",
        higher_is_better=True,
        column="terminal_ok",
        per_task=lambda attempt: _succeeded(attempt) if attempt.request else None,
        in_tables=False,
    ),
    _rate(
        name="repair_rate",
        label="requests with a repair",
        column="repair",
        per_task=partial(_used, "repair"),
        in_tables=False,
    ),
    _rate(
        name="fallback_rate",
        label="requests with a fallback",
        column="fallback",
        per_task=partial(_used, "fallback"),
        in_tables=False,
    ),
    _rate(
        name="direct_success_rate",
        label="successes without repair or fallback",
        higher_is_better=True,
        column="direct_success",
        per_task=_succeeded_directly,
        in_tables=False,
    ),
]

PRIMARY = tuple(metric for metric in METRICS if metric.family)
PRIMARY_METRICS = tuple((each.name, each.family, each.higher_is_better) for each in PRIMARY)
"""The six primary metrics, each as `(name, family, higher_is_better)`."""


def table_metrics() -> list[Metric]:
    return [metric for metric in METRICS if metric.in_tables]


def task_row(attempt: Attempt) -> dict[str, float]:
    """All the per-task values of one attempt, by column."""
    route = attempt.route
    values = {metric.column: metric.per_task(attempt) for metric in METRICS}
    return {column: value for column, value in values.items() if value is not None} | {
        "valid_path": route.valid,
        "pred_costs": route.cost,
        "oracle_costs": route.reference_cost,
    }
