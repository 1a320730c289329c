"""Single-band raster files, read a window at a time with NaN for every kind of no-data."""

import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from xml.etree import ElementTree

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from evalcore.storage import canonical_hash, fingerprint_file
from passage_eval.errors import InputError
from passage_eval.io.layers import read_text
from passage_eval.limits import MAX_DEM_BLOCK_CELLS, MAX_DEM_CELLS, MAX_VRT_FILES
from passage_eval.records import Floats

UNPLACED = (
    "it has no coordinate system or no cell size, so its cells cannot be measured; "
    "assign them with `gdal_edit -a_srs ... -a_ullr ...`, or put a .prj file beside an .asc file"
)
# Naming the driver keeps GDAL from opening a file as something that reaches other files or hosts.
_DRIVERS = {".hgt": "SRTMHGT", ".asc": "AAIGrid", ".vrt": "VRT"}
_NOT_IN_A_MOSAIC = {"subclass", "sourcedataset", "openoptions", "pixelfunctiontype"}


@dataclass(frozen=True)
class Raster:
    """A raster's place, and what turns its stored values into true ones.

    Attributes:
        crs: The horizontal coordinate system as WKT; empty if the file states none.
        unit: The unit of its values, as the file spells it.
        points_down: Whether its values are depths.
        covered: The windows that a VRT's files fill. It has no data elsewhere.
    """

    path: Path
    fingerprint: str
    crs: str
    transform: rasterio.Affine
    rows: int
    cols: int
    scale: float
    offset: float
    unit: str
    is_palette: bool
    points_down: bool
    covered: tuple[tuple[float, ...], ...]

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Read the header."""
        path = Path(path)
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        fingerprint, covered = _inspected(path, [], set())
        strict = warnings.catch_warnings(action="error", category=NotGeoreferencedWarning)
        with strict, _opened(path) as source:
            _check_header(source)
            band, crs = _bands(source)[0], source.crs
            whole = crs.to_wkt(version="WKT2_2019") if crs else ""
            if whole.startswith("COMPOUNDCRS"):
                crs = CRS.from_user_input(json.dumps(crs.to_dict(projjson=True)["components"][0]))
            return cls(
                path=path.resolve() if _driver(path) == "GTiff" else path.absolute(),
                fingerprint=fingerprint,
                crs=crs.to_wkt(version="WKT2_2019") if crs else "",
                transform=source.transform,
                rows=source.height,
                cols=source.width,
                scale=source.scales[band - 1],
                offset=source.offsets[band - 1],
                unit=(source.units[band - 1] or "").strip(),  # or that of a vertical system
                is_palette=source.colorinterp[band - 1].name == "palette",
                points_down='",down,' in whole or '",down]' in whole,
                covered=covered,
            )

    def stored(self, window: Window) -> Floats:
        """The values before scale and offset; NaN where there is no data, or where alpha is 0."""
        with _opened(self.path) as source:
            band, *alphas = _bands(source)
            values = source.read(band, window=window, masked=True)
            void = np.ma.getmaskarray(values)
            for alpha in alphas:  # GDAL's own mask ignores an alpha band of most types
                void = void | (source.read(alpha, window=window) == 0)
        if self.covered:
            filled = np.zeros_like(void)
            for left, top, width, height in self.covered:
                corner = np.array([top - window.row_off, left - window.col_off])
                first, last = (
                    np.clip(np.round(corner + more), 0, void.shape).astype(int)
                    for more in (0, np.array([height, width]))
                )
                filled[first[0] : last[0], first[1] : last[1]] = True
            void = void | ~filled
        with np.errstate(invalid="ignore"):
            return np.where(void, np.nan, values.data.astype(np.float64))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever GDAL raises over a file into an error that names it."""
    try:
        with rasterio.Env():
            yield
    except InputError:
        raise
    except NotGeoreferencedWarning as error:
        raise InputError(f"{path.name}: {UNPLACED}") from error
    except (RasterioError, CPLE_BaseError, CRSError, ElementTree.ParseError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        kind = f"{path.suffix} file" if path.suffix.lower() in _DRIVERS else "GeoTIFF"
        raise InputError(
            f"{path.name}: cannot be read as a {kind}: {cause} "
            "(rasters can be GeoTIFF, .hgt, .asc or .vrt files)"
        ) from error
    except ValueError as error:
        raise InputError(f"{path.name}: {error}") from error


def _driver(path: Path) -> str:
    return _DRIVERS.get(path.suffix.lower(), "GTiff")


@contextmanager
def _opened(path: Path) -> Iterator[rasterio.DatasetReader]:
    with reading(path), rasterio.open(path, driver=_driver(path)) as source:
        yield source


def _bands(source: rasterio.DatasetReader) -> list[int]:
    """The band of values, and then any alpha bands."""
    return sorted(source.indexes, key=lambda band: source.colorinterp[band - 1].name == "alpha")


def _check_header(source: rasterio.DatasetReader) -> None:
    bands = sum(role.name != "alpha" for role in source.colorinterp)
    if bands != 1 or "complex" in source.dtypes[0]:
        raise ValueError("it is a picture or a stack of bands; give one band of values")
    if source.width * source.height > MAX_DEM_CELLS:
        raise ValueError(f"it has over {MAX_DEM_CELLS:,} cells; cut it into several files")
    if np.prod(source.block_shapes[0], dtype=np.int64) > MAX_DEM_BLOCK_CELLS:
        raise ValueError(
            f"it is stored in blocks of over {MAX_DEM_BLOCK_CELLS:,} cells; "
            "save it again with `gdal_translate -co TILED=YES`"
        )
    transform = source.transform
    if not np.isfinite(transform).all() or transform.is_identity or transform.is_degenerate:
        raise ValueError(UNPLACED)


def _inspected(
    path: Path, parents: list[Path], seen: set[tuple[Path, ...]]
) -> tuple[str, tuple[tuple[float, ...], ...]]:
    """A digest of all that a raster's values depend on, and the windows that a VRT fills."""
    parts = [fingerprint_file(path)]
    covered: list[tuple[float, ...]] = []
    if _driver(path) == "GTiff":
        return parts[0], ()
    if _driver(path) == "SRTMHGT":
        parts.append(path.name.upper())  # its name is its place
    if _driver(path) == "AAIGrid" and path.with_suffix(".prj").is_file():
        parts.append(fingerprint_file(path.with_suffix(".prj")))
    if _driver(path) == "VRT":
        with reading(path):
            files, covered = _mosaic(path)
            for file in files:
                seen.add((*parents, path, file))
                if len(parents) > 8 or len(seen) > MAX_VRT_FILES:
                    raise ValueError(f"it names itself, or over {MAX_VRT_FILES:,} files")
                parts.append(_inspected(file, [*parents, path], seen)[0])
                with warnings.catch_warnings(action="ignore"), _opened(file):
                    pass  # so that GDAL, when it opens the file by itself, finds a plain raster
    return canonical_hash(parts), tuple(covered)


def _mosaic(path: Path) -> tuple[list[Path], list[tuple[float, ...]]]:
    """The local files that a VRT names, and their windows in it if each states one."""
    names, windows = [], []
    for element in ElementTree.fromstring(read_text(path)).iter():
        tag = element.tag.rpartition("}")[2].lower()
        given = {key.lower(): value for key, value in element.attrib.items()}
        if given.get("subclass") == "VRTSourcedRasterBand":
            del given["subclass"]
        if "sourcefilename" in given or _NOT_IN_A_MOSAIC & {tag, *given}:
            raise ValueError("it is no plain mosaic; make a GeoTIFF of it with `gdal_translate`")
        if tag == "sourcefilename":
            names.append((element.text or "", given.get("relativetovrt", "0") != "0"))
        elif tag == "dstrect":
            windows.append(
                tuple(float(given.get(k, 0)) for k in ("xoff", "yoff", "xsize", "ysize"))
            )
    files = {path.resolve().parent / name if beside else Path(name): name for name, beside in names}
    for file, name in files.items():
        if ":" in name[2:] or "<" in name or name.startswith("/vsi") or not os.path.isfile(file):  # noqa: PTH113 (never raises)
            raise ValueError(f"it names {name!r}, which is not a local file")
    if not np.isfinite(windows).all():
        raise ValueError("a DstRect is not a window")
    return list(files), windows if len(windows) == len(names) else []
