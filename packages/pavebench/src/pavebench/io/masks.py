"""From a mask file or array to pavement on its case's pixel grid."""

from pathlib import Path

import numpy as np

from pavebench.errors import InputError, PredictionError
from pavebench.geometry.arrays import Flags
from pavebench.geometry.grid import Georeference, parse_crs
from pavebench.geometry.runs import Runs
from pavebench.io.mask_values import Rule, pavement_rule
from pavebench.io.rasters import Pixels, Raster, check_size, open_raster
from pavebench.records.cases import Case
from pavebench.records.settings import Conventions


def read_mask(path: Path, case: Case | None, conventions: Conventions) -> tuple[Runs, list[str]]:
    """The pavement of a mask file, and warnings about it. Without a case it keeps its own grid."""
    try:
        with open_raster(path) as raster:
            return mask_of(raster, case, conventions)
    except InputError as error:
        code = error.code if isinstance(error, PredictionError) else "unreadable_mask"
        raise PredictionError(code, f"{path.name}: {error}") from error


def mask_of(raster: Raster, case: Case | None, conventions: Conventions) -> tuple[Runs, list[str]]:
    size = (raster.width, raster.height)
    wanted = (case.width, case.height) if case else size
    source, target = raster.georeference, case.georeference if case else None
    if size != wanted and not (source and target) and not conventions.resize:
        raise PredictionError(
            "mask_size_mismatch",
            f"the mask is {size[0]}x{size[1]} and the image {wanted[0]}x{wanted[1]}; "
            "declare --resize if it covers the same ground",
        )
    check_size(*wanted)

    rule = pavement_rule(raster, conventions)
    warnings = [rule.warning] if rule.warning else []
    strips = (_pavement(strip, rule) for strip in raster.strips())
    mask = Runs.from_strips(*size, strips)
    if source and target:
        if source != target:
            mask = _warped(mask, source, target)
            if not _covers(source, target):
                warnings.append(
                    "the mask covers only part of the image; the rest counts as unpaved"
                )
    elif size != wanted:
        if size == wanted[::-1]:
            warnings.append("the mask was resized, but its size suggests that it is transposed")
        mask = mask.resized(*wanted)
    if source and case and not target:
        warnings.append("the case has no extent, so the mask's georeference was ignored")
    if not mask.area:
        warnings.append("the mask holds no pavement")
    return mask, warnings


def _pavement(strip: Pixels, rule: Rule) -> Flags:
    paved = rule.is_pavement(np.ma.getdata(strip))
    if np.ma.is_masked(strip):
        paved &= ~np.ma.getmaskarray(strip).reshape(*paved.shape, -1).any(axis=-1)
    return paved


def _covers(source: Georeference, target: Georeference) -> bool:
    corners = source.to_pixels(target.corners(target.crs), target.crs)
    return bool(((corners >= -1) & (corners <= (source.width + 1, source.height + 1))).all())


def _warped(mask: Runs, source: Georeference, target: Georeference) -> Runs:
    from rasterio import Affine, warp

    corners = target.to_pixels(source.corners(source.crs), source.crs)
    if not (
        (corners.max(axis=0) > 0) & (corners.min(axis=0) < (target.width, target.height))
    ).all():
        detail = f"the mask ({source.crs[:60]}) does not overlap the image ({target.crs[:60]})"
        raise PredictionError("crs_mismatch", detail)
    pixels = mask.sample(np.arange(mask.height), np.arange(mask.width))
    warped = np.zeros((target.height, target.width), np.uint8)
    warp.reproject(
        pixels.view(np.uint8),
        warped,
        src_transform=Affine(*source.transform),
        src_crs=parse_crs(source.crs),
        dst_transform=Affine(*target.transform),
        dst_crs=parse_crs(target.crs),
        resampling=warp.Resampling.nearest,
    )
    return Runs.from_array(warped.view(bool))
