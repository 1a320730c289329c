"""Printing: results on standard output; errors, warnings and progress on standard error."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import typer

from evalcore.storage import to_json
from pavebench.errors import InputError, InputWarning
from pavebench.reporting.escaping import printable
from pavebench.reporting.tables import Table

GATE_FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130

_USAGE_ERROR: Any = typer.BadParameter.__base__  # typer does not export this base class


def run(command: Callable[[], object]) -> int:
    """Run a command and return its exit code, turning bad input into one line and code 2."""
    try:
        with warnings.catch_warnings(action="default", category=InputWarning):
            warnings.filterwarnings("ignore", "Image size .* exceeds limit")  # ours is in limits.py
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            code = command()
    except _USAGE_ERROR as error:
        tell(f"error: {' '.join(error.format_message().split())}")
    except InputError as error:
        tell(f"error: {error}")
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError:
        tell("error: not enough memory for this input; try fewer --workers")
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    else:
        return code if isinstance(code, int) else 0
    return BAD_INPUT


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


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"  # a Windows pipe may be unable to encode a name
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:  # as after `| head`; the files and the exit code are still wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
