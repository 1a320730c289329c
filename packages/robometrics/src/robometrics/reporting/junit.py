"""Gates as JUnit XML, which CI systems show as test results."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalcore.tables import printable
from robometrics.comparison.default_gate import gate_failures, gated_metrics
from robometrics.comparison.records import Check, Outcome, PairedResult
from robometrics.reporting.tables import outcome_words
from robometrics.reporting.verdicts import undecided_reason
from robometrics.results import EvaluationResult

_NOT_XML = dict.fromkeys([0xFFFE, 0xFFFF], "\ufffd")


@dataclass(frozen=True)
class _Case:
    name: str
    failure: str = ""
    skipped: str = ""
    output: str = ""


def render_junit(paired: PairedResult) -> str:
    """One test case for each gated check. An undecided one is skipped, unless that fails it."""
    return _suite([_paired_case(check, paired.unit) for check in paired.checks if check.gated])


def render_plain_junit(a: EvaluationResult, b: EvaluationResult) -> str:
    """One test case for each metric that the default rule gates."""
    failures = gate_failures(a, b)
    return _suite([_Case(name, failures.get(name, "")) for name in gated_metrics(a, b)])


def _paired_case(check: Check, unit: str) -> _Case:
    undecided = check.outcome is Outcome.UNDECIDED and not check.failures
    measured = f"; worsening {check.worsening.text('.4g')}" if check.worsening else ""
    return _Case(
        check.name,
        failure="; ".join(check.failures),
        skipped=undecided_reason(check, unit) if undecided else "",
        output=outcome_words(check.outcome) + measured,
    )


def _suite(cases: Sequence[_Case]) -> str:
    counts = {
        "tests": str(len(cases)),
        "failures": str(sum(bool(case.failure) for case in cases)),
        "errors": "0",
    }
    skipped = str(sum(bool(case.skipped) for case in cases))
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name="robometrics", skipped=skipped)
    for case in cases:
        element = SubElement(suite, "testcase", classname="robometrics", name=_text(case.name))
        for tag, message in ("failure", case.failure), ("skipped", case.skipped):
            if message:
                SubElement(element, tag, message=_text(message))
        if case.output:
            SubElement(element, "system-out").text = _text(case.output)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}'


def _text(text: str) -> str:
    return printable(text).translate(_NOT_XML)
