"""Printing: results on standard output; errors and warnings, one line each, on standard error."""

import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from evalcore.storage import write_text
from robometrics.errors import InputWarning, UnknownMetricError
from robometrics.results.escaping import printable

GATE_FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


def say(text: str) -> None:
    """Print text, if there is any, whose users' parts are already escaped."""
    if text:
        _print(text, sys.stdout)


def tell(text: str) -> None:
    """Print one line that is no part of the result."""
    _print(printable(text), sys.stderr)


def wrote(path: Path) -> None:
    say(f"wrote {printable(str(path))}")


def write(path: Path | None, render: Callable[[], str]) -> None:
    """Write a further output, if it was asked for."""
    if path is not None:
        write_text(path, render() + "\n")
        tell(f"wrote {path}")


def run(command: Callable[[], int]) -> int:
    """Run a command and return its exit code, turning bad input into one line and code 2."""
    try:
        with warnings.catch_warnings(action="default", category=InputWarning):
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            return command()
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except (ValueError, UnknownMetricError) as error:
        tell(f"error: {error}")
    except MemoryError:
        tell("error: not enough memory for this input; split the data")
    return BAD_INPUT


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"  # a Windows pipe may be unable to encode a name
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:  # as after `| head`; the files and the exit code are still wanted
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
