"""Separated text: finding its header, and telling its rows from its comments."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from robometrics.errors import InputError, InputWarning, TrajectoryIOError
from robometrics.io.columns import TIME_COLUMNS, is_identifier
from robometrics.io.files import PathLike, check_size, read_text, reading
from robometrics.io.large_csv import regular_columns
from robometrics.io.tables import (
    FLAGS,
    NO_VALUE,
    Cells,
    InputTable,
    is_number,
    read_parquet,
)
from robometrics.limits import MAX_COLUMNS, MAX_TEXT_BYTES, MAX_TITLE_LINES

_SEPARATORS = (",", "\t", ";", " ")
_LINE = re.compile(r".*\n?")
_FILLED_LINE = re.compile(r"^[^\S\n]*+\S.*\n?", re.MULTILINE)
_HEADER_LINES = 20  # that quoted line breaks may spread a header over
_ARROW_FROM_BYTES = 2**18  # below this, importing pyarrow takes longer than it saves
_TOP_CHARACTERS = 2**18  # of a large file, in which its header is looked for
_NUMERIC = ("x", "y", "z", "mode", "probability", *TIME_COLUMNS)

Row = tuple[int, list[str]]
"""A line number and the cells there."""


class MissingHeaderError(InputError):
    """No line near the top of a file names the columns in `missing`."""

    missing: Sequence[str] = ()


def read_table(path: PathLike, header: Sequence[str]) -> InputTable:
    """Read Parquet, or else text, whose header is the first line holding these names."""
    is_parquet = Path(path).suffix.lower() == ".parquet"
    table = read_parquet(path) if is_parquet else read_csv(path, header)
    if not len(table):
        raise InputError(f"{path}: the table has no rows")
    return table


def read_csv(path: PathLike, header: Sequence[str]) -> InputTable:
    """Read separated text, skipping titles, comments and empty rows.

    If `header` names no column, the header is the first line of words above a row of values.
    """
    if table := _large_table(path, header):
        return table
    text = read_text(path, "save the data as .npz or Parquet")
    if not _FILLED_LINE.search(text):
        raise TrajectoryIOError(f"{path}: the file is empty")
    with reading(path, "CSV"):
        start, separator, names = _find_header(path, text, header)
        check_size(path, len(names), MAX_COLUMNS, "columns")
        first_line = text.count("\n", 0, start) + 1
        rows = _data_rows(path, list(_rows(text[start:], separator, first_line)), names)
    columns = [[row[index] for _, row in rows] for index in range(len(names))]
    return _table(path, names, columns, [line for line, _ in rows], separator)


def _large_table(path: PathLike, header: Sequence[str]) -> InputTable | None:
    """What the plain reader would return, but sooner. Any fault is left for that one to name."""
    try:
        if not _ARROW_FROM_BYTES <= Path(path).stat().st_size <= MAX_TEXT_BYTES:
            return None
        with Path(path).open(encoding="utf-8-sig") as file:
            top = file.read(_TOP_CHARACTERS) + file.readline()
        start, separator, names = _find_header(path, top, header)
        data = Path(path).read_bytes()
    except (OSError, ValueError, csv.Error):
        return None
    if separator == " " or len(names) > MAX_COLUMNS or not top[:start].endswith("\n"):
        return None
    above = top.count("\n", 0, start)
    # Beside decimal commas, the text of a number is checked too.
    numeric = [
        n for n, name in enumerate(names) if name.casefold() in _NUMERIC and separator == ","
    ]
    if not (columns := regular_columns(data, above, separator, len(names), numeric)):
        return None
    return _table(path, names, columns, range(above + 1, above + 1 + len(columns[0])), separator)


def _table(
    path: PathLike, names: list[str], columns: Sequence[Cells], lines: Sequence[int], separator: str
) -> InputTable:
    named = [index for index, name in enumerate(names) if name]
    return InputTable(
        str(path),
        [names[index] for index in named],
        [columns[index] for index in named],
        lines,
        decimal_comma=separator in ";\t",
        unread=[
            f"unnamed column {n + 1}" for n, c in enumerate(columns) if not names[n] and any(c)
        ],
    )


def _rows(body: str, separator: str, first_line: int) -> Iterator[Row]:
    file = io.StringIO(body)
    lines = (line.strip(" \n") + "\n" for line in file) if separator == " " else file
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for row in reader:
        if "".join(row).strip():
            yield first_line - 1 + reader.line_num, row


def _data_rows(path: PathLike, rows: list[Row], names: list[str]) -> list[Row]:
    if marked := [(line, row) for line, row in rows if row[0].startswith("#")]:
        comments = _comments(path, marked, rows, names)
        rows = [(line, row) for line, row in rows if line not in comments]
    for line, row in rows:
        if len(row) != len(names) and not _fits(row, names):
            raise InputError(
                f"{path}: line {line}: {len(row)} cells under a header of {len(names)}; "
                "the row is cut off, or a cell holds an unquoted separator"
            )
    return rows


def _fits(row: list[str], names: list[str]) -> bool:
    return len(row) >= len(names) and not any(row[len(names) :])


def _comments(path: PathLike, marked: list[Row], rows: list[Row], names: list[str]) -> set[int]:
    """Tell `# a note` from a row whose first cell is an id such as `#12`."""
    whole = [row for _, row in rows if _fits(row, names)]
    plain = [row for row in whole if not row[0].startswith("#")][:1000]
    numeric = [
        index
        for index, name in enumerate(names)
        if (index or not is_identifier(name))
        and _mostly_values(_filled(plain, index) or _filled(whole[:1000], index))
    ]
    comments, doubtful = set(), []
    for line, row in marked:
        spaced, fits = row[0][1:2] in ("", " "), _fits(row, names) and any(row[1:])
        cells = [row[0][1:], *row[1:]] if spaced else row
        valid = fits and all(_is_value(cells[n]) or _is_empty(cells[n]) for n in numeric)
        if spaced or not valid:
            comments.add(line)
            if valid if spaced else (_fits(row, names) or any(map(_is_value, row[1:]))):
                doubtful.append(line)
    if doubtful:
        listed = ", ".join(map(str, doubtful[:5])) + (", ..." if len(doubtful) > 5 else "")
        message = f"{path}: line {listed}: starts with # and was skipped, but could be a row"
        warnings.warn(message, InputWarning, stacklevel=5)
    return comments


def _filled(rows: Iterable[list[str]], index: int) -> list[str]:
    return [row[index] for row in rows if not _is_empty(row[index])]


def _mostly_values(cells: list[str]) -> bool:
    return bool(cells) and 2 * sum(map(_is_value, cells)) >= len(cells)


def _is_empty(cell: str) -> bool:
    return cell.strip().casefold() in NO_VALUE


def _is_value(cell: str) -> bool:
    return is_number(cell.replace(",", ".")) or cell.strip().casefold() in FLAGS


def _is_data(cell: str) -> bool:
    """Whether no column would have this name: it is a number, or it stands for a missing one."""
    return is_number(cell.replace(",", ".")) or (bool(cell.strip()) and _is_empty(cell))


def _find_header(path: PathLike, text: str, header: Sequence[str]) -> tuple[int, str, list[str]]:
    """Where the body starts, the separator, and the columns' names."""
    first, missing = "", list(header)
    for line in islice(_FILLED_LINE.finditer(text), MAX_TITLE_LINES + 1):
        bare = line[0].lstrip("# ").rstrip(" \n")  # numpy.savetxt puts `#` before its header
        first = first or bare
        marked = any(mark in bare for mark in ",;\t:")  # a title may mention the columns
        splits = {s: _record(text, line, bare, s) for s in _SEPARATORS if s != " " or not marked}
        for separator, (end, names) in sorted(splits.items(), key=lambda split: -len(split[1][1])):
            present = {name.casefold() for name in names}
            absent = [name for name in header if name.casefold() not in present]
            if header and not absent and _is_row(names, header[0], text, end, separator):
                continue
            if not absent and (header or _heads_values(names, text, end, separator)):
                return end, separator, names
            missing = min(missing, absent, key=len)
        if any(len(n) > bool(header) and all(map(is_number, n)) for _, n in splits.values()):
            break  # rows above the header would be lost
    cause = f"no header above the rows names {' and '.join(missing)}"
    cause = cause if missing else "found no header with rows of values below it"
    error = MissingHeaderError(f"{path}: {cause}; the file starts with {first[:80]!r}")
    error.missing = missing
    raise error


