"""Commands that test the differences between systems."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import pavebench
from evalcore.storage import to_json
from pavebench.cli import console, options
from pavebench.errors import InputError, located
from pavebench.io.outputs import protect_inputs
from pavebench.records.settings import Resampling


class TableFormat(StrEnum):
    MARKDOWN = "markdown"
    CSV = "csv"
    LATEX = "latex"


AcrossTracks = Annotated[bool, Option("--across-tracks", help="Allow systems of different tracks.")]


def compare(
    baseline: Annotated[Path, Argument(help="The baseline's score file.")],
    candidate: Annotated[Path, Argument(help="The candidate's score file.")],
    tolerance: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE",
            help="Gate this metric: fail if it is worse by more than VALUE. Can be repeated.",
        ),
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Also fail if a gated check is undecided.")
    ] = False,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write an HTML report.")] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Write a Markdown comment for a pull request.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")] = None,
    case_file: options.CaseFile = None,
    as_json: options.Json = False,
    out: Annotated[Path | None, Option("--output", "--out", help="Save the JSON here.")] = None,
    manifest: Annotated[
        Path | None, Option(help="The dataset, if the report should draw cases.")
    ] = None,
    predictions: Annotated[
        list[Path] | None,
        Option(help="With --manifest, give this twice: the baseline's, then the candidate's."),
    ] = None,
    across_tracks: AcrossTracks = False,
    confidence: options.Confidence = 0.95,
    resamples: options.Resamples = 2000,
    seed: options.Seed = 0,
) -> None:
    """Say whether two systems really differ. Exits 1 if a gated check fails."""
    from evalcore.gates import parse_tolerances
    from pavebench.reporting.comparisons import compared_rows, gate_of

    for output in (out, report, markdown, junit, case_file):
        protect_inputs(output, baseline, candidate, listings=[manifest, *(predictions or ())])
    try:
        tolerances = parse_tolerances(tolerance or ())
    except ValueError as error:
        raise InputError(str(error)) from error
    resampling = Resampling(confidence=confidence, resamples=resamples, seed=seed)
    both = pavebench.load_scores(baseline), pavebench.load_scores(candidate)
    names = [
        each.name if baseline.name != candidate.name else str(each)
        for each in (baseline, candidate)
    ]
    with located(f"{baseline} and {candidate}"):
        comparison = pavebench.compare(
            *both,
            across_tracks=across_tracks,
            resampling=resampling,
            tolerances=tolerances,
            strict=strict,
        )
        if report:
            pavebench.write_comparison_report(
                comparison,
                *both,
                report,
                names=names,
                manifest=manifest,
                predictions=predictions or (),
            )
            console.print_written(report)
    gate = gate_of(comparison, names)
    console.print_warnings(comparison.warnings)
    console.write_output(out, lambda: to_json(comparison))
    console.write_output(markdown, lambda: gate.markdown("pavebench"))
    console.write_output(junit, lambda: gate.junit("pavebench"))
    console.write_output(case_file, lambda: compared_rows(*both).csv())
    if as_json:
        console.print_json(comparison)
    else:
        console.print_result(gate.text())
    raise typer.Exit(0 if comparison.passed else console.GATE_FAILED)


def table(
    systems: Annotated[
        list[str], Argument(metavar="NAME=FILE...", help="Each system's name and score file.")
    ],
    form: Annotated[
        TableFormat, Option("--format", help="The table's format.")
    ] = TableFormat.MARKDOWN,
    percent: Annotated[bool, Option("--percent", help="Write fractions as percentages.")] = False,
    out: options.OptionalOutput = None,
    across_tracks: AcrossTracks = False,
    confidence: options.Confidence = 0.95,
    resamples: options.Resamples = 2000,
    seed: options.Seed = 0,
) -> None:
    """Write a paper's table of several systems."""
    files: dict[str, Path] = {}
    for text in systems:
        name, _, file = text.partition("=")
        if not name or not file or name in files:
            raise InputError(f"give each system as NAME=FILE, with a name of its own; got {text!r}")
        files[name] = Path(file)
    protect_inputs(out, *files.values())
    written = pavebench.table(
        {name: pavebench.load_scores(file) for name, file in files.items()},
        format=form.value,
        percent=percent,
        across_tracks=across_tracks,
        resampling=Resampling(confidence=confidence, resamples=resamples, seed=seed),
    )
    console.write_output(out, lambda: written)
    if out is None:
        console.print_result(written)
