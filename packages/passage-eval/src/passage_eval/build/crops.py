"""Drawing a crop without voids, and a start in it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rasterio.windows import Window

from passage_eval.build.overlays import Overlays
from passage_eval.build.sheets import Sheet
from passage_eval.build.tiles import Tile
from passage_eval.io.blocks import cell_name, geo_cell
from passage_eval.io.dem import Heights
from passage_eval.records import Cell, Floats, Mask

START_RULES = ("uniform", "height")

_CACHED_CELLS = 1 << 25


class Crop(NamedTuple):
    """A scene's ground, which is `window` of the tile's sheet, and its start."""

    tile: Tile
    window: Window
    heights: Heights
    blocked: Mask
    friction: Floats | None
    start: Cell


class _Ground(NamedTuple):
    """A tile's grids, and the top-left corners at which a crop holds no void."""

    heights: Heights
    blocked: Mask
    friction: Floats | None
    fits: Mask


class CropDrawer:
    """Draws from a set of tiles, keeping those it read last in memory."""

    def __init__(
        self, tiles: Sequence[Tile], side: int, start_rule: str, overlays: Overlays
    ) -> None:
        self._overlays = overlays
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
            if (ground := self._terrain(index)).fits.any():
                yield self._draw(rng, self._tiles[index], ground)
            else:
                self._void.add(index)

    def _read(self, index: int) -> _Ground:
        tile, side = self._tiles[index], self._side
        heights = tile.sheet.heights(tile.window)
        voids = np.pad(np.isnan(heights), ((1, 0), (1, 0))).cumsum(0, np.int32).cumsum(1, np.int32)
        in_rows = voids[side:] - voids[:-side]
        blocked, friction = self._overlays.on(tile.sheet, tile.window)
        fits = (in_rows[:, side:] == in_rows[:, :-side]) & ~blocked.all()
        return _Ground(heights, blocked, friction, fits)

    def _draw(self, rng: np.random.Generator, tile: Tile, ground: _Ground) -> Crop | None:
        side, (heights, blocked, friction, fits) = self._side, ground
        if self._start_rule == "uniform":
            top, left = any_cell(rng, fits)
            row, col = rng.integers(0, side, 2) + np.array([top, left])
            if blocked[row, col] and (free := ~blocked[top : top + side, left : left + side]).any():
                row, col = np.add(any_cell(rng, free), (top, left))
        else:
            gaps = np.abs(heights - rng.uniform(*tile.sheet.dem.height_range))
            row, col = divmod(np.nanargmin(np.where(blocked, np.inf, gaps)), heights.shape[1])
            first_top, first_left = max(0, row - side + 1), max(0, col - side + 1)
            around = fits[first_top : row + 1, first_left : col + 1]
            if not around.any():
                return None
            top, left = np.add(any_cell(rng, around), (first_top, first_left))

        window = Window(tile.window.col_off + left, tile.window.row_off + top, side, side)
        places = locations(tile.sheet, window) if tile.geographic else []
        if blocked[row, col] or any(cell_name(geo_cell(*at)) != tile.block for at in places):
            return None
        cells = np.s_[top : top + side, left : left + side]
        grids = heights[cells], blocked[cells], None if friction is None else friction[cells]
        return Crop(tile, window, *grids, start=(int(row - top), int(col - left)))


def any_cell(rng: np.random.Generator, allowed: Mask) -> Cell:
    row, col = np.unravel_index(rng.choice(np.flatnonzero(allowed)), allowed.shape)
    return int(row), int(col)


def locations(sheet: Sheet, window: Window) -> list[tuple[float, float]]:
    """The latitude and longitude of a window's centre and corners; none on a local grid."""
    if sheet.dem.body.is_local:
        return []
    middle, near, far = window.width / 2, 0.5, window.width - 0.5
    cols = window.col_off + np.array([middle, near, far, near, far])
    rows = window.row_off + np.array([middle, near, near, far, far])
    return [(lat, lon) for lon, lat in sheet.lon_lat(cols, rows).T.tolist()]
