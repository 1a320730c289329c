"""Datasets stored as one long table: one row per point, told apart by an id column."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robometrics.errors import InputError
from robometrics.io.columns import SUMMARY_ROWS, TIME_COLUMNS, column_roles
from robometrics.io.dataset import Dataset
from robometrics.io.tables import InputTable, Rows, as_label, is_number
from robometrics.io.trajectories import (
    likely_id_columns,
    likely_time_column,
    point_columns,
    table_points,
)
from robometrics.schemas.arrays import Floats, Mask


def id_columns(table: InputTable, named: str | None) -> list[str]:
    """The columns that together tell trajectories apart. One trajectory has none."""
    if named:
        return [table.require(n) for n in ([named] if table.find(named) else named.split(","))]
    agents = likely_id_columns(table)
    if len(agents) > 1:
        raise InputError(
            f"{table.source}: {' or '.join(agents)} could tell the trajectories apart; "
            "choose one with --id-column"
        )
    return agents


def _sample_codes(table: InputTable, keys: list[str]) -> tuple[list[str], Rows]:
    if len(keys) == 1:
        return table.filled_codes(keys[0])
    joined = ["/".join(parts) for parts in zip(*map(table.filled_labels, keys), strict=True)]
    return InputTable(table.source, ["id"], [joined]).codes("id")


def dataset_from_table(table: InputTable, keys: list[str]) -> Dataset:
    """Gather rows by id, and by mode if there is such a column; order them by time if given."""
    named_time, mode_column = table.find(*TIME_COLUMNS), table.find("mode")
    time_column = named_time or likely_time_column(table)
    valid_column, probability_column = table.find("valid"), table.find("probability")
    ids, sample = _sample_codes(table, keys)
    mode = table.numbers(mode_column) if mode_column else np.zeros(len(table))
    time = table.numbers(time_column) if time_column else np.arange(len(table), dtype=np.float64)
    order, repeats = _sorted_rows(sample, mode, time)
    if named_time and len(repeats):  # a column that only looks like a time refuses nothing
        raise table.fault(
            int(repeats[0]),
            f"id {ids[sample[repeats[0]]]!r} has time {time[repeats[0]]:.10g} twice; "
            "name all the columns of the id, as in --id-column scene,id, "
            "or give each mode its own number in a mode column",
        )

    valid = table.flags(valid_column) if valid_column else None
    points, times = _points(table, valid), time
    if (order[1:] < order[:-1]).any():
        points, times = points[order], time[order]
    bounds = np.append(0, np.cumsum(np.bincount(sample)))
    first = order[bounds[:-1]]
    for at in np.flatnonzero(np.diff(bounds) == 1).tolist():
        if ids[at].casefold() in SUMMARY_ROWS:
            raise table.fault(first[at], f"{ids[at]!r} is a summary, not a sample; remove the row")
    trajectories, steps = _split(points, bounds), _split(times, bounds) if time_column else None
    if mode_column or valid_column or probability_column:
        grids = [_grid(table, r, mode, time if named_time else None) for r in _split(order, bounds)]
    if mode_column:
        trajectories = [t.reshape(*g.shape, -1) for t, g in zip(trajectories, grids, strict=True)]
        steps = steps and [own[: grid.shape[1]] for own, grid in zip(steps, grids, strict=True)]

    values = [*point_columns(table), mode_column, probability_column, valid_column]
    used = (*(keys if len(keys) == 1 else ()), time_column, *values)  # a part of an id is a label
    others = [name for name in table.names if name not in used]
    labels, inputs = _labels(table, others, sample, first), {}
    if probability_column:
        inputs["probabilities"] = _probabilities(table, probability_column, grids)
    return Dataset(
        name=table.source,
        trajectories=trajectories,
        ids=ids,
        labels=labels,
        group_by=table.find("group") if table.find("group") in labels else None,
        valid=None if valid is None else [np.logical_and.reduce(valid[grid]) for grid in grids],
        inputs=inputs,
        times=steps,
        single=len(ids) == 1,
        columns=column_roles(
            table.all_names, id=keys, time=[time_column], values=values, labels=labels
        ),
    )


def _split(rows: NDArray[Any], bounds: Rows) -> list[NDArray[Any]]:
    if not np.ptp(np.diff(bounds)):  # samples of one length need no slice each
        return list(rows.reshape(len(bounds) - 1, -1, *rows.shape[1:]))
    return [rows[start:end] for start, end in pairwise(bounds.tolist())]


def _sorted_rows(sample: Rows, mode: Floats, time: Floats) -> tuple[Rows, Rows]:
    """The rows by sample, mode and time, and those of them that repeat all three."""
    order = np.arange(len(sample))
    earlier, same = _steps(sample, mode, time)
    if earlier.any():
        order = np.argsort(sample, kind="stable")
        earlier, same = _steps(sample[order], mode[order], time[order])
    if earlier.any():
        order = np.lexsort((time, mode, sample))  # several times slower, and seldom needed
        earlier, same = _steps(sample[order], mode[order], time[order])
    return order, order[1:][same]


def _steps(*keys: NDArray[Any]) -> tuple[Mask, Mask]:
    """Whether each row sorts before the one above it, and whether it equals that one."""
    earlier, same = np.zeros(len(keys[0]) - 1, np.bool_), np.ones(len(keys[0]) - 1, np.bool_)
    for key in keys:
        earlier |= same & (key[1:] < key[:-1])
        same &= key[1:] == key[:-1]
    return earlier, same


def _points(table: InputTable, valid: NDArray[np.bool_] | None) -> Floats:
    points = table_points(table, finite=False)
    if np.isfinite(points).all():
        return points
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


def _labels(table: InputTable, names: list[str], sample: Rows, first: Rows) -> dict[str, list[str]]:
    """The other columns that keep one value per sample, unless they hold measurements."""
    labels, probe = {}, np.flatnonzero(sample == 0)
    for name in names:
        if table.names.count(name) > 1:
            continue
        is_group = name.casefold() == "group"
        # Most other columns are measurements, which one sample shows without coding them all.
        if not is_group and len({as_label(table.cells(name)[row]) for row in probe[:9]}) > 1:
            continue
        words, codes = table.filled_codes(name) if is_group else table.codes(name)
        if (codes == codes[first][sample]).all() and not any(map(_is_measured, words)):
            labels[name] = [words[code] for code in codes[first].tolist()]
        elif is_group:
            raise InputError(f"{table.source}: group must be one name or whole number per sample")
    return labels


def _is_measured(label: str) -> bool:
    return "." in label and is_number(label)
