"""The calls that PASSAGE's own guides, examples and notebooks make."""

import hashlib
import importlib
import itertools
import json
import math
import pickle
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import passage_eval as pe
from passage_eval._aliases import MODULES
from tests.passage_eval.terrain import make_scene
from tests.passage_eval.workflow import read_json, refusal, succeed, write_spec

DIAGONAL = [(0, 0), (1, 1), (2, 2)]
SCENES = [make_scene(8, seed) for seed in range(3)]
REAL_MODULES = {
    "execution.runner": "run_requests",
    "execution.scoring": "score_run_artifact",
    "execution": "run_requests score_run_artifact RunArtifact",
    "io.predictions": "load_per_sample_npz primary_metrics_from_arrays PerSampleArrays",
    "io.dataset": "load_val_scenes scene_from_row",
    "baselines.classical": "AStarPlanner CanonicalAStarPlanner RandomPolicyPlanner",
}


@pytest.mark.parametrize(("path", "names"), (MODULES | REAL_MODULES).items())
def test_import_paths(path, names):
    module = importlib.import_module(f"passage_eval.{path}")
    assert all(getattr(module, name) is getattr(pe, name) for name in names.split())


def flat_row(index):
    tensor = np.stack([np.full((3, 3), 0.25), np.full((3, 3), -1), np.zeros((3, 3))], axis=-1)
    tensor[0, 0, 1], tensor[2, 2, 1] = 0, 1
    return {
        "id": f"analytic-example-{index}",
        "tensor": pa.compress(tensor.astype("<f4").tobytes(), "zstd", asbytes=True),
        "metadata": {
            "index": index,
            "resolution": 3,
            "split": "validation",
            "cluster_id": f"block-{index}",
            "calibration": {"min": -430, "max": 8767},
            "markers": {"start_point": {"i": 0, "j": 0}, "end_point": {"i": 2, "j": 2}},
            "solvers": {"astar_elevation": {"cost_model": "elevation", "weight": 62.4}},
            "paths": {"astar_elevation": {"obstacles": {"cost": 60 * math.sqrt(2)}}},
        },
        "path_astar_elevation_obstacles": DIAGONAL,
    }


def test_the_evaluate_your_planner_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("examples", "outputs/data/3x3/validation"):
        (tmp_path / folder).mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist([flat_row(0), flat_row(1)]), f"{folder}/a.parquet")
    (tmp_path / "examples/beside.py").write_text(f"ROUTE = {DIAGONAL}")
    planner = "from beside import ROUTE\nclass Planner:\n    def plan(self, _): return ROUTE"
    (tmp_path / "examples/mine.py").write_text(planner)
    control = {"variant": "budgeted_classical", "guide": "none", "primary_learned": False}
    nulls = dict.fromkeys(
        ["runtime_bundle_manifest", "candidate_source_sha256", "calibration_decisions"]
    )
    spec = dict.fromkeys(["method_name", "family", "architecture"], "mine") | nulls
    spec |= {"inference": "examples.mine:Planner", "dataset_path": "outputs/data", "seeds": [1]}
    spec |= {"resolution": 3, "n_samples": 2, "component_control": control, "latency_warmup": 0}
    (tmp_path / "examples/a.json").write_text(
        json.dumps(spec | {"latency_repeats": 2, "quality_repeat_index": 1})
    )

    succeed("conform", "--spec", "examples/a.json", "--output", "outputs/conform")
    succeed("run", "--spec", "examples/a.json", "--output", "outputs/a")
    succeed("score", "--run", "outputs/a")
    seed = "outputs/a/seed-1"
    succeed("compare", "--score", seed, "--score", seed, "--output", "outputs/c.json")
    succeed("report", "--compare", "outputs/c.json", "--output", "outputs/r.md")
    assert read_json(tmp_path / seed / "run_manifest.json")["spec"]["component_control"] == control
    assert pe.compare_artifacts([seed, seed]) == read_json(tmp_path / "outputs/c.json")
    strata = {"axes": ["elev_std"], "edges": [[0, 1]]}
    assert (
        pe.compare_artifacts([seed] * 2, odd_spec=strata)["planners"][0]["strata"][0]["n_tasks"]
        == 2
    )
    with np.load(f"{seed}/per_sample.npz") as arrays:
        assert (arrays["quality_repeat_index"].shape, arrays["reference_qualified"].all()) == (
            (),
            True,
        )
        assert arrays["primary_quality"].tolist() == [False, True, False, True]
        metrics = pe.primary_metrics_from_arrays(arrays, allow_legacy=True)
    assert (metrics["n_samples"], metrics["success_rate"]) == (2, 1)


