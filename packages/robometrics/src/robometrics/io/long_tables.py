"""Datasets stored as one long table: a row a point, told apart by an id column."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robometrics.errors import InputError
from robometrics.io.dataset import Dataset
from robometrics.io.tables import InputTable, is_number
from robometrics.io.trajectories import TIME_COLUMNS, table_points
from robometrics.schemas.arrays import Floats

ID_COLUMNS = ("id", "sample_id", "sample", "trajectory_id", "track_id")
_SUMMARY_ROWS = ("total", "sum", "mean", "average")

Rows = NDArray[np.intp]


def dataset_from_table(table: InputTable, id_column: str) -> Dataset:
    """Gather rows by id, and by mode if there is such a column; order them by time if given."""
    time_column, mode_column = table.find(*TIME_COLUMNS), table.find("mode")
    valid_column, probability_column = table.find("valid"), table.find("probability")
    ids, sample = _codes(table.filled_labels(id_column))
    mode = table.numbers(mode_column) if mode_column else np.zeros(len(table))
    time = table.numbers(time_column) if time_column else np.arange(len(table), dtype=np.float64)
    order = np.lexsort((time, mode, sample))
    _refuse_repeats(table, order, [sample, mode, time], ids)

    valid = table.flags(valid_column) if valid_column else None
    points = _points(table, valid)
    by_sample = np.split(order, np.flatnonzero(np.diff(sample[order])) + 1)
    grids = [_grid(table, rows, mode, time if time_column else None) for rows in by_sample]
    for name, rows in zip(ids, by_sample, strict=True):
        if len(rows) == 1 and name.casefold() in _SUMMARY_ROWS:
            raise table.fault(int(rows[0]), f"{name!r} is a summary, not a sample; remove the row")
    used = {id_column, time_column, mode_column, valid_column, probability_column}
    used |= {table.find(axis) for axis in "xyz"}
    labels = _labels(table, [n for n in table.names if n not in used], sample, by_sample)
    inputs = {}
    if probability_column:
        inputs["probabilities"] = _probabilities(table, probability_column, grids)
    return Dataset(
        name=table.source,
        trajectories=[points[grid if mode_column else grid[0]] for grid in grids],
        ids=ids,
        labels=labels,
        group_by=table.find("group") if table.find("group") in labels else None,
        valid=None if valid is None else [np.logical_and.reduce(valid[grid]) for grid in grids],
        inputs=inputs,
        times=[time[grid[0]] for grid in grids] if time_column else None,
        single=len(ids) == 1,
    )


def _codes(labels: Sequence[str]) -> tuple[list[str], Rows]:
    """The distinct labels, sorted so that the order of rows plays no part, and each row's."""
    distinct = sorted(set(labels), key=lambda label: (len(label), label))
    code = {label: index for index, label in enumerate(distinct)}
    return distinct, np.array([code[label] for label in labels], dtype=np.intp)


def _refuse_repeats(
    table: InputTable, order: Rows, keys: list[NDArray[Any]], ids: list[str]
) -> None:
    same = np.logical_and.reduce([key[order][1:] == key[order][:-1] for key in keys])
    if same.any():
        row = int(order[same.argmax() + 1])
        raise table.fault(
            row,
            f"id {ids[keys[0][row]]!r} has time {keys[2][row]:.10g} twice; "
            "give each trajectory its own id, or each mode its own number in a mode column",
        )


def _points(table: InputTable, valid: NDArray[np.bool_] | None) -> Floats:
    points = table_points(table, finite=False)
    unfit = ~np.isfinite(points).all(axis=1) & (True if valid is None else valid)
    if unfit.any():
        cause = "a coordinate is empty or not finite; mark padded rows with 0 in a valid column"
        raise table.fault(int(unfit.argmax()), cause)
    return points


def _grid(table: InputTable, rows: Rows, mode: Floats, time: Floats | None) -> Rows:
    """One sample's rows as modes × steps."""
    if mode[rows[0]] == mode[rows[-1]]:
        return rows[None]
    steps = np.unique(mode[rows], return_counts=True)[1]
    if steps.min() == steps.max():
        grid = rows.reshape(len(steps), -1)
        if time is None or (time[grid] == time[grid[0]]).all():
            return grid
    raise table.fault(int(rows.min()), "this sample's modes do not all have the same steps")


def _probabilities(table: InputTable, column: str, grids: list[Rows]) -> list[Floats]:
    values = table.numbers(column)
    for grid in grids:
        changed = values[grid] != values[grid[:, :1]]
        if changed.any():
            raise table.fault(int(grid[changed][0]), f"{column} changes within one mode")
    return [values[grid[:, 0]] for grid in grids]


def _labels(
    table: InputTable, names: list[str], sample: Rows, by_sample: list[Rows]
) -> dict[str, list[str]]:
    """The other columns that keep one value a sample, unless they hold measurements."""
    first = np.array([rows[0] for rows in by_sample])
    labels = {}
    for name in names:
        if table.names.count(name) > 1:
            continue
        is_group = name.casefold() == "group"
        cells = np.array(
            table.filled_labels(name) if is_group else table.labels(name), dtype=object
        )
        per_sample = cells[first]
        if (cells == per_sample[sample]).all() and not any(map(_is_measured, set(per_sample))):
            labels[name] = per_sample.tolist()
        elif is_group:
            raise InputError(f"{table.source}: group must be one name or whole number a sample")
    return labels


def _is_measured(label: str) -> bool:
    return "." in label and is_number(label)
