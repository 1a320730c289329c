"""The `pavebench` command. Each command parses, calls the library and prints."""

import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from pavebench import __version__
from pavebench.cli import cases, comparing, console, demo, results, scoring, submissions

__all__ = ["main"]

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.command()(demo.demo)
app.command("import")(cases.import_dataset)
for _command in (
    submissions.run,
    scoring.score_manifest,
    scoring.score,
    scoring.score_runs,
    scoring.validate,
    results.report,
    comparing.compare,
    comparing.table,
    results.badge,
    results.leaderboard,
    results.report_html,
    submissions.predictions_from_masks,
    submissions.oracle,
    submissions.empty,
    cases.case_from_geotiff,
    cases.case_from_propaving,
    cases.case_from_trace,
    cases.review,
):
    app.command()(_command)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Score aerial pavement masks, polygons and stall counts. Start with `pavebench demo`.

    Exit codes: 0 done, 1 a gate or check failed, 2 bad input or usage, 3 a bug in pavebench.
    """
    warnings.filterwarnings("ignore", "Image size .* exceeds limit")  # Pillow's; see limits.py
    if version:
        console.print_result(f"pavebench {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        console.print_result(context.get_help())


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code."""
    return console.run(lambda: app(argv, prog_name="pavebench", standalone_mode=False))
