import json
import math

import pytest

from robometrics import EvaluationResult, MetricResult
from robometrics.results import gate_failures
from tests.robometrics.examples import golden_file
from tests.robometrics.results.examples import assert_close, result_of


def test_every_recorded_comparison():
    for case in golden_file("compare.json")["cases"]:
        a, b = (
            EvaluationResult.from_dict(golden_file(f"{side}") if isinstance(side, str) else side)
            for side in (case["a"], case["b"])
        )
        comparison = a.compare(b)
        assert comparison.to_text() == case["text"].rstrip("\n"), case["name"]
        assert comparison.to_markdown() == case["markdown"].rstrip("\n"), case["name"]
        assert_close(json.loads(comparison.to_json()), case["json"], case["name"])
        assert bool(gate_failures(a, b)) == case.get("right_exit_code", case["exit_code"]), case[
            "name"
        ]


def test_rows():
    comparison = result_of(ade=-2, only_a=1).compare(result_of(only_b=1, ade=-1))
    ade, only_a, only_b = comparison.comparisons
    assert (ade.delta, ade.percent_change, ade.winner) == (1, 50, "a")
    assert math.isnan(only_a.value_b)
    assert math.isnan(only_b.percent_change)
    assert comparison.winner_count() == {"a": 1, "b": 0, "tie": 2}


@pytest.mark.parametrize(
    ("name", "a", "b", "higher"),
    [
        ("ade", None, None, False),
        ("miss_rate", None, None, False),
        ("error_rate", None, None, True),
        ("error_rate", False, None, False),
        ("ade", False, True, True),
        ("ade", None, 1, False),
    ],
)
def test_direction_comes_from_b_then_a_then_the_name(name, a, b, higher):
    a, b = (
        EvaluationResult([MetricResult(name, value, metadata={"higher_is_better": flag})])
        for value, flag in [(1, a), (2, b)]
    )
    assert a.compare(b).comparisons[0].winner == ("b" if higher else "a")


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ({"ade": 9}, {"ade": 8}, None),
        ({"ade": 1}, {"ade": 1 - 1.5e-12}, None),
        ({"ade": 1}, {"ade": 1 + 1.5e-12}, None),
        ({"ade": 0}, {"ade": 1e-9}, "B is worse by 1e-09"),
        ({"ade": 1}, {}, "missing from B"),
        ({}, {"ade": 1}, "missing from A"),
        ({"ade": math.nan}, {"ade": 1}, "nan in A"),
        ({"ade": 1}, {"ade": -math.inf}, "-inf in B"),
    ],
)
def test_the_gate(a, b, reason):
    assert gate_failures(result_of(**a), result_of(**b)).get("ade") == reason


def test_a_mean_that_improved_by_losing_samples_fails_the_gate():
    candidate = result_of(ade=0.1)
    candidate.results[0].metadata = {"errors": ["crashed"], "sample_count": 2}
    assert "1 of 2 samples failed" in gate_failures(result_of(ade=1), candidate)["ade"]


def test_only_thresholds_gate():
    a, b = (EvaluationResult([MetricResult("ade", value, passed=False)]) for value in (1, 2))
    assert gate_failures(a, b) == {}
