"""Warnings that a score is low for a silly reason. Each names its remedy; none changes a score.

The rules ask for strong evidence, so that they stay silent on a model that is merely weak.
"""

import json
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sospa_eval._arrays import Floats, Ints, offsets_of, spans
from sospa_eval.io.loading import prediction_ids
from sospa_eval.io.sources import Source
from sospa_eval.records.scenes import Scenes
from sospa_eval.records.settings import Settings, parse_axes
from sospa_eval.scoring.resampling import coarsened

FEWEST_SCENES = 16
_MOST_SCENES = 48
_MOST_LINES = 200  # the work grows with the square of a scene's lines
_POINTS = 10
_NEAR, _NEARBY = 1.5, 2.5
_INSIDE = 2.0
_LEAST_OFFSET = 0.3
_FEWEST_LINES = 10
_PAIRS_AT_ONCE = 512
_ALL_AXES = [f"{a}{x},{b}{y}" for x, y in ("xy", "yx") for a in ("", "-") for b in ("", "-")]


class Sketch(NamedTuple):
    """A scene's true lines and as many of its best predictions, as `(lines, 10, 2)` points."""

    truth: Floats
    true_label: Ints
    preds: Floats
    label: Ints


def scenes_to_sketch(truth: Source, preds: Source, sketched: Iterable[str]) -> set[str]:
    """Evenly spread scenes with lines on both sides, unless `thinned` would drop them at once."""
    if truth.has_lanes:
        return set()
    tokens = [
        token
        for token, entry in truth.entries.items()
        if 0 < len(entry.labels) <= _MOST_LINES
        and token in preds.entries
        and preds.entries[token].labels
    ]
    if len(tokens) > _MOST_SCENES:
        tokens = [tokens[round(place)] for place in np.linspace(0, len(tokens) - 1, _MOST_SCENES)]
    return {*tokens}.intersection(_kept([*sketched, *tokens]))


def sketch(
    preds: Scenes, truth: Scenes, tokens: Sequence[str], wanted: Collection[str]
) -> dict[str, Sketch]:
    is_wanted = np.array([token in wanted for token in tokens])
    if not is_wanted.any():
        return {}
    truth, preds = (side.take(is_wanted[side.scene]) for side in (truth, preds))
    true_counts = np.bincount(truth.scene, minlength=truth.count)
    counts = np.minimum(np.bincount(preds.scene, minlength=preds.count), true_counts)
    best = spans(np.searchsorted(preds.scene, np.arange(preds.count)), counts)
    preds = preds.take(np.lexsort((-preds.score, preds.scene))[best])
    columns: list[tuple[Any, list[int]]] = [
        (column, offsets_of(sizes).tolist())
        for side, sizes in ((truth, true_counts), (preds, counts))
        for column in (coarsened(side, _POINTS).points[:, :2].reshape(-1, _POINTS, 2), side.label)
    ]
    return {
        tokens[n]: Sketch(*(column[at[n] : at[n + 1]] for column, at in columns))
        for n in np.flatnonzero(counts).tolist()
    }


def thinned(sketches: Mapping[str, Sketch]) -> dict[str, Sketch]:
    return {token: sketches[token] for token in _kept(sketches)}


def _kept(tokens: Iterable[str]) -> list[str]:
    """Few enough, whatever the order in which batches came."""
    ranked = sorted(tokens, key=lambda token: zlib.crc32(token.encode(errors="replace")))
    return ranked[:_MOST_SCENES]


def about_alignment(sketches: Collection[Sketch], settings: Settings) -> Iterator[str]:
    if len(sketches) < FEWEST_SCENES:
        return
    truth, true_label, preds, label = map(np.concatenate, zip(*sketches, strict=True))
    scene = np.repeat(np.arange(len(sketches)), [len(each.label) for each in sketches])
    offsets = offsets_of([len(each.true_label) for each in sketches])
    sizes = np.diff(offsets)[scene]
    pairs = np.repeat(np.arange(len(scene)), sizes), spans(offsets[scene], sizes)
    nearest, distances = _nearest(preds, truth, pairs, _NEARBY)
    near, nearby = distances <= _NEAR, distances <= _NEARBY
    if hint := _about_axes(preds, truth, pairs, int(near.sum()), settings):
        yield hint
        return
    yield from _about_classes(label[near], true_label[nearest[near]], settings)
    yield from _about_offset(preds[nearby], truth[nearest[nearby]], scene[nearby], settings)


def _about_axes(
    preds: Floats, truth: Floats, pairs: tuple[Ints, Ints], near: int, settings: Settings
) -> str | None:
    if 2 * near >= len(preds):
        return None
    offset = np.array(settings.pred_offset or (0, 0))
    as_written = (preds - offset) @ np.linalg.inv(_axes_matrix(settings.pred_axes, settings))
    others = {}
    for axes in _ALL_AXES:
        if parse_axes(axes) != parse_axes(settings.pred_axes):
            turned = as_written @ _axes_matrix(axes, settings) + offset
            others[axes] = np.sum(_nearest(turned, truth, pairs, _NEAR)[1] <= _NEAR)
    best = max(others, key=others.__getitem__)
    if others[best] < max(2 * near, len(preds) / 3):
        return None
    return (
        f"the predictions look mirrored or turned: {near / len(preds):.0%} of the best ones lie "
        f"near a true line, but {others[best] / len(preds):.0%} would with --pred-axes {best}"
    )