def test_bundles_and_controls(tmp_path, task_folder):
    (tmp_path / "bundle").mkdir()
    (tmp_path / "bundle/net.bin").write_bytes(b"weights")
    listed = {"path": "net.bin", "sha256": hashlib.sha256(b"weights").hexdigest()}

    def run(files, **fields):
        bundle = {"schema": "passage-runtime-bundle-v1", "files": files}
        (tmp_path / "bundle/b.json").write_text(json.dumps(bundle))
        spec = write_spec(tmp_path, task_folder, runtime_bundle_manifest="bundle/b.json", **fields)
        return "run", "--spec", spec, "--output", tmp_path / "run"

    assert "length >= 1" in refusal(*run([]))
    for change in ({"sha256": "0" * 64}, {"path": "gone.bin"}):
        assert "is missing, or has another SHA-256" in refusal(*run([listed | change]))
    learned = {"variant": "exact_fallback", "primary_learned": True}
    assert "cannot be primary_learned" in refusal(*run([listed], component_control=learned))
    assert "needs a variant" in refusal(*run([listed], component_control={"guide": "none"}))
    succeed(*run([listed], component_control={}, candidate_source_sha256="abc"))
    manifest = read_json(tmp_path / "run/seed-none/run_manifest.json")
    assert list(manifest["checkpoint_hashes"].values()) == [listed["sha256"]]
    assert (manifest["spec"]["component_control"], manifest["spec"]["candidate_source_sha256"]) == (
        None,
        "abc",
    )


FIELD, VALUES = np.arange(6.0).reshape(2, 3), [1.0, 2.0, 4.0]


@pytest.mark.parametrize(
    ("function", "keywords"),
    [
        (pe.cost_regret_summary, {"regret": VALUES}),
        (pe.descent_direction_agreement, {"predicted_field": -FIELD, "oracle_field": FIELD}),
        (pe.local_ordinal_concordance, {"predicted_field": FIELD % 4, "oracle_field": FIELD}),
        (pe.field_ssi_mae, {"predicted_field": FIELD**2, "oracle_field": FIELD}),
        (pe.bellman_residual_reachable, {"predicted_field": FIELD, "cost_grid": FIELD + 1}),
        (pe.boundary_f_score, {"pred_mask": FIELD > 4, "gt_mask": FIELD > 0}),
        (pe.stability_cv, {"cost_regret_p90_per_seed": VALUES}),
        (
            pe.geographic_generalisation,
            {"holdout_per_sample": VALUES, "matched_random_per_sample": [1, 2]},
        ),
        (pe.odd_boundary_delta, {"metric_per_sample": VALUES, "stratifier_per_sample": [3, 2, 1]}),
        (
            pe.oracle_relative_efficiency,
            {"planner_latency_ms_per_sample": 2, "oracle_latency_ms_per_sample": 3},
        ),
        (pe.astar_expansions_ratio, {"expansions_pred": VALUES, "expansions_oracle": [2, 2, 2]}),
        (pe.decoder_recovery_rate, {"decoder_succeeded": [1, 1], "fallback_triggered": [0, 1]}),
    ],
)
def test_the_originals_keywords(function, keywords):
    assert repr(function(**keywords)) == repr(function(*keywords.values()))
    with pytest.raises(TypeError):
        function(*keywords.values(), **keywords)


