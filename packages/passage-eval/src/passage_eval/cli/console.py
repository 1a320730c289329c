"""Printing: results on standard output; errors, warnings and progress on standard error."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

import typer

from evalcore.storage import to_json
from passage_eval.errors import InputWarning
from passage_eval.execution.observer import Observer
from passage_eval.reporting.escaping import printable
from passage_eval.reporting.tables import Table

GATE_FAILED = 1
BAD_INPUT = 2

_USAGE_ERROR = typer.BadParameter.__bases__[0]  # typer does not export this base class


def say(text: str) -> None:
    """Print a result, of one line or several."""
    _print("\n".join(map(printable, text.split("\n"))), sys.stdout)


def tell(text: str) -> None:
    """Print one line that is no part of the result."""
    _print(printable(text), sys.stderr)


def warn(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        tell(f"warning: {message}")


def print_json(value: object) -> None:
    print(to_json(value), flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    say(Table(header, [[str(cell) for cell in row] for row in rows]).text())


def run(command: Callable[[], object]) -> int:
    """Run a command and return its exit code, turning bad input into one line and code 2."""
    try:
        with warnings.catch_warnings(action="default", category=InputWarning):
            warnings.showwarning = lambda message, *_, **__: warn([str(message)])
            code = command()
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except ValueError as error:
        tell(f"error: {error}")
    except MemoryError:
        tell("error: not enough memory for this input")
    except Exception as error:
        if not isinstance(error, _USAGE_ERROR):
            raise
        tell(f"error: {' '.join(error.format_message().split())}")  # type: ignore[attr-defined]
    else:
        return code if isinstance(code, int) else 0
    return BAD_INPUT


@contextmanager
def observer(as_json: bool = False) -> Iterator[Observer]:
    """Follow a long job. What it announces stays out of JSON output."""
    with _progress_bar() as update:
        yield Observer(tell if as_json else say, update)


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a callback `(stage, done, total)` that draws a bar, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=2,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"  # a Windows pipe may be unable to encode a name
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
