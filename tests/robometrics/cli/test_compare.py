import json
import math
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.robometrics.examples import GOLDEN, golden_file, result_of, saved
from tests.support.mutation import damaged_copies

SLICES = {
    "ids": list("abcdef"),
    "groups": list("abcdef"),
    "slices": {"task": list("xxxyyy")},
    "thresholds": {"ade": 9},
}


@pytest.fixture(autouse=True)
def results(tmp_path):
    result_of([1, 2, 3, 4, 5, 6], **SLICES).save(tmp_path / "a.json")
    result_of([1.2, 1.7, 3.1, 5, 6.1, 6.9], **SLICES).save(tmp_path / "b.json")


def test_output_and_exit_codes_of_version_0_3(run, tmp_path):
    for case in golden_file("compare.json")["cases"]:
        files = [
            GOLDEN / case[side]
            if isinstance(case[side], str)
            else saved(tmp_path, f"{side}.json", json.dumps(case[side]))
            for side in "ab"
        ]
        code = case.get("right_exit_code", case["exit_code"])
        for format in "text", "markdown":
            assert run("compare", *files, "--format", format)[:2] == (code, case[format]), case[
                "name"
            ]
        assert json.loads(run("compare", *files, "--format", "json").out) == case["json"]


def test_the_default_rule_a_tolerance_and_strictness(run):
    plain, paired = run("compare a.json b.json"), run("compare a.json b.json --paired")
    assert (plain.code, plain.err) == (1, "failed: ade: B is worse by 0.5\n")
    assert (paired.code, paired.err) == (0, "")
    assert run("compare a.json b.json --paired --confidence 0.9").code == 1  # as in version 1.0
    lenient = run("compare a.json b.json --paired --tolerance ade=0.3")
    assert lenient.code == 0
    assert "more groups would decide it" in lenient.out
    assert run("compare a.json b.json --paired --tolerance ade=0.3 --strict").code == 1


def test_every_output_is_written_even_when_the_gate_fails(run):
    outputs = "--output c.json --markdown c.md --junit c.xml --report c.html"
    assert run(f"compare a.json b.json --paired --tolerance ade=0.3 --by task {outputs}").code == 1
    assert json.loads(Path("c.json").read_text())["passed"] is False
    assert Path("c.md").read_text().startswith("### robometrics: FAIL: 1 of 3")
    suite = ElementTree.parse("c.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["3", "1", "2"]
    assert suite.find("testcase[failure]").get("name") == "ade [task=y]"

    assert run(f"compare a.json b.json {outputs}").code == 1
    assert ElementTree.parse("c.xml").find(".//failure").get("message") == "B is worse by 0.5"
    assert "B is worse by 0.5" in Path("c.html").read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        "a.json absent.json",
        "a.json .",
        "a.json b.json --tolerance ade=1",
        "a.json b.json --strict",
        "a.json b.json --output a.json",
        "a.json b.json --paired --tolerance aed=1",
        "a.json b.json --paired --tolerance ade=-1",
        "a.json b.json --paired --pred-a p.csv",
        "a.json b.json --format xml",
    ],
)
def test_bad_input_is_not_a_regression(arguments, run):
    code, out, err = run(f"compare {arguments}")
    assert (code, out, err[:7], err.count("\n")) == (2, "", "error: ", 1)


def test_damaged_results_never_give_a_traceback(run, tmp_path):
    codes = set()
    for copy in damaged_copies(Path("b.json").read_bytes(), 100):
        saved(tmp_path, "b.json", copy)
        codes.add(run("compare a.json b.json --paired --by task --format junit").code)
    assert {1, 2} <= codes <= {0, 1, 2}


def test_samples_that_left_the_mean_as_infinite_fail_the_default_rule(run):
    result_of([1, 2, 3, 4, 5, math.inf], **SLICES).save("b.json")
    code, _, err = run("compare a.json b.json")
    assert (code, err) == (1, "failed: ade: infinitely bad on 1 samples in B, and on 0 in A\n")


@pytest.mark.parametrize(
    ("values", "changes", "caution"),
    [
        ([1, 2, 3, 4, 5, math.nan], {}, "over 6 finite samples in A, and 5 in B"),
        ([1] * 6, {"thresholds": {"ade": 0.5}}, "B failed its own threshold"),
        ([9] * 6, {"higher": True}, "disagree on whether higher is better"),
    ],
)
def test_a_doubtful_pass_of_the_default_rule_is_warned_of(values, changes, caution, run):
    result_of(values, **SLICES | changes).save("b.json")
    code, _, err = run("compare a.json b.json")
    assert code == 0
    assert caution in err


def test_a_direction_declared_for_the_baseline_alone_still_holds(run, tmp_path):
    saved(tmp_path, "a.csv", "success,laps\n1,9\n1,8\n")
    saved(tmp_path, "b.csv", "success,laps\n1,2\n1,3\n")
    run("evaluate --episodes a.csv --output a.json --higher-is-better laps --threshold laps=5")
    run("evaluate --episodes b.csv --output b.json")
    assert run("compare a.json b.json").err == "failed: laps: B is worse by 6\n"


def test_losing_track_halfway_is_not_a_silent_gain(run, tmp_path):
    rows = [f"{time} {time} 0 0 0 0 0 1\n" for time in range(101)]
    saved(tmp_path, "whole.txt", "".join(rows))
    saved(tmp_path, "lost.txt", "".join(rows[:31] + rows[70:]))
    run("ape whole.txt whole.txt --threshold ape_rmse=1 --output a.json")
    run("ape whole.txt lost.txt --threshold ape_rmse=1 --output b.json")
    assert "covered_share fell from 100.0% to 60.0%" in run("compare a.json b.json").err
    assert run("ape whole.txt lost.txt --threshold covered_share=0.9").code == 1
    assert run("ape lost.txt whole.txt --threshold covered_share=1").code == 0


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe differently")
def test_a_closed_pipe_changes_neither_the_verdict_nor_the_files(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    arguments = ["-m", "robometrics", "compare", "b.json", "a.json", "--output", "c.json"]
    ended = subprocess.run(
        [sys.executable, *arguments],
        stdout=writing,
        stderr=subprocess.PIPE,
        cwd=tmp_path,
        check=False,
    )
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (0, b"Wrote c.json\n")


@pytest.mark.parametrize("options", ["", "--paired"])
def test_an_interrupted_gate_exits_130(options, run, monkeypatch):
    def interrupt(path):
        raise KeyboardInterrupt

    monkeypatch.setattr("robometrics.EvaluationResult.load", interrupt)
    assert run(f"compare a.json b.json {options}").code == 130
