import io
import json
import sys

import numpy as np
import pytest

from passage_eval.execution import run_requests, score_run_artifact
from passage_eval.planners import wire
from tests.passage_eval.workflow import (
    optimal_routes,
    posix_only,
    read_json,
    read_lines,
    refusal,
    scenes_of,
)
from tests.support.mutation import damaged_copies

# Replies with what answers.json holds for each task, and keeps what it was sent.
PARROT = """
import json, sys
stream = sys.stdin.buffer
open("start.json", "wb").write(stream.readline())
answers = json.load(open("answers.json"))
print("loading...", '{"ready": true}', flush=True)
while line := stream.readline():
    task = json.loads(line)
    open(task["sample_id"], "wb").write(line + stream.read(9 * task["rows"] * task["cols"]))
    print(line.decode(), '{"level": "info", "path": "model"}', sep="")
    print(answers.get(task["sample_id"], ""), flush=True)
"""


@pytest.fixture
def parrot(spec_file, tmp_path):
    def run(answers, **fields):
        (tmp_path / "parrot.py").write_text(PARROT)
        by_task = {f"{task:010d}": answer for task, answer in enumerate(answers)}
        (tmp_path / "answers.json").write_text(json.dumps(by_task))
        command = [sys.executable, "-I", "-S", "parrot.py"]
        fields = {"n_samples": len(answers), "inference_kwargs": {"depth": 2}} | fields
        [seed_folder] = run_requests(
            spec_file(inference=None, command=command, **fields), tmp_path / "run"
        )
        return seed_folder

    return run


def test_a_program_gets_the_documented_input_and_is_timed_by_the_harness(
    parrot, tmp_path, task_folder
):
    claims = {"total_wall_ms": 0, "work": {"expansions": 4}}
    answers = [json.dumps(line | claims) for line in optimal_routes(task_folder, 2)]
    seed_folder = parrot(answers, seeds=[7], measure_latency=True, latency_warmup=0)

    assert read_json(tmp_path / "start.json") == {"protocol": 1, "seed": 7, "kwargs": {"depth": 2}}
    line, _, arrays = (tmp_path / "0000000001").read_bytes().partition(b"\n")
    scene = scenes_of(task_folder, 2)[1]
    assert json.loads(line)["start"] == list(scene.start)
    assert b"oracle" not in line
    assert (
        arrays
        == scene.elevation.astype("<f8").tobytes() + scene.obstacles.astype(np.uint8).tobytes()
    )

    score = score_run_artifact(seed_folder)[7]
    assert score["metrics"]["cost_regret_p90"] == 0
    assert score["latency"]["boundary"] == "harness_round_trip"
    assert score["latency"]["p50_ms"] > 0
    assert "3:parrot.py" in read_json(seed_folder / "run_manifest.json")["planner_hashes"]


def test_bad_answers_fail_only_their_own_request(parrot, task_folder):
    good = optimal_routes(task_folder, 8)
    answers = [
        json.dumps(good[0])[:-5],
        json.dumps(good[1] | {"sample_id": "another"}),
        json.dumps(good[2] | {"status": "fine"}),
        json.dumps(good[3] | {"work": {"expansions": 10**400}}),
        json.dumps(good[4] | {"path": [[0, "a"], None]}),
        json.dumps({"sample_id": good[5]["sample_id"], "status": "no_path", "reason": "\ud800"}),
        json.dumps(good[6] | {"diagnostics": {"loss": float("nan"), "text": "\ud800"}}),
        json.dumps(good[7]),
    ]
    records = read_lines(parrot(answers) / "requests.jsonl")
    assert [each["status"] for each in records] == [
        *["runtime_error"] * 4,
        *["invalid_path", "no_path", "ok", "ok"],
    ]
    assert "not valid JSON" in records[0]["reason"]
    assert "answered for sample 'another'" in records[1]["reason"]
    assert "status must be one of" in records[2]["reason"]


def test_damaged_answers_never_stop_a_run(parrot, task_folder):
    lines = optimal_routes(task_folder)
    answers = []
    for seed, line in enumerate(lines):
        tail = json.dumps({"work": {"expansions": 3}, "stage": "repair", "diagnostics": {"a": [1]}})
        *_, damaged = damaged_copies(f"{json.dumps(line['path'])}, {tail[1:]}".encode(), 2, seed)
        text = damaged.decode("ascii", "ignore").replace("\n", "").replace("\r", "")
        answers.append(f'{{"sample_id": "{line["sample_id"]}", "path": {text}')
    score = score_run_artifact(parrot(answers))[None]
    assert sum(score["status_counts"].values()) == len(lines)
    assert {"ok", "invalid_path", "runtime_error"} <= set(score["status_counts"])


@posix_only
def test_a_silent_shell_script_is_killed_though_no_deadline_is_set(spec_file, tmp_path):
    script = tmp_path / "silent planner.sh"
    script.write_text("#!/bin/sh\necho '{\"ready\": true}'\nsleep 90\n")
    script.chmod(0o755)
    spec = spec_file(inference=None, command="'./silent planner.sh'", n_samples=1, max_wait_s=1)
    [seed_folder] = run_requests(spec, tmp_path / "run")
    assert [each["status"] for each in read_lines(seed_folder / "requests.jsonl")] == ["timeout"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["no-such-planner"], "no such executable program; write ./no-such-planner"),
        ([sys.executable, "-S", "-c", "exit(5)"], "before it was ready"),
    ],
)
def test_a_program_that_does_not_start_is_bad_input(spec_file, tmp_path, command, cause):
    spec = spec_file(inference=None, command=command)
    assert cause in refusal("run", "--spec", spec, "--output", tmp_path / "run")


def test_an_endless_line_is_cut_off(monkeypatch):
    monkeypatch.setattr(wire, "MAX_LINE_BYTES", 100)
    with pytest.raises(wire.ProtocolError, match="longer than the limit"):
        wire.next_message(io.BytesIO(b"x" * 1000), wire.is_answer)


def test_an_answer_of_too_many_values_is_not_decoded():
    with pytest.raises(wire.ProtocolError, match="limit of 4,100,000 values"):
        wire.decode_message(b"," * 4_100_001)
