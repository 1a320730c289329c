import json
from pathlib import Path

import numpy as np
import pytest

from robometrics import compare_paired, compare_unpaired, evaluate_episodes
from robometrics.errors import InputError, InputWarning
from robometrics.pooling.across_tasks import probability_of_improvement
from tests.robometrics.examples import saved

pytestmark = pytest.mark.filterwarnings("ignore:.*ignored columns")


def task(number, successes):
    metrics = {"successes": successes, "sum_rewards": [2.5] * len(successes), "video_paths": []}
    return {"task_group": "suite", "task_id": number, "metrics": metrics}


def route(name, score, status="Completed", **infractions):
    scores = {"score_composed": score, "score_route": 100}
    return {"route_id": name, "status": status, "scores": scores, "infractions": infractions}


LEROBOT = {"per_task": [task(0, [True, False]), task(1, [True, True])], "overall": float("nan")}
ROUTES = [route("a", 90, min_speed_infractions=["slow"]), route("b", 60, red_light=["ran"])]
CARLA = {"_checkpoint": {"records": [*ROUTES, route("c", 10, "Failed")], "progress": [3, 4]}}
MONITOR = '#{"t_start": 1.5, "env_id": "a"}\nr,l,t,is_success\n-5,9,0.1,False\n1,3,0.2,True\n'
EVALUATIONS = {"timesteps": [10, 20], "results": [[0, 0], [1, 4]], "ep_lengths": [[1, 1], [2, 4]]}


def values(result):
    return {metric.name: metric.value for metric in result.results}


def test_lerobot_files_are_training_runs(tmp_path):
    other = {"per_task": [task(0, [False, False]), task(1, [True, False])]}
    files = [saved(tmp_path, f"{n}/a.json", json.dumps(x)) for n, x in enumerate([LEROBOT, other])]
    result = evaluate_episodes(files)
    assert values(result) == {"success_rate": 0.5, "sum_reward": 2.5}
    assert (result.samples.ids[-1], result.samples.groups) == ("1/suite/1/1", tuple("00001111"))
    across = result.get("success_rate").metadata["across_tasks"]
    assert across["profile"] == {"tau": [0, 0.5, 1], "share_above": [0.75, 0.25, 0]}
    assert evaluate_episodes(files, group_by="seed").samples.groups == result.samples.groups
    with pytest.raises(InputError, match="no column named seed"):
        evaluate_episodes(files[0], group_by="seed")
    with pytest.raises(InputError, match="given twice"):
        evaluate_episodes(files[:1] * 2)
    with pytest.raises(InputError, match="its metrics are reward"):
        evaluate_episodes([files[0], saved(tmp_path, "m.csv", MONITOR)])


def test_the_simulators_seed_of_older_lerobot_files_is_no_group(tmp_path):
    rows = [{"episode_ix": n, "success": n < 1, "max_reward": 0.5, "seed": None} for n in (0, 1)]
    result = evaluate_episodes(saved(tmp_path, "a.json", json.dumps({"per_episode": rows})))
    assert values(result) == {"success_rate": 0.5, "max_reward": 0.5}
    assert (result.samples.ids, result.samples.groups) == (("0", "1"), None)


def test_stable_baselines(run):
    np.savez("e.npz", **EVALUATIONS)
    assert "at timestep 20" in run("evaluate --episodes e.npz --output r.json").out
    assert values(evaluate_episodes("e.npz")) == {"reward": 2.5, "length": 3}
    assert (
        "only these checkpoints" in run("compare r.json r.json --unpaired --tolerance reward=0").err
    )
    Path("m.csv").write_text(MONITOR)
    assert values(evaluate_episodes("m.csv")) == {"reward": -2, "length": 6, "success_rate": 0.5}
    assert evaluate_episodes("m.csv", last=1, thresholds={"reward": 1}).strict_passed
    with pytest.raises(InputError, match="declare whether higher is better"):
        evaluate_episodes("m.csv", thresholds={"length": 1})


def test_carla_expects_the_routes_of_its_progress(tmp_path):
    with pytest.warns(InputWarning, match="1 of 4 episodes are absent"):
        result = evaluate_episodes(saved(tmp_path, "a.json", json.dumps(CARLA)))
    assert values(result) == {"driving_score": 40, "route_score": 75, "success_rate": 0.25}
    merged = {"_checkpoint": {"records": ROUTES}, "driving score": 150 / 220}
    with pytest.warns(InputWarning, match="--expect 220"):
        evaluate_episodes(saved(tmp_path, "a.json", json.dumps(merged)))


def test_the_header_of_counts_may_be_typed_in_words(tmp_path):
    table = saved(tmp_path, "counts.csv", "Task,N Success,N Episodes\na,3,4\nb,0,2\n")
    assert evaluate_episodes(table).get("success_rate").value == 0.5


def test_counts_have_no_order():
    rows = [{"task": "a", "n_success": 3, "trials": 4}, {"task": "b", "n_success": 0, "trials": 2}]
    result = evaluate_episodes([row | {"success_rate": 0.1} for row in rows])
    assert result.sample_values("success_rate") == [1, 1, 1, 0, 0, 0]
    assert result.samples.slices == {"task": tuple("aaaabb")}
    with pytest.raises(InputError, match="use --unpaired"):
        compare_paired(result, result, tolerances={"success": 0})
    with pytest.raises(InputError, match="no order"):
        evaluate_episodes(rows, last=1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,5,4", "line 3: successes must be a whole number from 0 to trials"),
        ("b,0.5,4", "whole number"),
        ("Total,1,2", "line 3: 'Total' is a summary"),
        ("b,0,1e9", "episodes is past the limit"),
    ],
)
def test_bad_counts(row, message, tmp_path):
    with pytest.raises(InputError, match=message):
        evaluate_episodes(saved(tmp_path, "a.csv", f"task,successes,trials\na,1,2\n{row}\n"))


