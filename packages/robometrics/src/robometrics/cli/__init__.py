"""The `robometrics` command."""

import atexit
import gc
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from evalcore.storage import regenerating
from evalcore.tables import printable
from robometrics._version import __version__
from robometrics.cli import catalogue, comparing, console, files, odometry, options, scoring
from robometrics.errors import InputError, UnknownMetricError

__all__ = ["main"]

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code: 0 done, 1 a gate failed, 2 bad input, 3 a bug."""
    if argv is None:  # looking for cycles among the imported objects takes a fifth of a short run
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    return console.run(lambda: _dispatch(argv))


def _dispatch(arguments: Sequence[str] | None) -> int:
    try:
        return int(app(arguments, prog_name="robometrics", standalone_mode=False) or 0)
    except UnknownMetricError as error:  # a KeyError, as Python callers expect
        raise InputError(str(error)) from error


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Score robot policies, SLAM runs and forecasts, and test whether a change made them worse.

    The exit code is 0 when done, 1 if a gate or check failed, 2 for bad input or usage, and 3 for
    a bug in robometrics.
    """
    if version or context.invoked_subcommand is None:
        console.print_result(f"robometrics {__version__}" if version else context.get_help())
        raise typer.Exit


@app.command()
def demo(
    output: Annotated[Path, typer.Option(help="The folder to write.")] = Path("robometrics-demo"),
) -> None:
    """Generate a small example, score and compare two forecasters, and write the report."""
    from robometrics import demo

    with regenerating(output, demo.FILES):
        demo.write_inputs(output)
        console.print_result(demo.DESCRIPTION)
        for arguments in demo.commands(output):
            console.print_result(f"\n$ robometrics {printable(shlex.join(arguments))}")
            code = _dispatch(arguments)
    report = printable(str(output / "report.html"))
    console.print_result(f"\nThat gate exits {code}. Open {report} to see why.")


app.command(cls=options.SpacedMetricsCommand)(scoring.evaluate)
app.command()(comparing.compare)
app.command()(comparing.table)
app.command()(comparing.plan)
app.command()(odometry.slam)
app.command()(odometry.ape)
app.command()(odometry.rpe)
app.command()(odometry.drift)
app.command()(files.report)
app.command()(files.validate)
app.command()(files.history)
app.command()(catalogue.list_metrics)
app.command()(catalogue.describe)


@app.command()
def version() -> None:
    """Print only the version number."""
    console.print_result(__version__)


benchmark = typer.Typer(help="List or run fixed sets of metrics and thresholds.")
benchmark.command("list")(scoring.list_profiles)
benchmark.command("run")(scoring.run_profile)
app.add_typer(benchmark, name="benchmark")
