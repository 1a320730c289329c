import pytest

from passage_eval.errors import InputError
from passage_eval.execution import run_requests, score_run_artifact
from tests.passage_eval.workflow import (
    assert_planners_gone,
    posix_only,
    read_lines,
    refusal,
    write_spec,
)

FAULTS = {
    "raises": ("runtime_error", "FileNotFoundError: [Errno 2] No such file or directory: 'missing"),
    "cancels": ("cancelled", "KeyboardInterrupt (planners.py, line"),
    "quits": ("runtime_error", "SystemExit: 4"),
    "exits": ("runtime_error", "the planner exited with code 3"),
    "crashes": ("runtime_error", "the planner was ended by signal 11"),
    "killed": ("oom", "the planner was ended by signal 9"),
    "exhausts_memory": ("oom", "MemoryError"),
    "stops_short": ("invalid_path", "not at the goal"),
    "malformed": ("invalid_path", "not a list of"),
    "not_a_number": ("invalid_path", "(nan, 0), is no whole cell"),
    "chatters_and_scribbles": ("ok", ""),
    "odd_notes": ("ok", ""),
}


@pytest.fixture(scope="module")
def faulty_run(tmp_path_factory, task_folder):
    """Each fault on a task of its own, with a well-behaved task after it."""
    folder = tmp_path_factory.mktemp("faults")
    faults = {2 * number: fault for number, fault in enumerate(FAULTS)}
    run_requests(write_spec(folder, task_folder, faults, n_samples=2 * len(FAULTS)), folder / "run")
    return folder


@posix_only
@pytest.mark.parametrize(("number", "fault"), list(enumerate(FAULTS)))
def test_a_fault_is_counted_with_its_reason_and_the_run_goes_on(faulty_run, number, fault):
    records = read_lines(faulty_run / "run/seed-none/requests.jsonl")
    status, reason = FAULTS[fault]
    assert records[2 * number]["status"] == status
    assert reason in records[2 * number]["reason"]
    assert records[2 * number + 1]["status"] == "ok"


@posix_only
def test_failures_stay_in_the_scores(faulty_run):
    score = score_run_artifact(faulty_run / "run")[None]
    assert score["status_counts"] == {
        "ok": 14,
        "invalid_path": 3,
        "oom": 2,
        "runtime_error": 4,
        "cancelled": 1,
    }
    assert score["metrics"]["success_rate"] == 14 / 24
    assert score["metrics"]["cost_regret_p90"] == 999_999
    assert sum(failure["count"] for failure in score["failures"]) == 10
    assert_planners_gone(faulty_run)


@posix_only
def test_a_hung_planner_is_killed_with_its_children(spec_file, tmp_path):
    spec = spec_file(faults={1: "hang", 3: "late"}, budget={"wall_time_ms": 400})
    run_requests(spec, tmp_path / "run")
    records = read_lines(tmp_path / "run/seed-none/requests.jsonl")
    assert [each["status"] for each in records] == ["ok", "timeout", "ok", "timeout", "ok", "ok"]
    assert records[1]["reason"] == "no answer after 1.4 s, so the planner was killed"
    assert records[3]["legal_path"]
    assert [each["fresh_process"] for each in records] == [True, False, True, False, False, False]
    assert_planners_gone(tmp_path)


@pytest.mark.parametrize(
    ("inference", "cause"),
    [
        ("absent:Planner", "ModuleNotFoundError: No module named 'absent'"),
        ("planners:os", "neither plan nor predict_path"),
    ],
)
def test_a_planner_that_cannot_be_built_is_bad_input(spec_file, tmp_path, inference, cause):
    message = refusal("run", "--spec", spec_file(inference=inference), "--output", tmp_path / "run")
    assert f"planner {inference}: it failed to load" in message
    assert cause in message
    assert not list((tmp_path / "run").iterdir())


def test_a_planner_edited_during_the_run_stops_it(spec_file, tmp_path):
    with pytest.raises(InputError, match="planners has changed since the run began"):
        run_requests(spec_file(faults={1: "edits_itself_and_exits"}), tmp_path / "run")
