import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from passage_eval import DEFAULT_SEEDS, compare_primary_metrics
from tests.passage_eval.workflow import cli, imported_run, optimal_routes, refusal, succeed


def gate(baseline, candidate, *options):
    runs = ("--run", baseline, "--run", candidate)
    result = cli("compare", *runs, "--resamples", 200, "--json", *options)
    return result.code, json.loads(result.out), result.err


@pytest.fixture(scope="module")
def failing_run(tmp_path_factory, task_folder):
    """Optimal routes under one seed, of which every second is missing."""
    lines = [line | {"seed": 7} for line in optimal_routes(task_folder)[::2]]
    return imported_run(tmp_path_factory.mktemp("failing"), task_folder, lines, method_name="half")


@pytest.mark.parametrize(
    ("order", "options", "outcome", "code"),
    [
        (1, ["success_rate=0.1"], "worse", 1),
        (-1, ["success_rate=0.1", "--strict"], "better", 0),
        (1, ["success_rate=0.9", "--strict"], "within_tolerance", 0),
        (1, ["success_rate=0.5"], "undecided", 0),
        (1, ["success_rate=0.5", "--strict"], "undecided", 1),
    ],
)
def test_the_first_run_is_the_baseline(exact_run, failing_run, order, options, outcome, code):
    found, result, _ = gate(*[exact_run, failing_run][::order], "--tolerance", *options)
    [check] = [each for each in result["pairs"][0]["checks"] if each["gated"]]
    assert (found, result["passed"], check["outcome"]) == (code, not code, outcome)
    assert (check["metric"], check["worsening"]["value"]) == ("success_rate", order * 0.5)
    assert check["worsening"]["confidence"] == 0.95


def test_with_nothing_gated_it_exits_0_and_warns_of_one_checkpoint(exact_run, failing_run):
    code, result, err = gate(exact_run, failing_run)
    assert (code, result["passed"]) == (0, True)
    assert result["pairs"][0]["sentence"].startswith("Compared with exact, half is worse on ")
    [warning] = [each for each in result["warnings"] if "only that checkpoint" in each]
    assert f"warning: {warning}" in err
    always_legal = result["planners"][0]["metrics"]["success_rate"]
    assert 0.9 < always_legal["low"] < always_legal["value"] == always_legal["high"] == 1


def test_an_unchanged_planner_passes_a_strict_gate_on_cost_but_not_on_a_rate(exact_run):
    assert gate(exact_run, exact_run, "--strict", "--tolerance", "cost_regret_median=0")[0] == 0
    assert gate(exact_run, exact_run, "--strict", "--tolerance", "success_rate=0.01")[0] == 1


def test_a_failed_gate_still_writes_its_files(exact_run, failing_run, tmp_path):
    files = ("--markdown", tmp_path / "g.md", "--junit", tmp_path / "g.xml")
    assert gate(exact_run, failing_run, "--tolerance", "success_rate=0", *files)[0] == 1
    assert "FAIL" in (tmp_path / "g.md").read_text(encoding="utf-8").splitlines()[0]
    assert ElementTree.parse(tmp_path / "g.xml").getroot().get("failures") == "1"


def test_every_report_of_a_gate_says_what_failed_in_words(exact_run, failing_run, tmp_path):
    comment, page = tmp_path / "g.md", tmp_path / "g.html"
    options = "--tolerance", "success_rate=0", "--markdown", comment, "--report", page
    gate(exact_run, failing_run, *options)
    assert "| 90th percentile of extra cost | lower | 0 | failed |" in comment.read_text("utf-8")
    assert "<br>success rate: worse." in page.read_text("utf-8")
    assert "no_path" not in page.read_text("utf-8")


def test_an_interval_that_reaches_the_failed_tasks_is_named(exact_run, task_folder, tmp_path):
    nearly = imported_run(tmp_path, task_folder, optimal_routes(task_folder)[3:], method_name="few")
    warnings = [each for each in gate(exact_run, nearly)[1]["warnings"] if "reaches" in each]
    assert [each.partition(" reaches")[0] for each in warnings] == [
        "few: the interval of its 90th percentile of extra cost"
    ]


def test_a_gate_that_cannot_be_read_is_refused(exact_run):
    both = ("compare", "--run", exact_run, "--run", exact_run)
    assert "cost_regret_p90" in refusal(*both, "--tolerance", "regret=1")
    assert "NAME=VALUE" in refusal(*both, "--tolerance", "success_rate")
    assert "needs something to gate" in refusal(*both, "--strict")
    assert "exactly two" in refusal(*both, "--run", exact_run, "--tolerance", "success_rate=0")
    assert "same output file" in refusal(*both, "--output", "x.json", "--report", "x.json")


def test_a_lucky_seed_is_no_verdict():
    """With no variation between blocks to speak of, the check is Welch's test of the seeds."""
    rng, ones = np.random.default_rng(0), np.ones(200)

    def seeds(levels):
        flags = {"success": ones, "valid_path": ones, "obstacle_violation": 0 * ones}
        fixed = {"task_id": np.arange(200), "regret": ones, "h95": ones, **flags}
        return {
            seed: fixed | {"assd": level + rng.normal(0, 1e-6, 200)}
            for seed, level in zip(DEFAULT_SEEDS, levels, strict=True)
        }

    a, b = [1.0, 1.2, 1.5], [1.1, 1.6, 1.9]
    result = compare_primary_metrics(seeds(a), seeds(b), blocks=np.arange(200) % 40, n_bootstrap=99)
    check = result.checks[2]
    assert result.deltas["path_assd"].excludes_zero
    assert (check.outcome, check.baseline) == ("undecided", pytest.approx(np.mean(a), abs=1e-5))
    assert check.p_raw == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue, abs=1e-4)


def test_a_papers_table(exact_run, failing_run, tmp_path):
    systems = ("table", f"A*={exact_run}", f"again={exact_run}", f"half={failing_run}")
    text = succeed(*systems, "--format", "csv", "--percent", "--resamples", 50, "--seed", 1)
    rows = list(csv.DictReader(text.splitlines()))
    assert [row["system"] for row in rows] == ["A*", "again", "half"]
    assert [(row["success_rate"], row["success_rate_letters"]) for row in rows] == [
        ("100.0", "a"),
        ("100.0", "a"),
        ("50.0", "b"),
    ]
    succeed(*systems, "--format", "latex", "--output", tmp_path / "t.tex")
    assert r"\toprule" in (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert "NAME=FOLDER" in refusal("table", exact_run)
