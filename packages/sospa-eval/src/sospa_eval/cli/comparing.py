"""Commands on several submissions."""

import warnings
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import msgspec
import typer

import sospa_eval
from sospa_eval.cli import console, options
from sospa_eval.cli.options import IntervalFlags, ScoringFlags
from sospa_eval.cli.scoring import score
from sospa_eval.errors import InputError, InputWarning
from sospa_eval.records.results import Evaluation
from sospa_eval.records.settings import metric_of

_EITHER = "A result file or, with --gts, a submission."
_COMPARISON_FORMAT = {"format": "sospa-eval/comparison", "format_version": 1}


class TableFormat(StrEnum):
    MARKDOWN = "markdown"
    CSV = "csv"
    LATEX = "latex"


_FORMAT_BY_SUFFIX = {".csv": TableFormat.CSV, ".tex": TableFormat.LATEX}


def compare(
    baseline: Annotated[Path, typer.Argument(help=_EITHER)],
    candidate: Annotated[Path, typer.Argument(help=_EITHER)],
    *,
    tolerance: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="Fail if this score is worse by more than VALUE, as in mAP=0.01. Can be repeated.",
        ),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail if a gated check is undecided.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML report.")
    ] = None,
    markdown: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a Markdown comment for a pull request."),
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    as_json: options.AsJson = False,
    fail_if_worse: Annotated[
        bool,
        typer.Option(
            "--fail-if-worse",
            help="Gate the overall score, with a tolerance of 0 unless one is given.",
        ),
    ] = False,
    by: options.Slices = None,
    cases: options.Cases = None,
    intervals: IntervalFlags,
    gts: options.OptionalTruth = None,
    scoring: ScoringFlags,
    workers: options.Workers = None,
) -> None:
    """Say whether two submissions on the same truth really differ."""
    from evalcore.gates import parse_tolerances
    from sospa_eval.comparison import require_comparable
    from sospa_eval.reporting import tables

    paths = [baseline, candidate]
    options.protect_inputs(
        [report, markdown, junit, cases], *paths, gts, intervals.groups, by, scoring.gt_tracks
    )
    try:
        tolerances = parse_tolerances(tolerance or ())
    except ValueError as error:
        raise InputError(str(error)) from None
    pair = [_evaluation(path, gts, scoring, intervals, workers) for path in paths]
    require_comparable(dict(zip(map(str, paths), pair, strict=True)))
    if fail_if_worse:
        tolerances.setdefault(pair[0].settings.mean_name, 0.0)
    found = sospa_eval.compare(
        *pair, tolerances=tolerances, strict=strict, by=by, **vars(intervals)
    )
    console.print_warnings(found.warnings)
    of_results = (
        f"{path.name}: {text}"
        for path, each in zip(paths, pair, strict=True)
        for text in each.warnings
    )
    all_warnings = [*of_results, *found.warnings]
    names = [
        path.name if baseline.name != candidate.name else "/".join(path.parts[-2:])
        for path in paths
    ]
    gate = tables.gate_of(found, pair, names)

    def page() -> str:
        from sospa_eval.reporting.page import comparison_page

        return comparison_page(gate, all_warnings, pair, gts, [*paths])

    console.write_output(report, page)
    console.write_output(
        markdown,
        lambda: replace(
            gate, notes=[*gate.notes, *(f"Warning: {text}." for text in all_warnings)]
        ).markdown("sospa-eval"),
    )
    console.write_output(junit, lambda: gate.junit("sospa-eval"))
    console.write_output(
        cases, lambda: tables.change_table(tables.changed_scenes(*pair), pair[0].settings).csv()
    )
    if as_json:
        files = {"baseline": baseline, "candidate": candidate}
        judged = msgspec.structs.asdict(found) | {"warnings": all_warnings}
        console.print_json(_COMPARISON_FORMAT | files | judged)
    else:
        console.print_result(gate.text())
    if not found.passed:
        raise typer.Exit(console.GATE_FAILED)


def table(
    submissions: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME=FILE...",
            help=f"{_EITHER} Repeat a NAME with a result of another metric to add its columns.",
        ),
    ],
    *,
    format: Annotated[
        TableFormat | None, typer.Option(help="Default: by the ending of --output, else markdown.")
    ] = None,
    percent: Annotated[
        bool, typer.Option("--percent", help="Write fractions as percentages.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here instead of printing.")
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Also list the differences from this system.",
        ),
    ] = None,
    intervals: IntervalFlags,
    gts: options.OptionalTruth = None,
    scoring: ScoringFlags,
    workers: options.Workers = None,
) -> None:
    """Write a table for a paper, with intervals, and letters that mark real differences."""
    from sospa_eval.comparison import rank
    from sospa_eval.pooling.study import study_of
    from sospa_eval.reporting import paper

    named = [*map(_named_path, submissions)]
    options.protect_inputs(
        [output], gts, intervals.groups, scoring.gt_tracks, *(path for _, path in named)
    )
    by_metric: dict[str, dict[str, Evaluation]] = {}
    for name, path in named:
        result = _evaluation(path, gts, scoring, intervals, workers)
        systems = by_metric.setdefault(metric_of(result.settings).name, {})
        if systems.setdefault(name, result) is not result:
            raise InputError(
                f"two results of one metric are called {name!r}; name them as NAME=FILE"
            )
    examples = [next(iter(systems.values())) for systems in by_metric.values()]
    if any({*each.tokens} != {*examples[0].tokens} for each in examples):
        raise InputError("the results of the different metrics are not of the same scenes")
    studies = [study_of(example, by=None, **vars(intervals)) for example in examples]
    console.print_warnings(text for study in studies for text in study.warnings)
    ranked = [
        (example.settings, [*rank(systems, study, intervals.confidence)])
        for example, study, systems in zip(examples, studies, by_metric.values(), strict=True)
    ]

    format = format or _FORMAT_BY_SUFFIX.get(
        output.suffix.lower() if output else "", TableFormat.MARKDOWN
    )
    differences = {}
    if baseline is not None or format is TableFormat.CSV:
        systems = next(iter(by_metric.values()))
        found = sospa_eval.compare_many(systems, baseline or named[0][0], **vars(intervals))
        differences = {name: found.get(name) for name in systems}
    results = by_metric.values()
    text = paper.table_text(paper.columns(ranked), differences, results, format.value, percent)
    if output is None:
        console.print_result(text)
    console.write_output(output, lambda: text)


def _evaluation(
    path: Path,
    gts: Path | None,
    scoring: ScoringFlags,
    intervals: IntervalFlags,
    workers: int | None,
) -> Evaluation:
    if gts is None:
        evaluation, _ = scoring.stored(path)
    else:
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            evaluation = score(gts, path, scoring, intervals, workers)
    console.print_warnings(f"{path}: {message}" for message in evaluation.warnings)
    return evaluation


def _named_path(text: str) -> tuple[str, Path]:
    """Both a name and a path may hold "=", as in lr=0.1=runs/epoch=3.json."""
    splits = [(text[:at], text[at + 1 :]) for at, char in enumerate(text) if char == "="]
    readings = [(Path(text).stem, text), *splits]
    name, path = next((each for each in readings if Path(each[1]).is_file()), readings[-1])
    return name, Path(path)
