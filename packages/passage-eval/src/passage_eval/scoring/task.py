"""All that is measured of one route on one scene."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from passage_eval.errors import InputError
from passage_eval.records import Cells, Scene
from passage_eval.scoring.geometry import route_geometry, route_overlap
from passage_eval.scoring.regret import CENSOR_FACTOR, regrets
from passage_eval.scoring.routes import RouteCheck, check_route, route_cost


@dataclass(frozen=True)
class RouteScore:
    """One task's scores. The geometry of a failed task is NaN.

    Attributes:
        recost: The route's cost, even through obstacles; NaN unless it is connected.
        cost: `recost` if the task succeeded, else the censored cost.
        valid: Whether the route is legal and its request ended `ok`.
    """

    check: RouteCheck
    recost: float
    cost: float
    reference_cost: float
    regret: float
    valid: bool
    assd: float = math.nan
    h95: float = math.nan
    iou: float = math.nan


def score_route(
    path: Any, scene: Scene, *, reference_cost: float | None = None, ok: bool = True
) -> RouteScore:
    """Score a route, or its check, against the reference. With `ok=False` it has failed anyway."""
    optimum = scene.oracle_cost if reference_cost is None else reference_cost
    if not (0 < optimum < math.inf and len(scene.oracle_path)):
        raise InputError(f"sample {scene.sample_id}: it has no reference route with a cost")
    check = path if isinstance(path, RouteCheck) else check_route(path, scene)
    recost = math.nan if check.cells is None else route_cost(check.cells, scene)
    if check.valid and recost < optimum and not scene.graph.same_cost(recost, optimum):
        raise InputError(
            f"sample {scene.sample_id}: a legal route costs {recost:.12g}, less than the "
            f"reference's {optimum:.12g}; the reference is not optimal on this graph"
        )
    return score_checked(check, recost, scene.oracle_path, optimum, ok=ok)


def score_checked(
    check: RouteCheck, cost: float, reference: Cells, optimum: float, *, ok: bool
) -> RouteScore:
    """Score a route whose legality and cost are known."""
    if check.cells is None or not (check.valid and ok):
        return RouteScore(check, cost, CENSOR_FACTOR * optimum, optimum, CENSOR_FACTOR - 1, False)
    regret = float(regrets(cost, optimum))
    assd, h95 = route_geometry(check.cells, reference)
    overlap = route_overlap(check.cells, reference)
    return RouteScore(check, cost, cost, optimum, regret, True, assd, h95, overlap)


def scene_strata(scene: Scene) -> dict[str, float]:
    """The properties of a scene by which results are split."""
    rows, cols = scene.elevation.shape
    separation = math.dist(scene.start, scene.goal) / math.hypot(rows - 1, cols - 1)
    centred = scene.elevation - scene.elevation.mean()  # np.std takes twice as long
    return {
        "obs_density": np.count_nonzero(scene.obstacles) / scene.obstacles.size,
        "elev_std": math.sqrt(np.einsum("ij,ij->", centred, centred) / centred.size),
        "oracle_len": len(scene.oracle_path),
        "endpoint_separation_normalized": separation,
    }
