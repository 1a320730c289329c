"""Lines, scores and labels from lists, arrays or tensors."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sospa_eval import limits
from sospa_eval._arrays import Floats, Ints, offsets_of
from sospa_eval.errors import InputError
from sospa_eval.types import Polyline

SceneTables = Sequence[Mapping[float, Any]]

_NOT_A_LINE = "a line must be a list of [x, y] or [x, y, z] points"


class FlatLines(NamedTuple):
    """`(N, 3)` points; each line's number of points and of coordinates; each scene's lines."""

    points: Floats
    sizes: Ints
    widths: Ints
    line_counts: Ints


def as_list(values: Any, where: str) -> list[Any]:
    """The items of a list, tuple, array or tensor with one item a line."""
    if type(values) is list:
        check_line_count(len(values), where)
        return values.copy()
    try:
        count = len(values)
    except TypeError:
        count = -1
    if count < 0 or isinstance(values, str | bytes | Mapping | set | frozenset):
        raise InputError(f"{where}: expected a list, found {reprlib.repr(values)}")
    check_line_count(count, where)
    if isinstance(values, list | tuple):
        return list(values)
    array = as_array(values)
    return array.tolist() if array.ndim == 1 else list(array)


def check_line_count(count: int, where: str) -> None:
    if count > limits.MAX_LINES_PER_SCENE:
        raise InputError(
            f"{where}: {count:,} lines in one scene; the limit is {limits.MAX_LINES_PER_SCENE:,}"
        )


def plain(value: Any) -> Any:
    """A numpy or torch scalar as a Python value; anything else as it is."""
    return value.item() if getattr(value, "shape", None) == () else value


def as_scores(values: Sequence[Any], locate: Callable[[int], str]) -> Floats:
    if not set(map(type, values)) <= {float, np.float16, np.float32, np.float64}:
        values = [plain(value) for value in values]
        for index, value in enumerate(values):
            if not (isinstance(value, float) or (type(value) is int and abs(value) < 2**63)):
                found = "NaN, infinite or null" if value is None else reprlib.repr(value)
                raise InputError(f"{locate(index)}: the score is {found}, not a finite number")
    return np.array(values, dtype=np.float64)


def as_numbers(values: Any, where: str) -> Floats:
    """A small array of finite numbers, such as a pose or a matrix of connections."""
    try:
        if isinstance(values, list | tuple) and values:  # refuse what would unfold without end
            check_line_count(len(values), "a matrix")
            if (
                isinstance(row := values[0], list | tuple)
                and row
                and isinstance(row[0], list | tuple)
            ):
                raise TypeError
        array = as_array(values)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    except (TypeError, ValueError):
        raise InputError(f"{where}: expected rows of numbers, all of one length") from None
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise InputError(f"{where}: expected finite numbers, found {reprlib.repr(values)}")
    return np.array(array, np.float64, order="C")


def whole_number(value: Any, where: str) -> int:
    value = plain(value)
    if type(value) in (int, float) and abs(value) < 2**63 and value == int(value):
        return int(value)
    raise InputError(f"{where}: expected a whole number, found {reprlib.repr(value)}")


def as_mapping(value: Any, where: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{where}: expected a dict, found {reprlib.repr(value)}")
    return value


def fields_of(record: Any, where: str, *keys: str) -> list[Any]:
    try:
        return [as_mapping(record, where)[key] for key in keys]
    except KeyError as error:
        raise InputError(f"{where}: no {error} key; expected {', '.join(keys)}") from None


def columns_of(records: Sequence[Any], locate: Callable[[int], str], *keys: str) -> list[list[Any]]:
    """For each key, its value in every record."""
    try:
        return [[record[key] for record in records] for key in keys]
    except (LookupError, TypeError):
        for position, record in enumerate(records):
            fields_of(record, locate(position), *keys)
        raise


def flatten(scenes: Iterable[Sequence[Any]], locate: Callable[[int, int], str]) -> FlatLines:
    """Copy each scene's lines into flat arrays. `locate` names a `(scene, position)`."""
    lines, line_counts = [], []
    for scene, vectors in enumerate(scenes):
        line_counts.append(len(vectors))
        room = limits.MAX_POINTS_PER_SCENE
        for position, vector in enumerate(vectors):
            try:
                lines.append(vector if _is_ready(vector, room) else _line(vector, room))
            except InputError as error:
                raise InputError(f"{locate(scene, position)}: {error}") from None
            room -= len(lines[-1])
    sizes = np.fromiter(map(len, lines), np.int64, len(lines))
    widths = np.array([line.shape[1] for line in lines], np.int64)
    offsets = offsets_of(sizes).tolist()
    points = np.zeros((offsets[-1], 3))
    with np.errstate(all="ignore"):  # values that are not finite are refused by line, later
        if lines and (widths == widths[0]).all():
            np.concatenate(lines, out=points[:, : widths[0]])
        else:
            for line, start, end in zip(lines, offsets, offsets[1:], strict=False):
                points[start:end, : line.shape[1]] = line
    return FlatLines(points, sizes, widths, np.array(line_counts, np.int64))


