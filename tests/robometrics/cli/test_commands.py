import json
import subprocess
import sys
from pathlib import Path

import pytest

from robometrics import EvaluationResult, __version__, registry
from tests.robometrics.examples import saved
from tests.support.shared import shared_path

pytestmark = pytest.mark.usefixtures("inputs")
ONE = "evaluate --pred p.csv --gt g.csv --output out/r.json --metrics"
MANY = "evaluate --pred baseline.csv --gt truth.csv --output out/r.json --metrics"
WROTE = f"Wrote {Path('out/r.json')}\n"
PACK = """
def count(traj):
    return len(traj)

METRIC_PACK = [{"name": "points", "category": "own", "required_inputs": ["traj"], "fn": count}]
"""


def values(path="out/r.json"):
    return {metric.name: metric.value for metric in EvaluationResult.load(path).results}


def test_help_and_versions(run):
    assert run().code == 0
    assert "Usage: robometrics" in run("-h").out
    assert run("version") == (0, f"{__version__}\n", "")
    assert run("--version") == (0, f"robometrics {__version__}\n", "")


@pytest.mark.parametrize("metrics", ["ade fde", "ade --metrics fde", "ade fde --threshold ade=2"])
def test_evaluate_one_trajectory(metrics, run):
    code, out, err = run(f"{ONE} {metrics}")
    assert (code, out.splitlines()[1].split()[:3], err) == (0, ["ade", "2", "meters"], WROTE)
    assert values() == {"ade": 2, "fde": 4}
    stored = EvaluationResult.load("out/r.json").metadata
    assert (stored["command"], stored["metric_names"]) == ("evaluate", ["ade", "fde"])
    assert stored["inputs"] == {"pred": "p.csv", "gt": "g.csv"}
    assert stored["timestamp"].endswith("+00:00")


def test_results_name_no_absolute_path(run, tmp_path):
    run("evaluate --metrics ade --output r.json --gt g.csv --pred", tmp_path / "p.csv")
    assert tmp_path.name not in Path("r.json").read_text()


def test_a_failed_threshold_exits_1_and_keeps_the_result(run):
    code, _, err = run(f"{ONE} ade --threshold ade=1")
    assert (code, err, values()) == (
        1,
        f"{WROTE}failed: ade: 2 against a threshold of 1\n",
        {"ade": 2},
    )


def test_a_thresholded_metric_in_error_fails(run):
    code, _, err = run(f"{ONE} ade jerk_cost --threshold jerk_cost=1")
    assert (code, err.splitlines()[-1]) == (
        1,
        "failed: jerk_cost: it is in error, which fails any threshold",
    )


def test_an_unused_threshold_is_warned_of(run):
    assert run(f"{ONE} ade --threshold fde=1").err.startswith("warning: ")


def test_evaluate_a_dataset(run):
    code, out, _ = run(f"{MANY} ade l2_at_2s --input dt=0.4 --group-by pedestrian --resamples 200")
    assert code == 0
    assert "240 matched, 0 missing" in out
    assert "95% bootstrap, from 60 independent pedestrians" in out
    assert json.loads(run(f"{MANY} ade --json").out) == json.loads(Path("out/r.json").read_text())


def test_evaluate_episodes(run):
    command = "evaluate --episodes episodes_baseline.csv --output r.json --threshold"
    assert "from 5 independent seeds" in run(command, "success_rate=0.5").out
    assert run(command, "steps=300").code == 0
    assert run(command, "steps=300", "--higher-is-better", "steps").code == 1


