import numpy as np
import pytest

from passage_eval import (
    AStarPlanner,
    GreedyToGoalPlanner,
    InputError,
    InputWarning,
    PlannerOutput,
    PlanResult,
    Scene,
    build_dataset,
    evaluate_planner,
    load_val_scenes,
    primary_metrics_from_arrays,
    score_planner,
)
from tests.passage_eval.terrain import make_scene
from tests.support.shared import shared_path


@pytest.fixture
def scenes():
    return [make_scene(seed=seed) for seed in range(4)]


def test_a_planner_cannot_see_the_reference_spoil_the_scene_or_set_its_cost(scenes):
    class Cheat:
        def predict_path(self, scene):
            assert not len(scene.oracle_path)
            scene.elevation[:] = 0
            return PlannerOutput([(step, step) for step in range(16)], predicted_cost=0)

    metrics, arrays = evaluate_planner(Cheat(), iter(scenes))
    assert metrics["cost_regret_mean"] > 0
    assert metrics["legal_route_rate"] == 1
    assert primary_metrics_from_arrays(arrays)["path_assd"] == metrics["path_assd"]
    assert score_planner(AStarPlanner(), scenes)["cost_regret_mean"] == 0


def test_failures_are_counted_with_their_reasons(scenes):
    answers = iter([scenes[0].oracle_path, PlanResult(scenes[1].oracle_path, "timeout"), [(0, 0)]])

    class Flaky:
        def plan(self, request):
            return next(answers)

    with pytest.warns(InputWarning, match="raised on 1 of 4 tasks"):
        _, arrays = evaluate_planner(Flaky(), scenes)
    assert arrays["regret"].tolist() == [0, 999999, 999999, 999999]
    reasons = ["", "said timeout", "not at the goal", "StopIteration"]
    assert all(map(str.__contains__, arrays["problem"], reasons))


def test_a_reference_from_another_graph_is_refused():
    task = ("odd", np.zeros((2, 2)), None, (0, 0), (1, 1), "distance", 0)
    with pytest.raises(InputError, match=r"odd: .* costing 30, but costs 42\.42"):
        evaluate_planner(AStarPlanner(), [Scene(*task, [(0, 0), (1, 1)], 30)])
    with pytest.raises(InputError, match="reference is illegal: the route is empty"):
        evaluate_planner(AStarPlanner(), [Scene(*task)])


def test_a_class_in_place_of_a_planner_is_refused(scenes):
    with pytest.raises(TypeError, match="an instance"):
        evaluate_planner(AStarPlanner, scenes)


def test_on_real_terrain_astar_has_no_regret_and_greedy_has(tmp_path):
    dem = shared_path("data/passage-eval/dem/bigtujunga_srtm1_utm11n.tif")
    summary = build_dataset(dem, tmp_path, resolution=256, n_samples=32)
    assert summary.splits["test"].n_blocks == 8
    for model in ("elevation", "energy", "slope"):
        scenes = load_val_scenes(cost_model=model, split="test", dataset_path=tmp_path)
        _, exact = evaluate_planner(AStarPlanner(), scenes)
        assert not np.any([exact["regret"], exact["assd"], exact["h95"]])
        assert score_planner(GreedyToGoalPlanner(), scenes[:8])["cost_regret_median"] > 0.01
