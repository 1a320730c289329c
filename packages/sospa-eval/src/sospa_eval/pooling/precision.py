"""Average precision, precision-recall curves and the best F1 of one class."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sospa_eval._arrays import Flags, Floats, Ints
from sospa_eval.records.results import Curve
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings

RECALL_LEVELS = np.arange(101) / 100
NOTABLE_TIE_EFFECT = 1e-6


class Ranking(NamedTuple):
    """Predictions by falling score, equal scores in input order.

    Attributes:
        rows: Each one's place in the input.
        hits: `(thresholds, predictions)`, whether it matched.
        truth: The number of true lines.
    """

    rows: Ints
    scores: Floats
    hits: Flags
    truth: int


def rank(scores: Floats, hits: Flags, truth: int) -> Ranking:
    order = np.argsort(-scores)  # several times faster than a stable sort, and equal without ties
    if not np.diff(scores[order]).all():
        order = np.argsort(-scores, kind="stable")
    return Ranking(order, scores[order], hits.take(order, axis=0).T, truth)


def rank_class(rows: Rows, label: int) -> Ranking:
    members = np.flatnonzero(rows.label == label)
    truth = int(rows.truth_counts[:, label].sum())
    ranking = rank(rows.score[members], rows.match.take(members, axis=0) >= 0, truth)
    return ranking._replace(rows=members[ranking.rows])


def average_precision(hits: Flags, truth: int) -> float:
    """The area under the curve of the best precision at each recall or beyond.

    >>> average_precision(np.array([True, False, False, True]), truth=2)
    0.75
    """
    return float(precision_envelope(hits).sum() / truth) if truth else 0.0


def ap_scores(values: Sequence[float], thresholds: Sequence[float]) -> dict[str, float]:
    """One class's values under their established keys."""
    scores = {f"AP@{threshold}": ap for threshold, ap in zip(thresholds, values, strict=True)}
    return scores | {"AP": float(np.mean(values))}


def class_values(rows: Rows, settings: Settings) -> list[dict[str, float]]:
    rankings = (rank_class(rows, label) for label in range(len(settings.class_ids)))
    values = ([average_precision(hits, each.truth) for hits in each.hits] for each in rankings)
    return [ap_scores(each, settings.used_thresholds) for each in values]


def row_warnings(rows: Rows, settings: Settings, place: str) -> list[str]:
    empty = [
        f"class {name!r} has no true lines{place}, and enters the mean as AP 0"
        for label, name in enumerate(settings.class_ids)
        if not rows.truth_counts[:, label].any()
    ]
    labels = range(len(settings.class_ids))
    effect = 0.0 if place else max(tie_effect(rank_class(rows, label)) for label in labels)
    return empty + [tie_warning(effect)] * (effect > NOTABLE_TIE_EFFECT)


def tie_effect(ranking: Ranking, ap: Callable[[Flags, int], float] = average_precision) -> float:
    """The most that the order of equal scores can move AP at any threshold."""
    falls = np.diff(ranking.scores, prepend=np.inf) != 0
    if falls.all():
        return 0.0
    tie = np.cumsum(falls) - 1
    sizes, place = np.bincount(tie), np.arange(len(tie)) - np.flatnonzero(falls)[tie]
    effects = []
    for hits in ranking.hits:
        tied_hits = np.bincount(tie, hits)
        best = ap(place < tied_hits[tie], ranking.truth)
        worst = ap(place >= (sizes - tied_hits)[tie], ranking.truth)
        effects.append(best - worst)
    return max(effects)


def tie_warning(effect: float) -> str:
    return (
        f"hits and misses share scores; their order can move AP by up to {effect:.2g}, "
        "and input order was used"
    )


def curve(scores: Floats, hits: Flags, truth: int, threshold: float) -> Curve:
    if not hits.any():
        return Curve(threshold=threshold, precision=[0.0] * len(RECALL_LEVELS))
    envelope = precision_envelope(hits)
    reached = np.searchsorted(np.arange(1, len(envelope) + 1) / truth, RECALL_LEVELS)
    # A cut-off keeps or drops equal scores together.
    kept = np.flatnonzero(np.diff(scores, append=-np.inf)) + 1
    found = np.cumsum(hits)[kept - 1]
    f1 = 2 * found / (kept + truth)
    best = f1.argmax()
    return Curve(
        threshold=threshold,
        precision=np.append(envelope, 0)[reached].tolist(),
        best_cutoff=float(scores[kept[best] - 1]),
        best_f1=float(f1[best]),
        best_precision=float(found[best] / kept[best]),
        best_recall=float(found[best] / truth),
    )


def precision_envelope(hits: Flags) -> Floats:
    """At each hit, the best precision there or further down."""
    ranks = np.flatnonzero(hits) + 1
    precision = np.arange(1, len(ranks) + 1) / ranks
    return np.asarray(np.maximum.accumulate(precision[::-1])[::-1])
