"""Commands on one submission or one truth."""

import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import msgspec
import typer

import sospa_eval
from sospa_eval.cli import console, options
from sospa_eval.cli.options import IntervalFlags, ScoringFlags
from sospa_eval.errors import InputError
from sospa_eval.records.settings import Settings, roi_text


def evaluate(
    gts: options.Truth,
    preds: options.Predictions,
    scoring: ScoringFlags,
    intervals: IntervalFlags,
    by: options.Slices = None,
    worst: options.Worst = 3,
    workers: options.Workers = None,
    output_dir: Annotated[
        Path, typer.Option(help="The folder for a result file that is named by the time.")
    ] = Path("test_light"),
    output: Annotated[
        Path | None, typer.Option(help="The result file to write, instead of one in --output-dir.")
    ] = None,
    cases: options.Cases = None,
    as_json: options.AsJson = False,
) -> None:
    """Score a submission, explain the score, and write a result file."""
    from sospa_eval.io.result_file import summary
    from sospa_eval.reporting.tables import evaluation_text, warnings_of

    options.protect_inputs([output, cases], gts, preds, intervals.groups, by, scoring.gt_tracks)
    evaluation = score(gts, preds, scoring, intervals, workers)
    analysis = sospa_eval.analyse(evaluation, worst=worst, by=by, **vars(intervals))
    console.print_warnings(warnings_of(analysis))
    output = output or _dated_path(output_dir, evaluation.settings)
    sospa_eval.save_result(evaluation, output, analysis)
    if as_json:
        console.print_json(summary(evaluation, analysis))
    else:
        console.print_result(evaluation_text(evaluation, analysis))
    console.print_written(output)
    console.write_output(cases, lambda: _cases_csv(evaluation))


def report(
    *,
    result: Annotated[
        Path | None, typer.Argument(help="A result file. Without one, --preds is scored first.")
    ] = None,
    gts: options.OptionalTruth = None,
    preds: options.OptionalPredictions = None,
    output: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    cases: options.Cases = None,
    worst: options.Worst = 6,
    by: options.Slices = None,
    intervals: IntervalFlags,
    scoring: ScoringFlags,
    workers: options.Workers = None,
) -> None:
    """Write an HTML report. With --gts and --preds it draws the worst scenes."""
    from sospa_eval.pooling.analysis import ranked_scenes
    from sospa_eval.reporting.tables import warnings_of

    options.protect_inputs(
        [output, cases], result, gts, preds, intervals.groups, by, scoring.gt_tracks
    )
    if result is not None:
        evaluation, analysis = scoring.stored(result)
    elif gts is not None and preds is not None:
        evaluation, analysis = score(gts, preds, scoring, intervals, workers), None
    else:
        raise InputError("give a result file, or --gts, --preds and --roi-size")
    if analysis and by is None and intervals == IntervalFlags(resamples=intervals.resamples):
        analysis = msgspec.structs.replace(analysis, worst_scenes=ranked_scenes(evaluation)[:worst])
    else:
        analysis = sospa_eval.analyse(evaluation, worst=worst, by=by, **vars(intervals))
    console.print_warnings(warnings_of(analysis))
    sospa_eval.write_report(evaluation, output, gts=gts, preds=preds, analysis=analysis)
    console.print_written(output)
    console.write_output(cases, lambda: _cases_csv(evaluation))


def convert(
    gts: Annotated[Path, typer.Argument(help="A truth file.")],
    output: Annotated[
        Path | None, typer.Option(help="Default: the same name, ending in .json.")
    ] = None,
) -> None:
    """Turn a truth pickle into JSON, running no code from it."""
    from sospa_eval.io.conversion import convert_truth

    if output is None:
        output = gts.with_suffix(".json")
        if output.exists():
            raise InputError(f"{output}: exists already; name it with --output to replace it")
    if output.suffix.lower() != ".json":
        raise InputError(f"{output}: the name must end in .json, to be read as JSON")
    options.protect_inputs([output], gts)
    console.print_result(f"Converted {convert_truth(gts, output)} scenes.")
    console.print_written(output)


def score(
    gts: Path, preds: Path, scoring: ScoringFlags, intervals: IntervalFlags, workers: int | None
) -> "sospa_eval.Evaluation":
    from sospa_eval._jit import announcing_compilation

    settings = scoring.settings()
    with announcing_compilation(_announce), console.progress(f"scoring {preds.name}") as advance:
        return sospa_eval.evaluate(
            gts,
            preds,
            settings,
            workers=workers,
            progress=advance,
            groups=intervals.groups if settings.consistency else None,
            gt_tracks=scoring.gt_tracks,
        )


def _announce() -> None:
    if sys.stderr.isatty():
        console.print_notice(
            "Compiling the scoring code. This happens once, and takes some seconds."
        )


def _cases_csv(evaluation: "sospa_eval.Evaluation") -> str:
    from sospa_eval.pooling.analysis import ranked_scenes
    from sospa_eval.reporting.tables import case_table

    return case_table(evaluation, ranked_scenes(evaluation)).csv()


def _dated_path(folder: Path, settings: Settings) -> Path:
    """The original's name. A second run within one second takes the next free one."""
    stem, moment = f"{roi_text(settings.roi_size)}_{settings.metric}", datetime.now()
    while (path := folder / f"{stem}_{moment:%Y%m%d_%H%M%S}.json").exists():
        moment += timedelta(seconds=1)
    return path
