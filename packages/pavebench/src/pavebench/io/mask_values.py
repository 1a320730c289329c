"""Deciding which values of a mask mean pavement, from the values that it holds."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np
from PIL import Image

from pavebench.errors import InputError, PredictionError, some_of
from pavebench.geometry.arrays import Flags
from pavebench.io.rasters import Pixels, Raster

_COLOUR, _NUMBER = re.compile("#[0-9a-f]{6}"), re.compile("-?[0-9]{1,18}")
_MANY_VALUES = "the class id picked one of very many values; for greys declare --threshold alone"
_LEVELS_KEPT = 4096
_CLASS_INDICES_BELOW = 64
_OVERSHOOT = 0.25  # how far past 0 and 1 a resampled probability may land
_VIVID = 64  # the spread between a colour's channels past which it is no grey


class Rule(NamedTuple):
    """Maps pixels to pavement.

    Attributes:
        warning: What was assumed about a mask that is not binary.
        absent: The declared classes that no pixel has.
    """

    is_pavement: Callable[[Pixels], Flags]
    warning: str | None = None
    absent: tuple[str, ...] = ()


class _Declared(NamedTuple):
    classes: dict[str, int]
    threshold: float | None
    scale: tuple[float, float] | None = None


def pavement_rule(raster: Raster, class_ids: Sequence[str], threshold: float | None) -> Rule:
    """Follow the declared classes or threshold; else read a binary mask, or refuse to guess."""
    if any(map(_COLOUR.fullmatch, class_ids)):
        return _exact_colour_rule(raster, class_ids)
    classes = {text: _number(text) for text in class_ids}
    declared = _Declared(classes, threshold, raster.scales[0] if raster.scales else None)
    first_pixel = raster.read((0, 0, 1, 1))
    if first_pixel.ndim == 3 and not raster.is_colour:
        return _channel_rule(raster, first_pixel.shape[2], declared)
    levels = _levels(raster)
    if not len(levels):
        return Rule(lambda pixels: np.zeros(pixels.shape[:2], bool), absent=tuple(classes))
    if raster.is_colour:
        colours = levels[:, None].view(np.uint8)
        if planes := _class_planes(colours, any_level=bool(classes) and not raster.picture_format):
            return _channel_rule(raster, planes, declared)
        return _colour_rule(colours, declared)
    if raster.palette is None or classes:
        return _scalar_rule(levels, declared)
    by_colour = _colour_rule(raster.palette[levels], declared, indexed=True)
    table = by_colour.is_pavement(raster.palette)
    return Rule(lambda pixels: table[pixels], by_colour.warning)


def grey_values(class_ids: Sequence[str]) -> set[int]:
    """The declared classes that are one value in every band."""
    greys = (each for each in class_ids if _COLOUR.fullmatch(each) and each[1:] == each[1:3] * 3)
    numbers = filter(_NUMBER.fullmatch, class_ids)
    return {*(int(each[1:3], 16) for each in greys), *map(int, numbers)}


def _number(text: str) -> int:
    if not _NUMBER.fullmatch(text):
        detail = f"a mask's class is a whole number or a colour like #808080, and not {text[:40]!r}"
        raise PredictionError("ambiguous_mask", detail)
    return int(text)


def _levels(raster: Raster) -> Pixels:
    """The sorted distinct values; an even sample with both extremes if there are very many."""
    levels = None
    for block in raster.blocks():
        values = np.ma.compressed(block) if np.ma.isMaskedArray(block) else block.ravel()
        values = values.view(np.uint32) if raster.is_colour else values
        changes = np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])
        levels = np.unique(changes) if levels is None else np.union1d(levels, changes)
        if len(levels) > _LEVELS_KEPT:
            levels = levels[np.linspace(0, len(levels) - 1, _LEVELS_KEPT).astype(int)]
    return np.asarray(levels)


def _class_planes(colours: Pixels, any_level: bool) -> int:
    """How many classes there are, if what was saved as colour is one mask per class; else 0."""
    planes = colours[:, :3] if (colours[:, 3] == 255).all() else colours
    binary = planes.max() == 1 or (any_level and len(np.unique(planes[planes > 0])) == 1)
    return planes.shape[1] if binary and np.ptp(planes, axis=1).any() else 0


def _exact_colour_rule(raster: Raster, class_ids: Sequence[str]) -> Rule:
    """Colours are matched exactly. A number beside them is a palette index, or else a grey."""
    levels, palette = _levels(raster), raster.palette
    if not raster.is_colour and palette is None and raster.read((0, 0, 1, 1)).ndim == 3:
        raise _ambiguous("a colour was declared, but its channels are no 8-bit colours", "class-id")

    def holds(pixels: Pixels, text: str) -> Flags:
        is_number = not _COLOUR.fullmatch(text)
        red, green, blue = [_number(text)] * 3 if is_number else bytes.fromhex(text[1:])
        if raster.is_colour or (palette is not None and not is_number):
            rgba = pixels if raster.is_colour or palette is None else palette[pixels]
            same = (rgba[..., 0] == red) & (rgba[..., 1] == green) & (rgba[..., 2] == blue)
            return np.asarray(same & (rgba[..., 3] > 0))
        values = pixels * 255 if pixels.dtype == bool and not is_number else pixels
        return np.asarray((values == red) & (red == green == blue))

    seen = levels[:, None].view(np.uint8) if raster.is_colour else levels
    return Rule(
        lambda pixels: np.logical_or.reduce([holds(pixels, text) for text in class_ids]),
        _MANY_VALUES if len(levels) > 4 * _CLASS_INDICES_BELOW else None,
        tuple(text for text in class_ids if not holds(seen, text).any()),
    )


def _scalar_rule(levels: Pixels, declared: _Declared) -> Rule:
    classes, threshold, scale = declared
    is_float = levels.dtype.kind == "f"
    levels = levels.astype(np.float64)
    _require_finite(levels)
    whole = bool((levels == np.floor(levels)).all())
    low, high = levels.min(initial=0), levels.max(initial=0)
    if classes and whole:
        return _class_rule(levels, classes, threshold)
    if classes and threshold is None:
        raise _ambiguous("a class id was declared, but the mask holds fractions", "threshold")
    if scale and threshold is not None and 0 < threshold < 1:
        return Rule(lambda pixels: pixels * np.float64(scale[0]) + scale[1] >= threshold - 1e-9)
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


def _class_rule(levels: Pixels, classes: dict[str, int], threshold: float | None) -> Rule:
    warning, absent = None, tuple(text for text, value in classes.items() if value not in levels)
    if len(levels) > _CLASS_INDICES_BELOW:
        warning = _MANY_VALUES
    elif threshold is not None:
        warning = "the mask has one channel of whole numbers, so the threshold was not used"
    values = [np.int64(value) if not 0 <= value < 128 else value for value in classes.values()]
    return Rule(lambda pixels: reduce(or_, (pixels == each for each in values)), warning, absent)


def _at_least(cut: float, is_float: bool) -> Rule:
    # Comparing whole numbers with a whole number spares numpy a conversion of every pixel.
    bound = cut if is_float else int(np.clip(np.ceil(cut), -(2**62), 2**62))
    return Rule(lambda pixels: pixels >= bound)


def _colour_rule(colours: Pixels, declared: _Declared, *, indexed: bool = False) -> Rule:
    if (colours[:, 3] < 255).any():
        if len(np.unique(colours[:, :3], axis=0)) == 1 or not colours[:, :3].any():
            cut = _scalar_rule(np.unique(colours[:, 3]), declared)
            warning = "only the mask's transparency varies, so its opaque part was read as pavement"
            return Rule(lambda pixels: cut.is_pavement(pixels[..., 3]), warning, cut.absent)
        flat = _colour_rule(_over_black(colours), declared, indexed=indexed)
        warning = flat.warning or "the mask's transparent part was read as background"
        return Rule(lambda pixels: flat.is_pavement(_over_black(pixels)), warning, flat.absent)

    rgb = colours[:, :3]
    vivid = (np.ptp(rgb, axis=1) > _VIVID).any()
    if vivid and declared.classes:
        raise _ambiguous_colours("a number was declared as the class, but it holds colours", rgb)
    if vivid and declared.threshold is None:
        painted = np.unique(rgb[rgb.any(axis=1)], axis=0)
        if len(painted) == 1:
            warning = "the mask is one colour on black, and that colour was read as pavement"
            return Rule(lambda pixels: np.asarray(pixels[..., :3].any(axis=-1)), warning)
        if indexed or len(painted) < _CLASS_INDICES_BELOW or _grey(colours).max() < 128:
            raise _ambiguous_colours("it holds several colours, which look like classes", rgb)
    by_grey = _scalar_rule(np.unique(_grey(colours)), declared)
    return Rule(lambda pixels: by_grey.is_pavement(_grey(pixels)), by_grey.warning, by_grey.absent)


def _channel_rule(raster: Raster, channels: int, declared: _Declared) -> Rule:
    picked = list(declared.classes.values())
    if not picked or not all(0 <= each < channels for each in picked):
        raise PredictionError(
            "ambiguous_mask",
            f"it has {channels} channels, numbered from 0; declare --class-id. The highest "
            "channel wins, unless you also declare --threshold",
        )
    if declared.threshold is not None:
        cuts = {each: _channel_cut(raster, each, declared.threshold) for each in picked}
        return Rule(
            lambda pixels: reduce(or_, (cuts[n].is_pavement(pixels[..., n]) for n in picked)),
            next(filter(None, (cut.warning for cut in cuts.values())), None),
        )
    if _is_binary(raster, channels):
        return Rule(lambda pixels: np.asarray(pixels[..., picked].any(axis=-1)))

    def is_highest(pixels: Pixels) -> Flags:
        scores = pixels[..., :channels]
        _require_finite(scores)
        undecided = (scores == scores[..., :1]).all(axis=-1)
        return np.asarray(np.isin(scores.argmax(axis=-1), picked) & ~undecided)

    return Rule(is_highest)


def _channel_cut(raster: Raster, channel: int, threshold: float) -> Rule:
    plane = replace(raster, read=lambda window: raster.read(window)[..., channel], is_colour=False)
    scale = raster.scales[channel] if raster.scales else None
    return _scalar_rule(_levels(plane), _Declared({}, threshold, scale))


def _is_binary(raster: Raster, channels: int) -> bool:
    """Whether all channels hold only 0 and one higher value, so that each is a mask of its own."""
    level = 0
    for block in raster.blocks():
        values = np.ma.filled(block[..., :channels], 0)
        level = level or values.max()
        if not (0 <= level < np.inf and ((values == 0) | (values == level)).all()):
            return False
    return True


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


def _ambiguous_colours(cause: str, rgb: Pixels) -> PredictionError:
    names = sorted(f"#{each.tobytes().hex()}" for each in rgb)
    return _ambiguous(
        f"{cause} ({some_of(names, 8)})",
        f"class-id with a quoted colour, like '{names[-1]}',",
        "threshold",
    )


def _ambiguous(cause: str, *flags: str) -> PredictionError:
    options = " or ".join(f"--{flag}" for flag in flags)
    return PredictionError("ambiguous_mask", f"{cause}; declare {options}")
