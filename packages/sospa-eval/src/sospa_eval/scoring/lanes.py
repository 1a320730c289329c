"""OpenLane-V2: matching lanes and boxes, and scoring the connections between them."""

from collections.abc import Iterator

import numpy as np

from sospa_eval._arrays import Floats, Ints, spans
from sospa_eval._jit import inner, kernel
from sospa_eval.records.protocols import LANES, PROTOCOLS
from sospa_eval.records.scenes import Scenes
from sospa_eval.scoring.candidates import first_claims, same_scene_and_class
from sospa_eval.scoring.frechet import nearest_by_frechet
from sospa_eval.scoring.resampling import as_given

EDGE = 0.5
"""A predicted connection counts if it scores over this."""

_THRESHOLDS = np.array(PROTOCOLS[LANES].thresholds)
_BOX_THRESHOLD = 0.75
_WEAK_EDGE = EDGE + 2.0**-23


def match_items(preds: Scenes, truth: Scenes) -> tuple[Ints, Ints]:
    """The true item that each prediction matches at each lane threshold, or −1.

    The first result matches boxes within their attribute, and the second across attributes.
    """
    matches = np.full((2, len(preds.label), len(_THRESHOLDS)), -1)
    ours, theirs = (np.flatnonzero(side.label == 0) for side in (preds, truth))
    matches[:, ours] = np.append(theirs, -1)[_match_lanes(preds.take(ours), truth.take(theirs))]
    ours, theirs = (np.flatnonzero(side.label > 0) for side in (preds, truth))
    theirs = theirs[np.lexsort((truth.position[theirs], truth.scene[theirs]))]
    for index, found in enumerate(_match_boxes(preds.take(ours), truth.take(theirs))):
        matches[index, ours] = np.append(theirs, -1)[found]
    return matches[0], matches[1]


def partners(preds: Scenes, truth: Scenes, match: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Per scene, for each true lane and then each true box, its match's place in its own list.

    Both are `(items, thresholds)` arrays in the file's order, with −1 for no match.
    """
    firsts = np.searchsorted(truth.scene, np.arange(truth.count + 1))
    pred, column = np.nonzero(match >= 0)
    item = match[pred, column]
    boxes_from = preds.per_scene(preds.label == 0)[preds.scene[pred]] * (preds.label[pred] > 0)
    partner = np.full((len(truth.label), match.shape[1]), -1)
    partner[firsts[truth.scene[item]] + truth.position[item], column] = (
        preds.position[pred] - boxes_from
    )
    for scene, (of_lanes, _) in enumerate(truth.links):
        split = firsts[scene] + len(of_lanes)
        yield partner[firsts[scene] : split], partner[split : firsts[scene + 1]]


def topology(preds: Scenes, truth: Scenes, match: Ints) -> Floats:
    """The `topology` of `Rows`."""
    totals = np.zeros((truth.count, 2, 2))
    for scene, (lanes, boxes) in enumerate(partners(preds, truth, match)):
        for index, columns in enumerate((lanes, boxes)):
            true, predicted = truth.links[scene][index], preds.links[scene][index]
            if true.size:
                count = sum(true.shape) * len(_THRESHOLDS)
                totals[scene, index] = _matrix_score(true, predicted, lanes, columns), count
    return totals


def _match_lanes(preds: Scenes, truth: Scenes) -> Ints:
    ours, theirs = (
        as_given(side)._replace(closed=np.zeros(len(side.label), bool)) for side in (preds, truth)
    )
    norms = np.sqrt(theirs.x**2 + theirs.y**2 + theirs.z**2)
    weights = np.maximum(0.5, 1 - 0.005 * np.minimum.reduceat(norms, theirs.offsets[:-1]))
    candidates = same_scene_and_class(preds, truth)
    nearest, distances = nearest_by_frechet(
        ours, theirs, candidates, _THRESHOLDS.max(), False, directed=True, weights=weights
    )
    wanted = np.empty((len(preds.label), len(_THRESHOLDS)), np.int64)
    wanted[candidates.pred] = np.where(distances[:, None] < _THRESHOLDS, nearest[:, None], -1)
    return first_claims(wanted, preds.score)


def _match_boxes(preds: Scenes, truth: Scenes) -> Iterator[Ints]:
    """`(predictions, 1)` matches within each attribute, and then across attributes."""
    counts = np.bincount(truth.scene, minlength=truth.count)[preds.scene]
    pred = np.repeat(np.arange(len(counts)), counts)
    box = spans(np.searchsorted(truth.scene, preds.scene), counts)
    (low, high), (true_low, true_high) = (
        (side.points[starts, :2], side.points[starts + 1, :2])
        for side, starts in ((preds, preds.starts[pred]), (truth, truth.starts[box]))
    )
    shared = np.maximum(np.minimum(high, true_high) - np.maximum(low, true_low), 0).prod(axis=1)
    union = (high - low).prod(axis=1) + (true_high - true_low).prod(axis=1) - shared
    distances = 1 - shared / np.where(shared > 0, union, 1)
    close = np.flatnonzero(distances < _BOX_THRESHOLD)
    close = close[np.argsort(distances[close], kind="stable")]
    for pairs in (close[preds.label[pred[close]] == truth.label[box[close]]], close):
        wanting, nearest = np.unique(pred[pairs], return_index=True)
        wanted = np.full((len(counts), 1), -1)
        wanted[wanting, 0] = box[pairs[nearest]]
        yield first_claims(wanted, preds.score)


@kernel
def _matrix_score(true: Floats, predicted: Floats, rows: Ints, columns: Ints) -> float:
    """The sum of the scores of all rows and columns, at all thresholds."""
    height, width = true.shape
    filled = np.empty((height, width))
    total = 0.0
    for threshold in range(rows.shape[1]):
        for row in range(height):
            for column in range(width):
                ours, theirs = rows[row, threshold], columns[column, threshold]
                if ours >= 0 and theirs >= 0:
                    filled[row, column] = predicted[ours, theirs]
                else:
                    filled[row, column] = 0.0 if true[row, column] else _WEAK_EDGE
        for row in range(height):
            total += _vertex_score(true[row], filled[row])
        for column in range(width):
            total += _vertex_score(true[:, column], filled[:, column])
    return total


@inner
def _vertex_score(true: Floats, scores: Floats) -> float:
    """The precisions at the hits of one row or column, summed and divided by its true edges."""
    total, true_edges, predicted_edges = 0.0, 0, 0
    for edge in range(len(true)):
        true_edges += true[edge] > 0
        predicted_edges += scores[edge] > EDGE
        if true[edge] and scores[edge] > EDGE:
            rank = hits = 0
            for other in range(len(true)):
                if scores[other] > scores[edge] or (
                    scores[other] == scores[edge] and other <= edge
                ):
                    rank += 1
                    hits += true[other] > 0
            total += hits / rank
    return total / true_edges if true_edges else 0.0 if predicted_edges else 1.0
