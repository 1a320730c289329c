"""Opening TIFF, JPEG 2000 and VRT files, which are read window by window. All stay local."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from PIL import Image, UnidentifiedImageError

from pavebench.errors import WARNING_FILTERS, InputError, PredictionError
from pavebench.geometry.arrays import Flags, Window
from pavebench.geometry.grid import Georeference
from pavebench.limits import MAX_MOSAIC_PIXELS, MAX_NESTING, MAX_PIXELS, MAX_RECORD_BYTES

# Only the driver that fits the name is tried, as others can name remote files.
_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".jp2": "JP2OpenJPEG", ".vrt": "VRT"}
GDAL_SUFFIXES = tuple(_DRIVERS)
_PIXEL_FILES = (
    b"II*\0",
    b"MM\0*",
    b"II+\0",
    b"MM\0+",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"\0\0\0\x0cjP",
)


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
        formats = "PNG, JPEG, BMP, GIF, WebP, PPM, .tif, .jp2, .vrt or .npy"
        raise InputError(f"not a {formats} file") from error
    except Exception as error:  # Pillow, GDAL and numpy document no closed list
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(f"cannot be read; is it damaged or cut off? ({cause})") from error


@contextmanager
def open_dataset(path: Path) -> Iterator[Any]:
    """A rasterio dataset. Errors leave the path out."""
    import rasterio

    driver = _DRIVERS[path.suffix.lower()]
    with rasterio.Env(GDAL_CACHEMAX=32 << 20, CPL_VSIL_CURL_ALLOWED_FILENAME="none"):
        with decoding(), WARNING_FILTERS, warnings.catch_warnings():
            if not path.is_file():
                raise InputError("no such file")
            if driver == "VRT":
                _require_local_sources(path.resolve(), set(), depth=0)
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            dataset = rasterio.open(path.resolve(), driver=driver)
        with dataset:
            if not dataset.count or "complex" in dataset.dtypes[0]:
                raise InputError("expected bands of real numbers")
            if dataset.width * dataset.height > MAX_MOSAIC_PIXELS:
                detail = f"over the limit of {MAX_MOSAIC_PIXELS:,} pixels"
                raise PredictionError("over_limit", detail)
            yield dataset


@decoding()
def dataset_georeference(dataset: Any) -> Georeference | None:
    if not dataset.crs or dataset.transform.is_identity:
        return None
    code = dataset.crs.to_epsg(confidence_threshold=100)
    crs = f"EPSG:{code}" if code else dataset.crs.to_wkt()
    return Georeference(crs, dataset.transform[:6], dataset.width, dataset.height)


@decoding()
def read_bands(dataset: Any, bands: Sequence[int], window: Window) -> Any:
    left, top, right, bottom = window
    return dataset.read(list(bands), window=((top, bottom), (left, right)))


@decoding()
def masked_out(dataset: Any, window: Window, alpha: int | None) -> Flags | None:
    """The pixels that the file's own mask or the given alpha band hides; None if it has neither."""
    left, top, right, bottom = window
    hidden, flags = [], {flag.name for flag in dataset.mask_flag_enums[0]}
    if "per_dataset" in flags and "alpha" not in flags:
        hidden.append(dataset.read_masks(1, window=((top, bottom), (left, right))) == 0)
    if alpha:
        hidden.append(read_bands(dataset, [alpha], window)[0] == 0)
    return np.logical_or.reduce(hidden) if hidden else None


def equals_no_data(planes: Any, nodata: float) -> Flags:
    if np.isnan(nodata):
        return np.asarray(np.isnan(planes))
    with np.errstate(over="ignore"):
        return np.asarray(
            planes == (planes.dtype.type(nodata) if planes.dtype.kind == "f" else nodata)
        )


def _require_local_sources(path: Path, checked: set[Path], depth: int) -> None:
    """Refuse a VRT unless all that it names, at any depth, are image files on this machine."""
    if depth > MAX_NESTING or path.stat().st_size > MAX_RECORD_BYTES:
        raise InputError("the VRT is too large, or is nested too deeply")
    for element in ElementTree.fromstring(path.read_bytes()).iter():
        tag = element.tag.rpartition("}")[2].lower()
        options = {key.lower(): value for key, value in element.attrib.items()}
        is_source = tag in ("sourcefilename", "sourcedataset")
        if (
            tag == "openoptions"
            or options.keys() & {"sourcefilename", "sourcedataset"}
            or (
                options.get("subclass", "VRTSourcedRasterBand").lower()
                not in ("vrtsourcedrasterband", "vrtwarpeddataset", "vrtwarpedrasterband")
            )
            or tag in ("rpctransformer", "geoloctransformer")
        ):
            raise InputError("only a plain or warped VRT mosaic is read; convert it to a GeoTIFF")
        if not is_source:
            continue
        name = element.text or ""
        source = (path.parent if options.get("relativetovrt") == "1" else Path()) / name
        if (
            name.startswith(("/vsi", "//", "\\\\"))
            or ":" in name[2:]
            or "<" in name
            or not source.is_file()
        ):
            raise InputError(f"a VRT may name only local files that exist, and not {name[:100]!r}")
        if source.resolve() not in checked:
            with source.open("rb") as file:
                head = file.read(4096)
            if b"<VRTDataset" in head:
                _require_local_sources(source.resolve(), checked, depth + 1)
            elif not head.startswith(_PIXEL_FILES):
                raise InputError(
                    f"the VRT's source {name[:100]!r} is no TIFF, JPEG 2000, PNG or JPEG"
                )
            checked.add(source.resolve())
