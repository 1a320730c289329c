"""Printing: results on standard output; errors and warnings, one line each, on standard error."""

import sys
import warnings
from collections.abc import Callable, Iterable
from typing import TextIO

import typer

from sospa_eval.errors import InputWarning
from sospa_eval.reporting.escaping import printable

GATE_FAILED = 1
BAD_INPUT = 2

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


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"  # a Windows pipe may be unable to encode a name
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
