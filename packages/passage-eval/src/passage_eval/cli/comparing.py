"""Commands that draw conclusions from scored runs."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from passage_eval.cli import console
from passage_eval.cli.options import AsJson, CasesFile, check_outputs
from passage_eval.errors import InputError

if TYPE_CHECKING:
    from passage_eval.comparison.records import Comparison


class SwapTest(StrEnum):
    MONTE_CARLO = "monte_carlo"
    EXACT = "exact"


class Format(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"
    HTML = "html"


class FigureFormat(StrEnum):
    PDF = "pdf"
    SVG = "svg"


class TableFormat(StrEnum):
    MARKDOWN = "markdown"
    CSV = "csv"
    LATEX = "latex"


Confidence = Annotated[float, typer.Option(help="The level of the intervals and tests.")]


def compare(
    run: Annotated[
        list[Path] | None,
        typer.Option(help="A run's folder. Give two or more; the first is the baseline."),
    ] = None,
    score: Annotated[
        list[Path] | None, typer.Option(help="The folder of one seed, in place of --run.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Save the comparison as JSON.")] = None,
    resamples: Annotated[
        int | None,
        typer.Option(
            "--resamples",
            "--bootstrap-resamples",
            help="How often blocks are drawn and swapped: 10000 times, or 2000 with --score.",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            "--seed",
            "--bootstrap-seed",
            min=0,
            help="The seed of those draws: 1234, or 0 with --score.",
        ),
    ] = None,
    confidence: Confidence = 0.95,
    swap_test: Annotated[
        SwapTest, typer.Option(help="Draw swaps at random, or try them all (up to 16 blocks).")
    ] = SwapTest.MONTE_CARLO,
    primary_repeat_index: Annotated[
        int | None, typer.Option(help="The warm repeat to judge; by default each spec's own.")
    ] = None,
    odd_spec: Annotated[
        Path | None, typer.Option(help="A file that splits the results by kind of task.")
    ] = None,
    require_identical_limits: Annotated[
        bool, typer.Option("--require-identical-limits", help="Refuse runs whose budgets differ.")
    ] = False,
    tolerance: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="Gate this metric: exit 1 if it is worse by more than VALUE. Can be repeated.",
        ),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail a gated check that is undecided.")
    ] = False,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(help="Write the checks as Markdown, for a pull request.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(help="Write the gated checks as JUnit XML.")] = None,
    cases: CasesFile = None,
    as_json: AsJson = False,
) -> None:
    """Say whether one planner is really better than another. Runs are scored first if need be."""
    from evalcore.gates import parse_tolerances
    from passage_eval.comparison.checks import GateRule
    from passage_eval.comparison.compare import compare_runs
    from passage_eval.comparison.resampling import Resampling
    from passage_eval.comparison.runs import load_scored_run
    from passage_eval.comparison.strata import read_strata_spec
    from passage_eval.reporting.page import format_of, write_report
    from passage_eval.reporting.tables import gate_of
    from passage_eval.reporting.text import terminal_report

    folders = run or score or []
    if len(folders) < 2 or (run and score):
        raise InputError("give --run two or more times, or else --score two or more times")
    if len(folders) > 2 and (tolerance or strict or markdown or junit):
        raise InputError("--tolerance, --strict, --markdown and --junit need exactly two runs")
    try:
        rule = GateRule(parse_tolerances(tolerance or []), strict)
    except ValueError as error:
        raise InputError(str(error)) from error
    check_outputs([output, report, markdown, junit, cases], odd_spec, folders)
    report_format = format_of(report) if report else None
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
        runs, resampling, strata=strata, identical_limits=require_identical_limits, rule=rule
    )
    console.print_warnings(result.warnings)
    if output:
        result.write(output)
        console.print_written(output)
    if report:
        write_report(result, report, report_format)
        console.print_written(report)
    gate = gate_of(result.pairs[0])
    console.write_output(markdown, lambda: gate.markdown("passage-eval"))
    console.write_output(junit, lambda: gate.junit("passage-eval"))
    console.write_output(cases, lambda: _cases_csv(result))
    if as_json:
        console.print_json(result)
    else:
        console.print_result(terminal_report(result))
    if not result.passed:
        raise typer.Exit(console.GATE_FAILED)


def report(
    output: Annotated[Path, typer.Option(help="The report to write: .html, .md or .json.")],
    compare: Annotated[Path | None, typer.Option(help="What `compare --output` saved.")] = None,
    run: Annotated[Path | None, typer.Option(help="One run, in place of --compare.")] = None,
    format: Annotated[Format | None, typer.Option(help="Overrides the file's suffix.")] = None,
    worst: Annotated[
        int, typer.Option(min=0, max=12, metavar="N", help="Routes to draw for each planner.")
    ] = 6,
    figures: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also save each figure in this folder.")
    ] = None,
    figure_format: Annotated[
        FigureFormat, typer.Option(help="The format of --figures.")
    ] = FigureFormat.PDF,
    cases: CasesFile = None,
) -> None:
    """Write a comparison, or one run's results, as HTML, Markdown or JSON."""
    from passage_eval.comparison.compare import compare_runs
    from passage_eval.comparison.records import Comparison
    from passage_eval.comparison.resampling import Resampling
    from passage_eval.comparison.runs import load_scored_run
    from passage_eval.reporting.page import format_of, write_report

    check_outputs([output, cases], compare, [run] if run else [])
    chosen = format.value if format else format_of(output)
    if compare and not run:
        comparison = Comparison.read(compare)
    elif run and not compare:
        comparison = compare_runs([load_scored_run(run)], Resampling())
    else:
        raise InputError("give either --compare or --run")
    console.write_output(cases, lambda: _cases_csv(comparison))
    write_report(comparison, output, chosen, worst=worst)
    console.print_written(output)
    if figures:
        from passage_eval.reporting.figures import save_figures

        save_figures(comparison, figures, figure_format.value, worst)
        console.print_written(figures)


