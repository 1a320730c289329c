from passage_eval.demo import prepare_demo
from tests.passage_eval.workflow import read_json, refusal, succeed


def test_the_demo_reaches_a_verdict_and_clears_only_its_own_files(tmp_path):
    printed = succeed("demo", "--output", tmp_path)
    assert printed.count("$ passage-eval ") == 5
    astar, greedy = read_json(tmp_path / "compare.json")["planners"]
    assert astar["metrics"]["cost_regret_p90"]["value"] == 0
    assert greedy["metrics"]["cost_regret_median"]["low"] > 0
    assert "Verdict: partial_evidence" in (tmp_path / "report.html").read_text(encoding="utf-8")

    (tmp_path / "runs/astar/notes.txt").write_text("mine")
    prepare_demo(tmp_path)
    assert [path.name for path in (tmp_path / "runs").glob("*/*")] == ["notes.txt"]


def test_the_demo_overwrites_nothing_of_the_user(tmp_path):
    (tmp_path / "terrain.tif").write_text("mine")
    assert "the demo did not write this" in refusal("demo", "--output", tmp_path)
    assert (tmp_path / "terrain.tif").read_text() == "mine"
