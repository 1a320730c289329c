import math
from dataclasses import replace

import numba
import numpy as np
import pytest

from passage_eval import baselines, score_planner
from passage_eval.baselines import stages
from passage_eval.records import BudgetSpec, PlanRequest, PlanResult, Scene
from passage_eval.scoring import check_route, route_cost
from passage_eval.search import best_first, kernels, solve, solver
from tests.passage_eval.terrain import make_scene

pytestmark = pytest.mark.kernel

POCKET = np.array([[0, 0, 0, 0, 0], [0, 1, 1, 1, 0], [0, 0, 0, 1, 0], [0, 1, 1, 1, 0]])


def pocket(**limits):
    """The way straight to the goal is a dead end."""
    scene = Scene("pocket", np.zeros((4, 5)), POCKET, (2, 0), (2, 4), "elevation", 62.4)
    return PlanRequest.from_scene(scene, BudgetSpec(**limits))


def distance_to_goal(request):
    return np.hypot(*(np.indices(request.obstacles.shape).T - request.goal).T)


@pytest.mark.parametrize(
    "planner",
    [baselines.AStarPlanner(), baselines.CanonicalAStarPlanner(), baselines.BoundedExactPlanner()],
)
def test_exact_planners_find_the_reference(planner):
    scene = make_scene()
    output = planner.predict_path(scene)
    assert output.predicted_path.tolist() == scene.oracle_path.tolist()
    assert output.predicted_cost == pytest.approx(scene.oracle_cost)
    stopped = planner.plan(PlanRequest.from_scene(scene, BudgetSpec(max_expansions=20)))
    assert (stopped.status, stopped.work["expansions"]) == ("budget_exhausted", 20)


def test_the_bounded_planner_keeps_its_own_bound():
    assert baselines.BoundedExactPlanner(3).plan(pocket(max_expansions=9)).work["expansions"] == 3


def test_greedy_gets_stuck_in_a_pocket():
    result = baselines.GreedyToGoalPlanner().plan(pocket())
    assert (result.status, result.path.tolist()) == ("no_path", [[2, 0], [2, 1], [2, 2]])


def test_random_routes_are_legal_and_depend_on_seed_and_task_alone():
    scenes = [make_scene(seed=seed) for seed in range(5)]
    used, fresh, other = (baselines.RandomPolicyPlanner(seed) for seed in (1, 1, 2))
    metrics = score_planner(used, scenes)
    assert (metrics["n_path_valid"], metrics["cost_regret_median"] > 0.1) == (5, True)
    routes = [each.predict_path(scenes[3]).predicted_path.tolist() for each in (used, fresh, other)]
    assert routes[0] == routes[1] != routes[2]


def plain_weighted_astar(rates, request):
    def priority(cell):
        near, far = sorted(np.abs(np.subtract(cell, request.goal)))
        return routes[cell][0] + 1.5 * (far + (math.sqrt(2) - 1) * near), cell

    routes, closed = {request.start: (0, [list(request.start)])}, set()
    while (here := min(routes.keys() - closed, key=priority)) != request.goal:
        closed.add(here)
        for cell in np.ndindex(rates.shape):
            if math.dist(cell, here) < 2 and cell not in closed and not request.obstacles[cell]:
                cost = routes[here][0] + math.dist(cell, here) * rates[cell]
                if cell not in routes or cost < routes[cell][0]:
                    routes[cell] = cost, [*routes[here][1], list(cell)]
    return routes[here][1]


@pytest.mark.parametrize("seed", range(8))
def test_the_seg_decoder_equals_a_plain_weighted_astar(seed):
    request = PlanRequest.from_scene(make_scene(10, seed))
    logits = np.random.default_rng(seed).normal(0, 6, (10, 10))
    expected = plain_weighted_astar(1 + 0.25 * (logits.max() - logits), request)
    assert baselines.SegPlanner(lambda _: logits[None]).plan(request).path.tolist() == expected


def test_the_reg_decoder_charges_for_a_diagonal():
    request = PlanRequest("", np.zeros((2, 3)), None, (0, 0), (0, 2), "distance", 0)
    extra = 8 * 30 * (math.sqrt(2) - 1) / baselines.REG_COST_SCALE
    for saving, middle in ((0.9 * extra, [0, 1]), (1.1 * extra, [1, 1])):
        values = [[2, 1, 9], [9, 1 - saving, 9]]
        result = baselines.RegPlanner(lambda _, values=values: values).plan(request)
        assert (result.stage, result.path.tolist()) == ("primary", [[0, 0], middle, [0, 2]])


