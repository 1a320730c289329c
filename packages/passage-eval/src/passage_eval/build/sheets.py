"""Grids of square cells, in true ground metres, laid over an elevation file.

No flat grid is true everywhere, so a large file is cut into sheets a few hundred kilometres
across, and each gets a transverse Mercator projection centred on it. A local grid is taken as true.
"""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np
from numpy.typing import ArrayLike
from rasterio import Affine, warp
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.windows import Window

from passage_eval.errors import InputError
from passage_eval.io.dem import Dem, Heights
from passage_eval.io.places import EARTH_RADIUS_M, apply, moved, project
from passage_eval.io.rasters import reading
from passage_eval.limits import MAX_SHEETS
from passage_eval.records import Floats

_SHEET_SPAN_M = 300_000  # on the Earth; less on a smaller body
_OFF_THE_GLOBE = (
    "its coordinates lie off the Earth or its own body; its coordinate system may be wrong"
)
_ANY_PLANE = "EPSG:3857"  # GDAL warps within one system, but not within a local one
_TRUE_WITHIN = 0.002  # UTM's scale is off by up to 0.001, which is not worth blurring heights for
_READ_CELLS = 1 << 23
_EDGE_POINTS = 17

# rasterio edits the warning filters while it warps an array, which threads must not do at once.
_ONE_WARP_AT_A_TIME = threading.Lock()
# Neighbouring files often share a rim of a few cells.
_RIM = 0.01
_PROBES = np.reshape(np.meshgrid(*[np.linspace(_RIM, 1 - _RIM, 17)] * 2), (2, -1))


@dataclass(frozen=True)
class Sheet:
    """A true grid over `window` of a file. If `native`, the file's own cells are that grid."""

    dem: Dem
    window: Window
    crs: str
    transform: Affine
    rows: int
    cols: int
    native: bool

    def lon_lat(self, cols: ArrayLike, rows: ArrayLike) -> Floats:
        """The longitudes and latitudes, `(2, n)`, of positions on the grid."""
        with reading(self.dem.path):
            lon, lat = _lon_lat(self.dem, self.crs, apply(self.transform, cols, rows))
        return np.array([(lon + 180) % 360 - 180, lat])

    def position(self, crs: str, points: Floats) -> Floats:
        """The columns and rows, `(2, n)`, of coordinates; not finite for some that are far off."""
        return apply(~self.transform, *project(crs, self.crs, points))

    def heights(self, part: Window) -> Heights:
        """Metres on a part of the grid. A cell that draws on any void is NaN."""
        if self.native:
            left, top = self.window.col_off + part.col_off, self.window.row_off + part.row_off
            return self.dem.heights(Window(left, top, part.width, part.height))
        with reading(self.dem.path):
            return self._resampled(part)

    def _resampled(self, part: Window) -> Heights:
        heights = np.full((part.height, part.width), np.nan, dtype=np.float32)
        source = self._source_window(part)
        if source is None:
            return heights
        if source.width * source.height > _READ_CELLS and heights.size > 1:
            axis = int(part.width > part.height)
            halves = cut(part, 2 - axis, 1 + axis)
            return np.concatenate([self._resampled(half) for half in halves], axis=axis)
        stored = self.dem.heights(source)
        with _ONE_WARP_AT_A_TIME:
            warp.reproject(
                stored,
                heights,
                src_transform=moved(self.dem.transform, source),
                src_crs=_ANY_PLANE if self.dem.body.is_local else self.dem.crs,
                dst_transform=moved(self.transform, part),
                dst_crs=_ANY_PLANE if self.dem.body.is_local else self.crs,
                resampling=Resampling.bilinear,
                init_dest_nodata=False,
                # Only a filter of whole cells keeps a plane flat. GDAL's own size would ripple it,
                # and ripples cost climb.
                XSCALE=1 / max(1, round(self.window.width / self.cols)),
                YSCALE=1 / max(1, round(self.window.height / self.rows)),
            )
        return heights

    def _source_window(self, part: Window) -> Window | None:
        """The file's cells under a part, with a margin for the filter, within this sheet."""
        ground = apply(self.transform, *_edges(_grown(part, 2)).reshape(2, -1))
        x, y = _project(self.crs, self.dem.crs, ground)
        if CRS.from_wkt(self.dem.crs).is_geographic:  # its longitudes may run past ±180
            middle = apply(self.dem.transform, *_centre(self.window))[0]
            x += 360 * np.round((middle - x) / 360)
        cols, rows = apply(~self.dem.transform, x, y)
        (top, bottom), (left, right) = self.window.toranges()
        left, right = max(left, math.floor(cols.min()) - 2), min(right, math.ceil(cols.max()) + 2)
        top, bottom = max(top, math.floor(rows.min()) - 2), min(bottom, math.ceil(rows.max()) + 2)
        if left >= right or top >= bottom:
            return None
        return Window(left, top, right - left, bottom - top)


