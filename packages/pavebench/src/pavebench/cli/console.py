"""Printing: results on standard output; errors, warnings and progress on standard error."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import typer

from evalcore.storage import to_json
from pavebench.errors import InputError, InputWarning
from pavebench.reporting.tables import Table, printable

# Typer exports no name for the base of all usage errors.
_USAGE_ERROR: Any = typer.BadParameter.__base__


def run(app: typer.Typer, argv: Sequence[str] | None) -> int:
    """Run a command, turning each warning and any bad input into one line."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", InputWarning)
        warnings.filterwarnings("ignore", "Image size .* exceeds limit")  # ours is in limits.py
        warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
        try:
            return int(app(args=argv, prog_name="pavebench", standalone_mode=False) or 0)
        except _USAGE_ERROR as error:
            tell(f"error: {' '.join(error.format_message().split())}")
        except InputError as error:
            tell(f"error: {error}")
        except OSError as error:
            tell(
                f"error: {error.filename}: {error.strerror}"
                if error.filename
                else f"error: {error}"
            )
    return 2


def say(text: str = "") -> None:
    _write(printable(text), sys.stdout)


def tell(text: str) -> None:
    """Print a line that is no part of the result."""
    _write(printable(text), sys.stderr)


def print_json(value: object) -> None:
    _write(to_json(value), sys.stdout)


def print_table(table: Table) -> None:
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = (c + " " * (width - cell_len(c)) for c, width in zip(line, widths, strict=True))
        say("  ".join(cells).rstrip())
    say()


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """Yield a callback `(done, total)` that draws a bar, on a terminal only."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def protect_inputs(output: Path | None, *inputs: Path | None) -> None:
    """Refuse an output that is one of the command's own inputs."""
    if output and any(each and each.resolve() == output.resolve() for each in inputs):
        raise InputError(f"{output}: this is an input of the command; choose another output")


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"  # a pipe on Windows cannot carry every name
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
