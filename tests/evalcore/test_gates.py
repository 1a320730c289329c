from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from evalcore.gates import Gate, parse_tolerances, validate_gate
from evalcore.stats import Contrast, Mean, Units, judge


def check(successes, metric="success", tolerance=0.02, strict=False):
    both = (
        Mean([n < count for n in range(20)], Units.each_case("trial", 20), is_rate=True)
        for count in (20, successes)
    )
    contrast = Contrast(metric, *both, higher_is_better=True, tolerance=tolerance)
    return judge([contrast], strict=strict)[0]


def test_text():
    gate = Gate([replace(check(20, strict=True), label="success rate")], baseline="old")
    lines = gate.text().splitlines()
    assert " ".join(lines[1].split()) == (
        "success rate higher 1 1 A-B = 0 [-0.1611, 0.1611] 95% 1.0000 0.02 undecided FAIL"
    )
    assert lines[3].startswith("A is old and B is the candidate.")
    assert lines[-3:] == [
        "success rate: undecided, which a strict gate fails.",
        "success rate: about 169 more trials would decide it.",
        "FAIL: 1 of 1 gated checks failed.",
    ]


@pytest.mark.parametrize(
    ("checks", "passed", "start"),
    [
        ([check(5), check(20), check(5, tolerance=None)], False, "FAIL: 1 of 2"),
        (
            [check(20), check(5, tolerance=None)],
            True,
            "PASS: no gated check is shown to be worse, but 1",
        ),
        ([check(20, tolerance=0.5)], True, "PASS: every gated check"),
        ([check(20, tolerance=None)], True, "No difference is shown"),
        ([check(5, tolerance=None)], True, "Compared with the baseline, the candidate is worse on"),
    ],
)
def test_headline(checks, passed, start):
    assert Gate(checks).passed is passed
    assert Gate(checks).headline().startswith(start)


def test_junit_fails_skips_and_keeps_names_as_text():
    checks = [check(5, "<a>\x00"), check(20), check(20, tolerance=0.5), check(5, tolerance=None)]
    [suite] = ElementTree.fromstring(Gate(checks).junit("tool"))
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert [case[0].tag for case in suite] == ["failure", "skipped", "system-out"]
    assert suite[0].get("name") == r"<a>\x00"


def test_a_long_comment_keeps_its_failures_and_fits_github():
    undecided = check(20)
    checks = [replace(undecided, slice=f"task={n}") for n in range(5000)] + [check(5, "<last>")]
    comment = Gate(checks).markdown("tool")
    assert comment.startswith("### tool: FAIL: 1 of 5001")
    assert "| &lt;last&gt; |" in comment
    assert "4901 more checks" in comment
    assert len(comment) < 65_536


def test_tolerances():
    assert parse_tolerances([" a = 1e-2", "x=y=0"]) == {"a": 0.01, "x=y": 0}


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["0.1"], "NAME=VALUE"),
        (["a=5%"], "NAME=VALUE"),
        (["a=1", "a=2"], "twice"),
        (["c=1"], "known names are a, b"),
        (["a=-1"], "0 or more"),
        (["a=nan"], "0 or more"),
        ([], "needs something to gate"),
    ],
)
def test_a_bad_gate_is_refused(texts, cause):
    with pytest.raises(ValueError, match=cause):
        validate_gate(parse_tolerances(texts), ["a", "b"], strict=True)


def test_a_sentence_names_six_checks_and_counts_the_rest():
    checks = [check(5, name, tolerance=None) for name in "abcdefg"]
    assert Gate(checks).headline().endswith("worse on a, b, c, d, e, f and 1 more.")
