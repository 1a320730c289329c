"""Moves, slope limits, friction and walking time, in the search, the judge and the baselines."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import rasterio

from passage_eval import PlanRequest, Scene, baselines, bellman_residual_reachable, cost_to_go
from passage_eval.records.moves import neighbour_finder
from passage_eval.scoring import check_route, route_cost
from passage_eval.search import solve
from tests.passage_eval.golden import MODELS, assert_close, terrain_cases
from tests.passage_eval.graph_oracle import costs_from, graph_of, moves_of
from tests.passage_eval.search.test_solver import random_task
from tests.passage_eval.terrain import hills, make_scene
from tests.support.shared import golden, shared_path

pytestmark = pytest.mark.kernel
MOVE_SETS = ["8", "8-strict", "16"]
RULES = list(product(MOVE_SETS, [False, True], [False, True]))


def ruled_task(seed, model, moves, limited, rough):
    task, rng = random_task(seed, model), np.random.default_rng(seed)
    friction = rng.choice([0.01, 0.5, 1, 7], task.elevation.shape) ** rng.choice([0.1, 1])
    rises = np.abs(np.diff(task.elevation)) / task.pixel_size_m
    limit = np.clip(math.degrees(math.atan(np.quantile(rises, 0.7))), 1e-6, 89.99)
    rules = {
        "max_slope_degrees": limit if limited else None,
        "friction": friction if rough else None,
    }
    return replace(task, moves=moves, **rules)


@pytest.mark.parametrize("model", [*MODELS, "tobler"])
@pytest.mark.parametrize(("moves", "limited", "rough"), RULES)
def test_every_combination_of_rules_equals_scipy(model, moves, limited, rough):
    first = 100 * RULES.index((moves, limited, rough))
    for seed in range(first, first + 12):
        task = ruled_task(seed, model, moves, limited, rough)
        expected = costs_from(task, task.goal, reverse=True)
        np.testing.assert_allclose(cost_to_go(task), expected, rtol=1e-11)
        found = solve(task)
        assert found.cost == pytest.approx(expected[task.start], rel=1e-10)
        if found.status == "exact":
            assert found.path.tolist() == solve(task, guided=False).path.tolist()
            assert check_route(found.path, task).valid
            assert route_cost(found.path, task) == pytest.approx(found.cost, rel=1e-12)


@pytest.mark.parametrize(("moves", "limited", "rough"), RULES)
def test_the_arrays_and_the_judge_know_exactly_scipys_edges(moves, limited, rough):
    for seed, model in enumerate([*MODELS, "tobler"]):
        task = ruled_task(seed, model, moves, limited, rough)
        offsets, costs = PlanRequest.from_scene(task).move_costs()
        assert list(map(tuple, offsets)) == moves_of(task)
        graph, shape = graph_of(task), task.elevation.shape
        move, *origins = np.nonzero(np.isfinite(costs))
        ends = [np.ravel_multi_index(each, shape) for each in (origins, origins + offsets[move].T)]
        assert len(move) == graph.nnz
        assert_close(costs[np.isfinite(costs)], graph.toarray()[*ends])
        for offset, cost in zip(offsets, costs[:, *task.start], strict=True):
            goal = tuple(task.start + offset)
            if np.all((task.start + offset >= 0) & (task.start + offset < shape)):
                step = replace(task, goal=goal) if not task.obstacles[goal] else task
                assert check_route([task.start, goal], step).valid == np.isfinite(cost)


@pytest.mark.parametrize("moves", MOVE_SETS)
def test_the_baselines_neighbours_are_scipys_edges_up_to_the_border(moves):
    task = ruled_task(1, "distance", moves, moves != "8", False)
    neighbours, shape, graph = neighbour_finder(task), task.elevation.shape, graph_of(task)
    for cell in np.argwhere(~task.obstacles).tolist():
        found = [row * shape[1] + col for row, col in neighbours(cell)]
        assert (
            found == np.flatnonzero(graph[[np.ravel_multi_index(cell, shape)]].toarray()).tolist()
        )


def test_the_bounds_hold_where_a_knight_skips_a_moat_or_a_cliff_is_capped():
    for seed in range(20):
        task = replace(random_task(seed, "elevation"), cost_weight=62.4, moves="16")
        rings = np.abs(np.indices(task.elevation.shape).T - task.goal).T.max(axis=0)
        cliffs = {"cost_model": "tobler", "pixel_size_m": 0.01, "elevation": 9e3 * (rings < 2)}
        for each in (replace(task, elevation=rings % 2 * 900), replace(task, **cliffs)):
            assert solve(each).cost == pytest.approx(costs_from(each, each.start)[each.goal])


@pytest.mark.parametrize(
    ("moves", "route"),
    [("8-strict", [(0, 0), (0, 1), (0, 2), (1, 3)]), ("16", [(0, 0), (0, 1), (1, 3)])],
)
def test_ties_take_the_first_predecessor_by_rows(moves, route):
    task = Scene("", np.zeros((2, 4)), None, (0, 0), (1, 3), "distance", 0, moves=moves)
    assert list(map(tuple, solve(task).path)) == route


@pytest.mark.parametrize("case", terrain_cases("friction")["cases"], ids=lambda case: case["name"])
@pytest.mark.parametrize("tool", ["scikit_image_8", "grass_8", "grass_16"])
def test_friction_equals_scikit_image_and_grass(case, tool):
    friction = np.array(case["friction"], float)
    blocked = np.isnan(friction)
    other = next(c for c in np.argwhere(~blocked).tolist() if c != case["start"])
    rules = {"friction": np.where(blocked, 1, friction), "moves": tool.rpartition("_")[2]}
    task = Scene(
        "", 0 * blocked, blocked, other, case["start"], "distance", 0, pixel_size_m=1, **rules
    )
    field = cost_to_go(task)
    assert_close(np.where(np.isinf(field), np.nan, field), case[tool])


def test_walking_times():
    for rise, seconds in terrain_cases("tobler")["rows"]:
        assert_close(solve(Scene("", [[0, rise]], None, (0, 0), (0, 1), "tobler", 0)).cost, seconds)


def test_every_combination_on_real_terrain():
    case = golden("terrain.json")["rules"]
    with rasterio.open(shared_path("data/passage-eval/dem/bigtujunga_srtm1_utm11n.tif")) as file:
        heights = file.read(1)[200:248, 500:564]
    r, c = np.indices(heights.shape)
    friction = 0.5 + 0.75 * ((r // 6 + 2 * (c // 8)) % 4)
    for model, moves, limit, rough, cost in case["rows"]:
        rules = {
            "moves": moves,
            "max_slope_degrees": limit,
            "friction": friction if rough else None,
        }
        ends = case["start"], case["goal"]
        task = Scene("", heights, (3 * r + 5 * c) % 11 == 0, *ends, model, None, **rules)
        assert_close(solve(task).cost, cost)


@pytest.mark.parametrize(
    ("rules", "route", "words", "violation"),
    [
        ({"moves": "8-strict"}, [(0, 0), (1, 1), (1, 2)], "(0, 0) to (1, 1) cuts the corner", True),
        ({"moves": "16"}, [(0, 0), (1, 2)], "(0, 0) to (1, 2) passes over a blocked cell", True),
        ({"moves": "16"}, [(0, 0), (1, 2), (0, 2)], "not at the goal", True),
        ({"moves": "16"}, [(0, 0), (0.5, 1), (1, 2)], "no whole cell", False),
        ({}, [(0, 0), (1, 2)], "jumps from (0, 0) to (1, 2)", False),
        ({"max_slope_degrees": 20}, [(0, 0), (1, 1), (1, 2)], "(1, 1) to (1, 2) is steeper", False),
    ],
)
def test_an_illegal_move_is_named_with_its_rule(rules, route, words, violation):
    ground = [[0, 0, 0], [0, 0, 11]], [[0, 1, 0], [0, 0, 0]]
    check = check_route(route, Scene("", *ground, (0, 0), (1, 2), "distance", 0, **rules))
    assert (check.valid, check.violation, words in check.problem) == (False, violation, True)


@pytest.mark.parametrize("moves", MOVE_SETS)
def test_baselines_and_decoders_keep_to_the_rules(moves):
    rules = {"moves": moves, "max_slope_degrees": 40, "friction": hills(16, 9) / 500}
    scene = make_scene(16, 3, blocked=0.1, elevation=hills(16, 3) / 4, **rules)
    request = PlanRequest.from_scene(scene)
    noise = np.random.default_rng(0).random((16, 16))
    for planner in (
        baselines.SegPlanner(lambda _: noise),
        baselines.RegPlanner(lambda _: noise),
        baselines.RandomPolicyPlanner(0),
        baselines.ComponentControl("prediction_free"),
        baselines.ComponentControl("oracle_diagnostic"),
        baselines.ComponentControl("bounded_repair", baselines.GreedyToGoalPlanner()),
    ):
        assert check_route(planner.plan(request).path, scene).valid
    assert baselines.AStarPlanner().predict_path(
        request.to_scene()
    ).predicted_cost == pytest.approx(scene.oracle_cost)
    assert bellman_residual_reachable(cost_to_go(scene), scene) == pytest.approx(0, abs=1e-12)


def test_the_reg_decoder_gives_the_same_routes_at_any_cell_size():
    oracle = baselines.ComponentControl("oracle_diagnostic")
    for seed in range(5):
        coarse = make_scene(24, seed)
        fine = replace(coarse, elevation=coarse.elevation / 32, pixel_size_m=30 / 32)
        first, second = (oracle.predict_path(each).predicted_path for each in (coarse, fine))
        assert first.tolist() == second.tolist()


@pytest.mark.parametrize("friction", [[[1, 0]], [[1, np.inf]], [[1, np.nan]], [[1, 1, 1]]])
def test_wrong_friction_is_refused(friction):
    with pytest.raises(ValueError, match="friction"):
        Scene("", [[0, 0]], None, (0, 0), (0, 1), "distance", 0, friction=friction)
