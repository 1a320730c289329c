"""The body of a large CSV file, read by pyarrow when every line is one whole row."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robometrics.schemas.arrays import Floats

_BREAKS = b"\r\n"


class ArrowCells(Sequence[str]):
    """A column that pyarrow holds, and converts without one Python object per cell.

    If it was read as numbers, its text is read only on demand, as for a message.
    """

    def __init__(self, column: Any, text: Callable[[], Any]) -> None:
        self._column, self._text = column, text

    def __len__(self) -> int:
        return len(self._column)

    def __getitem__(self, row: Any) -> Any:
        return self._text()[int(row)].as_py().lstrip(" ")

    def __iter__(self) -> Iterator[str]:
        return (cell.lstrip(" ") for chunk in self._text().chunks for cell in chunk.to_pylist())

    def floats(self) -> Floats:
        """Raises `ValueError` unless every cell is a number or empty."""
        from pyarrow import compute

        try:
            values = self._column.cast("float64")
        except ValueError:
            bare = compute.ascii_trim_whitespace(self._column)
            values = compute.replace_substring_regex(bare, "^$", "nan").cast("float64")
        return np.concatenate([np.from_dlpack(chunk) for chunk in values.chunks])

    def codes(self) -> tuple[list[str], NDArray[np.intp]]:
        """The distinct cells, and the position of each row's among them."""
        coded = self._text().dictionary_encode().combine_chunks()
        return coded.dictionary.to_pylist(), np.from_dlpack(coded.indices).astype(np.intp)


def regular_columns(
    data: bytes, lines_above: int, separator: str, width: int, numeric: Collection[int]
) -> list[ArrowCells]:
    """The columns below the header. Empty if the plain reader might see anything else in them.

    Args:
        numeric: The columns that are likely to be used only as numbers.
    """
    import pyarrow as pa
    from pyarrow import compute, csv

    above = re.match(rb"(?:[^\r\n]*+(?:\r\n?|\n)){%d}" % lines_above, data)
    if above is None:
        return []
    last_breaks = len(data[-1000:]) - len(data[-1000:].rstrip(_BREAKS))
    body = np.frombuffer(data, np.uint8)[above.end() : len(data) - last_breaks]
    if data.find(b'"', above.end()) >= 0 and not _quotes_enclose_cells(body, separator):
        return []

    @cache
    def parsed(floats: tuple[int, ...]) -> Any:
        types = {str(n): pa.float64() if n in floats else pa.string() for n in range(width)}
        return csv.read_csv(
            pa.py_buffer(body),
            csv.ReadOptions(column_names=list(types)),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=types, null_values=[]),
        )

    def cells(floats: tuple[int, ...], index: int) -> ArrowCells:
        holds_text = () if index in floats else floats
        return ArrowCells(parsed(floats)[index], lambda: parsed(holds_text)[index])

    for floats in dict.fromkeys([tuple(numeric), ()]):
        try:
            table = parsed(floats)
        except pa.ArrowInvalid:
            continue
        # A first cell that is empty, or starts with a space or `#`, sorts before `$`.
        if len(table) and (0 in floats or compute.min(table[0]).as_py() >= "$"):
            return [cells(floats, index) for index in range(width)]
        break
    return []


def _quotes_enclose_cells(body: NDArray[np.uint8], separator: str) -> bool:
    """pyarrow accepts a stray quote, which we refuse, and counts no line within quotes."""
    quotes = np.flatnonzero(body == ord('"'))
    breaks = np.flatnonzero((body == _BREAKS[0]) | (body == _BREAKS[1]))
    if len(quotes) % 2 or (np.searchsorted(quotes, breaks) % 2).any():
        return False
    beside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
    beside = beside[(beside >= 0) & (beside < len(body))]
    return bool(np.isin(body[beside], [ord(separator), *_BREAKS]).all())
