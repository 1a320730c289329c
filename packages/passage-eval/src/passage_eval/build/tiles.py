"""Disjoint tiles that no scene straddles, grouped into the blocks that statistics resample."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rasterio.windows import Window

from evalcore.stats import FEW_UNITS
from passage_eval.build.sheets import Sheet, cut
from passage_eval.errors import InputError, InputWarning
from passage_eval.io.blocks import cell_name, geo_cell
from passage_eval.limits import MAX_TILES

# Larger tiles are more nearly independent and allow more distinct crops, so they grow until
# this many are left: enough for a fifth of them to be the 30 blocks that intervals need.
_WANTED_TILES = 150
_LARGEST_SIDE = 512


@dataclass(frozen=True)
class Tile:
    """A part of a sheet. In a `geographic` block, scenes must also keep to its 5° cell."""

    sheet: Sheet
    window: Window
    block: str
    geographic: bool = False


def lay_tiles(sheets: Sequence[Sheet], resolution: int, cell_size: float) -> list[Tile]:
    """Cut sheets into tiles. Blocks are 5° cells if 30 or more can hold scenes, else the tiles."""
    roomy = [sheet for sheet in sheets if min(sheet.rows, sheet.cols) >= resolution]
    _check_room(sheets, roomy, resolution)
    side = max(resolution, _LARGEST_SIDE)
    while side > resolution and _count(roomy, side) < _WANTED_TILES:
        side -= 1
    if _count(roomy, side) > MAX_TILES:
        raise InputError(f"the files make over {MAX_TILES:,} tiles; use a larger --cell-size")

    tiles: list[Tile] = []
    in_cells, narrowest = [], math.inf
    for sheet in roomy:
        windows = list(cut(Window(0, 0, sheet.cols, sheet.rows), *_shape(sheet, side)))
        first = len(tiles)
        tiles += [Tile(sheet, each, f"tile:{n:04d}") for n, each in enumerate(windows, first)]
        if sheet.dem.body.is_local:
            continue
        lons, lats = sheet.lon_lat(
            [window.col_off + window.width / 2 for window in windows],
            [window.row_off + window.height / 2 for window in windows],
        )
        widths = math.radians(5) * sheet.dem.body.radius * np.cos(np.radians(lats))
        narrowest = min(narrowest, widths.min())
        for tile, lon, lat in zip(tiles[first:], lons, lats, strict=True):
            in_cells.append(replace(tile, block=cell_name(geo_cell(lat, lon)), geographic=True))
    holds_a_scene = narrowest > math.sqrt(2) * resolution * cell_size  # not so near a pole
    return in_cells if holds_a_scene and len({t.block for t in in_cells}) >= FEW_UNITS else tiles


def divide_blocks(
    tiles: Sequence[Tile], shares: Mapping[str, float], seed: int
) -> dict[str, list[Tile]]:
    """Deal whole blocks out to the splits at random."""
    blocks = sorted({tile.block for tile in tiles})
    if len(blocks) < len(shares):
        raise InputError(
            f"{len(shares)} splits need as many blocks, but the terrain makes {len(blocks)}; "
            "use a smaller --resolution, or more terrain"
        )
    counts = apportion(len(blocks), shares)
    dealt = np.random.default_rng(seed).permutation(np.repeat(list(counts), list(counts.values())))
    split_of = dict(zip(blocks, dealt, strict=True))
    return {split: [tile for tile in tiles if split_of[tile.block] == split] for split in shares}


def apportion(total: int, shares: Mapping[str, float]) -> dict[str, int]:
    """Whole numbers near the shares that sum to `total`, each at least 1.

    >>> apportion(10, {"train": 0.9, "validation": 0.06, "test": 0.04})
    {'train': 8, 'validation': 1, 'test': 1}
    """
    counts = {name: max(1, math.floor(total * share)) for name, share in shares.items()}
    while spare := total - sum(counts.values()):
        owed = {name: total * shares[name] - counts[name] for name in counts}
        if spare > 0:
            counts[max(owed, key=owed.__getitem__)] += 1
        else:
            counts[min((name for name in owed if counts[name] > 1), key=owed.__getitem__)] -= 1
    return counts


def _shape(sheet: Sheet, side: int) -> tuple[int, int]:
    return max(1, sheet.rows // side), max(1, sheet.cols // side)


def _count(sheets: Sequence[Sheet], side: int) -> int:
    return sum(math.prod(_shape(sheet, side)) for sheet in sheets)


def _check_room(sheets: Sequence[Sheet], roomy: Sequence[Sheet], resolution: int) -> None:
    used = {sheet.dem.path for sheet in roomy}
    unused = {sheet.dem.path: sheet for sheet in sheets if sheet.dem.path not in used}
    for path, sheet in unused.items():
        problem = (
            f"{path.name}: it makes only {sheet.rows}×{sheet.cols} cells, too few for a "
            f"{resolution}×{resolution} scene"
        )
        if not roomy:
            raise InputError(f"{problem}; use a smaller --resolution or --cell-size")
        warnings.warn(f"{problem}, so it is left out", InputWarning, stacklevel=2)
