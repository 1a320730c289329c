"""`compare`: the default gate, and the paired one."""

from pathlib import Path
from typing import Annotated

import typer

from robometrics.cli import console, options
from robometrics.cli.files import load_drawn
from robometrics.cli.gates import Format, paired_gate, plain_gate
from robometrics.cli.options import TruthFormat
from robometrics.results import EvaluationResult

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
        gate = paired_gate(*results, tolerances, by or [], strict, confidence, worst)
    else:
        gate = plain_gate(*results)

    files = {Format.JSON: output, Format.MARKDOWN: markdown, Format.JUNIT: junit}
    console.say(gate.renderers[Format.JSON if json else format]())
    for kind, path in files.items():
        console.write(path, gate.renderers[kind])
    if report is not None:
        from robometrics.reporting import render_comparison_report

        truth, predicted = load_drawn(gt, gt_format, id_column, baseline=pred_a, candidate=pred_b)
        page = render_comparison_report(*results, gate.paired, truth=truth, predicted=predicted)
        console.write(report, lambda: page)
    if not gate.passed:
        raise typer.Exit(console.GATE_FAILED)
