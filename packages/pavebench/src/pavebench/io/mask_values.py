"""Deciding which values of a mask mean pavement, from the values that it holds."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from pavebench.errors import InputError, PredictionError
from pavebench.geometry.arrays import Flags
from pavebench.io.rasters import Pixels, Raster
from pavebench.records.settings import Conventions

_LEVELS_KEPT = 4096
_CLASS_INDICES_BELOW = 64
_OVERSHOOT = 0.25  # how far past 0 and 1 a resampled probability may land
_VIVID = 64  # the spread between a colour's channels past which it is no grey


class Rule(NamedTuple):
    """Maps pixels to pavement. `warning` says what was assumed about a mask that is not binary."""

    is_pavement: Callable[[Pixels], Flags]
    warning: str | None = None


def pavement_rule(raster: Raster, conventions: Conventions) -> Rule:
    """Follow the declared class or threshold; else read a binary mask, or refuse to guess."""
    first_row = raster.rows(0, 1)
    if first_row.ndim == 3 and not raster.is_colour:
        return _channel_rule(raster, first_row.shape[2], conventions)
    levels = _levels(raster)
    if raster.is_colour:
        colours = levels[:, None].view(np.uint8)
        if planes := _one_hot_planes(colours):
            return _channel_rule(raster, planes, conventions)
        return _colour_rule(colours, conventions)
    if raster.palette is None or conventions.class_id is not None:
        return _scalar_rule(levels, conventions)
    by_colour = _colour_rule(raster.palette[levels], conventions, indexed=True)
    table = by_colour.is_pavement(raster.palette)
    return Rule(lambda pixels: table[pixels], by_colour.warning)


def _levels(raster: Raster) -> Pixels:
    """The sorted distinct values; an even sample with both extremes if there are very many."""
    levels = None
    for strip in raster.strips():
        values = strip.view(np.uint32).ravel() if raster.is_colour else np.ma.compressed(strip)
        changes = np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])
        levels = np.unique(changes) if levels is None else np.union1d(levels, changes)
        if len(levels) > _LEVELS_KEPT:
            levels = levels[np.linspace(0, len(levels) - 1, _LEVELS_KEPT).astype(int)]
    return np.asarray(levels)


def _one_hot_planes(colours: Pixels) -> int:
    """How many classes there are, if what was saved as colour is one 0/1 plane a class; else 0."""
    planes = colours[:, :3] if (colours[:, 3] == 255).all() else colours
    return planes.shape[1] if planes.max() == 1 and np.ptp(planes, axis=1).any() else 0


def _scalar_rule(levels: Pixels, conventions: Conventions) -> Rule:
    class_id, threshold = conventions.class_id, conventions.threshold
    is_float = levels.dtype.kind == "f"
    levels = levels.astype(np.float64)
    _require_finite(levels)
    whole = bool((levels == np.floor(levels)).all())
    low, high = levels.min(initial=0), levels.max(initial=0)
    if class_id is not None and whole:
        return _class_rule(levels, class_id, threshold)
    if class_id is not None and threshold is None:
        raise _ambiguous("a class id was declared, but the mask holds fractions", "threshold")
    white = 1 if high <= 1 else 255 if high <= 255 else 65535
    if threshold is not None:
        is_share = not is_float and 0 < threshold < 1 and low >= 0
        cut = threshold * white if is_share else threshold
        warning = None
        if is_share and high < cut:
            warning = f"the threshold was read as {cut:g} of {white}, which no pixel reaches"
        elif not is_share and 0 < threshold < 1 and (low < -_OVERSHOOT or high > 1 + _OVERSHOOT):
            warning = (
                "the threshold looks like a probability, but the values do not; it cut them raw"
            )
        return _at_least(cut, is_float)._replace(warning=warning)
    if low < 0 or high > 65535 or (high > 1 and not whole):
        raise _ambiguous(f"its values run from {low:g} to {high:g}", "threshold")

    between = levels[(levels > 0) & (levels < white)]
    if not len(between):
        return _at_least(white / 2, is_float)
    with_ignored = len(levels) > 2 and between.max() < _CLASS_INDICES_BELOW
    if whole and (high < white / 2 or with_ignored):
        shown = ", ".join(f"{level:g}" for level in levels[:6]) + ", ..." * (len(levels) > 6)
        raise _ambiguous(f"its values ({shown}) look like class indices", "class-id", "threshold")
    warning = "the mask is not binary, so it was cut at half of white; declare --threshold"
    return _at_least(white / 2, is_float)._replace(warning=warning)


def _class_rule(levels: Pixels, class_id: int, threshold: float | None) -> Rule:
    warning = None
    if len(levels) > _CLASS_INDICES_BELOW:
        warning = "the class id picked one of very many values; for greys declare --threshold alone"
    elif class_id not in levels:
        warning = f"no pixel has the class id {class_id}"
    elif threshold is not None:
        warning = "the mask has one channel of whole numbers, so the threshold was not used"
    return Rule(lambda pixels: np.asarray(pixels == class_id), warning)


def _at_least(cut: float, is_float: bool) -> Rule:
    # Comparing whole numbers with a whole number spares numpy a conversion of every pixel.
    bound = cut if is_float else int(np.clip(np.ceil(cut), -(2**62), 2**62))
    return Rule(lambda pixels: pixels >= bound)


def _colour_rule(colours: Pixels, conventions: Conventions, *, indexed: bool = False) -> Rule:
    if (colours[:, 3] < 255).any():
        if len(np.unique(colours[:, :3], axis=0)) == 1 or not colours[:, :3].any():
            cut = _scalar_rule(np.unique(colours[:, 3]), conventions)
            warning = "only the mask's transparency varies, so its opaque part was read as pavement"
            return Rule(lambda pixels: cut.is_pavement(pixels[..., 3]), warning)
        flat = _colour_rule(_over_black(colours), conventions, indexed=indexed)
        warning = flat.warning or "the mask's transparent part was read as background"
        return Rule(lambda pixels: flat.is_pavement(_over_black(pixels)), warning)

    rgb = colours[:, :3]
    vivid = (np.ptp(rgb, axis=1) > _VIVID).any()
    if vivid and conventions.class_id is not None:
        raise _ambiguous("a class id was declared, but the mask holds colours", "threshold")
    if vivid and conventions.threshold is None:
        painted = np.unique(rgb[rgb.any(axis=1)], axis=0)
        if len(painted) == 1:
            warning = "the mask is one colour on black, and that colour was read as pavement"
            return Rule(lambda pixels: np.asarray(pixels[..., :3].any(axis=-1)), warning)
        if indexed or len(painted) < _CLASS_INDICES_BELOW or _grey(colours).max() < 128:
            flags = ("class-id", "threshold") if indexed else ("threshold",)
            raise _ambiguous("it holds several colours, which look like classes", *flags)
    by_grey = _scalar_rule(np.unique(_grey(colours)), conventions)
    return Rule(lambda pixels: by_grey.is_pavement(_grey(pixels)), by_grey.warning)


def _channel_rule(raster: Raster, channels: int, conventions: Conventions) -> Rule:
    class_id = conventions.class_id
    if class_id is None or class_id >= channels:
        raise _ambiguous(f"it has {channels} channels, numbered from 0", "class-id")
    if conventions.threshold is not None:
        plane = replace(
            raster, rows=lambda *span: raster.rows(*span)[..., class_id], is_colour=False
        )
        cut = _scalar_rule(_levels(plane), Conventions(threshold=conventions.threshold))
        return Rule(lambda pixels: cut.is_pavement(pixels[..., class_id]), cut.warning)

    def is_highest(pixels: Pixels) -> Flags:
        scores = pixels[..., :channels]
        _require_finite(scores)
        undecided = (scores == scores[..., :1]).all(axis=-1)
        return np.asarray((scores.argmax(axis=-1) == class_id) & ~undecided)

    return Rule(is_highest)


def _grey(rgba: Pixels) -> Pixels:
    picture = Image.fromarray(np.ascontiguousarray(rgba).reshape(-1, rgba.shape[-2], 4))
    return np.asarray(picture.convert("L")).reshape(rgba.shape[:-1])


def _over_black(rgba: Pixels) -> Pixels:
    flat = (rgba.astype(np.uint16) * rgba[..., 3:] // 255).astype(np.uint8)
    flat[..., 3] = 255
    return flat


def _require_finite(values: Pixels) -> None:
    if not np.isfinite(values).all():
        raise InputError("it holds NaN or infinite values")


def _ambiguous(cause: str, *flags: str) -> PredictionError:
    options = " or ".join(f"--{flag}" for flag in flags)
    return PredictionError("ambiguous_mask", f"{cause}; declare {options}")
