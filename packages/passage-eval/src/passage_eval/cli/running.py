"""Commands that run a planner, or score its routes."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.tables import Table
from passage_eval.cli import console
from passage_eval.cli.options import (
    AsJson,
    CasesFile,
    Resume,
    Scheduler,
    SpecFile,
    Workers,
    check_outputs,
)
from passage_eval.errors import InputError

if TYPE_CHECKING:
    from passage_eval.records.runs import SeriesScore


class CoordinateOrder(StrEnum):
    ROW_COL = "row_col"
    XY = "xy"


DatasetPath = Annotated[
    Path | None, typer.Option(help="Where the tasks of --run are, if they have moved.")
]


def init_spec(
    out: Annotated[Path, typer.Option("--output", "--out", help="The file to write.")] = Path(
        "spec.yaml"
    ),
) -> None:
    """Write a starter run spec."""
    from passage_eval.io.specs import write_starter_spec

    write_starter_spec(out)
    console.print_written(out)
    console.print_result("Name your planner and your tasks in it, then try `conform`.")


def conform(
    spec: SpecFile,
    output: Annotated[Path, typer.Option(help="The folder for the checks' records.")],
    as_json: AsJson = False,
) -> None:
    """Check passage-eval itself, then your planner on one task. Exits 1 if a check fails."""
    from passage_eval.execution import conformance
    from passage_eval.io.specs import load_spec

    result = conformance.conform(load_spec(spec), output)
    if as_json:
        console.print_json(result)
    else:
        rows = [(c.name, "pass" if c.passed else "FAIL", c.detail) for c in result.checks]
        console.print_result(Table(["check", "result", "detail"], rows).text())
    if not result.passed:
        raise typer.Exit(console.GATE_FAILED)


def run(
    spec: SpecFile,
    output: Annotated[Path, typer.Option(help="The run's folder. Each seed gets a folder in it.")],
    resume: Resume = False,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Run a planner on every task of a spec, and save each answer."""
    from passage_eval.execution.runner import failed_requests, run_spec
    from passage_eval.io.specs import load_spec
    from passage_eval.parallel import open_executor
    from passage_eval.reporting.tables import failures_table

    source = load_spec(spec)
    with open_executor(workers, scheduler) as executor, console.observer(as_json) as observer:
        try:
            seed_folders = run_spec(
                source, output, resume=resume, executor=executor, observer=observer
            )
        except KeyboardInterrupt:
            console.print_notice("Interrupted. Add --resume to finish the run.")
            raise
    failures = failed_requests(seed_folders)
    if as_json:
        console.print_json({"seed_folders": list(map(str, seed_folders)), "failures": failures})
        return
    console.print_result(f"Saved to {output}.")
    if failures:
        table = failures_table((source.spec.title, failure) for failure in failures)
        console.print_result(f"These requests failed, counting every pass:\n{table.text()}")


def score(
    run: Annotated[Path | None, typer.Option(help="A run's folder, or one seed's.")] = None,
    routes: Annotated[
        Path | None,
        typer.Option(help="Routes made elsewhere, as JSON lines or GeoJSON. Needs --spec."),
    ] = None,
    spec: Annotated[
        Path | None, typer.Option(help="The spec that names the tasks of --routes.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="A new folder: for a copy of --run, or for --routes.")
    ] = None,
    coordinate_order: Annotated[
        CoordinateOrder, typer.Option(help="How --routes writes a cell; x is the column.")
    ] = CoordinateOrder.ROW_COL,
    dataset_path: DatasetPath = None,
    cases: CasesFile = None,
    as_json: AsJson = False,
) -> None:
    """Score saved routes. The planner is never loaded."""
    from passage_eval.execution.importing import import_routes
    from passage_eval.execution.scoring import score_run
    from passage_eval.io.specs import load_spec

    check_outputs([cases], routes, [folder for folder in (run, output) if folder])
    with console.observer(as_json) as observer:
        if run and not (routes or spec):
            scores = score_run(run, output, dataset=dataset_path, observer=observer)
        elif routes and spec and output and not (run or dataset_path):
            source, xy = load_spec(spec), coordinate_order is CoordinateOrder.XY
            import_routes(source, routes, output, xy=xy, observer=observer)
            scores = score_run(output, dataset=source.dataset_path, observer=observer)
        else:
            raise InputError("give --run, or else --routes with --spec and --output")
    console.write_output(cases, lambda: _cases_csv(output or run or Path()))
    print_scores(scores, as_json)


def export_tasks(
    spec: SpecFile,
    output: Annotated[Path, typer.Option(help="A new folder for the tasks.")],
    geotiff: Annotated[
        bool, typer.Option("--geotiff", help="Write GeoTIFF files in place of .npy files.")
    ] = False,
) -> None:
    """Write a spec's tasks without their best routes, for a planner that runs elsewhere."""
    from passage_eval.execution import export
    from passage_eval.io.specs import load_spec

    with console.observer() as observer:
        count = export.export_tasks(load_spec(spec), output, observer, geotiff=geotiff)
    console.print_written(output)
    console.print_result(f"Exported {count:,} tasks.")


def export_routes(
    run: Annotated[Path, typer.Option(help="A run's folder, or the folder of one seed.")],
    output: Annotated[Path, typer.Option(help="The GeoJSON file to write.")],
    references: Annotated[
        bool, typer.Option("--references", help="Write the best routes in place of the planner's.")
    ] = False,
    dataset_path: DatasetPath = None,
) -> None:
    """Write a run's routes as GeoJSON, for QGIS or any other map."""
    from passage_eval.execution import export

    check_outputs([output], None, [run])
    export.export_routes(run, output, dataset_path, references=references)
    console.print_written(output)


def _cases_csv(run: Path) -> str:
    from passage_eval.comparison.cases import list_cases
    from passage_eval.comparison.runs import load_scored_run
    from passage_eval.reporting.tables import cases_table

    scored = load_scored_run(run)
    return cases_table([scored.manifest.spec.title], list_cases([scored])).csv()


def print_scores(scores: "list[SeriesScore]", as_json: bool) -> None:
    from passage_eval.pooling.tally import FailureCounts
    from passage_eval.reporting import tables

    console.print_warnings(note for score in scores for note in score.notes)
    if as_json:
        console.print_json(scores)
        return
    console.print_result(tables.seed_scores_table(scores).text())
    if failures := FailureCounts(f for score in scores for f in score.failures).most_common():
        table = tables.failures_table((scores[0].method_name, failure) for failure in failures)
        console.print_result(f"\n{table.text()}")
