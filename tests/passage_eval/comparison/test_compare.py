import json
import random
import shutil

import numpy as np
import pytest

from passage_eval import DEFAULT_SEEDS, block_randomization_p_values, compare_primary_metrics
from passage_eval.io import load_per_sample_npz
from tests.passage_eval.planners import fewest_steps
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

QUICK = ("--resamples", 300)


def compared(*runs, options=QUICK, flag="--run"):
    named = [word for run in runs for word in (flag, run)]
    return json.loads(succeed("compare", *named, "--json", *options))


def arrays(run, seed):
    return load_per_sample_npz(run / f"seed-{seed}/per_sample.npz")


def two_planners(folder, dataset):
    lines = optimal_routes(dataset)
    return (
        imported_run(folder / "good", dataset, lines),
        imported_run(folder / "poor", dataset, map(detoured, lines)),
    )


def in_blocks(task_folder, folder, n_blocks):
    def relabel(rows):
        for number, row in enumerate(rows):
            row["metadata"]["cluster_id"] = f"b{number % n_blocks}" if n_blocks else None
            row["metadata"]["tile"] = row["metadata"]["provenance"] = None

    return edited_dataset(task_folder, folder / "data", relabel)


@pytest.fixture(scope="module")
def verdict(exact_run, wandering_run):
    return compared(exact_run, wandering_run, options=())


def test_the_verdict_is_that_of_the_paired_statistics_at_their_defaults(
    verdict, exact_run, wandering_run
):
    a = {seed: arrays(exact_run, "none") for seed in DEFAULT_SEEDS}
    b = {seed: arrays(wandering_run, seed) for seed in DEFAULT_SEEDS}
    blocks = a[1234]["cluster_id"]
    p_values = block_randomization_p_values(a, b, blocks=blocks)
    expected = compare_primary_metrics(
        a, b, blocks=blocks, p_values=p_values, paired_test="swap", test_assumptions="exchangeable"
    )
    [pair] = verdict["pairs"]
    assert pair["decision"] == expected.decision == "partial_evidence"
    for ours, theirs in zip(pair["checks"], expected.checks, strict=True):
        assert (ours["metric"], ours["outcome"]) == (theirs.metric, theirs.outcome)
        assert ours["p_value"] == pytest.approx(theirs.p_value)
        assert ours["worsening"]["high"] == pytest.approx(theirs.worsening.high)
    for name, delta in expected.deltas.items():
        ours = pair["metrics"][name]
        assert [ours["difference"][key] for key in ("value", "low", "high")] == [
            delta.delta,
            delta.ci_low,
            delta.ci_high,
        ]
        assert (ours["p_adjusted"], ours["vote"]) == (
            expected.holm[name].p_adjusted,
            expected.votes[name],
        )
        assert (ours["n_a"], ours["n_b"]) == (delta.n_a, delta.n_b) == (180, 180)
        assert ours["per_seed"]["2026"]["value"] == delta.per_seed[2026].delta


def test_values_are_means_over_seeds(verdict, wandering_run):
    regret = np.array([arrays(wandering_run, seed)["regret"] for seed in DEFAULT_SEEDS])
    p90 = verdict["planners"][1]["metrics"]["cost_regret_p90"]
    assert p90["low"] < p90["value"] == pytest.approx(np.quantile(regret, 0.9, axis=1).mean())
    contrast = verdict["pairs"][0]["contrasts"]["regret_mean"]
    assert (contrast["status"], contrast["difference"]["value"]) == (
        "estimated",
        pytest.approx(-regret.mean()),
    )


def test_it_says_what_is_seedless_unmeasured_and_out_of_reach(verdict):
    notes = " ".join(verdict["notes"] + verdict["pairs"][0]["notes"])
    assert "exact: it has no training seed" in notes
    assert "Latency is not compared: it is unmeasured" in notes
    assert "Both planners are always legal" in notes
    assert [planner["seeds"] for planner in verdict["planners"]] == [[], list(DEFAULT_SEEDS)]


def test_a_planner_against_itself_is_not_called_equivalent(exact_run):
    text = succeed("compare", "--run", exact_run, "--run", exact_run, *QUICK)
    assert "This does not show that the two systems are equal. By PASSAGE's protocol" in text
    assert text.endswith("no metric has a winner.\n")
    assert "exact (run) (1) minus exact (run) (2)" in text


