"""The `passage-eval` command."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from passage_eval import __version__
from passage_eval.cli import build, comparing, console, leaderboard, running

__all__ = ["main"]

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code, as `passage-eval --help` lists them."""
    return console.run(lambda: app(argv, prog_name="passage-eval", standalone_mode=False))


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Score terrain path planners against exact A*.

    Exit codes: 0 done, 1 a gate or check failed, 2 bad input or usage, 3 a bug in passage-eval.
    """
    if version or context.invoked_subcommand is None:
        console.print_result(f"passage-eval {__version__}" if version else context.get_help())
        raise typer.Exit


@app.command()
def demo(
    output: Annotated[Path, typer.Option(help="The folder to write.")] = Path("passage-eval-demo"),
) -> None:
    """Compare two planners on real terrain, and write the report."""
    from passage_eval.demo import DESCRIPTION, prepared_demo

    with prepared_demo(output) as commands:
        console.print_result(DESCRIPTION)
        for arguments in commands:
            console.print_result(f"\n$ passage-eval {shlex.join(arguments)}")
            if code := main(arguments):
                raise typer.Exit(code)


for command in (
    build.build,
    build.import_movingai,
    running.init_spec,
    running.conform,
    running.run,
    running.score,
    comparing.compare,
    comparing.report,
    comparing.table,
    comparing.trustworthiness,
    running.export_tasks,
    running.export_routes,
    leaderboard.bench,
    leaderboard.leaderboard,
    leaderboard.rebuild,
):
    app.command()(command)