def test_a_pack_in_the_working_folder(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    monkeypatch.delitem(sys.path_importer_cache, "", raising=False)
    saved(tmp_path, "counting_pack.py", PACK)
    try:
        assert run(f"{ONE} points --pack counting_pack").code == 0
    finally:
        registry.unregister("points")
    assert values() == {"points": 2}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{ONE} aed", "aed"),
        (f"{ONE} jerk_cost", "no metric could be scored"),
        (f"{ONE} ade --threshold ade", "expected NAME=VALUE"),
        (f"{ONE} ade --threshold ade=nan", "finite number"),
        (f"{ONE} ade --threshold aed=1", "aed"),
        (f"{ONE} ade --pred absent.csv", "absent.csv: no such file"),
        (f"{ONE} ade --pack absent", "--pack absent: ModuleNotFoundError"),
        (f"{ONE} ade --episodes e.csv", "not used with --episodes"),
        (f"{ONE} ade --output p.csv/r.json", "p.csv"),
        (f"{ONE} ade --output ./g.csv", "g.csv: is also an input"),
        (f"{ONE} ade --output .", "Is a folder"),
        (f"{MANY} ade --resamples 2000000", "at most 1,000,000"),
        (f"{MANY} ade --confidence 2", "confidence"),
        (f"{ONE} ade --frobnicate", "--frobnicate"),
        ("evaluate --output out/r.json", "needs --pred, --gt and --metrics"),
        ("describe aed", "aed"),
        ("list-metrics --category sport", "unknown category"),
        ("history absent", "absent"),
        ("report p.csv --output out/r.json", "p.csv"),
        ("benchmark", "command"),
        ("benchmark run absent --pred p.csv --gt g.csv --output out/r.json", "absent"),
        ("ape reference.txt estimate.txt --format kitti", "it looks like tum"),
        ("ape reference.txt estimate.txt --align best", "unknown alignment"),
        ("rpe reference.txt estimate.txt --delta 0.5", "whole number"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(command, message, run):
    code, out, err = run(command)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("error: ")
    assert message in err
    assert not Path("out").exists()


def test_catalogue(run):
    lines = run("list-metrics --category temporal --novel").out.splitlines()
    assert lines[0] == "| Name | Category | Unit | Direction | Reference | Novel |"
    assert len(lines) == 2 + 4
    described = json.loads(run("describe minade --format json").out)
    assert described["name"] == "min_ade"
    assert described in json.loads(run("list-metrics --format json").out)
    text = run("describe fde").out
    assert "Name:        fde\nCategory:    trajectory\nUnit:        meters\n" in text
    assert text.endswith("Aliases:     final_displacement_error\nRequired inputs: pred, gt\n")


def test_validate(run):
    assert run("validate p.csv --output v.json").out.startswith("PASS: p.csv\n")
    assert json.loads(Path("v.json").read_text())["dimensions"] == 3
    assert run("validate absent.csv").code == 1


def test_history(run):
    run(f"{ONE} ade --output runs/10_eval.json")
    run(f"{ONE} ade --pred g.csv --output runs/step20.eval.json")
    assert "| 10 | 10_eval | 2 |" in run("history runs").out
    table = "| Step | ade |\n| --- | ---: |\n| 10 | 2 |\n| 20 | 0 |\nTrend: -0.2\n"
    assert run("history runs --metric ade").out == table
    trend = json.loads(run("history runs --metric ade --format json").out)
    assert trend == {"metric": "ade", "trend": pytest.approx(-0.2), "values": {"10": 2, "20": 0}}


def test_profiles(run):
    assert "| policy_regression_ci | ade, fde |" in run("benchmark list").out
    command = "benchmark run policy_regression_ci --gt g.csv --output r.json --pred"
    assert [run(command, name).code for name in ("g.csv", "p.csv")] == [0, 1]
    assert EvaluationResult.load("r.json").metadata["command"] == "benchmark run"


def test_pose_errors_are_gated_by_plain_compare_only(run):
    command = "ape reference.txt estimate.txt --threshold ape_rmse=0.2 --align"
    assert run(command, "se3", "--output", "a.json").code == 0
    code, out, _ = run(command, "none", "--output", "b.json")
    assert code == 1
    assert "Matched 300 poses" in out
    code, _, err = run("compare a.json b.json")
    assert code == 1
    assert "warning: the results were not made alike: setting align" in err
    assert run("compare a.json a.json").code == 0
    assert run("compare a.json a.json --paired").code == 2


def test_the_turtlebot_bag(run):
    bag = shared_path("data/robometrics/ros/nav2_turtlebot.mcap")
    code, out, _ = run(
        "rpe --max-time-diff 0.05 --output r.json", f"{bag}:/odom", f"{bag}:/amcl_pose"
    )
    assert (code, values("r.json")["matched_share"]) == (0, 134 / 135)
    assert "rpe_rmse" in out
    assert EvaluationResult.load("r.json").metadata["inputs"]["ref"] == "nav2_turtlebot.mcap:/odom"


def test_demo_runs_twice_and_keeps_other_files(run, tmp_path):
    notes = saved(tmp_path, "robometrics-demo/notes.txt", "mine")
    first, second = run("demo"), run("demo")
    assert first == second
    assert (first.code, notes.read_text()) == (0, "mine")
    assert "error [scene=station]: worse" in first.out
    assert (notes.parent / "report.html").exists()


def test_help_and_plain_compare_load_no_heavy_library(run):
    run(f"{ONE} ade")
    program = (
        "import sys; from robometrics.cli import main;"
        "main(['--help']); main(['compare', 'out/r.json', 'out/r.json']);"
        "print('loaded:', *{'numpy', 'scipy', 'matplotlib', 'jinja2', 'pyarrow'} & {*sys.modules})"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.endswith("Winner=tie\nloaded:\n")


def test_a_result_cannot_replace_a_sample_of_a_folder(run, tmp_path):
    sample = saved(tmp_path, "paths/a.json", "[[0, 0], [1, 0]]")
    code, _, err = run("evaluate --pred paths --gt paths --metrics ade --output paths/a.json")
    assert (code, sample.read_text()) == (2, "[[0, 0], [1, 0]]")
    assert "is in a folder of samples" in err


def test_all_fails_a_gated_metric_that_lacks_its_inputs(run):
    code, _, err = run(f"{MANY} all --threshold collision_rate=0")
    assert (code, err.splitlines()[-1]) == (
        1,
        "failed: collision_rate: it is in error, which fails any threshold",
    )
