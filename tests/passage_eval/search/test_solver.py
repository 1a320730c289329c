import math
from dataclasses import replace

import numpy as np
import pytest

from passage_eval.records import GraphSpec, PlanRequest, Scene
from passage_eval.scoring import check_route, route_cost
from passage_eval.search import cost_to_go, solve
from passage_eval.search.kernels import ring_tolls
from tests.passage_eval.golden import MODELS, assert_close, cases, mask_of, ridge
from tests.passage_eval.graph_oracle import MOVES, costs_from, edge_cost
from tests.passage_eval.terrain import hills, make_scene

pytestmark = pytest.mark.kernel


def random_task(seed, model):
    """Small and awkward: thin grids, plateaus, cliffs, extreme weights and walled-off goals."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 30), rng.integers(2, 30)
    elevation = [
        rng.normal(0, 300, shape),
        rng.integers(0, 3, shape) * 10.0,
        np.where(rng.random(shape) < 0.03, 8000.0, rng.random(shape) * 1e-3),
        hills(shape, seed),
    ][seed % 4]
    start, goal = (divmod(int(cell), shape[1]) for cell in rng.permutation(math.prod(shape))[:2])
    obstacles = rng.random(shape) < rng.choice([0, 0.2, 0.55])
    obstacles[start] = obstacles[goal] = False
    weight, size = rng.choice([0, 0.01, 62.4, 8886.2, 1e6]), rng.choice([0.5, 30, 1000])
    return Scene("", elevation, obstacles, start, goal, model, weight, pixel_size_m=size)


@pytest.mark.parametrize("model", MODELS)
def test_costs_equal_scipys(model):
    for seed in range(120):
        task = random_task(seed, model)
        expected = costs_from(task, task.goal, reverse=True)
        np.testing.assert_allclose(cost_to_go(task), expected, rtol=1e-12)
        found = solve(task)
        assert found.cost == pytest.approx(expected[task.start], rel=1e-11)
        assert found.status == ("exact" if np.isfinite(expected[task.start]) else "no_path")
        if found.status == "exact":
            assert check_route(found.path, task).valid
            assert route_cost(found.path, task) == pytest.approx(found.cost, rel=1e-12)


@pytest.mark.parametrize("model", ["elevation", "absolute_elevation"])
@pytest.mark.parametrize("weight", [1e-9, 62.4, 1e9])
def test_the_ring_bound_stays_exact_where_it_is_tight(model, weight):
    """Cones and moats around the goal, whose lowest cells may be blocked."""
    for seed in range(40):
        task = random_task(seed, model)
        rings = np.abs(np.indices(task.elevation.shape).T - task.goal).T.max(axis=0)
        heights = [0 * rings, 7 * rings, -7 * rings, rings % 2 * 900, 500 - 900 * task.obstacles]
        task = replace(task, elevation=heights[seed % 5], cost_weight=weight)
        found = solve(task)
        assert found.cost == pytest.approx(costs_from(task, task.start)[task.goal], rel=1e-10)
        assert found.path.tolist() == solve(task, guided=False).path.tolist()


def route_by_the_tie_rule(task):
    costs, route = costs_from(task, task.start), [task.goal]
    while (here := route[-1]) != task.start:
        for down, across in MOVES:
            before = here[0] + down, here[1] + across
            if 0 <= before[0] < len(costs) and 0 <= before[1] < costs.shape[1]:
                heights = task.elevation[before], task.elevation[here]
                move = edge_cost(task, *heights, 30 * math.hypot(down, across))
                if math.isclose(costs[before] + move, costs[here], rel_tol=1e-13):
                    route.append(before)
                    break
    return [list(cell) for cell in reversed(route)]


@pytest.mark.parametrize("model", ["elevation", "slope_uphill", "energy", "distance"])
def test_ties_follow_one_rule_whatever_the_search(model):
    for seed in range(15):
        terraces = np.round(hills(20, seed), -3 + seed % 2)
        task = make_scene(20, seed, model, elevation=terraces, start=(16, 16), goal=(2, 2))
        expected = route_by_the_tie_rule(task)
        assert solve(task).path.tolist() == solve(task, guided=False).path.tolist() == expected


@pytest.mark.parametrize("counter", ["expansions", "queue_operations", "live_states"])
def test_a_limit_is_never_passed(counter):
    task = make_scene(24)
    needed = solve(task).work[counter]
    for limit in (1, 9, 50, needed // 2, needed - 1):
        found = solve(task, **{f"max_{counter}": limit})
        assert (found.status, found.cost, len(found.path)) == ("censored", math.inf, 0)
        assert found.work[counter] <= limit
    ample = needed if counter == "expansions" else 2 * needed
    assert solve(task, **{f"max_{counter}": ample}).cost == task.oracle_cost


@pytest.mark.parametrize("seed", range(20))
def test_tolls_sum_the_lowest_level_of_each_ring(seed):
    task = random_task(seed, "absolute_elevation")
    rings = np.abs(np.indices(task.elevation.shape).T - task.goal).T.max(axis=0)
    lowest = [3 * np.abs(task.elevation - 5)[rings == ring].min() for ring in range(rings.max())]
    found = ring_tolls(task.elevation, task.goal, 3.0, 5.0, False)
    assert_close(found[: len(lowest) + 1], np.cumsum([0, *lowest]))


@pytest.mark.parametrize("model", ["elevation", "energy"])
def test_the_lower_bound_saves_work(model):
    task = make_scene(64, cost_model=model, start=(30, 30), goal=(40, 40))
    assert solve(task).expansions < solve(task, guided=False).expansions


def test_corners_are_cut_unless_forbidden():
    task = Scene("", np.zeros((2, 2)), [[0, 1], [0, 0]], (0, 0), (1, 1), "elevation", 62.4)
    assert solve(task).cost == pytest.approx(30 * math.sqrt(2))
    assert solve(replace(task, moves="8-strict")).path.tolist() == [[0, 0], [1, 0], [1, 1]]


def test_costs_beyond_float_precision_are_refused():
    graph = GraphSpec(pixel_size_m=1e-3, cost_model="energy", cost_weight=1e9)
    task = PlanRequest("", [[0, 1e6, 1e6]], None, (0, 0), (0, 2), "energy", 1e9, graph)
    with pytest.raises(ValueError, match="lost in rounding"):
        solve(task)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("spoilt", [np.nan, np.inf, -np.inf])
def test_heights_spoilt_after_checking_are_refused(model, spoilt):
    task = make_scene(cost_model=model, cost_weight=2)
    task.elevation[3, 3] = spoilt
    with pytest.raises(ValueError, match="finite"):
        solve(task)


@pytest.mark.parametrize("model", MODELS)
def test_golden_ridge(model):
    case = cases("ridge_5x5")
    for variant, optimal in case["optimal"].items():
        found = solve(ridge(model, variant))
        assert_close(found.cost, optimal[model]["cost"])
        if optimal[model]["n_optimal_paths"] == 1:
            assert found.path.tolist() == optimal[model]["path"]
    back = replace(ridge(model), start=case["goal"], goal=case["start"])
    assert_close(solve(back).cost, case["optimal_cost_goal_to_start_obstacles"][model])


def test_golden_cost_to_go():
    field = cost_to_go(ridge("energy"))
    expected = cases("ridge_5x5")["cost_to_go_energy_obstacles"]
    assert_close(np.where(np.isinf(field), np.nan, field), expected)


def test_golden_flat_grid():
    flat = cases("flat_3x3")
    for case in flat["cases"]:
        obstacles = mask_of(case["obstacle_cells"], (3, 3))
        found = solve(Scene("", flat["elevation"], obstacles, (0, 0), (2, 2), "elevation", 62.4))
        assert found.status == case.get("status", "exact")
        assert_close(found.cost, case.get("cost", np.inf))