def test_dominance_and_a_trade_off(tmp_path, task_folder, exact_run):
    def run(name, paths, crashes):
        lines = [
            {"sample_id": scene.sample_id, "path": path}
            for scene, path in zip(scenes, paths, strict=True)
        ]
        for line, scene in list(zip(lines, scenes, strict=True))[::2] * crashes:
            line["path"] = np.argwhere(scene.obstacles)[:1].tolist()
        return imported_run(tmp_path / name, task_folder, lines, method_name=name)

    random.seed(0)
    scenes = scenes_of(task_folder)
    blind = [fewest_steps(scene.obstacles, scene.start, scene.goal) for scene in scenes]
    reckless = run("reckless", [scene.oracle_path.tolist() for scene in scenes], crashes=True)
    [pair] = (result := compared(run("careful", blind, crashes=False), reckless))["pairs"]
    assert pair["decision"] == "trade_off"
    assert "a trade-off: careful is better on" in pair["sentence"]
    assert "reckless is better on mean distance" in pair["sentence"]
    assert not [note for note in pair["notes"] if "Neither planner" in note or "Too few" in note]
    assert any(
        "reckless: a percentile of extra cost falls between" in note for note in result["notes"]
    )
    assert pair["contrasts"]["both_valid_regret_mean"]["difference"]["value"] > 0

    [pair] = compared(run("failing", blind, crashes=True), exact_run)["pairs"]
    assert pair["decision"] == "pareto_dominant_b"
    assert pair["sentence"].endswith("test, exact is better on all six metrics.")


def test_a_planner_with_no_valid_route(tmp_path, task_folder, exact_run):
    lines = [line | {"path": []} for line in optimal_routes(task_folder)]
    [pair] = compared(exact_run, imported_run(tmp_path, task_folder, lines))["pairs"]
    assert (pair["inference_status"], pair["metrics"]["path_assd"]["vote"]) == ("incomplete", "tie")
    assert pair["contrasts"]["both_valid_assd_mean"]["status"] == "empty"
    assert any("Neither planner hits an obstacle" in note for note in pair["notes"])
    assert any("Too few valid routes to test mean distance" in note for note in pair["notes"])


@pytest.mark.parametrize(
    ("n_blocks", "decision", "words", "status"),
    [
        (0, None, "cannot support a verdict", "unknown_geographic_blocks"),
        (1, None, "cannot support a verdict", "insufficient_blocks"),
        (7, "indistinguishable", "with 7 blocks the swap test can never pass", "estimated"),
        (8, "partial_evidence", "is better on", "estimated"),
    ],
)
def test_too_few_blocks(tmp_path, task_folder, n_blocks, decision, words, status):
    runs = two_planners(tmp_path, in_blocks(task_folder, tmp_path, n_blocks))
    result = compared(*runs, options=(*QUICK, "--swap-test", "exact"))
    [pair] = result["pairs"]
    assert (pair["decision"], pair["contrasts"]["regret_mean"]["status"]) == (decision, status)
    assert words in pair["sentence"]
    tested = {0: "test_not_provided", 8: "available"}.get(n_blocks, "insufficient_blocks")
    assert pair["inference_status"] == tested
    assert len(pair["checks"]) == 6
    assert (pair["checks"][0]["outcome"] == "undecided") == (n_blocks < 2)
    assert "block" in result["notes"][0]


def test_too_few_resamples_are_named_as_the_cause(exact_run, wandering_run):
    [pair] = compared(exact_run, wandering_run, options=("--resamples", 100))["pairs"]
    assert "100 resamples can never pass" in pair["sentence"]
    assert pair["inference_status"] == "insufficient_blocks"


@pytest.mark.parametrize(
    ("resamples", "level", "status"),
    [(118, 0.95, "insufficient_blocks"), (120, 0.95, "available"), (7, 0.25, "available")],
)
def test_the_resamples_that_holms_first_step_takes(
    exact_run, wandering_run, resamples, level, status
):
    options = "--resamples", resamples, "--confidence", level
    [pair] = compared(exact_run, wandering_run, options=options)["pairs"]
    assert pair["inference_status"] == status


def test_seed_folders_are_compared_in_all_pairs(wandering_run):
    result = compared(*sorted(wandering_run.glob("seed-*")), flag="--score", options=())
    assert [(pair["a"][-5:-1], pair["b"][-5:-1]) for pair in result["pairs"]] == [
        ("1234", "2026"),
        ("1234", "3407"),
        ("2026", "3407"),
    ]
    settings = result["provenance"]["settings"]
    assert (settings["resamples"], settings["seed"]) == (2000, 0)
    assert any("only seed 1234 is used" in note for note in result["notes"])


def test_the_order_of_the_rows_plays_no_part(tmp_path, task_folder, exact_run, wandering_run):
    backwards = edited_dataset(task_folder, tmp_path / "data", list.reverse)
    again = imported_run(tmp_path, backwards, optimal_routes(backwards), method_name="exact")
    assert compared(again, wandering_run)["pairs"] == compared(exact_run, wandering_run)["pairs"]