def _record(text: str, line: re.Match[str], bare: str, separator: str) -> tuple[int, list[str]]:
    """The cells that start on a line, and where they end: later, if one has a line break."""
    if bare.count('"') % 2:
        below = [each[0] for each in islice(_LINE.finditer(text, line.end()), _HEADER_LINES)]
        lines = [f"{bare}\n", *below]
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            names = [" ".join(cell.split()) for cell in next(reader)]
            return line.end() + sum(map(len, below[: reader.line_num - 1])), names
        except csv.Error:
            pass  # a stray quote, as in a title
    return line.end(), _split(bare, separator)


def _heads_values(names: list[str], text: str, end: int, separator: str) -> bool:
    """Whether these are words above values, with perhaps some rows of only words between them."""
    if not any(names) or any(map(_is_data, names)) or any(map(_is_value, names[1:])):
        return False
    rows = _rows_below(text, end, separator)
    for row in islice(rows, None if all(names) and len(names) > 1 else 1):
        if not _fits(row, names) or any(map(_is_value, row)) or any(map(_is_data, row)):
            return _fits(row, names)
    return False


def _is_row(cells: list[str], name: str, text: str, end: int, separator: str) -> bool:
    """Whether a column's name is only a word in a row, as in `7,success,0.5`."""
    if not any(map(_is_data, cells)):
        return False
    column = [cell.casefold() for cell in cells].index(name.casefold())
    below = (row[column] for row in _rows_below(text, end, separator) if len(row) > column)
    return not any(map(_is_value, below))


def _rows_below(text: str, end: int, separator: str) -> Iterator[list[str]]:
    with suppress(csv.Error):
        for _, row in _rows(text[end : end + 2**16], separator, 0):
            if row[0][:2] != "# ":
                yield row


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]