def test_matrices_give_the_interquartile_mean_and_the_probability_of_improvement(run):
    np.save("a.npy", [[0, 10], [1, 11], [2, 99]])
    np.save("b.npy", [[1, 0], [3, 0]])
    before, after = evaluate_episodes("a.npy"), evaluate_episodes("b.npy")
    assert before.get("score").metadata["across_tasks"]["iqm"] == 6
    (check,) = compare_unpaired(before, after, tolerances={"score": 0}).checks
    assert check.probability_of_improvement == pytest.approx((4.5 / 6 + 0) / 2)
    assert probability_of_improvement(before, after, "score", False) == pytest.approx(1 - 0.375)
    np.save("c.npy", [[0, 1, 3, 4], [6, 11, 20, 99]])
    assert evaluate_episodes("c.npy").get("score").metadata["across_tasks"]["iqm"] == 6
    with pytest.raises(InputError, match="give only that file"):
        evaluate_episodes(["a.npy", "b.npy"])
    assert before.provenance.format_version == 1  # so that release 1.0 opens it
    assert "too narrow" in run("evaluate --episodes a.npy --output r.json").out


def test_returns_alone_can_be_gated(tmp_path):
    log = saved(tmp_path, "a.csv", "Returns of run 3\n\nEpisode;Return\n1;10,5\n2;11,5\n")
    gate = {"thresholds": {"RETURN": 11}, "higher_is_better": {"return": True}}
    assert evaluate_episodes(log, **gate).strict_passed
    assert values(evaluate_episodes(saved(tmp_path, "a.csv", "reward\n1\n4\n"))) == {"reward": 2.5}


def log(numbers):
    return [{"id": n, "seed": n // 5, "task": "ab"[n % 2], "success": n < 6} for n in numbers]


@pytest.mark.filterwarnings("ignore:.*are absent")
def test_absent_episodes_are_failures_and_pair_by_their_list(tmp_path):
    assert values(evaluate_episodes(log(range(7)), expect=10)) == {"success_rate": 0.6}
    listed = saved(tmp_path, "ids.txt", "\r\n".join(map(str, range(10))))
    whole, gappy = (evaluate_episodes(log(own), expect=listed) for own in (range(10), range(2, 10)))
    check = compare_paired(whole, gappy, tolerances={"success": 0}, by="TASK").checks[0]
    assert (check.worsening.value, check.worsening.n_units) == (pytest.approx(0.2), 2)
    moved = [row | {"task": "c"} for row in log(range(2, 10))]
    with pytest.raises(InputError, match="disagree on the task of 8"):
        compare_paired(whole, evaluate_episodes(moved, expect=listed), tolerances={"success": 0})


def test_an_absent_episode_has_no_other_numbers():
    with pytest.warns(InputWarning, match="absent|steps is empty in 1 of 2"):
        result = evaluate_episodes([{"success": 1, "steps": 8}], expect=2)
    assert values(result) == {"success_rate": 0.5, "steps": 8}


@pytest.mark.parametrize(
    ("expect", "message"),
    [(2, "holds 3 episodes, but 2"), ([0, 1], "'2' is not among"), ([0, 0], "lists '0' 2 times")],
)
def test_unexpected_episodes(expect, message):
    with pytest.raises(InputError, match=message):
        evaluate_episodes(log(range(3)), expect=expect)


def test_an_unknown_status_of_a_route_is_named(tmp_path):
    routes = [route("a", 90), route("b", 90, "Completed."), route("c", 5, "Failed - Agent crashed")]
    path = saved(tmp_path, "a.json", json.dumps({"_checkpoint": {"records": routes}}))
    with pytest.warns(InputWarning, match=r"1 routes have the unknown status 'Completed\.'"):
        assert values(evaluate_episodes(path))["success_rate"] == 1 / 3


def test_a_last_that_keeps_every_route_does_not_hide_the_absent_ones(tmp_path):
    with pytest.warns(InputWarning, match="holds only 3 episodes|1 of 4 episodes are absent"):
        result = evaluate_episodes(saved(tmp_path, "a.json", json.dumps(CARLA)), last=9)
    assert values(result)["driving_score"] == 40


def test_a_list_of_expected_ids_shows_what_was_read_from_it(tmp_path):
    rows = [{"id": 1, "success": 1}, {"id": 2, "success": 1}]
    with pytest.warns(InputWarning, match="first: 'id'"):
        evaluate_episodes(rows, expect=saved(tmp_path, "ids.txt", "id\n1\n2\n"))
    with pytest.raises(InputError, match="lists no id"):
        evaluate_episodes(rows, expect=saved(tmp_path, "ids.txt", "\n"))


def test_ids_that_only_some_logs_have_are_not_dropped_in_silence(tmp_path):
    logs = saved(tmp_path, "a.csv", "id,success\n1,1\n"), saved(tmp_path, "b.csv", "success\n0\n")
    with pytest.warns(InputWarning, match=r"b\.csv: has no ids"):
        evaluate_episodes(logs)
