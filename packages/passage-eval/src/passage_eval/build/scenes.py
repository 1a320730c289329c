"""Scenes on terrain: drawn at random from a seed, or placed around a user's endpoints."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rasterio.windows import Window

from passage_eval.build.crops import Crop, CropDrawer, any_cell, locations
from passage_eval.build.obstacles import draw_obstacles
from passage_eval.build.overlays import Overlays
from passage_eval.build.references import solved_row
from passage_eval.build.tiles import Tile
from passage_eval.errors import InputError
from passage_eval.io import layout
from passage_eval.io.layers import is_geojson, read_endpoints
from passage_eval.io.places import moved
from passage_eval.io.rasters import reading
from passage_eval.io.writer import Row
from passage_eval.records import Cell, GraphSpec, Mask

_ATTEMPTS = 100


@dataclass(frozen=True)
class Recipe:
    """All that a split's scenes depend on. Any process can make any of them from it."""

    tiles: Sequence[Tile]
    resolution: int
    split: str
    seed: int
    start_rule: str
    graphs: Sequence[GraphSpec]
    overlays: Overlays


class Site(NamedTuple):
    """Where the scene of a pair of endpoints lies. Its tile has the pair's block."""

    number: int
    tile: Tile
    window: Window
    start: Cell
    goal: Cell


class Dropped(NamedTuple):
    number: int
    reason: str


Order = int | Site | Dropped
"""What to make: the random scene with this index, or the scene of a pair."""


def make_rows(recipe: Recipe, orders: Iterable[Order]) -> list[Row | Dropped]:
    """A batch of scenes: the unit of work that an executor is given."""
    return list(iter_rows(recipe, orders))


def iter_rows(recipe: Recipe, orders: Iterable[Order]) -> Iterator[Row | Dropped]:
    drawer = CropDrawer(recipe.tiles, recipe.resolution, recipe.start_rule, recipe.overlays)
    for order in orders:
        if isinstance(order, int):
            yield _random_row(recipe, drawer, order)
        else:
            yield _placed_row(recipe, order) if isinstance(order, Site) else order


def _random_row(recipe: Recipe, drawer: CropDrawer, index: int) -> Row:
    side, has_ground = recipe.resolution, False
    rng = np.random.default_rng([recipe.seed, side, index, layout.SPLITS.index(recipe.split)])
    for crop in filter(None, islice(drawer.crops(rng), _ATTEMPTS)):
        has_ground, start, blocked = True, crop.start, crop.blocked
        other = int(rng.integers(side**2 - 1))
        goal = divmod(other + (other >= start[0] * side + start[1]), side)
        if blocked[goal] and (goal := any_cell(rng, ~blocked)) == start:
            continue
        if recipe.overlays.obstacles is None:
            blocked = blocked | draw_obstacles(rng, side, start, goal)
        if row := _row(recipe, crop, blocked, goal, index):
            return row
    names = sorted({tile.sheet.dem.path.name for tile in recipe.tiles})
    low, high = recipe.tiles[0].sheet.dem.height_range
    cause = (
        f"no legal route joined any of {_ATTEMPTS} random starts and goals; "
        "raise --max-slope, block less of the terrain, or give --endpoints"
        if has_ground
        else f"found no {side}×{side} crop with free cells, no nodata and only heights from "
        f"{low:g} to {high:g} m; use a smaller --resolution, a wider --height-range, or "
        "--height-unit if heights are in feet"
    )
    files = ", ".join(names[:3]) + ", ..." * (len(names) > 3)
    raise InputError(f"{files}: split {recipe.split}: {cause}")


