import shutil

import numpy as np
import pytest

from passage_eval import Scene, write_dataset
from passage_eval.execution import score_run_artifact
from passage_eval.io import load_per_sample_npz
from passage_eval.metrics import compute_primary_metrics
from passage_eval.scoring import check_route, route_cost
from tests.passage_eval.workflow import (
    cli,
    detoured,
    edited_dataset,
    imported_run,
    optimal_routes,
    read_json,
    refusal,
    scenes_of,
    succeed,
)
from tests.support.mutation import damaged_copies


def straight_line(scene):
    steps = np.abs(np.subtract(scene.goal, scene.start)).max() + 1
    return np.floor(np.linspace(scene.start, scene.goal, steps) + 0.5).astype(int)


@pytest.fixture
def small_run(tmp_path, task_folder):
    data = edited_dataset(task_folder, tmp_path / "data", len)
    return imported_run(tmp_path, data, optimal_routes(data, 4), n_samples=4)


def test_scores_agree_with_path_scoring_but_for_the_meaning_of_success(tmp_path, task_folder):
    scenes = scenes_of(task_folder)
    routes = [straight_line(scene) for scene in scenes]
    lines = [
        {"sample_id": s.sample_id, "path": r.tolist()} for s, r in zip(scenes, routes, strict=True)
    ]
    ours = read_json(imported_run(tmp_path, task_folder, lines) / "seed-none/metrics.json")[
        "metrics"
    ]
    theirs = compute_primary_metrics(
        predicted_paths=routes,
        oracle_paths=[scene.oracle_path for scene in scenes],
        predicted_costs=list(map(route_cost, routes, scenes)),
        oracle_costs=[scene.oracle_cost for scene in scenes],
        obstacles=[scene.obstacles for scene in scenes],
        starts=[scene.start for scene in scenes],
        goals=[scene.goal for scene in scenes],
    )
    legal = np.mean([check_route(*pair).valid for pair in zip(routes, scenes, strict=True)])
    assert 0 < legal < 1
    assert ours["connected_path_rate"] == theirs["success_rate"] == 1
    assert ours["success_rate"] == ours["legal_route_rate"] == ours["terminal_ok_rate"] == legal
    shared = (ours.keys() & theirs.keys()) - {"success_rate"}
    assert len(shared) >= 10
    assert {name: ours[name] for name in shared} == pytest.approx(
        {name: theirs[name] for name in shared}
    )


def test_stage_rates_and_a_legal_route_that_was_not_ok(tmp_path, task_folder):
    lines = optimal_routes(task_folder, 5)
    lines[0]["stage"] = lines[1]["stage"] = "repair"
    lines[2]["stage"], lines[3]["status"] = "fallback", "timeout"
    seed_folder = imported_run(tmp_path, task_folder, lines, n_samples=5) / "seed-none"
    metrics = read_json(seed_folder / "metrics.json")["metrics"]
    rates = [
        metrics[f"{name}_rate"] for name in ("repair", "fallback", "direct_success", "legal_route")
    ]
    assert rates == [0.4, 0.2, 0.2, 1]
    assert load_per_sample_npz(seed_folder / "per_sample.npz")["regret"].tolist() == [
        0,
        0,
        0,
        999_999,
        0,
    ]


def test_the_worst_routes_are_the_costliest_and_the_failed(tmp_path, task_folder):
    lines = [detoured(line) for line in optimal_routes(task_folder)[1:]]
    seed_folder = imported_run(tmp_path, task_folder, lines) / "seed-none"
    regret = np.sort(load_per_sample_npz(seed_folder / "per_sample.npz")["regret"])[::-1]
    kept = read_json(seed_folder / "worst_routes.json")["routes"]
    assert [route["regret"] for route in kept] == regret[:13].tolist()


def test_the_picture_of_a_long_and_thin_scene_is_small_but_can_be_shaded(tmp_path):
    shapes = {(2, 300): [2, 100, 3], (2, 9): [2, 9, 1], (1, 9): [2, 9, 1]}
    scenes = [Scene("", np.zeros(shape), None, (0, 0), (0, 5), "distance", 0) for shape in shapes]
    tasks = {"resolution": write_dataset(scenes, tmp_path / "data"), "cost_model": "distance"}
    run = imported_run(tmp_path, tmp_path / "data", [{"sample_id": 0, "path": []}], **tasks)
    kept = [each["terrain"] for each in read_json(run / "seed-none/worst_routes.json")["routes"]]
    assert [[each["rows"], each["cols"], each["stride"]] for each in kept] == [*shapes.values()]


def test_scoring_a_copy_leaves_the_run_alone(small_run, tmp_path):
    (small_run / "seed-none/metrics.json").unlink()
    succeed("score", "--run", small_run, "--output", tmp_path / "far/copy")
    assert not (small_run / "seed-none/metrics.json").exists()
    assert score_run_artifact(tmp_path / "far/copy")[None]["metrics"]["success_rate"] == 1
    assert "not empty" in refusal("score", "--run", small_run, "--output", tmp_path / "far/copy")


def test_tasks_that_moved_can_be_pointed_to(small_run, tmp_path):
    shutil.move(tmp_path / "data", tmp_path / "moved")
    assert "--dataset-path" in refusal("score", "--run", small_run)
    assert "successful routes" in succeed(
        "score", "--run", small_run, "--dataset-path", tmp_path / "moved"
    )


def test_a_run_names_no_folder_above_its_dataset(spec_file, tmp_path, task_folder, monkeypatch):
    dataset = shutil.copytree(task_folder, tmp_path / "home/alice/tasks")
    succeed("run", "--spec", spec_file(dataset_path=str(dataset)), "--output", tmp_path / "run")
    run = shutil.move(tmp_path / "run", tmp_path / "home/renamed")
    assert score_run_artifact(run)[None]["metrics"]["success_rate"] == 1
    assert not [file for file in run.rglob("*.*") if b"alice" in file.read_bytes()]

    monkeypatch.setenv("PASSAGE_EVAL_CACHE", str(tmp_path / "another user's"))
    assert "--dataset-path" in refusal("score", "--run", run)


def test_changed_tasks_are_refused(small_run, tmp_path, task_folder):
    def replace_a_task(rows):
        rows[2] = rows.pop() | {"id": rows[2]["id"]}
        rows[2]["metadata"]["index"] = 2

    edited_dataset(task_folder, tmp_path / "data", replace_a_task)
    assert "sample 0000000002: the dataset has changed" in refusal("score", "--run", small_run)


@pytest.mark.parametrize("name", ["requests.jsonl", "paths.npz", "qualification.json"])
def test_edited_files_are_refused(small_run, name):
    with (small_run / "seed-none" / name).open("ab") as file:
        file.write(b" ")
    assert f"{name}: it has changed" in refusal("score", "--run", small_run)


def test_a_damaged_manifest_is_refused_or_scored_but_never_a_traceback(small_run):
    manifest = small_run / "seed-none/run_manifest.json"
    codes = set()
    for damaged in damaged_copies(manifest.read_bytes(), 80):
        manifest.write_bytes(damaged)
        codes.add(cli("score", "--run", small_run).code)
    assert codes <= {0, 2}
    assert 2 in codes
