"""Tables, with columns found by name and faults reported by row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from robometrics.errors import InputError
from robometrics.io.files import PathLike, check_size, reading
from robometrics.io.large_csv import ArrowCells
from robometrics.limits import MAX_COLUMNS, MAX_DECODED_BYTES
from robometrics.schemas.arrays import Floats, Mask

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
NO_VALUE = ("", "na", "n/a", "#n/a", "null", "none", "-")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_DOTTED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_COMMA_DECIMAL = re.compile(r"-?\d+,\d+")
_WHOLE_WITH_ZEROS = re.compile(r"-?\d+\.0")
_RESPELT = re.compile(r"\s|\.0")  # what `as_label` may change in text

Cells = Sequence[str] | NDArray[Any]
Rows = NDArray[np.intp]


@dataclass(frozen=True)
class InputTable:
    """Named columns of equal length.

    Attributes:
        lines: Each row's line in a text file; None where rows are simply numbered.
        decimal_comma: Whether `1,5` may be a number, as in files separated by semicolons.
        unread: The file's other columns, which have no name or cannot be used.
    """

    source: str
    names: Sequence[str]
    columns: Sequence[Cells]
    lines: Sequence[int] | None = None
    decimal_comma: bool = False
    unread: Sequence[str] = ()
    _codes: dict[str, tuple[list[str], Rows]] = field(default_factory=dict, init=False)

    @property
    def all_names(self) -> list[str]:
        return [*self.names, *self.unread]

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def find(self, *names: str) -> str | None:
        """The file's spelling of the first of these columns that it has, in any letter case."""
        for name in names:
            if name in self.names:
                return name
            alike = [own for own in self.names if own.casefold() == name.casefold()]
            if len(alike) > 1:
                raise InputError(f"{self.source}: {len(alike)} columns are named {name!r}")
            if alike:
                return alike[0]
        return None

    def require(self, *names: str) -> str:
        found = self.find(*names)
        if found is None:
            raise InputError(
                f"{self.source}: no column named {' or '.join(names)}; "
                f"its columns are {', '.join(self.names)}"
            )
        return found

    def cells(self, name: str) -> Cells:
        if self.names.count(name) > 1:
            raise InputError(f"{self.source}: {self.names.count(name)} columns are named {name!r}")
        return self.columns[self.names.index(name)]

    def fault(self, row: int, cause: str) -> InputError:
        place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return InputError(f"{self.source}: {place}: {cause}")

    def numbers(self, name: str, *, finite: bool = True) -> Floats:
        """A column as floats. An empty cell is NaN, which only `finite=False` lets through."""
        cells = self.cells(name)
        try:
            values = cells.floats() if isinstance(cells, ArrowCells) else np.asarray(cells, float)
        except (ValueError, TypeError, OverflowError):
            values = self._numbers_one_by_one(name)
        if self.decimal_comma:
            self._refuse_dotted_thousands(name)
        if finite and not np.isfinite(values).all():
            row = int(np.argmin(np.isfinite(values)))
            raise self.fault(row, f"{name} must be a finite number, found {str(cells[row])!r}")
        return values

    def codes(self, name: str) -> tuple[list[str], Rows]:
        """A column's distinct labels, and the position of each row's among them.

        Labels are sorted, so that the order of rows plays no part. `7.0` is written `7`, because
        tools disagree on which to save.
        """
        if name not in self._codes:
            cells = self.cells(name)
            items, index = cells.codes() if isinstance(cells, ArrowCells) else _coded(cells)
            is_plain = isinstance(cells, ArrowCells) and not _RESPELT.search("".join(items))
            spellings = items if is_plain else list(map(as_label, items))
            words = sorted(sorted(dict.fromkeys(spellings)), key=len)
            if words != spellings:
                code = {word: position for position, word in enumerate(words)}
                index = np.array([code[word] for word in spellings], np.intp)[index]
            self._codes[name] = words, index
        return self._codes[name]

    def filled_codes(self, name: str) -> tuple[list[str], Rows]:
        words, codes = self.codes(name)
        if words[:1] == [""]:
            raise self.fault(int(codes.argmin()), f"{name} is empty")
        return words, codes

    def labels(self, name: str) -> list[str]:
        words, codes = self.codes(name)
        return [words[code] for code in codes.tolist()]

    def filled_labels(self, name: str) -> list[str]:
        self.filled_codes(name)
        return self.labels(name)

    def flags(self, name: str) -> Mask:
        words, codes = self.codes(name)
        flags = np.array([FLAGS.get(word.casefold(), -1) for word in words], np.int8)[codes]
        if (flags < 0).any():
            row = int(flags.argmin())
            cause = f"{name} must be 0, 1, true or false, found {words[codes[row]]!r}"
            raise self.fault(row, cause)
        return flags.astype(np.bool_)

    def number_texts(self, name: str) -> list[str]:
        """A column's cells as `float` would read them, with decimal commas made points."""
        texts = ["" if cell is None else str(cell).strip() for cell in self.cells(name)]
        commas = [text for text in texts if "," in text]
        # Beside a point, or always before three digits, a comma could as well separate thousands.
        ambiguous = any("." in text for text in texts) or all(map(_THOUSANDS.fullmatch, commas))
        if self.decimal_comma and not ambiguous:
            return [text.replace(",", ".") for text in texts]
        return texts

    def _refuse_dotted_thousands(self, name: str) -> None:
        """Where other columns have decimal commas, `1.200` is more likely 1200 than 1.2."""
        cells = self.cells(name)
        dotted = (cell.strip() for cell in cells if "." in cell)
        first = next(dotted, "")
        if all(map(_DOTTED_THOUSANDS.fullmatch, chain([first], dotted))) and any(
            map(_COMMA_DECIMAL.fullmatch, chain.from_iterable(self.columns))
        ):
            raise self.fault(
                next(row for row, cell in enumerate(cells) if "." in cell),
                f"{name} is {first!r} in a file with decimal commas; "
                "use one decimal mark, and no separator of thousands",
            )

    def _numbers_one_by_one(self, name: str) -> Floats:
        texts = self.number_texts(name)
        for row, text in enumerate(texts):
            if text and not is_number(text):
                fix = "; write decimals with a point, and no separator of thousands"
                cause = f"{name} must be a number, found {text[:40]!r}"
                raise self.fault(row, cause + (fix if "," in text else ""))
        return np.array([float(text or "nan") for text in texts])


