"""Printing: results on standard output; errors, warnings and progress on standard error."""

import io
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO, cast

import typer

from evalcore.storage import to_json, write_text
from evalcore.tables import printable
from pavebench.errors import InputError, InputWarning

GATE_FAILED = 1
BAD_INPUT = 2
BUG = 3
INTERRUPTED = 130

_USAGE_ERROR: Any = typer.BadParameter.__base__  # typer does not export this base class


def run(command: Callable[[], object]) -> int:
    """Run a command and return its exit code."""
    with (
        redirect_stdout(cast(TextIO, _Stream(sys.stdout, BrokenPipeError))),
        redirect_stderr(cast(TextIO, _Stream(sys.stderr, OSError))),
        warnings.catch_warnings(action="default", category=InputWarning),
    ):
        warnings.showwarning = lambda message, *_, **__: print_warnings([str(message)])
        try:
            code = command()
        except (Exception, KeyboardInterrupt) as error:
            return _report(error)
    return code if isinstance(code, int) else 0


def print_result(text: str = "") -> None:
    """Print a result, of one line or several."""
    print("\n".join(map(printable, text.split("\n"))), flush=True)


def print_json(value: object) -> None:
    print(to_json(value), flush=True)


def print_notice(text: str) -> None:
    """Print one line that is no part of the result."""
    print(printable(text), file=sys.stderr, flush=True)


def print_warnings(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        print_notice(f"warning: {message}")


def print_written(path: Path) -> None:
    print_notice(f"Wrote {path}")


def write_output(path: Path | None, render: Callable[[], str]) -> None:
    """Write a text file, if it was asked for."""
    if path is not None:
        write_text(path, render().removesuffix("\n") + "\n")
        print_written(path)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a callback `(done, total)` that draws a bar, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _report(error: BaseException) -> int:
    """Print bad input as one line, and anything else as the bug that it is."""
    cause: BaseException | None = error
    while isinstance(cause, SystemError):  # Ctrl-C in a compiled kernel arrives wrapped
        cause = cause.__cause__
    if isinstance(cause, KeyboardInterrupt | typer.Abort):
        return INTERRUPTED
    if isinstance(error, _USAGE_ERROR):
        message = " ".join(error.format_message().split())
    elif isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    elif isinstance(error, InputError | OSError):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = "not enough memory for this input"
    else:
        traceback.print_exception(error)
        print_notice("This is a bug in pavebench. Please report it with the lines above.")
        return BUG
    print_notice(f"error: {message}")
    return BAD_INPUT


class _Stream:
    """A standard stream that writes UTF-8, and that outlives its reader, as after `| head`."""

    def __init__(self, stream: TextIO, harmless: type[OSError]) -> None:
        self._stream, self._harmless = stream, harmless
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except self._harmless:  # the files and the exit code are still wanted
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)
