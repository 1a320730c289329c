"""How bad input is reported."""

import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

WARNING_FILTERS = threading.Lock()
"""Held by whatever swaps the warning filters on a worker. Two at once can silence all warnings."""


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the record and the cause."""


class InputWarning(UserWarning):
    """Input that was used, but may not mean what its author intended."""


class PredictionError(InputError):
    """A fault that fails one prediction's row, whose `error` becomes `code`."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put a file or record in front of the message of any `InputError` from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=3)


def some_of(names: Iterable[str], shown: int = 3) -> str:
    """The first few distinct names, and how many more there are.

    >>> some_of("abcde")
    'a, b, c and 2 more'
    """
    distinct = sorted(set(names))
    rest = f" and {len(distinct) - shown} more" if len(distinct) > shown else ""
    return ", ".join(distinct[:shown]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