def test_strata(tmp_path, task_folder, exact_run, wandering_run):
    (tmp_path / "odd.yaml").write_text(
        "axes: [obstacle_fraction]\nedges: {obstacle_fraction: [0, 0.1, 0.2]}"
    )
    result = compared(
        exact_run, wandering_run, options=(*QUICK, "--odd-spec", tmp_path / "odd.yaml")
    )
    share = np.array([scene.obstacles.mean() for scene in scenes_of(task_folder)])
    strata = result["planners"][1]["strata"]
    assert [(each["bins"]["obstacle_fraction"], each["n_tasks"]) for each in strata] == [
        ("[0, 0.1)", (share < 0.1).sum()),
        ("[0.1, 0.2]", ((share >= 0.1) & (share <= 0.2)).sum()),
        ("unknown", (share > 0.2).sum()),
    ]
    medians = [np.median(arrays(wandering_run, s)["regret"][share < 0.1]) for s in DEFAULT_SEEDS]
    assert strata[0]["cost_regret_median"] == pytest.approx(np.mean(medians))

    (tmp_path / "odd.yaml").write_text("axes: [elev_std]\nedges: [[5, 1]]")
    options = ("--odd-spec", tmp_path / "odd.yaml")
    assert "rising order" in refusal("compare", "--run", exact_run, "--run", exact_run, *options)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"n_samples": 50}, "their tasks differ (60 and 50, with 50 ids in common)"),
        ({"cost_model": "energy"}, "their cost_model differs (elevation against energy)"),
        ({"task_variant": "free"}, "their task_variant differs"),
    ],
)
def test_other_tasks_are_refused(tmp_path, task_folder, exact_run, fields, cause):
    other = imported_run(tmp_path, task_folder, optimal_routes(task_folder), **fields)
    assert cause in refusal("compare", "--run", exact_run, "--run", other)


def test_other_terrain_under_the_same_ids_is_refused(tmp_path, task_folder, exact_run):
    def renumber(rows):
        for index, row in enumerate(reversed(rows)):
            row["id"], row["metadata"]["index"] = f"{index:010d}", index

    data = edited_dataset(task_folder, tmp_path / "data", renumber)
    other = imported_run(tmp_path, data, optimal_routes(data))
    assert "same ids, but other terrain" in refusal("compare", "--run", exact_run, "--run", other)


def test_other_seeds_a_lost_seed_and_a_stray_one_are_refused(tmp_path, task_folder, wandering_run):
    lines = [line | {"seed": seed} for seed in (1, 1234) for line in optimal_routes(task_folder)]
    other = imported_run(tmp_path, task_folder, lines)
    arguments = ("compare", "--run", wandering_run, "--run", other)
    assert "their seeds differ" in refusal(*arguments)
    shutil.rmtree(other / "seed-1234")
    assert "not those of its spec (1, 1234)" in refusal(*arguments)
    shutil.copytree(wandering_run / "seed-1234", other / "seed-1234")
    assert "come from different specs" in refusal(*arguments)


@pytest.mark.parametrize(
    "name", ["metrics.json", "per_sample.npz", "run_manifest.json", "score_receipt.json"]
)
def test_edited_scores_are_refused(tmp_path, exact_run, name):
    copy = shutil.copytree(exact_run, tmp_path / "copy")
    original = (copy / "seed-none" / name).read_bytes()
    arguments = ("compare", "--run", exact_run, "--run", copy, "--resamples", 1)
    for damaged in damaged_copies(original, 12):
        (copy / "seed-none" / name).write_bytes(damaged)
        result = cli(*arguments)
        harmless = damaged == original or name == "score_receipt.json"
        assert result.code == 2 or (harmless and result.code == 0)


def test_timed_runs(spec_file, tmp_path):
    def run(name, **fields):
        spec = spec_file(n_samples=10, measure_latency=True, latency_warmup=0, **fields)
        succeed("run", "--spec", spec, "--output", tmp_path / name)
        return tmp_path / name

    a, b = run("a", latency_repeats=2), run("b", latency_repeats=2, budget={"wall_time_ms": 9000})
    result = compared(
        a, b, options=(*QUICK, "--primary-repeat-index", 1, "--output", tmp_path / "c.json")
    )
    assert result == read_json(tmp_path / "c.json")
    ours, theirs = arrays(a, "none"), arrays(b, "none")
    [pair] = result["pairs"]
    assert pair["contrasts"]["latency_ms_median"]["difference"]["value"] == pytest.approx(
        np.median(ours["latency_ms"]) - np.median(theirs["latency_ms"])
    )
    median = result["planners"][0]["metrics"]["cost_regret_median"]["value"]
    assert median == pytest.approx(np.median(ours["regret"][1::2]))
    assert "The budgets differ: (none) against (wall_time_ms 9000)." in pair["notes"]

    both = ("compare", "--run", a, "--run", b)
    assert "budgets differ" in refusal(*both, "--require-identical-limits")
    assert "no repeat 2" in refusal(*both, "--primary-repeat-index", 2)
    assert "series differs" in refusal(
        "compare", "--score", a / "seed-none", "--score", b / "seed-none/cold"
    )
    assert "timing profiles differ" in refusal("compare", "--run", a, "--run", run("c"))