def _is_ready(vector: Any, room: int) -> bool:
    """The usual case, tested quickly, as this runs for every line and holds the GIL."""
    return (
        isinstance(vector, np.ndarray)
        and vector.shape[1:] in ((2,), (3,))
        and vector.dtype.kind == "f"
        and 0 < len(vector) <= room
    )


def _line(vector: Any, room: int) -> NDArray[Any]:
    if isinstance(vector, Polyline):
        vector = vector.geometry
    if isinstance(vector, np.ndarray) and vector.dtype.hasobject:
        vector = vector.tolist()
    if isinstance(vector, list | tuple) and vector:
        _check_nesting(vector, room)
    try:
        line = as_array(vector)
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(f"{_NOT_A_LINE}, all of one length") from None
    if line.ndim and not len(line):
        return np.empty((0, 0))
    if line.ndim != 2 or line.shape[1] not in (2, 3):
        flat = "; pair up the flat list's numbers" if line.ndim == 1 else ""
        raise InputError(f"{_NOT_A_LINE}, but its shape is {line.shape}{flat}")
    if line.dtype.kind not in "iuf":
        raise InputError("a coordinate is NaN, infinite, null or not a number")
    if len(line) > room:
        raise InputError(too_many_points())
    return line


def _check_nesting(vector: Sequence[Any], room: int) -> None:
    """Refuse from the first point what numpy would take long to refuse from all of them."""
    if len(vector) > room:
        raise InputError(too_many_points())
    first = vector[0]
    if isinstance(first, list | tuple) and first:
        if len(first) > 3:
            raise InputError(f"{_NOT_A_LINE}, but its shape is ({len(vector)}, {len(first)})")
        if isinstance(plain(first[0]), list | tuple | np.ndarray):
            raise InputError(f"{_NOT_A_LINE}, but it is nested deeper")


def too_many_points() -> str:
    return f"the scene has more than {limits.MAX_POINTS_PER_SCENE:,} points, which is the limit"


def as_array(values: Any) -> NDArray[Any]:
    if hasattr(values, "detach"):
        values = values.detach()
    try:
        return np.asarray(values)
    except (TypeError, RuntimeError):  # bfloat16, or a list of tensors that need gradients
        if isinstance(values, list | tuple):
            return np.asarray([as_array(each) for each in values])
        if not hasattr(values, "tolist"):
            raise
        return np.asarray(values.tolist())


def stack_scenes(scenes: SceneTables, threshold: float, columns: int) -> Floats:
    """Join, at one threshold, the tables that the two `instance_match` functions return."""
    tables = [np.empty((0, columns))]
    for index, scene in enumerate(scenes):
        if threshold not in scene:
            raise InputError(f"scene {index}: it was not matched at the threshold {threshold}")
        table = np.asarray(scene[threshold], dtype=np.float64)
        if not table.size:
            continue
        if table.shape[1:] != (columns,) or not np.isfinite(table).all():
            raise InputError(f"scene {index}: expected rows of {columns} finite numbers")
        tables.append(table)
    return np.concatenate(tables)
