"""Commands that score, or check that they could."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pavebench
from pavebench.cli import console, options
from pavebench.cli.results import publish_leaderboard
from pavebench.errors import counted
from pavebench.io.outputs import protect_inputs
from pavebench.records.settings import Resampling, Settings

if TYPE_CHECKING:
    from pavebench.records.results import Scores


def score_manifest(
    manifest: options.Manifest,
    predictions: options.Predictions,
    out: options.OptionalOutput = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a report with the worst cases.")
    ] = None,
    case_file: options.CaseFile = None,
    errors: Annotated[
        Path | None,
        typer.Option(metavar="FILE.geojson", help="Write the missed and extra areas, for a GIS."),
    ] = None,
    allow_guide: options.AllowGuide = False,
    task: options.Tasks = None,
    repair: options.Repair = False,
    edge_tolerance: options.EdgeTolerance = 0.5,
    min_island_area: options.MinIslandArea = 0.0,
    space: options.Space = None,
    axes: options.Axes = None,
    crs: options.Crs = None,
    resize: options.Resize = False,
    padding: options.Padded = None,
    class_id: options.ClassIds = None,
    class_field: options.ClassField = None,
    threshold: options.Threshold = None,
    bridged_holes: options.BridgedHoles = False,
    confidence: options.Confidence = 0.95,
    resamples: options.Resamples = 2000,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Score a submission on a whole dataset."""
    for output in (out, report, case_file, errors):
        protect_inputs(output, listings=[manifest, predictions])
    conventions = options.conventions(
        coordinate_space=space,
        axis_order=axes,
        crs=crs,
        resize=resize,
        padding=padding,
        class_id=class_id,
        class_field=class_field,
        threshold=threshold,
        bridged_holes=bridged_holes,
    )
    cases = pavebench.load_manifest(manifest, allow_guide=allow_guide)
    with console.progress("Scoring") as progress:
        scores = pavebench.score_manifest(
            cases,
            predictions,
            tasks=task or (),
            settings=Settings(
                repair=repair,
                edge_tolerance_m=edge_tolerance,
                min_island_area_m2=min_island_area,
                conventions=conventions,
            ),
            resampling=Resampling(confidence=confidence, resamples=resamples, seed=seed),
            workers=workers,
            progress=progress,
        )
    _publish(scores, out, case_file, as_json)
    if report:
        pavebench.write_report(scores, cases, predictions, report)
        console.print_written(report)
    if errors:
        pavebench.write_errors(scores, cases, predictions, errors)
        console.print_written(errors)


def score(
    case: options.Case,
    predictions: options.Predictions,
    out: options.OptionalOutput = None,
    case_file: options.CaseFile = None,
    allow_guide: options.AllowGuide = False,
    repair: options.Repair = False,
    edge_tolerance: options.EdgeTolerance = 0.5,
    min_island_area: options.MinIslandArea = 0.0,
    space: options.Space = None,
    axes: options.Axes = None,
    crs: options.Crs = None,
    resize: options.Resize = False,
    padding: options.Padded = None,
    class_id: options.ClassIds = None,
    class_field: options.ClassField = None,
    threshold: options.Threshold = None,
    bridged_holes: options.BridgedHoles = False,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Score every prediction that names one case."""
    for output in (out, case_file):
        protect_inputs(output, case, case / "metadata.json", listings=[predictions])
    conventions = options.conventions(
        coordinate_space=space,
        axis_order=axes,
        crs=crs,
        resize=resize,
        padding=padding,
        class_id=class_id,
        class_field=class_field,
        threshold=threshold,
        bridged_holes=bridged_holes,
    )
    settings = Settings(
        repair=repair,
        edge_tolerance_m=edge_tolerance,
        min_island_area_m2=min_island_area,
        conventions=conventions,
    )
    scores = pavebench.score_case(
        case, predictions, allow_guide=allow_guide, settings=settings, workers=workers
    )
    _publish(scores, out, case_file, as_json)


def score_runs(
    manifest: options.Manifest,
    runs: options.Runs,
    out: options.Output,
    html: options.Html = None,
    allow_guide: options.AllowGuide = False,
    repair: options.Repair = False,
    edge_tolerance: options.EdgeTolerance = 0.5,
    min_island_area: options.MinIslandArea = 0.0,
    confidence: options.Confidence = 0.95,
    resamples: options.Resamples = 2000,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Score several systems, and rank them."""
    for page in (out, html):
        protect_inputs(page, listings=[manifest, runs])
    resampling = Resampling(confidence=confidence, resamples=resamples, seed=seed)
    settings = Settings(
        repair=repair, edge_tolerance_m=edge_tolerance, min_island_area_m2=min_island_area
    )
    entries = pavebench.score_runs(
        manifest,
        runs,
        allow_guide=allow_guide,
        settings=settings,
        resampling=resampling,
        workers=workers,
    )
    publish_leaderboard(entries, out, html, resampling, as_json)


def validate(
    manifest: options.Manifest,
    predictions: Annotated[Path | None, typer.Option(help="A submission to check too.")] = None,
    space: options.Space = None,
    axes: options.Axes = None,
    crs: options.Crs = None,
    resize: options.Resize = False,
    padding: options.Padded = None,
    class_id: options.ClassIds = None,
    class_field: options.ClassField = None,
    threshold: options.Threshold = None,
    bridged_holes: options.BridgedHoles = False,
    as_json: options.Json = False,
) -> None:
    """Check a dataset and a submission. Exits 1 on problems."""
    conventions = options.conventions(
        coordinate_space=space,
        axis_order=axes,
        crs=crs,
        resize=resize,
        padding=padding,
        class_id=class_id,
        class_field=class_field,
        threshold=threshold,
        bridged_holes=bridged_holes,
    )
    found = pavebench.validate(manifest, predictions, conventions=conventions)
    if as_json:
        console.print_json(found)
    else:
        for problem in found.problems:
            console.print_result(problem)
        statuses = ", ".join(f"{count} {status}" for status, count in sorted(found.cases.items()))
        console.print_result(
            f"{counted(sum(found.cases.values()), 'case')} ({statuses}), "
            f"{counted(found.predictions, 'prediction')}, {counted(len(found.problems), 'problem')}"
        )
    raise typer.Exit(console.GATE_FAILED if found.problems else 0)


def _publish(scores: "Scores", out: Path | None, case_file: Path | None, as_json: bool) -> None:
    from pavebench.io.score_files import scores_record
    from pavebench.reporting import tables

    if out:
        pavebench.save_scores(scores, out)
        console.print_written(out)
    console.write_output(case_file, lambda: tables.case_rows(scores).csv())
    console.print_warnings(scores.warnings)
    if as_json:
        console.print_json(scores_record(scores))
        return
    for table in (*tables.headline_tables(scores), *tables.group_tables(scores)):
        console.print_result(table.text() + "\n")
    for note in tables.table_notes(scores):
        console.print_result(f"note: {note}")
