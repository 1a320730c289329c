import json

import pandas as pd
import pytest
from scipy import stats

from robometrics import compare_paired, evaluate_episodes
from robometrics.errors import InputError, InputWarning
from tests.robometrics.examples import saved


def episodes(successes, trials=20):
    return [
        {"id": f"{seed}-{n}", "task": "pick", "seed": seed, "success": n < wins, "steps": 10 + n}
        for seed, wins in enumerate(successes)
        for n in range(trials)
    ]


def interval(result, name="success_rate"):
    stored = result.get(name).metadata
    return stored["ci_lower"], stored["ci_upper"]


def test_the_interval_is_over_seeds():
    rows = episodes([10, 9, 4], 10) + [
        {"id": f"{seed}-{n}", "task": "pick", "seed": seed, "success": n < 18, "steps": n}
        for seed, count in ((3, 20), (4, 5))
        for n in range(count)
    ]
    result = evaluate_episodes(rows)
    assert interval(result) == pytest.approx((0.461968081, 0.968177927))
    assert result.get("success_rate").metadata["ci_unit"] == "seed"
    assert result.samples.slices["task"] == ("pick",) * 55


def test_seeds_that_agree_claim_no_more_than_wilson():
    wilson = stats.binomtest(60, 60).proportion_ci(method="wilson")
    assert interval(evaluate_episodes(episodes([20] * 3), group_by="none")) == pytest.approx(wilson)
    assert interval(evaluate_episodes(episodes([20] * 3)))[0] < wilson.low


def test_every_file_type_gives_the_same_result(tmp_path):
    rows = episodes([3, 9])
    table = pd.DataFrame(rows)
    table.to_csv(tmp_path / "a.csv", index=False)
    table.rename(columns=str.upper).iloc[::-1].to_csv(tmp_path / "b.csv", sep=";", index=False)
    table.to_parquet(tmp_path / "a.parquet")
    saved(tmp_path, "a.json", json.dumps({"episodes": rows}))
    saved(tmp_path, "a.jsonl", "\n".join(map(json.dumps, rows)))
    expected = evaluate_episodes(rows)
    for path in tmp_path.iterdir():
        result = evaluate_episodes(path)
        assert [(m.name, m.value) for m in result.results] == [
            ("success_rate", 0.3),
            ("steps", 19.5),
        ]
        assert (interval(result), result.mismatches(expected)) == (interval(expected), [])


def test_thresholds_follow_each_columns_direction():
    rows = [{"success": 1, "reward": 5, "steps": 5, "clearance": 5}] * 2
    thresholds = {"success": 0.9, "reward": 6, "steps": 6, "clearance": 4}
    with pytest.warns(InputWarning, match="(reward|steps): its name suggests"):
        result = evaluate_episodes(rows, thresholds=thresholds, higher_is_better={"clearance": 1})
    assert [metric.passed for metric in result.results] == [True, False, True, True]


@pytest.mark.parametrize("column", ["clearance", "time_to_collision", "steps_survived"])
def test_a_column_of_unknown_direction_cannot_be_gated(column):
    rows = [{"success": 1, column: 2.5}] * 3
    with pytest.warns(InputWarning, match=f"{column}: declare whether higher is better"):
        result = evaluate_episodes(rows)
    with pytest.raises(InputError, match="whether higher is better"):
        compare_paired(result, result, tolerances={column: 0})
    with pytest.raises(InputError, match="whether higher is better"):
        evaluate_episodes(rows, thresholds={column: 1})


def test_ids_that_restart_must_be_declared():
    rows = [{"id": n, "seed": seed, "success": 1} for seed in (1, 2) for n in (1, 2)]
    with pytest.raises(InputError, match="row 3: id '1' is repeated"):
        evaluate_episodes(rows)
    samples = evaluate_episodes(rows, id_columns=["seed", "id"]).samples
    assert (samples.ids, samples.group_unit) == (("1/1", "1/2", "2/1", "2/2"), "seed")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,success\n1,1\n2,\n", "line 3: success must be 0, 1, true or false"),
        ("id,success\n1,0.5\n", "line 2: success must be"),
        ("id,task\n1,a\n", "no column holds success or numbers"),
        ("1,2\n3,4\n", "found no header with rows of values below it"),
        ("id,seed,success\n1,,1\n", "line 2: seed is empty"),
        ("success,steps\n1,5\n1,6\n0,late\n", "line 4: steps must be a number"),
    ],
)
def test_bad_logs(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        evaluate_episodes(saved(tmp_path, "a.csv", text))


def test_gaps_and_misspelt_thresholds_are_not_silent():
    rows = [{"success": 1, "time": 4}, {"success": 0}]
    with pytest.warns(InputWarning, match="time is empty in 1 of 2 episodes"):
        assert evaluate_episodes(rows).get("time").value == 4
    gate = {"thresholds": {"time": 5}, "higher_is_better": {"time": False}}
    assert evaluate_episodes(rows, **gate).strict_passed is False
    with pytest.raises(InputError, match="no numbers named 'sucess'"):
        evaluate_episodes(rows[:1], thresholds={"sucess": 0.5})


def test_a_drop_in_success_fails_the_paired_gate():
    before, after = (evaluate_episodes(episodes(wins)) for wins in ([18, 17, 19], [10, 8, 12]))
    assert not compare_paired(before, after, tolerances={"success": 0.05}).passed
    assert compare_paired(after, before, tolerances={"success_rate": 0.05}).passed


def test_a_point_beside_decimal_commas_is_not_taken_for_a_decimal_mark(tmp_path):
    log = saved(tmp_path, "log.csv", "success;steps;reward\n1;40;0,5\n0;1.200;1,5\n")
    with pytest.raises(
        InputError, match=r"line 3: steps is '1\.200' in a file with decimal commas"
    ):
        evaluate_episodes(log)
    log.write_text(log.read_text().replace(",", "."))
    assert evaluate_episodes(log).sample_values("steps") == [40, 1.2]
