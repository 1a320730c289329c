import signal
import subprocess
import sys

import pytest

from passage_eval.execution import run_requests, score_run_artifact
from passage_eval.io.request_log import RequestLog
from tests.passage_eval.workflow import (
    assert_planners_gone,
    cli,
    edited_dataset,
    posix_only,
    read_lines,
    refusal,
    route_hashes,
    succeed,
    wait_for,
    write_spec,
)

COMMAND = [sys.executable, "-m", "passage_eval"]
TASKS = [f"{task:010d}" for task in range(6)]


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory, task_folder):
    folder = tmp_path_factory.mktemp("uninterrupted")
    [seed_folder] = run_requests(write_spec(folder, task_folder), folder / "run")
    return route_hashes(seed_folder)


def interrupt(spec, output, monkeypatch, saved):
    """Run until so many requests are saved."""
    original, remaining = RequestLog.append, iter(range(saved))

    def limited(*arguments):
        if next(remaining, None) is None:
            raise KeyboardInterrupt
        original(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(RequestLog, "append", limited)
        with pytest.raises(KeyboardInterrupt):
            run_requests(spec, output)


@posix_only
@pytest.mark.parametrize(
    ("name", "code", "workers"), [("SIGINT", 130, 1), ("SIGKILL", -9, 1), ("SIGINT", 130, 2)]
)
def test_resume_after_a_signal(spec_file, tmp_path, uninterrupted, name, code, workers):
    arguments = ["run", "--spec", spec_file(faults={3: "hang_once"}), "--output", tmp_path / "run"]
    with subprocess.Popen(
        [*COMMAND, *arguments, f"--workers={workers}"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as harness:
        try:
            wait_for((tmp_path / "hanging.txt").exists)
            assert "another run is writing" in refusal(*arguments, "--resume")
            harness.send_signal(getattr(signal, name))
            assert b"Traceback" not in harness.communicate(timeout=30)[1]
        finally:
            harness.kill()
    assert harness.returncode == code
    assert_planners_gone(tmp_path)
    saved = read_lines(tmp_path / "run/seed-none/requests.jsonl")
    assert workers > 1 or len(saved) == 3
    assert "not finished" in refusal("score", "--run", tmp_path / "run")

    (tmp_path / "calls.txt").unlink()
    succeed(*arguments, "--resume")
    asked_again = (tmp_path / "calls.txt").read_text().split()
    assert sorted(asked_again + [each["sample_id"] for each in saved]) == TASKS
    assert route_hashes(tmp_path / "run/seed-none") == uninterrupted


@posix_only
def test_resume_after_a_full_disk(spec_file, tmp_path):
    import resource

    spec = spec_file(n_samples=40)
    arguments = ["run", "--spec", spec, "--output", tmp_path / "run"]
    [clean] = run_requests(spec, tmp_path / "clean")
    stopped = subprocess.run(
        [*COMMAND, *arguments],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    log = tmp_path / "run/seed-none/requests.jsonl"
    assert (stopped.returncode, stopped.stderr) == (2, f"error: {log}: File too large\n")
    assert log.stat().st_size == 20_000
    succeed(*arguments, "--resume")
    assert route_hashes(log.parent) == route_hashes(clean)


def test_resume_carries_on_through_later_series_and_seeds(spec_file, tmp_path, monkeypatch):
    spec = spec_file(seeds=[1, 2], measure_latency=True, latency_warmup=1, latency_repeats=2)
    interrupt(spec, tmp_path / "run", monkeypatch, saved=20)
    run_requests(spec, tmp_path / "run", resume=True)
    assert len((tmp_path / "calls.txt").read_text().split()) == 48 + 1  # one was in flight
    scores = score_run_artifact(tmp_path / "run")
    assert [score["status_counts"] for score in scores.values()] == [{"ok": 12}] * 2
    assert any("restarted planner" in note for note in scores[1]["notes"])

    before = {path: path.read_bytes() for path in (tmp_path / "run").rglob("*.*")}
    run_requests(spec, tmp_path / "run", resume=True)
    assert before == {path: path.read_bytes() for path in (tmp_path / "run").rglob("*.*")}


def test_resume_finishes_a_series_that_was_being_closed(
    spec_file, tmp_path, monkeypatch, uninterrupted
):
    def no_space(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("passage_eval.io.request_log.digests", no_space)
        assert "No space" in refusal("run", "--spec", spec_file(), "--output", tmp_path / "run")
    [seed_folder] = run_requests(spec_file(), tmp_path / "run", resume=True)
    assert route_hashes(seed_folder) == uninterrupted
    assert (tmp_path / "calls.txt").read_text().split() == TASKS
    assert score_run_artifact(seed_folder)[None]["status_counts"] == {"ok": 6}


def test_resume_refuses_whatever_has_changed(spec_file, tmp_path, task_folder, monkeypatch):
    def swap_two_tasks(rows):
        rows[0], rows[9] = rows[9], rows[0]

    kwargs = {"checkpoint": "net.pt"}
    (tmp_path / "net.pt").write_text("old")
    interrupt(spec_file(inference_kwargs=kwargs), tmp_path / "run", monkeypatch, saved=2)
    saved = (tmp_path / "run/seed-none/requests.jsonl").read_bytes()

    (tmp_path / "net.pt").write_text("new")
    with (tmp_path / "planners.py").open("a") as source:
        source.write("# edited\n")
    other_data = edited_dataset(task_folder, tmp_path / "data", swap_two_tasks)
    spec = spec_file(inference_kwargs=kwargs, dtype="fp16", dataset_path=str(other_data))
    message = refusal("run", "--spec", spec, "--output", tmp_path / "run", "--resume")
    assert (
        "the spec (dtype); the planner (planners); a checkpoint (checkpoint of seed none); the data"
    ) in message
    assert (tmp_path / "run/seed-none/requests.jsonl").read_bytes() == saved


def test_latency_from_two_kinds_of_machine_is_not_compared(spec_file, tmp_path, monkeypatch):
    spec, run = spec_file(measure_latency=True, latency_warmup=0), tmp_path / "run"
    interrupt(spec, run, monkeypatch, saved=8)
    monkeypatch.setattr("platform.machine", lambda: "abacus")
    run_requests(spec, run, resume=True)
    _, printed, warned = cli("compare", "--run", run, "--run", run, "--resamples", 1)
    assert "resumed on other hardware" in warned
    assert "Latency is not compared: it was measured on different hardware" in printed


def test_resume_names_a_damaged_line(spec_file, tmp_path, monkeypatch):
    interrupt(spec_file(), tmp_path / "run", monkeypatch, saved=2)
    log = tmp_path / "run/seed-none/requests.jsonl"
    log.write_bytes(log.read_bytes() * 2)
    message = refusal("run", "--spec", spec_file(), "--output", tmp_path / "run", "--resume")
    assert "line 3: sample 0000000000 is saved twice" in message
