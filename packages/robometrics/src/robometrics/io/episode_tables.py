"""Episode logs: one row an episode, with its outcome and any other numbers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robometrics.errors import InputError
from robometrics.io.files import PathLike, check_size, read_json, read_json_lines
from robometrics.io.tables import FLAGS, InputTable, as_label, is_number, read_table
from robometrics.io.trajectories import first_list
from robometrics.limits import MAX_COLUMNS, MAX_COORDINATE, MAX_DECODED_BYTES
from robometrics.schemas.arrays import Floats

_ID_COLUMNS = ("id", "episode_id", "episode")
_LABEL_COLUMNS = ("task", "seed", "scene", "group")


@dataclass(frozen=True, eq=False)
class Episodes:
    """Columns of an episode log. `numbers` starts with `success_rate`; a gap there is NaN."""

    name: str
    ids: list[str] | None
    labels: dict[str, list[str]]
    numbers: dict[str, Floats]


def read_episode_table(path: PathLike) -> InputTable:
    suffix = Path(path).suffix.lower()
    if suffix not in (".json", ".jsonl"):
        return read_table(path, ["success"])
    rows = (
        read_json_lines(path) if suffix == ".jsonl" else first_list(read_json(path), ["episodes"])
    )
    if rows is None:
        raise InputError(f"{path}: expected a list of episodes, or one under episodes")
    return table_from_rows(str(path), rows)


def table_from_rows(source: str, rows: Iterable[Mapping[str, object]]) -> InputTable:
    records = list(rows)
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"{source}: row {number}: expected named values, such as success")
    if not records:
        raise InputError(f"{source}: holds no episode")
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_size(source, len(keys), MAX_COLUMNS, "columns")
    check_size(source, 8 * len(keys) * len(records), MAX_DECODED_BYTES, "decoded bytes")
    columns = [[as_label(record.get(key)) for record in records] for key in keys]
    return InputTable(source, [str(key) for key in keys], columns)


def episodes_from_table(
    table: InputTable, id_columns: Sequence[str] = (), label_columns: Sequence[str] = ()
) -> Episodes:
    """Sort columns into ids, labels and numbers. A column of words is a label."""
    success = table.require("success")
    keys = [table.require(name) for name in id_columns]
    if not keys and (found := table.find(*_ID_COLUMNS)):
        keys = [found]
    named = {own: name for name in _LABEL_COLUMNS if (own := table.find(name))}
    named |= {table.require(name): name for name in label_columns}

    labels = {name: table.filled_labels(own) for own, name in named.items()}
    numbers = {"success_rate": table.flags(success).astype(np.float64)}
    for name in table.names:
        if name == success or name in keys or name in named:
            continue
        key = name.casefold()  # so that a log whose header changed case still compares
        if key in numbers or key in labels:
            raise InputError(f"{table.source}: two columns would be named {key}; rename one")
        cells = table.labels(name)
        if all(cell.casefold() in FLAGS for cell in set(cells)):
            numbers[key] = table.flags(name).astype(np.float64)
        elif 2 * sum(is_number(cell.replace(",", ".")) for cell in cells) > sum(map(bool, cells)):
            numbers[key] = _measurements(table, name)
        elif any(cells):
            labels[key] = cells
    return Episodes(table.source, _ids(table, keys) if keys else None, labels, numbers)


def _measurements(table: InputTable, name: str) -> Floats:
    values = table.numbers(name, finite=False)
    huge = np.isfinite(values) & (np.abs(values) >= MAX_COORDINATE)
    if huge.any():
        cause = f"{name} is past the limit of {MAX_COORDINATE:g}; write inf for an infinite value"
        raise table.fault(int(huge.argmax()), cause)
    return values


def _ids(table: InputTable, columns: list[str]) -> list[str]:
    ids = ["/".join(parts) for parts in zip(*map(table.filled_labels, columns), strict=True)]
    seen = set()
    for row, name in enumerate(ids):
        if name in seen:
            raise table.fault(
                row,
                f"id {name!r} is repeated; if each seed or task counts from the start, "
                "name all the columns that make up the id, as in task,seed,id",
            )
        seen.add(name)
    return ids
