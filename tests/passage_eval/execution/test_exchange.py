import json

import numpy as np
import pytest

from tests.passage_eval.workflow import (
    cli,
    optimal_routes,
    read_json,
    read_lines,
    refusal,
    scenes_of,
    succeed,
    write_lines,
)
from tests.support.mutation import damaged_copies


@pytest.fixture
def lines(task_folder):
    return optimal_routes(task_folder, 6)


@pytest.fixture
def score(spec_file, tmp_path):
    """Scores routes, given as lines or as bytes, into a new folder each time."""
    spec, outputs = spec_file(), (tmp_path / f"run-{number}" for number in range(1000))

    def run(content, *options):
        path = tmp_path / "routes.jsonl"
        path.write_bytes(content) if isinstance(content, bytes) else write_lines(path, content)
        return cli("score", "--routes", path, "--spec", spec, "--output", next(outputs), *options)

    return run


def with_paths(lines, change):
    return [line | {"path": change(np.array(line["path"])).tolist()} for line in lines]


def as_bytes(lines):
    return "\n".join(map(json.dumps, lines)).encode()


def test_exported_tasks_hold_the_input_and_no_label(spec_file, tmp_path, task_folder):
    succeed("export-tasks", "--spec", spec_file(), "--output", tmp_path / "out")
    tasks = read_lines(tmp_path / "out/tasks.jsonl")
    for task, scene in zip(tasks, scenes_of(task_folder, 6), strict=True):
        assert (task["sample_id"], *task["goal"]) == (scene.sample_id, *scene.goal)
        assert np.array_equal(np.load(tmp_path / "out" / task["elevation_file"]), scene.elevation)
        assert np.array_equal(np.load(tmp_path / "out" / task["obstacles_file"]), scene.obstacles)
        assert not any(word in json.dumps(task) for word in ("oracle", "path", '"cost"'))
    assert len(list((tmp_path / "out/arrays").iterdir())) == 12
    assert "not empty" in refusal(
        "export-tasks", "--spec", spec_file(), "--output", tmp_path / "out"
    )


@pytest.mark.parametrize(
    ("rewrite", "options"),
    [
        (lambda lines: b"\xef\xbb\xbf" + as_bytes(lines).replace(b"\n", b"\r\n\r\n") + b"\r\n", []),
        (lambda lines: lines[::-1], []),
        (lambda lines: [line | {"sample_id": int(line["sample_id"])} for line in lines], []),
        (lambda lines: [line | {"cost": 0, "status": None} for line in lines], []),
        (lambda lines: with_paths(lines, lambda path: path * 1.0), []),
        (lambda lines: with_paths(lines, np.fliplr), ["--coordinate-order", "xy"]),
    ],
    ids=["windows", "reordered", "numeric ids", "other keys", "floats", "xy"],
)
def test_other_spellings_score_the_same(score, lines, rewrite, options):
    result = score(rewrite(lines), "--json", *options)
    [scored] = json.loads(result.out)
    assert (scored["metrics"]["cost_regret_mean"], scored["metrics"]["n_path_valid"]) == (0, 6)
    assert (scored["latency"], result.err) == (None, "")


@pytest.mark.parametrize(
    ("rewrite", "cause"),
    [
        (lambda lines: b"", "holds no route"),
        (lambda lines: as_bytes(lines)[:-4], "line 6: "),
        (lambda lines: json.dumps(lines, indent=2).encode(), "each line must be one object"),
        (lambda lines: as_bytes(lines).decode().encode("utf-16"), "not UTF-8"),
        (
            lambda lines: [*lines, lines[1]],
            "line 7: sample 0000000001 already has a route, on line 2",
        ),
        (lambda lines: [lines[0] | {"seed": 1}, *lines[1:]], "line 2: give every line a seed"),
        (lambda lines: with_paths(lines, np.fliplr), "add --coordinate-order xy"),
        (
            lambda lines: with_paths(lines, lambda path: path + 0.5),
            "waypoint 0 is not a whole cell",
        ),
        (lambda lines: with_paths(lines, lambda path: path + 1), "count from 1"),
        (
            lambda lines: with_paths(lines, lambda path: path + 20),
            "outside the grid; if cells are x,y",
        ),
        (
            lambda lines: [lines[0] | {"status": "done"}],
            "line 1: sample 0000000000: status must be",
        ),
        (lambda lines: [lines[0] | {"format_version": 2}], "version 2 is newer"),
    ],
)
def test_a_doubtful_file_is_refused_and_leaves_nothing(score, lines, tmp_path, rewrite, cause):
    result = score(rewrite(lines))
    assert result.code == 2
    assert cause in result.err
    assert "routes.jsonl" in result.err
    assert not list(tmp_path.glob("run-*/*"))


def test_missing_routes_fail_and_extra_ones_are_counted(score, lines, tmp_path):
    result = score([*lines[:4], {"sample_id": "stray", "path": None}])
    assert "2 of 6 tasks have no route and count as failed, such as 0000000004" in result.err
    assert "1 routes belong to no task" in result.err
    metrics = read_json(tmp_path / "run-0/seed-none/metrics.json")["metrics"]
    assert (metrics["n_samples"], metrics["success_rate"]) == (6, 4 / 6)
    assert "NO SAMPLE ID MATCHES" in score([{"sample_id": "stray", "path": []}]).err


def test_damaged_files_never_give_a_traceback(score, lines):
    assert {score(damaged).code for damaged in damaged_copies(as_bytes(lines), 60)} == {0, 2}


def test_an_overlong_line_is_refused(score, lines, monkeypatch):
    monkeypatch.setattr("passage_eval.io.routes_file.MAX_LINE_BYTES", 20)
    assert "line 1: it is longer than the limit" in score(lines).err
    monkeypatch.undo()
    monkeypatch.setattr("passage_eval.io.routes_file.MAX_LINE_VALUES", 3)
    assert "line 1: it holds more than the limit of 3 values" in score(lines).err
