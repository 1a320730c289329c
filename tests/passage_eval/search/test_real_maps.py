import os
from dataclasses import replace

import numpy as np
import pytest

from passage_eval.baselines import CanonicalAStarPlanner
from passage_eval.records import DEFAULT_WEIGHTS
from passage_eval.scoring import check_route, route_cost
from passage_eval.search import solve
from tests.passage_eval.graph_oracle import costs_from
from tests.passage_eval.real_maps import DEMS, filled_heights, movingai_queries, random_query
from tests.support.shared import shared_path

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize("name", DEMS)
def test_the_planner_equals_scipy_on_real_terrain(name):
    heights = filled_heights(shared_path(f"data/passage-eval/dem/{name}"))
    rng = np.random.default_rng(0)
    for model, weight in (DEFAULT_WEIGHTS | {"absolute_elevation": 2.0}).items():
        for side in (64, 64, 128, 256):
            request = random_query(rng, heights, side, model, weight)
            result = CanonicalAStarPlanner().plan(request)
            cost = (
                route_cost(result.path, request)
                if check_route(result.path, request).valid
                else np.inf
            )
            assert cost == pytest.approx(
                costs_from(request, request.start)[request.goal], rel=1e-11
            )


@pytest.mark.parametrize(("name", "every"), [("arena.map", 1), ("maze512-32-9.map", 80)])
def test_published_movingai_lengths(name, every):
    """Set ALL_MOVINGAI=1 to check every one of the 8,170 queries, which takes a minute or two."""
    path = shared_path(f"data/passage-eval/movingai/{name}")
    queries = movingai_queries(path, 1 if os.environ.get("ALL_MOVINGAI") else every)
    errors = [abs(solve(replace(task, moves="8-strict")).cost - length) for task, length in queries]
    assert len(errors) >= 100
    assert max(errors) < 1e-3
