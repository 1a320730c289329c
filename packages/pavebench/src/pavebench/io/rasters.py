"""Opening image, TIFF and `.npy` files as bands of rows, so that no second full copy is made."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from pavebench.errors import InputError, PredictionError
from pavebench.geometry.grid import Georeference
from pavebench.limits import MAX_DECODED_BYTES, MAX_PIXELS

Pixels = NDArray[Any]

IMAGE_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM")
TIFF_SUFFIXES = (".tif", ".tiff")
_STRIP_PIXELS = 1 << 20
_WARNING_FILTERS = threading.Lock()


@dataclass(frozen=True)
class Raster:
    """Pixels that can be read more than once.

    Attributes:
        rows: Gives rows `top` to `bottom` as (rows, width), or as (rows, width, channels);
            masked where the file marks no data.
        is_colour: Whether the channels are 8-bit RGBA, and not one score a class.
        palette: The RGBA colour of each value, if values are indices.
    """

    width: int
    height: int
    rows: Callable[[int, int], Pixels]
    is_colour: bool = False
    palette: NDArray[np.uint8] | None = None
    georeference: Georeference | None = None

    def strips(self) -> Iterator[Pixels]:
        step = max(1, _STRIP_PIXELS // self.width)
        for top in range(0, self.height, step):
            yield self.rows(top, min(top + step, self.height))


@contextmanager
def decoding() -> Iterator[None]:
    """Report whatever a decoder raises on a damaged file as an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise PredictionError("over_limit", f"over the limit of {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise InputError(f"not a {', '.join(IMAGE_FORMATS)}, .tif or .npy file") from error
    except Exception as error:  # Pillow, GDAL and numpy document no closed list
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(f"cannot be read; is it damaged or cut off? ({cause})") from error


@contextmanager
def open_raster(path: Path) -> Iterator[Raster]:
    """Open a mask file. Errors leave the path out."""
    with decoding():
        if not path.is_file():
            raise InputError("no such file")
    if path.suffix.lower() == ".npy":
        with decoding():
            raster = array_raster(lambda: np.load(path, mmap_mode="r", allow_pickle=False))
        yield raster
    elif path.suffix.lower() in TIFF_SUFFIXES:
        with open_tiff(path) as dataset:
            yield _tiff_raster(dataset)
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


@contextmanager
def open_tiff(path: Path) -> Iterator[Any]:
    """A rasterio dataset. Only the TIFF driver is tried, as others can name remote files."""
    import rasterio

    with rasterio.Env(GDAL_CACHEMAX=32 << 20):
        with decoding(), _WARNING_FILTERS, warnings.catch_warnings():
            if not path.is_file():
                raise InputError("no such file")
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            dataset = rasterio.open(path.resolve(), driver="GTiff")
        with dataset:
            yield dataset


@decoding()
def tiff_georeference(dataset: Any) -> Georeference | None:
    if not dataset.crs or dataset.transform.is_identity:
        return None
    code = dataset.crs.to_epsg(confidence_threshold=100)
    crs = f"EPSG:{code}" if code else dataset.crs.to_wkt()
    return Georeference(crs, dataset.transform[:6], dataset.width, dataset.height)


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

    def rows(top: int, bottom: int) -> Pixels:
        strip = np.array(channels_last()[top:bottom])
        return _as_rgba(strip) if is_colour else strip

    return Raster(width, height, rows, is_colour)


def _image_raster(image: Image.Image) -> Raster:
    is_colour = len(image.getbands()) > 1
    palette = None
    if image.mode == "P":
        swatches = image.crop((0, 0, 256, 1))  # a crop keeps the palette and its transparency
        swatches.putdata(range(256))
        palette = np.asarray(swatches.convert("RGBA"))[0]

    def rows(top: int, bottom: int) -> Pixels:
        strip = image.crop((0, top, image.width, bottom))
        return np.asarray(strip.convert("RGBA") if is_colour else strip)

    return Raster(image.width, image.height, rows, is_colour, palette)


@decoding()
def _tiff_raster(dataset: Any) -> Raster:
    width, height, dtype = dataset.width, dataset.height, dataset.dtypes[0]
    if "complex" in dtype:
        raise InputError(f"expected real numbers, got {dtype}")
    check_size(width, height, width * height * dataset.count * np.dtype(dtype).itemsize)
    roles = [role.name for role in dataset.colorinterp]
    is_colour = dtype == "uint8" and roles[:3] == ["red", "green", "blue"]
    bands = [band for band, role in enumerate(roles, start=1) if role != "alpha"] or [1]
    palette = None
    if roles == ["palette"] and dtype == "uint8":
        colours = dataset.colormap(1)
        palette = np.array([colours.get(index, (0, 0, 0, 255)) for index in range(256)], np.uint8)
        palette[:, 3] = 255  # GDAL shows no-data as transparent, and that is masked already

    def rows(top: int, bottom: int) -> Pixels:
        window = ((top, bottom), (0, width))
        with decoding():
            if is_colour:
                planes = dataset.read(window=window)[: 4 if roles[3:4] == ["alpha"] else 3]
                return _as_rgba(np.moveaxis(planes, 0, -1))
            planes = dataset.read(bands, window=window, masked=True)
        return np.ma.asarray(planes[0] if len(bands) == 1 else planes.transpose(1, 2, 0))

    return Raster(width, height, rows, is_colour, palette, tiff_georeference(dataset))


def _as_rgba(strip: Pixels) -> Pixels:
    rgba = np.full((*strip.shape[:2], 4), 255, np.uint8)
    rgba[..., : strip.shape[2]] = strip
    return rgba
