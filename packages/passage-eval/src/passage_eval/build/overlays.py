"""A user's obstacles and friction, moved onto the cells of the terrain."""

import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from rasterio import features
from rasterio.crs import CRS
from rasterio.windows import Window

from evalcore.storage import fingerprint_file
from passage_eval.build.sheets import Sheet, cut
from passage_eval.errors import InputError, InputWarning
from passage_eval.io.layers import Shape, is_geojson, read_friction_table, read_geojson
from passage_eval.io.places import apply, project
from passage_eval.io.rasters import UNPLACED, Raster, reading
from passage_eval.limits import MAX_LAYER_POINTS
from passage_eval.records import Floats, Mask
from passage_eval.records.grids import as_friction

PathLike = str | os.PathLike[str]
_READ_CELLS = 1 << 23
_PIECES = 32  # an edge across a whole window is cut into this many, so that it can bend
_SAME_BORDER = 1e-6


@dataclass(frozen=True)
class Drawing:
    """The shapes of a GeoJSON file. `boxes` are `(n, 2, 2)`: each one's lowest and highest x, y."""

    path: Path
    fingerprint: str
    crs: str | None
    shapes: list[Shape]
    boxes: Floats

    @classmethod
    def open(cls, path: Path) -> Self:
        found, crs = read_geojson(path)
        if empty := sum(not feature.shapes for feature in found):
            message = f"{path.name}: {empty} features have no geometry, and block nothing"
            warnings.warn(message, InputWarning, stacklevel=2)
        shapes = [shape for feature in found for shape in feature.shapes]
        boxes = np.reshape([(s.parts[0].min(0), s.parts[0].max(0)) for s in shapes], (-1, 2, 2))
        return cls(path, fingerprint_file(path), crs, shapes, boxes)


@dataclass(frozen=True)
class Overlays:
    """The layers of one build. `table` gives each class of `friction` its friction."""

    obstacles: Drawing | Raster | None = None
    friction: Raster | None = None
    table: dict[float, float] | None = None

    @classmethod
    def open(
        cls,
        obstacles: PathLike | None,
        friction: PathLike | None,
        table: PathLike | None,
        sheets: Sequence[Sheet],
    ) -> Self:
        if table and not friction:
            raise InputError("--friction-table needs --friction: the raster of classes")
        blocking: Drawing | Raster | None = None
        if obstacles:
            blocking = (Drawing if is_geojson(Path(obstacles)) else Raster).open(Path(obstacles))
        rough = Raster.open(friction) if friction else None
        for layer in filter(None, (blocking, rough)):
            with reading(layer.path):
                _check_placed(layer, sheets)
        return cls(blocking, rough, read_friction_table(Path(table)) if table else None)

    def on(self, sheet: Sheet, window: Window) -> tuple[Mask, Floats | None]:
        """Which cells of a window are blocked, and their friction."""
        blocked = np.zeros((window.height, window.width), np.bool_)
        if self.obstacles:
            with reading(self.obstacles.path):
                blocked = _blocked(self.obstacles, sheet, window)
        if not self.friction:
            return blocked, None
        with reading(self.friction.path):
            values = _under_centres(self.friction, sheet, window)
            impassable = np.isnan(values)
            if self.table is not None:
                values[~impassable] = _looked_up(values[~impassable], self.table)
                impassable = ~np.isfinite(values)
            return blocked | impassable, as_friction(np.where(impassable, 1, values), values.shape)


def _check_placed(layer: Drawing | Raster, sheets: Sequence[Sheet]) -> None:
    if isinstance(layer, Raster) and not (layer.crs or sheets[0].dem.body.is_local):
        raise ValueError(UNPLACED)
    for sheet in sheets:
        whole = Window(0, 0, sheet.cols, sheet.rows)
        if isinstance(layer, Raster):
            if _pixels_under(layer, sheet, whole, margin=0):
                return
        elif any(
            len(near)
            and _burnt(
                _clipped(layer, box, near), _system(layer, sheet), sheet, whole, box, 512
            ).any()
            for box, near in _shapes_near(layer, sheet, whole)
        ):
            return
    hint = "; GeoJSON is in longitude and latitude unless its crs member names another system"
    raise ValueError("it does not meet the terrain" + hint * isinstance(layer, Drawing))


