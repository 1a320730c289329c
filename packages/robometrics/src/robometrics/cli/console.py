"""Printing: results on standard output; errors and warnings, one line each, on standard error."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from evalcore.storage import write_text
from robometrics.errors import InputWarning, UnknownMetricError
from robometrics.results.text import one_line

GATE_FAILED = 1
BAD_INPUT = 2


def say(text: str) -> None:
    """Print text, if there is any, whose users' parts are already escaped."""
    if text:
        _print(text, sys.stdout)


def tell(text: str) -> None:
    """Print one line that is no part of the result."""
    _print(one_line(text), sys.stderr)


def wrote(path: Path) -> None:
    say(f"wrote {one_line(str(path))}")


def write(path: Path | None, render: Callable[[], str]) -> None:
    """Write a further output, if it was asked for."""
    if path is not None:
        write_text(path, render() + "\n")
        tell(f"wrote {path}")


def run(command: Callable[[], int]) -> int:
    """Run a command and return its exit code, turning bad input into one line and code 2."""
    try:
        with _plain_warnings():
            return command()
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except (ValueError, UnknownMetricError) as error:
        tell(f"error: {error}")
    except MemoryError:
        tell("error: not enough memory for this input; split the data")
    return BAD_INPUT


@contextmanager
def _plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("default", InputWarning)
        warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
        yield


def _print(text: str, stream: TextIO) -> None:
    # A Windows pipe may be unable to encode a name; an escape is better than a failed gate.
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