def as_label(value: object) -> str:
    text = "" if value is None or value != value else str(value).replace("\xa0", " ").strip()
    return text[:-2] if text.endswith(".0") and _WHOLE_WITH_ZEROS.fullmatch(text) else text


def _coded(cells: Cells) -> tuple[list[Any], Rows]:
    items = cells.tolist() if isinstance(cells, np.ndarray) else cells
    code = {item: position for position, item in enumerate(dict.fromkeys(items))}
    return list(code), np.fromiter(map(code.__getitem__, items), np.intp, len(items))


def checked_parquet(path: PathLike, file: BinaryIO) -> Any:
    """Open a Parquet file whose footer declares no more than the limits allow."""
    from pyarrow import parquet

    stored = parquet.ParquetFile(file)
    layout = stored.metadata
    check_size(path, layout.num_columns, MAX_COLUMNS, "columns")
    groups = [layout.row_group(index) for index in range(layout.num_row_groups)]
    cells = sum(
        max(g.column(n).num_values, g.num_rows) for g in groups for n in range(g.num_columns)
    )
    size = max(8 * cells, sum(group.total_byte_size for group in groups))
    check_size(path, size, MAX_DECODED_BYTES, "decoded bytes")
    return stored


def read_parquet(path: PathLike, wanted: Sequence[str] | None = None) -> InputTable:
    """Read the flat columns, or those of them that are `wanted`."""
    import pyarrow as pa
    from pyarrow import parquet

    with reading(path, "Parquet"), Path(path).open("rb") as file:
        stored = checked_parquet(path, file)
        names = [
            field.name
            for field in stored.schema_arrow
            if not pa.types.is_nested(field.type)
            and not field.name.startswith("__index_level_")
            and (wanted is None or field.name in wanted)
        ]
        # Dictionaries keep a long text that repeats from being expanded once per row.
        table = parquet.ParquetFile(file, read_dictionary=names).read(names, use_threads=False)
        table.validate(full=True)
        columns = [_parquet_cells(column.combine_chunks()) for column in table.columns]
        unread = [name for name in stored.schema_arrow.names if name not in names]
        return InputTable(str(path), table.column_names, columns, unread=unread)


def _parquet_cells(column: Any) -> NDArray[Any]:
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        words = np.array([*column.dictionary.to_pylist(), None], dtype=object)
        return np.asarray(words[column.indices.fill_null(len(words) - 1).to_numpy()])
    return np.asarray(column.to_numpy(zero_copy_only=False))


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
