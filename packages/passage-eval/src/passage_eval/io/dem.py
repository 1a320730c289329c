"""Elevation files, read a window at a time as metres with NaN for every kind of void."""

import os
import re
import warnings
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rasterio.windows import Window

from passage_eval.errors import InputError, InputWarning
from passage_eval.io.places import Body
from passage_eval.io.rasters import UNPLACED, Raster
from passage_eval.records.grids import CALIBRATION, NODATA_MARKERS

Heights = NDArray[np.float32]

METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937}
_OTHER_BODIES_RANGE = (-10_000.0, 22_000.0)
_SAMPLES_PER_SIDE, _SAMPLE_SIDE = 8, 256
_UNIT_SPELLINGS = {
    "m": r"m|met(er|re)s?",
    "ft": r"ft|f(oo|ee)t|international f(oo|ee)t",
    "us-ft": r"us ?(survey )?(ft|f(oo|ee)t)|(ft|foot) ?us",
}


@dataclass(frozen=True)
class Dem(Raster):
    """A raster of heights.

    Attributes:
        metres: The height of a value of 1; negative if the values are depths.
        grid_metres: The length of one unit of the coordinates, unless those are angles.
        height_range: The lowest and highest heights that are ground.
    """

    body: Body
    metres: float
    grid_metres: float
    height_range: tuple[float, float]

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        height_unit: str | None = None,
        height_range: tuple[float, float] | None = None,
    ) -> Self:
        """Read the header. `height_unit` overrides whatever unit the file declares."""
        raster = Raster.open(path)
        name, body = raster.path.name, Body.of(raster.crs)
        if raster.is_palette:
            raise InputError(f"{name}: it is a picture; give one band of heights")
        axes = raster.crs.partition("CS[Cartesian,2]")[2]
        unit = re.search(r'LENGTHUNIT\["(?!unknown)([^"]*)",([\d.eE+-]+)', axes)
        if not (
            unit
            or "CS[ellipsoidal" in raster.crs
            or "CS[spherical" in raster.crs
            or "PROJCRS" in raster.crs
        ):
            raise InputError(f"{name}: {UNPLACED}")
        grid_metres = float(unit[2]) if unit else 1.0
        if unit and grid_metres != 1 and not (height_unit or raster.unit):
            warnings.warn(
                f"{name}: its coordinates are in {unit[1]} and its heights have no "
                "unit; they are read as metres unless --height-unit says otherwise",
                InputWarning,
                stacklevel=2,
            )
        metres = METRES_PER_UNIT[height_unit or _declared_unit(raster)]
        usual = CALIBRATION if body.is_earth or body.is_local else _OTHER_BODIES_RANGE
        return cls(
            **vars(raster),
            body=body,
            metres=-metres if raster.points_down else metres,
            grid_metres=grid_metres,
            height_range=height_range or usual,
        )

    def heights(self, window: Window) -> Heights:
        """Metres. No-data is NaN whether declared or not, as is any height outside the range."""
        metres = self._metres(window)
        return np.where(self._is_ground(metres), metres, np.float32("nan"))

    def left_out(self) -> tuple[float, float]:
        """The shares of no-data and of heights outside the range; sampled in a large file."""
        parts = [
            self._metres(Window(left, top, width, height)).ravel()
            for (top, height), (left, width) in product(_spans(self.rows), _spans(self.cols))
        ]
        metres = np.concatenate(parts)
        void = ~np.isfinite(metres)
        return float(void.mean()), float((~void & ~self._is_ground(metres)).mean())

    def _metres(self, window: Window) -> Heights:
        stored = self.stored(window)
        with np.errstate(over="ignore", invalid="ignore"):
            stored[np.isin(stored, NODATA_MARKERS) | (np.abs(stored) > 1e30)] = np.nan
            metres = stored * (self.scale * self.metres) + self.offset * self.metres
            return metres.astype(np.float32)

    def _is_ground(self, metres: Heights) -> NDArray[np.bool_]:
        low, high = np.array(self.height_range)
        return np.asarray((metres >= low) & (metres <= high))


def _spans(length: int) -> list[tuple[int, int]]:
    if length <= _SAMPLES_PER_SIDE * _SAMPLE_SIDE:
        return [(0, length)]
    starts = np.linspace(0, length - _SAMPLE_SIDE, _SAMPLES_PER_SIDE)
    return [(int(start), _SAMPLE_SIDE) for start in starts]


def _declared_unit(raster: Raster) -> str:
    spelling = re.sub(r"[\s_-]+", " ", raster.unit.lower()) or "m"
    for unit, pattern in _UNIT_SPELLINGS.items():
        if re.fullmatch(pattern, spelling):
            return unit
    raise InputError(
        f"{raster.path.name}: its heights are in {raster.unit!r}; "
        "say what that is with --height-unit"
    )
