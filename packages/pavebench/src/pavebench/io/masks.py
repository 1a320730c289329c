"""From a mask file or array to pavement on its case's pixel grid."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from pavebench.errors import InputError, PredictionError
from pavebench.geometry.arrays import Flags, Window
from pavebench.geometry.grid import Georeference, Grid, parse_crs
from pavebench.geometry.runs import Runs
from pavebench.io.mask_values import Rule, pavement_rule
from pavebench.io.rasters import Pixels, Raster, check_size, no_data, open_raster
from pavebench.records.predictions import Memo
from pavebench.records.settings import Conventions, Padding

_ASPECT_TOLERANCE = 0.02


@contextmanager
def open_mask(path: Path) -> Iterator[Raster]:
    """Open a predicted mask. Any fault in the block fails only its row."""
    try:
        with open_raster(path) as raster:
            yield raster
    except InputError as error:
        code = error.code if isinstance(error, PredictionError) else "unreadable_mask"
        raise PredictionError(code, f"{path.name}: {error}") from error


def mask_of(
    raster: Raster, grid: Grid, conventions: Conventions, memo: tuple[Memo, Path] | None = None
) -> tuple[Runs, list[str]]:
    """The pavement on a grid, and warnings about it. `memo` keeps the rule of a mosaic."""
    source, target = raster.grid.georeference, grid.georeference
    warnings = [raster.warning]
    if source and target:
        part = _part_under(raster, target)
        if part is None:
            detail = f"the mask ({source.crs[:60]}) does not overlap the image ({target.crs[:60]})"
            raise PredictionError("crs_mismatch", detail)
        if not _covers(source, target):
            warnings.append("the mask covers only part of the image; the rest counts as unpaved")
    else:
        raster = part = _unpadded(raster, grid, conventions.padding)
        warnings.append(_size_warning(raster.grid, grid, conventions))
        if source:
            warnings.append("the case has no extent, so the mask's georeference was ignored")
    _check_sizes(part, grid)

    def decide(pixels: Raster) -> Rule:
        return pavement_rule(pixels, conventions.class_ids, conventions.threshold)

    if part.grid[:2] != raster.grid[:2]:  # all windows of a mosaic are read by one rule
        rule = (
            memo[0].get((memo[1], conventions), lambda: decide(raster)) if memo else decide(raster)
        )
        found = _flagged(part, partial(paved, rule=rule))
    elif stretches := part.stretches():
        firsts, values = stretches
        rule = decide(values)
        found = Runs.from_stretches(
            *part.grid[:2], firsts, rule.is_pavement(next(values.strips()))[0]
        )
    else:
        rule = decide(part)
        found = _flagged(part, partial(paved, rule=rule))
    mask = _placed(found, part.grid.georeference, grid)
    warnings.append(rule.warning)
    if rule.absent and len(rule.absent) == len(conventions.class_ids):
        warnings.append(f"no pixel has the class id {', '.join(rule.absent)}")
    if not mask.area:
        warnings.append("the mask holds no pavement")
    return mask, list(filter(None, warnings))


def flags_on(raster: Raster, grid: Grid, flags: Callable[[Pixels], Flags]) -> Runs:
    """The flagged pixels on a grid. Ground that the raster does not reach is not flagged."""
    part: Raster | None = raster
    if raster.grid.georeference and grid.georeference:
        part = _part_under(raster, grid.georeference)
    if part is None:
        return Runs.blank(grid.width, grid.height)
    _check_sizes(part, grid)
    return _placed(_flagged(part, flags), part.grid.georeference, grid)


def paved(pixels: Pixels, rule: Rule) -> Flags:
    if not np.ma.isMaskedArray(pixels):
        return rule.is_pavement(pixels)
    return rule.is_pavement(np.ma.filled(pixels, 0)) & ~no_data(pixels)


def window_under(source: Georeference, target: Georeference) -> Window | None:
    """The pixels of `source` that the image `target` needs; None if it lies elsewhere."""
    if source == target:
        return 0, 0, source.width, source.height
    try:
        border = source.to_pixels(target.border(source.crs), source.crs)
    except InputError:  # too far away for the raster's projection
        return None
    if not np.isfinite(border).all():
        return None
    footprint = shapely.MultiPoint(border.tolist()).convex_hull
    if (footprint & shapely.box(0, 0, source.width, source.height)).area <= 1e-6:
        return None
    left, top = np.maximum(np.floor(border.min(axis=0) + 1e-6), 0)
    right, bottom = np.minimum(np.ceil(border.max(axis=0) - 1e-6), (source.width, source.height))
    return int(left), int(top), int(right), int(bottom)


def _part_under(raster: Raster, target: Georeference) -> Raster | None:
    window = raster.grid.georeference and window_under(raster.grid.georeference, target)
    return raster.cropped(window) if window else None


def _check_sizes(part: Raster, grid: Grid) -> None:
    width, height, _ = part.grid
    check_size(width, height, width * height * part.pixel_bytes)
    check_size(grid.width, grid.height)


def _flagged(raster: Raster, flags: Callable[[Pixels], Flags]) -> Runs:
    return Runs.from_strips(*raster.grid[:2], map(flags, raster.strips()))


def _placed(mask: Runs, source: Georeference | None, grid: Grid) -> Runs:
    if source and grid.georeference:
        return (
            mask
            if _same_pixels(source, grid.georeference)
            else _warped(mask, source, grid.georeference)
        )
    return mask if (mask.width, mask.height) == grid[:2] else mask.resized(grid.width, grid.height)


def _unpadded(raster: Raster, grid: Grid, padding: Padding | None) -> Raster:
    if padding in (None, Padding.NONE):
        return raster
    width, height, _ = raster.grid
    scale = min(width / grid.width, height / grid.height)
    across, down = (max(1, int(side * scale + 0.5)) for side in (grid.width, grid.height))
    left, top = (
        ((width - across) // 2, (height - down) // 2) if padding == Padding.CENTRE else (0, 0)
    )
    return raster.cropped((left, top, left + across, top + down))


def _size_warning(mask: Grid, image: Grid, conventions: Conventions) -> str | None:
    if mask[:2] == image[:2] or conventions.padding in (Padding.END, Padding.CENTRE):
        return None
    if not conventions.resize:
        raise PredictionError(
            "mask_size_mismatch",
            f"the mask is {mask.width}x{mask.height} and the image {image.width}x{image.height}; "
            "declare --resize if it covers the same ground",
        )
    stretch = mask.width * image.height / (mask.height * image.width)
    if conventions.padding or max(stretch, 1 / stretch) <= 1 + _ASPECT_TOLERANCE:
        return None
    transposed = ", and its size suggests that it is transposed" * (mask[:2] == image[1::-1])
    return (
        f"the mask was stretched to another aspect{transposed}; if the image was padded, declare "
        "--padding end or centre, and otherwise --padding none"
    )


def _covers(source: Georeference, target: Georeference) -> bool:
    corners = source.to_pixels(target.corners(target.crs), target.crs)
    return bool(((corners >= -1) & (corners <= (source.width + 1, source.height + 1))).all())


def _same_pixels(source: Georeference, target: Georeference) -> bool:
    if (source.crs, source.width, source.height) != (target.crs, target.width, target.height):
        return False
    ours, theirs = (source.to_pixels(each.corners(each.crs), each.crs) for each in (source, target))
    return bool(np.abs(ours - theirs).max() < 1e-6)


def _warped(mask: Runs, source: Georeference, target: Georeference) -> Runs:
    from rasterio import Affine, warp

    warped = np.zeros((target.height, target.width), np.uint8)
    warp.reproject(
        np.ascontiguousarray(mask.array()).view(np.uint8),
        warped,
        src_transform=Affine(*source.transform),
        src_crs=parse_crs(source.crs),
        dst_transform=Affine(*target.transform),
        dst_crs=parse_crs(target.crs),
        resampling=warp.Resampling.nearest,
    )
    return Runs.from_array(warped.view(bool))
