import math

import numpy as np
import pytest

from passage_eval import metrics
from passage_eval.io import primary_metrics_from_arrays
from passage_eval.protocol import apply_censored_penalty
from tests.passage_eval.golden import assert_close, cases, ridge

STRAIGHT, AROUND = [(0, 0), (0, 1), (0, 2)], [(0, 0), (1, 1), (0, 2)]
THROUGH, SHORT = [(0, 0), (1, 0), (1, 1), (0, 2)], [(0, 0), (1, 0)]
OBSTACLES = [[0, 0, 0], [255, 0, 0]]


def pooled(paths, costs, scene=None, **changes):
    reference, cost = (scene.oracle_path, scene.oracle_cost) if scene else (STRAIGHT, 60)
    task = {
        "oracle_paths": reference,
        "oracle_costs": cost,
        "obstacles": scene.obstacles if scene else OBSTACLES,
        "starts": reference[0],
        "goals": reference[-1],
    }
    each = {name: [value] * len(paths) for name, value in (task | changes).items()}
    return metrics.compute_primary_metrics(predicted_paths=paths, predicted_costs=costs, **each)


def test_a_case_to_check_by_hand():
    found = pooled([STRAIGHT, AROUND, THROUGH, SHORT, AROUND], [60, 90, 1, 1, 120])
    expected = {
        "cost_regret_median": 1,
        "cost_regret_p90": 999999,
        "path_assd": 2 / 27,
        "path_hausdorff_p95": 0.6,
        "success_rate": 0.8,
        "obstacle_violation_rate": 0.4,
        "n_samples": 5,
        "n_path_valid": 3,
        "cost_regret_p95": 999999,
        "cost_regret_mean": (1.5 + 2 * 999999) / 5,
        "cost_regret_geomean": (1.5 * 2 * 1e12) ** 0.2 - 1,
        "obstacle_cells_traversed_per_path": 1,
        "path_iou_diagnostic": 2 / 3,
    }
    assert found == pytest.approx(expected)


def test_with_no_valid_route_geometry_is_undefined():
    found = pooled([STRAIGHT], [math.inf])
    assert (found["cost_regret_median"], found["n_path_valid"]) == (999999, 0)
    assert np.isnan([found["path_assd"], found["obstacle_cells_traversed_per_path"]]).all()


def test_the_rates_alone():
    paths = [STRAIGHT, THROUGH, SHORT, []]
    assert metrics.success_rate(paths, [(0, 0)] * 4, [(0, 2)] * 4) == 0.5
    assert metrics.obstacle_violation_rate(paths, [OBSTACLES] * 4) == 0.5


def test_geometry_takes_one_pair_or_many():
    assert metrics.path_assd(AROUND, STRAIGHT) == pytest.approx(1 / 9)
    assert_close(metrics.path_hausdorff_p95([AROUND, []], [STRAIGHT] * 2), [0.9, None])
    assert_close(metrics.path_assd([AROUND, STRAIGHT], [STRAIGHT, STRAIGHT[:2]]), [1 / 9, 1 / 12])


def test_censoring():
    costs = apply_censored_penalty(
        [3, 3, 3, math.nan],
        [2] * 4,
        decoder_succeeded=[True, False, True, True],
        obstacle_violated=[0, 0, 1, 0],
        k_factor=10,
    )
    assert costs.tolist() == [3, 20, 20, 20]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pooled([STRAIGHT], [59]), "not optimal"),
        (lambda: pooled([STRAIGHT], [60, 60]), "shape"),
        (lambda: pooled([STRAIGHT], [60], oracle_paths=THROUGH), "reference is illegal"),
        (lambda: pooled([], []), "one or more"),
        (lambda: metrics.cost_regret([1], [0]), "positive"),
        (lambda: metrics.success_rate([STRAIGHT] * 2, [(0, 0)], [(0, 2)]), "one of each"),
        (lambda: apply_censored_penalty([1], [1], decoder_succeeded=[0.5]), "booleans"),
        (lambda: primary_metrics_from_arrays({"regret": [0]}), "lack assd"),
    ],
)
def test_unusable_input_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize(("name", "count"), [("first_5_path_scoring", 5), ("all_path_scoring", 11)])
def test_golden_aggregates(name, count):
    case = cases("routes_on_ridge")
    routes = case["routes"][:count]
    found = pooled(
        [each["path"] for each in routes], [each["pred_cost"] for each in routes], ridge()
    )
    assert_close([found[metric] for metric in case[name]], list(case[name].values()))


def test_golden_geometry():
    case = cases("geometry")
    pair = case["route"], case["reference"]
    found = metrics.path_assd(*pair), metrics.path_hausdorff_p95(*pair)
    assert_close(found, (case["assd"], case["h95"]))
