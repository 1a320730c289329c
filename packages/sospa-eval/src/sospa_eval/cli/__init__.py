"""The `sospa-eval` command."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from sospa_eval import __version__
from sospa_eval.cli import comparing, console, scoring
from sospa_eval.cli.options import expand_groups

__all__ = ["main"]

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code."""
    return console.run(lambda: app(argv, prog_name="sospa-eval", standalone_mode=False))


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Score predicted map lines by Chamfer or Fréchet AP, SOSPA/PLD, C-mAP or OpenLane-V2.

    Start with `sospa-eval demo`.

    Exit codes: 0 done, 1 a gate failed, 2 bad input or usage, 3 a bug in sospa-eval.
    """
    if version or context.invoked_subcommand is None:
        console.print_result(f"sospa-eval {__version__}" if version else context.get_help())
        raise typer.Exit


@app.command()
def demo(
    output: Annotated[Path, typer.Option(help="The folder to write.")] = Path("sospa-eval-demo"),
) -> None:
    """Generate a small example, then score, compare and report."""
    from evalcore.storage import regenerating
    from sospa_eval import demo

    with regenerating(output, demo.FILES):
        demo.write_example(output)
        console.print_result(demo.DESCRIPTION)
        for arguments in demo.commands(output):
            console.print_result(f"\n$ sospa-eval {shlex.join(arguments)}")
            if code := main(arguments):
                raise typer.Exit(code)


for command in (scoring.evaluate, comparing.compare, comparing.table, scoring.report):
    app.command()(expand_groups(command))
app.command()(scoring.convert)
