"""The README's example runs the whole demo, and the contract test runs it again."""

import shutil
from pathlib import Path

from passage_eval.demo import prepared_demo
from tests.passage_eval.workflow import refusal


def test_the_demo_overwrites_nothing_of_the_user(tmp_path):
    (tmp_path / "terrain.tif").write_text("mine")
    assert "the demo did not write this" in refusal("demo", "--output", tmp_path)
    assert (tmp_path / "terrain.tif").read_text() == "mine"


def test_a_second_demo_clears_only_its_own_files(tmp_path):
    run = Path(__file__).parent / "stored/workflow/run/seed-7"
    with prepared_demo(tmp_path):
        for series in (".", "cold", "warmup"):
            shutil.copytree(run, tmp_path / "runs/astar/seed-none" / series)
    (tmp_path / "runs/astar/notes.txt").write_text("mine")
    with prepared_demo(tmp_path):
        assert [path.name for path in (tmp_path / "runs").glob("*/*")] == ["notes.txt"]
