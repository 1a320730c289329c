"""Commands on several submissions."""

import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import sospa_eval
from evalcore.schemas import Verdict
from sospa_eval.cli import console, options
from sospa_eval.cli.options import ResamplingFlags, ScoringFlags
from sospa_eval.cli.scoring import score
from sospa_eval.errors import InputError, InputWarning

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
    resampling: ResamplingFlags,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit 1 if the mean is shown to be worse.")
    ] = False,
    as_json: options.AsJson = False,
    gts: options.OptionalTruth = None,
    scoring: ScoringFlags,
    workers: options.Workers = None,
) -> None:
    """Say whether two submissions on the same truth really differ."""
    from sospa_eval.comparison import require_comparable
    from sospa_eval.reporting.tables import comparison_text

    pair = [_evaluation(path, gts, scoring, workers) for path in (baseline, candidate)]
    require_comparable(dict(zip((str(baseline), str(candidate)), pair, strict=True)))
    comparison = sospa_eval.compare(*pair, **vars(resampling))
    console.print_warnings(comparison.mean.difference.warnings)
    if as_json:
        names = {"baseline": baseline, "candidate": candidate}
        judged = {"mean": comparison.mean, "details": comparison.details}
        console.print_json(_COMPARISON_FORMAT | names | judged)
    else:
        console.print_result(comparison_text(comparison, str(baseline), str(candidate)))
    if fail_if_worse and comparison.mean.verdict is Verdict.WORSE:
        raise typer.Exit(console.GATE_FAILED)


def table(
    submissions: Annotated[list[str], typer.Argument(metavar="[NAME=]FILE...", help=_EITHER)],
    *,
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the first.")
    ] = None,
    format: Annotated[
        TableFormat | None, typer.Option(help="Default: by --output's ending, else markdown.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Write here instead of printing.")] = None,
    resampling: ResamplingFlags,
    gts: options.OptionalTruth = None,
    scoring: ScoringFlags,
    workers: options.Workers = None,
) -> None:
    """Write a paper's table. Differences from the baseline are Holm-corrected."""
    from sospa_eval.reporting import paper

    paths = _named_paths(submissions)
    options.protect_inputs(output, gts, resampling.groups, *paths.values())
    evaluations = {name: _evaluation(path, gts, scoring, workers) for name, path in paths.items()}
    baseline = next(iter(paths)) if baseline is None else baseline
    comparisons = sospa_eval.compare_many(evaluations, baseline, **vars(resampling))
    console.print_warnings(
        note for each in comparisons.values() for note in each.difference.warnings
    )

    rows = paper.standings(evaluations, comparisons)
    format = format or _FORMAT_BY_SUFFIX.get(output.suffix.lower() if output else "")
    if format is TableFormat.CSV:
        text = paper.as_csv(rows)
    else:
        write = paper.as_latex if format is TableFormat.LATEX else paper.as_markdown
        text = write(rows, paper.caption(rows, evaluations[baseline]))
    if output is None:
        console.print_result(text)
    console.write_output(output, lambda: text)


def _evaluation(
    path: Path, gts: Path | None, scoring: ScoringFlags, workers: int | None
) -> "sospa_eval.Evaluation":
    if gts is None:
        scoring.require_unused()
        evaluation = sospa_eval.load_result(path)
    else:
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            evaluation = score(gts, path, scoring.settings(), workers)
    console.print_warnings(f"{path}: {message}" for message in evaluation.warnings)
    return evaluation


def _named_paths(submissions: list[str]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for text in submissions:
        # Both a name and a path may hold "=", as in lr=0.1=runs/epoch=3.json.
        splits = [(text[:at], text[at + 1 :]) for at, char in enumerate(text) if char == "="]
        readings = [(Path(text).stem, text), *splits]
        name, path = next((each for each in readings if Path(each[1]).is_file()), readings[-1])
        if name in paths:
            raise InputError(f"two submissions are called {name!r}; name them as NAME=FILE")
        paths[name] = Path(path)
    return paths