def test_small_members(tmp_path):
    with pytest.raises(TypeError, match="both cv_threshold and threshold"):
        pe.stability_cv(VALUES, cv_threshold=1, threshold=1)
    axis = pe.odd_boundary_delta(VALUES, VALUES, stratifier_name="relief").as_dict()
    assert (axis["axis"], axis["n_samples"], axis["extra_stratifier"]) == ("ODDe", 3, "relief")
    assert [pe.oracle_relative_efficiency(2, 3, speedup_threshold=t).flag for t in (1.5, 2)] == [
        False,
        True,
    ]
    assert pe.astar_expansions_ratio(VALUES, VALUES)["n_valid"] == 3
    assert pe.benchmark_decoder(decoder_fn=abs, inputs=[1]).as_dict()["n_timed"] == 20
    assert pe.benchmark_forward(abs, (1, 2), device="cpu", dtype="fp32").error is None
    with pytest.raises(ValueError, match="only a PyTorch model"):
        pe.benchmark_end_to_end(abs, decoder_fn=abs, inputs=[1], device="cuda")
    wrong = [[0, 1, 2, -5]], [[0, 1, 2, 3]]
    assert (
        pe.descent_direction_agreement(*wrong, obstacles=[[0, 0, 1, 0]])
        == 1
        > pe.descent_direction_agreement(*wrong)
    )

    given = {
        "method_name": "m",
        "family": "f",
        "operating_point": "o",
        "gpu": 1,
        "format_version": 1,
    }
    sidecar = pe.ReproducibilitySidecar.from_dict(given | {"extra": {"a": 2}})
    assert pe.ReproducibilitySidecar.read(sidecar.write(tmp_path / "s.json")).extra == {
        "a": 2,
        "gpu": 1,
    }
    request = pe.PlanRequest.from_scene(SCENES[0], graph=pe.GraphSpec(connectivity=16))
    copy = request.candidate_copy(deadline_monotonic=3)
    assert (copy.graph.moves, copy.remaining_wall_ms(clock=lambda: 1)) == ("16", 2000)
    assert not np.shares_memory(copy.elevation, request.elevation)
    assert pe.PlanResult(DIAGONAL).predicted_path is DIAGONAL


