import numpy as np
import pytest

from passage_eval.protocol.contracts import GraphSpec
from passage_eval.records.moves import EdgeCosts, move_cost
from tests.passage_eval.golden import MODELS, assert_close, cases, ridge


def test_the_default_graph_has_the_originals_identity():
    assert GraphSpec().identity() == cases("hashes")["default_graph_id"]


def test_spellings_of_one_graph_have_one_identity():
    plain = GraphSpec(cost_model="slope_uphill", cost_weight=2.0)
    other = GraphSpec(8.0, "always", 30, cost_model="slope", cost_weight=np.int64(2))
    assert other.identity() == plain.identity() != GraphSpec().identity()


@pytest.mark.parametrize(
    "fields",
    [
        {"connectivity": 4},
        {"diagonal_policy": "never"},
        {"coordinate_order": "x_y"},
        {"pixel_size_m": 0},
        {"cost_model": "fuel"},
        {"cost_weight": -1},
        {"cost_weight": float("nan")},
        {"cost_weight": "62.4"},
        {"cost_weight": 10**400},
        {"rtol": True},
        {"connectivity": 16, "diagonal_policy": "no_corner_cutting"},
        {"max_slope_degrees": 0},
        {"max_slope_degrees": 90},
    ],
)
def test_an_invalid_graph_is_refused_by_field(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        GraphSpec(**fields)


def test_a_model_with_no_released_weight_needs_one():
    with pytest.raises(ValueError, match="give cost_weight"):
        GraphSpec.for_objective("absolute_elevation")


@pytest.mark.parametrize("model", MODELS)
def test_golden_edges(model):
    scene = ridge(model)
    costs = EdgeCosts.on(scene.elevation, scene.graph)
    for edge in cases("ridge_5x5")["edges"]:
        heights = (scene.elevation[tuple(edge[end])] for end in ("from", "to"))
        steps = np.hypot(*np.subtract(edge["from"], edge["to"]))
        assert_close(move_cost(costs, steps, *heights), edge[model])


@pytest.mark.parametrize("model", MODELS)
def test_flat_ground_at_sea_level_costs_its_length(model):
    costs = EdgeCosts.on(np.zeros((2, 2)), GraphSpec.for_objective(model, 5))
    assert move_cost(costs, 1.0, 0.0, 0.0) == 30
