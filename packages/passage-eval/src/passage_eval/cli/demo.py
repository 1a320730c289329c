"""The demo command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from passage_eval.cli import console


def demo(
    context: typer.Context,
    output: Annotated[Path, typer.Option(help="The folder to write.")] = Path("passage-eval-demo"),
) -> None:
    """Compare two planners on real terrain, and write the report."""
    from passage_eval.demo import prepare_demo

    commands = prepare_demo(output)
    console.say(
        "The terrain is real: the Jacksboro fault, Tennessee, from matplotlib's sample data.\n"
        "Endpoints and obstacles are generated."
    )
    program = context.find_root().command
    for arguments in commands:
        console.say(f"\n$ passage-eval {shlex.join(arguments)}")
        if code := program.main(arguments, standalone_mode=False):
            raise typer.Exit(code)
