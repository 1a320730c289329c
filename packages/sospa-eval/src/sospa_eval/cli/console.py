"""Printing: results on standard output; errors, warnings and progress on standard error."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import typer

from sospa_eval.errors import InputWarning
from sospa_eval.reporting.escaping import printable

GATE_FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130

_USAGE_ERROR = typer.BadParameter.__bases__[0]  # typer does not export this base class


def say(text: str) -> None:
    """Print a result whose users' parts are already escaped."""
    _print(text, sys.stdout)


def tell(text: str) -> None:
    """Print one line that is no part of the result."""
    _print(printable(text), sys.stderr)


def warn(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        tell(f"warning: {message}")


def run(command: Callable[[], object]) -> int:
    """Run a command and return its exit code, turning bad input into one line and code 2."""
    try:
        with warnings.catch_warnings(action="always", category=InputWarning):
            warnings.showwarning = lambda message, *_, **__: warn([str(message)])
            code = command()
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except ValueError as error:
        tell(f"error: {error}")
    except MemoryError:
        tell("error: not enough memory for this input")
    except Exception as error:
        if _was_interrupted(error):
            return INTERRUPTED
        if not isinstance(error, _USAGE_ERROR):
            raise
        tell(f"error: {' '.join(error.format_message().split())}")  # type: ignore[attr-defined]
    else:
        return code if isinstance(code, int) else 0
    return BAD_INPUT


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


def _was_interrupted(error: BaseException | None) -> bool:
    """Ctrl-C during a compiled kernel arrives wrapped in a `SystemError`."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"  # a Windows pipe may be unable to encode a name
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. Carry on, so that the exit code stays true.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
