"""PLD, and the five causes that add up to it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sospa_eval._arrays import Floats
from sospa_eval.records.results import PldParts
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings
from sospa_eval.types import MetricsNormType, divisor, mismatch_cost


class Sums(NamedTuple):
    """All that PLD needs of any set of scenes. The last axis of each is the thresholds.

    Attributes:
        cost: Σ score × cost over matches.
        loc: Σ score × the part of that cost from paired points.
    """

    truth: Floats
    matched: Floats
    matched_score: Floats
    unmatched_score: Floats
    cost: Floats
    loc: Floats


class Pld(NamedTuple):
    cost: Floats
    loc: Floats
    missed: Floats
    false: Floats
    low_confidence: Floats
    unpaired_points: Floats


def scene_sums(rows: Rows) -> Floats:
    """The fields of `Sums`, as one `(6, scenes, classes, thresholds)` array."""
    scenes, classes = rows.truth_counts.shape
    cell = rows.scene * classes + rows.label
    sums = np.empty((len(Sums._fields), scenes * classes, rows.match.shape[1]))
    sums[0] = rows.truth_counts.reshape(-1, 1)
    for column, matched in enumerate(rows.matched.T):
        terms = (matched, ~matched, rows.cost[:, column], rows.loc[:, column])
        for field, values in enumerate((matched, *(rows.score * term for term in terms)), 1):
            sums[field, :, column] = np.bincount(cell, values, scenes * classes)
    return sums.reshape(len(sums), scenes, classes, -1)


def total_sums(rows: Rows) -> Sums:
    """`(classes, thresholds)` sums; sorted first, so that the scenes' order changes no bit."""
    return Sums(*np.sort(scene_sums(rows), axis=1).sum(axis=1))


def pool_pld(sums: Sums, norm: MetricsNormType, thresholds: Sequence[float]) -> Pld:
    half = mismatch_cost(norm, np.array(thresholds, dtype=np.float64)) / 2
    total = sums.cost + half * (sums.truth - sums.matched_score + sums.unmatched_score)
    scale = divisor(norm, half * (sums.truth + sums.matched_score + sums.unmatched_score), total)
    return Pld(
        cost=total / scale,
        loc=sums.loc / scale,
        missed=half * (sums.truth - sums.matched) / scale,
        false=half * sums.unmatched_score / scale,
        low_confidence=half * (sums.matched - sums.matched_score) / scale,
        unpaired_points=(sums.cost - sums.loc) / scale,
    )


def pld_scores(cost: Floats, loc: Floats, thresholds: Sequence[float]) -> dict[str, float]:
    """One class's values under their established keys."""
    scores: dict[str, float] = {}
    for threshold, its_cost, its_loc in zip(thresholds, cost.tolist(), loc.tolist(), strict=True):
        scores |= {f"PLD_cost@{threshold}": its_cost, f"PLD_loc@{threshold}": its_loc}
    return scores | {"PLD_cost": float(cost.mean()), "PLD_loc": float(loc.mean())}


def class_values(rows: Rows, settings: Settings) -> list[dict[str, float]]:
    thresholds = settings.used_thresholds
    pld = pool_pld(total_sums(rows), settings.norm, thresholds)
    return [pld_scores(*pair, thresholds) for pair in zip(pld.cost, pld.loc, strict=True)]


def causes(rows: Rows, settings: Settings) -> list[PldParts]:
    _, *parts = pool_pld(total_sums(rows), settings.norm, settings.used_thresholds)
    by_class = np.mean(parts, axis=2).T.tolist()
    return [PldParts(**dict(zip(Pld._fields[1:], each, strict=True))) for each in by_class]


def scene_influence(rows: Rows, settings: Settings) -> Floats:
    """How far the mean PLD would fall if each scene were left out."""
    rules, total = (settings.norm, settings.used_thresholds), total_sums(rows)
    without = pool_pld(Sums(*(np.array(total)[:, None] - scene_sums(rows))), *rules)
    return np.asarray((pool_pld(total, *rules).cost - without.cost).mean(axis=(1, 2)))


def footer(scores: dict[str, Any], settings: Settings) -> str:
    cost = scores[settings.mean_name]
    loc = np.mean([scores[name]["PLD_loc"] for name in settings.class_ids])
    return f"PLD (SOSPA-based) cost,loc,card = {cost:.3f}, {loc:.3f}, {cost - loc:z.3f}"


def row_warnings(rows: Rows, settings: Settings, place: str) -> list[str]:
    return [
        f"class {name!r} has no lines{place}, and enters the mean as a perfect PLD 0"
        for label, name in enumerate(settings.class_ids)
        if not rows.truth_counts[:, label].any() and label not in rows.label
    ]