def test_planners_inherit_a_name_and_may_take_batches():
    @dataclass
    class Single(pe.Planner):
        def predict_path(self, scene):
            return pe.AStarPlanner().predict_path(scene)

    @dataclass
    class Batched(pe.Planner):
        name: str
        sizes: list

        def predict_paths(self, scenes):
            self.sizes.append(len(scenes))
            assert not any(len(scene.oracle_path) for scene in scenes)
            return Single().predict_paths(scenes)[: 3 // (len(scenes) - 1)]

    assert (Single().name, pe.GreedyToGoalPlanner().name) == ("planner", "greedy_classical")
    assert isinstance(type("Bare", (), {"predict_path": None.__eq__})(), pe.Planner)
    with pytest.warns(pe.InputWarning, match="raised on 1 of 3 tasks"):
        _, arrays = pe.evaluate_planner(planner := Batched("b", []), SCENES, batch_size=2)
    assert (planner.sizes, arrays["success"].tolist()) == ([2, 1], [True, True, False])
    with pytest.raises(ValueError, match="1 answers for 3 scenes"):
        pe.score_planner(planner, SCENES)
    with pytest.raises(ValueError, match="batch_size"):
        pe.score_planner(Single(), SCENES, batch_size=0)


def test_lines_can_be_scored_in_this_process():
    flat = make_scene(8, blocked=0, elevation=np.zeros((8, 8)))
    line = type("Line", (), {"plan": lambda _, request: [(0.3, 0.1), request.goal]})()
    rates = [
        pe.score_planner(line, [flat], route_kind=kind)["success_rate"]
        for kind in ("cells", "polyline")
    ]
    assert rates == [0, 1]


def test_the_notebooks_arrays_and_leaderboard(tmp_path):
    metrics, arrays = pe.evaluate_planner(pe.GreedyToGoalPlanner(), SCENES)
    contract = str(arrays["metric_contract"])
    assert (contract, "metric_contract" in list(arrays)) == ("neurips-2026-submission-v1", False)
    np.savez_compressed(tmp_path / "a.npz", **arrays)
    loaded = pickle.loads(pickle.dumps(pe.load_per_sample_npz(tmp_path / "a.npz", repeat_index=0)))
    assert (loaded.regret.tolist(), loaded.extras["metric_contract"]) == (
        arrays["regret"].tolist(),
        contract,
    )
    assert "regret" not in loaded.extras

    labels = dict.fromkeys(["method_name", "family", "architecture", "cost_model", "split"], "x")
    private = {"host": "my-host", "user": "my-name", "package_version": "my-version"}
    sizes = {"resolution": 8, "cost_weight": 1, "n_samples": 3}
    entry = pe.Submission(
        metrics=metrics, extra={"metric_contract": contract}, **labels, **private, **sizes
    )
    sidecar = pe.ReproducibilitySidecar(method_name="x", family="x", operating_point="x")
    folder = pe.submit(entry, root=tmp_path, per_sample=arrays, sidecar=sidecar)
    assert "my-" not in (folder / "entry.json").read_text()
    assert (
        pe.load_per_sample_npz(folder / "per_sample.npz").regret.tolist()
        == arrays["regret"].tolist()
    )
    [row] = board = pe.load_leaderboard(tmp_path)
    assert (row["seed"], row["metric_contract"], bool(row["sidecar_path"])) == (
        1234,
        contract,
        True,
    )
    pytest.importorskip("pandas")
    assert board.df["n_samples"].tolist() == [3]


def test_path_metrics_without_endpoints_or_obstacles():
    detour, wall = [(0, 0), (0, 1), (1, 2), (2, 2)], np.eye(3)[::-1]
    task = {"oracle_paths": [DIAGONAL] * 2, "oracle_costs": [2, 2], "predicted_costs": [3, 2]}
    arrays = pe.per_sample_metrics(predicted_paths=[detour, [(0, 0), (2, 2)]], **task)
    assert (arrays["regret"].tolist(), arrays["pred_costs"].tolist(), len(arrays)) == (
        [0.5, 999_999],
        [3, 2e6],
        9,
    )
    assert pe.aggregate_primary_metrics(arrays)["obstacle_violation_rate"] == 0
    assert math.isnan(
        pe.compute_primary_metrics(predicted_paths=[detour] * 2, **task)["obstacle_violation_rate"]
    )
    assert pe.success_rate([detour, [], [(0, 0)], [(np.nan, 0), (0, 0)]]) == 0.25
    with pytest.raises(ValueError, match="both starts and goals"):
        pe.success_rate([detour], starts=[(0, 0)])
    assert pe.path_status(DIAGONAL, goal=(2, 1), obstacles=wall) == (False, True, 1)
    assert pe.obstacle_cells_traversed_per_path([DIAGONAL, detour, [(0, 2)] * 3], [wall] * 3) == 2
    assert math.isnan(pe.obstacle_cells_traversed_per_path([detour], [wall]))
    overlap = pe.path_iou_diagnostic(
        [[(-4, 0.4), (0, 1), (9, 1.6)], [], []], [DIAGONAL, DIAGONAL, []], (3, 3)
    )
    np.testing.assert_equal(overlap, [0.5, 0, np.nan])
    assert [pe.path_hausdorff_p95(detour, DIAGONAL, percentile=q) for q in (0, 50, 100)] == [
        0,
        0.5,
        1,
    ]

    summary = pe.cost_regret_summary([0, 1, np.nan, 3, np.inf])
    assert (summary.median, summary.geomean, len(summary)) == (1, pytest.approx(1), 5)
    assert (summary.as_dict()["cost_regret_n_nan"], summary.n_valid) == (2, 3)
    assert math.isnan(pe.cost_regret_summary([np.nan]).p90)


def test_statistics():
    a, b = np.random.default_rng(1).normal(size=(2, 9))
    rng = np.random.default_rng(4)
    draws = sorted((a - b)[rng.integers(0, 9, size=9)].mean() for _ in range(50))
    found = pe.paired_bootstrap_ci(lambda x, y: (x - y).mean(), a, b, n_bootstrap=50, seed=4)
    assert found == {"point": (a - b).mean(), "ci_low": draws[1], "ci_high": draws[48]}
    assert math.isnan(pe.paired_bootstrap_ci(max, [], [])["point"])

    blocks, p90 = list("aaabbbccc"), partial(np.quantile, q=0.9)
    delta = pe.paired_bootstrap_delta(a, b, statistic=p90, blocks=blocks, n_bootstrap=200, seed=0)
    found = pe.paired_cluster_bootstrap(a, b, blocks, statistic="p90", resamples=200)
    assert (found["estimate"], found["interval"], found["n_blocks"]) == (
        delta.delta,
        [delta.ci_low, delta.ci_high],
        3,
    )
    for labels, status in (
        (None, "unknown"),
        ([*blocks[1:], ""], "unknown"),
        (["a"] * 9, "insufficient"),
    ):
        found = pe.paired_cluster_bootstrap(a, b, labels)
        assert (found["status"].startswith(status), found["interval"]) == (True, None)
        assert found["estimate"] == pytest.approx(np.median(a) - np.median(b))
    assert pe.paired_cluster_bootstrap([], [], None)["status"] == "empty"

    edge = replace(delta, delta=-1.0, ci_low=-2.0, ci_high=0.0)
    assert (edge.two_sided_p_value(), edge.two_sided_p_value([-1, -2, -3, 0])) == (
        pytest.approx(0.05),
        0.5,
    )
    assert np.isnan(
        [replace(edge, ci_high=-2.0).two_sided_p_value(), edge.two_sided_p_value([])]
    ).all()


def test_running_in_memory():
    ticks, waits = itertools.count(), []
    budgets = [pe.BudgetSpec(wall_time_ms=limit) for limit in (5000, 1500, None)]
    requests = list(map(pe.PlanRequest.from_scene, SCENES, budgets))

    def planner(request):
        if request.deadline_monotonic is None:
            raise MemoryError
        result = pe.AStarPlanner().plan(request)
        request.obstacles[:] = True
        return result

    options = {
        "clock": lambda: next(ticks),
        "synchronize": lambda: waits.append(1),
        "manifest": {"a": 1},
    }
    run = pe.run_requests(
        planner=planner, requests=requests, repeats=2, quality_repeat_index=1, **options
    )
    assert [record["status"] for record in run.records] == ["ok", "timeout", "oom"] * 2
    assert (len(waits), run.manifest["a"], run.records[3]["total_wall_ms"]) == (12, 1, 2000)
    assert run.paths[3].tolist() == SCENES[0].oracle_path.tolist()

    metrics, arrays = pe.score_run_artifact(artifact=run, scenes=SCENES[::-1], reference_store="x")
    assert (metrics["n_samples"], metrics["success_rate"]) == (3, 1 / 3)
    assert arrays["primary_quality"].tolist() == [False] * 3 + [True] * 3
    assert arrays["sample_id"].tolist() == run.manifest["roster"] * 2
    assert (arrays["reference_qualified"].all(), arrays["metric_contract"]) == (
        True,
        "passage-qualified-complete-v1",
    )

    cheap = [replace(SCENES[0], oracle_cost=SCENES[0].oracle_cost / 2), *SCENES[1:]]
    with pytest.raises(ValueError, match="sample 0000000000: the stored cost"):
        pe.score_run_artifact(run, cheap)
    _, arrays = pe.score_run_artifact(run, cheap, require_qualified_reference=False)
    assert (arrays["reference_qualified"].any(), arrays["regret"][0]) == (False, pytest.approx(1))
    assert arrays["metric_contract"] == "passage-stored-diagnostic-v1"
    for others in (SCENES[:2], [replace(SCENES[0], goal=(1, 1)), *SCENES[1:]]):
        with pytest.raises(ValueError, match="not the tasks that were run"):
            pe.score_run_artifact(run, others)
    with pytest.raises(ValueError, match="its own sample_id"):
        pe.run_requests(planner, requests * 2)
    with pytest.raises(TypeError, match="go with a spec"):
        pe.run_requests("spec.yaml", "run", repeats=2)
