"""CSV and Parquet tables, with columns found by name and faults reported by row."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robometrics.errors import InputError, TrajectoryIOError
from robometrics.io.files import PathLike, check_size, read_text, reading
from robometrics.limits import MAX_COLUMNS, MAX_DECODED_BYTES, MAX_TITLE_LINES
from robometrics.schemas.arrays import Floats, Mask

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_SEPARATORS = (",", "\t", ";", " ")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_DOTTED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_COMMA_DECIMAL = re.compile(r"-?\d+,\d+")
_WHOLE_WITH_ZEROS = re.compile(r"(-?\d+)\.0")

Cells = Sequence[str] | NDArray[Any]


class MissingHeaderError(InputError):
    """No line near the top of a file names the columns in `missing`."""

    missing: Sequence[str] = ()


@dataclass(frozen=True)
class InputTable:
    """Named columns of equal length.

    Attributes:
        lines: Each row's line in a text file; None where rows are simply numbered.
        decimal_comma: Whether `1,5` may be a number, as in files separated by semicolons.
    """

    source: str
    names: Sequence[str]
    columns: Sequence[Cells]
    lines: Sequence[int] | None = None
    decimal_comma: bool = False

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
            values = np.asarray(cells, dtype=np.float64)
        except (ValueError, TypeError, OverflowError):
            values = self._numbers_one_by_one(name)
        if self.decimal_comma:
            self._refuse_dotted_thousands(name)
        if finite and not np.isfinite(values).all():
            row = int(np.argmin(np.isfinite(values)))
            raise self.fault(row, f"{name} must be a finite number, found {str(cells[row])!r}")
        return values

    def labels(self, name: str) -> list[str]:
        """A column as text, with `7.0` written `7`, as tools disagree on which to save."""
        cells = self.cells(name)
        items = cells.tolist() if isinstance(cells, np.ndarray) else cells
        spelling = {item: as_label(item) for item in set(items)}
        return [spelling[item] for item in items]

    def filled_labels(self, name: str) -> list[str]:
        labels = self.labels(name)
        if "" in labels:
            raise self.fault(labels.index(""), f"{name} is empty")
        return labels

    def flags(self, name: str) -> Mask:
        labels = self.labels(name)
        flags = [FLAGS.get(label.casefold()) for label in labels]
        if None in flags:
            row = flags.index(None)
            raise self.fault(row, f"{name} must be 0, 1, true or false, found {labels[row]!r}")
        return np.array(flags, dtype=np.bool_)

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
    whole = _WHOLE_WITH_ZEROS.fullmatch(text)
    return whole[1] if whole else text


def read_table(path: PathLike, header: Sequence[str]) -> InputTable:
    """Read Parquet, or else text, whose header is the first line holding these names."""
    is_parquet = Path(path).suffix.lower() == ".parquet"
    table = read_parquet(path) if is_parquet else read_csv(path, header)
    if not len(table):
        raise InputError(f"{path}: the table has no rows")
    return table


def read_parquet(path: PathLike, wanted: Sequence[str] | None = None) -> InputTable:
    """Read the flat columns, or those of them that are `wanted`."""
    import pyarrow as pa
    from pyarrow import parquet

    with reading(path, "Parquet"), Path(path).open("rb") as file:
        stored = parquet.ParquetFile(file)
        layout = stored.metadata
        check_size(path, layout.num_columns, MAX_COLUMNS, "columns")
        groups = [layout.row_group(index) for index in range(layout.num_row_groups)]
        cell_bytes = 8 * layout.num_columns * sum(group.num_rows for group in groups)
        size = max(cell_bytes, sum(group.total_byte_size for group in groups))
        check_size(path, size, MAX_DECODED_BYTES, "decoded bytes")
        names = [
            field.name
            for field in stored.schema_arrow
            if not pa.types.is_nested(field.type)
            and not field.name.startswith("__index_level_")
            and (wanted is None or field.name in wanted)
        ]
        # Dictionaries keep a long text that repeats from being expanded once a row.
        table = parquet.ParquetFile(file, read_dictionary=names).read(names, use_threads=False)
        table.validate(full=True)
        columns = [_parquet_cells(column.combine_chunks()) for column in table.columns]
        return InputTable(str(path), table.column_names, columns)


def _parquet_cells(column: Any) -> NDArray[Any]:
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        words = np.array([*column.dictionary.to_pylist(), None], dtype=object)
        return np.asarray(words[column.indices.fill_null(len(words) - 1).to_numpy()])
    return np.asarray(column.to_numpy(zero_copy_only=False))


def read_csv(path: PathLike, header: Sequence[str]) -> InputTable:
    """Read separated text, skipping titles, comments and empty rows."""
    text = read_text(path)
    if not text.strip():
        raise TrajectoryIOError(f"{path}: the file is empty")
    file = io.StringIO(text)
    with reading(path, "CSV"):
        header_line, separator, names = _find_header(path, file, header)
        check_size(path, len(names), MAX_COLUMNS, "columns")
        lines: list[int] = []
        columns: list[list[str]] = [[] for _ in names]
        for line, row in _rows(file, separator, header_line):
            if len(row) != len(names) and (len(row) < len(names) or any(row[len(names) :])):
                raise InputError(
                    f"{path}: line {line}: {len(row)} cells under a header of {len(names)}; "
                    "the row is cut off, or a cell holds an unquoted separator"
                )
            lines.append(line)
            for column, cell in zip(columns, row, strict=False):
                column.append(cell)
    named = [index for index, name in enumerate(names) if name]
    return InputTable(
        str(path),
        [names[index] for index in named],
        [columns[index] for index in named],
        lines,
        decimal_comma=separator in ";\t",
    )


def _rows(file: io.StringIO, separator: str, above: int) -> Iterator[tuple[int, list[str]]]:
    lines = (line.strip(" \n") + "\n" for line in file) if separator == " " else file
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for row in reader:
        if "".join(row).strip() and not (row[0].startswith("#") and _is_comment(row)):
            yield above + reader.line_num, row


def _is_comment(row: list[str]) -> bool:
    """Tell `# a note` from a row whose first cell is an id such as `#12`."""
    return row[0][1:2] in ("", " ") or not any(map(is_number, row[1:]))


def _find_header(
    path: PathLike, file: io.StringIO, header: Sequence[str]
) -> tuple[int, str, list[str]]:
    filled = ((number, line) for number, line in enumerate(file, 1) if line.strip())
    first, missing = "", list(header)
    for number, line in islice(filled, MAX_TITLE_LINES + 1):
        bare = line.lstrip("# ").rstrip(" \n")  # numpy.savetxt puts `#` before its header
        first = first or bare
        splits = {separator: _split(bare, separator) for separator in _SEPARATORS}
        if any(mark in bare for mark in ",;\t:"):
            del splits[" "]  # a title may mention the columns
        for separator, names in splits.items():
            present = {name.casefold() for name in names}
            absent = [name for name in header if name.casefold() not in present]
            if not absent:
                return number, separator, names
            missing = min(missing, absent, key=len)
        if any(len(names) > 1 and all(map(is_number, names)) for names in splits.values()):
            break  # rows above the header would be lost
    error = MissingHeaderError(
        f"{path}: no header above the rows names {' and '.join(missing)}; "
        f"the file starts with {first[:80]!r}"
    )
    error.missing = missing
    raise error


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
