"""`validate`, `report` and `history`: looking into files without scoring them."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.storage import to_json
from evalcore.tables import Table
from robometrics.cli import console, options
from robometrics.cli.options import TruthFormat
from robometrics.results import EvaluationResult
from robometrics.results.encoding import number

if TYPE_CHECKING:
    from robometrics.io import Dataset


class HistoryFormat(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"


def validate(
    path: Annotated[Path, typer.Argument(help="A CSV or JSON trajectory.")],
    output: Annotated[Path | None, typer.Option(help="Also write the findings as JSON.")] = None,
    json: options.Json = False,
) -> None:
    """List what is wrong with a trajectory file. The exit code is 1 if there is a fault."""
    from robometrics.validation import validate_dataset

    options.protect([path], output)
    findings = validate_dataset(path)
    console.print_result(findings.to_json() if json else findings.to_text())
    console.write_output(output, findings.to_json)
    if not findings.passed:
        raise typer.Exit(console.GATE_FAILED)


def report(
    result: Annotated[Path, typer.Argument(help="A result file, as evaluate or slam writes it.")],
    output: Annotated[Path, typer.Option(help="Where to write the page.")],
    gt: options.DrawnTruth = None,
    pred: Annotated[Path | None, typer.Option(help="The predictions, to draw beside --gt.")] = None,
    gt_format: options.GtFormat = TruthFormat.AUTO,
    id_column: options.IdColumn = None,
    worst: Annotated[int, typer.Option(min=0, help="How many of the worst samples to draw.")] = 6,
    cases: options.Cases = None,
) -> None:
    """Write a result as one self-contained HTML page."""
    from robometrics.reporting import write_html_report
    from robometrics.reporting.cases import result_cases

    if gt is None:
        options.refuse("only used with --gt", pred=pred)
    options.protect([result, gt, pred], output, cases)
    stored = EvaluationResult.load(result)
    console.write_output(cases, lambda: result_cases(stored).csv())
    truth, predicted = load_drawn(stored, gt, gt_format, id_column, prediction=pred)
    write_html_report(
        result, output, truth=truth, predicted=predicted.get("prediction"), worst=worst
    )
    console.print_written(output)


def history(
    directory: Annotated[Path, typer.Argument(help="A folder of *_eval.json or *.eval.json.")],
    metric: Annotated[str | None, typer.Option(help="Show one metric and its trend.")] = None,
    format: Annotated[HistoryFormat, typer.Option(help="What to print.")] = HistoryFormat.MARKDOWN,
    json: options.Json = False,
) -> None:
    """Print a table of the results of a training run's checkpoints."""
    from robometrics.history import EvaluationHistory

    checkpoints = EvaluationHistory.from_directory(directory)
    as_json = json or format is HistoryFormat.JSON
    if not checkpoints.steps():
        console.print_notice(f"warning: {directory}: holds no *_eval.json or *.eval.json file")
    if metric is None:
        console.print_result(checkpoints.to_json() if as_json else checkpoints.to_markdown())
        return
    values, trend = checkpoints.metric_values(metric), checkpoints.trend(metric)
    if as_json:
        console.print_result(
            to_json({"metric": metric, "trend": trend, "values": values}, indent=None)
        )
    else:
        rows = [[str(step), number(value)] for step, value in values.items()]
        console.print_result(Table(["Step", metric], rows, right=[1]).markdown())
        console.print_result(f"Trend: {number(trend)}")


def load_drawn(
    result: EvaluationResult,
    gt: Path | None,
    gt_format: TruthFormat,
    id_column: str | None,
    **predictions: Path | None,
) -> "tuple[Dataset | None, dict[str, Dataset]]":
    """The ground truth and those of the predictions that were given, for a report to draw."""
    from robometrics.datasets import load_predictions
    from robometrics.evaluator.forecasts import BENCHMARKS
    from robometrics.io import load_dataset

    if gt is None:
        return None, {}
    rules = BENCHMARKS.get(str(result.provenance and result.provenance.settings.get("benchmark")))
    format = rules.truth_format if rules and gt_format is TruthFormat.AUTO else gt_format.value
    truth = load_dataset(gt, format, id_column=id_column)
    given = {name: path for name, path in predictions.items() if path is not None}
    return truth, {name: load_predictions(path, truth, id_column) for name, path in given.items()}
