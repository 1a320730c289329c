"""The grid maps and queries of the Moving AI Lab's benchmarks, as a dataset."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from passage_eval.build.references import store_scenes
from passage_eval.errors import InputError, InputWarning
from passage_eval.io.layers import read_text
from passage_eval.limits import MAX_SIDE
from passage_eval.parallel import SILENT, Observer
from passage_eval.records import Floats, Mask, Scene

_FREE, _BLOCKED = ".GS", "@OTW"
_HEADER = re.compile(r"\s*type\s+octile\s+height\s+(\d{1,9})\s+width\s+(\d{1,9})\s+map\s", re.ASCII)
_QUERY = re.compile(r"(\d+)\s+(.+?)" + r"\s+(\d{1,9})" * 6 + r"\s+(\d+\.?\d*(?:[eE][-+]?\d+)?)")
_MAPS_AS_BLOCKS = 8
_LENGTH_RTOL = 1e-5  # lengths are published to as few as six digits


class Imported(NamedTuple):
    resolution: int
    n_scenes: int
    n_blocks: int
    n_dropped: int
    blocks_are_maps: bool


class _Query(NamedTuple):
    place: str
    bucket: int
    map_name: str
    shape: tuple[int, int]
    start: tuple[int, int]
    goal: tuple[int, int]
    length: float


def import_movingai(
    files: Sequence[Path],
    output: Path,
    executor: Executor | None = None,
    observer: Observer = SILENT,
) -> Imported:
    """Write the test split, and hold every reference to its published length."""
    maps: dict[str, tuple[Floats, Mask]] = {}
    every: list[_Query] = []
    names = set()
    for path in sorted(files, key=lambda each: each.name):
        if path.suffix.lower() not in (".map", ".scen"):
            raise InputError(f"{path}: it is neither a .map file nor a .scen file")
        if path.name in names:
            raise InputError(f"{path}: two files have this name; maps are matched by their names")
        names.add(path.name)
        if path.suffix.lower() == ".map":
            blocked = _read_map(path)
            maps[path.name] = np.zeros(blocked.shape), blocked
        else:
            every += _read_queries(path)
    if not (queries := [query for query in every if query.start != query.goal]):
        raise InputError("there is no query to import; give each map's .scen file too")
    used = {query.map_name for query in queries}
    by_map = len(used) >= _MAPS_AS_BLOCKS
    scenes = [_scene(query, maps, by_map) for query in queries]
    if unused := sorted(maps.keys() - used):
        warnings.warn(f"no query is on {', '.join(unused)}", InputWarning, stacklevel=2)

    def check(index: int, cost: float) -> None:
        query = queries[index]
        if not math.isclose(cost, query.length, rel_tol=_LENGTH_RTOL):
            found = (
                f"the shortest route is {cost:.9g} long" if cost < math.inf else "it has no route"
            )
            raise InputError(f"{query.place}: its length is given as {query.length}, but {found}")
        observer.progress("solving", index + 1, len(queries))

    side = store_scenes(scenes, output, "test", executor, check)
    blocks = {scene.metadata["cluster_id"] for scene in scenes}
    return Imported(side, len(scenes), len(blocks), len(every) - len(queries), by_map)


def _read_map(path: Path) -> Mask:
    text = read_text(path)
    if not (header := _HEADER.match(text)):
        raise InputError(
            f"{path}: it must begin with `type octile`, `height H`, `width W` and `map`"
        )
    height, width, rows = int(header[1]), int(header[2]), text[header.end() :].split()
    if not 1 <= min(height, width) <= max(height, width) <= MAX_SIDE:
        raise InputError(f"{path}: its sides must be from 1 to {MAX_SIDE}; got {height} by {width}")
    if len(rows) != height or any(len(row) != width for row in rows):
        raise InputError(f"{path}: it does not have {height} rows of {width} cells, as it says")
    if unknown := set(cells := "".join(rows)) - set(_FREE + _BLOCKED):
        raise InputError(f"{path}: {min(unknown)!r} is no cell; use one of {_FREE}{_BLOCKED}")
    codes = np.frombuffer(cells.encode(), np.uint8).reshape(height, width)
    return np.isin(codes, list(_BLOCKED.encode()))


def _read_queries(path: Path) -> Iterator[_Query]:
    lines = [
        (n, line) for n, each in enumerate(read_text(path).split("\n"), 1) if (line := each.strip())
    ]
    if not lines or not lines[0][1].lower().startswith("version"):
        raise InputError(f"{path}: it must begin with a line such as `version 1`")
    for number, line in lines[1:]:
        place = f"{path}: line {number}"
        if len(line) > 1000 or not (found := _QUERY.fullmatch(line)):
            raise InputError(
                f"{place}: a query is bucket, map, width, height, start x, start y, goal x, "
                "goal y and length"
            )
        width, height, start_x, start_y, goal_x, goal_y = map(int, found.groups()[2:8])
        cells = (height, width), (start_y, start_x), (goal_y, goal_x)
        yield _Query(place, int(found[1]), PureWindowsPath(found[2]).name, *cells, float(found[9]))


def _scene(query: _Query, maps: dict[str, tuple[Floats, Mask]], by_map: bool) -> Scene:
    if query.map_name not in maps:
        raise InputError(f"{query.place}: its map, {query.map_name}, is not among the files")
    flat, blocked = maps[query.map_name]
    block = query.map_name if by_map else f"{query.map_name}:{query.bucket}"
    try:
        if blocked.shape != query.shape:
            raise ValueError(f"its map has the height and width {blocked.shape}, not {query.shape}")
        task = flat, blocked, query.start, query.goal, "distance", 0.0
        return Scene("", *task, metadata={"cluster_id": block}, pixel_size_m=1, moves="8-strict")
    except ValueError as error:
        raise InputError(f"{query.place}: {error}") from error
