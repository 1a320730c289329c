import getpass
import hashlib
import json
import random
import re
import socket

import numpy as np
import pytest
import yaml

from passage_eval.execution import run_requests, score_run_artifact
from passage_eval.io import load_per_sample_npz
from tests.passage_eval.workflow import (
    edited_dataset,
    read_json,
    read_lines,
    refusal,
    route_hashes,
    scenes_of,
    succeed,
    write_spec,
)

SEEDS = (1234, 2026)


@pytest.fixture(scope="module")
def timed(tmp_path_factory, task_folder):
    """Two seeds with every series, in a folder with a space and an accent."""
    folder = tmp_path_factory.mktemp("timed") / "é tude"
    spec = write_spec(
        folder,
        task_folder,
        inference_kwargs={"label": "plain", "checkpoint": str(folder / "net.pt")}
        | {"faults": {0: "reports_its_input", 1: "raise_once"}},
        inference_kwargs_by_seed={2026: {"label": "special"}},
        seeds=SEEDS,
        measure_latency=True,
        latency_warmup=2,
        latency_repeats=3,
        quality_repeat_index=1,
    )
    (folder / "net.pt").write_bytes(b"weights")
    (folder / "printed.txt").write_text(succeed("run", "--spec", spec, "--output", folder / "run"))
    (folder / "planners.py").write_text("raise SystemExit('scoring must not import this')")
    return folder, score_run_artifact(folder / "run")


def test_the_request_count_is_printed_first_and_is_true(timed):
    folder, _ = timed
    assert (folder / "printed.txt").read_text().startswith("72 requests (tasks: 6; passes: 1 cold")
    assert len((folder / "calls.txt").read_text().split()) == 72


@pytest.mark.parametrize(("series", "repeats"), [("cold", 1), ("warmup", 2), (".", 3)])
def test_every_series_is_saved_and_scored(timed, series, repeats):
    folder = timed[0] / "run/seed-2026" / series
    records = read_lines(folder / "requests.jsonl")
    assert [(each["sample_id"], each["repeat_index"]) for each in records] == [
        (f"{task:010d}", repeat) for task in range(6) for repeat in range(repeats)
    ]
    assert all(0 < each["candidate_wall_ms"] < each["total_wall_ms"] for each in records)
    with np.load(folder / "paths.npz") as saved:
        routes = np.split(saved["paths"], saved["offsets"][1:-1])
    assert [hashlib.sha256(route).hexdigest() for route in routes] == [
        each["route_hash"] for each in records
    ]
    arrays = load_per_sample_npz(folder / "per_sample.npz")
    assert arrays["pred_costs"].tolist() == [each["recost"] for each in records]
    assert arrays["latency_ms"].tolist() == [each["total_wall_ms"] for each in records]


def test_quality_is_one_repeat_and_latency_is_all(timed):
    folder, scores = timed
    arrays = load_per_sample_npz(folder / "run/seed-1234/per_sample.npz")
    score = scores[1234]
    by_repeat = arrays["regret"].reshape(6, 3).mean(axis=0)
    assert len(set(by_repeat)) == 3
    assert score["metrics"]["cost_regret_mean"] == pytest.approx(by_repeat[1])
    assert score["metrics"]["n_samples"] == 6
    assert score["latency"]["p95_ms"] == np.percentile(arrays["latency_ms"], 95)
    assert (score["latency"]["n_requests"], score["latency"]["parallel"]) == (18, False)
    assert score["latency"]["boundary"] == "planner_process"
    assert any("fewer than 100 warm requests" in note for note in score["notes"])
    routes = {(task, digest) for task, _, digest in route_hashes(folder / "run/seed-1234")}
    tasks = [task for task, _ in routes]
    differing = len({task for task in tasks if tasks.count(task) > 1})
    assert score["routes_differing_between_repeats"] == differing > 0


def test_a_failure_of_the_cold_pass_is_pointed_out(timed):
    _, scores = timed
    mentioned = [any("cold or warm-up" in note for note in scores[s]["notes"]) for s in SEEDS]
    assert mentioned == [True, False]


def test_each_seed_is_set_before_its_own_planner_is_built(timed):
    assert (timed[0] / "built.txt").read_text().splitlines() == [
        f"{label} {random.Random(seed).random()} {np.random.RandomState(seed).random()}"
        for label, seed in zip(("plain", "special"), SEEDS, strict=True)
    ]


