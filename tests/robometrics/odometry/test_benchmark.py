"""Whole SLAM benchmarks, and the options that came with them."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.transform import Rotation, Slerp

from robometrics import EvaluationResult, ape, compare_paired, drift, evaluate_slam, load_poses, rpe
from robometrics.errors import InputError, InputWarning
from robometrics.io import Poses
from tests.robometrics.examples import saved
from tests.robometrics.io.test_poses import text_of

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*the run failed", "ignore:no run of", "ignore:only failed runs"
)
STORED = Path(__file__).parents[1] / "stored"


def path_text(error=0.0, steps=11):
    return text_of([[t, t, t * t, error, 0, 0, 0, 1] for t in range(steps)])


def write(folder, name, **errors):
    """A folder of runs that have these errors, by sequence. None is a run that crashed."""
    for sequence, own in errors.items():
        saved(folder, f"truth/{sequence}.txt", path_text())
        for number, error in enumerate(own):
            saved(
                folder, f"{name}/{sequence}/{number}.txt", "" if error is None else path_text(error)
            )
    return folder / "truth", folder / name


def gate(folder, before, after, **options):
    folders = write(folder, "a", **before), write(folder, "b", **after)
    results = (EvaluationResult.from_json(evaluate_slam(*each).to_json()) for each in folders)
    return compare_paired(*results, **{"tolerances": {"ape_rmse": 0}} | options)


def test_failed_runs_are_counted_and_the_others_scored(tmp_path, run):
    write(tmp_path, "runs", hall=[1, 2, 6, None], yard=[], room=[])
    saved(tmp_path, "runs/hall/lost.txt", path_text(steps=5))
    saved(tmp_path, "runs/yard.tum", path_text(5))
    saved(tmp_path, "runs/yrad.txt", path_text())
    saved(tmp_path, "runs/.DS_Store", "")
    done = run("slam truth runs --threshold ape_rmse=9 --output r.json --cases c.csv")
    result = EvaluationResult.load("r.json")
    assert [metric.value for metric in result.results] == [4, 1, 3 / 7]
    assert (done.code, "yrad.txt" in done.err, "DS_Store" in done.err) == (1, True, False)
    assert "no run of room was scored, so the means cover only the others" in done.err
    assert ["hall", "5", "2", "2", "1"] in [line.split() for line in done.out.splitlines()]
    rows = csv.DictReader(Path("c.csv").read_text().splitlines())
    assert {row["run"]: row["error"] for row in rows if row["error"]} == {
        "hall/3.txt": "holds no rows of numbers",
        "hall/lost.txt": "covers 40.0% of the sequence, under 50.0%",
        "room/(run 1)": "absent",
    }
    assert run("slam truth runs --threshold ape_rmse=9 --threshold failed_share=0.5").code == 0
    lenient = json.loads(run("slam truth runs --min-covered 0.4 --expect 5 --json").out)
    assert lenient["results"][-1]["value"] == 10 / 15
    assert run("report r.json --output r.html").code == 0
    assert "hall: the truth and up to ten aligned runs" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("truth runs --align se4", "unknown alignment"),
        ("truth runs --est-time-unit h", "unknown time unit"),
        ("truth runs --time-offset 99", "no run could be scored; hall/0.txt: no timestamp"),
        ("truth runs --format kitti", "truth"),
        ("truth runs --drift", "needs a segment of 100 m"),
        ("truth runs --output runs/r.json", "write to another folder"),
        ("truth nothing", "no such folder"),
    ],
)
def test_bad_input_is_no_failed_run(options, message, tmp_path, run):
    saved(tmp_path, "truth/hall.txt", path_text(steps=5))
    saved(tmp_path, "runs/hall/0.txt", path_text(steps=5))
    code, _, err = run(f"slam {options}")
    assert (code, message in err) == (2, True)


def test_the_noise_is_that_between_runs(tmp_path):
    before, after = {"a": [1, 2, 3], "b": [10, 14]}, {"a": [4, 8], "b": [15, 16, 20]}
    whole, first, _, failures, _ = gate(tmp_path, before, after, by="sequence").checks
    runs = [*before.values(), *after.values()]
    terms = np.array([np.var(each, ddof=1) / len(each) / 4 for each in runs])
    df = terms.sum() ** 2 / (terms**2 / [len(each) - 1 for each in runs]).sum()
    assert whole.worsening.value == 4.5
    assert whole.p_raw == pytest.approx(2 * stats.t.sf(4.5 / math.sqrt(terms.sum()), df))
    assert first.p_raw == pytest.approx(stats.ttest_ind([1, 2, 3], [4, 8], equal_var=False).pvalue)
    assert (failures.metric, failures.gated, failures.worsening.confidence) == (
        "failed_share",
        True,
        0.95,
    )


@pytest.mark.parametrize("runs", [1, 2])
def test_without_noise_between_runs_the_sequences_are_the_units(runs, tmp_path):
    before = {name: [1] * runs for name in "abc"}
    after = {name: [error] * runs for name, error in zip("abc", (2, 3, 5), strict=True)}
    with pytest.warns(InputWarning, match="the sequences are the units"):
        check = gate(tmp_path, before, after).checks[0]
    assert check.p_value == pytest.approx(stats.ttest_1samp([1, 2, 4], 0).pvalue)


def test_failures_are_gated_and_strict_only_with_a_tolerance(tmp_path):
    same = {"a": [1, 1.1, 1.2] * 2}
    assert gate(tmp_path, same, same, tolerances={"ape_rmse": 1}, strict=True).passed
    assert not gate(tmp_path, same, same, tolerances={"failed_share": 0.1}, strict=True).passed
    crashing = gate(tmp_path, same, {"a": [1, 1.2, *[None] * 6]})
    assert [check.metric for check in crashing.checks if check.failures] == ["failed_share"]


def test_a_sequence_that_one_side_lost(tmp_path):
    whole, lost = {"a": [1, 2], "b": [8, 9]}, {"a": [1, 2], "b": [None, None]}
    failed = gate(tmp_path / "1", whole, lost)
    assert "no run of b could be scored in the candidate" in failed.checks[1].failures
    with pytest.warns(InputWarning, match="what the baseline could not score: b"):
        gained = gate(tmp_path / "2", lost, whole)
    assert (gained.passed, gained.checks[0].candidate) == (True, 1.5)


def test_other_truth_or_settings_are_refused(tmp_path):
    folders = write(tmp_path, "runs", **{"v1.0": [1, 2]})
    first = evaluate_slam(*folders)
    with pytest.raises(InputError, match="setting align"):
        compare_paired(first, evaluate_slam(*folders, align="posyaw"))
    saved(tmp_path, "truth/v1.0.txt", path_text(0.1))
    with pytest.raises(InputError, match="truth of v1_0"):
        compare_paired(first, evaluate_slam(*folders))


def test_the_table_has_a_column_per_sequence(tmp_path, run):
    systems = {"a": {"x": [1, 1.1], "y": [3, 4]}, "b": {"x": [5, 5.1], "y": [None]}}
    for folders in [write(tmp_path, name, **errors) for name, errors in systems.items()]:
        evaluate_slam(*folders).save(f"{folders[1].name}.json")
    first, second = csv.DictReader(run("table A=a.json B=b.json --format csv").out.splitlines())
    assert [float(first[f"ape_rmse{end}"]) for end in ("", "_x", "_y")] == [2.275, 1.05, 3.5]
    assert [second[f"ape_rmse{end}"] for end in ("", "_x_letters", "_y")] == ["", "b", ""]
    assert run("compare a.json b.json --paired --report r.html --cases c.csv").code == 1


def test_a_stored_benchmark_opens_whole():
    text = (STORED / "result-v2.json").read_text(encoding="utf-8")
    result = EvaluationResult.from_json(text)
    assert (result.to_dict(), result.provenance.format_version) == (json.loads(text), 2)
    assert compare_paired(result, result).passed


def test_posyaw_turns_about_z_alone():
    line = np.outer(np.arange(5.0), [1, 2, 0.1])
    turned = Rotation.from_euler("z", 2).apply(line) + 7
    assert ape(Poses(line), Poses(turned), align="posyaw").get("ape_max").value < 1e-12
    tilted = Poses(line * [1, 1, -1])
    assert ape(Poses(line), tilted, align="posyaw").get("ape_max").value == pytest.approx(0.4)
    with pytest.raises(InputError, match="no horizontal motion"):
        ape(Poses(line), Poses(line * [0, 0, 1] + 0.1), align="posyaw")


@pytest.mark.parametrize("relation", ["translation_part", "rotation_angle_rad"])
def test_interpolation_equals_scipy_and_skips_gaps(relation):
    known, rng = np.array([0.0, 1, 2, 3, 4, 5, 9, 10]), np.random.default_rng(0)
    turns, places = Rotation.random(8, rng), rng.normal(size=(8, 3))
    times = np.array([-0.1, 0, 0.3, 1.5, 2.9, 3.2, 4.5, 5, 7, 9, 10, 10.1])
    inside = times.clip(0, 10)
    between = np.column_stack([np.interp(inside, known, axis) for axis in places.T])
    estimate = Poses(between, Slerp(known, turns)(inside).as_matrix(), times - 4)
    truth = Poses(places, turns.as_matrix(), known)
    result = ape(truth, estimate, interpolate=1, time_offset=4, relation=relation)
    assert result.get("ape_max").value < 1e-12
    assert result.get("matched_share").value == 9 / 12


def straight(scale=1.0, bend=0.0, frames=range(251)):
    turns = Rotation.from_euler("z", np.array(frames)[:, None] * bend, degrees=True).as_matrix()
    places = np.outer(frames, [scale, 0, 0])
    return np.column_stack([frames, np.concatenate([turns, places[..., None]], 2).reshape(-1, 12)])


@pytest.mark.filterwarnings("ignore:.*orientations are the same")
def test_drift_by_hand(tmp_path):
    def poses(rows):
        return load_poses(saved(tmp_path, "a.txt", text_of(rows)), "kitti")

    truth = poses(straight()[:, 1:])
    result = drift(truth, poses(straight(1.02)))
    assert result.metadata["odometry"]["scored"] == 15 + 5
    mean_length = (15 * 101 / 100 + 5 * 201 / 200) / 20  # a segment ends just past its length
    assert result.get("drift_translation").value == pytest.approx(2 * mean_length)
    turning = drift(truth, poses(straight(bend=0.01)))
    assert turning.get("drift_rotation").value == pytest.approx(mean_length)
    late = drift(truth, poses(straight(frames=range(45, 251))))
    assert (late.metadata["odometry"]["scored"], late.get("covered_share").value) == (10, 0.82)
    with pytest.raises(InputError, match="has frame 251"):
        drift(truth, poses(straight(frames=range(252))))


@pytest.mark.parametrize("format", ["tum", "kitti"])
def test_nan_rows_of_an_estimate_are_unmatched(format, tmp_path):
    rows = straight(frames=range(10))[:, 1:]
    if format == "tum":
        rows = np.array([[t, t, 0, 0, 0, 0, 0, 1.0] for t in range(10)])
    truth = load_poses(saved(tmp_path, "a.txt", text_of(rows)), format)
    rows[3:5, 1:] = np.nan
    with pytest.warns(InputWarning, match="skipped 2 of 10 rows"):
        result = ape(truth, load_poses(saved(tmp_path, "b.txt", text_of(rows)), format))
    assert (result.get("ape_max").value, result.get("matched_share").value) == (0, 0.8)


def test_all_pairs_start_at_every_pose():
    poses = Poses(np.arange(18.0).reshape(6, 3))
    result = rpe(poses, poses, relation="point_distance", delta=2, all_pairs=True)
    assert result.metadata["odometry"]["scored"] == 4


def test_a_single_pose_that_matches_nothing_is_bad_input():
    with pytest.raises(InputError, match="the clocks differ"):
        ape(Poses(np.eye(3), times=[0, 1, 2]), Poses([[0, 0, 0]], times=[9]))


def test_timed_poses_with_nan_rows_are_not_paired_by_line():
    with pytest.raises(InputError, match="cannot be paired by line"):
        ape(Poses(np.eye(3), times=[0, 1, 3], skipped=1), Poses(np.ones((4, 3))))


def test_placeholder_orientations_are_warned_of_where_they_count():
    places = np.outer(np.arange(3.0), [0, 1, 0])
    turns = Rotation.from_euler("z", [[90], [90], [91]], degrees=True).as_matrix()
    truth, estimate = Poses(places, turns), Poses(places, [np.eye(3)] * 3)
    with pytest.warns(InputWarning, match="point_distance"):
        assert rpe(truth, estimate).get("rpe_rmse").value == pytest.approx(2**0.5)
    assert rpe(truth, estimate, relation="point_distance").get("rpe_rmse").value == 0
    assert ape(truth, estimate).get("ape_rmse").value == 0


def test_a_comparison_that_gates_only_failed_runs_says_so(tmp_path):
    with pytest.warns(InputWarning, match="a larger error cannot fail this comparison"):
        assert gate(tmp_path, {"hall": [1, 1.1]}, {"hall": [9, 9.1]}, tolerances={}).passed