def test_a_stalled_descent_is_joined_to_the_goal():
    values = distance_to_goal(pocket())
    assert baselines.decode_cost_to_go(values, pocket(), repair=False).status == "no_path"
    result = baselines.decode_cost_to_go(values, pocket())
    assert (result.stage, result.stage_work["primary"]["expansions"]) == ("repair", 2)
    assert result.path.tolist() == [[2, 0], [1, 0], [0, 1], [0, 2], [0, 3], [1, 4], [2, 4]]


@pytest.mark.parametrize("decode", [baselines.decode_segmentation, baselines.decode_cost_to_go])
def test_decoders_refuse_a_wrong_field_and_report_a_walled_goal(decode):
    with pytest.raises(ValueError, match="shape"):
        decode(np.zeros((5, 4)), pocket())
    with pytest.raises(ValueError, match="on free cells"):
        decode(np.full((4, 5), np.nan), pocket())
    walled = replace(pocket(), obstacles=POCKET | (np.arange(5) == 3))
    assert decode(np.zeros((4, 5)), walled).status == "no_path"


class Reckless:
    def plan(self, request):
        request.obstacles[:] = False
        return PlanResult([(2, col) for col in range(5)], work={"expansions": 4})


@pytest.mark.parametrize(
    ("variant", "planner", "stage", "valid"),
    [
        ("direct", Reckless(), "primary", False),
        ("bounded_repair", f"{__name__}:Reckless", "repair", True),
        ("exact_fallback", Reckless, "fallback", True),
        ("exact_fallback", baselines.AStarPlanner(), "primary", True),
        ("prediction_free", None, "primary", True),
        ("exact_classical", None, "primary", True),
        ("budgeted_classical", None, "primary", True),
        ("oracle_diagnostic", None, "primary", True),
    ],
)
def test_component_controls(variant, planner, stage, valid):
    result = baselines.ComponentControl(variant, planner).plan(pocket())
    assert (result.stage, check_route(result.path, pocket()).valid) == (stage, valid)


def test_the_prediction_free_control_is_a_shortest_route():
    scene = make_scene(blocked=0.4, start=(3, 3))
    path = baselines.ComponentControl("prediction_free").predict_path(scene).predicted_path
    blind = replace(scene, cost_model="distance")
    assert route_cost(path, blind) == pytest.approx(solve(blind).cost)


@pytest.mark.parametrize("variant", ["bounded_repair", "exact_fallback"])
def test_stages_share_one_budget(variant):
    result = baselines.ComponentControl(variant, Reckless()).plan(pocket(max_expansions=6))
    assert (result.status, result.charged_work()["expansions"]) == ("budget_exhausted", 6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["best"], "one of"), (["direct"], "needs a"), (["exact_classical", Reckless], "takes no")],
)
def test_a_control_needs_the_right_parts(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        baselines.ComponentControl(*arguments)


@pytest.mark.parametrize(
    "build",
    [
        baselines.CanonicalAStarPlanner,
        baselines.BoundedExactPlanner,
        baselines.RandomPolicyPlanner,
        lambda: baselines.SegPlanner(lambda tensor: tensor[..., 0]),
        lambda: baselines.RegPlanner(lambda tensor: tensor[..., 0]),
        lambda: baselines.ComponentControl("prediction_free"),
        lambda: baselines.ComponentControl("oracle_diagnostic"),
    ],
)
def test_a_request_needs_no_kernel_that_the_constructor_did_not_compile(build, monkeypatch):
    def noting(kernel):
        def call(*arguments):
            used.add((kernel, *map(numba.typeof, arguments)))
            return kernel(*arguments)

        return call

    used, request = set(), PlanRequest.from_scene(make_scene(64))
    for name in ("lay_out", "search", "trace"):
        monkeypatch.setattr(kernels, name, noting(getattr(kernels, name)))
    monkeypatch.setattr(solver, "ring_tolls", noting(solver.ring_tolls))
    monkeypatch.setattr(best_first, "_search", noting(best_first._search))
    stages.compile_exact_search.cache_clear()
    stages.compile_best_first.cache_clear()
    planner = build()
    compiled = used.copy()
    used.clear()
    planner.plan(request)
    assert used
    assert used <= compiled
