"""Sorting the columns of an episode log into ids, labels and numbers."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robometrics.errors import InputError, InputWarning
from robometrics.io.columns import (
    COUNTER_NAME,
    EPISODE_LABELS,
    SUMMARY_ROWS,
    Roles,
    column_roles,
    warn_of_summaries,
)
from robometrics.io.policy_logs import Log
from robometrics.io.tables import FLAGS, NO_VALUE, InputTable, is_number
from robometrics.limits import MAX_COORDINATE
from robometrics.schemas.arrays import Floats

_ID_COLUMNS = ("id", "episode_id", "episode")
_NUMBER_START = re.compile(r"[-+(\u2212]?\.?\d")


@dataclass(frozen=True, eq=False)
class Episodes:
    """The columns of an episode log. A gap in `numbers` is NaN."""

    name: str
    ids: list[str] | None
    labels: dict[str, list[str]]
    numbers: dict[str, Floats]
    columns: Roles

    def __len__(self) -> int:
        return len(next(iter(self.numbers.values())))


def episodes_from_log(
    log: Log, id_columns: Sequence[str], label_columns: Sequence[str]
) -> Episodes:
    """A column of words is a label. So is one that only counts, if its values repeat."""
    table, is_counts = log.table, log.layout == "counts"
    success = table.find("success", "is_success")
    keys = [table.require(name) for name in id_columns]
    if (
        not keys
        and not is_counts
        and (found := table.find(*filter(None, [log.id_column]), *_ID_COLUMNS))
    ):
        keys = [found]
    named = [own for name in EPISODE_LABELS if (own := table.find(name))]
    named += map(table.require, label_columns)

    for key in keys:
        _refuse_summaries(table, key)
    labels = {own: table.filled_labels(own) for own in named}
    numbers: dict[str, Floats] = {}
    for name in table.names:
        if name in (*keys, *named):
            continue
        if name == success:
            numbers[name] = table.flags(name).astype(np.float64)
        elif COUNTER_NAME.fullmatch(name) or is_counts:
            words = table.codes(name)[0]
            if len(words) == len(table):
                _refuse_summaries(table, name)
            if any(words) and (len(words) < len(table) or not all(map(is_number, words))):
                labels[name] = table.labels(name)
        elif (values := _numbers(table, name)) is not None:
            numbers[name] = values
        elif any(word.casefold() not in NO_VALUE for word in table.codes(name)[0]):
            labels[name] = table.labels(name)
    if not numbers:
        raise InputError(
            f"{table.source}: no column holds success or numbers to score; "
            f"its columns are {', '.join(table.all_names)}"
        )
    for name in () if log.layout else (*keys, *labels):
        warn_of_summaries(table.source, name, table.labels(name))
    if success and not log.layout:
        numbers = {success: numbers[success]} | numbers
    # In lower case, so that a log whose header changed case still compares.
    spelling = {n: "success_rate" if n == success else n.casefold() for n in numbers | labels}
    for key, count in Counter(spelling.values()).items():
        if count > 1:
            raise InputError(f"{table.source}: two columns would be named {key}; rename one")
    return Episodes(
        table.source,
        _ids(table, keys) if keys else None,
        {spelling[name]: column for name, column in labels.items()},
        {spelling[name]: column for name, column in numbers.items()},
        column_roles(table.all_names, id=keys, metrics=numbers, labels=labels),
    )


def _numbers(table: InputTable, name: str) -> Floats | None:
    """The column's values, if it holds flags or mostly numbers."""
    cells = table.labels(name)
    if all(cell.casefold() in FLAGS for cell in set(cells)):
        return table.flags(name).astype(np.float64)
    filled = [cell for cell in cells if cell.casefold() not in NO_VALUE]
    words = [cell for cell in filled if not is_number(cell.replace(",", "."))]
    if filled and (not words or 2 * (len(filled) - len(words)) > sum(map(bool, cells))):
        blanked = ["" if cell.casefold() in NO_VALUE else cell for cell in cells]
        columns = [
            blanked if n == name else c for n, c in zip(table.names, table.columns, strict=True)
        ]
        return _measurements(replace(table, columns=columns), name)
    if 2 * sum(bool(_NUMBER_START.match(cell)) for cell in filled) > len(filled):
        shown = next(filter(_NUMBER_START.match, words), words[0])
        message = f"{table.source}: {name} is a label and no metric, as {shown[:40]!r} is no number"
        warnings.warn(message, InputWarning, stacklevel=5)
    elif len(filled) < len(cells) and filled and all(cell.casefold() in FLAGS for cell in filled):
        message = f"{table.source}: {name} is a label and no metric, as some of its cells are empty"
        warnings.warn(message, InputWarning, stacklevel=5)
    return None


def _measurements(table: InputTable, name: str) -> Floats:
    values = table.numbers(name, finite=False)
    huge = np.isfinite(values) & (np.abs(values) >= MAX_COORDINATE)
    if huge.any():
        cause = f"{name} is past the limit of {MAX_COORDINATE:g}; write inf for an infinite value"
        raise table.fault(int(huge.argmax()), cause)
    return values


def _refuse_summaries(table: InputTable, column: str) -> None:
    cells = table.labels(column)
    for word in table.codes(column)[0]:
        if word.casefold() in SUMMARY_ROWS and cells.count(word) == 1:
            cause = f"{word!r} is a summary, not an episode; remove the row"
            raise table.fault(cells.index(word), cause)


def _ids(table: InputTable, columns: list[str]) -> list[str]:
    ids = ["/".join(parts) for parts in zip(*map(table.filled_labels, columns), strict=True)]
    seen = set()
    for row, name in enumerate(ids):
        if name in seen:
            raise table.fault(
                row,
                f"id {name!r} is repeated; if each seed or task counts from the start, "
                "name all the columns that make up the id, as in --id-column task,seed,id",
            )
        seen.add(name)
    return ids
