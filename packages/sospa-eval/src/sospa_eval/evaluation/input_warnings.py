"""Warnings about input that can be scored but may not mean what its author thinks."""

from collections.abc import Iterator, Mapping

import numpy as np

from sospa_eval.evaluation.batches import Extent
from sospa_eval.io.layouts import Source
from sospa_eval.pooling.scores import pooling_of
from sospa_eval.records.results import Counts
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings, band_text, lacks_preset, roi_text

_OVERSHOOT = 1.1  # lines may pass the region's edge by a tenth without comment


def about_thresholds(settings: Settings) -> Iterator[str]:
    if lacks_preset(settings):
        yield (
            f"the region {roi_text(settings.roi_size)} has no thresholds of its own (60x30 and "
            f"100x50 do); using {list(settings.used_thresholds)}"
        )


def about_counts(counts: Counts) -> Iterator[str]:
    scenes = counts.matched_tokens + counts.missing_tokens
    if not counts.matched_tokens:
        yield (
            "NO TOKEN IN COMMON between the truth and the predictions, so every line counts as "
            "missed; are they of the same split?"
        )
    if counts.missing_tokens:
        yield f"{counts.missing_tokens} of {scenes} scenes have no predictions and score as empty"
    if counts.extra_tokens:
        yield f"{counts.extra_tokens} predicted scenes are not in the truth and were not scored"
    if counts.short_predictions:
        yield f"{counts.short_predictions} predictions under two points were dropped"
    if counts.ignored_predictions or counts.ignored_truth:
        yield (
            f"{counts.ignored_predictions} predicted and {counts.ignored_truth} true lines of "
            "classes outside the categories were dropped"
        )


def about_class_names(source: Source, ids: Mapping[str, int], flag: str) -> Iterator[str]:
    for label, name in source.class_names.items():
        if ids.get(name, label) != label:
            yield (
                f"the file gives {name!r} the label {label}, but it was read as {ids[name]}; "
                f"declare the ids with {flag}"
            )


def about_coordinates(truth: Extent, preds: Extent, settings: Settings) -> Iterator[str]:
    if settings.dimensions is None and len(truth.widths | preds.widths) == 2:
        flat, solid = ("predictions", "truth") if 3 in truth.widths else ("truth", "predictions")
        yield f"z is in the {solid} but not in the {flat}, so both were scored in 2-D"
    for side, flag, extent in (("true", "gt", truth), ("predicted", "pred", preds)):
        if extent.widths:
            yield from _about_extent(side, flag, extent, settings)


def _about_extent(side: str, flag: str, extent: Extent, settings: Settings) -> Iterator[str]:
    reach, allowed = np.array(extent.reach), _OVERSHOOT * np.array(settings.roi_size) / 2
    found = f"{side} lines reach {reach[0]:.4g} m along x and {reach[1]:.4g} m along y"
    region = f"the {roi_text(settings.roi_size)} region"
    if reach.max() <= _OVERSHOOT < allowed.min() / 2:
        yield f"{found}; if they run from 0 to 1 across {region}, declare --{flag}-normalized"
    elif (reach > allowed).any():
        swap = f"; if y is their forward axis, declare --{flag}-axes yx (or y,-x)"
        fits_turned = (reach[::-1] <= allowed).all()
        yield f"{found}, beyond {region}, and nothing is cropped{swap if fits_turned else ''}"


def about_rows(rows: tuple[Rows, ...], settings: Settings) -> Iterator[str]:
    places = ["", *(f" in the band {band_text(band)}" for band in settings.bands)]
    for place, each in zip(places, rows, strict=True):
        yield from pooling_of(settings).warnings(each, settings, place)