def lay_sheets(dem: Dem, cell_size: float, resolution: int) -> list[Sheet]:
    """Cover a file with sheets that share none of its cells."""
    whole = Window(0, 0, dem.cols, dem.rows)
    span = max(_SHEET_SPAN_M * dem.body.radius / EARTH_RADIUS_M, 1.25 * resolution * cell_size)
    with reading(dem.path):
        height, width = _ground_size(dem, whole)
        down = max(1, min(dem.rows, int(height // span)))
        if down * width / span > MAX_SHEETS:
            raise ValueError("it spans too much of the globe; cut it into several files")
        windows = [
            window
            for band in cut(whole, down, 1)
            for window in cut(
                band, 1, max(1, min(dem.cols, int(_ground_size(dem, band)[1] // span)))
            )
        ]
        return [_sheet(dem, window, cell_size) for window in windows]


def cut(window: Window, down: int, across: int) -> Iterator[Window]:
    """Divide a window, as evenly as whole cells allow, into `down` by `across` parts."""
    rows = [window.row_off + window.height * k // down for k in range(down + 1)]
    cols = [window.col_off + window.width * k // across for k in range(across + 1)]
    for top, bottom in pairwise(rows):
        for left, right in pairwise(cols):
            yield Window(left, top, right - left, bottom - top)


def _sheet(dem: Dem, window: Window, cell_size: float) -> Sheet:
    crs, outline = dem.crs, _edges(window)
    if dem.body.is_local:
        cell_size /= dem.grid_metres
    else:
        lon, lat = _lon_lat(dem, dem.crs, apply(dem.transform, *_centre(window)))[:, 0]
        centre = f"+lat_0={lat:.9f} +lon_0={(lon + 180) % 360 - 180:.9f}"
        crs = CRS.from_proj4(f"+proj=tmerc {centre} {dem.body.shape}").to_wkt(version="WKT2_2019")
    x, y = _project(dem.crs, crs, apply(dem.transform, *outline.reshape(2, -1)))

    # As complex numbers, turned so that the file's rows run along the real axis.
    _, _, left, right = ground = (x + 1j * y).reshape(4, -1)
    along = right[_EDGE_POINTS // 2] - left[_EDGE_POINTS // 2]
    turn = along / abs(along)
    ground = ground / turn / cell_size

    centre_col, centre_row = _centre(window)
    if_true = (outline[0] - centre_col) - 1j * (outline[1] - centre_row)
    if (abs(ground - if_true) <= _TRUE_WITHIN * abs(if_true)).all():
        transform = moved(dem.transform, window)
        return Sheet(dem, window, dem.crs, transform, window.height, window.width, native=True)

    west, east = _extent(ground[2].real, ground[3].real)
    south, north = _extent(ground[1].imag, ground[0].imag)
    corner, step = complex(west, north) * turn * cell_size, turn * cell_size
    transform = Affine(step.real, step.imag, corner.real, step.imag, -step.real, corner.imag)
    rows, cols = int(north - south + 0.25), int(east - west + 0.25)
    return Sheet(dem, window, crs, transform, rows, cols, native=False)


def _extent(one_edge: Floats, other_edge: Floats) -> tuple[float, float]:
    """The span between two facing edges; or around them, if they are so skewed as to lose half."""
    low, high = sorted((one_edge, other_edge), key=np.mean)
    inner, outer = (low.max(), high.min()), (low.min(), high.max())
    first, last = inner if inner[1] - inner[0] > (outer[1] - outer[0]) / 2 else outer
    return float(first), float(last)


def _ground_size(dem: Dem, window: Window) -> tuple[float, float]:
    """Roughly, the metres down and across a window through its middle."""
    col, row = _centre(window)
    (cols, _, _, _), (_, _, rows, _) = _edges(window)
    lengths = []
    for line in (np.broadcast_arrays(col, rows), np.broadcast_arrays(cols, row)):
        points = _in_space(dem, dem.crs, apply(dem.transform, *line))
        lengths.append(float(np.linalg.norm(np.diff(points), axis=0).sum()))
    return lengths[0], lengths[1]


def file_cell_size(sheet: Sheet) -> tuple[float, float]:
    """Roughly, the metres down and across one of the file's own cells."""
    height, width = _ground_size(sheet.dem, sheet.window)
    return height / sheet.window.height, width / sheet.window.width


def _in_space(dem: Dem, crs: str, points: Floats) -> Floats:
    """`(3, n)` metres, on a sphere or on the plane of a local grid."""
    if dem.body.is_local:
        return np.vstack([points * dem.grid_metres, 0 * points[:1]])
    lon, lat = np.radians(_lon_lat(dem, crs, points))
    on_sphere = [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    return np.multiply(dem.body.radius, on_sphere)


def _lon_lat(dem: Dem, crs: str, points: Floats) -> Floats:
    if abs((lon_lat := _project(crs, dem.body.lon_lat, points))[1]).max() > 91:
        raise ValueError(_OFF_THE_GLOBE)
    return lon_lat


def _project(source_crs: str, target_crs: str, points: Floats) -> Floats:
    if not np.isfinite(projected := project(source_crs, target_crs, points)).all():
        raise ValueError(_OFF_THE_GLOBE)
    return projected


def _edges(window: Window) -> Floats:
    """Columns and rows, `(2, 4, n)`, along the top, bottom, left and right of a window."""
    left, top = window.col_off, window.row_off
    cols = np.linspace(left, left + window.width, _EDGE_POINTS)
    rows = np.linspace(top, top + window.height, _EDGE_POINTS)
    edge_cols = np.broadcast_arrays(cols, cols, cols[0], cols[-1])
    edge_rows = np.broadcast_arrays(rows[0], rows[-1], rows, rows)
    return np.array([edge_cols, edge_rows])


def _centre(window: Window) -> tuple[float, float]:
    return window.col_off + window.width / 2, window.row_off + window.height / 2


def _grown(window: Window, by: int) -> Window:
    left, top, width, height = window.flatten()
    return Window(left - by, top - by, width + 2 * by, height + 2 * by)


def check_disjoint(sheets: Sequence[Sheet]) -> None:
    """Raise `InputError` if a sheet reaches inside the rim of another file's."""
    if len({sheet.dem.path for sheet in sheets}) < 2:
        return
    probes = [apply(s.transform, *_PROBES * [[s.cols], [s.rows]]) for s in sheets]
    on_globe = np.array([_in_space(s.dem, s.crs, p).T for s, p in zip(sheets, probes, strict=True)])
    centres = on_globe.mean(axis=1)
    radii = np.linalg.norm(on_globe - centres[:, None], axis=2).max(axis=1)
    for sheet, points, centre, radius in zip(sheets, probes, centres, radii, strict=True):
        near = np.linalg.norm(centres - centre, axis=1) < radii + radius
        for other in compress(sheets, near):
            if other.dem.path != sheet.dem.path and _holds_any(other, sheet.crs, points):
                raise InputError(
                    f"{sheet.dem.path.name} and {other.dem.path.name} overlap, so blocks and "
                    "splits would share ground; merge them first, as `gdalwarp a.tif b.tif "
                    "merged.tif` does"
                )


def _holds_any(sheet: Sheet, crs: str, points: Floats) -> bool:
    shares = sheet.position(sheet.crs if sheet.dem.body.is_local else crs, points) / np.maximum(
        [[sheet.cols], [sheet.rows]], 1
    )
    return bool((np.abs(shares - 0.5) < 0.5 - _RIM).all(axis=0).any())