def _system(layer: Drawing | Raster, sheet: Sheet) -> str:
    return sheet.dem.body.system_of_layer(layer.crs, sheet.crs)


def _lattice(layer: Drawing | Raster, sheet: Sheet, window: Window) -> tuple[Floats, bool]:
    """Points all over a window, in the layer's coordinates, and whether those are angles."""
    shares, system = np.linspace(0, 1, 17), _system(layer, sheet)
    cols, rows = window.col_off + window.width * shares, window.row_off + window.height * shares
    points = project(sheet.crs, system, apply(sheet.transform, *np.meshgrid(cols, rows)))
    return points[:, np.isfinite(points).all(axis=0)], CRS.from_user_input(system).is_geographic


def _shapes_near(layer: Drawing, sheet: Sheet, window: Window) -> Iterator[tuple[Floats, Any]]:
    """A box around the window and the shapes that reach it; more than one across 180°."""
    points, in_degrees = _lattice(layer, sheet, window)
    if not points.size:
        return
    if in_degrees:
        points[0] -= 360 * np.round((points[0] - points[0, 0]) / 360)
    margin = np.ptp(points, axis=1) / 8
    for turn in (-360, 0, 360) if in_degrees else (0,):
        box = np.add([points.min(axis=1) - margin, points.max(axis=1) + margin], (turn, 0))
        reaches = (layer.boxes[:, 0] <= box[1]) & (layer.boxes[:, 1] >= box[0])
        yield box, np.flatnonzero(reaches.all(axis=1))


def _clipped(layer: Drawing, box: Floats, near: Any) -> list[Shape]:
    """Whatever lies outside the box is pressed onto its sides, so that it can be projected."""

    def clipped(points: Floats) -> Floats:
        if len(points) > 1 and ((points < box[0]) | (points > box[1])).any():
            steps = np.diff(points, axis=0)[:, None]
            with np.errstate(all="ignore"):
                times = np.nan_to_num((box - points[:-1, None]) / steps).clip(0, 1).reshape(-1, 4)
            times = np.sort(np.pad(times, ((0, 0), (1, 0))))[..., None]
            points = np.vstack([(points[:-1, None] + times * steps).reshape(-1, 2), points[-1]])
        return np.asarray(points.clip(*box))

    return [Shape(layer.shapes[n].kind, [*map(clipped, layer.shapes[n].parts)]) for n in near]


def _blocked(layer: Drawing | Raster, sheet: Sheet, window: Window) -> Mask:
    blocked, system = np.zeros((window.height, window.width), np.bool_), _system(layer, sheet)
    if isinstance(layer, Drawing):
        for box, near in _shapes_near(layer, sheet, window):
            blocked |= _burnt(_clipped(layer, box, near), system, sheet, window, box)
    elif source := _pixels_under(layer, sheet, window, margin=1):
        corners = np.meshgrid(*(ends for ends in source.toranges()[::-1]))
        box = np.sort(apply(layer.transform, *corners))[:, [0, -1]].T
        for strip in _strips(source):
            values = layer.stored(strip) * layer.scale + layer.offset
            solid = (values != 0) & ~np.isnan(values)
            corner = strip.col_off, strip.row_off
            shapes = [
                Shape(
                    "Polygon",
                    [
                        apply(layer.transform, *np.add(ring, corner).T).T
                        for ring in each["coordinates"]
                    ],
                )
                for each, _ in features.shapes(solid.view(np.uint8), solid)
            ]
            blocked |= _burnt(shapes, system, sheet, window, box)
    return blocked


