"""Verdicts on few trials, through the commands."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from robometrics import (
    EvaluationResult,
    Evaluator,
    MetricRegistry,
    compare_paired,
    compare_unpaired,
    evaluate_episodes,
)
from robometrics.errors import InputError, InputWarning
from tests.robometrics.examples import result_of

STORED = Path(__file__).parents[1] / "stored"


def trials(wins, count, ids=True, **columns):
    return [
        {"success": n < wins, **({"id": n} if ids else {}), **{k: v[n] for k, v in columns.items()}}
        for n in range(count)
    ]


def save(**logs):
    for name, rows in logs.items():
        evaluate_episodes(rows).save(f"{name}.json")


def checks(run, options):
    done = run(f"compare a.json b.json --json {options}")
    return done.code, json.loads(done.out), done.err


def test_five_flawless_trials_prove_little(run):
    save(a=trials(5, 5), b=trials(5, 5))
    code, gate, _ = checks(run, "--paired --strict --tolerance success=0.01")
    (check,) = gate["checks"]
    assert (code, check["outcome"], check["higher_is_better"]) == (1, "undecided", True)
    assert check["worsening"]["high"] == pytest.approx(0.43448, abs=1e-5)
    assert check["more_units"] == 376


def test_one_large_group_that_falls_is_not_outvoted_by_nine_small_ones(run):
    def log(large, small):
        groups = [(400, large), *[(4, small)] * 9]
        return [
            {"id": f"{g}-{n}", "group": g, "success": n < wins}
            for g, (size, wins) in enumerate(groups)
            for n in range(size)
        ]

    save(a=log(360, 2), b=log(240, 3))
    (check,) = checks(run, "--paired --tolerance success=0.02")[1]["checks"]
    assert (check["outcome"], round(check["worsening"]["value"], 3)) == ("undecided", 0.255)
    assert check["baseline"] - check["candidate"] == pytest.approx(check["worsening"]["value"])
    assert "--weigh groups" in run("compare a.json b.json --paired --tolerance success=0.02").out
    (check,) = checks(run, "--paired --tolerance success=0.02 --weigh groups")[1]["checks"]
    assert (check["baseline"], check["candidate"]) == pytest.approx((0.54, 0.735))


def test_the_order_of_unrelated_trials_plays_no_part(run):
    found = []
    for step in 1, -1:
        save(a=trials(9, 10, ids=False), b=trials(6, 10, ids=False)[::step])
        code, gate, err = checks(run, "--unpaired --tolerance success=0")
        found.append(gate["checks"])
        assert (code, err, gate["paired_by"], gate["unit_count"]) == (0, "", "none", 20)
        _, gate, err = checks(run, "--paired --tolerance success=0")
        assert "paired by position" in err
        assert "paired by position" in gate["warnings"][0]
    assert found[0] == found[1]
    assert found[0][0]["outcome"] == "undecided"
    assert found[0][0]["p_value"] == pytest.approx(0.131051874)


def test_unpaired_values_equal_welchs_test():
    before, after = [0.061, 0.072, 0.059, 0.079, 0.066, 0.07], [0.075, 0.093, 0.071, 0.088]
    results = (result_of(v, groups=range(len(v))) for v in (before, after))
    (check,) = compare_unpaired(*results, tolerances={"ade": 0}).checks
    assert check.p_value == pytest.approx(stats.ttest_ind(before, after, equal_var=False).pvalue)


@pytest.mark.parametrize(
    ("after", "failure"),
    [([1, 2, np.nan], "undefined on 1 samples"), ([1, 2, np.inf], "infinitely bad on 1 samples")],
)
@pytest.mark.filterwarnings("ignore::robometrics.errors.InputWarning")
def test_unpaired_samples_cannot_leave_the_mean_unnoticed(after, failure):
    gate = compare_unpaired(result_of([1, 2, 3, 4]), result_of(after), tolerances={"ade": 9})
    assert failure in gate.checks[0].failures[0]


@pytest.mark.filterwarnings("ignore::robometrics.errors.InputWarning")
def test_unpaired_trials_that_never_collided_against_some_that_do():
    never, always = (result_of([value] * 6, higher=True) for value in (np.inf, 3))
    finite, infinite = compare_unpaired(never, always, tolerances={"ade": 0}).checks
    assert (finite.outcome, infinite.outcome) == ("within_tolerance", "worse")


def test_a_task_that_the_candidate_dropped_fails_its_slice():
    before, after = (evaluate_episodes(trials(4, len(t), task=t)) for t in ("aaabbb", "aaaa"))
    with pytest.warns(InputWarning) as caught:
        gate = compare_unpaired(before, after, tolerances={"success": 0}, by="task")
    assert "1 tasks are in only one" in str(caught[0].message)
    assert [c.name for c in gate.checks if c.failures] == ["success_rate [task=b]"]


@pytest.mark.parametrize(
    ("lost", "pairs", "tolerance", "code", "words"),
    [(5, 20, 0, 0, "Go on"), (20, 50, 0, 1, "Stop"), (0, 90, 0.1, 0, "Stop")],
)
def test_a_sequential_gate_says_stop_or_go_on(lost, pairs, tolerance, code, words, run):
    steps = range(pairs)
    save(a=trials(pairs, pairs, steps=steps), b=trials(pairs - lost, pairs, steps=steps))
    options = f"--paired --sequential --tolerance success={tolerance}"
    done = run(f"compare a.json b.json {options}")
    assert (done.code, done.out.splitlines()[-1][: len(words)]) == (code, words)
    gate = checks(run, options)[1]
    assert (gate["stop"], gate["checks"][1]["outcome"]) == (words == "Stop", "not_compared")
    if lost == 5:
        assert gate["checks"][0]["p_value"] == pytest.approx(0.218858639)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"steps": range(6)}, "--paired --sequential --tolerance steps=1", "between two limits"),
        ({"seed": "aaabbb"}, "--paired --sequential --tolerance success=0", "independent trials"),
        ({"seed": "aaaaaa"}, "--unpaired --tolerance success=0", "--group-by none"),
        ({}, "--unpaired --sequential --tolerance success=0", "only used with --paired"),
        ({}, "--unpaired --paired", "cannot be used with --paired"),
        ({}, "--weigh groups", "only used with --paired or --unpaired"),
        ({}, "--unpaired --strict", "nothing is gated"),
    ],
)
def test_tests_that_would_not_hold_are_refused(columns, options, message, run):
    save(a=trials(5, 6, **columns), b=trials(4, 6, **columns))
    code, _, err = run(f"compare a.json b.json {options}")
    assert (code, message in err) == (2, True)


def test_a_guessed_direction_is_warned_of_when_gated(run):
    rows = trials(3, 3, risk_score=[0.1, 0.2, 0.4])
    save(a=rows, b=rows)
    assert checks(run, "--paired --tolerance success=0")[2] == ""
    err = checks(run, "--paired --tolerance risk_score=0")[2]
    assert "--higher-is-better or --lower-is-better" in err
    declared = evaluate_episodes(rows, higher_is_better={"risk_score": False})
    assert compare_paired(declared, declared, tolerances={"risk_score": 0}).warnings == ()


@pytest.mark.parametrize("column", ["train_seed", "Seed of training"])
def test_a_seed_that_is_not_the_unit_is_warned_of(column, run):
    Path("a.csv").write_text(f"id,{column},success\n1,0,1\n2,0,1\n3,1,0\n4,1,1\n")
    assert f"--group-by {column.lower()}" in run("evaluate --episodes a.csv --output a.json").err
    assert "--group-by" in EvaluationResult.load("a.json").metadata["warnings"][0]
    assert "--group-by" in run("compare a.json a.json --paired --tolerance success=0").err
    assert (
        "--group-by" not in run("evaluate --episodes a.csv --output a.json --group-by", column).err
    )


def test_ungrouped_forecasts_are_warned_of(run, inputs):
    command = "evaluate --pred baseline.csv --gt truth.csv --metrics ade --output a.json"
    assert "--group-by" not in run(command, "--group-by", "pedestrian").err
    assert "--group-by" in run(command).err
    assert "--group-by" in run("compare a.json a.json --paired --tolerance ade=0").err


def test_a_rate_is_known_by_its_declaration_and_not_by_its_values():
    def method(name):
        results = (
            result_of({name: v}, ids=range(4), groups=range(4)) for v in ([0, 1, 0, 1], [1] * 4)
        )
        return compare_paired(*results, tolerances={name: 0}).checks[0].worsening.method

    assert (method("fde"), method("miss_rate")) == ("student_t", "tango")


@pytest.mark.filterwarnings("ignore::robometrics.errors.InputWarning")
def test_a_packs_declaration_travels_with_its_result():
    own = MetricRegistry()
    declared = {"label": "share at the goal", "is_rate": True, "required_inputs": ["pred"]}
    own.register(name="arrived", fn=lambda pred: 1.0, category="task", **declared)
    paths = np.zeros((5, 2, 2))
    scored = Evaluator(own).evaluate_dataset(predictions=paths, ground_truths=paths)
    result = EvaluationResult.from_json(scored.to_json())
    (check,) = compare_paired(result, result, tolerances={"arrived": 0.01}).checks
    assert (check.label, check.worsening.method) == ("share at the goal", "tango")


def test_results_of_version_1_0_compare_under_the_new_rules(run):
    old = STORED / "episodes-v1.json"
    assert EvaluationResult.load(old).metadata["robometrics_version"] == "1.0.0"
    done = run("compare --paired --strict --json --tolerance success=0.01", old, old)
    assert (done.code, json.loads(done.out)["checks"][0]["outcome"]) == (1, "undecided")
    assert "--group-by train_seed" in done.err
    assert "that is a guess" in run("compare --paired --tolerance risk_score=0", old, old).err


def test_plan(run):
    plan = json.loads(run("plan --rate 0.9 --drop 0.1 --json").out)
    assert (plan["trials"], round(plan["power"], 4)) == (198, 0.8015)
    assert run("plan --rate 0.9 --drop 0.3").out.startswith("Run 33 independent trials")
    assert run("plan --rate 90 --drop 10").code == 2


def test_a_papers_table(run):
    save(a=trials(38, 40), b=trials(36, 40), c=trials(15, 40), d=trials(9, 30, ids=False))
    rows = list(csv.reader(run("table A=a.json B=b.json C=c.json --format csv").out.splitlines()))
    assert [(row[0], float(row[1]), row[-1]) for row in rows[1:]] == [
        ("A", 0.95, "a"),
        ("B", 0.9, "a"),
        ("C", 0.375, "b"),
    ]
    done = run("table A=a.json D=d.json --percent")
    assert "**95.0 \\[83.5, 98.6\\] a**" in done.out
    assert "unrelated trials" in done.err
    assert [run(f"table {bad}").code for bad in ("a.json", "A=a.json A=b.json")] == [2, 2]


def test_a_table_pairs_by_id_and_shows_each_systems_own_mean(run):
    base, ids = np.arange(8.0) * 10, list("abcdefgh")
    result_of(base, ids=ids).save("a.json")
    result_of((base + 1 + base / 900)[::-1], ids=ids[::-1]).save("b.json")
    result_of([*base[:7], np.nan], ids=ids).save("c.json")

    def cells(systems):
        return [row.split(",") for row in run(f"table --format csv {systems}").out.split()[1:]]

    assert [row[-1] for row in cells("A=a.json B=b.json")] == ["a", "b"]
    assert [row[-1] for row in cells("A=a.json B=b.json --unpaired")] == ["a", "a"]
    assert [float(row[1]) for row in cells("A=a.json C=c.json")] == [35, 30]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(run):
    save(a=trials(38, 40, reward=range(-40, 0)), b=trials(15, 40, reward=range(40)))
    assert run("table our_net&co=a.json 50%=b.json --format latex --output t.tex").code == 0
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{t}\end{document}"
    subprocess.run(["pdflatex", "-halt-on-error", page], check=True, capture_output=True)


def test_an_unknown_weighing_is_refused():
    with pytest.raises(InputError, match="samples or groups"):
        compare_paired(result_of([1, 2]), result_of([1, 2]), weigh="seeds")


@pytest.mark.filterwarnings("ignore::robometrics.errors.InputWarning")
@pytest.mark.parametrize(("gaps", "passed"), [(2, True), (3, False)])
def test_unpaired_trials_may_not_lose_a_larger_share_of_their_values(gaps, passed):
    def result(count, gaps):
        return evaluate_episodes([{"reward": None if n < gaps else n % 3} for n in range(count)])

    tested = compare_unpaired(result(10, 1), result(20, gaps), tolerances={"reward": 1})
    assert tested.passed is passed
