"""One trajectory per file: CSV, JSON or NumPy."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robometrics.errors import InputError, InputWarning
from robometrics.io.columns import AGENT_NAME, ID_COLUMNS, TIME_COLUMNS, TIME_NAME
from robometrics.io.csv_files import read_csv
from robometrics.io.files import PathLike, list_files, read_json
from robometrics.io.numpy_files import NUMPY_SUFFIXES, as_numbers, read_arrays
from robometrics.io.tables import InputTable
from robometrics.schemas.arrays import Floats, as_path

TRAJECTORY_SUFFIXES = (".csv", ".json", *NUMPY_SUFFIXES)
JSON_CONTAINERS = ("trajectory", "points")


def load_trajectory(path: PathLike) -> Floats:
    """Read an N×2 or N×3 path from a `.csv`, `.json`, `.npy` or `.npz` file.

    A CSV file's `z` column is used if it has one, and its rows are put in time order. A missing
    or unparsable file raises `TrajectoryIOError`; other bad content raises `ValueError`.
    """
    suffix = Path(path).suffix.lower()
    if suffix == ".csv":
        return load_csv_with_height(path)
    if suffix == ".json":
        return load_trajectory_json(path)
    if suffix in NUMPY_SUFFIXES:
        return load_numpy(path)
    raise InputError(f"{path}: unknown file type; use one of {', '.join(TRAJECTORY_SUFFIXES)}")


def load_trajectory_csv(
    path: PathLike, *, x_col: str = "x", y_col: str = "y", z_col: str | None = None
) -> Floats:
    """Read a path from the named columns of a CSV file: two, unless `z_col` is given."""
    names = [x_col, y_col] if z_col is None else [x_col, y_col, z_col]
    table = read_csv(path, names)
    return checked_path(path, np.column_stack([table.numbers(table.require(n)) for n in names]))


def load_trajectory_json(path: PathLike) -> Floats:
    """Read a JSON list of `{x, y[, z]}` or of coordinates, bare or under `trajectory`/`points`."""
    records = first_list(read_json(path), JSON_CONTAINERS)
    if records is None:
        raise InputError(f"{path}: expected a list of points, or one under trajectory or points")
    return path_from_records(path, records)


def load_numpy(source: PathLike | ArrayLike) -> Floats:
    """Read a path from an array, a `.npy`, or a `.npz` (its `trajectory`, else its first array)."""
    if not isinstance(source, str | os.PathLike):
        return as_path(source, "trajectory")
    arrays = read_arrays(source)
    name = "trajectory" if "trajectory" in arrays else next(iter(arrays))
    return checked_path(source, as_numbers(source, name, arrays[name]))


def load_trajectory_dir(path: PathLike, *, pattern: str = "*") -> dict[str, Floats]:
    """Read every trajectory file that matches `pattern`, keyed and sorted by file name."""
    trajectories = {}
    for file in list_files(path, TRAJECTORY_SUFFIXES, pattern):
        if file.name in trajectories:
            raise InputError(f"{path}: two files matching {pattern!r} are named {file.name}")
        trajectories[file.name] = load_trajectory(file)
    return trajectories


def trajectory_to_json_records(traj: ArrayLike) -> list[dict[str, Any]]:
    """A path as the records that `load_trajectory_json` reads.

    >>> trajectory_to_json_records([[0, 1], [2, 3]])
    [{'x': 0.0, 'y': 1.0}, {'x': 2.0, 'y': 3.0}]
    """
    return [dict(zip("xyz", point, strict=False)) for point in as_path(traj, "traj").tolist()]


def load_csv_with_height(path: PathLike) -> Floats:
    table = read_csv(path, ("x", "y"))
    points = checked_path(path, table_path(table))
    if ids := [name for name in likely_id_columns(table) if len(table.codes(name)[0]) > 1]:
        message = f"{path}: is read as one trajectory, though its column {ids[0]} names several"
        warnings.warn(message, InputWarning, stacklevel=3)
    return points


def likely_id_columns(table: InputTable) -> list[str]:
    """Ids that never repeat number the points of one path, as a database export does."""
    for name in ID_COLUMNS:
        if (column := table.find(name)) and len(table.codes(column)[0]) < len(table):
            return [column]
    agents = [name for name in table.names if AGENT_NAME.fullmatch(name)]
    return [name for name in agents if 1 < len(set(table.codes(name)[0]) - {""}) < len(table)]


def path_time_column(table: InputTable) -> str | None:
    column = table.find(*TIME_COLUMNS)
    return column if column and _holds_numbers(table, column) else likely_time_column(table)


def likely_time_column(table: InputTable) -> str | None:
    """A column of numbers with a name such as `time_s` or `frame_id`."""
    names = (name for name in table.names if TIME_NAME.fullmatch(name))
    return next((name for name in names if _holds_numbers(table, name)), None)


def _holds_numbers(table: InputTable, column: str) -> bool:
    try:
        table.numbers(column)
    except InputError:
        return False
    return True


def table_path(table: InputTable) -> Floats:
    """A table's points as one path: in the order of its time column, if that holds numbers."""
    points, column = table_points(table), path_time_column(table)
    if column is None:
        return points
    times = table.numbers(column)
    if (times[1:] > times[:-1]).all():
        return points
    order = np.argsort(times, kind="stable")
    repeats = np.flatnonzero(times[order][1:] == times[order][:-1]) + 1
    if column != table.find(*TIME_COLUMNS):  # a column that only looks like a time drops nothing
        repeats = repeats[:0]
        if (times[1:] >= times[:-1]).all():
            return points
    for row, earlier in zip(order[repeats], order[repeats - 1], strict=True):
        if (points[row] != points[earlier]).any():
            raise table.fault(
                int(row),
                f"{column} {times[row]:.10g} is repeated with another point; "
                "if the file holds several trajectories, give it an id column",
            )
    message = f"{table.source}: rows were sorted by {column}, dropping {len(repeats)} repeated"
    warnings.warn(message, InputWarning, stacklevel=4)
    return points[np.delete(order, repeats)]


