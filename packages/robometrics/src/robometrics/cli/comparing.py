"""`compare`, `table` and `plan`: is a difference real, and how many trials would show one?"""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.storage import to_json
from robometrics.cli import console, options
from robometrics.cli.files import load_drawn
from robometrics.cli.options import TruthFormat
from robometrics.comparison import default_gate
from robometrics.errors import InputError
from robometrics.results import EvaluationResult

if TYPE_CHECKING:
    from robometrics.comparison import PairedResult


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"
    JUNIT = "junit"


class TableFormat(StrEnum):
    MARKDOWN = "markdown"
    CSV = "csv"
    LATEX = "latex"


class Weights(StrEnum):
    SAMPLES = "samples"
    GROUPS = "groups"


Renderers = dict[Format, Callable[[], str]]
Prediction = Annotated[
    Path | None, typer.Option(help="That system's predictions, for the report to draw.")
]
Unpaired = Annotated[
    bool,
    typer.Option(
        "--unpaired", help="Use this if the systems ran different trials. Their counts may differ."
    ),
]
Weigh = Annotated[
    Weights, typer.Option(help="Give the same weight to each sample, or to each group.")
]


def compare(
    a: Annotated[Path, typer.Argument(help="The result of the old system, the baseline.")],
    b: Annotated[Path, typer.Argument(help="The result of the new system, the candidate.")],
    paired: Annotated[
        bool,
        typer.Option("--paired", help="Use this if both systems were scored on the same samples."),
    ] = False,
    unpaired: Unpaired = False,
    sequential: Annotated[
        bool,
        typer.Option(
            "--sequential", help="With --paired, use a test that you may repeat after every trial."
        ),
    ] = False,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LABEL", help="Also check each value of this label alone, as in --by task."
        ),
    ] = None,
    weigh: Weigh = Weights.SAMPLES,
    tolerance: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="Fail if the metric NAME became worse by more than VALUE."
        ),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail if there are too few data to decide.")
    ] = False,
    report: Annotated[Path | None, typer.Option(help="Also write an HTML report here.")] = None,
    markdown: Annotated[Path | None, typer.Option(help="Also write Markdown here.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Also write JUnit XML here.")] = None,
    json: options.Json = False,
    output: Annotated[Path | None, typer.Option(help="Also write JSON here.")] = None,
    cases: options.Cases = None,
    format: Annotated[Format, typer.Option(help="The format of what is printed.")] = Format.TEXT,
    confidence: options.Confidence = 0.95,
    worst: Annotated[
        int,
        typer.Option(min=0, help="How many of the samples that worsened most to list per metric."),
    ] = 5,
    gt: options.DrawnTruth = None,
    pred_a: Prediction = None,
    pred_b: Prediction = None,
    gt_format: options.GtFormat = TruthFormat.AUTO,
    id_column: options.IdColumn = None,
) -> None:
    """Compare candidate B with baseline A. The exit code is 1 if B fails.

    With --paired or --unpaired, B fails if it is worse by more than chance can explain. Without
    them, B fails if it is worse at all on a metric that has a threshold.
    """
    if paired:
        options.refuse("cannot be used with --paired", unpaired=unpaired)
    else:
        options.refuse("only used with --paired", sequential=sequential, gt=gt)
    if not (paired or unpaired):
        flags = {"tolerance": tolerance, "by": by, "strict": strict, "cases": cases}
        options.refuse("only used with --paired or --unpaired", **flags, weigh=weigh == "groups")
    if report is None or gt is None:
        options.refuse("only used with --report and --gt", gt=gt, pred_a=pred_a, pred_b=pred_b)
    options.protect([a, b, gt, pred_a, pred_b], output, markdown, junit, report, cases)
    results, tested = (EvaluationResult.load(a), EvaluationResult.load(b)), None
    if paired or unpaired:
        from robometrics.comparison import compare_paired, compare_unpaired

        test = partial(compare_paired, worst=worst, sequential=sequential)
        tested = (test if paired else compare_unpaired)(
            *results,
            tolerances=options.named_numbers("--tolerance", tolerance),
            by=by or (),
            strict=strict,
            confidence=confidence,
            weigh=weigh.value,
        )
    passed, renderers = _default_gate(*results) if tested is None else _tested_gate(tested)

    if text := renderers[Format.JSON if json else format]():
        console.print_result(text)
    for kind, path in {Format.JSON: output, Format.MARKDOWN: markdown, Format.JUNIT: junit}.items():
        console.write_output(path, renderers[kind])
    if cases is not None and tested is not None:
        from robometrics.comparison.pairing import pairing_of
        from robometrics.reporting.cases import comparison_cases

        console.write_output(cases, comparison_cases(pairing_of(*results, tested)).csv)
    if report is not None:
        from robometrics.reporting import render_comparison_report

        truth, predicted = load_drawn(
            results[0], gt, gt_format, id_column, baseline=pred_a, candidate=pred_b
        )
        page = render_comparison_report(*results, tested, truth=truth, predicted=predicted)
        console.write_output(report, lambda: page)
    if not passed:
        raise typer.Exit(console.GATE_FAILED)


