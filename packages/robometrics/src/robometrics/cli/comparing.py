"""`compare`: the default gate, and the paired one."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from robometrics.cli import console, options
from robometrics.cli.files import load_drawn
from robometrics.cli.options import TruthFormat
from robometrics.comparison.default_gate import gate_cautions, gate_failures
from robometrics.results import EvaluationResult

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


Prediction = Annotated[Path | None, typer.Option(help="That side's predictions, to draw.")]


def compare(
    a: Annotated[Path, typer.Argument(help="The baseline's result.")],
    b: Annotated[Path, typer.Argument(help="The candidate's result.")],
    format: Annotated[Format, typer.Option(help="What to print.")] = Format.TEXT,
    json: options.Json = False,
    paired: Annotated[
        bool, typer.Option("--paired", help="Fail only on a regression that is beyond noise.")
    ] = False,
    tolerance: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Gate this metric, accepting so much worsening."),
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also gate each slice of this label.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail undecided checks too.")] = False,
    confidence: options.Confidence = 0.95,
    worst: Annotated[int, typer.Option(min=0, help="Regressed samples to list a metric.")] = 5,
    output: Annotated[Path | None, typer.Option(help="Also write JSON here.")] = None,
    markdown: Annotated[Path | None, typer.Option(help="Also write Markdown here.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Also write JUnit XML here.")] = None,
    report: Annotated[Path | None, typer.Option(help="Also write an HTML report here.")] = None,
    gt: options.DrawnTruth = None,
    pred_a: Prediction = None,
    pred_b: Prediction = None,
    gt_format: options.GtFormat = TruthFormat.AUTO,
    id_column: options.IdColumn = None,
) -> None:
    """Compare candidate B with baseline A. Exits 1 if the gate fails."""
    if not paired:
        options.refuse("only used with --paired", tolerance=tolerance, by=by, strict=strict, gt=gt)
    if report is None or gt is None:
        options.refuse("only used with --report and --gt", gt=gt, pred_a=pred_a, pred_b=pred_b)
    options.protect([a, b, gt, pred_a, pred_b], output, markdown, junit, report)
    results = EvaluationResult.load(a), EvaluationResult.load(b)
    if paired:
        tolerances = options.named_numbers("--tolerance", tolerance)
        gate = _paired_gate(*results, tolerances, by or [], strict, confidence, worst)
    else:
        gate = _plain_gate(*results)

    files = {Format.JSON: output, Format.MARKDOWN: markdown, Format.JUNIT: junit}
    if text := gate.renderers[Format.JSON if json else format]():
        console.print_result(text)
    for kind, path in files.items():
        console.write_output(path, gate.renderers[kind])
    if report is not None:
        from robometrics.reporting import render_comparison_report

        truth, predicted = load_drawn(gt, gt_format, id_column, baseline=pred_a, candidate=pred_b)
        page = render_comparison_report(*results, gate.paired, truth=truth, predicted=predicted)
        console.write_output(report, lambda: page)
    if not gate.passed:
        raise typer.Exit(console.GATE_FAILED)


def _plain_gate(a: EvaluationResult, b: EvaluationResult) -> Gate:
    def junit() -> str:
        from robometrics.reporting.junit import render_plain_junit

        return render_plain_junit(a, b)

    comparison, failures = a.compare(b), gate_failures(a, b)
    for caution in () if failures else gate_cautions(a, b):
        console.print_notice(f"warning: {caution}")
    for name, reason in failures.items():
        console.print_notice(f"failed: {name}: {reason}")
    renderers = {
        Format.TEXT: comparison.to_text,
        Format.MARKDOWN: comparison.to_markdown,
        Format.JSON: comparison.to_json,
        Format.JUNIT: junit,
    }
    return Gate(not failures, renderers)


def _paired_gate(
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
