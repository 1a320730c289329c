"""Real terrain that is at hand offline."""

import os
from pathlib import Path

import numpy as np
import rasterio

from evalcore.storage import atomic_path


def write_sample_dem(path: str | os.PathLike[str]) -> Path:
    """Write matplotlib's sample of the Jacksboro fault, Tennessee, as a GeoTIFF.

    It is real terrain at 3 arc-seconds, about 30 by 32 km.
    """
    from matplotlib.cbook import get_sample_data

    with np.load(get_sample_data("jacksboro_fault_dem.npz", asfileobj=False)) as sample:
        heights = sample["elevation"]
        north = float(max(sample["ymin"], sample["ymax"]))
        west, width, height = (float(sample[key]) for key in ("xmin", "dx", "dy"))
    profile = {
        "driver": "GTiff",
        "height": heights.shape[0],
        "width": heights.shape[1],
        "count": 1,
        "dtype": heights.dtype,
        "crs": "EPSG:4326",
        "transform": rasterio.Affine(width, 0, west, 0, -height, north),
        "compress": "deflate",
    }
    with atomic_path(path) as scratch, rasterio.open(scratch, "w", **profile) as file:
        file.write(heights, 1)
    return Path(path)
