"""The typer application that holds every command."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from robometrics._version import __version__
from robometrics.cli import catalogue, comparing, console, files, odometry, options, scoring
from robometrics.errors import InputError
from robometrics.results.escaping import printable

_USAGE_ERROR = typer.BadParameter.__bases__[0]  # typer does not export this base class

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def dispatch(arguments: Sequence[str]) -> int:
    """Run a command line, raising `InputError` where typer would print its usage."""
    try:
        return int(app(arguments, prog_name="robometrics", standalone_mode=False) or 0)
    except Exception as error:
        if not isinstance(error, _USAGE_ERROR):
            raise
        message = error.format_message()  # type: ignore[attr-defined]
        raise InputError(" ".join(message.split())) from error


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Score robot trajectories, compare policies and gate releases.

    Exit codes: 0 done, 1 a gate or check failed, 2 bad input or usage.
    """
    if version or context.invoked_subcommand is None:
        console.say(f"robometrics {__version__}" if version else context.get_help())
        raise typer.Exit


@app.command()
def demo(
    output: Annotated[Path, typer.Option(help="The folder to write.")] = Path("robometrics-demo"),
) -> None:
    """Generate a small example, score and compare two forecasters, and write the report."""
    from robometrics import demo

    demo.write_inputs(output)
    console.say(demo.DESCRIPTION)
    for arguments in demo.commands(output):
        console.say(f"\n$ robometrics {printable(shlex.join(arguments))}")
        code = dispatch(arguments)
    console.say(
        f"\nThat gate exits {code}. Open {printable(str(output / 'report.html'))} to see why."
    )


app.command(cls=options.SpacedMetricsCommand)(scoring.evaluate)
app.command()(comparing.compare)
app.command()(odometry.ape)
app.command()(odometry.rpe)
app.command()(files.report)
app.command()(files.validate)
app.command()(files.history)
app.command()(catalogue.list_metrics)
app.command()(catalogue.describe)


@app.command()
def version() -> None:
    """Print the bare version number."""
    console.say(__version__)


benchmark = typer.Typer(help="List or run fixed sets of metrics and thresholds.")
benchmark.command("list")(scoring.list_profiles)
benchmark.command("run")(scoring.run_profile)
app.add_typer(benchmark, name="benchmark")