def _default_gate(a: EvaluationResult, b: EvaluationResult) -> tuple[bool, Renderers]:
    def junit() -> str:
        from robometrics.reporting.verdicts import render_plain_junit

        return render_plain_junit(a, b)

    comparison, failures = a.compare(b), default_gate.gate_failures(a, b)
    console.print_warnings(default_gate.guessed_directions(a, b, default_gate.gated_metrics(a, b)))
    console.print_warnings(() if failures else default_gate.gate_cautions(a, b))
    for name, reason in failures.items():
        console.print_notice(f"failed: {name}: {reason}")
    return not failures, {
        Format.TEXT: comparison.to_text,
        Format.MARKDOWN: comparison.to_markdown,
        Format.JSON: comparison.to_json,
        Format.JUNIT: junit,
    }


def _tested_gate(tested: "PairedResult") -> tuple[bool, Renderers]:
    from robometrics.reporting import verdicts

    return tested.passed, {
        Format.TEXT: lambda: verdicts.render_text(tested),
        Format.MARKDOWN: lambda: verdicts.render_markdown(tested),
        Format.JSON: tested.to_json,
        Format.JUNIT: lambda: verdicts.render_junit(tested),
    }


def table(
    systems: Annotated[
        list[str], typer.Argument(metavar="NAME=FILE...", help="Each system's name and result.")
    ],
    format: Annotated[
        TableFormat, typer.Option(help="The format of the table.")
    ] = TableFormat.MARKDOWN,
    percent: Annotated[bool, typer.Option("--percent", help="Write shares in percent.")] = False,
    output: Annotated[Path | None, typer.Option(help="Write the table to this file.")] = None,
    unpaired: Unpaired = False,
    weigh: Weigh = Weights.SAMPLES,
    confidence: options.Confidence = 0.95,
) -> None:
    """Write a table of several systems for a paper.

    Each value has an interval, and the best is bold. Systems that share a letter cannot be told
    apart.
    """
    from evalcore.papers import paper_table
    from robometrics.comparison.ranking import rank_results

    files: dict[str, Path] = {}
    for system in systems:
        name, _, file = system.partition("=")
        if not (name and file) or name in files:
            raise InputError(f"{system}: expected NAME=FILE, with another name for each system")
        files[name] = Path(file)
    options.protect(files.values(), output)
    results = {name: EvaluationResult.load(file) for name, file in files.items()}
    rankings = rank_results(results, unpaired=unpaired, weigh=weigh.value, confidence=confidence)
    text = paper_table(rankings, format=format.value, percent=percent)
    if output is None:
        console.print_result(text)
    console.write_output(output, lambda: text)


def plan(
    rate: Annotated[float, typer.Option(help="The baseline's success rate, such as 0.9.")],
    drop: Annotated[float, typer.Option(help="The fall in that rate to notice, such as 0.1.")],
    power: Annotated[float, typer.Option(help="The wanted chance of noticing it.")] = 0.8,
    confidence: options.Confidence = 0.95,
    json: options.Json = False,
) -> None:
    """Say how many trials `compare --paired` needs to notice a fall in a success rate."""
    from evalcore.stats import plan_trials
    from robometrics.pooling.intervals import check_confidence

    check_confidence(confidence)
    try:
        trials, chance = plan_trials(rate, drop, power=power, confidence=confidence)
    except ValueError as error:
        raise InputError(str(error)) from error
    plan = {"rate": rate, "drop": drop, "confidence": confidence, "trials": trials, "power": chance}
    console.print_result(
        to_json(plan, indent=None)
        if json
        else f"Run {trials:,} independent trials of each policy. If success falls from {rate:.4g} "
        f"to {rate - drop:.4g},\nthen compare --paired with a tolerance of 0 says worse "
        f"{chance:.1%} of the time."
    )
