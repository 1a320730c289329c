"""Commands that draw conclusions from scored runs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from passage_eval.cli import console
from passage_eval.cli.options import AsJson
from passage_eval.errors import InputError


class SwapTest(StrEnum):
    MONTE_CARLO = "monte_carlo"
    EXACT = "exact"


class Format(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"
    HTML = "html"


def compare(
    run: Annotated[
        list[Path] | None,
        typer.Option(help="A run's folder, with all its seeds; give two or more."),
    ] = None,
    score: Annotated[
        list[Path] | None, typer.Option(help="One seed's folder, in place of --run.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Save the comparison, as JSON.")] = None,
    resamples: Annotated[
        int | None,
        typer.Option(
            "--resamples",
            "--bootstrap-resamples",
            help="Block draws, and swaps: 10000 by default, or 2000 with --score.",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            "--seed",
            "--bootstrap-seed",
            min=0,
            help="Seed of the draws: 1234 by default, or 0 with --score.",
        ),
    ] = None,
    confidence: Annotated[
        float, typer.Option(help="Level of the intervals; the tests use 1 minus it.")
    ] = 0.95,
    swap_test: Annotated[
        SwapTest, typer.Option(help="Draw swaps at random, or try them all (up to 16 blocks).")
    ] = SwapTest.MONTE_CARLO,
    primary_repeat_index: Annotated[
        int | None, typer.Option(help="The warm repeat to judge; by default each spec's own.")
    ] = None,
    odd_spec: Annotated[
        Path | None, typer.Option(help="Axes and bin edges by which to split the results.")
    ] = None,
    require_identical_limits: Annotated[
        bool, typer.Option("--require-identical-limits", help="Refuse budgets that differ.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Give the verdict on each pair of runs, scoring them first if need be."""
    from passage_eval.comparison.compare import compare_runs
    from passage_eval.comparison.resampling import Resampling
    from passage_eval.comparison.runs import load_scored_run
    from passage_eval.comparison.strata import read_strata_spec
    from passage_eval.reporting.text import terminal_report

    folders = run or score or []
    if len(folders) < 2 or (run and score):
        raise InputError("give --run two or more times, or else --score two or more times")
    _check_output(output, odd_spec, folders)
    defaults = Resampling() if run else Resampling(resamples=2000, seed=0)
    resampling = Resampling(
        resamples=defaults.resamples if resamples is None else resamples,
        seed=defaults.seed if seed is None else seed,
        confidence=confidence,
        swap_test=swap_test.value,
    )
    strata = read_strata_spec(odd_spec) if odd_spec else None
    with console.observer(as_json) as observer:
        runs = [
            load_scored_run(folder, repeat_index=primary_repeat_index, observer=observer)
            for folder in folders
        ]
    result = compare_runs(
        runs, resampling, strata=strata, identical_limits=require_identical_limits
    )
    if output:
        result.write(output)
        console.print_written(output)
    if as_json:
        console.print_json(result)
    else:
        console.print_result(terminal_report(result))


def report(
    output: Annotated[Path, typer.Option(help="The report: .html, .json, or else Markdown.")],
    compare: Annotated[Path | None, typer.Option(help="What `compare --output` saved.")] = None,
    run: Annotated[Path | None, typer.Option(help="One run, in place of --compare.")] = None,
    format: Annotated[Format | None, typer.Option(help="Overrides the file's suffix.")] = None,
    worst: Annotated[
        int, typer.Option(min=0, max=12, metavar="N", help="Routes to draw for each planner.")
    ] = 6,
) -> None:
    """Write a comparison, or one run's results, as HTML, Markdown or JSON."""
    from passage_eval.comparison.compare import compare_runs
    from passage_eval.comparison.records import Comparison
    from passage_eval.comparison.resampling import Resampling
    from passage_eval.comparison.runs import load_scored_run
    from passage_eval.reporting.page import write_report

    _check_output(output, compare, [run] if run else [])
    if compare and not run:
        comparison = Comparison.read(compare)
    elif run and not compare:
        comparison = compare_runs([load_scored_run(run)], Resampling())
    else:
        raise InputError("give either --compare or --run")
    write_report(comparison, output, format.value if format else None, worst=worst)
    console.print_written(output)


def trustworthiness(
    run: Annotated[Path, typer.Option(help="The run to assess.")],
    matched: Annotated[
        Path | None, typer.Option(help="The same planner on a random split, for the Geo axis.")
    ] = None,
    oracle: Annotated[
        Path | None, typer.Option(help="Exact A* on the same tasks, for the Eff axis.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Assess stability over seeds, new geography, the hardest tasks, and speed against A*."""
    from passage_eval.comparison.runs import load_scored_run
    from passage_eval.comparison.trust import assess
    from passage_eval.reporting.tables import trust_table

    axes, notes = assess(
        load_scored_run(run),
        matched=load_scored_run(matched) if matched else None,
        oracle=load_scored_run(oracle) if oracle else None,
    )
    if as_json:
        console.print_json({"axes": axes, "notes": notes})
    else:
        console.print_result(
            "\n".join([trust_table(axes).text(), *(f"Note: {note}" for note in notes)])
        )


def _check_output(output: Path | None, source: Path | None, runs: list[Path]) -> None:
    from passage_eval.io.folders import is_run_file

    if output is None or not output.exists():
        return
    if (source and output.samefile(source)) or any(is_run_file(output, run) for run in runs):
        raise InputError(f"{output}: it is one of the inputs; choose another --output")