def point_columns(table: InputTable) -> list[str]:
    """The `x` and `y` columns, and `z` unless it is absent or wholly empty."""
    height = table.find("z")
    has_height = height and not np.isnan(table.numbers(height, finite=False)).all()
    return [table.require(axis) for axis in ("xyz" if has_height else "xy")]


def table_points(table: InputTable, *, finite: bool = True) -> Floats:
    return np.column_stack([table.numbers(name, finite=finite) for name in point_columns(table)])


def checked_path(source: PathLike, points: ArrayLike) -> Floats:
    try:
        return as_path(points, "the trajectory")
    except ValueError as error:
        raise InputError(f"{source}: {error}") from error


def first_list(document: object, keys: Sequence[str]) -> list[Any] | None:
    """The document if it is a list, else its first list under one of the keys."""
    if isinstance(document, Mapping):
        return next((document[key] for key in keys if isinstance(document.get(key), list)), None)
    return document if isinstance(document, list) else None


def path_from_records(source: PathLike, records: Sequence[object]) -> Floats:
    """Stack `{x, y[, z]}` objects or coordinate lists, naming the first record that is unfit."""
    points: list[list[float]] = []
    for index, record in enumerate(records):
        try:
            points.append(_point(record))
            if len(points[-1]) != len(points[0]):
                raise ValueError(f"{len(points[-1])} coordinates after points of {len(points[0])}")
        except ValueError as error:
            raise InputError(f"{source}: point {index}: {error}") from error
    return checked_path(source, points)


def finite_number(value: object) -> float | None:
    """A JSON or CSV value as a float, or None if it is not a finite number."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _point(record: object) -> list[float]:
    if isinstance(record, Mapping):
        axes = "xy" if record.get("z") is None else "xyz"
        record = [record.get(axis) for axis in axes]
    if not isinstance(record, list) or len(record) not in (2, 3):
        raise ValueError("expected {x, y[, z]}, or a list of 2 or 3 numbers")
    point = []
    for axis, value in zip("xyz", record, strict=False):
        number = finite_number(value)
        if number is None:
            raise ValueError(f"{axis} must be a finite number, found {str(value)[:40]}")
        point.append(number)
    return point
