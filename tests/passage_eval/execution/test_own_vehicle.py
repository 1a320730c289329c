"""A vehicle's rules and continuous routes, from the dataset to the verdict."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio import warp

from passage_eval import (
    InputError,
    Scene,
    build_dataset,
    load_per_sample_npz,
    open_cohort,
    run_requests,
    score_run_artifact,
    write_dataset,
)
from passage_eval.io.dataset import scene_fingerprint
from passage_eval.planners.wire import SharedGrids
from tests.passage_eval.graph_oracle import costs_from
from tests.passage_eval.terrain import hills, make_scene, write_dem
from tests.passage_eval.workflow import (
    cli,
    edited_dataset,
    imported_run,
    read_json,
    read_lines,
    refusal,
    scenes_of,
    succeed,
    write_spec,
)
from tests.support.mutation import damaged_copies

STORED = Path(__file__).parents[1] / "stored"
ECHO = """
import json, struct, sys
sys.stdin.buffer.readline()
print('{"ready": true}', flush=True)
for line in sys.stdin.buffer:
    task = json.loads(line)
    sys.stdin.buffer.read(9 * 256)
    seen = {"friction": struct.unpack("<256d", sys.stdin.buffer.read(8 * 256 * task["friction"]))}
    answer = {"path": [task["start"], task["goal"]], "diagnostics": seen | task["graph"]}
    print(json.dumps({"sample_id": task["sample_id"]} | answer), flush=True)
