"""Printing: results on standard output; errors, warnings and progress on standard error."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer

from evalcore.storage import to_json
from passage_eval.errors import InputError, InputWarning
from passage_eval.execution.observer import Observer
from passage_eval.reporting.tables import Table, printable

INTERRUPTED = 130

# typer names only this subclass of the error that it raises for a wrong command line.
_UsageError: Any = typer.BadParameter.__base__


def say(text: str) -> None:
    """Print a result. What the console's encoding lacks is spelled out, and is no error."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def tell(text: str) -> None:
    """Print a line that is no part of the result."""
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(to_json(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    say(Table(header, [[str(cell) for cell in row] for row in rows]).text())


def guarded(command: Callable[[], int | None]) -> int:
    """Run a command with each warning, and any fault of its input, shown as one message."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", InputWarning)
        warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
        try:
            return command() or 0
        except (KeyboardInterrupt, typer.Abort):
            return INTERRUPTED
        except _UsageError as error:
            tell(f"error: {error.format_message()}")
        except OSError as error:
            tell(
                f"error: {error.filename}: {error.strerror}"
                if error.filename
                else f"error: {error}"
            )
        except InputError as error:
            tell(f"error: {error}")
    return 2


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a callback `(done, total)` that draws a bar, on a terminal only."""
    with _staged_progress() as update:
        yield lambda done, total: update(label, done, total)


@contextmanager
def observer(as_json: bool = False) -> Iterator[Observer]:
    """Follow a long job. What it announces stays out of JSON output."""
    with _staged_progress() as update:
        yield Observer(tell if as_json else say, update)


@contextmanager
def _staged_progress() -> Iterator[Callable[[str, int, int], None]]:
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
