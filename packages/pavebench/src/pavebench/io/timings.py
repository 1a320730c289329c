"""A table of latencies and costs, as a script or a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from pavebench.errors import InputError, located
from pavebench.io.text import read_text
from pavebench.limits import MAX_COORDINATE

Timing = dict[str, float]

_COLUMNS = {"caseid": "caseId", "latencyms": "latencyMs", "costusd": "costUsd"}
_PLAIN_NUMBER = re.compile(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_GROUPED_BY_DOTS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_UNKNOWN = ("", "na", "n/a", "#n/a", "nan", "null", "none")


def read_timings(path: Path) -> dict[str, Timing]:
    """Each case's `latencyMs` and `costUsd`, where known. Rows above the header are skipped."""
    timings: dict[str, Timing] = {}
    with located(path):
        try:
            for line, row, delimiter in _rows(read_text(path)):
                with located(f"line {line}"):
                    case_id = row.pop("caseId")
                    if not case_id or case_id in timings:
                        raise InputError(f"the caseId {case_id!r} is blank or repeated")
                    known = {key: cell for key, cell in row.items() if cell.lower() not in _UNKNOWN}
                    timings[case_id] = {k: _number(k, v, delimiter) for k, v in known.items()}
        except csv.Error as error:
            raise InputError(f"not a CSV file, or cut off ({error})") from error
    return timings


def _rows(text: str) -> Iterator[tuple[int, dict[str, str], str]]:
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _header(lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    for raw in reader:
        cells, line = [cell.strip() for cell in raw], start + reader.line_num
        if not any(cells) or [*map(_column, cells)] == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(f"line {line}: more cells than columns; is there a comma in a number?")
        cells += [""] * len(header)
        yield line, {key: cell for key, cell in zip(header, cells, strict=False) if key}, delimiter


def _header(lines: list[str]) -> tuple[int, str, list[str | None]]:
    for number, line in enumerate(lines[:100], start=1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [*map(_column, cells)]
            named = [key for key in header if key]
            if "caseId" in named and len(named) > 1:
                if len(set(named)) < len(named):
                    raise InputError(f"line {number}: a column is named twice")
                return number, delimiter, header
    raise InputError("no header names the columns caseId and latencyMs or costUsd")


def _column(title: str) -> str | None:
    return _COLUMNS.get(re.sub(r"[\W_]", "", title).lower())


def _number(column: str, cell: str, delimiter: str) -> float:
    text = cell.removeprefix("$") if column == "costUsd" else cell
    if delimiter == ";" and column == "latencyMs" and _GROUPED_BY_DOTS.fullmatch(text):
        raise InputError(f"{column} {cell} is ambiguous among semicolons; write no thousands mark")
    if not _PLAIN_NUMBER.fullmatch(text) or float(text) > MAX_COORDINATE:
        raise InputError(
            f"{column} {cell[:40]!r} is not a plain number of 0 or more; "
            "write a decimal point, and no unit or thousands mark"
        )
    return float(text)
