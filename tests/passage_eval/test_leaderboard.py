import csv
import json

import pytest

from passage_eval import (
    PRIMARY_METRICS,
    ReproducibilitySidecar,
    Submission,
    compute_calibration_decisions_hash,
    load_leaderboard,
    load_per_sample_npz,
    scoreboard_markdown,
    submit,
)
from passage_eval.errors import InputError
from tests.passage_eval.workflow import cli, refusal, succeed
from tests.support.mutation import damaged_copies


def submission(name, value, **fields):
    defaults = {
        "family": "f",
        "architecture": "a",
        "resolution": 64,
        "cost_model": "elevation",
        "cost_weight": 62.4,
        "split": "test",
        "seed": 1,
        "n_samples": 10,
        "metrics": {metric: value for metric, _, _ in PRIMARY_METRICS},
    }
    return Submission(method_name=name, **defaults | fields)


def ranked(root, metric):
    lines = scoreboard_markdown(root, metric=metric).splitlines()
    return [line.split(" | ")[:3] for line in lines if line.startswith("| ") and "---" not in line][
        1:
    ]


def test_bench_enters_each_seed_with_its_sidecar(spec_file, tmp_path):
    spec = spec_file(seeds=[1, 2], results_root="board", calibration_decisions={"w": 0.25})
    scores = json.loads(succeed("bench", "--spec", spec, "--json"))
    rows = load_leaderboard(tmp_path / "board")
    assert [(row["seed"], row["cost_regret_p90"]) for row in rows] == [
        (score["seed"], score["metrics"]["cost_regret_p90"]) for score in scores
    ]
    assert len(load_per_sample_npz(tmp_path / "board" / rows[0]["per_sample_path"])["regret"]) == 6
    sidecar = ReproducibilitySidecar.read(tmp_path / "board" / rows[0]["sidecar_path"])
    assert (sidecar.operating_point, sidecar.seeds) == ("16x16/elevation", (1, 2))
    assert sidecar.calibration_decisions_hash == compute_calibration_decisions_hash({"w": 0.25})

    index = tmp_path / "board/leaderboard.csv"
    written = index.read_bytes()
    index.unlink()
    succeed("rebuild", "--root", tmp_path / "board")
    assert index.read_bytes() == written
    assert "Unofficial: 6 tasks" in succeed("leaderboard", "--root", tmp_path / "board")


def test_methods_are_ranked_by_their_mean_over_seeds(tmp_path):
    for name, value, seed in [("a", 0.9, 1), ("a", 0.1, 1), ("a", 0.5, 2), ("b", 0.2, 1)]:
        submit(submission(name, value, seed=seed), root=tmp_path)
    submit(submission("c", float("nan")), root=tmp_path)
    rows = [["| b", "1", "0.2"], ["| a", "2", "0.3"], ["| c", "1", "-"]]
    assert ranked(tmp_path, "cost_regret_median") == rows
    assert ranked(tmp_path, "success_rate") == [rows[1], rows[0], rows[2]]
    assert "unknown metric 'speed'" in refusal(
        "leaderboard", "--root", tmp_path, "--metric", "speed"
    )


def test_unlike_cohorts_and_latencies_are_ranked_apart(tmp_path):
    submit(submission("a", 0, latency_label="serial"), root=tmp_path)
    submit(submission("b", 0, latency_label="parallel"), root=tmp_path)
    submit(submission("a", 0, cohort_id="other"), root=tmp_path)
    assert scoreboard_markdown(tmp_path).count("Unofficial") == 2
    assert scoreboard_markdown(tmp_path, metric="latency_e2e_ms_p50").count("Unofficial") == 3


def test_a_root_holds_one_metric_contract(tmp_path):
    submit(submission("a", 0), root=tmp_path)
    with pytest.raises(InputError, match="use another root"):
        submit(submission("b", 0, metric_contract="other"), root=tmp_path)
    assert len(load_leaderboard(tmp_path)) == 1


def test_names_stay_text(tmp_path):
    name = "=1+1,../../<script>|"
    folder = submit(submission(name, -0.5), root=tmp_path)
    assert folder.parent == tmp_path / "entries"
    with (tmp_path / "leaderboard.csv").open(newline="", encoding="utf-8") as file:
        [row] = csv.DictReader(file)
    assert (row["method_name"], row["path_assd"]) == (f"'{name}", "-0.5")
    assert load_leaderboard(tmp_path)[0]["method_name"] == name
    assert r"&lt;script&gt;\|" in scoreboard_markdown(tmp_path)


def test_a_damaged_entry_never_gives_a_traceback(tmp_path):
    entry = submit(submission("a", 0.5), root=tmp_path) / "entry.json"
    codes = set()
    for damaged in damaged_copies(entry.read_bytes(), 100):
        entry.write_bytes(damaged)
        codes.add(cli("leaderboard", "--root", tmp_path).code)
    assert codes == {0, 2}


def test_a_root_with_no_entry_is_bad_input(tmp_path):
    assert "holds no leaderboard entry" in refusal("leaderboard", "--root", tmp_path / "typo")
