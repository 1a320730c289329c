"""Drawing a crop without voids, and a start in it."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from passage_eval.build.tiles import Tile
from passage_eval.io.blocks import cell_name, geo_cell
from passage_eval.io.dem import Heights
from passage_eval.io.layout import Location
from passage_eval.records import Cell, Mask
from passage_eval.records.grids import CALIBRATION

START_RULES = ("uniform", "height")

_CACHED_CELLS = 1 << 25


class Crop(NamedTuple):
    """A scene's ground. `degree_tiles` are the 1° tiles under it, that of its centre first."""

    tile: Tile
    heights: Heights
    start: Cell
    centre: Location
    degree_tiles: list[Location]


class CropDrawer:
    """Draws from a set of tiles, keeping those it read last in memory."""

    def __init__(self, tiles: Sequence[Tile], side: int, start_rule: str) -> None:
        self._tiles, self._side, self._start_rule = tiles, side, start_rule
        largest = max(tile.window.width * tile.window.height for tile in tiles)
        self._terrain = lru_cache(max(1, _CACHED_CELLS // largest))(self._read)
        self._void: set[int] = set()

    def crops(self, rng: np.random.Generator) -> Iterator[Crop | None]:
        """Attempts, None where one was rejected. They end only if no tile has room for a crop."""
        while len(self._void) < len(self._tiles):
            # Drawn from all tiles, so that the result does not depend on which are known void.
            index = int(rng.integers(len(self._tiles)))
            if index in self._void:
                continue
            heights, fits = self._terrain(index)
            if fits.any():
                yield self._draw(rng, self._tiles[index], heights, fits)
            else:
                self._void.add(index)

    def _read(self, index: int) -> tuple[Heights, Mask]:
        """A tile's heights, and the top-left corners at which a crop holds no void."""
        tile, side = self._tiles[index], self._side
        heights = tile.sheet.heights(tile.window)
        voids = np.pad(np.isnan(heights), ((1, 0), (1, 0))).cumsum(0, np.int32).cumsum(1, np.int32)
        in_rows = voids[side:] - voids[:-side]
        return heights, in_rows[:, side:] == in_rows[:, :-side]

    def _draw(
        self, rng: np.random.Generator, tile: Tile, heights: Heights, fits: Mask
    ) -> Crop | None:
        side = self._side
        if self._start_rule == "uniform":
            top, left = _any_cell(rng, fits)
            row, col = rng.integers(0, side, 2) + np.array([top, left])
        else:
            gaps = np.abs(heights - rng.uniform(*CALIBRATION))
            row, col = divmod(np.nanargmin(gaps), heights.shape[1])
            first_top, first_left = max(0, row - side + 1), max(0, col - side + 1)
            around = fits[first_top : row + 1, first_left : col + 1]
            if not around.any():
                return None
            top, left = np.add(_any_cell(rng, around), (first_top, first_left))

        centre, *corners = _centre_and_corners(tile, top, left, side)
        degrees = dict.fromkeys(
            (math.floor(lat), math.floor(lon)) for lon, lat in (centre, *corners)
        )
        if tile.geographic and any(cell_name(geo_cell(*at)) != tile.block for at in degrees):
            return None
        return Crop(
            tile=tile,
            heights=heights[top : top + side, left : left + side],
            start=(int(row - top), int(col - left)),
            centre=Location(lat=centre[1], lon=centre[0]),
            degree_tiles=[Location(float(lat), float(lon)) for lat, lon in degrees],
        )


def _any_cell(rng: np.random.Generator, allowed: Mask) -> Cell:
    row, col = np.unravel_index(rng.choice(np.flatnonzero(allowed)), allowed.shape)
    return int(row), int(col)


def _centre_and_corners(tile: Tile, top: int, left: int, side: int) -> list[list[float]]:
    middle, near, far = side / 2, 0.5, side - 0.5
    cols = tile.window.col_off + left + np.array([middle, near, far, near, far])
    rows = tile.window.row_off + top + np.array([middle, near, near, far, far])
    points: list[list[float]] = tile.sheet.lon_lat(cols, rows).T.tolist()
    return points
