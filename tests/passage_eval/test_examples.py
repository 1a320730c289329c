import shutil
import sys

import pytest
import yaml

from passage_eval import run_requests, score_run_artifact
from tests.support.shared import REPOSITORY


@pytest.fixture
def example(tmp_path, task_folder):
    def score(name, **fields):
        folder = shutil.copytree(
            REPOSITORY / "packages/passage-eval/examples", tmp_path / "examples"
        )
        path = folder / f"{name}.yaml"
        small = {"dataset_path": str(task_folder), "resolution": 16, "n_samples": 20}
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | small | fields))
        run_requests(path, tmp_path / "run")
        return score_run_artifact(tmp_path / "run")[None]

    return score


def test_weighted_astar_is_exact_without_inflation(example):
    metrics = example("weighted_astar", inference_kwargs={"inflation": 1})["metrics"]
    assert (metrics["success_rate"], metrics["cost_regret_mean"]) == (1, 0)


def test_weighted_astar_keeps_to_its_budget(example):
    counts = example("weighted_astar", budget={"max_expansions": 20})["status_counts"]
    assert counts.keys() == {"ok", "budget_exhausted"}


def test_fewest_steps_is_legal_and_blind_to_terrain(example):
    metrics = example("fewest_steps", command=[sys.executable, "-S", "fewest_steps.py"])["metrics"]
    assert metrics["success_rate"] == 1
    assert metrics["cost_regret_median"] > 0


@pytest.mark.parametrize("name", ["fast_marching", "least_cost"])
def test_planners_that_others_wrote_are_legal_and_near_the_best_route(example, name):
    metrics = example(name)["metrics"]
    assert metrics["success_rate"] >= 0.9
    assert 0 <= metrics["cost_regret_median"] < 0.2
    page = (REPOSITORY / "docs/passage-eval/own-terrain.md").read_text(encoding="utf-8")
    assert (REPOSITORY / f"packages/passage-eval/examples/{name}.py").read_text() in page
