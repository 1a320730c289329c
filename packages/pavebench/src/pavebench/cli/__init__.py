"""The `pavebench` command. Each command parses, calls the library and prints."""

from collections.abc import Sequence
from typing import Annotated

import typer

from pavebench import __version__
from pavebench.cli import cases, console, demo, results, scoring, submissions

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for _command in (
    demo.demo,
    scoring.score_manifest,
    scoring.score,
    scoring.score_runs,
    scoring.validate,
    results.report,
    results.compare,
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
    """Score aerial pavement masks, polygons and stall counts. Start with `pavebench demo`."""
    if version:
        console.say(f"pavebench {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(2)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0 when done, 1 if a check failed, and 2 for bad input or usage."""
    return console.run(app, argv)
