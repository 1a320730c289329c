"""Files of format version 1, which every later release must open whole."""

import json
import shutil
from pathlib import Path

import pytest

from evalcore.storage import to_jsonable
from passage_eval import load_leaderboard, load_per_sample_npz, score_run_artifact
from passage_eval.comparison.records import Comparison
from passage_eval.errors import InputError
from passage_eval.execution.conformance import AnalyticRequests, Conformance
from passage_eval.execution.export import Export
from passage_eval.io.folders import DataLocation
from passage_eval.io.shards import _HubListing
from passage_eval.leaderboard.entries import Entry
from passage_eval.records.runs import (
    Manifest,
    Qualification,
    ScoreReceipt,
    SeriesScore,
    WorstRoutes,
)
from tests.passage_eval.workflow import read_json, read_lines, succeed

STORED = Path(__file__).parents[1] / "stored" / "workflow"
FILES = {
    "run/seed-7/run_manifest.json": Manifest,
    "run/seed-7/qualification.json": Qualification,
    "run/seed-7/location.json": DataLocation,
    "run/seed-7/metrics.json": SeriesScore,
    "run/seed-7/worst_routes.json": WorstRoutes,
    "run/seed-7/score_receipt.json": ScoreReceipt,
    "comparison.json": Comparison,
    "conformance.json": Conformance,
    "analytic.json": AnalyticRequests,
    "exported/export.json": Export,
    "hub-listing.json": _HubListing,
    "board/entries/*/entry.json": Entry,
}


def holds(now, then):
    """Whether every stored value is still there. Later versions may add keys."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


@pytest.mark.parametrize(("pattern", "kind"), FILES.items())
def test_it_opens_whole_and_a_newer_version_is_refused(tmp_path, pattern, kind):
    [path] = STORED.glob(pattern)
    content = read_json(path)
    assert holds(to_jsonable(kind.read(path)), content)
    content["provenance"]["format_version"] = kind.VERSION + 1
    (tmp_path / "newer.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"version {kind.VERSION + 1} is newer"):
        kind.read(tmp_path / "newer.json")


def test_a_stored_run_scores_as_it_did(stored):
    before = read_json(stored / "run/seed-7/metrics.json")
    after = score_run_artifact(stored / "run")[7]
    assert after["metrics"] == pytest.approx(before["metrics"] | {"expansions_median": None})
    assert after["status_counts"] == before["status_counts"] == {"ok": 2, "invalid_path": 1}
    assert load_per_sample_npz(STORED / "run/seed-7/per_sample.npz")["regret"][1] == 999_999


def test_stored_routes_compare_with_a_stored_run_as_they_did(stored, monkeypatch):
    monkeypatch.chdir(stored)
    succeed("score", "--routes", "routes.jsonl", "--spec", "spec.yaml", "--output", "imported")
    now = json.loads(succeed("compare", "--run", "run", "--run", "imported", "--json"))
    then = read_json(stored / "comparison.json")
    assert holds(now["cohort"], then["cohort"])
    for name, metric in then["pairs"][0]["metrics"].items():
        assert now["pairs"][0]["metrics"][name]["difference"]["value"] == pytest.approx(
            metric["difference"]["value"]
        )
    succeed("report", "--compare", "comparison.json", "--output", "report.md")


def test_a_stored_run_meets_the_new_checks_without_its_dataset(stored):
    shutil.rmtree(stored / "tasks")
    both = ("--run", stored / "run", "--run", stored / "run", "--report", stored / "new.html")
    now = json.loads(succeed("compare", *both, "--tolerance", "success_rate=0.1", "--json"))
    assert now["pairs"][0]["checks"][4]["outcome"] == "undecided"
    assert now["cases"]["planners"][0]["status"] == ["ok", "invalid_path", "ok"]
    succeed("report", "--compare", stored / "comparison.json", "--output", stored / "old.html")
    assert "Version 1.0 saved this" in (stored / "old.html").read_text(encoding="utf-8")


def test_exported_tasks_keep_every_key(stored):
    succeed("export-tasks", "--spec", stored / "spec.yaml", "--output", stored / "again")
    then, now = (read_lines(stored / name / "tasks.jsonl") for name in ("exported", "again"))
    assert all(old.items() <= new.items() for old, new in zip(then, now, strict=True))


def test_a_stored_leaderboard_gives_its_index_again(stored):
    succeed("rebuild", "--root", stored / "board")
    index = "board/leaderboard.csv"
    assert (stored / index).read_bytes() == (STORED / index).read_bytes()
    assert load_leaderboard(stored / "board")[0]["success_rate"] == 2 / 3
