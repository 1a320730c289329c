"""Opening a mask file as pixels that are read in windows, so that no second full copy is made."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from pavebench.errors import InputError, PredictionError
from pavebench.geometry.arrays import Flags, Indices, Window
from pavebench.geometry.grid import Grid
from pavebench.io.gdal_files import (
    GDAL_SUFFIXES,
    dataset_georeference,
    decoding,
    equals_no_data,
    masked_out,
    open_dataset,
    read_bands,
)
from pavebench.limits import MAX_DECODED_BYTES, MAX_PIXELS

Pixels = NDArray[Any]

IMAGE_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".pgm", ".ppm", *GDAL_SUFFIXES)
MASK_SUFFIXES = (*IMAGE_SUFFIXES, ".npy")
_STRIP_PIXELS = 1 << 20
_MOST_STRETCHES = 1 << 18


@dataclass(frozen=True)
class Raster:
    """Pixels that can be read more than once.

    Attributes:
        read: Gives a window as (rows, columns), or as (rows, columns, channels). Pixels that
            the file marks as no data are masked in all channels.
        is_colour: Whether the channels are 8-bit RGBA, and not one score per class.
        picture_format: Such as `PNG`. None for an array or a TIFF, whose bands may be classes.
        palette: The RGBA colour of each value, if values are indices.
        scales: The scale and offset of each channel, if the file states any.
        block: The size of the tiles that the file is stored in, if it has any.
        pixel_bytes: The decoded size of one pixel.
    """

    grid: Grid
    read: Callable[[Window], Pixels]
    is_colour: bool = False
    picture_format: str | None = None
    palette: NDArray[np.uint8] | None = None
    scales: tuple[tuple[float, float], ...] = ()
    block: int | None = None
    pixel_bytes: int = 1
    warning: str | None = None

    def strips(self) -> Iterator[Pixels]:
        """Whole rows, from the top."""
        return self._windows(self.grid.width, max(1, _STRIP_PIXELS // self.grid.width))

    def blocks(self) -> Iterator[Pixels]:
        """All pixels, in the order that decodes each part of the file once."""
        if self.block is None:
            return self.strips()
        return self._windows(self.block * max(1, _STRIP_PIXELS // self.block**2), self.block)

    def cropped(self, window: Window) -> "Raster":
        x, y = window[:2]

        def read(part: Window) -> Pixels:
            return self.read((part[0] + x, part[1] + y, part[2] + x, part[3] + y))

        return replace(self, grid=self.grid.cropped(window), read=read)

    def hiding(self, is_hidden: Callable[[Pixels], Flags]) -> "Raster":
        """The same pixels, with more of them marked as no data."""

        def read(window: Window) -> Pixels:
            pixels = self.read(window)
            return _masked(pixels, is_hidden(np.ma.getdata(pixels)) | no_data(pixels))

        return replace(self, read=read)

    def stretches(self) -> "tuple[Indices, Raster] | None":
        """The first pixel of each stretch of one value within a row, and those values as one row.

        Most masks have few stretches, so deciding on these is far quicker than on all pixels.
        None for a noisy mask, and for one with channels or no-data.
        """
        firsts, values, offset, count = [], [], 0, 0
        for strip in self.strips():
            if np.ma.isMaskedArray(strip) or (strip.ndim == 3 and not self.is_colour):
                return None
            flat = np.ravel(strip).view(np.uint32) if self.is_colour else np.ravel(strip)
            begins = np.empty(len(flat), bool)
            np.not_equal(flat[1:], flat[:-1], out=begins[1:])
            begins[:: self.grid.width] = True
            if (count := count + int(np.count_nonzero(begins))) > _MOST_STRETCHES:
                return None
            found = np.flatnonzero(begins)
            firsts.append(found + offset)
            values.append(strip.reshape(len(flat), *strip.shape[2:])[found])
            offset += len(flat)
        row = np.concatenate(values)[None]
        in_one_row = replace(
            self, grid=Grid(count, 1), read=lambda window: row[:, window[0] : window[2]], block=None
        )
        return np.concatenate(firsts), in_one_row

    def _windows(self, across: int, down: int) -> Iterator[Pixels]:
        width, height, _ = self.grid
        for top in range(0, height, down):
            for left in range(0, width, across):
                yield self.read((left, top, min(left + across, width), min(top + down, height)))


def no_data(pixels: Pixels) -> Flags:
    mask = np.ma.getmaskarray(pixels)
    return mask if mask.ndim == 2 else mask[..., 0]


@contextmanager
def open_raster(path: Path, data_values: Collection[float] = ()) -> Iterator[Raster]:
    """Open a mask file. Its no-data value does not hide `data_values`. Errors omit the path."""
    with decoding():
        if not path.is_file():
            raise InputError("no such file")
    if path.suffix.lower() == ".npy":
        with decoding():
            raster = array_raster(lambda: np.load(path, mmap_mode="r", allow_pickle=False))
        yield raster
    elif path.suffix.lower() in GDAL_SUFFIXES:
        with open_dataset(path) as dataset:
            yield _dataset_raster(dataset, data_values)
    else:
        with open_image(path) as image:
            yield _image_raster(image)


def check_size(width: int, height: int, decoded_bytes: int = 0) -> None:
    if width * height > MAX_PIXELS:
        detail = f"{width}x{height} is over the limit of {MAX_PIXELS:,} pixels"
        raise PredictionError("over_limit", detail)
    if decoded_bytes > MAX_DECODED_BYTES:
        detail = f"its pixels are over the limit of {MAX_DECODED_BYTES >> 20} MiB"
        raise PredictionError("over_limit", detail)


@contextmanager
def open_image(source: Any) -> Iterator[Image.Image]:
    """A decoded picture from a path or a binary file."""
    with decoding():
        image = Image.open(source, formats=IMAGE_FORMATS)
    try:
        check_size(*image.size)
        with decoding():
            image.load()
        yield image
    finally:
        image.close()


@decoding()
def exif_warning(image: Image.Image) -> str | None:
    if image.getexif().get(ExifTags.Base.Orientation, 1) in (0, 1):
        return None
    return "its EXIF tag tells viewers to turn or mirror it, but its pixels were read as stored"


def as_array(value: Any) -> Pixels:
    """An array, or a CPU tensor even if it tracks gradients or has a type that numpy lacks."""
    if hasattr(value, "detach"):
        value = value.detach()
        value = value.float() if "bfloat" in str(value.dtype) else value
    try:
        return np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"expected an array or a CPU tensor ({error})") from error


def array_raster(load: Callable[[], Pixels]) -> Raster:
    """View an array of shape (H, W), (C, H, W) or (H, W, C); the shorter end axis is C.

    `load` is called for each strip, so that a mapped file is never resident as a whole.
    """
    stored = load()
    if stored.dtype.kind not in "biuf" or not stored.size:
        raise InputError(f"expected numbers, got {stored.dtype} of shape {stored.shape}")

    def channels_last() -> Pixels:
        array = load()
        while array.ndim > 2 and 1 in (array.shape[0], array.shape[-1]):
            array = array[0] if array.shape[0] == 1 else array[..., 0]
        if array.ndim not in (2, 3):
            raise InputError(f"expected shape (H, W), (C, H, W) or (H, W, C), got {stored.shape}")
        first = array.ndim == 3 and array.shape[0] < array.shape[2]
        return np.moveaxis(array, 0, -1) if first else array

    height, width, *channels = channels_last().shape
    check_size(width, height, stored.nbytes)
    is_colour = stored.dtype == np.uint8 and channels in ([3], [4])

    def read(window: Window) -> Pixels:
        left, top, right, bottom = window
        strip = np.array(channels_last()[top:bottom, left:right])
        return _as_rgba(strip) if is_colour else strip

    return Raster(Grid(width, height), read, is_colour)


def _image_raster(image: Image.Image) -> Raster:
    is_colour = len(image.getbands()) > 1
    palette = None
    if image.mode == "P":
        swatches = image.crop((0, 0, 256, 1))  # a crop keeps the palette and its transparency
        swatches.putdata(range(256))
        palette = np.asarray(swatches.convert("RGBA"))[0]

    def read(window: Window) -> Pixels:
        strip = image if window == (0, 0, *image.size) else image.crop(window)
        return np.asarray(strip.convert("RGBA") if is_colour else strip)

    warning = exif_warning(image)
    return Raster(Grid(*image.size), read, is_colour, image.format, palette, warning=warning)


@decoding()
def _dataset_raster(dataset: Any, data_values: Collection[float]) -> Raster:
    dtype, roles = dataset.dtypes[0], [role.name for role in dataset.colorinterp]
    is_colour = dtype == "uint8" and roles[:3] == ["red", "green", "blue"]
    bands = [band for band, role in enumerate(roles, start=1) if role != "alpha"] or [1]
    alpha = roles.index("alpha") + 1 if "alpha" in roles[1:] else None
    if is_colour:  # there, the rule for colours reads the transparency
        bands, alpha = [1, 2, 3, 4][: 4 if roles[3:4] == ["alpha"] else 3], None
    nodata = None if dataset.nodata in data_values else dataset.nodata
    palette = None
    if roles[0] == "palette" and len(bands) == 1 and dtype == "uint8":
        colours = dataset.colormap(1)
        palette = np.array([colours.get(index, (0, 0, 0, 255)) for index in range(256)], np.uint8)
        palette[:, 3] = 255  # GDAL shows no-data as transparent, and that is masked already

    def read(window: Window) -> Pixels:
        planes, hidden = read_bands(dataset, bands, window), masked_out(dataset, window, alpha)
        if nodata is not None:
            # A 0 in one band is also a colour's value, or says that the pixel is of another class.
            each = equals_no_data(planes[:3] if is_colour else planes, nodata)
            blank = np.asarray(each.all(axis=0) if is_colour or nodata == 0 else each.any(axis=0))
            hidden = blank if hidden is None else hidden | blank
        pixels = planes[0] if len(bands) == 1 else np.moveaxis(planes, 0, -1)
        pixels = _as_rgba(pixels) if is_colour else pixels
        return pixels if hidden is None else _masked(pixels, hidden)

    scales = tuple((dataset.scales[band - 1], dataset.offsets[band - 1]) for band in bands)
    rows, columns = dataset.block_shapes[0]
    return Raster(
        Grid(dataset.width, dataset.height, dataset_georeference(dataset)),
        read,
        is_colour,
        palette=palette,
        scales=() if set(scales) == {(1, 0)} else scales,
        block=min(max(rows, columns), 2048) if columns < dataset.width else None,
        pixel_bytes=dataset.count * np.dtype(dtype).itemsize,
    )


def _masked(pixels: Pixels, hidden: Flags) -> Pixels:
    mask = hidden if pixels.ndim == 2 else np.repeat(hidden[..., None], pixels.shape[2], axis=2)
    return np.ma.array(np.ma.getdata(pixels), mask=mask)


def _as_rgba(strip: Pixels) -> Pixels:
    rgba = np.full((*strip.shape[:2], 4), 255, np.uint8)
    rgba[..., : strip.shape[2]] = strip
    return rgba