def place_pairs(path: Path, tiles: Sequence[Tile], side: int) -> list[Site | Dropped]:
    """Centre a scene on each pair of the file, and move it to fit on the terrain."""
    pairs, stated = read_endpoints(path)
    by_sheet: dict[int, list[Tile]] = {}
    for tile in tiles:
        by_sheet.setdefault(id(tile.sheet), []).append(tile)
    if not is_geojson(path):
        if len(systems := {tile.sheet.dem.crs for tile in tiles}) > 1:
            raise InputError(
                f"{path}: the elevation files have different coordinate systems, so that of a CSV "
                "file is unknown; give the endpoints as GeoJSON"
            )
        [stated] = systems
    off = "it does not fit in a scene, as an end is off the terrain or on another piece of it"
    placed: list[Site | Dropped] = [Dropped(number, off) for number in range(len(pairs))]
    points = np.hstack([pair.points for pair in pairs])
    for own in by_sheet.values():
        sheet = own[0].sheet
        with reading(path):
            positions = sheet.position(sheet.dem.body.system_of_layer(stated, sheet.crs), points)
        ends, size = positions[::-1].T.reshape(-1, 2, 2), np.array([sheet.rows, sheet.cols])
        corners = np.array([(tile.window.row_off, tile.window.col_off) for tile in own])
        for number in np.flatnonzero(((ends >= 0) & (ends < size)).all(axis=(1, 2))).tolist():
            cells = ends[number].astype(int)
            if (span := np.ptp(cells, axis=0).max() + 1) > side:
                placed[number] = Dropped(
                    number, f"it does not fit in a scene; it needs --resolution {span}"
                )
                continue
            top, left = corner = np.clip((cells.sum(axis=0) + 1 - side) // 2, 0, size - side)
            tile = own[np.flatnonzero((corners <= ends[number].mean(axis=0)).all(axis=1))[-1]]
            start, goal = map(tuple, (cells - corner).tolist())
            tile = Tile(sheet, tile.window, pairs[number].block or tile.block)
            placed[number] = Site(
                number, tile, Window(int(left), int(top), side, side), start, goal
            )
    return placed


def _placed_row(recipe: Recipe, site: Site) -> Row | Dropped:
    if site.start == site.goal:
        return Dropped(site.number, "both of its ends are in one cell")
    heights = site.tile.sheet.heights(site.window)
    (blocked, friction), voids = recipe.overlays.on(site.tile.sheet, site.window), np.isnan(heights)
    for name, cell in (("start", site.start), ("goal", site.goal)):
        if voids[cell] or blocked[cell]:
            cause = "it has no height" if voids[cell] else "an obstacle or friction layer covers it"
            return Dropped(site.number, f"its {name} is blocked, as {cause}")
    heights[voids] = np.nanmin(heights)
    crop = Crop(site.tile, site.window, heights, blocked | voids, friction, site.start)
    row = _row(recipe, crop, crop.blocked, site.goal, site.number)
    return row or Dropped(site.number, "no legal route joins its ends within the scene")


def _row(recipe: Recipe, crop: Crop, blocked: Mask, goal: Cell, index: int) -> Row | None:
    sheet = crop.tile.sheet
    metadata = layout.Metadata(
        index=index,
        resolution=recipe.resolution,
        split=recipe.split,
        cluster_id=crop.tile.block,
        source_id=sheet.dem.fingerprint,
        calibration=layout.Calibration(*sheet.dem.height_range),
        markers=layout.Markers(layout.Marker(*crop.start), layout.Marker(*goal)),
        georeference=layout.Georeference(sheet.crs, tuple(moved(sheet.transform, crop.window))[:6]),
    )
    if places := locations(sheet, crop.window):
        whole_degrees = dict.fromkeys((math.floor(lat), math.floor(lon)) for lat, lon in places)
        under = [layout.Location(float(lat), float(lon)) for lat, lon in whole_degrees]
        metadata.tile, metadata.provenance = (
            layout.SourceTiles(under[0], under),
            layout.Origin(under),
        )
        metadata.crop = layout.Crop(layout.Location(*places[0]))
    row = solved_row(crop.heights, blocked, crop.friction, metadata, recipe.graphs)
    return row and row | {"is_flat": not np.ptp(crop.heights)}
