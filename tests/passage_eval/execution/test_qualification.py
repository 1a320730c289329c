from dataclasses import replace

import pytest

from passage_eval.errors import InputError
from passage_eval.execution.qualification import qualify, spec_cohort
from passage_eval.io.specs import load_spec
from passage_eval.scoring import route_cost
from passage_eval.search import solve
from tests.passage_eval.workflow import (
    edited_dataset,
    imported_run,
    read_json,
    refusal,
    scenes_of,
)

COLUMN = "path_astar_elevation_obstacles"


def qualified(spec):
    source = load_spec(spec)
    return qualify(source, spec_cohort(source.spec, source.dataset_path))


def stored(row):
    return row["metadata"]["paths"]["astar_elevation"]["obstacles"]


def test_bad_references_stop_the_run_before_a_planner_is_built(spec_file, tmp_path, task_folder):
    scene = scenes_of(task_folder, 3)[2]
    longer = scene.oracle_path[[0, 1, *range(len(scene.oracle_path))]]

    def spoil(rows):
        stored(rows[0])["cost"] *= 1.01
        rows[1][COLUMN] = rows[1][COLUMN][:-1]
        rows[2][COLUMN], stored(rows[2])["cost"] = longer.tolist(), route_cost(longer, scene)

    spec = spec_file(dataset_path=str(edited_dataset(task_folder, tmp_path / "data", spoil)))
    [line] = refusal("run", "--spec", spec, "--output", tmp_path / "run").splitlines()
    reasons = line.split(" | ")
    assert "3 of 6 references do not qualify" in line
    assert "0000000000: the stored cost is" in reasons[0]
    assert "0000000001: the stored reference is not legal" in reasons[1]
    assert f"but the optimum is {scene.oracle_cost:.12g}" in reasons[2]
    assert not (tmp_path / "built.txt").exists()


def test_a_rounded_stored_cost_qualifies_with_the_exact_one(spec_file, tmp_path, task_folder):
    def round_costs(rows):
        for row in rows:
            stored(row)["cost"] = float(f"{stored(row)['cost']:.8g}")

    rounded = edited_dataset(task_folder, tmp_path / "data", round_costs)
    tasks = qualified(spec_file(dataset_path=str(rounded))).tasks
    assert [task.cost for task in tasks] == [each.oracle_cost for each in scenes_of(task_folder, 6)]


def test_a_cap_on_the_exact_search_is_honoured(spec_file):
    with pytest.raises(InputError, match=r"more than reference_max_expansions \(1\)"):
        qualified(spec_file(reference_max_expansions=1))


def test_only_tasks_that_changed_are_searched_again(spec_file, tmp_path, task_folder, monkeypatch):
    searched = []
    monkeypatch.setattr(
        "passage_eval.search.solve",
        lambda scene, **_: searched.append(scene.sample_id) or solve(scene),
    )
    spec = spec_file(dataset_path=str(edited_dataset(task_folder, tmp_path / "data", len)))
    assert qualified(spec) == qualified(spec)
    assert len(searched) == 6

    edited_dataset(task_folder, tmp_path / "data", lambda rows: stored(rows[4]).update(cost=1.0))
    with pytest.raises(InputError, match="0000000004: the stored cost is 1,"):
        qualified(spec)
    assert len(searched) == 6


def test_a_cache_that_cannot_be_used_costs_only_time(spec_file, tmp_path, monkeypatch):
    expected = qualified(spec_file())
    monkeypatch.setenv("PASSAGE_EVAL_CACHE", str(tmp_path / "cache"))
    qualified(spec_file())
    [entry] = (tmp_path / "cache").iterdir()
    entry.write_text("{")
    assert qualified(spec_file()) == expected
    monkeypatch.setenv("PASSAGE_EVAL_CACHE", str(entry))
    assert qualified(spec_file()) == expected


def test_fresh_references_serve_any_objective_and_form_another_cohort(
    tmp_path, task_folder, exact_run
):
    def run(name, cost_model, cost_weight):
        tasks = [
            replace(s, cost_model=cost_model, cost_weight=cost_weight)
            for s in scenes_of(task_folder)
        ]
        lines = [{"sample_id": each.sample_id, "path": solve(each).path.tolist()} for each in tasks]
        policy = {
            "reference_policy": "independent_analytic_reference",
            "reference_cohort_id": "mine",
        }
        return imported_run(tmp_path / name, task_folder, lines, cost_model=cost_model, **policy)

    metrics = read_json(run("a", "distance", 0.0) / "seed-none/metrics.json")["metrics"]
    assert (metrics["cost_regret_mean"], metrics["path_assd"], metrics["path_iou_diagnostic"]) == (
        0,
        0,
        1,
    )
    message = refusal("compare", "--run", run("b", "elevation", 62.4), "--run", exact_run)
    assert "reference_policy differs" in message
