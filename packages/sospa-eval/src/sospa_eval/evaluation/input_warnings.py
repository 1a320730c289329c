"""Warnings about input that can be scored but may not mean what its author thinks."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from sospa_eval.evaluation.batches import Extent
from sospa_eval.evaluation.hints import FEWEST_SCENES
from sospa_eval.io.sources import Source
from sospa_eval.io.tokens import share_endings
from sospa_eval.io.tracks import Frame, frames_by_drive
from sospa_eval.pooling.scores import pooling_of
from sospa_eval.records.protocols import LANES, NEAR_THRESHOLDS, PROTOCOLS, THRESHOLDS_BY_ROI
from sospa_eval.records.results import Counts
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings, band_text, lacks_preset, roi_text

_OVERSHOOT = 1.1  # lines may pass the region's edge by a tenth without comment
_FILLED = 0.8
_FEWEST_LINES = 10
_RAW_LANE_POINTS = 201


def about_thresholds(settings: Settings) -> Iterator[str]:
    if lacks_preset(settings):
        yield no_preset_warning(settings.roi_size)


def no_preset_warning(roi_size: Sequence[float]) -> str:
    return (
        f"the region {roi_text(roi_size)} has no thresholds of its own (60x30 and 100x50 do); "
        f"using {list(NEAR_THRESHOLDS)}"
    )


def about_counts(counts: Counts, tokens: Sequence[str], unpaired: Collection[str]) -> Iterator[str]:
    scenes = counts.matched_tokens + counts.missing_tokens
    if not counts.matched_tokens:
        theirs = f"{min(unpaired)!r}" if unpaired else "none"
        remedy = "are they of the same split?"
        if share_endings(tokens, unpaired):
            remedy = "they differ only by a prefix, so pass --ignore-token-prefix"
        yield (
            f"NO TOKEN IN COMMON between the truth (such as {tokens[0]!r}) and the predictions "
            f"({'such as ' * bool(unpaired)}{theirs}), so every line counts as missed; {remedy}"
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


def about_frame_order(
    frames: Mapping[str, Frame | None], drives: Mapping[str, str] | None
) -> Iterator[str]:
    """A tool that sorts the keys of a JSON file of groups changes C-mAP."""
    for drive, tokens in frames_by_drive(drives or {}).items():
        places = [frame[1] for token in tokens if (frame := frames[token])]
        if places != sorted(places):
            yield (
                f"--groups lists the frames of the drive {drive!r} in another order than local_idx "
                "in the predictions; the order of --groups was used, so check that it follows time"
            )
            return


def about_class_names(source: Source, ids: Mapping[str, int], flag: str) -> Iterator[str]:
    for label, name in source.class_names.items():
        if ids.get(name, label) != label:
            yield (
                f"the file gives {name!r} the label {label}, but it was read as {ids[name]}; "
                f"declare the ids with {flag}"
            )


def about_coordinates(
    truth: Extent, preds: Extent, settings: Settings, has_tracked: bool
) -> Iterator[str]:
    if settings.protocol == LANES:
        if truth.most_points == _RAW_LANE_POINTS:
            yield (
                f"true lanes have {_RAW_LANE_POINTS} points, but published scores use the "
                "validation file that the devkit prepares, whose lanes keep 11"
            )
        return
    if has_tracked and settings.roi_size[0] < settings.roi_size[1]:
        yield "tracking takes x as forward, but the region is longer along y; declare the axes"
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


def about_truth(truth: Extent, rows: Rows, settings: Settings) -> Iterator[str]:
    """Hints that the truth was made for another region, or with other class ids."""
    if len(rows.pred_counts) < FEWEST_SCENES or settings.protocol == LANES:
        return
    filled = 2 * np.array(truth.reach)
    is_normalized = settings.gt_normalized or max(truth.reach) <= _OVERSHOOT
    if not is_normalized and (filled < _FILLED * np.array(settings.roi_size)).all():
        regions = [sides[::turn] for sides in THRESHOLDS_BY_ROI for turn in (1, -1)]
        fitting = (n for n in regions if np.allclose(filled, n, rtol=_OVERSHOOT - 1))
        yield (
            f"the truth fills only {filled[0]:.0f}x{filled[1]:.0f} m of the "
            f"{roi_text(settings.roi_size)} region, which decides the thresholds; try "
            f"--roi-size {roi_text(next(fitting, np.maximum(np.ceil(filled), 1).tolist()))}"
        )
    ids, lines = settings.class_ids, rows.truth_counts.sum(axis=0)
    if not {"divider", "ped_crossing"} <= ids.keys():
        return
    pair = [list(ids).index(name) for name in ("divider", "ped_crossing")]
    dividers, crossings = truth.rings[pair] / np.maximum(lines[pair], 1)
    if lines[pair].min() >= _FEWEST_LINES and dividers > 0.5 and crossings < 0.1:
        swapped = ids | {"divider": ids["ped_crossing"], "ped_crossing": ids["divider"]}
        protocols = [name for name, each in PROTOCOLS.items() if each.categories == swapped]
        remedy = f"--categories '{json.dumps(swapped)}'"
        if protocols and settings.categories is None:
            remedy = f"--protocol {' or '.join(protocols)}"
        yield (
            f"{dividers:.0%} of the true dividers are closed rings, against {crossings:.0%} of "
            f"the crossings, so the two names look swapped; try {remedy}"
        )


def about_rows(rows: tuple[Rows, ...], settings: Settings) -> Iterator[str]:
    places = ["", *(f" in the band {band_text(band)}" for band in settings.bands)]
    for place, each in zip(places, rows, strict=True):
        yield from pooling_of(settings).warnings(each, settings, place)