"""


@pytest.fixture(scope="module")
def rough(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rough")
    dem = write_dem(folder / "dem.tif", hills(64) / 8)
    friction = write_dem(folder / "friction.tif", hills(64, 1) / 700)
    rules = {"moves": "16", "max_slope": 20, "cost_models": ["tobler", "elevation"]}
    build_dataset(dem, folder, resolution=16, n_samples=12, friction=friction, **rules)
    return folder


def scores(folder, dataset, **fields):
    run_requests(write_spec(folder, dataset, **{"inference_kwargs": {}} | fields), folder / "run")
    return score_run_artifact(folder / "run")[None]["metrics"]


@pytest.mark.parametrize("variant", ["obstacles", "free"])
def test_stored_references_keep_the_rules_in_both_variants(rough, variant):
    options = {"resolution": 16, "split": "test", "dataset_path": rough, "task_variant": variant}
    for scene in open_cohort(cost_model="tobler", **options):
        assert (scene.moves, scene.max_slope_degrees, np.ptp(scene.friction) > 0) == (
            "16",
            20,
            True,
        )
        assert scene.oracle_cost == pytest.approx(costs_from(scene, scene.start)[scene.goal])
    with pytest.raises(InputError, match="stores references for elevation, tobler, not for energy"):
        open_cohort(cost_model="energy", **options)


@pytest.mark.parametrize(
    "fields",
    [
        {"inference": "passage_eval.baselines:AStarPlanner", "cost_model": "tobler"},
        {"inference": "planners:exact_from_keywords", "inference_format": "scene"},
        {"inference": "planners:exact_from_tensor"},
        {
            "inference": "passage_eval.baselines:AStarPlanner",
            "cost_model": "distance",
            "reference_policy": "independent_analytic_reference",
            "reference_cohort_id": "own",
        },
    ],
)
def test_every_kind_of_python_planner_is_given_the_rules(rough, tmp_path, fields, monkeypatch):
    if "cost_model" not in fields:  # through the pipe, as on systems other than Linux
        monkeypatch.setattr(SharedGrids, "create", lambda: None)
    metrics = scores(tmp_path, rough, **fields)
    assert (metrics["success_rate"], metrics["cost_regret_mean"], metrics["path_assd"]) == (1, 0, 0)
    assert (
        read_json(tmp_path / "run/seed-none/run_manifest.json")["provenance"]["format_version"] == 2
    )


def test_a_program_is_given_the_rules_and_may_return_lines(rough, tmp_path):
    program = {"inference": None, "command": [sys.executable, "-c", ECHO]}
    assert scores(tmp_path, rough, route_kind="polyline", **program)["success_rate"] > 0
    seen = read_lines(tmp_path / "run/seed-none/requests.jsonl")[5]["diagnostics"]
    assert seen["friction"] == scenes_of(rough)[5].friction.ravel().tolist()
    assert (seen["connectivity"], seen["max_slope_degrees"]) == (16, 20)


def test_a_planner_that_ignores_the_rules_fails(rough, tmp_path):
    scores(tmp_path, rough, n_samples=None)
    reasons = [each["reason"] for each in read_lines(tmp_path / "run/seed-none/requests.jsonl")]
    assert any("is steeper than the slope limit of 20 degrees" in reason for reason in reasons)


def test_friction_is_part_of_a_tasks_hash():
    plain, rough = make_scene(), make_scene(friction=np.ones((16, 16)))
    assert scene_fingerprint(plain) != scene_fingerprint(rough)


def test_lines_are_stored_as_returned_and_compared_with_cells(tmp_path):
    flat = [Scene("", np.zeros((9, 16)), None, (0, 0), (n, 15), "elevation", 1) for n in range(8)]
    for number, scene in enumerate(flat):
        scene.metadata["cluster_id"] = number
    write_dataset(flat, data := tmp_path / "data")
    planner = {"inference": "planners:straight_line", "inference_format": "request"}
    metrics = scores(tmp_path, data, route_kind="polyline", n_samples=None, **planner)
    assert (metrics["cost_regret_mean"], metrics["expansions_median"]) == (0, 3.5)
    seed = tmp_path / "run/seed-none"
    assert np.load(seed / "paths.npz")["paths"][:2].tolist() == [[0.2, 0.2], [0, 15]]
    assert read_json(seed / "run_manifest.json")["route_rule"] == "cheapest-following-moves-v1"
    assert load_per_sample_npz(seed / "per_sample.npz")["expansions"].tolist() == list(range(8))

    lines = [
        {"sample_id": n, "path": scene.oracle_path.tolist(), "expansions": 10 if n else None}
        for n, scene in enumerate(scenes_of(data))
    ]
    both = ("--run", imported_run(tmp_path / "cells", data, lines), "--run", tmp_path / "run")
    result = json.loads(succeed("compare", *both, "--json", "--report", tmp_path / "r.html"))
    [pair] = result["pairs"]
    assert any("Only scripted (run) (2) returns lines" in note for note in pair["notes"])
    assert [p["metrics"]["expansions_median"]["value"] for p in result["planners"]] == [10, 3.5]
    assert pair["contrasts"]["expansions_median"]["difference"]["value"] == 6.5
    assert "expansions_median" not in {*pair["metrics"], *(c["metric"] for c in pair["checks"])}
    assert "median search effort" in (tmp_path / "r.html").read_text(encoding="utf-8")

    off = [{"sample_id": 0, "path": [[0, 0], [-3, 4.5], [0, 15]]}]
    run = imported_run(tmp_path / "off", data, off, route_kind="polyline", n_samples=1)
    assert read_json(run / "seed-none/metrics.json")["status_counts"] == {"invalid_path": 1}


def test_tasks_go_to_a_gis_and_routes_come_back(rough, tmp_path):
    spec = write_spec(tmp_path, rough, n_samples=3)
    succeed("export-tasks", "--spec", spec, "--output", tmp_path / "gis", "--geotiff")
    features, scenes = [], scenes_of(rough, 3)
    for task, scene in zip(read_lines(tmp_path / "gis/tasks.jsonl"), scenes, strict=True):
        for name in ("obstacles", "friction", "elevation"):
            with rasterio.open(tmp_path / "gis" / task[f"{name}_file"]) as file:
                assert np.array_equal(file.read(1), getattr(scene, name))
                x, y = rasterio.transform.xy(file.transform, *scene.oracle_path.T)
        with rasterio.open(rough / "dem.tif") as dem:
            assert (file.crs, task["start_xy"]) == (dem.crs, [x[0], y[0]])
            assert next(dem.sample([task["goal_xy"]])) == pytest.approx(
                scene.elevation[scene.goal], abs=1e-3
            )
        line = np.transpose(warp.transform(file.crs, "EPSG:4326", x, y)).tolist()
        geometry = {"type": "LineString", "coordinates": line}
        features.append(
            {"type": "Feature", "properties": {"sample_id": scene.sample_id}, "geometry": geometry}
        )
    routes = tmp_path / "routes.geojson"
    routes.write_text(json.dumps({"type": "FeatureCollection", "features": features}, indent=1))
    scoring = ("score", "--routes", routes, "--spec", spec, "--json", "--output")
    [score] = json.loads(succeed(*scoring, tmp_path / "run", "--cases", tmp_path / "cases.csv"))
    assert (score["metrics"]["success_rate"], score["metrics"]["cost_regret_mean"]) == (1, 0)
    assert (tmp_path / "cases.csv").read_text().count(",ok,0.0,") == 3

    for options in ((), ("--references",)):
        succeed(
            "export-routes",
            "--run",
            tmp_path / "run",
            "--output",
            tmp_path / "out.geojson",
            *options,
        )
        written = read_json(tmp_path / "out.geojson")["features"]
        for ours, theirs, scene in zip(written, features, scenes, strict=True):
            lines = (each["geometry"]["coordinates"] for each in (ours, theirs))
            np.testing.assert_allclose(*lines, atol=1e-9, rtol=0)
            assert ours["properties"]["cost"] == pytest.approx(scene.oracle_cost)

    codes = set()
    for number, damaged in enumerate(damaged_copies(routes.read_bytes(), 25)):
        routes.write_bytes(damaged)
        codes.add(cli(*scoring, tmp_path / f"damaged-{number}").code)
    assert codes == {0, 2}


def test_a_dataset_that_does_not_know_where_it_lies_cannot_go_to_a_gis(tmp_path):
    spec = STORED / "workflow/spec.yaml"
    assert "build it again" in refusal(
        "export-tasks", "--spec", spec, "--output", tmp_path, "--geotiff"
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"max_slope_degrees": 30.0}, "slope limit"), ({"connectivity": 8}, "moves")],
)
def test_a_row_with_other_rules_is_refused(rough, tmp_path, change, cause):
    def edit(rows):
        for solver in rows[1]["metadata"]["solvers"].values():
            solver["graph_spec"] |= change

    with pytest.raises(InputError, match=f"sample 0000000001: its metadata gives the {cause}"):
        scenes_of(edited_dataset(rough, tmp_path, edit))


def test_the_stored_run_of_format_2_scores_as_it_did(tmp_path):
    copy = shutil.copytree(STORED / "vehicle-v2", tmp_path / "copy")
    before = read_json(copy / "run/seed-none/metrics.json")["metrics"]
    assert score_run_artifact(copy / "run")[None]["metrics"] == pytest.approx(before)
    assert before["success_rate"] == 1 > before["cost_regret_mean"] > 0
    exported = ("--routes", copy / "routes.geojson", "--spec", copy / "spec.yaml")
    [again] = json.loads(succeed("score", *exported, "--output", tmp_path / "again", "--json"))
    assert again["metrics"] == pytest.approx(before)


def test_a_run_that_version_1_0_began_can_be_finished(tmp_path):
    copy = shutil.copytree(STORED / "workflow", tmp_path / "copy")
    assert len(read_lines(copy / "unfinished/seed-none/requests.jsonl")) == 1
    succeed("run", "--spec", copy / "unfinished.yaml", "--output", copy / "unfinished", "--resume")
    assert score_run_artifact(copy / "unfinished")[None]["status_counts"] == {"ok": 3}