def table(
    systems: Annotated[
        list[str],
        typer.Argument(metavar="NAME=FILE...", help="Each planner's name and run folder."),
    ],
    format: Annotated[TableFormat, typer.Option(help="The table's format.")] = TableFormat.MARKDOWN,
    percent: Annotated[
        bool, typer.Option("--percent", help="Write fractions as percentages.")
    ] = False,
    output: Annotated[Path | None, typer.Option(help="Write the table to this file.")] = None,
    confidence: Confidence = 0.95,
    resamples: Annotated[int | None, typer.Option(hidden=True)] = None,
    seed: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Write a paper's table of several planners: intervals, the best in bold, and letters."""
    from evalcore.papers import paper_table
    from passage_eval.comparison.compare import rank_runs, run_warnings
    from passage_eval.comparison.resampling import Resampling
    from passage_eval.comparison.runs import load_scored_run

    folders: dict[str, Path] = {}
    for system in systems:
        name, _, folder = system.partition("=")
        if not (name and folder) or name in folders:
            raise InputError(f"write each run as NAME=FOLDER, with its own name; got {system!r}")
        folders[name] = Path(folder)
    check_outputs([output], None, list(folders.values()))
    level = Resampling(confidence=confidence).confidence
    runs = {name: load_scored_run(folder) for name, folder in folders.items()}
    text = paper_table(rank_runs(runs, level), format=format.value, percent=percent)
    console.print_warnings(run_warnings(runs))
    console.write_output(output, lambda: text)
    if output is None:
        console.print_result(text)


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


def _cases_csv(comparison: "Comparison") -> str:
    from passage_eval.reporting.tables import cases_table

    if comparison.cases is None:
        raise InputError("version 1.0 saved this comparison without its tasks; run `compare` again")
    return cases_table([planner.name for planner in comparison.planners], comparison.cases).csv()
