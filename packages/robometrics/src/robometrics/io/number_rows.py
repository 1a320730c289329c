"""Text files that are rows of numbers in a fixed order, such as poses and pedestrian tracks."""

import csv
import re
from dataclasses import dataclass

import numpy as np

from robometrics.errors import InputError, TrajectoryIOError
from robometrics.io.files import PathLike, check_size, read_text
from robometrics.io.tables import is_number
from robometrics.limits import MAX_POSES, MAX_TITLE_LINES
from robometrics.schemas.arrays import Floats

_PADDING = " \t,;"
_ANY_SEPARATOR = re.compile(r'[\s,;"]+')


@dataclass(frozen=True)
class NumberRows:
    """A file's numbers, with each row's line, and the text just above the first row."""

    source: str
    values: Floats
    lines: list[int]
    header: str
    separator: str | None

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.source}: line {self.lines[row]}: {cause}")


def read_number_rows(path: PathLike, *, allow_nan: bool = False) -> NumberRows:
    """Read rows separated by commas, semicolons or white space, skipping titles and comments."""
    text = read_text(path)
    check_size(path, text.count("\n"), MAX_POSES, "lines")
    every = text.split("\n")
    start, header = _first_row(every)
    stripped = [_bare(line) if "#" in line else line.strip(_PADDING) for line in every[start:]]
    rows = list(filter(None, stripped))
    lines = [number for number, row in enumerate(stripped, start + 1) if row]
    if not rows:
        raise TrajectoryIOError(f"{path}: holds no rows of numbers")

    separator = next((mark for mark in ";," if mark in rows[0]), None)
    try:
        values = np.loadtxt(rows, delimiter=separator, comments=None, quotechar='"', ndmin=2)
    except ValueError as error:
        raise _first_fault(path, rows, lines, separator, allow_nan) from error
    if len(values) != len(rows) or (np.isinf(values) if allow_nan else ~np.isfinite(values)).any():
        raise _first_fault(path, rows, lines, separator, allow_nan)
    return NumberRows(str(path), values, lines, header, separator)


def _bare(line: str) -> str:
    row = line.partition("# ")[0].strip(_PADDING)  # `#N/A` within a row is no comment
    return "" if row.startswith("#") else row


def _first_row(lines: list[str]) -> tuple[int, str]:
    """Where the numbers start, and the last text above them."""
    header, titles = "", 0
    for position, line in enumerate(lines):
        if _starts_the_data(_bare(line)):
            return position, header
        if line.strip(_PADDING):
            header, titles = line.lstrip("#%" + _PADDING), titles + bool(_bare(line))
            if titles > MAX_TITLE_LINES:
                break
    return len(lines), header


def _starts_the_data(row: str) -> bool:
    """Mostly numbers: a first row with one damaged cell must not pass for a title."""
    cells = [cell for cell in _ANY_SEPARATOR.split(row, maxsplit=32) if cell]
    return 2 * sum(map(is_number, cells)) > len(cells)


def _first_fault(
    path: PathLike, rows: list[str], lines: list[int], separator: str | None, allow_nan: bool
) -> InputError:
    width = len(_cells(rows[0], separator))
    for row, line in zip(rows, lines, strict=True):
        cells = _cells(row, separator)
        for cell in cells:
            if (
                not is_number(cell)
                or np.isinf(float(cell))
                or (np.isnan(float(cell)) and not allow_nan)
            ):
                hint = "; write decimals with a point" if "," in row and "." not in row else ""
                return InputError(
                    f"{path}: line {line}: {cell[:40]!r} is not a finite number{hint}"
                )
        if len(cells) != width:
            return InputError(
                f"{path}: line {line}: {len(cells)} columns, but line {lines[0]} has {width}; "
                "is the file cut off?"
            )
    return TrajectoryIOError(f"{path}: not readable as rows of plain numbers")


def _cells(row: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in row.split()]
    return [cell.strip() for cell in next(csv.reader([row[:100_000]], delimiter=separator))]
