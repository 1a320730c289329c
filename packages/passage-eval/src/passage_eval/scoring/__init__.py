"""Judging one route on one task. Nothing here reads a file or keeps state."""

from passage_eval.scoring.geometry import route_geometry
from passage_eval.scoring.regret import CENSOR_FACTOR
from passage_eval.scoring.routes import RouteCheck, check_route, route_array, route_cost
from passage_eval.scoring.task import RouteScore, scene_strata, score_route

__all__ = [
    "CENSOR_FACTOR",
    "RouteCheck",
    "RouteScore",
    "check_route",
    "route_array",
    "route_cost",
    "route_geometry",
    "scene_strata",
    "score_route",
]
