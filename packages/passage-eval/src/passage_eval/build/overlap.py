"""Refusing elevation files that cover the same ground, which would leak between splits."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from passage_eval.build.sheets import Sheet, on_unit_sphere
from passage_eval.contracts import Floats
from passage_eval.errors import InputError

# Neighbouring files often share a rim of a few cells.
_RIM = 0.01
_PROBES = np.reshape(np.meshgrid(*[np.linspace(_RIM, 1 - _RIM, 17)] * 2), (2, -1))


def check_disjoint(sheets: Sequence[Sheet]) -> None:
    """Raise `InputError` if a sheet reaches inside the rim of another file's."""
    if len({sheet.dem.path for sheet in sheets}) < 2:
        return
    probes = [sheet.lon_lat(*_PROBES * [[sheet.cols], [sheet.rows]]) for sheet in sheets]
    on_globe = np.array([on_unit_sphere(points).T for points in probes])
    centres = on_globe.mean(axis=1)
    radii = np.linalg.norm(on_globe - centres[:, None], axis=2).max(axis=1)
    for sheet, points, centre, radius in zip(sheets, probes, centres, radii, strict=True):
        near = np.linalg.norm(centres - centre, axis=1) < radii + radius
        for other in compress(sheets, near):
            if other.dem.path != sheet.dem.path and _holds_any(other, points):
                raise InputError(
                    f"{sheet.dem.path.name} and {other.dem.path.name} overlap, so blocks and "
                    "splits would share ground; merge them first, as `gdalwarp a.tif b.tif "
                    "merged.tif` does"
                )


def _holds_any(sheet: Sheet, lon_lat: Floats) -> bool:
    shares = sheet.position(lon_lat) / np.maximum([[sheet.cols], [sheet.rows]], 1)
    return bool((np.abs(shares - 0.5) < 0.5 - _RIM).all(axis=0).any())
