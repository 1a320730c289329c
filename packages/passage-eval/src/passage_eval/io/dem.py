"""Elevation GeoTIFFs, read a window at a time as metres with NaN for every kind of void."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio._err import CPLE_BaseError
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from evalcore.storage import fingerprint_file
from passage_eval.errors import InputError, InputWarning
from passage_eval.limits import MAX_DEM_BLOCK_CELLS, MAX_DEM_CELLS
from passage_eval.records.grids import CALIBRATION, NODATA_MARKERS

Heights = NDArray[np.float32]

METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937}

_UNPLACED = (
    "it has no coordinate system or no cell size, so its cells cannot be measured; "
    "assign them with `gdal_edit -a_srs ... -a_ullr ...`"
)
_UNIT_SPELLINGS = {
    "m": r"m|met(er|re)s?",
    "ft": r"ft|f(oo|ee)t|international f(oo|ee)t",
    "us-ft": r"us ?(survey )?(ft|f(oo|ee)t)|(ft|foot) ?us",
}


@dataclass(frozen=True)
class Dem:
    """An elevation file's place on the Earth, and what turns its values into metres."""

    path: Path
    fingerprint: str
    crs: str
    transform: rasterio.Affine
    rows: int
    cols: int
    scale: float
    offset: float

    @classmethod
    def open(cls, path: str | os.PathLike[str], height_unit: str | None = None) -> Self:
        """Read the header. `height_unit` overrides whatever unit the file declares."""
        path = Path(path)
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        strict = warnings.catch_warnings(action="error", category=NotGeoreferencedWarning)
        with strict, _opened(path) as source:
            _check_header(source)
            metres = METRES_PER_UNIT[height_unit or _declared_unit(source, path.name)]
            return cls(
                path=path.resolve(),
                fingerprint=fingerprint_file(path),
                crs=source.crs.to_wkt(version="WKT2_2019"),
                transform=source.transform,
                rows=source.height,
                cols=source.width,
                scale=source.scales[0] * metres,
                offset=source.offsets[0] * metres,
            )

    def heights(self, window: Window) -> Heights:
        """Metres. Nodata is NaN whether declared or not, as is any height that cannot be stored."""
        with _opened(self.path) as source:
            stored = source.read(1, window=window, masked=True)
        with np.errstate(over="ignore", invalid="ignore"):
            metres = (stored.data.astype(np.float64) * self.scale + self.offset).astype(np.float32)
            usable = (metres >= CALIBRATION[0]) & (metres <= CALIBRATION[1])
            usable &= ~np.ma.getmaskarray(stored) & ~np.isin(stored.data, NODATA_MARKERS)
        return np.where(usable, metres, np.float32("nan"))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever GDAL raises over a file into an error that names it."""
    try:
        with rasterio.Env():
            yield
    except InputError:
        raise
    except NotGeoreferencedWarning as error:
        raise InputError(f"{path.name}: {_UNPLACED}") from error
    except (RasterioError, CPLE_BaseError, CRSError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        raise InputError(f"{path.name}: cannot be read as a GeoTIFF: {cause}") from error
    except ValueError as error:
        raise InputError(f"{path.name}: {error}") from error


@contextmanager
def _opened(path: Path) -> Iterator[rasterio.DatasetReader]:
    with reading(path), rasterio.open(path, driver="GTiff") as source:
        yield source


def _check_header(source: rasterio.DatasetReader) -> None:
    bands = sum(role.name != "alpha" for role in source.colorinterp)
    if bands != 1 or source.colorinterp[0].name == "palette" or "complex" in source.dtypes[0]:
        raise ValueError("it is a picture or a stack of bands; give one band of heights")
    if source.width * source.height > MAX_DEM_CELLS:
        raise ValueError(f"it has over {MAX_DEM_CELLS:,} cells; cut it into several files")
    if np.prod(source.block_shapes[0], dtype=np.int64) > MAX_DEM_BLOCK_CELLS:
        raise ValueError(
            f"it is stored in blocks of over {MAX_DEM_BLOCK_CELLS:,} cells; "
            "save it again with `gdal_translate -co TILED=YES`"
        )
    crs, transform = source.crs, source.transform
    placed = np.isfinite(transform).all() and not (transform.is_identity or transform.is_degenerate)
    if not (crs and (crs.is_geographic or crs.is_projected) and placed):
        raise ValueError(_UNPLACED)


def _declared_unit(source: rasterio.DatasetReader, name: str) -> str:
    # GDAL reports the unit of a vertical coordinate system here too.
    declared = (source.units[0] or "").strip()
    spelling = re.sub(r"[\s_-]+", " ", declared.lower())
    for unit, pattern in _UNIT_SPELLINGS.items():
        if re.fullmatch(pattern, spelling):
            return unit
    if declared:
        raise ValueError(f"its heights are in {declared!r}; say what that is with --height-unit")
    if source.crs.is_projected and source.crs.linear_units_factor[1] != 1:
        warnings.warn(
            f"{name}: its coordinates are in {source.crs.linear_units} and its heights have no "
            "unit; they are read as metres unless --height-unit says otherwise",
            InputWarning,
            stacklevel=2,
        )
    return "m"
