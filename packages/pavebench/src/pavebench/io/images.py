"""Aerial images. Scoring never opens them; validation, review and reports do."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from pavebench.errors import InputError, located
from pavebench.io.rasters import TIFF_SUFFIXES, check_size, decoding, open_image, open_tiff

Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


def read_image(path: Path, width: int, height: int) -> Image.Image:
    """A case's image as RGB, which must have the size that the case declares."""
    with located(path):
        if path.suffix.lower() in TIFF_SUFFIXES:
            with open_tiff(path) as dataset:
                picture = tiff_picture(dataset, (0, 0, dataset.width, dataset.height))
        else:
            with open_image(path) as image:
                picture = image.convert("RGBA" if image.mode == "P" else image.mode).convert("RGB")
        if picture.size != (width, height):
            found = "x".join(map(str, picture.size))
            raise InputError(f"the image is {found}, but the case declares {width}x{height}")
    return picture


@decoding()
def tiff_picture(dataset: Any, window: Window) -> Image.Image:
    """A window of a TIFF as 8-bit RGB. Deeper data is stretched between its extremes."""
    left, top, right, bottom = window
    check_size(right - left, bottom - top)
    roles = [role.name for role in dataset.colorinterp]
    bands = [1, 2, 3] if dataset.count >= 3 else [1]
    if {"red", "green", "blue"} <= set(roles):
        bands = [roles.index(role) + 1 for role in ("red", "green", "blue")]
    planes = dataset.read(bands, window=((top, bottom), (left, right)), masked=True)
    pixels = planes.data if planes.dtype == np.uint8 else _stretched(planes)
    picture = Image.fromarray(np.dstack(pixels) if len(bands) == 3 else pixels[0])
    if roles[0] == "palette":
        colours = dataset.colormap(1)
        picture.putpalette([part for index in sorted(colours) for part in colours[index][:3]])
    return picture.convert("RGB")


def _stretched(planes: Any) -> Any:
    values = np.ma.masked_invalid(planes.astype(np.float32))
    low, high = np.percentile(values.compressed() if values.count() else [0], [0.5, 99.5])
    scaled = (values.filled(low) - low) * (255 / max(high - low, 1e-12))
    return scaled.clip(0, 255).astype(np.uint8)
