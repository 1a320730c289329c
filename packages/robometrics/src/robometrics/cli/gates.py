"""The two gates of `compare`, each with its verdict and its forms of output."""

from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from robometrics.cli import console
from robometrics.results import EvaluationResult
from robometrics.results.gate import gate_cautions, gate_failures

if TYPE_CHECKING:
    from robometrics.comparison import PairedResult


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"
    JUNIT = "junit"


class Gate(NamedTuple):
    passed: bool
    renderers: dict[Format, Callable[[], str]]
    paired: "PairedResult | None" = None


def plain_gate(a: EvaluationResult, b: EvaluationResult) -> Gate:
    def junit() -> str:
        from robometrics.reporting.junit import render_plain_junit

        return render_plain_junit(a, b)

    comparison, failures = a.compare(b), gate_failures(a, b)
    for caution in () if failures else gate_cautions(a, b):
        console.tell(f"warning: {caution}")
    for name, reason in failures.items():
        console.tell(f"failed: {name}: {reason}")
    renderers = {
        Format.TEXT: comparison.to_text,
        Format.MARKDOWN: comparison.to_markdown,
        Format.JSON: comparison.to_json,
        Format.JUNIT: junit,
    }
    return Gate(not failures, renderers)


def paired_gate(
    a: EvaluationResult,
    b: EvaluationResult,
    tolerances: dict[str, float],
    by: list[str],
    strict: bool,
    confidence: float,
    worst: int,
) -> Gate:
    from robometrics.comparison import compare_paired
    from robometrics.reporting import render_junit, verdicts

    paired = compare_paired(
        a, b, tolerances=tolerances, by=by, strict=strict, confidence=confidence, worst=worst
    )
    renderers = {
        Format.TEXT: lambda: verdicts.render_text(paired),
        Format.MARKDOWN: lambda: verdicts.render_markdown(paired),
        Format.JSON: paired.to_json,
        Format.JUNIT: lambda: render_junit(paired),
    }
    return Gate(paired.passed, renderers, paired)
