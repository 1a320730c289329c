"""The `passage-eval` command. Each command parses, calls the library and prints."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from passage_eval.cli import build, comparing, console, demo, leaderboard, running

__all__ = ["app", "main"]

app = typer.Typer(
    help="Score terrain path planners against exact A*.",
    add_completion=False,
    pretty_exceptions_enable=False,
)

for _command in (
    demo.demo,
    build.build,
    running.init_spec,
    running.conform,
    running.run,
    running.score,
    comparing.compare,
    comparing.report,
    comparing.trustworthiness,
    running.export_tasks,
    leaderboard.bench,
    leaderboard.leaderboard,
    leaderboard.rebuild,
):
    app.command()(_command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        console.say(f"passage-eval {version('passage-eval')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return 0 when done, 1 for a failed check or 2 for bad input."""
    arguments = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    return console.guarded(lambda: app(arguments, prog_name="passage-eval", standalone_mode=False))