def test_the_planner_gets_the_stored_input_and_no_label(timed, task_folder):
    seen = read_lines(timed[0] / "run/seed-1234/requests.jsonl")[0]["diagnostics"]
    [scene] = scenes_of(task_folder, 1)
    assert np.array_equal(np.array(seen["tensor"], np.float32), scene.input_tensor)
    assert np.array_equal(seen["elevation"], scene.elevation)
    assert not re.search("oracle|path|cost$", " ".join(seen["fields"] + seen["metadata"]))


def test_the_manifest_identifies_the_run(timed):
    first, second = (read_json(timed[0] / f"run/seed-{s}/run_manifest.json") for s in SEEDS)
    assert first["procedure_id"] == second["procedure_id"]
    assert list(first["planner_hashes"]) == ["planners"]
    assert set(first["checkpoint_hashes"].values()) == {hashlib.sha256(b"weights").hexdigest()}
    assert first["spec"]["inference_kwargs"]["checkpoint"] == "net.pt"
    assert len(first["roster"]) == len(set(first["input_hashes"])) == 6


def test_nothing_stored_names_a_folder_a_user_or_a_host(timed):
    folder, _ = timed
    private = {getpass.getuser(), socket.gethostname()}
    for path in (folder / "run").rglob("*.json*"):
        text = path.read_text(encoding="utf-8")
        assert folder.parent.name not in text
        assert not re.search(r'": ?"(/|[A-Z]:)[\w/\\]+[.-]', text)
        assert not private & set(re.findall(r'"([^"]*)"', text))


def test_a_used_seed_folder_is_refused(spec_file, tmp_path):
    (tmp_path / "run/seed-none").mkdir(parents=True)
    (tmp_path / "run/seed-none/notes.txt").write_text("mine")
    assert "not empty; add --resume" in refusal(
        "run", "--spec", spec_file(), "--output", tmp_path / "run"
    )


@pytest.mark.parametrize("nested", [False, True])
def test_a_checkpoint_must_be_a_file(spec_file, tmp_path, nested):
    kwargs = {"checkpoint": "absent.pt"}
    spec = spec_file(inference_kwargs={"planner_kwargs": kwargs} if nested else kwargs)
    assert "checkpoint: 'absent.pt' is not a file" in refusal(
        "run", "--spec", spec, "--output", tmp_path
    )


@pytest.mark.parametrize("form", ["tensor", "scene", "request", "predict_path"])
def test_every_form_of_planner_runs(spec_file, tmp_path, form):
    fields = {"inference": "planners:Predictor", "inference_kwargs": {}}
    if form != "predict_path":
        fields = {"inference": f"planners:from_{form}", "inference_format": form}
        fields |= {"inference_kwargs": {"expected": "SMALL"}}
    spec = tmp_path / "spec.yaml"
    spec.write_text(yaml.safe_dump(read_json(spec_file(**fields))).replace("SMALL", "1e-3"))
    run_requests(spec, tmp_path / "run")
    assert score_run_artifact(tmp_path / "run")[None]["status_counts"] == {"ok": 6}


def test_a_mapping_is_a_spec_whose_paths_start_here(spec_file, tmp_path, monkeypatch):
    spec = json.loads(spec_file().read_text())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "random.py").write_text("raise SystemExit('not the standard module')")
    assert [str(seed_folder.name) for seed_folder in run_requests(spec, "run")] == ["seed-none"]
    assert score_run_artifact("run")[None]["latency"] is None


def test_a_planner_gets_the_stored_tensor_under_any_calibration(spec_file, tmp_path, task_folder):
    def recalibrate(rows):
        for row in rows:
            row["metadata"]["calibration"] = {"min": 0.0, "max": 4000.0}

    dataset = edited_dataset(task_folder, tmp_path / "data", recalibrate)
    fresh = {"reference_policy": "independent_analytic_reference", "reference_cohort_id": "own"}
    spec = spec_file(faults={0: "reports_its_input"}, dataset_path="data", n_samples=1, **fresh)
    [seed_folder] = run_requests(spec, tmp_path / "run")
    [record], [scene] = read_lines(seed_folder / "requests.jsonl"), scenes_of(dataset, 1)
    assert record["diagnostics"]["tensor"] == scene.input_tensor.tolist()
