"""The manual's recipe for a new metric, followed with a toy one."""

import json
import math

import numpy as np
import pytest

from passage_eval import AStarPlanner, score_planner
from passage_eval.scoring.metrics import METRICS, Metric
from tests.passage_eval.workflow import (
    detoured,
    imported_run,
    optimal_routes,
    read_json,
    scenes_of,
    succeed,
)


@pytest.fixture
def _toy_metric():
    METRICS.append(
        Metric(
            name="waypoints_mean",
            label="waypoints on a route",
            unit="cells",
            column="waypoints",
            per_task=lambda attempt: (
                len(attempt.route.check.cells) if attempt.route.valid else math.nan
            ),
        )
    )
    yield
    METRICS.pop()


@pytest.mark.usefixtures("_toy_metric")
def test_one_declaration_reaches_the_score_the_comparison_and_the_report(tmp_path, task_folder):
    lines = optimal_routes(task_folder)
    mean = np.mean([len(line["path"]) for line in lines])
    in_process = score_planner(AStarPlanner(), scenes_of(task_folder))
    assert in_process["waypoints_mean"] == pytest.approx(mean)

    short = imported_run(tmp_path / "short", task_folder, lines)
    long = imported_run(tmp_path / "long", task_folder, [detoured(line) for line in lines])
    stored = read_json(short / "seed-none/metrics.json")["metrics"]
    assert stored["waypoints_mean"] == pytest.approx(mean)

    saved, page = tmp_path / "comparison.json", tmp_path / "report.html"
    compare = ["compare", "--run", short, "--run", long, "--resamples", 200, "--output", saved]
    comparison = json.loads(succeed(*compare, "--json"))
    values = [each["metrics"]["waypoints_mean"]["value"] for each in comparison["planners"]]
    assert values == pytest.approx([mean, mean + 2])
    [pair] = comparison["pairs"]
    assert pair["contrasts"]["waypoints_mean"]["difference"]["value"] == pytest.approx(-2)

    succeed("report", "--compare", saved, "--output", page, "--worst", 0)
    assert f"{mean + 2:.4g} [" in page.read_text(encoding="utf-8")