def _burnt(
    shapes: list[Shape], system: str, sheet: Sheet, window: Window, box: Floats, side: int = 0
) -> Mask:
    """The cells that any shape meets. With `side`, the window is that many coarse cells wide."""
    shape = (side, side) if side else (window.height, window.width)
    if not shapes:
        return np.zeros(shape, np.bool_)
    longest = np.inf if system == sheet.crs else np.ptp(box, axis=0) / _PIECES
    parts = [part for each in shapes for part in each.parts]
    marks = [np.ceil(np.abs(np.diff(part, axis=0) / longest).max(axis=1)).clip(1) for part in parts]
    if sum(each.sum() for each in marks) > MAX_LAYER_POINTS:
        raise ValueError(f"its shapes over one tile have more than {MAX_LAYER_POINTS:,} points")
    parts = [*map(_divided, parts, marks)]
    cells = sheet.position(system, np.concatenate(parts).T).T - (window.col_off, window.row_off)
    if not np.isfinite(cells).all():
        raise ValueError(
            "some of its points near the terrain are no place in its coordinate system"
        )
    cells *= np.divide(shape[::-1], (window.width, window.height))
    cells = np.where(np.abs(cells - cells.round()) < _SAME_BORDER, cells.round(), cells)
    pieces = iter(np.split(cells, np.cumsum([len(part) for part in parts])))
    geometries = []
    for kind, own in shapes:
        rings = [next(pieces).tolist() for _ in own]
        coordinates = {"Point": rings[0][0], "LineString": rings[0], "Polygon": rings}[kind]
        geometries.append({"type": kind, "coordinates": coordinates})
    return np.asarray(features.rasterize(geometries, shape, all_touched=True, dtype="uint8") > 0)


def _divided(points: Floats, pieces: Floats) -> Floats:
    if not (pieces > 1).any():
        return points
    marks = np.concatenate([[0], pieces.cumsum()])
    return np.stack([np.interp(np.arange(marks[-1] + 1), marks, axis) for axis in points.T], 1)


def _in_pixels(layer: Raster, points: Floats, in_degrees: bool) -> Floats:
    if in_degrees:  # its longitudes may run past ±180
        middle = apply(layer.transform, layer.cols / 2, layer.rows / 2)[0]
        with np.errstate(invalid="ignore"):
            points[0] += 360 * np.round((middle - points[0]) / 360)
    return apply(~layer.transform, *points)


def _pixels_under(layer: Raster, sheet: Sheet, window: Window, margin: int) -> Window | None:
    pixels = _in_pixels(layer, *_lattice(layer, sheet, window))
    if not pixels.size:
        return None
    spare, size = margin * (1 + np.ptp(pixels, axis=1) / 16), (layer.cols, layer.rows)
    left, top = np.floor(pixels.min(axis=1) - spare).clip(0, size).astype(int).tolist()
    right, bottom = np.ceil(pixels.max(axis=1) + spare).clip(0, size).astype(int).tolist()
    return Window(left, top, right - left, bottom - top) if left < right and top < bottom else None


def _strips(window: Window) -> Iterator[Window]:
    return cut(window, min(window.height, 1 + window.width * window.height // _READ_CELLS), 1)


def _under_centres(layer: Raster, sheet: Sheet, window: Window) -> Floats:
    values = np.full(window.height * window.width, np.nan)
    if source := _pixels_under(layer, sheet, window, margin=1):
        system = _system(layer, sheet)
        centres = np.meshgrid(*(np.arange(*ends) + 0.5 for ends in window.toranges()[::-1]))
        points = project(sheet.crs, system, apply(sheet.transform, *centres))
        cols, rows = np.floor(_in_pixels(layer, points, CRS.from_user_input(system).is_geographic))
        for strip in _strips(source):
            row, col = rows - strip.row_off, cols - strip.col_off
            here = (row >= 0) & (row < strip.height) & (col >= 0) & (col < strip.width)
            values[here] = layer.stored(strip)[row[here].astype(int), col[here].astype(int)]
    return (values * layer.scale + layer.offset).reshape(window.height, window.width)


def _looked_up(classes: Floats, table: dict[float, float]) -> Floats:
    found, places = np.unique(classes, return_inverse=True)
    if missing := [f"{each:g}" for each in found if each not in table]:
        raise ValueError(f"the friction table lacks its class {', '.join(missing[:10])}")
    return np.array([table[each] for each in found])[places]
