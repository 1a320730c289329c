import json

import numpy as np
import pytest

from passage_eval import DEFAULT_SEEDS
from passage_eval.io import load_per_sample_npz
from tests.passage_eval.workflow import refusal, succeed


def assessed(*options):
    result = json.loads(succeed("trustworthiness", *options, "--json"))
    axes = {(axis["name"], axis["extras"].get("stratifier")): axis for axis in result["axes"]}
    return axes, " ".join(result["notes"])


def test_stability_geography_and_the_hardest_tasks(wandering_run, exact_run):
    seeds = [load_per_sample_npz(wandering_run / f"seed-{s}/per_sample.npz") for s in DEFAULT_SEEDS]
    regret, relief = np.array([seed["regret"] for seed in seeds]), seeds[0]["elev_std"]
    p90 = np.quantile(regret, 0.9, axis=1)
    axes, notes = assessed("--run", wandering_run, "--matched", exact_run, "--oracle", exact_run)
    assert axes["Stab", None]["value"] == pytest.approx(p90.std() / p90.mean())
    assert axes["Geo", None]["value"] == pytest.approx(regret.mean())
    hardest = regret[:, relief >= np.quantile(relief, 0.9)]
    assert axes["ODDe", "elev_std"]["value"] == pytest.approx(hardest.mean() - regret.mean())
    assert "latency cannot be compared: it is unmeasured" in notes


def test_what_is_missing_is_named(exact_run, wandering_run):
    text = succeed("trustworthiness", "--run", exact_run)
    assert all(words in text for words in ("more than one seed", "--matched", "--oracle", "ODDe"))
    assert "no oracle" in refusal("trustworthiness", "--run", exact_run, "--oracle", wandering_run)


def test_efficiency_against_exact_search(spec_file, tmp_path):
    timed = {"measure_latency": True, "latency_warmup": 0}
    succeed("run", "--spec", spec_file(**timed), "--output", tmp_path / "ours")
    astar = spec_file(inference="passage_eval:CanonicalAStarPlanner", inference_kwargs={}, **timed)
    succeed("run", "--spec", astar, "--output", tmp_path / "astar")
    axes, _ = assessed("--run", tmp_path / "ours", "--oracle", tmp_path / "astar")
    ours, astar = (
        np.median(load_per_sample_npz(tmp_path / name / "seed-none/per_sample.npz")["latency_ms"])
        for name in ("ours", "astar")
    )
    assert axes["Eff", None]["value"] == pytest.approx(astar / ours)
