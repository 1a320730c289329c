import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passage_eval import apply_censored_penalty
from passage_eval.errors import InputError
from passage_eval.limits import MAX_ROUTE_CELLS
from passage_eval.records import Scene
from passage_eval.scoring import check_route, route_geometry, scene_strata, score_route
from tests.passage_eval.golden import assert_close, cases, ridge

BEST = [(0, 0), (0, 1), (1, 2)]
COST = 30 + 30 * math.sqrt(2)
FLAT = Scene(
    "flat", np.zeros((3, 3)), np.diag([0, 0, 1]), (0, 0), (1, 2), "distance", 0, BEST, COST
)


class Unconvertible:
    def __array__(self, *_, **__):
        raise RuntimeError("still on the device")


@pytest.mark.parametrize(
    "form", [list, tuple, np.array, np.float32, np.uint8, iter, lambda path: map(list, path)]
)
def test_any_form_of_a_route_scores_alike(form):
    score = score_route(form(BEST), FLAT)
    assert (score.valid, score.regret, score.assd, score.h95, score.iou) == (True, 0, 0, 0, 1)


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        (None, "empty"),
        (np.empty((0, 2)), "empty"),
        ([(0, 0)], r"ends at (0, 0), not at the goal"),
        (BEST[1:], "begins at (0, 1)"),
        (BEST[::-1], "reverse it"),
        ([cell[::-1] for cell in BEST], "(col, row)"),
        ([(0, 0), (1, 2)], "jumps from (0, 0) to (1, 2)"),
        ([(0, 0), *BEST], "repeats (0, 0)"),
        ([(0, 0), (-1, 1), (0, 2), (1, 2)], "waypoint 1, (-1, 1), is outside"),
        ([(0, 0), (1e-9, 1), (1, 2)], "no whole cell"),
        ([(0, 0), (np.nan, np.inf), (1, 2)], "no whole cell"),
        ([(0, 0), (1, 1), (2, 2), (1, 2)], "blocked cell (2, 2)"),
        *(
            (malformed, "not a list")
            for malformed in (7, "route", {"a": 1}, [(0, 0), (1,)], [("0", "0")], [(10**30, 0)])
        ),
        (np.array(BEST).T, "not a list"),
        (Unconvertible(), "not a list"),
        (np.broadcast_to(0, (MAX_ROUTE_CELLS + 1, 2)), "at most 2,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_illegal_route_fails_with_its_reason(path, problem):
    score = score_route(path, FLAT)
    assert problem in score.check.problem
    assert (score.valid, score.regret, score.cost) == (False, 999999, 1e6 * COST)
    assert np.isnan([score.assd, score.h95]).all()


def test_an_endless_route_is_a_failure():
    assert "at most" in check_route(itertools.repeat((0, 0)), FLAT).problem


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), max_size=3))
def test_legality_equals_its_definition(middle):
    path = [(0, 0), *middle, (1, 2)]
    inside = all(0 <= index < 3 for cell in path for index in cell)
    steps = {max(abs(a - c), abs(b - d)) for (a, b), (c, d) in itertools.pairwise(path)}
    check = check_route(path, FLAT)
    assert (check.connected, check.obstacle_cells) == (inside and steps == {1}, path.count((2, 2)))


def test_another_optimal_route_has_no_regret_against_a_rounded_optimum():
    for stored in (COST, round(COST, 5), np.float32(COST)):
        score = score_route([(0, 0), (1, 1), (1, 2)], replace(FLAT, oracle_cost=stored))
        assert (score.regret, score.iou) == (0, 0.5)


def test_a_route_cheaper_than_its_reference_stops_scoring():
    with pytest.raises(InputError, match=r"sample flat: a legal route costs 72\.4.* 80"):
        score_route(BEST, replace(FLAT, oracle_cost=80))


def test_a_legal_route_from_a_failed_request_is_censored():
    score = score_route(BEST, FLAT, ok=False)
    assert (score.check.valid, score.valid, score.regret) == (True, False, 999999)


@pytest.mark.parametrize("seed", range(10))
def test_geometry_equals_its_definition(seed):
    rng = np.random.default_rng(seed)
    route, reference = (
        rng.integers(0, 40, (count, 2)) for count in rng.integers(2, 60, 2) + 320 * (seed == 0)
    )
    outward = [min(math.dist(p, q) for q in reference) for p in route]
    inward = [min(math.dist(p, q) for p in route) for q in reference]
    assd = (np.mean(outward) + np.mean(inward)) / (2 * len(reference))
    h95 = max(np.percentile(outward, 95), np.percentile(inward, 95))
    assert_close(route_geometry(route, reference), (assd, h95))


def test_strata():
    expected = {"obs_density": 1 / 9, "elev_std": math.sqrt(8), "oracle_len": 3}
    separation = {"endpoint_separation_normalized": math.sqrt(5 / 8)}
    assert scene_strata(replace(FLAT, elevation=np.diag([9, 0, 0]))) == pytest.approx(
        expected | separation
    )


def test_golden_routes():
    for case in cases("routes_on_ridge")["routes"]:
        score = score_route(case["path"], ridge())
        legality = score.check.connected, score.check.obstacle_cells, score.valid
        assert legality == (case["connected"], case["obstacle_cells"], case["valid_path"])
        expected = [case[name] for name in ("pred_cost", "regret", "assd", "h95")]
        assert_close([score.cost, score.regret, score.assd, score.h95], expected)


@pytest.mark.parametrize("step", [(-3, 1), (3, -1), (1, -3), (-1, 3), (2, 2), (0, -2)])
def test_a_longer_jump_is_no_knights_move(step):
    goal = (3 + step[0], 3 + step[1])
    task = Scene("", np.zeros((7, 7)), None, (3, 3), goal, "distance", 0, moves="16")
    assert "jumps" in check_route([(3, 3), goal], task).problem


def test_a_failure_must_cost_more_than_the_reference():
    with pytest.raises(ValueError, match="k_factor"):
        apply_censored_penalty([1], [1], k_factor=1)