def _axes_matrix(axes: str, settings: Settings) -> Floats:
    swapped, *signs = parse_axes(axes)
    matrix = np.diag(np.multiply(signs, settings.roi_size if settings.pred_normalized else 1))
    return np.asarray(matrix[::-1] if swapped else matrix)


def _about_classes(label: Ints, true_label: Ints, settings: Settings) -> Iterator[str]:
    ids, names = prediction_ids(settings), list(settings.class_ids)
    meant: dict[str, str] = {}
    for position, name in enumerate(names):
        counts = np.bincount(true_label[label == position], minlength=len(names))
        is_clear = counts.sum() >= _FEWEST_LINES and 4 * counts.max() >= 3 * counts.sum()
        if is_clear and counts.argmax() != position:
            meant[name] = names[counts.argmax()]
    if len({*meant.values()}) == len(meant) >= 2:
        mended = {true: ids[read] for read, true in meant.items()}
        spare = iter([ids[name] for name in mended if name not in meant])
        mended |= {
            name: next(spare) if name in meant else ids[name]
            for name in names
            if name not in mended
        }
        found = " and ".join(f"{read!r} lie on {true!r}" for read, true in meant.items())
        value = json.dumps({name: mended[name] for name in names})
        yield f"the classes look swapped: lines read as {found}; try --pred-categories '{value}'"


def _about_offset(preds: Floats, truth: Floats, scene: Ints, settings: Settings) -> Iterator[str]:
    shifts, found = preds.mean(axis=1) - truth.mean(axis=1), np.zeros(2)
    for axis, side in enumerate(settings.roi_size):
        # A line that the region's edge cuts hides a shift along it.
        uncut = np.abs(truth[..., axis]).max(axis=1) <= side / 2 - _INSIDE
        order = np.lexsort((shifts[uncut, axis], scene[uncut]))
        _, first, counts = np.unique(scene[uncut][order], return_index=True, return_counts=True)
        ranked = shifts[uncut, axis][order]
        votes = (ranked[first + (counts - 1) // 2] + ranked[first + counts // 2]) / 2
        if len(votes) >= FEWEST_SCENES and abs(median := np.median(votes)) >= _LEAST_OFFSET:
            lead = 2 * np.sum(np.sign(votes) == np.sign(median)) - len(votes)
            found[axis] = median if lead >= 4 * np.sqrt(len(votes)) else 0
    if found.any():
        value = ",".join(
            f"{round(n, 2):zg}" for n in np.array(settings.pred_offset or (0, 0)) - found
        )
        yield (
            f"the predictions look shifted by {found[0]:z.2f} m along x and {found[1]:z.2f} m "
            f"along y, as when one side has the lidar as its origin; try --pred-offset {value}"
        )


def _nearest(
    preds: Floats, truth: Floats, pairs: tuple[Ints, Ints], reach: float
) -> tuple[Ints, Floats]:
    """Each prediction's nearest true line by Chamfer distance; beyond `reach`, maybe infinity.

    This is numpy and no kernel, so that a first run of another metric need not compile Chamfer's.
    """
    ours, theirs = (np.ascontiguousarray(each.T, np.float32) for each in (preds, truth))
    pred, line = pairs
    # A mean distance to a line is at least the distance from the mean point to that line's box.
    for axis in (1, 0):
        gaps = _gaps(ours[axis], pred, theirs[axis], line) + _gaps(
            theirs[axis], line, ours[axis], pred
        )
        close = np.flatnonzero(gaps <= 2 * reach + 1e-3)
        pred, line = pred[close], line[close]
    distances = np.empty(len(pred))
    for start in range(0, len(pred), _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        dx, dy = ours.take(pred[some], 2)[:, :, None] - theirs.take(line[some], 2)[:, None]
        squared = dx * dx + dy * dy
        distances[some] = sum(np.sqrt(squared.min(axis=axis)).mean(axis=0) for axis in (0, 1)) / 2
    nearest, least = np.zeros(len(preds), np.int64), np.full(len(preds), np.inf)
    np.minimum.at(least, pred, distances)
    is_least = distances == least[pred]
    nearest[pred[is_least]] = line[is_least]
    return nearest, least


def _gaps(values: NDArray[Any], lines: Ints, others: NDArray[Any], boxes: Ints) -> NDArray[Any]:
    """Along one axis, from the mean points of some lines to the boxes of others."""
    middles = values.mean(axis=0)[lines]
    beyond = np.maximum(others.min(axis=0)[boxes] - middles, middles - others.max(axis=0)[boxes])
    return np.asarray(np.maximum(beyond, 0))
