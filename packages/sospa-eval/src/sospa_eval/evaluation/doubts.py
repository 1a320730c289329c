"""Warnings about input that can be scored but may not mean what its author thinks."""

from collections.abc import Iterator, Mapping

import numpy as np

from sospa_eval.evaluation.parts import Survey
from sospa_eval.io.layouts import Source
from sospa_eval.pooling.precision import NOTABLE_TIE_EFFECT, rank_class, tie_effect, tie_warning
from sospa_eval.results import Counts
from sospa_eval.rows import Rows
from sospa_eval.settings import Settings, band_text, lacks_preset, roi_text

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


def about_coordinates(truth: Survey, preds: Survey, settings: Settings) -> Iterator[str]:
    if settings.dimensions is None and len(truth.widths | preds.widths) == 2:
        flat, solid = ("predictions", "truth") if 3 in truth.widths else ("truth", "predictions")
        yield f"z is in the {solid} but not in the {flat}, so both were scored in 2-D"
    for side, flag, survey in (("true", "gt", truth), ("predicted", "pred", preds)):
        if survey.widths:
            yield from _about_extent(side, flag, survey, settings)


def _about_extent(side: str, flag: str, survey: Survey, settings: Settings) -> Iterator[str]:
    reach, allowed = np.array(survey.reach), _OVERSHOOT * np.array(settings.roi_size) / 2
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
        for label, name in enumerate(settings.class_ids):
            if each.truth_counts[:, label].any():
                continue
            if settings.metric != "sospa":
                yield f"class {name!r} has no true lines{place}, and enters the mean as AP 0"
            elif label not in each.label:
                yield f"class {name!r} has no lines{place}, and enters the mean as a perfect PLD 0"
    if settings.metric != "sospa":
        labels = range(len(settings.class_ids))
        effect = max(tie_effect(rank_class(rows[0], label)) for label in labels)
        if effect > NOTABLE_TIE_EFFECT:
            yield tie_warning(effect)
