"""Aerial images. Scoring never opens them; builders, `run`, validation and reports do."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from pavebench.errors import InputError, located
from pavebench.geometry.arrays import Flags, Window
from pavebench.geometry.grid import Georeference, Grid, Transform, crs_name
from pavebench.geometry.runs import Runs
from pavebench.io.gdal_files import (
    GDAL_SUFFIXES,
    dataset_georeference,
    decoding,
    equals_no_data,
    masked_out,
    open_dataset,
    read_bands,
)
from pavebench.io.rasters import Pixels, Raster, check_size, exif_warning, open_image
from pavebench.io.text import read_text

_STRETCH_SAMPLE_SIDE = 2048


@dataclass(frozen=True)
class Aerial:
    """An open image.

    Attributes:
        picture: A window as 8-bit RGB. Deeper data is stretched alike in all windows.
        hidden: The pixels of a window that show no ground; None if the file marks none.
        can_copy: Whether the file alone is an 8-bit image.
        transform: Its place, where it states one without a CRS.
    """

    grid: Grid
    picture: Callable[[Window], Image.Image]
    hidden: Callable[[Window], Flags | None]
    can_copy: bool
    transform: Transform | None = None
    warning: str | None = None

    def unseen(self, window: Window) -> Runs:
        width, height, _ = self.grid.cropped(window)
        check_size(width, height)
        hidden = self.hidden(window)
        return Runs.blank(width, height) if hidden is None else Runs.from_array(hidden)


def read_image(path: Path, width: int, height: int) -> Image.Image:
    """A case's image as RGB, which must have the size that the case declares."""
    with located(path), _open(path) as aerial:
        if aerial.grid[:2] != (width, height):
            found = f"{aerial.grid.width}x{aerial.grid.height}"
            raise InputError(f"the image is {found}, but the case declares {width}x{height}")
        return aerial.picture(aerial.grid.window)


@contextmanager
def open_aerial(path: Path, crs: str | None = None) -> Iterator[Aerial]:
    """An image with its place. `crs` is that of a world file. Errors omit the path."""
    with _open(path) as aerial:
        width, height, place = aerial.grid
        if place is None and (transform := aerial.transform or _world_file(path)):
            projection = path.with_suffix(".prj")
            crs = crs or (read_text(projection) if projection.is_file() else None)
            place = Georeference(crs_name(crs), transform, width, height) if crs else None
            aerial = replace(aerial, grid=Grid(width, height, place), transform=transform)
        yield aerial


def picture_aerial(image: Image.Image) -> Aerial:
    is_deep = image.mode.startswith(("I", "F"))

    @cache
    def limits() -> tuple[float, float]:
        return _limits(np.asarray(image))

    def picture(window: Window) -> Image.Image:
        part = image.crop(window)
        if is_deep:
            part = Image.fromarray(_stretched(np.asarray(part), *limits()))
        return part.convert("RGBA" if part.mode == "P" else part.mode).convert("RGB")

    @cache
    def alpha() -> Pixels | None:
        if is_deep or not image.has_transparency_data:
            return None
        values = np.asarray(image.convert("RGBA").getchannel("A"))
        return values if _is_transparency([values]) else None

    def hidden(window: Window) -> Flags | None:
        (left, top, right, bottom), values = window, alpha()
        return None if values is None else values[top:bottom, left:right] == 0

    return Aerial(Grid(*image.size), picture, hidden, not is_deep, warning=exif_warning(image))


@contextmanager
def _open(path: Path) -> Iterator[Aerial]:
    if path.suffix.lower() in GDAL_SUFFIXES:
        with open_dataset(path) as dataset:
            yield _dataset_aerial(dataset)
    else:
        with open_image(path) as image:
            yield picture_aerial(image)


@decoding()
def _dataset_aerial(dataset: Any) -> Aerial:
    grid = Grid(dataset.width, dataset.height, dataset_georeference(dataset))
    roles = [role.name for role in dataset.colorinterp]
    bands = [1, 2, 3] if dataset.count >= 3 else [1]
    if {"red", "green", "blue"} <= set(roles):
        bands = [roles.index(role) + 1 for role in ("red", "green", "blue")]
    is_deep = dataset.dtypes[0] != "uint8"

    @cache
    @decoding()
    def limits() -> tuple[float, float]:
        shape = [min(side, _STRETCH_SAMPLE_SIDE) for side in dataset.shape]
        planes = dataset.read(bands, out_shape=(len(bands), *shape))
        return _limits(
            planes if dataset.nodata is None else planes[~equals_no_data(planes, dataset.nodata)]
        )

    @decoding()
    def picture(window: Window) -> Image.Image:
        check_size(*grid.cropped(window)[:2])
        planes = read_bands(dataset, bands, window)
        pixels = _stretched(planes, *limits()) if is_deep else planes
        image = Image.fromarray(np.dstack(tuple(pixels)) if len(bands) == 3 else pixels[0])
        if roles[0] == "palette":
            colours = dataset.colormap(1)
            image.putpalette([part for index in sorted(colours) for part in colours[index][:3]])
        return image.convert("RGB")

    @cache
    def alpha_band() -> int | None:
        if "alpha" not in roles[1:]:
            return None
        band = roles.index("alpha") + 1
        alpha = Raster(grid, lambda window: read_bands(dataset, [band], window)[0], block=1024)
        return band if _is_transparency(alpha.blocks()) else None

    def hidden(window: Window) -> Flags | None:
        masked = masked_out(dataset, window, alpha_band())
        if dataset.nodata is None:
            return masked
        blank = equals_no_data(read_bands(dataset, bands, window), dataset.nodata).all(axis=0)
        return np.asarray(blank if masked is None else masked | blank)

    transform = None if dataset.transform.is_identity else dataset.transform[:6]
    return Aerial(grid, picture, hidden, not is_deep and dataset.driver != "VRT", transform)


def _is_transparency(blocks: Iterable[Pixels]) -> bool:
    """Some aerial images tag infrared as alpha. Real alpha is mostly either 0 or opaque."""
    opaque = visible = 0
    for values in blocks:
        opaque += int(np.isin(values, (255, 65535), kind="sort").sum())
        visible += int(np.count_nonzero(values))
    return bool(2 * opaque >= visible)


def _world_file(path: Path) -> Transform | None:
    suffix = path.suffix
    names = (f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld")
    files = (path.with_suffix(each) for name in names for each in (name.lower(), name.upper()))
    file = next(filter(Path.is_file, files), None)
    if file is None:
        return None
    with located(file.name):
        words = read_text(file).split()
        try:
            a, d, b, e, x, y = map(float, words)
        except ValueError as error:
            raise InputError("a world file holds six numbers, with decimal points") from error
    return a, b, x - (a + b) / 2, d, e, y - (d + e) / 2  # it places the first pixel's centre


def _limits(values: Pixels) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite if finite.size else [0], [0.5, 99.5])
    return float(low), float(high)


def _stretched(values: Pixels, low: float, high: float) -> Pixels:
    clipped = np.nan_to_num(values.astype(np.float64), nan=low).clip(low, high)
    return np.asarray((clipped - low) * (255 / max(high - low, 1e-12)), np.uint8)
